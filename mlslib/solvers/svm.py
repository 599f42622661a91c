"""The linear SVM that sits on top of every learned representation.

Tuning fits it thousands of times, so the folds share their inner products and each cost starts from
the last. It is the finite Newton method of Keerthi and DeCoste (2005), in the smaller dimension: a
step is a ridge regression on the subjects inside the margin.
"""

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
_TOL, _SINGLE_TOL = 1e-9, 1e-4
# Single precision is tried up to this bound on the condition number, for this many steps.
_MOST_CONDITION, _SINGLE_STEPS = 2e6, 12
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
    return SVMDesign(np.asarray(X, dtype=float)).path(y, weight, costs)


class SVMDesign:
    """Features on which several SVMs are fitted. A subject of weight zero is held out.

    Features in single precision are fitted in single precision, where that is accurate enough.
    """

    def __init__(self, X: Array) -> None:
        self.mean = X.mean(axis=0)
        self.X = np.subtract(X, self.mean, order="C")
        self.size = float(np.vdot(self.X, self.X))

    @cached_property
    def _products(self) -> Array:
        return self.X @ self.X.T

    @cached_property
    def _gram(self) -> "_Gram":
        return _Gram(self.X)

    def path(self, y: Array, weight: Array, costs: Sequence[float]) -> SVMPath:
        """As ``svm_path``."""
        y, weight = np.asarray(y, dtype=float), np.asarray(weight, dtype=float)
        condition = 2 * max(costs) * weight.max() * self.size
        is_single = self.X.dtype == np.float32
        path = None if is_single and condition > _MOST_CONDITION else self._path(y, weight, costs)
        if path and (path.converged or not is_single):
            return path
        return svm_path(self.X + self.mean, y, weight, costs)

    def _path(self, y: Array, weight: Array, costs: Sequence[float]) -> SVMPath:
        is_tall = np.count_nonzero(weight) > _TALL * self.X.shape[1]
        form = _Primal(self._gram, y, weight) if is_tall else _Dual(self._products, y, weight)
        fits = {cost: form.fit(0.5 / cost) for cost in sorted(costs)}
        points, done = zip(*(fits[cost] for cost in costs), strict=True)
        coef = np.array([point.coef for point in points])
        coef = coef if is_tall else coef @ self.X
        return SVMPath(coef, np.array([point.b for point in points]) - coef @ self.mean, all(done))


class _Point(NamedTuple):
    """A hyperplane, with ‖w‖² = coef·image and each subject's 1 − y(x·w + b)."""

    coef: Array
    image: Array
    b: float
    slack: Array


class _Newton:
    """Minimises penalty·‖w‖² + Σ_i weight_i (slack_i)₊²."""

    def __init__(self, y: Array, weight: Array, zeros: Array) -> None:
        self.y, self.weight, self.used = y, weight, weight > 0
        self.point, self.is_single = _Point(zeros, zeros, 0.0, np.ones(len(y))), zeros.itemsize == 4
        self.tol = _SINGLE_TOL if self.is_single else _TOL

    def ridge(self, active: Array, penalty: float) -> _Point:
        raise NotImplementedError

    def fit(self, penalty: float) -> tuple[_Point, bool]:
        for _ in range(_SINGLE_STEPS if self.is_single else _MAX_STEPS):
            old = self.point
            active = (old.slack > 0) & self.used
            if active.any():
                new = self.ridge(active, penalty)
            else:
                new = _Point(0 * old.coef, 0 * old.image, old.b, 1 - self.y * old.b)
            crossed = np.where(active, new.slack < -_TOL, new.slack > self.tol) & self.used
            # In single precision the line search would follow rounding errors.
            self.point = new if self.is_single or not crossed.any() else self._toward(new, penalty)
            if not crossed.any():
                return new, True
        return self.point, False

    def _toward(self, new: _Point, penalty: float) -> _Point:
        """The best point on the line to ``new``, by Newton's method on the slope along it."""
        old, step = self.point, 1.0
        coef, image, change = new.coef - old.coef, new.image - old.image, new.slack - old.slack
        slope, curvature = penalty * (old.coef @ image), penalty * (coef @ image) + 1e-300
        pull, stiffness = self.weight * change * old.slack, self.weight * change**2
        for _ in range(20):
            inside = old.slack + step * change > 0
            last, step = step, -(slope + pull @ inside) / (curvature + stiffness @ inside)
            if step == last:
                break
        b, slack = old.b + step * (new.b - old.b), old.slack + step * change
        return _Point(old.coef + step * coef, old.image + step * image, b, slack)


