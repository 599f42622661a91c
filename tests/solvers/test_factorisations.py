"""The non-negative solvers: their shared steps, DMF, DAIMC, iMVWL and CH-CNMF."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from scipy.optimize import lsq_linear

from mlslib.baselines.chcnmf import hull_nmf, hull_rows
from mlslib.baselines.daimc import align, aligned_nmf, aligned_start, solve_sylvester
from mlslib.baselines.dmf import deep_nmf, semi_nmf
from mlslib.baselines.imvwl import shrink_two_by_two, weak_label_nmf
from mlslib.baselines.solvers.graphs import HeatKernel, median_distance
from mlslib.baselines.solvers.nonnegative import (
    nonnegative_code,
    rescale,
    semi_nmf_steps,
    signed_parts,
)
from mlslib.models.views import Views
from mlslib.solvers.proximal import singular_value_threshold

SEEDS = st.integers(0, 999)
OBSERVED = np.column_stack([np.ones(30, bool), np.arange(30) >= 10])
LABELS = np.eye(2)[np.arange(30) % 2]


def views(seed, signed=True):
    rng = np.random.default_rng(seed)
    codes = rng.random((30, 3))
    blocks = [codes @ rng.normal(size=(3, d)) + 0.2 * rng.normal(size=(30, d)) for d in (8, 6)]
    return blocks if signed else [np.abs(block) / np.abs(block).max() for block in blocks]


def gapped(blocks):
    return Views(
        np.hstack(blocks) * OBSERVED.repeat([8, 6], axis=1), OBSERVED, np.array([0, 8, 14])
    )


def descends(history, slack=1e-9):
    return history[-1] < history[0] and (np.diff(history) <= slack * history[0]).all()


@given(SEEDS, st.integers(1, 12))
def test_nonnegative_codes_are_optimal_even_for_a_redundant_basis(seed, size):
    rng = np.random.default_rng(seed)
    basis, X, shift = rng.normal(size=(6, size)), rng.normal(size=(4, 6)), np.array([0, 0, 1, 5])
    codes = nonnegative_code(basis.T @ basis, X @ basis, shift)
    gradient = (codes @ basis.T - X) @ basis + shift[:, None] * codes
    assert codes.min() >= 0 and gradient.min() > -2e-3
    np.testing.assert_allclose(gradient[codes > 0], 0, atol=2e-3)


def test_multiplicative_steps_and_exact_codes_reach_bounded_least_squares():
    rng = np.random.default_rng(0)
    basis, X = rng.normal(size=(9, 4)), rng.normal(size=(5, 9))
    expected = np.array([lsq_linear(basis, x, (0, np.inf), "bvls").x for x in X])
    assert 0 < np.count_nonzero(expected) < expected.size
    np.testing.assert_allclose(nonnegative_code(basis.T @ basis, X @ basis), expected, atol=1e-5)
    codes, linear, gram = np.ones((5, 4)), signed_parts(X @ basis), signed_parts(basis.T @ basis)
    one = rescale(codes, linear[0] + codes @ gram[1], linear[1] + codes @ gram[0])
    semi_nmf_steps(codes, linear, gram, 1)
    np.testing.assert_allclose(codes, one)
    semi_nmf_steps(codes, linear, gram, 5000)
    np.testing.assert_allclose(codes, expected, atol=1e-3)


def dmf(blocks, H, beta, gamma, n_iter):
    graphs = [HeatKernel(X, 4, median_distance(X)).affinity() for X in blocks]
    return deep_nmf(blocks, graphs, H, beta, gamma, n_iter), graphs


@given(SEEDS, st.sampled_from([1.5, 10.0, 100.0]))
def test_dmf_descends_when_gamma_exceeds_one(seed, gamma):
    fit, _ = dmf(views(seed), np.random.default_rng(seed).random((30, 3)), 0.1, gamma, 10)
    assert descends(fit.history) and fit.codes.min() >= 0


def test_dmf_bases_are_the_product_of_the_layer_updates():
    blocks = views(0)
    fit, _ = dmf(blocks, semi_nmf(blocks[0], 3, 5, 0), 0.1, 2.0, 3)
    top = np.random.default_rng(0).normal(size=(3, 5))
    bottom = np.linalg.pinv(fit.codes @ top, 1e-10) @ blocks[0]
    top = np.linalg.pinv(fit.codes) @ blocks[0] @ np.linalg.pinv(bottom, 1e-10)
    np.testing.assert_allclose(fit.bases[0], top @ bottom, atol=1e-7)


@pytest.mark.parametrize("gamma", [1e-5, 0.1, 100.0])
def test_dmf_view_weights_follow_the_errors(gamma):
    blocks = views(0)
    start = np.random.default_rng(0).random((30, 3))
    fit, graphs = dmf(blocks, start, 0.1, gamma, 1)
    H, errors = fit.codes, []
    for X, A in zip(blocks, graphs, strict=True):
        smooth = np.trace(H.T @ (np.diag(A.sum(axis=1)) - A) @ H)
        errors.append(((X - H @ np.linalg.pinv(start) @ X) ** 2).sum() + 0.1 * smooth)
    expected = np.array(errors) ** (gamma / (1 - gamma))
    np.testing.assert_allclose(fit.weights, expected / expected.max())


def test_semi_nmf_approaches_the_error_of_the_svd():
    X = views(0)[0]
    H = semi_nmf(X, 3, 500, 0)
    best = (linalg.svdvals(X)[3:] ** 2).sum()
    assert ((X - H @ np.linalg.pinv(H) @ X) ** 2).sum() < 1.1 * best


@given(SEEDS, st.integers(1, 9), st.floats(0, 1000))
def test_daimc_linear_steps_match_the_full_systems(seed, size, alpha):
    rng = np.random.default_rng(seed)
    B, right, V = rng.normal(size=(6, size)), rng.normal(size=(6, size)), rng.random((30, size))
    U = solve_sylvester(B, alpha, V.T @ V, right)
    np.testing.assert_allclose(alpha * B @ B.T @ U + U @ V.T @ V, right, atol=1e-6)
    slack = rng.uniform(0.1, 2, 6)
    np.testing.assert_allclose((B @ B.T + np.diag(1 / slack)) @ align(B, slack), B, atol=1e-9)


def daimc(blocks, alpha=1.0, **options):
    data = gapped(blocks)
    return aligned_nmf(data, aligned_start(data, 3, 0), alpha, 0.5, **options)


@pytest.mark.parametrize("alpha", [0.1, 1000.0])
def test_daimc_descends_without_normalising(alpha, monkeypatch):
    monkeypatch.setattr("mlslib.baselines.daimc._normalise", lambda V, U: (V, U))
    fit = daimc(views(0), alpha, n_iter=15, tol=0)
    assert descends(fit.history) and fit.codes.min() >= 0


def test_daimc_normalises():
    np.testing.assert_allclose(daimc(views(0)).codes.sum(axis=0), 1)


def test_daimc_without_alignment_fits_an_exact_factorisation():
    rng = np.random.default_rng(0)
    codes = rng.random((30, 3)) ** 3
    blocks = [codes @ rng.normal(size=(3, d)) for d in (8, 6)]
    fit = daimc(blocks, 0.0, n_iter=100, tol=0)
    np.testing.assert_allclose(fit.codes[10:] @ fit.bases[1].T, blocks[1][10:], atol=0.05)


@given(SEEDS, st.sampled_from([0.1, 10.0]), st.sampled_from([None, 0.1]))
def test_imvwl_descends_with_nonnegative_factors(seed, alpha, beta):
    fit = weak_label_nmf(gapped(views(seed, False)), LABELS, 3, alpha, beta, 15, seed)
    assert descends(fit.history, 1e-5)
    assert min(factor.min() for factor in [fit.codes, *fit.bases]) >= 0


def test_imvwl_without_labels_is_masked_joint_nmf():
    blocks = views(0, False)

    def fit(labels, alpha):
        return weak_label_nmf(gapped(blocks), labels, 3, alpha, None, 3000, 0)

    plain, X, mask = fit(LABELS, 0.0), np.hstack(blocks), OBSERVED.repeat([8, 6], axis=1)
    np.testing.assert_allclose(fit(0 * LABELS, 5.0).codes, plain.codes, atol=1e-5)
    V, U = plain.codes, np.vstack(plain.bases)
    misfit = mask * (V @ U.T - X)
    assert plain.history[-1] == pytest.approx((misfit**2).sum(), rel=1e-3)
    assert np.abs(V * (misfit @ U)).max() < 5e-3 and np.abs(U * (misfit.T @ V)).max() < 5e-3


@pytest.mark.parametrize("beta", [None, 0.1])
def test_imvwl_with_a_large_alpha_fits_the_labels(beta):
    fit = weak_label_nmf(gapped(views(0, False)), LABELS, 4, 100.0, beta, 500, 0)
    np.testing.assert_allclose(fit.codes @ fit.weights, LABELS, atol=0.1)


@given(st.lists(st.integers(-3, 3), min_size=4, max_size=4), st.floats(0, 5))
def test_the_closed_form_thresholds_singular_values(entries, threshold):
    matrix = np.reshape(entries, (2, 2)) / 1.0
    found, norm = shrink_two_by_two(matrix, threshold)
    np.testing.assert_allclose(found, singular_value_threshold(matrix, threshold), atol=1e-12)
    assert norm == pytest.approx(np.linalg.norm(found, "nuc"))


def test_the_hull_is_the_corners_in_any_order():
    rng = np.random.default_rng(0)
    X = np.vstack([[[-3, -2], [-3, 2], [3, -2], [3, 2]], rng.uniform(-1, 1, (20, 2))])
    assert hull_rows(X).tolist() == [0, 1, 2, 3]
    assert hull_rows(np.outer([1, 5, 2, 0], [1.0, 1.0])).tolist() == [1, 3]
    X, order = rng.normal(size=(60, 5)), rng.permutation(60)
    assert sorted(order[hull_rows(X[order])]) == hull_rows(X).tolist()


@given(SEEDS, st.sampled_from([0.0, 0.5]))
def test_hull_nmf_descends_on_the_simplex(seed, lam):
    X = views(seed)[0]
    S = X[hull_rows(X)]
    fit = hull_nmf(X, S, 3, lam, 10, seed)
    assert descends(fit.history) and fit.codes.min() >= 0 and fit.weights.min() >= 0
    np.testing.assert_allclose(fit.weights.sum(axis=1), 1)
    value = ((X - fit.codes @ fit.weights @ S) ** 2).sum() / 2 + lam * fit.codes.sum()
    assert fit.history[-1] == pytest.approx(value)


def test_hull_nmf_recovers_mixtures_of_corners():
    rng = np.random.default_rng(0)
    X = np.vstack([np.eye(3), rng.dirichlet(np.ones(3), 40)]) @ rng.normal(0, 5, (3, 6))
    assert hull_rows(X).tolist() == [0, 1, 2]
    assert hull_nmf(X, X[:3], 3, 0.0, 100, 0).history[-1] < 1e-4 * (X**2).sum()
