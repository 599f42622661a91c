import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.linear_model import LinearRegression

from mlslib.baselines.solvers.regularised_em import Gaussian, regularised_em


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 6)) @ rng.normal(size=(6, 6)) + 3
    mask = np.ones(X.shape, bool)
    mask[:30, 4:] = False
    return X, mask, np.split(np.arange(90), 3)


def test_plain_em_never_lowers_the_likelihood(data):
    X, mask, groups = data
    mask[30:60, :1] = False

    def likelihood(steps):
        fit, _ = regularised_em(X, mask, groups, ridge=0, tol=0, max_iter=steps, ddof=0)
        total = 0
        for rows in groups:
            seen = mask[rows[0]]
            marginal = multivariate_normal(fit.mean[seen], fit.covariance[seen][:, seen])
            total += marginal.logpdf(X[rows][:, seen]).sum()
        return total

    assert (np.diff([likelihood(steps) for steps in range(8)]) > 0).all()


def test_one_missing_block_gives_the_complete_case_regression(data):
    X, mask, groups = data
    fit, converged = regularised_em(np.where(mask, X, np.nan), mask, groups, 0, 1e-10, ddof=0)
    ols = LinearRegression().fit(X[30:, :4], X[30:, 4:])
    assert converged
    np.testing.assert_allclose(fit.complete(X, mask, groups)[0][:30, 4:], ols.predict(X[:30, :4]))
    noise = np.cov((X[30:, 4:] - ols.predict(X[30:, :4])).T, ddof=0)
    np.testing.assert_allclose(fit.regression(mask[0])[1], noise, rtol=1e-6)


def test_the_ridge_minimises_generalised_cross_validation():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(30, 12)) + 0.7 * rng.normal(size=(30, 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    A, B = X[:, :10], X[:, 10:]

    def ridge(h2):
        solver = np.linalg.solve(A.T @ A + 29 * h2 * np.eye(10), A.T)
        return ((B - A @ solver @ B) ** 2).sum() / (29 - np.trace(A @ solver)) ** 2, solver @ B

    best = min(map(ridge, np.logspace(-3, 3, 600)), key=lambda found: found[0])[1]
    coef, residual = Gaussian(np.zeros(12), np.cov(X.T), 29).regression(np.arange(12) < 10)
    np.testing.assert_allclose(coef, best, atol=3e-3)
    np.testing.assert_allclose(residual, np.cov((B - A @ coef).T))


def test_cross_validation_leaves_a_twentieth_of_the_variance():
    _, residual = Gaussian(np.zeros(2), np.ones((2, 2)), 50).regression(np.array([True, False]))
    assert 0.05 <= residual.item() < 0.056


def test_a_wide_table_gets_the_same_ridge_regression():
    X = np.random.default_rng(2).normal(size=(10, 43))
    C, known = np.corrcoef(X.T), np.arange(43) < 40
    coef, _ = Gaussian(np.zeros(43), C, 9, ridge=0.5).regression(known)
    expected = np.linalg.solve(C[:40, :40] + 0.25 * np.eye(40), C[:40, 40:])
    np.testing.assert_allclose(coef, expected, atol=1e-10)
