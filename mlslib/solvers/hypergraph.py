"""Hypergraphs over subjects, and their Laplacian (Dong 2021, Eqs. 5-11).

Subjects are columns. Every subject is the centre of one hyperedge, so an incidence matrix is
square: entry (j, i) is true when subject j lies in the hyperedge of subject i.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse

from mlslib._common import Array

# A ridge this small only makes the code unique when subjects are linearly dependent.
_RIDGE = 1e-8


@dataclass(frozen=True)
class SparseCodes:
    """Column i of ``S`` represents subject i by the others."""

    S: Array
    converged: bool


def on_sphere(X: Array) -> Array:
    """Append a constant feature, as large as a typical subject, and give each unit length.

    Reconstructing the constant pulls a code's sum towards one. It also keeps a subject's
    magnitude, which unit length alone would discard, and with it most of a narrow block's signal.
    """
    constant = np.linalg.norm(X) / np.sqrt(X.shape[1]) or 1.0
    lifted = np.vstack([X, np.full(X.shape[1], constant)])
    return lifted / np.linalg.norm(lifted, axis=0)


def sparse_codes(X: Array, sparsity: float, max_iter: int = 2000) -> SparseCodes:
    """For each subject, minimise ‖x_i − Xs‖² + β_i‖s‖₁ subject to s_i = 0.

    β_i is ``sparsity`` times the smallest weight that makes s zero, so it needs no knowledge of
    the data's scale. The solution is exact: an active-set method finds it in finitely many steps.
    """
    X = np.asarray(X, dtype=np.float64)
    gram = X.T @ X
    codes = np.zeros_like(gram)
    done = [_lasso(gram, i, code, float(sparsity), max_iter) for i, code in enumerate(codes)]
    return SparseCodes(codes.T, all(done))


def sparse_hyperedges(S: Array, threshold: float) -> Array:
    """Hyperedge i holds subject i and every j with |S_ji| ≥ ``threshold``."""
    return (np.abs(S) >= threshold) | np.eye(len(S), dtype=bool)


def neighbour_hyperedges(X: Array, n_neighbors: int) -> Array:
    """Hyperedge i holds subject i and the subjects nearest to it in Euclidean distance."""
    gram = X.T @ X
    # Squared distance, less a term that is constant down each column.
    distance = np.diag(gram)[:, None] - 2.0 * gram
    np.fill_diagonal(distance, -np.inf)
    nearest = np.argsort(distance, axis=0, kind="stable")[: n_neighbors + 1]
    incidence = np.zeros(gram.shape, dtype=bool)
    np.put_along_axis(incidence, nearest, True, axis=0)
    return incidence


def hypergraph_laplacian(incidence: Array) -> Array:
    """L = I − Dv^(−1/2) H De^(−1) Hᵀ Dv^(−1/2), with every hyperedge weighted equally."""
    vertex_degree, edge_degree = incidence.sum(axis=1), incidence.sum(axis=0)
    vertices, edges = np.nonzero(incidence)
    weights = (vertex_degree[vertices] * edge_degree[edges]) ** -0.5
    root = sparse.csr_array((weights, (vertices, edges)), shape=incidence.shape)
    return np.eye(len(incidence)) - (root @ root.T).toarray()


@njit(cache=True)
def _lasso(gram: Array, i: int, code: Array, sparsity: float, max_iter: int) -> bool:
    """Admit the subject that most violates optimality, until none does. Fills ``code``."""
    active, signs = np.empty(len(gram), dtype=np.intp), np.empty(len(gram))
    pull = gram[i].copy()
    pull[i] = 0.0
    weight, size = sparsity * np.abs(pull).max(), 0
    for _ in range(max_iter):
        worst = np.abs(pull).argmax()
        if abs(pull[worst]) <= weight * (1 + 1e-6):
            return True
        active[size], signs[size] = worst, np.sign(pull[worst])
        size = _settle(gram, i, code, active, signs, size + 1, weight)
        for k in range(len(pull)):
            pull[k] = gram[i, k]
        for a in range(size):
            row, value = gram[active[a]], code[active[a]]
            for k in range(len(pull)):
                pull[k] -= value * row[k]
        for a in range(size):
            pull[active[a]] = 0.0
        pull[i] = 0.0
    return False


@njit(cache=True)
def _settle(
    gram: Array, i: int, code: Array, active: Array, signs: Array, size: int, weight: float
) -> int:
    """Minimise over the active subjects, dropping any whose sign would flip. Returns the rest."""
    while True:
        system, right = np.empty((size, size)), np.empty(size)
        for a in range(size):
            right[a] = gram[i, active[a]] - weight * signs[a]
            for b in range(size):
                system[a, b] = gram[active[a], active[b]]
            system[a, a] *= 1 + _RIDGE
        goal = np.linalg.solve(system, right)
        step, leaving = 1.0, -1
        for a in range(size):
            now = code[active[a]]
            if goal[a] * signs[a] < 0 and now / (now - goal[a]) < step:
                step, leaving = now / (now - goal[a]), a
        for a in range(size):
            code[active[a]] += step * (goal[a] - code[active[a]])
        if leaving < 0:
            return size
        size -= 1
        code[active[leaving]] = 0.0
        active[leaving], signs[leaving] = active[size], signs[size]
