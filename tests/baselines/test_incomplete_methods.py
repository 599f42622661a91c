"""iMSF, ScoreComp, MSC, iMVWL, EM, SVD and Attf: the methods that take incomplete data."""

import numpy as np
import pytest
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import Lasso, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from mlslib.baselines import EM, IMSF, IMVWL, MSC, SVD, Attf, ScoreComp, Zero
from mlslib.baselines.imvwl import unit_range
from mlslib.baselines.msc import LabelCompletion, completed_label, select_features
from mlslib.baselines.svd import iterative_svd
from mlslib.models.logistic import cost
from mlslib.models.tuning import inner_splits


def filled(model, X, y):
    """The scaled subjects, and the same after the model's imputation."""
    views = model.fit(X, y)._views(X)
    return views, model.rules_[0].encoder.encode(views)


@pytest.mark.parametrize("loss", ["square", "logistic"])
def test_imsf_weights_vanish_exactly_at_the_threshold(loss, make_data):
    X, y, modalities = make_data()
    at, below = (IMSF(modalities, loss, lam).fit(X, y).rules_[0].coef for lam in (1, 0.98))
    assert not at.any() and below.any(axis=0).sum() == 1


def test_imsf_falls_back_to_a_contained_pattern_and_then_the_prior(make_data):
    X, y, modalities = make_data(n=90, missing=0, n_classes=3)
    y = y == 1
    X[:45, 6:] = np.nan
    model = IMSF(modalities).fit(X, y)
    two, first, last = X[60:].copy(), X[60:].copy(), X[60:].copy()
    two[:, 11:] = first[:, 6:] = last[:, :11] = np.nan
    np.testing.assert_allclose(model.decision_function(two), model.decision_function(first))
    assert not np.allclose(model.decision_function(two), model.decision_function(X[60:]))
    np.testing.assert_allclose(model.decision_function(last), np.log(1 / 2))


def test_imsf_drops_a_pattern_with_one_class(make_data):
    X, y, modalities = make_data(missing=0)
    X[np.flatnonzero(y)[:5], 6:] = np.nan
    assert IMSF(modalities).fit(X, y).rules_[0].patterns.sum(axis=1).tolist() == [3, 0]


def test_scorecomp_on_complete_data_is_stacking(make_data):
    X, y, modalities = make_data(missing=0)
    X = StandardScaler().fit_transform(X)
    model = ScoreComp(modalities, C=0.5, ridge=3).fit(X, y)
    base = LogisticRegression(**cost(0.5), l1_ratio=1, solver="saga", tol=1e-7, max_iter=5000)
    parts = [
        (name, make_pipeline(FunctionTransformer(lambda X, c=columns: X[:, c]), base))
        for name, columns in modalities.items()
    ]
    folds = inner_splits(5, model._views(X), y, None, 0)
    stack = StackingClassifier(
        parts, RidgeClassifier(3), cv=folds, stack_method="decision_function"
    )
    expected = stack.fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=0.01)


def test_scorecomp_follows_the_only_informative_modality(make_data):
    X, y, modalities = make_data(n=200, widths=(6, 4), effect=2)
    X[:, 6:] = 0 * X[:, 6:] + np.random.default_rng(1).normal(size=(200, 4))
    model = ScoreComp(modalities, C=0.1).fit(X, y)
    base = model.rules_[0].encoder.encode(model._views(X))[:, 0]
    assert np.corrcoef(base, model.decision_function(X))[0, 1] > 0.99


def test_msc_keeps_the_union_of_the_lasso_selections(make_data):
    X, y, modalities = make_data(widths=(8, 8))
    views, (target,) = MSC(modalities)._prepare(X, y)
    expected, both = np.zeros(16, bool), views.observed[:, 1]
    for rows, columns in [(slice(None), slice(8)), (both, slice(8, 16)), (both, slice(16))]:
        part, labels = views.X[rows, columns], target.y[rows]
        top = np.abs(part.T @ (labels - labels.mean())).max() / len(part)
        expected[columns] |= Lasso(0.3 * top, tol=1e-10).fit(part, labels).coef_ != 0
    assert 2 < expected.sum() < 14
    np.testing.assert_array_equal(select_features(views, target.y, 0.3), expected)


