from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.svm import LinearSVC

from mlslib.solvers.imls import alm as alm_module
from mlslib.solvers.imls.alm import solve_imls_alm
from mlslib.solvers.imls.design import products
from mlslib.solvers.imls.exact import ObjectiveProfile, lift, solve_imls_exact
from mlslib.solvers.imls.objective import IMLSData, imls_objective
from mlslib.solvers.imls.path import ReducedProblem


def problem(n=50, widths=(5, 4, 2), seed=0, weighted=False):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 3 == 0, 1.0, -1.0)
    observed = rng.random((n, len(widths))) < 0.6
    observed[np.arange(n), rng.integers(len(widths), size=n)] = True
    X = rng.normal(size=(n, sum(widths))) + 0.5 * y[:, None] * rng.normal(size=sum(widths))
    weight = np.where(y > 0, 2.0, 0.7) if weighted else np.ones(n)
    return IMLSData(X * observed.repeat(widths, 1), observed, np.cumsum([0, *widths]), y, weight)


def predictor(solution):
    return np.append(solution.V @ solution.W.mean(axis=1), solution.b.mean())


def cvxpy_given_classifiers(data, W, lam, beta, gamma):
    """Eq. 8 as printed, minimised over everything but W. It uses none of the reduction."""
    V, H = cp.Variable((data.X.shape[1], len(W))), cp.Variable((len(data.y), len(W)))
    b = cp.Variable(W.shape[1])
    hinges = sum(
        data.weight @ cp.square(cp.pos(1 - cp.multiply(data.y, H @ W[:, c] + b[c])))
        for c in range(W.shape[1])
    )
    misfit = sum(
        (data.weight * has) @ cp.sum(cp.square(H - data.X[:, span] @ V[span]), axis=1)
        for span, has in zip(data.spans, data.observed.T, strict=True)
    )
    total = hinges + beta * misfit + gamma * cp.sum(cp.norm(V, axis=1))
    value = cp.Problem(cp.Minimize(total)).solve(solver="CLARABEL")
    return value + lam / 2 * (np.abs(W).sum(axis=1) ** 2).sum(), V.value @ W.mean(axis=1)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("n", "widths"), [(50, (5, 4, 2)), (20, (30, 12))])
@pytest.mark.parametrize("setting", [(1, 1, 3), (0.1, 5, 10)])
def test_exact_agrees_with_cvxpy_on_the_printed_objective(setting, n, widths, weighted):
    data = problem(n, widths, weighted=weighted)
    solution = solve_imls_exact(data, *setting, 3, 2)
    value, weights = cvxpy_given_classifiers(data, solution.W, *setting)
    assert solution.V.any()
    assert solution.objective == pytest.approx(value, rel=1e-6)
    assert_allclose(predictor(solution)[:-1], weights, atol=1e-3)


def test_no_other_classifiers_do_better():
    data, rng = problem(), np.random.default_rng(1)
    solution = solve_imls_exact(data, 1, 1, 3, 3, 2)
    rivals = [0.9 * solution.W, 1.1 * solution.W, solution.W + 0.1 * rng.normal(size=(3, 2))]
    for W in [*rivals, np.eye(3, 2) * np.linalg.norm(solution.W[:, 0])]:
        assert cvxpy_given_classifiers(data, W, 1, 1, 3)[0] > solution.objective


@given(st.tuples(*[st.integers(-3, 2)] * 3), st.integers(0, 99), st.booleans())
def test_exact_is_never_worse_than_the_alm(exponents, seed, weighted):
    data, setting = problem(seed=seed, weighted=weighted), 10.0 ** np.array(exponents)
    exact, alm = solve_imls_exact(data, *setting, 4, 3), solve_imls_alm(data, *setting, 4, 3)
    assert exact.convergence.converged
    assert exact.objective == pytest.approx(exact.convergence.history[-1], rel=1e-9)
    assert exact.objective <= alm.objective * (1 + 1e-9)


@pytest.mark.parametrize("widths", [(5, 4, 2), (70, 4)])
def test_alm_with_fixed_mu_reaches_the_minimum(widths):
    data = problem(widths=widths, weighted=True)
    alm = solve_imls_alm(data, 1, 1, 3, 3, 2, tol=0, max_iter=1500, mu=3.0, growth=1.0)
    exact = solve_imls_exact(data, 1, 1, 3, 3, 2)
    assert alm.objective == pytest.approx(exact.objective, rel=1e-3)
    assert_allclose(predictor(alm), predictor(exact), atol=0.02)


@pytest.mark.parametrize("setting", [(1, 1, 3), (0.1, 0.1, 1), (1, 1, 30)])
def test_setting_idle_rows_aside_leaves_the_alm_on_its_course(setting, monkeypatch):
    data = problem(30, (120, 4), weighted=True)
    quick = solve_imls_alm(data, *setting, 5, 3)
    assert 0.2 < (np.linalg.norm(quick.V, axis=1) < 1e-8).mean() < 1
    assert quick.objective == pytest.approx(
        imls_objective(data, quick.V, quick.H, quick.W, quick.b, *setting)
    )
    monkeypatch.setattr(alm_module, "_IDLE", -1)
    assert_allclose(predictor(quick), predictor(solve_imls_alm(data, *setting, 5, 3)), atol=1e-4)


