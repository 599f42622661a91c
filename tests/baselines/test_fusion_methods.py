"""CCA, MDCR, MLAN, DMF, SAE, DMKL and LR: the methods that need complete data."""

import numpy as np
import pytest
from scipy.linalg import orth, subspace_angles
from scipy.optimize import minimize
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from mlslib.baselines import DMF, LR, MLAN, SAE
from mlslib.baselines.cca import canonical_weights
from mlslib.baselines.mdcr import CoReduction
from mlslib.baselines.mlan import learn_graph, neighbours
from mlslib.baselines.solvers.graphs import HeatKernel, median_distance
from mlslib.models.logistic import cost
from mlslib.models.tuning import Tuned
from mlslib.models.views import Views


@pytest.fixture
def pair():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(60, 3))
    blocks = [shared @ rng.normal(size=(3, d)) + rng.normal(size=(60, d)) for d in (7, 5)]
    return [block - block.mean(axis=0) for block in blocks]


def as_views(blocks):
    bounds = np.cumsum([0, *(block.shape[1] for block in blocks)])
    return Views(np.hstack(blocks), np.ones((len(blocks[0]), len(blocks)), bool), bounds)


@pytest.mark.parametrize("n_views", [1, 2])
def test_cca_meets_its_constraints(pair, n_views):
    for X, W in zip(pair, canonical_weights(pair[:n_views], 0.5), strict=False):
        covariance = np.cov(X.T) + 0.5 * np.eye(X.shape[1])
        np.testing.assert_allclose(W.T @ covariance @ W, np.eye(W.shape[1]), atol=1e-8)


def test_cca_without_ridge_gives_the_classical_correlations(pair):
    first, second = (X @ W for X, W in zip(pair, canonical_weights(pair, 0), strict=True))
    expected = np.linalg.svd(orth(pair[0]).T @ orth(pair[1]), compute_uv=False)
    np.testing.assert_allclose(first.T @ second / 59, np.diag(expected), atol=1e-8)


def test_cca_with_a_huge_ridge_follows_the_cross_covariance(pair):
    directions = normalize(canonical_weights(pair, 1e7)[0], axis=0)
    left = np.linalg.svd(pair[0].T @ pair[1], full_matrices=False)[0]
    np.testing.assert_allclose(np.abs(left.T @ directions), np.eye(5), atol=1e-4)


def test_cca_matches_cca_zoo(pair):
    # cca-zoo imports private names that newer scikit-learn lacks.
    linear = pytest.importorskip("cca_zoo.linear", exc_type=ImportError)
    theirs = linear.RidgeCCA(3, shrinkage=2 / 3).fit(pair).transform(pair)
    for X, W, codes in zip(pair, canonical_weights(pair, 2), theirs, strict=True):
        np.testing.assert_allclose(np.abs(X @ W[:, :3]) * np.sqrt(3), np.abs(codes), atol=1e-7)


def test_mdcr_climbs_its_objective_with_orthonormal_projections(pair):
    graphs = [HeatKernel(X, 5, median_distance(X)).affinity().toarray() for X in pair]
    P, history = CoReduction(pair, graphs).solve(2.0, 2, 1e-12, 200)
    assert history[-1] > history[0]
    assert (np.diff(history) >= -1e-9).all()
    codes = [X @ W for X, W in zip(pair, P, strict=True)]
    value = 2.0 / 59 * ((codes[0].T @ codes[1]) ** 2).sum()
    for W, Z, A in zip(P, codes, graphs, strict=True):
        np.testing.assert_allclose(W.T @ W, np.eye(2), atol=1e-10)
        value += np.trace(Z.T @ (A / np.sqrt(np.outer(A.sum(axis=1), A.sum(axis=1)))) @ Z)
    assert history[-1] == pytest.approx(value)


def test_uncoupled_mdcr_on_an_identity_graph_is_pca(pair):
    projections, _ = CoReduction(pair, [np.eye(60)] * 2).solve(0.0, 2, 1e-6, 20)
    for X, W in zip(pair, projections, strict=True):
        assert subspace_angles(W, np.linalg.svd(X)[2][:2].T).max() < 1e-7


