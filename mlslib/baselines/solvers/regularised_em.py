"""Regularised expectation maximisation for Gaussian data with gaps (Schneider 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from mlslib._common import Array

# The residual keeps at least this share of the variance, which bounds the ridge from below.
_UNEXPLAINED = 0.05
_SQUARED_RIDGES = np.logspace(-4, 6, 401)


@dataclass(frozen=True)
class Gaussian:
    """A mean and a covariance, which impute by ridge regression on the correlation scale.

    ``ridge`` is h in B = (C_aa + h²I)⁻¹C_am, for available variables a and missing ones m. With
    ``None``, generalised cross-validation on ``dof`` degrees of freedom chooses it.
    """

    mean: Array
    covariance: Array
    dof: int
    ridge: float | None = None

    def regression(self, known: Array) -> tuple[Array, Array]:
        """The coefficients of the other variables on the ``known`` ones, and their residual
        covariance."""
        spread = np.sqrt(self.covariance.diagonal())
        spread = np.where(spread > 1e-8, spread, 1)
        correlation = self.covariance / np.outer(spread, spread)
        values, vectors = _spectrum(correlation[np.ix_(known, known)], self.dof)
        values, vectors = values[values > 1e-10], vectors[:, values > 1e-10]
        cross, block = vectors.T @ correlation[known][:, ~known], correlation[~known][:, ~known]
        if self.ridge is None:
            penalty = _cross_validate(values, (cross**2).sum(axis=1), block.trace(), self.dof)
        else:
            penalty = self.ridge**2
        coef = vectors @ (cross / (values + penalty)[:, None])
        residual = block - (cross.T * _explained(values, penalty)) @ cross
        scale = spread[~known]
        return coef * scale / spread[known, None], residual * np.outer(scale, scale)

    def complete(self, X: Array, mask: Array, groups: Sequence[Array]) -> tuple[Array, Array]:
        """Fill the cells where ``mask`` is false. Also sum the subjects' residual covariances.

        Each of ``groups`` lists rows that have the same mask.
        """
        filled, unseen = X.copy(), np.zeros_like(self.covariance)
        for rows in groups:
            if not (known := mask[rows[0]]).all():
                coef, residual = self.regression(known)
                centred = X[np.ix_(rows, known)] - self.mean[known]
                filled[np.ix_(rows, ~known)] = self.mean[~known] + centred @ coef
                unseen[np.ix_(~known, ~known)] += len(rows) * residual
        return filled, unseen


def regularised_em(
    X: Array,
    mask: Array,
    groups: Sequence[Array],
    ridge: float | None = None,
    tol: float = 1e-2,
    max_iter: int = 200,
    ddof: int = 1,
) -> tuple[Gaussian, bool]:
    """Estimate the Gaussian, and say whether the imputed values settled to within ``tol``.

    Each step imputes, then sets C = (scatter + Σ residual covariances) / (n − ddof).
    """
    mean = np.where(mask, X, 0).sum(axis=0) / np.maximum(mask.sum(axis=0), 1)
    filled, dof = np.where(mask, X, mean), max(len(X) - ddof, 1)

    def estimate(filled: Array, unseen: Array | float) -> Gaussian:
        centred = filled - filled.mean(axis=0)
        return Gaussian(filled.mean(axis=0), (centred.T @ centred + unseen) / dof, dof, ridge)

    model = estimate(filled, 0)
    for _ in range(max_iter):
        last, (filled, unseen) = filled, model.complete(filled, mask, groups)
        model = estimate(filled, unseen)
        # Imputations that shrink to the mean have no size to compare with, hence the floor.
        size = max(np.linalg.norm(filled[~mask]), 1e-2 * np.linalg.norm(filled))
        if np.linalg.norm(filled - last) <= tol * size:
            return model, True
    return model, False


def _spectrum(matrix: Array, dof: int) -> tuple[Array, Array]:
    """Eigenvalues and vectors. With far more features than subjects, only those of the range."""
    if len(matrix) <= 2 * dof:
        return np.linalg.eigh(matrix)
    upper, order, rank, _ = lapack.dpstrf(matrix, tol=1e-12)
    root = np.triu(upper[:rank])[:, np.argsort(order)]
    _, singular, vectors = np.linalg.svd(root, full_matrices=False)
    return singular**2, vectors.T


def _explained(values: Array, penalty: Array | float) -> Array:
    return (values + 2 * penalty) / (values + penalty) ** 2


def _cross_validate(values: Array, energy: Array, variance: float, dof: int) -> float:
    """The h² that minimises tr S / (dof − Σ e / (e + h²))²."""
    penalties = _SQUARED_RIDGES[:, None]
    residual = variance - _explained(values, penalties) @ energy
    free = dof - (values / (values + penalties)).sum(axis=1)
    allowed = (residual >= _UNEXPLAINED * variance) & (free > 0)
    score = np.divide(residual, free**2, out=np.full(len(free), np.inf), where=allowed)
    return float(_SQUARED_RIDGES[score.argmin()])
