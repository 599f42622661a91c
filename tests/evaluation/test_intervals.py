"""Intervals and the adjusted AUC, on scores whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.metrics import ADJUSTED_AUC, METRICS, ordered_pairs
from mlslib.evaluation.profiles import PROFILES
from mlslib.evaluation.results import Results


def cohort_of(y, X=None, **known):
    X = pd.DataFrame(np.zeros((len(y), 2)) if X is None else X).add_prefix("x")
    half, task = X.shape[1] // 2, Task("AD vs NC", ("AD",), ("NC",))
    modalities = {"mri": list(X)[:half], "pet": list(X)[half:]}
    cohort = Cohort("made", X, pd.Series(np.where(y, "AD", "NC")), modalities, (task,))
    roles = {name: name for name in ("site", "group") if name in known}
    subjects, covariates = pd.DataFrame(known, X.index), tuple({"age"} & set(known))
    return replace(cohort, subjects=subjects, covariates=covariates, **roles)


def scored(cohort, profile="quick", **scores):
    """Results for methods that give these scores whatever they are trained on."""
    experiment = Experiment(cohort, {}, PROFILES[profile])
    tests = [test for _, test in experiment.splits]
    return Results(experiment, {k: [Fold(own[t]) for t in tests] for k, own in scores.items()})


@pytest.mark.parametrize("shift", [0, 1.5, 3])
def test_intervals_cover_with_five_patients(shift):
    rng, y = np.random.default_rng(0), np.arange(45) < 5
    cohort, covered = cohort_of(y), []
    truth = {"AUC": stats.norm.cdf(np.array([shift, shift / 2]) / 2**0.5)}
    truth["SEN"] = stats.norm.cdf([shift / 2, shift / 4])
    for _ in range(100):
        noise = rng.normal(size=(2, 45))
        results = scored(cohort, a=noise[0] + shift * (y - 0.5), b=noise[1] + shift * (y - 0.5) / 2)
        for metric, (a, b) in truth.items():
            one, gap = results.interval("a", metric), results.difference("a", "b", metric)
            covered.append([one.low <= a <= one.high, gap.low <= a - b <= gap.high])
    assert np.reshape(covered, (100, 4)).mean(axis=0).min() >= 0.9


@given(st.integers(0, 999), st.floats(-8, 8), st.sampled_from([*METRICS[:4], "AUC", ADJUSTED_AUC]))
def test_intervals_stay_in_range_have_width_and_agree_with_their_p(seed, shift, metric):
    rng, y = np.random.default_rng(seed), np.arange(45) < 5
    a, b = rng.normal(size=(2, 45)) + np.outer([shift, 2], y - 0.5)
    results = scored(cohort_of(y), a=a, b=b)
    one, gap = results.interval("a", metric), results.difference("a", "b", metric)
    assert 0 <= one.low <= one.estimate <= one.high <= 1 and one.high - one.low > 0.05
    assert -1 <= gap.low <= gap.estimate + 1e-9 and gap.estimate - 1e-9 <= gap.high <= 1
    assert (gap.p < 0.05) == (gap.low > 0 or gap.high < 0)


def test_five_patients_who_are_all_found_get_wilsons_interval_however_often_they_are_seen():
    y = (np.arange(45) < 5).repeat(3)
    results = scored(cohort_of(y, group=np.arange(135) // 3), a=y - 0.5)
    wilson = stats.binomtest(5, 5).proportion_ci(method="wilson")
    assert results.interval("a", "SEN").low == pytest.approx(wilson.low)


@pytest.mark.parametrize("metric", ["AUC", ADJUSTED_AUC, "BAC"])
def test_methods_that_agree_on_a_handful_of_people_are_not_shown_to_be_equal(metric):
    y = np.arange(14) % 2
    a = y - 0.5 + np.arange(14) / 100
    gap = scored(cohort_of(y), a=a, b=2 * a).difference("a", "b", metric)
    assert gap.estimate == 0 and gap.high > 0.1


def test_a_large_cohort_gets_the_corrected_interval_and_repeats_do_not_narrow_it():
    rng, y = np.random.default_rng(0), np.arange(4000) % 2
    a, b = rng.normal(size=(2, 4000)) + y
    results = scored(cohort_of(y), "standard", a=a, b=b, same=a)
    table = results.table("AUC")
    for found, values in (
        (results.interval("a", "AUC"), table["a"]),
        (results.difference("a", "b", "AUC"), table["a"] - table["b"]),
    ):
        half = stats.t.ppf(0.975, 29) * np.sqrt(1 / 10 + 1 / 9) * values.std()
        assert found.high - found.low == pytest.approx(2 * half, rel=0.01)
        assert found.estimate == pytest.approx(values.mean())
    assert results.difference("a", "same", "AUC").points() == "+0.0 (+0.0 to +0.0)"


def test_accuracy_uses_its_own_cutoff():
    y = np.arange(50) < 10
    results = scored(cohort_of(y), a=y + 1.0)
    folds = [replace(fold, arrays={"accuracy_cutoff": 1.5}) for fold in results.folds["a"]]
    assert Results(results.experiment, {"a": folds}).means().loc["a", ["ACC", "BAC"]].tolist() == [
        1,
        0.5,
    ]


@given(st.integers(0, 999))
def test_the_weighted_auc_agrees_with_scikit_learn(seed):
    rng, y = np.random.default_rng(seed), np.arange(40) % 2
    scores, weight = (rng.normal(size=40) + y).round(), rng.random(40)
    right, pairs = ordered_pairs(y, scores, weight)
    assert right / pairs == pytest.approx(roc_auc_score(y, scores, sample_weight=weight))


def confounded(kind, seed, n=400):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    X, like, noise = rng.normal(size=(n, 40)), y ^ (rng.random(n) < 0.15), rng.normal(size=n)
    site = rng.integers(2, size=n)
    known = {
        "site": {"site": like},
        "age": {"age": noise + 1.5 * y},
        "spread of age": {"age": noise * (1 + 2 * y)},
        "age by site": {"site": site, "age": noise + 1.5 * (y ^ site)},
    }.get(kind, {})
    gaps = {"modality": slice(20, 40), "cells": slice(15), "one cell": 3}
    if kind in gaps:
        X[rng.random(X.shape) < 0.1] = np.nan
        X[like == 1, gaps[kind]] = np.nan
    return cohort_of(y, X, **known), y


@pytest.mark.parametrize(
    "kind", ["site", "age", "spread of age", "age by site", "modality", "cells", "one cell"]
)
def test_a_tree_that_sees_only_the_confounders_gets_an_adjusted_auc_at_chance(kind):
    def seen(cohort):
        return np.column_stack([cohort.X.isna(), cohort.subjects])

    other, labels = confounded(kind, 99, 2000)
    tree = DecisionTreeRegressor(max_leaf_nodes=6, random_state=0).fit(seen(other), labels)
    cohorts = [confounded(kind, seed)[0] for seed in range(5)]
    found = [scored(cohort, tree=tree.predict(seen(cohort))) for cohort in cohorts]
    assert all(r.leading == ADJUSTED_AUC and r.means().loc["tree", "AUC"] > 0.7 for r in found)
    adjusted = [r.interval("tree", ADJUSTED_AUC).estimate for r in found]
    assert np.mean(adjusted) == pytest.approx(0.5, abs=0.04)


def test_a_real_signal_keeps_its_auc_and_overtakes_one_that_reads_the_site():
    cohort, y = confounded("site", 0, 4000)
    real = np.random.default_rng(1).normal(size=4000) + y
    results = scored(cohort, real=real, site=cohort.subjects["site"].to_numpy())
    assert results.interval("real", ADJUSTED_AUC).estimate == pytest.approx(0.76, abs=0.025)
    assert results.difference("real", "site", "AUC").high < 0
    assert results.difference("real", "site", results.leading).low > 0


def test_with_nothing_to_balance_the_two_aucs_are_one():
    y = np.arange(100) < 30
    results = scored(cohort_of(y), a=np.random.default_rng(0).normal(size=100) + y)
    np.testing.assert_allclose(results.table(ADJUSTED_AUC), results.table("AUC"), atol=1e-6)
    assert results.leading == "AUC"


def test_sites_that_each_have_one_class_leave_nothing_to_compare():
    y = np.arange(100) % 2
    results = scored(cohort_of(y, site=y), a=y - 0.5)
    assert results.leading == ADJUSTED_AUC
    assert results.interval("a", ADJUSTED_AUC).points() == "undefined"
