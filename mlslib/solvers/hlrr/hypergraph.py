"""Hypergraphs over subjects, and their Laplacian (Dong 2021, Eqs. 5-11).

Subjects are columns. Every subject is the centre of one hyperedge, so an incidence matrix is
square: entry (j, i) is true when subject j lies in the hyperedge of subject i. Given ``new``
subjects, each function finds their hyperedges among the subjects of X instead.
"""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm
from scipy import sparse
from scipy.spatial.distance import cdist

from mlslib._common import Array
from mlslib.solvers.kernel import kernel

# The paper gives neither. With these a hyperedge holds about 20 subjects at 90 features.
SPARSITY = 0.1
THRESHOLD = 0.01
# A ridge this small only makes the code unique when subjects are linearly dependent.
_RIDGE = 1e-8


@dataclass(frozen=True)
class SparseCodes:
    """Column i of ``S`` represents subject i by the others."""

    S: Array
    converged: bool


def sparse_codes(
    X: Array, sparsity: float, new: Array | None = None, max_iter: int = 2000
) -> SparseCodes:
    """For each subject, minimise ‖x_i − Xs‖² + β_i‖s‖₁ subject to s_i = 0.

    β_i is ``sparsity`` times the smallest weight that makes s zero, so it needs no knowledge of
    the data's scale. The solution is exact: an active-set method finds it in finitely many steps.
    """
    X = np.asarray(X, dtype=np.float64)
    gram = X.T @ X
    products = gram if new is None else np.ascontiguousarray(new.T @ X)
    codes = np.zeros_like(products)
    done = [
        _lasso(gram, products[i], i if new is None else -1, code, float(sparsity), max_iter)
        for i, code in enumerate(codes)
    ]
    return SparseCodes(codes.T, all(done))


def sparse_hyperedges(X: Array, new: Array | None = None) -> tuple[Array, bool]:
    """Hyperedge i holds subject i and every j with |S_ji| ≥ θ. Also says if S converged.

    Each subject first gains a constant feature, as large as a typical subject, and is given unit
    length. Rebuilding the constant pulls a code's sum towards one. It also keeps the subject's
    magnitude, which unit length alone would discard, and with it most of a narrow block's signal.
    """
    constant = norm(X) / np.sqrt(X.shape[1]) or 1.0

    def on_sphere(points: Array) -> Array:
        lifted = np.vstack([points, np.full(points.shape[1], constant)])
        return lifted / norm(lifted, axis=0)

    codes = sparse_codes(on_sphere(X), SPARSITY, None if new is None else on_sphere(new))
    incidence = np.abs(codes.S) >= THRESHOLD
    if new is None:
        np.fill_diagonal(incidence, True)
    return incidence, codes.converged


def neighbour_hyperedges(X: Array, n_neighbors: int, new: Array | None = None) -> Array:
    """Hyperedge i holds subject i and the subjects nearest to it in Euclidean distance."""
    distance = cdist(X.T, (X if new is None else new).T, "sqeuclidean")
    if new is None:
        np.fill_diagonal(distance, -1)
    nearest = np.argsort(distance, axis=0, kind="stable")[: n_neighbors + (new is None)]
    incidence = np.zeros(distance.shape, dtype=bool)
    np.put_along_axis(incidence, nearest, True, axis=0)
    return incidence


def hypergraph_laplacian(incidence: Array) -> Array:
    """L = I − Dv^(−1/2) H De^(−1) Hᵀ Dv^(−1/2), with every hyperedge weighted equally."""
    vertex_degree, edge_degree = incidence.sum(axis=1), incidence.sum(axis=0)
    vertices, edges = np.nonzero(incidence)
    weights = (vertex_degree[vertices] * edge_degree[edges]) ** -0.5
    root = sparse.csr_array((weights, (vertices, edges)), shape=incidence.shape)
    return np.eye(len(incidence)) - (root @ root.T).toarray()


@kernel()
def _lasso(
    gram: Array, products: Array, barred: int, code: Array, sparsity: float, max_iter: int
) -> bool:
    """Admit the subject that most violates optimality, until none does. Fills ``code``."""
    active, signs = np.empty(len(gram), dtype=np.intp), np.empty(len(gram))
    pull = products.copy()
    if barred >= 0:
        pull[barred] = 0.0
    weight, size = sparsity * np.abs(pull).max(), 0
    for _ in range(max_iter):
        worst = np.abs(pull).argmax()
        if abs(pull[worst]) <= weight * (1 + 1e-6):
            return True
        active[size], signs[size] = worst, np.sign(pull[worst])
        size = _settle(gram, products, code, active, signs, size + 1, weight)
        for k in range(len(pull)):
            pull[k] = products[k]
        for a in range(size):
            row, value = gram[active[a]], code[active[a]]
            for k in range(len(pull)):
                pull[k] -= value * row[k]
        for a in range(size):
            pull[active[a]] = 0.0
        if barred >= 0:
            pull[barred] = 0.0
    return False


@kernel()
def _settle(
    gram: Array, products: Array, code: Array, active: Array, signs: Array, size: int, weight: float
) -> int:
    """Minimise over the active subjects, dropping any whose sign would flip. Returns the rest."""
    while True:
        system, right = np.empty((size, size)), np.empty(size)
        for a in range(size):
            right[a] = products[active[a]] - weight * signs[a]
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
