import pickle
from functools import cache

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mlslib._common import InputError
from mlslib.solvers.hlrr.coding import Coder, nuclear_metric
from mlslib.solvers.hlrr.hypergraph import hypergraph_laplacian, sparse_hyperedges
from mlslib.solvers.hlrr.problem import HLRRProblem, Penalties
from mlslib.solvers.hlrr.solve import SOLVERS, solve_hlrr
from mlslib.solvers.hlrr.splitting import shrink_roughly, shrink_spectrum
from mlslib.solvers.proximal import singular_value_threshold


@cache
def problem(n_features=6, n_subjects=14, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_features, n_subjects)) / np.sqrt(n_features)
    return X, hypergraph_laplacian(sparse_hyperedges(X)[0])


def objective(X, L, Z, lam, beta, gamma, nuclear=1.0):
    terms = np.linalg.norm(Z, "nuc"), np.abs(Z).sum(), np.trace(Z @ L @ Z.T), abs(X - X @ Z).sum()
    return np.dot([nuclear, lam, beta, gamma], terms)


@cache
def by_cvxpy(shape, lam, beta, gamma, nuclear):
    X, L = problem(*shape)
    values, vectors = np.linalg.eigh(L)
    Z = cp.Variable(L.shape, nonneg=True)
    graph = cp.sum_squares(Z @ (vectors * np.sqrt(np.abs(values))))
    error = cp.sum(cp.abs(X - X @ Z))
    total = nuclear * cp.normNuc(Z) + lam * cp.sum(Z) + beta * graph + gamma * error
    return cp.Problem(cp.Minimize(total)).solve(solver="SCS", eps=1e-7), Z.value


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("shape", "penalties"),
    [
        ((6, 14), (0.1, 1.0, 1.0, 1.0)),
        ((6, 14), (0.1, 10.0, 2.0, 1.0)),
        ((2, 14), (0.05, 0.5, 1.0, 1.0)),
        ((25, 10), (0.1, 1.0, 0.5, 1.0)),
        ((6, 14), (0.0, 0.0, 0.5, 1.0)),
        ((6, 14), (0.1, 1.0, 1.0, 0.0)),
    ],
    ids=["plain", "smooth", "narrow", "wide", "low rank alone", "no low rank"],
)
def test_both_solvers_match_cvxpy(solver, shape, penalties):
    X, L = problem(*shape)
    best, Z = by_cvxpy(shape, *penalties)
    found = solve_hlrr(X, L, *penalties[:3], nuclear=penalties[3], solver=solver)
    assert found.convergence.converged and Z.max() > 0.05
    assert objective(X, L, found.Z, *penalties) == pytest.approx(best, rel=1e-4)
    np.testing.assert_allclose(found.Z, Z, atol=3e-3)


def test_the_fast_solvers_multipliers_certify_the_optimum():
    (X, L), (lam, beta, gamma) = problem(), (0.1, 1.0, 1.0)
    found = solve_hlrr(X, L, lam, beta, gamma, tol=1e-8)
    Z, E, state = found.Z, found.E, found.state
    Y, G = state.nuclear.multiplier, state.G
    assert np.linalg.norm(Y, 2) <= 1 + 1e-5 and np.abs(G).max() <= gamma + 1e-5
    assert np.vdot(Y, Z) == pytest.approx(np.linalg.norm(Z, "nuc"), rel=1e-5)
    assert np.vdot(G, E) == pytest.approx(gamma * np.abs(E).sum(), rel=1e-5)
    slope = Y + lam + 2 * beta * Z @ L - X.T @ G
    assert slope.min() > -1e-5 and np.abs(slope * Z).max() < 1e-5


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_tiny_gamma_gives_zero_and_a_large_one_the_identity(solver):
    X, L = problem(25, 10)
    nothing = solve_hlrr(X, L, 0.1, 1.0, 1e-3, solver=solver)
    assert not nothing.Z.any() and np.array_equal(nothing.E, X)
    np.testing.assert_allclose(solve_hlrr(X, L, 0.1, 1, 20, solver=solver).Z, np.eye(10), atol=1e-3)


def test_the_shortcut_to_zero_agrees_with_cvxpy_up_to_its_edge():
    X, L = problem()
    gammas = np.geomspace(0.01, 1, 60)
    last = max(g for g in gammas if HLRRProblem(X, L).is_trivial(Penalties(0.1, 1.0, g)))
    assert np.abs(by_cvxpy((6, 14), 0.1, 1.0, last, 1.0)[1]).max() < 1e-4
    assert solve_hlrr(X, L, 0.1, 1.0, 2 * last).Z.max() > 0.01


