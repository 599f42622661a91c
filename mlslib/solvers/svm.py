"""The linear SVM that sits on top of every learned representation.

Tuning fits it thousands of times, so the folds share their inner products and each cost starts from
the last. It is the finite Newton method of Keerthi and DeCoste (2005), in the smaller dimension: a
step is a ridge regression on the subjects inside the margin.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlslib._common import Array
from mlslib.solvers.kernel import kernel
from mlslib.solvers.linalg import solve_definite

_MAX_STEPS = 200
# How far a subject's margin may be from its optimality condition.
_TOL = 1e-9
# This many sweeps of coordinate descent cost about as much as one Newton step.
_SWEEPS = 20
# Above this many subjects for each feature, solving for w is quicker than solving for α.
_TALL = 1.5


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
    return SVMDesign(X).path(y, weight, costs)


class SVMDesign:
    """Features on which several SVMs are fitted. A subject of weight zero is held out."""

    def __init__(self, X: Array) -> None:
        self.mean = X.mean(axis=0, dtype=float)
        self.X = np.subtract(X, self.mean, order="C")

    @cached_property
    def products(self) -> Array:
        """The subjects' inner products."""
        return self.X @ self.X.T

    def path(self, y: Array, weight: Array, costs: Sequence[float]) -> SVMPath:
        """As ``svm_path``."""
        y, weight = np.asarray(y, dtype=float), np.asarray(weight, dtype=float)
        is_tall = np.count_nonzero(weight) > _TALL * self.X.shape[1]
        form = _Primal(self.X, y, weight) if is_tall else _Dual(self.products, y, weight)
        fits = {cost: form.fit(0.5 / cost) for cost in sorted(costs)}
        points, done = zip(*(fits[cost] for cost in costs), strict=True)
        coef = np.array([point.coef for point in points])
        coef = coef if is_tall else coef @ self.X
        return SVMPath(coef, [point.b for point in points] - coef @ self.mean, all(done))


class _Point(NamedTuple):
    """A hyperplane, with ‖w‖² = coef·image and each subject's 1 − y(x·w + b)."""

    coef: Array
    image: Array
    b: float
    slack: Array


class _Newton:
    """Minimises penalty·‖w‖² + Σ_i weight_i (slack_i)₊²."""

    def __init__(self, y: Array, weight: Array, size: int) -> None:
        self.y, self.weight, self.used = y, weight, weight > 0
        self.point = _Point(np.zeros(size), np.zeros(size), 0.0, np.ones(len(y)))

    def ridge(self, active: Array, penalty: float) -> _Point:
        raise NotImplementedError

    def fit(self, penalty: float) -> tuple[_Point, bool]:
        for _ in range(_MAX_STEPS):
            old = self.point
            active = (old.slack > 0) & self.used
            if active.any():
                new = self.ridge(active, penalty)
            else:
                new = _Point(0 * old.coef, 0 * old.image, old.b, 1 - self.y * old.b)
            if not ((np.where(active, -new.slack, new.slack) > _TOL) & self.used).any():
                self.point = new
                return new, True
            move = _Point._make(map(operator.sub, new, old))
            slope, curvature = penalty * (old.coef @ move.image), penalty * (move.coef @ move.image)
            step = _line_search(old.slack, move.slack, self.weight, slope, curvature)
            self.point = _Point._make(map(operator.add, old, (step * np.array(by) for by in move)))
        return self.point, False


class _Primal(_Newton):
    """Solves for w. The Gram matrix changes only by the subjects who cross the margin."""

    def __init__(self, X: Array, y: Array, weight: Array) -> None:
        used = weight > 0
        super().__init__(y[used], weight[used], X.shape[1])
        self.rows = np.column_stack([X[used], np.ones(len(self.y))])
        self.gram, self.counted = np.zeros((X.shape[1] + 1,) * 2), ~self.used

    def ridge(self, active: Array, penalty: float) -> _Point:
        if np.count_nonzero(active != self.counted) > np.count_nonzero(active):
            self.gram[:], self.counted = 0, ~self.used
        for change, who in ((np.add, active > self.counted), (np.subtract, active < self.counted)):
            if who.any():
                rows = self.rows[who] * np.sqrt(self.weight[who, None])
                change(self.gram, rows.T @ rows, out=self.gram)
        system, self.counted = self.gram.copy(), active
        system.ravel()[: -1 : len(system) + 1] += penalty
        both = solve_definite(system, (active * self.weight * self.y) @ self.rows)
        return _Point(both[:-1], both[:-1], both[-1], 1 - self.y * (self.rows @ both))


