import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import KNNImputer

from mlslib.baselines.clip import Clip
from mlslib.baselines.concat import FeatConcatEnsemble
from mlslib.baselines.knn import KNN
from mlslib.baselines.lasso import Lasso
from mlslib.baselines.pca import PCA
from mlslib.baselines.zero import Zero
from mlslib.models.base import ModalClassifier


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_knn_fills_like_scikit_learn(weights, make_data):
    X, y, modalities = make_data()
    model = KNN(modalities, 4, weights).fit(X[:60], y[:60])
    views = model._views(X)
    gapped = np.where(views.mask, views.X, np.nan)
    expected = KNNImputer(n_neighbors=4, weights=weights).fit(gapped[:60]).transform(gapped)
    assert_allclose(model.rules_[0].encoder.encode(views), expected, atol=1e-8)


def test_zero_is_mean_imputation(make_data):
    X, y, modalities = make_data()
    model = Zero(modalities).fit(X, y)
    filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    assert_allclose(model.decision_function(filled), model.decision_function(X))


@pytest.mark.parametrize(
    "model", [PCA(variance=1.0), Lasso(lam=1e-6), FeatConcatEnsemble(lam=10, n_classifiers=10)]
)
def test_limiting_cases_are_the_plain_svm(model, make_data):
    X, y, _ = make_data(missing=0)
    expected = Zero(C=0.01).fit(X, y).decision_function(X)
    assert_allclose(model.fit(X, y).decision_function(X), expected, atol=1e-6)


def test_pca_and_lasso_reduce(make_data):
    X, y, _ = make_data(missing=0, effect=3)
    assert 1 <= PCA(variance=0.5).fit(X, y).rules_[0].encoder.weights.shape[1] < 7
    kept = set(np.flatnonzero(Lasso(lam=30).fit(X, y).rules_[0].svm.coef))
    assert {0, 6, 11} <= kept <= {0, 5, 6, 10, 11, 13}  # the strong effects, and only real ones


def test_lasso_selects_inside_each_inner_fold(make_data):
    X, y, modalities = make_data()
    model = Lasso(modalities)
    settings = [{"lam": lam, "C": C} for lam in (20, 3) for C in (0.01, 1)]
    arguments = *model._prepare(X, y), settings, [(np.arange(50), np.arange(50, 80))]
    separately = ModalClassifier._sweep(model, *arguments)
    assert_allclose(model._sweep(*arguments).scores, separately.scores, atol=1e-8)


def test_clip_is_the_svm_on_winsorised_features(make_data):
    X, y, modalities = make_data(n=120)
    X[:, 3] = np.arange(120) % 10 == 0
    median = np.nanmedian(X, axis=0)
    reach = 1.5 * np.nanmedian(np.abs(X - median), axis=0) / 0.6744897501960817
    reach[3] = np.inf
    for level, table in (1.5, X.clip(median - reach, median + reach)), (None, X):
        np.testing.assert_allclose(
            Clip(modalities, level).fit(X, y).decision_function(X),
            Zero(modalities).fit(table, y).decision_function(table),
        )


def test_clip_withstands_gross_errors(make_data):
    X, y, modalities = make_data(n=900, effect=2)
    rng = np.random.default_rng(1)
    X += np.nanstd(X, axis=0) * rng.choice([-30, 0, 30], X.shape, p=[0.04, 0.92, 0.04])
    clip, zero = (k(modalities).fit(X[:300], y[:300]).score(X[300:], y[300:]) for k in (Clip, Zero))
    assert clip > 0.8 > 0.7 > zero
