from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    RepeatedStratifiedKFold,
    StratifiedShuffleSplit,
    cross_validate,
)
from sklearn.utils.estimator_checks import check_estimator

from mlslib._common import InputError
from mlslib.models.fusion.estimator import FusionClassifier
from mlslib.models.fusion.learners import screened
from mlslib.models.fusion.shapley import shapley_values
from mlslib.models.views import Target, Views

BLOCKS = {"a": list(range(6)), "b": list(range(6, 26))}


def noise(n, seed, width=26):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, width)), np.arange(n) % 2, rng


def held_out_auc(X, y, n_train, modalities=BLOCKS, **settings):
    model = FusionClassifier(modalities, cv=3, **settings).fit(X[:n_train], y[:n_train])
    return roc_auc_score(y[n_train:], model.decision_function(X[n_train:]))


@pytest.fixture(scope="module")
def fitted(make_data):
    X, y, modalities = make_data(n=120)
    return FusionClassifier(modalities).fit(X, y), X, y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore:invalid value")
def test_passes_the_checks_of_scikit_learn():
    check_estimator(FusionClassifier(cv=2))


@pytest.mark.parametrize("exceptions", [0, 0.02, 0.1])
@pytest.mark.parametrize("whole", [True, False], ids=["modality", "cells"])
def test_gaps_that_encode_the_label_give_chance(whole, exceptions):
    aucs = []
    for seed in range(3):
        X, y, rng = noise(1200, seed)
        lacking = (y == 1) ^ (rng.random(len(y)) < exceptions)
        cells = np.arange(26) >= 6 if whole else rng.random(X.shape) < 0.4
        X[lacking[:, None] & cells] = np.nan
        aucs.append(held_out_auc(np.exp(X), y, 200))
    assert abs(np.mean(aucs) - 0.5) < 0.05


def test_learns_from_gaps_when_asked():
    X, y, rng = noise(800, 0)
    X[(y == 1) ^ (rng.random(800) < 0.1), 6:] = np.nan
    assert held_out_auc(X, y, 200, learn_from_gaps=True) > 0.85


def test_a_real_signal_survives_gaps_that_follow_the_label():
    X, y, _ = noise(1000, 0)
    X[:, 0] += 1.5 * y
    X[y == 1, 6:] = np.nan
    assert held_out_auc(X, y, 200) == pytest.approx(roc_auc_score(y[200:], X[200:, 0]), abs=0.04)


@pytest.mark.parametrize("exceptions", [0.5, 0.15], ids=["random gaps", "biased gaps"])
def test_each_pattern_is_calibrated_for_new_subjects_with_random_gaps(exceptions):
    X, _, rng = noise(5000, 1)
    y = (rng.random(5000) < 0.3).astype(int)
    X[:, [0, 6]] += np.outer(y, [0.8, 2])
    lacking = (y == 1) ^ (rng.random(5000) < np.where(np.arange(5000) < 1000, exceptions, 0.5))
    X[lacking, 6:] = np.nan
    p = FusionClassifier(BLOCKS, cv=3).fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1]
    for rows in (lacking[1000:], ~lacking[1000:]):
        assert p[rows].mean() == pytest.approx(y[1000:][rows].mean(), abs=0.04)
        assert np.polyfit(p[rows], y[1000:][rows], 1)[0] == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("n_classes", [2, 3, 4, 5])
@pytest.mark.parametrize("ordered", [False, True])
def test_classes_are_calibrated_as_well_as_by_logistic_regression(n_classes, ordered):
    overconfidence = []  # one training set of this size leaves about 0.025 of it to luck
    for seed in range(n_classes, n_classes + 3):
        X, _, rng = noise(3300, seed, width=12)
        y = rng.integers(0, n_classes, len(X))
        X += (np.outer(range(5), [0.4] * 12) if ordered else rng.normal(0, 0.6, (5, 12)))[y]
        p, rival = (
            model.fit(X[:300], y[:300]).predict_proba(X[300:])
            for model in (FusionClassifier(cv=3), LogisticRegression())
        )
        overconfidence.append(p.max(axis=1).mean() - (p.argmax(axis=1) == y[300:]).mean())
        assert log_loss(y[300:], p) < log_loss(y[300:], rival) + 0.03
    assert np.mean(overconfidence) == pytest.approx(0, abs=0.03)


def test_gaps_that_encode_one_of_three_classes_give_chance():
    aucs, y = [], np.arange(900) % 3
    for seed in range(8):
        X, _, rng = noise(900, seed)
        X[(y == 1) ^ (rng.random(900) < 0.05), 6:] = np.nan
        p = FusionClassifier(BLOCKS, cv=3).fit(X[:300], y[:300]).predict_proba(X[300:])
        aucs.append(roc_auc_score(y[300:] == 1, p[:, 1]))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


