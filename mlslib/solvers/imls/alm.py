"""The published solver for CMLS and IMLS: the augmented Lagrangian of Zhou 2020, section 3.4.

It splits Eq. 8 with Q = W and Z = Y − HQ − 1bᵀ, and updates one block at a time. Subjects are rows
here, so H is the transpose of the paper's.
"""

import numpy as np

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.erm import MU_MAX, EnsembleSplitting
from mlslib.solvers.imls.objective import IMLSData, IMLSSolution, imls_objective
from mlslib.solvers.linalg import solve_definite

_XI = 1e-10
_REWEIGHTINGS = 3


def solve_imls_alm(
    data: IMLSData,
    lam: float,
    beta: float,
    gamma: float,
    n_components: int = 40,
    n_classifiers: int = 40,
    tol: float = 1e-6,
    max_iter: int = 200,
    mu: float = 1.0,
    growth: float = 1.1,
    seed: int | None = 0,
) -> IMLSSolution:
    """Run the ALM from a random start until both constraints hold to ``tol`` (root mean square).

    The paper gives neither the start nor the schedule for μ. Meeting the constraints does not
    make the result a minimum: a growing μ freezes the iterates where they are.
    """
    rng = np.random.default_rng(seed)
    H = rng.normal(size=(len(data.y), n_components)) / np.sqrt(n_components)
    W = rng.normal(size=(n_components, n_classifiers)) / np.sqrt(n_components)
    state = EnsembleSplitting(H, data.y, data.weight, W)
    projections = [_Projection(data, m, gamma / beta) for m in range(len(data.spans))]
    count, history = data.observed.sum(axis=1), []
    for _ in range(max_iter):
        V = np.vstack([projection.update(H) for projection in projections])
        state.W = _update_W(state.W, mu * state.Q + state.P1, lam, mu)
        H = _update_H(data.X @ V, count, state.Q, state.wanted(mu), 2 * beta * data.weight / mu)
        residual = state.update_rest(H, mu)
        mu = min(mu * growth, MU_MAX)
        history.append(imls_objective(data, V, H, state.W, state.b, lam, beta, gamma))
        if residual <= tol:
            break
    convergence = Convergence(residual <= tol, len(history), residual, np.array(history))
    return IMLSSolution(V, H, state.W, state.b, history[-1], convergence)


class _Projection:
    """Eq. 12 on the subjects who have the modality: V = (XᵀX + (γ/β)Λ)⁻¹XᵀH, Λ_jj = 1/(2‖V_j‖)."""

    def __init__(self, data: IMLSData, modality: int, ratio: float) -> None:
        self.rows = np.flatnonzero(data.observed[:, modality])
        self.root = np.sqrt(data.weight[self.rows, None])
        self.X = self.root * data.X[self.rows, data.spans[modality]]
        self.gram = self.X.T @ self.X if self.X.shape[1] <= len(self.X) else None
        self.ratio = ratio
        self.row_norms = np.ones(self.X.shape[1])

    def update(self, H: Array) -> Array:
        X, H = self.X, self.root * H[self.rows]
        right = H if self.gram is None else X.T @ H
        for _ in range(_REWEIGHTINGS):
            penalty = self.ratio / (2 * self.row_norms + _XI)
            if self.gram is None:  # the same V by the push-through identity
                V = (X / penalty).T @ solve_definite((X / penalty) @ X.T + np.eye(len(X)), right)
            else:
                V = solve_definite(self.gram + np.diag(penalty), right)
            self.row_norms = np.linalg.norm(V, axis=1)
        return V


def _update_W(W: Array, pull: Array, lam: float, mu: float) -> Array:
    """Eq. 15, with G's entry for classifier c equal to ‖W_k‖₁ / (|W_kc| + ξ)."""
    for _ in range(_REWEIGHTINGS):
        size = np.abs(W)
        W = pull / (lam * size.sum(axis=1, keepdims=True) / (size + _XI) + mu)
    return W


def _update_H(projected: Array, count: Array, Q: Array, wanted: Array, pull: Array) -> Array:
    """Eq. 17, with M replaced by each subject's own number of modalities."""
    right = pull[:, None] * projected + wanted @ Q.T
    # One eigendecomposition serves every count, and stays accurate when the pull is tiny.
    values, vectors = np.linalg.eigh(Q @ Q.T)
    return (right @ vectors / ((pull * count)[:, None] + np.maximum(values, 0))) @ vectors.T