powers = st.integers(-7, 7).map(lambda power: 10.0**power)


@given(powers, powers, powers, st.sampled_from([1, 3, 20]), st.integers(0, 9))
def test_the_fast_solver_converges_anywhere_on_the_published_grid(lam, beta, gamma, width, seed):
    X, L = problem(width, 12, seed)
    found = solve_hlrr(X, L, lam, beta, gamma, tol=3e-3)
    assert found.convergence.converged and found.Z.min() >= 0
    np.testing.assert_allclose(X @ found.Z + found.E, X, atol=1e-12)


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_scaling_the_data_is_scaling_gamma(scale):
    X, L = problem()
    scaled = solve_hlrr(scale * X, L, 0.1, 1.0, 1 / scale)
    np.testing.assert_allclose(scaled.Z, solve_hlrr(X, L, 0.1, 1.0, 1.0).Z, atol=1e-4)


def test_single_precision_and_the_loose_default_stay_near_the_optimum():
    X, L = problem(30, 110)
    loose, tight = (solve_hlrr(X, L, 0.1, 1.0, 0.4, tol=tol) for tol in (None, 1e-4))
    assert loose.state.Z.dtype == np.float32 and tight.state.Z.dtype == np.float64
    values = [objective(X, L, found.Z, 0.1, 1.0, 0.4) for found in (loose, tight)]
    assert values[0] == pytest.approx(values[1], rel=1e-3)


def test_thresholding_is_exact_or_as_rough_as_it_says():
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=(101, 101)))
    matrix = left * np.linspace(0, 3, 101) @ right
    wanted = singular_value_threshold(matrix, 0.3)
    np.testing.assert_allclose(shrink_spectrum(matrix, 0.3), wanted, atol=1e-10)
    assert 0.01 < np.linalg.norm(shrink_roughly(matrix, 0.3) - wanted, 2) / 0.3 < 0.13


@pytest.mark.parametrize("tol", [0.03, 0.3])
def test_a_loose_solve_ends_on_a_true_subgradient_and_near_the_optimum(tol):
    X, L = problem(30, 110)
    loose, tight = (solve_hlrr(X, L, 0.1, 10.0, 0.7, tol=each) for each in (tol, 1e-4))
    copy = loose.state.nuclear
    assert np.linalg.norm(copy.multiplier, 2) == pytest.approx(1, abs=1e-4)
    assert np.vdot(copy.multiplier, copy.value) == pytest.approx(
        np.linalg.norm(copy.value, "nuc"), rel=1e-4
    )
    assert np.linalg.norm(loose.Z - tight.Z) < 2 * tol * np.linalg.norm(tight.Z)


@pytest.mark.parametrize("change", [{"beta": 0.0}, {"beta": 30.0}, {"nuclear": 0.0}])
def test_a_start_from_other_weights_is_not_taken_for_their_solution(change):
    (X, L), first = problem(), {"lam": 0.1, "beta": 1.0, "gamma": 1.0}
    start = solve_hlrr(X, L, **first)
    cold, warm = (solve_hlrr(X, L, **first | change, start=each) for each in (None, start))
    assert np.abs(cold.Z - start.Z).max() > 0.02
    np.testing.assert_allclose(warm.Z, cold.Z, atol=3e-3)


def test_a_warm_start_is_quicker_reaches_the_same_answer_and_is_left_alone():
    X, L = problem(10, 30)
    near = solve_hlrr(X, L, 0.1, 1.0, 1.0)
    before = pickle.dumps(near.state)
    cold, warm = (solve_hlrr(X, L, 0.1, 1, 1.02, tol=1e-3, start=start) for start in (None, near))
    assert warm.convergence.n_iter < cold.convergence.n_iter
    np.testing.assert_allclose(warm.Z, cold.Z, atol=5e-3)
    assert pickle.dumps(near.state) == before


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_capped_run_says_so_and_records_its_objective(solver):
    X, L = problem()
    found = solve_hlrr(X, L, 0.1, 1.0, 1.0, solver=solver, max_iter=3, record=True)
    record = found.convergence
    assert not record.converged and record.n_iter == len(record.history) == 3
    assert record.history[-1] == pytest.approx(objective(X, L, found.Z, 0.1, 1.0, 1.0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": problem()[0].T}, "features × subjects"),
        ({"X": np.full((6, 14), np.nan)}, "finite"),
        ({"laplacian": np.tri(14)}, "symmetric"),
        ({"laplacian": -np.eye(14)}, "semidefinite"),
        ({"gamma": -1}, "gamma must be"),
        ({"solver": "newton"}, "Unknown solver"),
        ({"max_iter": 0}, "must be positive"),
        ({"start": solve_hlrr(*problem(2, 5), 0.1, 1, 1e-3)}, "start solves"),
    ],
)
def test_bad_input_is_named(change, message):
    X, L = problem()
    with pytest.raises(InputError, match=message):
        solve_hlrr(**{"X": X, "laplacian": L, "lam": 0.1, "beta": 1, "gamma": 1, **change})