def test_alm_reports_its_cap():
    assert solve_imls_alm(problem(), 1, 1, 3, 3, 2).convergence.converged
    assert not solve_imls_alm(problem(), 1, 1, 3, 3, 2, max_iter=3).convergence.converged


@pytest.mark.parametrize("setting", [(1, 1, 8), (3, 0.3, 4), (0.01, 1, 40), (10, 3, 10)])
def test_the_search_finds_the_lowest_point_of_a_dense_scan(setting):
    profile = ObjectiveProfile(problem(), *setting, 2)
    lowest = min(profile(log_s).F for log_s in np.linspace(5, -8, 400))
    assert solve_imls_exact(problem(), *setting, 1, 2).objective <= lowest * (1 + 1e-9)


def test_the_null_model_can_win():
    data = problem()
    solution = solve_imls_exact(data, 1e3, 1e3, 1e3, 2, 2)
    assert not solution.W.any() and not solution.V.any()
    assert_allclose(solution.b, data.y.mean())


def test_the_predictor_depends_on_two_combinations_only():
    first = predictor(solve_imls_exact(problem(), 1, 1, 3, 2, 2))
    for same in [(1, 1, 3, 9, 2), (1, 1, 6, 2, 8), (4, 0.25, 1.5, 2, 2)]:
        assert_allclose(predictor(solve_imls_exact(problem(), *same)), first, atol=1e-5)
    assert np.abs(predictor(solve_imls_exact(problem(), 1, 1, 6, 2, 2)) - first).max() > 1e-2


def test_one_modality_is_linear_svc():
    data = problem(widths=(8,))
    path = ReducedProblem(data).path(1.0, [2.0])
    svc = LinearSVC(penalty="l1", C=0.25, intercept_scaling=1e4, tol=1e-6, max_iter=100_000)
    svc.set_params(random_state=0).fit(data.X, data.y)
    assert 0 < np.count_nonzero(path.coef) < 8
    assert_allclose(path.coef, svc.coef_, atol=1e-4)
    assert_allclose(path.intercept, svc.intercept_, atol=1e-4)


def test_alpha_max_is_where_the_first_feature_enters():
    reduced = ReducedProblem(problem(weighted=True))
    path = reduced.path(0.5, reduced.alpha_max(0.5) * np.array([1.001, 0.999]))
    assert np.count_nonzero(path.coef, axis=1).tolist() == [0, 1]


@given(st.integers(0, 9), st.integers(0, 11), st.integers(1, 20))
def test_products_are_those_of_blas(m, n, depth):
    A, B = np.split(np.random.default_rng(0).normal(size=(m + n, depth)), [m])
    assert_allclose(products(A, B), A @ B.T, atol=1e-12)


@given(st.integers(0, 99), st.sampled_from([0.01, 1.0, 50.0]), st.sampled_from([(6, 3), (60, 40)]))
def test_every_path_point_meets_the_optimality_conditions(seed, kappa, widths):
    data = problem(30, widths, seed)
    data.X[:, 1] = data.X[:, 0]  # a duplicate makes the Hessian singular
    reduced = ReducedProblem(data)
    path = reduced.path(kappa, reduced.alpha_max(kappa) * np.geomspace(0.9, 1e-3, 8))
    count = data.observed.sum(axis=1)
    for alpha, v, b in zip(path.alphas, path.coef, path.intercept, strict=True):
        f = data.X @ v / count
        pull = (
            -2 * kappa * count / (1 + kappa * count) * data.y * np.maximum(1 - data.y * (f + b), 0)
        )
        gradient = np.concatenate(
            [
                (pull / count + 2 * kappa * (data.X[:, s] @ v[s] - f)) @ data.X[:, s]
                for s in data.spans
            ]
        )
        assert abs(pull.sum()) < 1e-5 * alpha
        assert np.abs(gradient).max() < alpha * (1 + 1e-5)
        assert_allclose(gradient[v != 0], -alpha * np.sign(v[v != 0]), rtol=1e-5)


def test_a_path_point_is_stationary_in_eq_8():
    data = problem(weighted=True)
    reduced = ReducedProblem(data)
    path = reduced.path(0.7, [3.0], tol=1e-10)
    v, b = path.coef[0], path.intercept[0]
    setting = reduced.stationary_lam(0.7, 3.0, v, b), 0.7, 3.0
    V, H, W, bias = lift(v, b, reduced.latent(0.7, v, b), 1.0, 2, 1)
    step = 1e-5
    up, down = (imls_objective(data, V, H, W * (1 + e), bias, *setting) for e in (step, -step))
    assert (up - down) / (2 * step) == pytest.approx(0, abs=1e-5)


def test_the_corners_of_the_published_grid_converge():
    for data, setting in product(
        [problem(), problem(20, (30, 12))], product([1e-6, 1e3], repeat=3)
    ):
        solution = solve_imls_exact(data, *setting, 2, 40)
        assert solution.convergence.converged
        # The agreement term is κ/α = β/(γs) times the ℓ1 term, and so is its rounding error.
        stiffness = setting[1] / (setting[2] * (np.linalg.norm(solution.W[:, 0]) or 1))
        assert solution.convergence.residual < 1e-5 + 1e-13 * stiffness


def test_the_path_reports_its_cap():
    assert not ReducedProblem(problem()).path(1.0, [1e-3], max_iter=1).converged.any()
