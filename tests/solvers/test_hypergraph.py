from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso
from sklearn.neighbors import NearestNeighbors

from mlslib.solvers.hlrr.hypergraph import (
    hypergraph_laplacian,
    neighbour_hyperedges,
    sparse_codes,
    sparse_hyperedges,
)


def points(n_features, n_subjects, seed=0):
    return np.random.default_rng(seed).normal(size=(n_features, n_subjects))


def test_sparse_codes_match_scikit_learn():
    X = points(12, 30)
    S = sparse_codes(X, 0.2).S
    for i in (0, 7, 29):
        others = np.delete(X, i, axis=1)
        alpha = 0.2 * np.abs(others.T @ X[:, i]).max() / len(X)
        lasso = Lasso(alpha, fit_intercept=False, tol=1e-12, max_iter=100_000)
        expected = lasso.fit(others, X[:, i]).coef_
        assert np.count_nonzero(expected) > 2
        np.testing.assert_allclose(np.delete(S[:, i], i), expected, atol=1e-6)


@given(st.integers(1, 15), st.integers(2, 25), st.floats(0.02, 0.9), st.integers(0, 99))
def test_sparse_codes_are_optimal_even_with_twins(n_features, n_subjects, sparsity, seed):
    X = points(n_features, n_subjects, seed)
    X[:, -1] = X[:, 0]
    codes = sparse_codes(X, sparsity)
    off_diagonal = 1 - np.eye(n_subjects)
    weight = sparsity * np.abs(X.T @ X * off_diagonal).max(axis=0)
    pull = X.T @ (X - X @ codes.S) * off_diagonal / weight
    assert codes.converged and not codes.S.diagonal().any()
    assert np.abs(pull).max() <= 1 + 1e-4
    np.testing.assert_allclose(pull[codes.S != 0], np.sign(codes.S[codes.S != 0]), atol=1e-4)


def test_full_sparsity_gives_empty_codes_and_a_cap_is_reported():
    assert not sparse_codes(points(5, 12), 1.0).S.any()
    assert not sparse_codes(points(5, 12), 0.01, max_iter=1).converged


def test_a_newcomer_gets_the_code_they_would_get_as_a_member():
    X = points(6, 20)
    apart = sparse_codes(X[:, :-1], 0.1, new=X[:, -1:]).S[:, 0]
    np.testing.assert_allclose(apart, sparse_codes(X, 0.1).S[:-1, -1], atol=1e-9)


@pytest.mark.parametrize("n_features", [1, 3, 20])
def test_sparse_hyperedges_stay_within_clusters(n_features):
    side = np.repeat([-1, 1], 20)
    incidence, converged = sparse_hyperedges(0.2 * points(n_features, 40) + side)
    assert converged and incidence.diagonal().all() and incidence.sum(axis=0).min() >= 2
    assert not incidence[side[:, None] != side].any()


def test_neighbour_hyperedges_match_scikit_learn():
    X, new = points(4, 25), points(4, 6, seed=1)
    search = NearestNeighbors(n_neighbors=3).fit(X.T)
    among = search.kneighbors_graph().toarray().T + np.eye(25)
    assert np.array_equal(neighbour_hyperedges(X, 3), among)
    joining = search.kneighbors_graph(new.T).toarray().T
    assert np.array_equal(neighbour_hyperedges(X, 3, new), joining)
    assert neighbour_hyperedges(X, 100).all()


@given(st.integers(1, 12), st.integers(0, 99))
def test_the_laplacian_sums_squared_differences_within_hyperedges(n, seed):
    rng = np.random.default_rng(seed)
    incidence, f = (rng.random((n, n)) < 0.3) | np.eye(n, dtype=bool), rng.normal(size=n)
    g = f / np.sqrt(incidence.sum(axis=1))
    expected = sum(
        (g[u] - g[v]) ** 2 / edge.sum()
        for edge in incidence.T
        for u, v in combinations(np.flatnonzero(edge), 2)
    )
    np.testing.assert_allclose(f @ hypergraph_laplacian(incidence) @ f, expected, atol=1e-12)
