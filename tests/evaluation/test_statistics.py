import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from mlslib.evaluation.metrics import seven_metrics
from mlslib.evaluation.statistics import corrected_mean, friedman_nemenyi, holm, unpaired_difference

VALUES = np.array([0.02, 0.05, -0.01, 0.03, 0.04])


@given(st.integers(0, 999))
def test_metrics_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(60) % 3 == 0
    scores = (rng.normal(size=60) + y).round()  # with ties
    called = scores > 0
    expected = {
        "ACC": metrics.accuracy_score(y, called),
        "SEN": metrics.recall_score(y, called),
        "SPE": metrics.recall_score(~y, ~called),
        "BAC": metrics.balanced_accuracy_score(y, called),
        "PPV": metrics.precision_score(y, called),
        "NPV": metrics.precision_score(~y, ~called),
        "AUC": metrics.roc_auc_score(y, scores),
    }
    assert seven_metrics(y.astype(int), scores) == pytest.approx(expected)


def test_an_empty_denominator_is_undefined():
    found = seven_metrics(np.array([0, 0]), np.array([-1.0, -2.0]))
    assert [name for name, value in found.items() if np.isnan(value)] == [
        "SEN",
        "BAC",
        "PPV",
        "AUC",
    ]


def test_without_overlap_the_interval_is_students():
    effect, test = corrected_mean(VALUES, 0.0), stats.ttest_1samp(VALUES, 0)
    assert (effect.low, effect.high, effect.p) == pytest.approx(
        (*test.confidence_interval(), test.pvalue)
    )


def test_overlap_widens_the_interval_by_the_published_factor():
    plain, corrected = corrected_mean(VALUES, 0.0), corrected_mean(VALUES, 0.25)
    assert (corrected.high - corrected.low) / (plain.high - plain.low) == pytest.approx(1.5)


def test_an_unpaired_difference_adds_the_variances():
    one, both = corrected_mean(VALUES, 0.25), unpaired_difference(VALUES + 1, VALUES[::-1], 0.25)
    assert (both.estimate, both.high - 1) == pytest.approx((1, 2**0.5 * (one.high - one.estimate)))


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([np.nan, 0.01]) == pytest.approx([np.nan, 0.02], nan_ok=True)


def test_friedman_and_nemenyi():
    table = pd.DataFrame(np.tile([0.9, 0.8, 0.7, 0.6], (14, 1)), columns=list("abcd"))
    found = friedman_nemenyi(table)
    assert found.mean_ranks.tolist() == [1, 2, 3, 4]
    assert found.statistic == pytest.approx(14 * 3)  # N(k − 1) when every block agrees
    assert found.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
