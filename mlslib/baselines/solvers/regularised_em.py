"""Regularised expectation maximisation for Gaussian data with gaps (Schneider 2001)."""

from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.baselines.solvers.axes import compact, principal_axes
from mlslib.grouping import exact_groups
from mlslib.models.base import warn_unless
from mlslib.models.views import Views

# The residual keeps at least this share of the variance, which bounds the ridge from below.
_UNEXPLAINED = 0.05
_SQUARED_RIDGES = np.logspace(-4, 6, 401)


@dataclass(frozen=True)
class Gaussian:
    """A mean and a covariance, which impute by ridge regression on the correlation scale.

    The covariance is held as C = rootᵀ·root, so that wide data never form a features × features
    matrix. ``ridge`` is h in B = (C_aa + h²I)⁻¹C_am, for available variables a and missing ones m.
    With ``None``, generalised cross-validation on ``dof`` degrees of freedom chooses it.
    """

    mean: Array
    root: Array
    dof: int
    ridge: float | None = None

    def regression(self, known: Array, centred: Array) -> tuple[Array, Array]:
        """Predict the other variables from ``centred`` values of the ``known`` ones.

        Also returns a root of the residual covariance.
        """
        spread = np.linalg.norm(self.root, axis=0)
        spread = np.where(spread > 1e-8, spread, 1)
        given, wanted = self.root[:, known] / spread[known], self.root[:, ~known]
        values, axes = principal_axes(given)
        values, axes = values[values > 1e-10], axes[:, values > 1e-10]
        cross = (scores := given @ axes).T @ wanted
        if self.ridge is None:
            energy, variance = (np.square(part) @ spread[~known] ** -2 for part in (cross, wanted))
            penalty = _cross_validate(values, energy, variance.sum(), self.dof)
        else:
            penalty = self.ridge**2
        coef = cross / (values + penalty)[:, None]
        return centred / spread[known] @ axes @ coef, wanted - scores @ coef

    def complete(self, views: Views) -> tuple[Array, list[Array]]:
        """Fill absent modalities. Also give a root of each pattern's summed residual covariance."""
        filled, unseen = views.X.copy(), []
        for group in exact_groups(views.observed):
            rows = group.members
            if not (known := views.take(rows[:1]).mask[0]).all():
                guess, residual = self.regression(known, (filled[rows] - self.mean)[:, known])
                filled[np.ix_(rows, ~known)] = self.mean[~known] + guess
                residual = np.sqrt(len(rows)) * compact(residual)
                unseen.append(np.zeros((len(residual), len(known))))
                unseen[-1][:, ~known] = residual
        return filled, unseen

    def encode(self, views: Views) -> Array:
        """The features with every absent modality filled in."""
        return self.complete(views)[0]


def regularised_em(
    views: Views, ridge: float | None = None, tol: float = 1e-2, max_steps: int = 500, ddof: int = 1
) -> Gaussian:
    """Estimate the Gaussian, and warn unless the imputed values settle to within ``tol``.

    Each step imputes, then sets C = (scatter + Σ residual covariances) / (n − ddof).
    """
    mask, dof = views.mask, max(len(views) - ddof, 1)
    filled = np.where(mask, views.X, views.X.sum(axis=0) / np.maximum(mask.sum(axis=0), 1))

    def estimate(filled: Array, unseen: list[Array]) -> Gaussian:
        root = compact(np.vstack([filled - filled.mean(axis=0), *unseen]))
        return Gaussian(filled.mean(axis=0), root / np.sqrt(dof), dof, ridge)

    model = estimate(filled, [])
    for _ in range(max_steps):
        last, (filled, unseen) = filled, model.complete(views)
        model = estimate(filled, unseen)
        # Imputations that shrink to the mean have no size to compare with, hence the floor.
        size = max(np.linalg.norm(filled[~mask]), 1e-2 * np.linalg.norm(filled))
        if settled := bool(np.linalg.norm(filled - last) <= tol * size):
            break
    warn_unless(settled, "EM imputation", "Raise max_steps.")
    return model


def _cross_validate(values: Array, energy: Array, variance: float, dof: int) -> float:
    """The h² that minimises tr S / (dof − Σ e / (e + h²))²."""
    penalties = _SQUARED_RIDGES[:, None]
    residual = variance - (values + 2 * penalties) / (values + penalties) ** 2 @ energy
    free = dof - (values / (values + penalties)).sum(axis=1)
    allowed = (residual >= _UNEXPLAINED * variance) & (free > 0)
    score = np.divide(residual, free**2, out=np.full(len(free), np.inf), where=allowed)
    return float(_SQUARED_RIDGES[score.argmin()])