def test_the_balanced_cutoff_finds_a_rare_class_as_often_as_the_common_one():
    X, _, rng = noise(3600, 0, width=4)
    y = rng.random(len(X)) < 0.1
    X[:, 0] += 1.5 * y
    model = FusionClassifier(cv=3).fit(X[:600], y[:600])
    called = model.decision_function(X[600:]) > model.cutoffs_["balanced_accuracy"]
    assert called[y[600:]].mean() == pytest.approx(1 - called[~y[600:]].mean(), abs=0.1)


def test_groups_arrive_unasked_with_metadata_routing():
    X, y, _ = noise(40, 0)
    visits, halves = np.arange(40).repeat(3), GroupKFold(2, shuffle=True, random_state=0)
    with config_context(enable_metadata_routing=True):
        settings = {"params": {"groups": visits}, "return_estimator": True, "cv": halves}
        found = cross_validate(FusionClassifier(cv=2), X[visits], y[visits], **settings)
    train = visits[next(halves.split(visits, groups=visits))[0]]
    by_hand = FusionClassifier(cv=2).fit(X[train], y[train], train)
    np.testing.assert_allclose(found["estimator"][0].predict_proba(X), by_hand.predict_proba(X))


def test_three_markers_are_not_drowned_by_a_thousand():
    X, y, _ = noise(500, 0, width=1003)
    X[:, :3] += y[:, None]
    modalities = {"csf": [0, 1, 2], "proteins": list(range(3, 1003))}
    assert held_out_auc(X, y, 100, modalities) > roc_auc_score(y, X[:, :3].sum(axis=1)) - 0.05


def test_a_few_thresholds_are_found_among_thousands_of_features_that_are_mostly_zero():
    X, _, rng = noise(1200, 0, width=2000)
    X = np.where(X > 0.6, np.exp(2 * X), 0)
    truth = (X[:, :3] > 0).sum(axis=1)
    y = 3 * truth + rng.logistic(size=1200) > 2
    assert held_out_auc(X, y, 200, None) > roc_auc_score(y[200:], truth[200:]) - 0.04


def test_screening_favours_a_step_and_ignores_gaps_that_follow_the_label():
    X, y, rng = noise(400, 0, width=200)
    X[:, 0] = np.where(y & (rng.random(400) < 0.4), 1, X[:, 0].clip(max=0.7))
    X[(y == 1) & (rng.random(400) < 0.8), 100:] = np.nan
    X[:, 100:] += 3
    counts = np.bincount(screened(X, Target(2.0 * y - 1, np.ones(400))))
    assert counts.min() == 1 and counts[0] > counts[1:].sum()


def test_a_small_cohort_with_a_rare_class_is_scored_as_well_as_by_a_linear_model():
    leads = []
    for seed in range(10):
        X, y = noise(1000, seed)[0], np.arange(1000) % 10 == 0
        X += 0.35 * y[:, None]
        rival = LogisticRegression(C=0.1).fit(X[:120], y[:120]).decision_function(X[120:])
        leads.append(held_out_auc(X, y, 120) - roc_auc_score(y[120:], rival))
    assert np.mean(leads) > -0.02


def test_a_weak_modality_alone_is_scored_around_the_prevalence():
    X, y, _ = noise(2400, 0)
    X[:, 0] *= 1 + 3 * y
    X[:, [0, 6]] += np.outer(y, [5, 0.4])
    X[400:, :6] = np.nan
    p = FusionClassifier(BLOCKS, cv=3).fit(X[:400], y[:400]).predict_proba(X[400:])
    assert p[:, 1].mean() == pytest.approx(0.5, abs=0.03)


def test_finds_an_interaction_between_modalities():
    X, _, _ = noise(800, 0, width=4)
    assert held_out_auc(X, X[:, 0] * X[:, 2] > 0, 400, {"a": [0, 1], "b": [2, 3]}) > 0.9


