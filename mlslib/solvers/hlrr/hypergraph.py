"""Hypergraphs over subjects, and their Laplacian (Dong 2021, Eqs. 5-11).

Subjects are columns. Every subject is the centre of one hyperedge, so an incidence matrix is
square: entry (j, i) is true when subject j lies in the hyperedge of subject i. Given ``new``
subjects, each function finds their hyperedges among the subjects of X instead.
"""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm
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
    codes, factor = np.zeros_like(products), np.empty((min(len(gram), max_iter),) * 2)
    done = []
    for i, code in enumerate(codes):
        barred = i if new is None else -1
        done.append(_lasso(gram, products[i], barred, float(sparsity), max_iter, factor, code))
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
    root = incidence / np.sqrt(incidence.sum(axis=1))[:, None] / np.sqrt(incidence.sum(axis=0))
    return np.eye(len(incidence)) - root @ root.T


@kernel(fastmath=True, error_model="numpy")
def _lasso(
    gram: Array, products: Array, barred: int, sparsity: float, max_iter: int, L: Array, code: Array
) -> bool:
    """Admit the subject that most violates optimality, until none does. Fills ``code``.

    ``L`` is room for the Cholesky factor of the active subjects' Gram matrix.
    """
    active, pull, shrink = np.empty(len(gram), np.intp), np.empty(len(gram)), np.empty(len(gram))
    size, weight, work = 0, 0.0, np.empty((2, len(gram)))
    for n_iter in range(max_iter):
        for k in range(len(pull)):
            pull[k] = products[k]
        for a in range(size):
            row, value = gram[active[a]], code[active[a]]
            for k in range(len(pull)):
                pull[k] -= value * row[k]
        worst, most = 0, 0.0
        for k in range(len(pull)):
            if abs(pull[k]) > most and k != barred and code[k] == 0:
                worst, most = k, abs(pull[k])
        weight = weight if n_iter else sparsity * most
        if most <= weight * (1 + 1e-6):
            return True
        active[size], shrink[worst] = worst, weight if pull[worst] > 0 else -weight
        size = _settle(gram, products, shrink, active, size + 1, L, work, code)
    return False


@kernel(fastmath=True, error_model="numpy")
def _settle(
    gram: Array,
    products: Array,
    shrink: Array,
    active: Array,
    size: int,
    L: Array,
    work: Array,
    code: Array,
) -> int:
    """Minimise over the active subjects, dropping any whose sign would flip. Returns the rest."""
    half, goal, known = work[0], work[1], size - 1
    while True:
        # Rows of L, and of the forward solve, stand until a subject before them leaves.
        for a in range(known, size):
            j = active[a]
            pivot, half[a] = gram[j, j] * (1 + _RIDGE), products[j] - shrink[j]
            for b in range(a):
                entry = gram[j, active[b]]
                for c in range(b):
                    entry -= L[a, c] * L[b, c]
                L[a, b] = entry / L[b, b]
                pivot, half[a] = pivot - L[a, b] * L[a, b], half[a] - L[a, b] * half[b]
            L[a, a] = np.sqrt(pivot)
            half[a] /= L[a, a]
        step, known = 1.0, size
        for a in range(size - 1, -1, -1):
            entry, now = half[a], code[active[a]]
            for b in range(a + 1, size):
                entry -= L[b, a] * goal[b]
            goal[a] = entry / L[a, a]
            if goal[a] * shrink[active[a]] < 0 and now / (now - goal[a]) < step:
                step, known = now / (now - goal[a]), a
        for a in range(size):
            code[active[a]] += step * (goal[a] - code[active[a]])
        if known == size:
            return size
        size, code[active[known]] = size - 1, 0.0
        active[known] = active[size]