def test_mlan_descends_on_the_simplex_and_prefers_agreeing_neighbours(pair):
    near, y = neighbours(as_views(pair), 10), np.tile([1.0, -1.0], 30)
    plain, guided = (learn_graph(*near, y, lam, 30) for lam in (0.0, 0.1))
    assert len(guided.history) > 2 and (np.diff(guided.history) <= 1e-12).all()
    assert guided.similarity.min() >= 0
    np.testing.assert_allclose(guided.similarity.sum(axis=1), 1)
    differ = y[near[0][:, :9]] != y[:, None]
    assert guided.similarity[differ].sum() < 0.9 * plain.similarity[differ].sum()


def test_mlan_weights_identical_views_equally_and_a_spread_view_less(pair):
    near = neighbours(as_views([pair[0], pair[0], 2 * pair[0]]), 10)
    weights = learn_graph(*near, np.tile([1.0, -1.0], 30), 0.1, 30).view_weights
    np.testing.assert_allclose(weights / weights[0], [1, 1, 0.5])


def test_mlan_scores_are_votes_that_lam_sharpens(make_data):
    X, y, modalities = make_data(n=120)
    soft, sharp = (
        MLAN(modalities, lam).fit(X[:80], y[:80]).decision_function(X[80:]) for lam in (0, 1)
    )
    assert np.abs(soft).max() <= 1 and np.abs(soft).mean() < 0.8
    np.testing.assert_allclose(np.abs(sharp), 1)


def test_dmf_codes_a_new_subject_at_the_stated_minimum(make_data):
    X, y, modalities = make_data(n=41, missing=0)
    model = DMF(modalities, 4, 6, beta=0.5, n_iter=10).fit(X[:40], y[:40])
    coder, new = model.rules_[0].encoder.inner.inner, model._views(X[40:])

    def objective(h):
        total, fit = 0, coder.fit
        for a, x, B, K in zip(fit.weights, new.blocks, fit.bases, coder.kernels, strict=True):
            smooth = K.links(normalize(x)) @ ((h - fit.codes) ** 2).sum(axis=1)
            total += a * (((normalize(x) - h @ B) ** 2).sum() + 0.5 * smooth[0])
        return total

    best = minimize(objective, np.ones(4), bounds=[(0, None)] * 4, tol=1e-12)
    np.testing.assert_allclose(coder.encode(new)[0], best.x, atol=1e-4)


def test_sae_repeats_with_its_seed_and_responds_to_its_options(make_data):
    X, y, modalities = make_data()

    def scores(**options):
        model = SAE(modalities, (8, 4), n_epochs=5, **options)
        return model.fit(X, y).decision_function(X)

    np.testing.assert_array_equal(scores(noise=0.2), scores(noise=0.2))
    for option in ({"random_state": 1}, {"noise": 0.2}, {"fine_tune": True}, {"append_raw": True}):
        assert not np.allclose(scores(**option), scores())


def test_fine_tuning_never_sees_validation_labels():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 40)), np.arange(60) % 2
    model = SAE(widths=(16,), fine_tune=True, n_epochs=60, learning_rate=0.02)
    tuned = Tuned(model, {"C": [1.0]}, cv=3).fit(X, y)
    assert tuned.score(X, y) > 0.95 and tuned.best_score_ < 0.75


def test_lr_is_logistic_regression_after_five_neighbour_imputation(make_data):
    X, y, modalities = make_data(n=100)
    steps = StandardScaler(), KNNImputer(n_neighbors=5), LogisticRegression(**cost(0.3), tol=1e-9)
    expected = make_pipeline(*steps).fit(X[:70], y[:70]).decision_function(X[70:])
    ours = LR(modalities, C=0.3).fit(X[:70], y[:70]).decision_function(X[70:])
    np.testing.assert_allclose(ours, expected, atol=1e-3)