def coder_and_codes(X, new, penalties, **options):
    incidence, joined = sparse_hyperedges(X)[0], sparse_hyperedges(X, new)[0]
    Z = solve_hlrr(X, hypergraph_laplacian(incidence), *penalties[:3], tol=1e-3).Z
    return Z, *Coder.fit(X, incidence, Z, penalties).code(new, joined, **options)


def test_a_newcomers_code_matches_cvxpy():
    (X, L), x, (lam, beta, gamma) = problem(), problem(seed=1)[0][:, :1], (0.1, 2.0, 1.0)
    Z, code, converged = coder_and_codes(X, x, Penalties(lam, beta, gamma), tol=1e-7)
    H, edge = sparse_hyperedges(X)[0], sparse_hyperedges(X, x)[0][:, 0]
    means = Z / np.sqrt(H.sum(axis=1)) @ H / H.sum(axis=0)
    centre = np.sqrt(edge.sum() + 1) * means[:, edge].mean(axis=1)
    z = cp.Variable(len(Z), nonneg=True)
    graph = beta * L.diagonal().mean() * cp.sum_squares(z - centre)
    rest = lam * cp.sum(z) + gamma * cp.norm1(x[:, 0] - X @ z)
    cp.Problem(cp.Minimize(cp.quad_form(z, nuclear_metric(Z)) / 2 + graph + rest)).solve("CLARABEL")
    assert converged and z.value.max() > 0.05
    np.testing.assert_allclose(code[:, 0], z.value, atol=1e-4)


def test_coding_in_single_precision_agrees_with_double():
    X, new, penalties = problem(8, 61)[0], problem(8, 61, seed=1)[0], Penalties(0.1, 10.0, 1.5)
    single, double = (coder_and_codes(X, new.astype(kind), penalties)[1] for kind in "fd")
    assert single.dtype == np.float32
    assert np.linalg.norm(single - double) < 0.02 * np.linalg.norm(double)


def test_the_metric_predicts_the_rise_in_the_nuclear_norm():
    rng = np.random.default_rng(0)
    Z, z = np.eye(8) + 0.1 * rng.random((8, 8)), 1e-2 * rng.random(8)
    rise = np.linalg.norm(np.column_stack([Z, z]), "nuc") - np.linalg.norm(Z, "nuc")
    assert z @ nuclear_metric(Z) @ z / 2 == pytest.approx(rise, rel=1e-3)


def test_coding_resembles_solving_with_the_newcomer_included():
    (X, L), penalties = problem(8, 61), Penalties(0.1, 10.0, 1.5)
    together = solve_hlrr(X, L, *penalties[:3], tol=1e-3).Z[:-1, -1]
    code = coder_and_codes(X[:, :-1], X[:, -1:], penalties)[1][:, 0]
    assert np.corrcoef(code, together)[0, 1] > 0.9


def test_coding_survives_a_huge_gamma_and_reports_its_cap():
    X, new = problem(25, 10)[0], problem(25, 10, seed=1)[0]
    assert coder_and_codes(X, new, Penalties(0.1, 1.0, 1e7))[2]
    assert not coder_and_codes(X, new, Penalties(0.1, 1.0, 1.0), max_iter=2)[2]


def test_a_sparse_laplacian_gives_the_same_solution():
    X, L = np.random.default_rng(0).normal(size=(4, 10)), np.eye(10) - 0.1
    dense, thin = (solve_hlrr(X, form(L), 0.1, 1, 1).Z for form in (np.array, sparse.csr_array))
    assert dense.any() and np.array_equal(dense, thin)
