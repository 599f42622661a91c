import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.linear_model import LinearRegression

from mlslib.baselines.solvers.regularised_em import Gaussian, regularised_em
from mlslib.models.views import Views


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 6)) @ rng.normal(size=(6, 6)) + 3
    mask = np.ones(X.shape, bool)
    mask[:30, 4:] = False
    return X, mask, np.split(np.arange(90), 3)


def as_views(X, mask):
    return Views(X * mask, mask, np.arange(X.shape[1] + 1))


def regression(fit, known):
    """The coefficients and the residual covariance."""
    coef, root = fit.regression(known, np.eye(known.sum()))
    return coef, root.T @ root


@pytest.mark.filterwarnings("ignore:EM imputation")
def test_plain_em_never_lowers_the_likelihood(data):
    X, mask, groups = data
    mask[30:60, :1] = False

    def likelihood(steps):
        fit = regularised_em(as_views(X, mask), ridge=0, tol=0, max_steps=steps, ddof=0)
        total = 0
        for rows in groups:
            seen = mask[rows[0]]
            marginal = multivariate_normal(fit.mean[seen], fit.root.T[seen] @ fit.root[:, seen])
            total += marginal.logpdf(X[rows][:, seen]).sum()
        return total

    assert (np.diff([likelihood(steps) for steps in range(1, 8)]) > 0).all()


def test_one_missing_block_gives_the_complete_case_regression(data):
    X, mask, groups = data
    fit = regularised_em(as_views(X, mask), 0, 1e-10, ddof=0)
    ols = LinearRegression().fit(X[30:, :4], X[30:, 4:])
    np.testing.assert_allclose(fit.encode(as_views(X, mask))[:30, 4:], ols.predict(X[:30, :4]))
    noise = np.cov((X[30:, 4:] - ols.predict(X[30:, :4])).T, ddof=0)
    np.testing.assert_allclose(regression(fit, mask[0])[1], noise, rtol=1e-6)


def test_the_ridge_minimises_generalised_cross_validation():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(30, 12)) + 0.7 * rng.normal(size=(30, 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    A, B = X[:, :10], X[:, 10:]

    def ridge(h2):
        solver = np.linalg.solve(A.T @ A + 29 * h2 * np.eye(10), A.T)
        return ((B - A @ solver @ B) ** 2).sum() / (29 - np.trace(A @ solver)) ** 2, solver @ B

    best = min(map(ridge, np.logspace(-3, 3, 600)), key=lambda found: found[0])[1]
    coef, residual = regression(Gaussian(np.zeros(12), X / 29**0.5, 29), np.arange(12) < 10)
    np.testing.assert_allclose(coef, best, atol=3e-3)
    np.testing.assert_allclose(residual, np.cov((B - A @ coef).T))


def test_cross_validation_leaves_a_twentieth_of_the_variance():
    _, residual = regression(Gaussian(np.zeros(2), np.ones((1, 2)), 50), np.array([True, False]))
    assert 0.05 <= residual.item() < 0.056


@pytest.mark.filterwarnings("ignore:EM imputation")
@pytest.mark.parametrize("shape", [(10, 43), (30, 8)])
def test_roots_give_the_steps_of_the_full_covariance(shape):
    X = np.random.default_rng(2).normal(size=shape) * np.arange(1, shape[1] + 1)
    mask = np.ones(shape, bool)
    mask[:3, 5:] = mask[3:6, :2] = False
    filled = np.where(mask, X, X.mean(axis=0, where=mask))
    C = np.cov(filled.T)
    for _ in range(3):
        mean, unseen = filled.mean(axis=0), np.zeros_like(C)
        for row, a in zip(filled[:6], mask, strict=False):
            C_aa, C_am = C[a][:, a], C[a][:, ~a]
            B = np.linalg.solve(C_aa + 0.25 * np.diag(C_aa.diagonal()), C_am)
            row[~a] = mean[~a] + (row - mean)[a] @ B
            unseen[np.ix_(~a, ~a)] += C[~a][:, ~a] - B.T @ C_am - C_am.T @ B + B.T @ C_aa @ B
        C = np.cov(filled.T) + unseen / (len(X) - 1)
    fit = regularised_em(as_views(X, mask), 0.5, 0, 3)
    np.testing.assert_allclose(fit.root.T @ fit.root, C, atol=1e-8)
    assert len(fit.root) < 2 * len(X)
