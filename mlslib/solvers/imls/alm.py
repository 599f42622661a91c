"""The published solver for CMLS and IMLS: the augmented Lagrangian of Zhou 2020, section 3.4.

It splits Eq. 8 with Q = W and Z = Y − HQ − 1bᵀ, and updates one block at a time. Subjects are rows
here, so H is the transpose of the paper's.
"""

import numpy as np

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.erm import MU_MAX, EnsembleSplitting, ensemble_objective
from mlslib.solvers.imls.objective import IMLSData, IMLSSolution, misfit
from mlslib.solvers.linalg import solve_definite
from mlslib.solvers.threads import one_thread

_XI = 1e-10
_IDLE = 100 * _XI
_REWEIGHTINGS = 3


@one_thread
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
    """Run the ALM from a random start until both constraints hold.

    The paper gives neither the start nor the schedule for μ. Meeting the constraints does not
    make the result a minimum: a growing μ freezes the iterates where they are.

    Parameters
    ----------
    data : IMLSData
        The subjects and their classes.
    lam, beta, gamma : float
        The penalties on the classifiers, on disagreement between modalities, and on features.
    n_components, n_classifiers : int
        The size h of the latent space, and the number C of classifiers.
    tol, max_iter
        The constraints' root mean square violation at which to stop, and the most iterations.
    mu, growth : float
        The first penalty μ on the constraints, and its factor at each iteration.
    seed : int or None
        Seeds the start.

    Examples
    --------
    >>> import numpy as np
    >>> from mlslib.solvers import IMLSData, solve_imls_alm
    >>> y = np.array([1, 1, -1, -1])
    >>> data = IMLSData(np.c_[2.0 * y], np.ones((4, 1), bool), np.array([0, 1]), y, np.ones(4))
    >>> solve_imls_alm(data, lam=1, beta=1, gamma=1).convergence.converged
    True
    """
    rng = np.random.default_rng(seed)
    H = rng.normal(size=(len(data.y), n_components)) / np.sqrt(n_components)
    W = rng.normal(size=(n_components, n_classifiers)) / np.sqrt(n_components)
    state = EnsembleSplitting(H, data.y, data.weight, W)
    projections = [_Projection(data, m, gamma / beta) for m in range(len(data.spans))]
    count, history = data.observed.sum(axis=1), []
    for _ in range(max_iter):
        blocks, fits = zip(*(projection.update(H) for projection in projections), strict=True)
        projected = np.zeros_like(H)
        for projection, fit in zip(projections, fits, strict=True):
            projected[projection.rows] += fit
        state.W = _update_W(state.W, mu * state.Q + state.P1, lam, mu)
        H = _update_H(projected, count, state.Q, state.wanted(mu), 2 * beta * data.weight / mu)
        residual = state.update_rest(H, mu)
        mu = min(mu * growth, MU_MAX)
        sparsity = gamma * sum(projection.row_norms.sum() for projection in projections)
        ensemble = ensemble_objective(H, data.y, data.weight, state.W, state.b, lam)
        history.append(float(ensemble + beta * misfit(data, H, fits) + sparsity))
        if residual <= tol:
            break
    convergence = Convergence(residual <= tol, len(history), residual, np.array(history))
    return IMLSSolution(np.vstack(blocks), H, state.W, state.b, history[-1], convergence)


class _Projection:
    """Eq. 12 on the subjects who have the modality: V = (XᵀX + (γ/β)Λ)⁻¹XᵀH, Λ_jj = 1/(2‖V_j‖)."""

    def __init__(self, data: IMLSData, modality: int, ratio: float) -> None:
        self.rows, self.ratio = np.flatnonzero(data.observed[:, modality]), ratio
        self.root = np.sqrt(data.weight[self.rows, None])
        X = self.root * data.X[self.rows, data.spans[modality]]
        self.Xt, self.is_wide = np.ascontiguousarray(X.T), X.shape[1] > len(X)
        self.gram = np.eye(len(X)) + _XI / ratio * (X @ X.T) if self.is_wide else X.T @ X
        self.row_norms, self.pull = np.ones((2, X.shape[1]))

    def update(self, H: Array) -> tuple[Array, Array]:
        """V, and XV for the subjects who have the modality."""
        V, fit = (self._wide if self.is_wide else self._narrow)(self.root * H[self.rows])
        return V, fit / self.root

    def _narrow(self, H: Array) -> tuple[Array, Array]:
        right = self.Xt @ H
        for _ in range(_REWEIGHTINGS):
            V = solve_definite(self.gram + np.diag(self.ratio / (2 * self.row_norms + _XI)), right)
            self.row_norms = _row_norms(V)
        return V, self.Xt.T @ V

    def _wide(self, H: Array) -> tuple[Array, Array]:
        """The same V as DXᵀR, where D⁻¹ = (γ/β)Λ and R = (I + XDXᵀ)⁻¹H = H − XV.

        Most rows of V soon shrink to the size of ξ. They then enter D as zero, and their pull
        ‖x_jᵀR‖ is measured only in the last reweighting, which is enough for them to grow back.
        """
        live = np.flatnonzero(self.row_norms > _IDLE)
        Xt = self.Xt[live]
        for left in reversed(range(_REWEIGHTINGS)):
            scaled = Xt * np.sqrt(2 * self.row_norms[live, None] / self.ratio)
            R = solve_definite(self.gram + scaled.T @ scaled, H)
            pulls = (Xt if left else self.Xt) @ R
            self.pull[live if left else slice(None)] = _row_norms(pulls)
            spread = (2 * self.row_norms + _XI) / self.ratio
            self.row_norms = spread * self.pull
        return spread[:, None] * pulls, H - R


def _row_norms(A: Array) -> Array:
    return np.sqrt(np.einsum("jk,jk->j", A, A))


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