def test_msc_rule_reproduces_the_transductive_scores(make_data):
    X, y, modalities = make_data(n=50)
    views, (target,) = MSC(modalities)._prepare(X, y)
    problem = LabelCompletion(views.X, views.mask, target.y * (np.arange(50) < 35), 4.0)
    fit = problem.solve(4.0, 1e-14, 1000, None)
    scores = completed_label(fit, np.ones(14, bool)).score(views)
    assert scores[35:].std() > 0.1
    np.testing.assert_allclose(scores[35:], fit.Z[35:, -1] + fit.bias, atol=1e-4)


def test_imvwl_scales_by_observed_training_values_and_clips(make_data):
    X, y, modalities = make_data()
    model = IMVWL(modalities, n_iter=1).fit(X, y)
    coder, low, high = model.rules_[0].encoder, np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    seen, far = (unit_range(model._views(table), coder.low, coder.span) for table in (X, X + 1e4))
    np.testing.assert_allclose(seen.X, np.nan_to_num((X - low) / (high - low)), 0, 1e-9)
    assert far.X.max() == 1


@pytest.mark.parametrize("imputer", [EM, SVD, Attf])
def test_imputers_change_only_what_is_missing(imputer, make_data):
    X, y, modalities = make_data()
    views, complete = filled(imputer(modalities), X, y)
    np.testing.assert_array_equal(complete[views.mask], views.X[views.mask])
    assert complete[~views.mask].std() > 0.01
    X, y, modalities = make_data(missing=0)
    plain = Zero(modalities).fit(X, y).decision_function(X)
    np.testing.assert_allclose(imputer(modalities).fit(X, y).decision_function(X), plain)


@pytest.mark.parametrize("imputer", [EM, Attf])
def test_a_huge_ridge_gives_mean_imputation(imputer, make_data):
    X, y, modalities = make_data()
    views, complete = filled(imputer(modalities, ridge=1e9), X, y)
    np.testing.assert_allclose(complete, views.X, atol=1e-6)


@pytest.mark.parametrize("model", [Attf(ridge=0), SVD(rank=3, tol=1e-11)], ids=["Attf", "SVD"])
def test_an_exactly_linear_block_is_recovered(model):
    rng = np.random.default_rng(0)
    # Rows come in opposite pairs, so that centring leaves the rank at three.
    truth = np.kron(rng.normal(size=(40, 3)), [[1], [-1]]) @ rng.normal(size=(3, 14))
    X = truth.copy()
    X[:16, 10:] = np.nan
    model.set_params(modalities={"a": range(10), "b": range(10, 14)})
    _, complete = filled(model, X, np.arange(80) % 2)
    np.testing.assert_allclose(complete, model._views(truth).X, atol=5e-3)


def test_attf_without_a_shared_modality_uses_what_each_subject_has():
    truth = np.random.default_rng(0).normal(size=(40, 2)) @ [[1, 0, 2, 1], [0, 1, -1, 3]]
    X = truth.copy()
    X[:8, :2] = X[8:16, 2:] = np.nan
    model = Attf({"a": [0, 1], "b": [2, 3]}, ridge=0)
    np.testing.assert_allclose(filled(model, X, np.arange(40) % 2)[1], model._views(truth).X)


@pytest.mark.parametrize("is_wide", [False, True])
def test_svd_reaches_the_fixed_point_of_the_exact_truncation(is_wide):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 12)) + 0.3 * rng.normal(size=(40, 12))
    mask = rng.random(X.shape) < 0.8
    X, mask = (X.T, mask.T) if is_wide else (X, mask)
    mask[:, : 15 if is_wide else 2] = True
    table = X * mask
    for _ in range(200):
        left, values, right = np.linalg.svd(table, full_matrices=False)
        fit = left[:, :3] * values[:3] @ right[:3]
        table = np.where(mask, X, fit)
    np.testing.assert_allclose(iterative_svd(X, mask, 3, 1e-10, 500), table, atol=2e-3)
