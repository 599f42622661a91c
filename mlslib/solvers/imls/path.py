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
from mlslib.solvers.imls.design import Design
from mlslib.solvers.imls.newton import Iterate, begin, measure, solve
from mlslib.solvers.imls.objective import IMLSData
from mlslib.solvers.threads import one_thread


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
    """The reduced problem for any κ and α. Problems that differ only in y can share a design."""

    def __init__(self, data: IMLSData, design: Design | None = None) -> None:
        self.design = design or Design(data)
        self.y, self.weight, self.count = data.y, data.weight, self.design.count

    def alpha_max(self, kappa: float) -> float:
        """The smallest α at which v = 0."""
        null = Iterate(self.design, self.weight, self.y, kappa)
        return float(np.abs(2 * null.a * (self.y - null.v[-1]) @ self.design.U[:, :-1]).max())

    def approach(self, alpha: float, alpha_max: float) -> Array:
        """The way to α from v = 0. A working set grows best in steps, each of which halves α."""
        n_steps = 1 if self.design.is_narrow else int(np.ceil(np.log2(max(alpha_max / alpha, 2))))
        return alpha * 2.0 ** np.arange(n_steps)[::-1]

    @one_thread
    def path(
        self,
        kappa: float,
        alphas: ArrayLike,
        start: Array | None = None,
        tol: float = 1e-6,
        max_iter: int = 200,
    ) -> ReducedPath:
        """Solve for each α, best in falling order. ``start`` is v with b appended."""
        alphas, points = np.array(alphas, dtype=float), []
        (it,) = begin(self.design, [self.weight], [self.y], [kappa], start)
        for alpha in alphas:
            solve(self.design, [it], [alpha], tol, max_iter)
            if it.is_whole:  # its gradient has only been updated, and its loss not at all
                measure(self.design, [it])
            objective = it.loss + alpha * np.abs(it.v[:-1]).sum()
            record = it.n_iter, it.residual, it.has_converged(tol, max_iter)
            points.append((it.v[:-1].copy(), it.v[-1], objective, *record))
        return ReducedPath(alphas, *map(np.array, zip(*points, strict=True)))

    def terms(self, coef: Array, intercept: float) -> tuple[Array, Array, float]:
        """The f_i, the hinges, and the disagreement Σ_i c_i Σ_m (p_im − f_i)²."""
        (f,), gaps = self.design.project(coef[None])
        hinge = np.maximum(1 - self.y * (f + intercept), 0)
        return f, hinge, float((gaps**2).sum(axis=(0, 1)) @ self.weight)

    def latent(self, kappa: float, coef: Array, intercept: float) -> Array:
        """Each training subject's latent coordinate: f_i, pulled towards the subject's label."""
        f, hinge, _ = self.terms(coef, intercept)
        return f + self.y * hinge / (1 + kappa * self.count)

    def stationary_lam(self, kappa: float, alpha: float, coef: Array, intercept: float) -> float:
        """The λ that makes a solution stationary in Eq. 8, with C = 1, β = κ and γ = α.

        λ = 2κ Σ_i c_i [n_i (hinge_i / (1 + κ n_i))² + Σ_m (p_im − f_i)²] + α‖v‖₁
        """
        _, hinge, disagreement = self.terms(coef, intercept)
        pull = self.weight * (hinge / (1 + kappa * self.count)) ** 2
        return float(2 * kappa * (self.count @ pull + disagreement) + alpha * np.abs(coef).sum())
