import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from mlslib._common import InputError
from mlslib.baselines.zero import Zero
from mlslib.models.calibration import Calibration, HeldOut, enough_folds
from mlslib.models.tuning import Tuned


def test_a_known_sigmoid_is_recovered_at_any_scale():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=20_000)
    truth = expit(2 * scores - 1)
    labels = (rng.random(len(truth)) < truth).astype(int)
    for shown in (scores, 1e-5 * scores + 0.3):
        found = Calibration.fit(shown, labels).probabilities(shown)[:, 1]
        assert np.abs(found - truth).max() < 0.02


def test_a_known_softmax_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    truth = softmax(1.5 * scores + [0, 1, -1], axis=1)
    labels = (rng.random((len(truth), 1)) > truth.cumsum(axis=1)).sum(axis=1)
    assert np.abs(Calibration.fit(scores, labels).probabilities(scores) - truth).max() < 0.02


@given(st.lists(st.floats(-100, 100), min_size=4, max_size=30))
def test_probabilities_are_never_certain_and_never_reverse_the_scores(values):
    scores = np.sort(values)
    for labels in (np.arange(len(scores)) % 2, (np.arange(len(scores)) > 1).astype(int)):
        found = Calibration.fit(scores, labels).probabilities(scores)
        assert (found > 0).all() and np.allclose(found.sum(axis=1), 1)
        assert (np.diff(found[:, 1]) >= -1e-12).all()


def test_memorised_noise_gives_no_confidence_if_visits_stay_together():
    rng = np.random.default_rng(0)
    person = np.arange(60).repeat(3)
    X, y = pd.DataFrame(rng.normal(size=(60, 100))[person]).add_prefix("x"), person % 2
    model = Tuned(Zero(), {"C": [1.0]}).fit(X, y)
    scores = model.decision_function(X)
    assert (
        Calibration.fit(HeldOut(model, X, y, person).scores(), y).probabilities(scores).max() < 0.7
    )
    assert Calibration.fit(HeldOut(model, X, y).scores(), y).probabilities(scores).max() > 0.9


@pytest.mark.parametrize("rarest, n_folds", [(3, 3), (300, 5), (800, 2), (1500, 1)])
def test_a_large_cohort_holds_out_no_more_than_it_needs(rarest, n_folds):
    y = np.arange(4000) < rarest
    folds = enough_folds(y, np.ones((len(y), 1), dtype=bool), None, seed=0)
    assert len(folds) == n_folds
    assert sum(y[test].sum() for _, test in folds) >= min(rarest, 300)


def test_a_class_of_one_is_refused():
    X, y = pd.DataFrame(np.eye(5)).add_prefix("x"), np.array([0, 0, 0, 0, 1])
    with pytest.raises(InputError, match="at least two subjects"):
        HeldOut(Tuned(Zero(), {"C": [1.0]}).fit(X, y), X, y).scores()
