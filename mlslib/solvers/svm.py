"""The linear SVM that sits on top of every learned representation.

Tuning fits it thousands of times over a range of costs, so this solver starts each cost from the
last. It is the finite Newton method of Keerthi and DeCoste (2005).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.solvers.linalg import solve_definite

_MAX_STEPS = 200


@dataclass(frozen=True)
class SVMPath:
    """One row of ``coef`` and one ``intercept`` for each cost."""

    coef: Array
    intercept: Array
    converged: bool


def svm_path(X: Array, y: Array, weight: Array, costs: Sequence[float]) -> SVMPath:
    """Minimise ½‖w‖² + C Σ_i weight_i (1 − y_i(x_i·w + b))₊² for each cost C.

    ``y`` is ±1 and the intercept is not penalised.
    """
    mean = X.mean(axis=0)
    ridge = _ActiveRidge(X - mean, y, weight)
    coef, intercept = np.zeros((len(costs), X.shape[1])), np.zeros(len(costs))
    w, b, converged = np.zeros(X.shape[1]), 0.0, True
    for k in np.argsort(costs):
        w, b, done = _newton(ridge, 0.5 / costs[k], w, b)
        coef[k], intercept[k], converged = w, b - mean @ w, converged and done
    return SVMPath(coef, intercept, converged)


class _ActiveRidge:
    """Weighted ridge regression on the subjects inside the margin, in the smaller dimension."""

    def __init__(self, X: Array, y: Array, weight: Array) -> None:
        self.X, self.y, self.weight = X, y, weight
        self.kernel = X @ X.T if len(X) < 4 * X.shape[1] else None

    def solve(self, active: Array, penalty: float) -> tuple[Array, float]:
        X, y, weight = self.X[active], self.y[active], self.weight[active]
        if self.kernel is not None and len(X) <= X.shape[1]:
            system = self.kernel[active][:, active]
            system.flat[:: len(X) + 1] += penalty / weight
            for_y, for_one = solve_definite(system, np.column_stack([y, np.ones(len(y))])).T
            b = for_y.sum() / for_one.sum()
            return (for_y - b * for_one) @ X, b
        x_mean, y_mean = weight @ X / weight.sum(), weight @ y / weight.sum()
        root = np.sqrt(weight)
        X -= x_mean
        X *= root[:, None]
        system = X.T @ X
        system.flat[:: len(system) + 1] += penalty
        w = solve_definite(system, (root * y) @ X)
        return w, y_mean - x_mean @ w


def _newton(ridge: _ActiveRidge, penalty: float, w: Array, b: float) -> tuple[Array, float, bool]:
    X, y, weight = ridge.X, ridge.y, ridge.weight
    slack = 1 - y * (X @ w + b)
    for _ in range(_MAX_STEPS):
        active = (slack > 0) & (weight > 0)
        new_w, new_b = ridge.solve(active, penalty) if active.any() else (0 * w, b)
        new_slack = 1 - y * (X @ new_w + new_b)
        crossed = ((new_slack > 0) != active) & (weight > 0)
        if not (np.abs(new_slack[crossed]) > 1e-9).any():
            return new_w, new_b, True
        step = _line_search(slack, new_slack - slack, weight, penalty, w, new_w - w)
        w, b = w + step * (new_w - w), b + step * (new_b - b)
        slack += step * (new_slack - slack)
    return w, b, False


def _line_search(
    slack: Array, change: Array, weight: Array, penalty: float, w: Array, direction: Array
) -> float:
    """Newton's method on the piecewise-linear slope along the step."""
    slope, curvature = penalty * (w @ direction), penalty * (direction @ direction)
    pull, stiffness = weight * change * slack, weight * change**2
    step = 1.0
    for _ in range(20):
        inside = slack + step * change > 0
        last, step = step, -(slope + pull @ inside) / (curvature + stiffness @ inside + 1e-300)
        if step == last:
            break
    return step
