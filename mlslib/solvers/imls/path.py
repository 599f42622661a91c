"""IMLS's reduced problem, and its warm-started path in the ℓ1 weight.

With one classifier of unit length, eliminating the latent representation from Eq. 8 leaves

    min over v, b of  Σ_i a_i (1 − y_i(f_i + b))₊² + κ Σ_i c_i Σ_m (p_im − f_i)² + α‖v‖₁,

where p_im = v_m·x_im, f_i is its mean over subject i's n_i modalities, and
a_i = c_i κ n_i / (1 + κ n_i) for a subject who counts c_i times.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlslib._common import Array
from mlslib.solvers.imls.hessian import Subjects
from mlslib.solvers.imls.newton import walk_path
from mlslib.solvers.imls.objective import IMLSData

_SLAB = 256


@dataclass(frozen=True)
class ReducedPath:
    """One entry, or one row of ``coef``, for each α. ``residual`` is the KKT violation over α."""

    alphas: Array
    coef: Array
    intercept: Array
    objective: Array
    n_iter: Array
    residual: Array
    converged: Array


class ReducedProblem:
    """The data of the reduced problem, laid out once for any κ and α; by default for all rows."""

    def __init__(self, data: IMLSData, rows: Array | None = None) -> None:
        rows = np.arange(len(data.y)) if rows is None else rows
        Xt = np.empty((data.X.shape[1] + 1, len(rows)))
        # Transposing in slabs stays in cache, and needs no second copy of the data.
        for first in range(0, len(rows), _SLAB):
            Xt[:-1, first : first + _SLAB] = data.X[rows[first : first + _SLAB]].T
        Xt[-1] = 1
        owner = np.repeat(np.arange(len(data.bounds)), [*np.diff(data.bounds), 1])
        has = np.ascontiguousarray(data.observed[rows].T, dtype=float)
        self.count, self.weight, self.spans = has.sum(axis=0), data.weight[rows], data.spans
        self.data = Subjects(
            Xt, owner, has, 1 / self.count, data.y[rows].astype(float), self.weight.astype(float)
        )

    def loss_weights(self, kappa: float) -> Array:
        """The a_i."""
        return self.weight / (1 + 1 / (kappa * self.count))

    def null_intercept(self, kappa: float) -> float:
        """The best b when v = 0. It lies in [−1, 1], so every hinge is active."""
        return float(np.average(self.data.y, weights=self.loss_weights(kappa)))

    def alpha_max(self, kappa: float) -> float:
        """The smallest α at which v = 0."""
        pull = 2 * self.loss_weights(kappa) * (self.data.y - self.null_intercept(kappa))
        return float(np.abs(self.data.Xt[:-1] @ (pull / self.count)).max())

    def path(
        self,
        kappa: float,
        alphas: ArrayLike,
        start: Array | None = None,
        tol: float = 1e-6,
        max_iter: int = 200,
    ) -> ReducedPath:
        """Solve for each α, best in falling order. ``start`` is v with b appended."""
        alphas = np.array(alphas, dtype=float)
        if start is None:
            start = np.append(np.zeros(len(self.data.Xt) - 1), self.null_intercept(kappa))
        a = self.loss_weights(kappa)
        path, objective, n_iter, residual = walk_path(
            self.data, a, float(kappa), alphas, start, float(tol), int(max_iter)
        )
        # Stopping early above tol means that no step could be told from rounding error.
        converged = (residual <= tol) | (n_iter < max_iter)
        return ReducedPath(
            alphas, path[:, :-1], path[:, -1], objective, n_iter, residual, converged
        )

    def terms(self, coef: Array, intercept: float) -> tuple[Array, Array, float]:
        """The f_i, the hinges, and the disagreement Σ_i c_i Σ_m (p_im − f_i)²."""
        P = np.array([coef[span] @ self.data.Xt[span] for span in self.spans])
        f = P.sum(axis=0) / self.count
        hinge = np.maximum(1 - self.data.y * (f + intercept), 0)
        return f, hinge, float((self.data.observed * (P - f) ** 2).sum(axis=0) @ self.weight)

    def latent(self, kappa: float, coef: Array, intercept: float) -> Array:
        """Each training subject's latent coordinate: f_i, pulled towards the subject's label."""
        f, hinge, _ = self.terms(coef, intercept)
        return f + self.data.y * hinge / (1 + kappa * self.count)

    def stationary_lam(self, kappa: float, alpha: float, coef: Array, intercept: float) -> float:
        """The λ that makes a solution stationary in Eq. 8, with C = 1, β = κ and γ = α.

        λ = 2κ Σ_i c_i [n_i (hinge_i / (1 + κ n_i))² + Σ_m (p_im − f_i)²] + α‖v‖₁
        """
        _, hinge, disagreement = self.terms(coef, intercept)
        pull = self.weight * (hinge / (1 + kappa * self.count)) ** 2
        return float(2 * kappa * (self.count @ pull + disagreement) + alpha * np.abs(coef).sum())


def approach(alpha: float, alpha_max: float) -> Array:
    """Halve α from where v = 0, since a cold start at a small α is slower than a short path."""
    n_steps = int(np.ceil(np.log2(max(alpha_max / alpha, 1))))
    return alpha * 2.0 ** np.arange(max(n_steps - 1, 0), -1, -1)