@given(
    n=st.integers(3, 40),
    widths=st.lists(st.integers(1, 5), min_size=1, max_size=4),
    missing=st.sampled_from([0, 0.5, 0.95]),
    n_classes=st.integers(2, 3),
    gaps=st.booleans(),
    seed=st.integers(0, 1000),
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:The number of unique classes")
def test_outputs_agree_on_any_small_cohort(make_data, n, widths, missing, n_classes, gaps, seed):
    X, y, modalities = make_data(n, widths, missing, seed=seed, n_classes=n_classes)
    X[:, 1:][np.random.default_rng(seed).random(X[:, 1:].shape) < 0.1] = np.nan
    model = FusionClassifier(modalities, learn_from_gaps=gaps, cv=2).fit(X, y)
    new = make_data(9, widths, 0.5, seed=seed + 1)[0]
    scores, p = model.decision_function(new).reshape(9, -1), model.predict_proba(new)
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(p.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[p.argmax(axis=1)], model.predict(new))
    shares = model.contributions(new).to_numpy().reshape(9, scores.shape[1], -1)
    np.testing.assert_allclose(shares.sum(axis=2) + model.intercept_, scores, atol=1e-9)
    np.testing.assert_allclose(model.decision_function(new[4:5]).ravel(), scores[4], atol=1e-12)


def test_contributions_credit_the_modality_with_the_signal():
    X, y, rng = noise(200, 0)
    X[:, 0] += 2 * y
    X[rng.random(200) < 0.5, 6:] = np.nan
    table = pd.DataFrame(X, index=[f"s{k}" for k in range(200)])
    shares = FusionClassifier(BLOCKS).fit(table[:100], y[:100]).contributions(table[100:])
    assert shares.index.equals(table.index[100:])
    assert (shares["b"][np.isnan(X[100:, 6])] == 0).all()
    assert shares["a"].abs().mean() > 4 * shares["b"].abs().mean()


@pytest.mark.parametrize("n_modalities", [3, 9], ids=["exact", "sampled"])
def test_shapley_values_halve_an_interaction(n_modalities):
    X = np.random.default_rng(0).normal(size=(5, n_modalities))
    views = Views(X, np.ones(X.shape, dtype=bool), np.arange(n_modalities + 1))
    found = shapley_values(lambda v: v.X.sum(axis=1) + v.X[:, 0] * v.X[:, 1], views)
    X[:, :2] += (X[:, 0] * X[:, 1] / 2)[:, None]
    np.testing.assert_allclose(found, X)


def test_an_unseen_pattern_is_scored_from_what_it_has():
    X, y, _ = noise(500, 0)
    X[:, [0, 6]] += 2 * y[:, None]
    X[200:, :6] = np.nan
    assert held_out_auc(X, y, 200) > 0.85


def test_repeated_visits_do_not_inflate_confidence():
    X, y, _ = noise(260, 0)
    visits = np.arange(60).repeat(4)

    def spread(cv=3, groups=None):
        model = FusionClassifier(BLOCKS, cv=cv).fit(X[visits], y[visits], groups)
        return model.decision_function(X[60:]).std()

    assert max(spread(groups=visits), spread(GroupKFold(3), visits)) < spread() / 2


@pytest.mark.parametrize(
    "cv",
    [
        RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0),
        StratifiedShuffleSplit(1, test_size=0.3, random_state=0),
        [(np.arange(40), np.arange(40, 100)), (np.arange(40, 100), np.arange(40))],
    ],
)
def test_takes_splitters_and_lists_of_splits(cv):
    X, y, _ = noise(300, 0)
    X[:, 0] += 2 * y
    model = FusionClassifier(BLOCKS, cv=cv).fit(X[:100], y[:100])
    assert roc_auc_score(y[100:], model.decision_function(X[100:])) > 0.85


def test_class_weight_moves_only_the_prior(fitted):
    model, X, y = fitted
    heavy = FusionClassifier(model.modalities, class_weight={0: 1, 1: 4}).fit(X, y)
    shift = heavy.decision_function(X) - model.decision_function(X)
    np.testing.assert_allclose(shift, np.log(4), atol=1e-3)


def test_a_wild_value_counts_as_the_most_extreme_seen(fitted):
    model, X, _ = fitted
    rows = X[[0, 0]]
    rows[:, 0] = X[:, 0].max(), 1e12
    assert np.ptp(model.decision_function(rows)) < 1e-9


def test_constant_columns_leave_the_prevalence():
    model = FusionClassifier().fit(np.ones((20, 3)), np.arange(20) < 5)
    np.testing.assert_allclose(model.predict_proba([[1, 5, np.nan]]), [[0.75, 0.25]], atol=1e-4)


def test_the_fitted_state_is_plain_data(fitted):
    def plain(value):
        if is_dataclass(value):
            parts = (getattr(value, field.name) for field in fields(value))
            return value.__dataclass_params__.frozen and all(map(plain, parts))
        if isinstance(value, tuple):
            return all(map(plain, value))
        return np.asarray(value).dtype.kind in "bif"

    assert plain(tuple(fitted[0].rules_))


def test_a_bad_setting_is_named(fitted):
    with pytest.raises(InputError, match="learn_from_gaps must be True or False"):
        FusionClassifier(learn_from_gaps="no").fit(*fitted[1:])


def test_the_elastic_net_settles_on_columns_that_all_correlate_at_0_96():
    """pytest turns a ConvergenceWarning into an error."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1)) + 0.2 * rng.normal(size=(400, 100))
    y = X[:, 0] - X[:, 1] + 0.3 * rng.normal(size=400) > 0
    assert FusionClassifier().fit(X, y).score(X, y) > 0.5