class _Dual(_Newton):
    """Solves for α, where w = Xᵀα.

    At low costs coordinate descent finishes sooner than one factorisation would, so it is tried
    first until it has failed once.
    """

    def __init__(self, products: Array, y: Array, weight: Array) -> None:
        super().__init__(y, weight, len(y))
        self.products, self.is_easy = products, True

    def fit(self, penalty: float) -> tuple[_Point, bool]:
        if self.is_easy:
            alpha, image = self.point.coef.copy(), self.point.image.copy()
            b, self.is_easy = _descend(
                self.products, self.y, self.weight / penalty, alpha, image, self.point.b
            )
            self.point = _Point(alpha, image, b, 1 - self.y * (image + b))
        return (self.point, True) if self.is_easy else super().fit(penalty)

    def ridge(self, active: Array, penalty: float) -> _Point:
        rows = active.nonzero()[0]
        system, right = np.empty((len(rows), len(rows))), np.ones((2, len(rows)))
        _gather(self.products, rows, system)
        diagonal, right[0] = penalty / self.weight[rows], self.y[rows]
        system.ravel()[:: len(rows) + 1] += diagonal
        for_y, for_one = solve_definite(system, right.T).T
        b, alpha = for_y.sum() / for_one.sum(), np.zeros(len(active))
        alpha[rows] = for_y - b * for_one
        image = self.products @ alpha
        slack = 1 - self.y * (image + b)
        # The same numbers, but with the right signs even where they are lost in K's rounding.
        slack[rows] = (self.y * alpha)[rows] * diagonal
        return _Point(alpha, image, b, slack)


@kernel(fastmath=True, error_model="numpy")
def _descend(
    K: Array, y: Array, cost: Array, alpha: Array, image: Array, b: float
) -> tuple[float, bool]:
    """Coordinate descent on the dual, with b as the multiplier of Σα = 0. Keeps image = Kα."""
    for _ in range(_SWEEPS):
        worst, total, stiffness = 0.0, 0.0, 1e-300
        for i in range(len(y)):
            if cost[i] == 0:
                continue
            curvature = K[i, i] + 1 / cost[i]
            new = alpha[i] + (y[i] - image[i] - b - alpha[i] / cost[i]) / curvature
            if new * y[i] > 0:
                total, stiffness = total + new, stiffness + cost[i]
            else:
                new = 0.0
            change, alpha[i] = new - alpha[i], new
            worst = max(worst, abs(change) * curvature)
            for j in range(len(y) if change else 0):
                image[j] += change * K[i, j]
        b += total / stiffness
        if max(worst, abs(total / stiffness)) <= _TOL:
            return b, True
    return b, False


@kernel()
def _gather(matrix: Array, rows: Array, out: Array) -> None:
    """A principal submatrix, several times faster than NumPy's indexing gives it."""
    for i in range(len(rows)):
        for j in range(len(rows)):
            out[i, j] = matrix[np.uintp(rows[i]), np.uintp(rows[j])]


@kernel(fastmath=True, error_model="numpy")
def _line_search(
    slack: Array, change: Array, weight: Array, slope: float, curvature: float
) -> float:
    """Newton's method on the piecewise-linear slope along the step."""
    step = 1.0
    for _ in range(20):
        pull, stiffness = slope, curvature + 1e-300
        for i in range(len(slack)):
            if slack[i] + step * change[i] > 0:
                pull += weight[i] * change[i] * slack[i]
                stiffness += weight[i] * change[i] * change[i]
        last, step = step, -pull / stiffness
        if step == last:
            break
    return step
