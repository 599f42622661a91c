import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso
from sklearn.svm import LinearSVC

from mlslib.baselines.lasso import lasso_path
from mlslib.solvers.erm import exclusive_shrink, solve_erm
from mlslib.solvers.svm import svm_path

SHAPES = st.sampled_from([(60, 5), (40, 35), (20, 300)])


def problem(n, width, seed=0):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 3 == 0, 1.0, -1.0)
    return rng.normal(size=(n, width)) + 0.4 * y[:, None] * (np.arange(width) < 4) + 1, y


@pytest.mark.parametrize("shape", [(60, 5), (20, 50)])
def test_svm_agrees_with_linear_svc(shape):
    X, y = problem(*shape)
    weight = np.where(y > 0, 2.0, 1.0)
    path = svm_path(X, y, weight, [1.0, 0.01])
    for k, cost in enumerate([1.0, 0.01]):
        svc = LinearSVC(C=cost, dual=False, intercept_scaling=300, tol=1e-12).fit(X, y, weight)
        assert_allclose(path.coef[k], svc.coef_[0], atol=2e-3)


@given(SHAPES, st.integers(0, 99))
def test_svm_gradient_vanishes(shape, seed):
    X, y = problem(*shape, seed)
    costs = 10.0 ** np.arange(-5, 4)
    path = svm_path(X, y, np.ones(len(y)), costs)
    assert path.converged
    for cost, w, b in zip(costs, path.coef, path.intercept, strict=True):
        pull = 2 * cost * y * np.maximum(1 - y * (X @ w + b), 0)
        assert_allclose(np.append(pull @ X, pull.sum()), np.append(w, 0), atol=1e-6)


def test_svm_at_a_tiny_cost_points_along_the_difference_of_means():
    X, y = problem(60, 5)
    w = svm_path(X, y, np.ones(60), [1e-9]).coef[0]
    gap = X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0)
    assert_allclose(w / np.linalg.norm(w), gap / np.linalg.norm(gap), atol=1e-5)


def test_lasso_agrees_with_scikit_learn_and_least_squares():
    X, y = problem(60, 8)
    coef, _ = lasso_path(X, y, [6.0, 1e-7, 1.001 * np.abs(y @ X).max()])
    assert_allclose(coef[0], Lasso(0.1, fit_intercept=False, tol=1e-12).fit(X, y).coef_, atol=1e-5)
    assert_allclose(coef[1], np.linalg.lstsq(X, y)[0], atol=1e-6)
    assert coef[0].any() and not coef[2].any()


@given(SHAPES, st.integers(0, 99))
def test_lasso_meets_its_optimality_conditions(shape, seed):
    X, y = problem(*shape, seed)
    lams = 10.0 ** np.arange(-4, 2)
    coef, converged = lasso_path(X, y, lams)
    assert converged
    for lam, w in zip(lams, coef, strict=True):
        correlation = (y - X @ w) @ X
        assert np.abs(correlation).max() <= lam * (1 + 1e-4)
        assert_allclose(correlation[w != 0], lam * np.sign(w[w != 0]), rtol=1e-4)


def test_exclusive_shrink_agrees_with_cvxpy():
    a, w = np.array([3.0, -2.0, 0.2, 0.0, 1.5]), cp.Variable(5)
    cp.Problem(cp.Minimize(cp.sum_squares(w - a) + 0.3 * cp.square(cp.norm1(w)))).solve()
    assert_allclose(exclusive_shrink(a[None], 0.3)[0], w.value, atol=1e-5)


def test_the_ensemble_collapses_to_one_svm():
    X, y = problem(60, 5)
    ensemble = solve_erm(X, y, lam=2.0, n_classifiers=4)
    svm = svm_path(X, y, np.ones(60), [1 / 8])
    assert ensemble.convergence.converged
    assert_allclose(ensemble.W.T, svm.coef.repeat(4, axis=0), atol=1e-3)