class _Gram:
    """A weighted Gram matrix of [X, 1], updated only by the subjects whose weight changes."""

    def __init__(self, X: Array) -> None:
        self.rows = np.column_stack([X, np.ones(len(X), X.dtype)])
        self.matrix, self.weight = np.zeros((X.shape[1] + 1,) * 2, X.dtype), np.zeros(len(X))

    def at(self, weight: Array) -> Array:
        if np.count_nonzero(weight != self.weight) > np.count_nonzero(weight):
            self.matrix[:], self.weight[:] = 0, 0
        change, self.weight = weight - self.weight, weight
        for apply, who in ((np.add, change > 0), (np.subtract, change < 0)):
            if who.any():
                rows = self.rows[who]
                rows *= np.sqrt(np.abs(change[who, None]), dtype=rows.dtype)
                apply(self.matrix, rows.T @ rows, out=self.matrix)
        return self.matrix.copy()


class _Primal(_Newton):
    """Solves for w."""

    def __init__(self, gram: _Gram, y: Array, weight: Array) -> None:
        super().__init__(y, weight, 0 * gram.rows[0, :-1])
        self.gram = gram

    def ridge(self, active: Array, penalty: float) -> _Point:
        rows, weight = self.gram.rows, active * self.weight
        system = self.gram.at(weight)
        system.ravel()[: -1 : len(system) + 1] += penalty
        both = solve_definite(system, (weight * self.y).astype(rows.dtype) @ rows)
        return _Point(both[:-1], both[:-1], float(both[-1]), 1 - self.y * (rows @ both))


class _Dual(_Newton):
    """Solves for α, where w = Xᵀα.

    At low costs coordinate descent finishes sooner than one factorisation would, so it is tried
    first until it has failed once.
    """

    def __init__(self, products: Array, y: Array, weight: Array) -> None:
        super().__init__(y, weight, 0 * products[0])
        self.products, self.is_easy = products, True

    def fit(self, penalty: float) -> tuple[_Point, bool]:
        if self.is_easy:
            alpha, image = self.point.coef.copy(), self.point.image.copy()
            b, self.is_easy = _descend(
                self.products, self.y, self.weight / penalty, alpha, image, self.point.b, self.tol
            )
            self.point = _Point(alpha, image, b, 1 - self.y * (image + b))
        return (self.point, True) if self.is_easy else super().fit(penalty)

    def ridge(self, active: Array, penalty: float) -> _Point:
        rows = active.nonzero()[0]
        system = np.empty((len(rows), len(rows)), self.products.dtype)
        right = np.ones((2, len(rows)), system.dtype)
        _gather(self.products, rows, system)
        diagonal, right[0] = penalty / self.weight[rows], self.y[rows]
        system.ravel()[:: len(rows) + 1] += diagonal
        for_y, for_one = solve_definite(system, right.T).T
        b, alpha = float(for_y.sum() / for_one.sum()), np.zeros(len(active), system.dtype)
        alpha[rows] = for_y - b * for_one
        image = self.products @ alpha
        slack = 1 - self.y * (image + b)
        # The same numbers, but with the right signs even where they are lost in K's rounding.
        slack[rows] = (self.y * alpha)[rows] * diagonal
        return _Point(alpha, image, b, slack)


@kernel(fastmath=True, error_model="numpy")
def _descend(
    K: Array, y: Array, cost: Array, alpha: Array, image: Array, b: float, tol: float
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
            last, alpha[i] = alpha[i], new
            change = alpha[i] - last
            worst = max(worst, abs(change) * curvature)
            for j in range(len(y) if change else 0):
                image[j] += change * K[i, j]
        b += total / stiffness
        if max(worst, abs(total / stiffness)) <= tol:
            return b, True
    return b, False


@kernel()
def _gather(matrix: Array, rows: Array, out: Array) -> None:
    """A principal submatrix, several times faster than NumPy's indexing gives it."""
    for i in range(len(rows)):
        for j in range(len(rows)):
            out[i, j] = matrix[np.uintp(rows[i]), np.uintp(rows[j])]
