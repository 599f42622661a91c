"""Classification by low-rank matrix completion (Goldberg et al. 2010).

Over Z = [Z_x, z] and a bias b, minimises

    ½ Σ_observed (Z_x − X)² + κ Σ_labelled log(1 + exp(−y(z + b))) + τ‖Z‖_*.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.proximal import soft_threshold


@dataclass(frozen=True)
class Completion:
    """Z = UΣVᵀ, its loadings V·Σ^½, the bias, and ‖Z‖_*."""

    Z: Array
    loadings: Array
    bias: float
    norm: float


class LabelCompletion:
    """The problem for features seen where ``mask`` is true, and labels ±1, or 0 for unknown.

    Attributes
    ----------
    top : float
        The largest singular value of the zero-filled matrix.
    """

    def __init__(self, X: Array, mask: Array, y: Array, kappa: float) -> None:
        self._y, self._kappa = y, kappa
        self._table = np.column_stack([np.where(mask, X, 0), y])
        self._mask = np.column_stack([mask, np.zeros(len(y))])
        self.top = float(np.sqrt(np.linalg.eigvalsh(self._table.T @ self._table)[-1]))

    def solve(
        self,
        tau: float,
        tol: float = 1e-5,
        max_iter: int = 1000,
        start: tuple[Completion, float] | None = None,
    ) -> tuple[Completion, Convergence]:
        """Fixed-point continuation: τ falls fourfold each stage until it reaches its target.

        It begins at ``top``, or at ``start``, a solution and its τ. The record is the last stage's.
        """
        fit, level = start or (Completion(0 * self._table, np.zeros(0), 0.0, 0.0), self.top)
        while (level := level / 4) > tau:
            # An earlier stage only supplies a start, so a rough answer does.
            fit, _ = self._stage(fit, level, 100 * tol, max_iter)
        return self._stage(fit, tau, tol, max_iter)

    def _stage(
        self, fit: Completion, tau: float, tol: float, max_iter: int
    ) -> tuple[Completion, Convergence]:
        """Proximal gradient with momentum, which is dropped whenever it would go uphill."""
        last, age, gain, history = fit, 0, np.inf, [self._objective(fit, tau)]
        while gain > tol and len(history) <= max_iter:
            new = self._step(fit.Z + age / (age + 3) * (fit.Z - last.Z), fit.bias, tau)
            value = self._objective(new, tau)
            if age and value > history[-1]:
                age = 0
                continue
            gain = (history[-1] - value) / value
            last, fit, age = fit, new, age + 1
            history.append(value)
        return fit, Convergence(gain <= tol, len(history) - 1, gain, np.array(history))

    def _step(self, Z: Array, bias: float, tau: float) -> Completion:
        step = 1 / max(1, self._kappa / 4)
        moved = Z - step * self._mask * (Z - self._table)
        moved[:, -1] += step * self._kappa * self._pull(Z, bias)
        # The Gram matrix gives singular value thresholding in a fraction of an SVD's time.
        squares, vectors = np.linalg.eigh(moved.T @ moved)
        kept = squares > (step * tau) ** 2
        values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        shrunk = soft_threshold(values, step * tau)
        Z = moved @ ((vectors * (shrunk / values)) @ vectors.T)
        bias += 4 * self._pull(Z, bias).sum() / np.count_nonzero(self._y)
        return Completion(Z, vectors * np.sqrt(shrunk), float(bias), float(shrunk.sum()))

    def _pull(self, Z: Array, bias: float) -> Array:
        return self._y * expit(-self._y * (Z[:, -1] + bias))

    def _objective(self, fit: Completion, tau: float) -> float:
        misfit = self._mask * (fit.Z - self._table)
        loss = np.abs(self._y) @ np.logaddexp(0, -self._y * (fit.Z[:, -1] + fit.bias))
        return float(np.vdot(misfit, misfit) / 2 + self._kappa * loss + tau * fit.norm)
