"""Settings are chosen for ranking, and the threshold afterwards."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneOut

from mlslib._common import InputError, bundled
from mlslib.baselines import Zero
from mlslib.evaluation.methods import METHODS, build
from mlslib.evaluation.profiles import PROFILES
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.transductive import TransductiveHLRR
from mlslib.models.imls.cv import IMLSCV
from mlslib.models.linear import COSTS
from mlslib.models.threshold import best_cutoffs
from mlslib.models.tuning import Tuned, best_setting

HLRR_GRID = {"betas": (10,), "gammas": (4,), "Cs": (1,), "cv": 3}
MAKERS = {
    "Tuned": lambda **options: Tuned(Zero(), {"C": COSTS}, **options),
    "IMLSCV": IMLSCV,
    "HLRRCV": lambda **options: HLRRCV(**HLRR_GRID, **options),
    "transductive": lambda **options: TransductiveHLRR(**HLRR_GRID, **options),
}


def normal_classes(sizes, seed=0, shift=1.5, width=4):
    """Each class but the first is shifted along a feature of its own."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return rng.normal(size=(len(y), width)) + shift * np.eye(width + 1)[y, 1:], y


def test_cutoffs_are_those_of_bayes_rule():
    X, y = normal_classes([40_000, 10_000], shift=2)
    assert_allclose(
        best_cutoffs([X[:, :1]], [y], np.ones(2)), [[1 + np.log(4) / 2], [1]], atol=0.03
    )
    assert_allclose(best_cutoffs([X[:, :1]], [y], np.array([1, 4])), 1, atol=0.03)


@given(st.floats(1e-5, 1e3), st.floats(-10, 10), st.floats(-10, 10))
def test_cutoffs_follow_the_scores_scale_and_ignore_the_folds_intercepts(scale, shift, apart):
    X, y = normal_classes([60, 20])
    folds, labels, ones = np.split(X[:, :1], 2), np.split(y, 2), np.ones(2)
    moved = [scale * folds[0] + shift + apart, scale * folds[1] + shift - apart]
    found = (best_cutoffs(moved, labels, ones) - shift) / scale
    assert_allclose(found, best_cutoffs(folds, labels, ones), atol=1e-3)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_one_fit_gives_the_rule_for_either_metric(make):
    (X, y), (new, truth) = normal_classes([100, 25]), normal_classes([160, 40], seed=1)
    plain, even, own = (
        make(threshold=target).fit(X, y) for target in ("accuracy", "balanced_accuracy", None)
    )
    scores = plain.decision_function(new)
    assert plain.best_params_ == even.best_params_ == own.best_params_
    assert plain.cutoffs_["accuracy"] == 0 and own.cutoffs_ == {} and own.offset_ == 0
    assert_allclose(scores - plain.cutoffs_["balanced_accuracy"], even.decision_function(new))
    assert_allclose(scores - plain.offset_, own.decision_function(new))
    assert plain.score(new, truth) > even.score(new, truth)
    balanced = [balanced_accuracy_score(truth, model.predict(new)) for model in (plain, even)]
    assert balanced[1] > max(balanced[0], 0.7)


@pytest.mark.parametrize("sizes", [(300, 60), (300, 60, 100)])
def test_a_strong_penalty_no_longer_gives_everyone_the_largest_class(sizes):
    (X, y), (new, truth) = normal_classes(sizes), normal_classes(np.multiply(sizes, 10), seed=1)
    model = Tuned(Zero(), {"C": [1e-4]}, threshold=None).fit(X, y)
    assert not model.predict(new).any()
    model.set_params(threshold="balanced_accuracy").fit(X, y)
    recall = [np.mean(model.predict(new[truth == k]) == k) for k in range(len(sizes))]
    assert min(recall) > 0.55
    assert model.set_params(threshold="accuracy").fit(X, y).score(new, truth) > np.mean(truth == 0)


def test_noise_gives_the_largest_class_and_chance():
    (X, y), (new, truth) = (normal_classes([900, 300], seed, shift=0) for seed in (0, 1))
    model = MAKERS["Tuned"]().fit(X, y)
    assert model.predict(new).mean() < 0.01
    even = model.decision_function(new) > model.cutoffs_["balanced_accuracy"]
    assert 0.3 < even.mean() < 0.7
    assert balanced_accuracy_score(truth, even) == pytest.approx(0.5, abs=0.05)


def test_the_intercept_and_a_refit_keep_the_threshold():
    X, y = normal_classes([100, 25])
    model = IMLSCV(threshold="balanced_accuracy").fit(X, y)
    scores = model.decision_function(X)
    assert model.offset_ > 0.1
    assert_allclose((X - X.mean(0)) / X.std(0) @ model.weights_ + model.intercept_, scores)
    assert_allclose(model.refit(X, y).decision_function(X), scores)
    with pytest.raises(InputError, match="classes that were tuned"):
        model.refit(X, np.arange(len(y)) % 3)


def test_folds_of_one_subject_are_pooled():
    X, y = normal_classes([20, 20], shift=3)
    model = Tuned(Zero(), {"C": COSTS}, cv=LeaveOneOut()).fit(X, y)
    assert model.best_score_ > 0.9 and model.score(X, y) > 0.85


def test_auc_and_then_the_loss_break_ties():
    criteria = {
        "balanced_accuracy": np.array([0.7, 0.8, 0.8, 0.8]),
        "roc_auc": np.array([1, 0.8, 0.9, 0.9]),
        "neg_squared_hinge": np.array([0, 0, -2, -1]),
    }
    assert best_setting(criteria, "balanced_accuracy") == 3


def test_an_unknown_threshold_is_named():
    with pytest.raises(InputError, match="threshold must be None or 'accuracy'"):
        IMLSCV(threshold=0.5).fit(*normal_classes([10, 10]))


@pytest.mark.parametrize("profile", PROFILES)
def test_every_row_of_the_table_is_tuned_the_same_way(profile):
    for name, model in build(METHODS.keys() - {"Fusion"}, None, profile).items():
        assert (model.scoring, model.threshold) == ("roc_auc", "accuracy"), name
        assert getattr(model, "estimator", model).class_weight is None, name


def test_the_book_marks_exactly_the_reduced_rows():
    text = (bundled("book") / "methods.md").read_text(encoding="utf-8")
    marked = re.findall(r"^(\S+) (?:† )?‡ \(", text, re.MULTILINE)
    assert sorted(marked) == sorted(name for name, row in METHODS.items() if row.reduced) != []
