"""Matrix shrinkage and completion. The completion follows Goldberg et al. 2010."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from mlslib._common import Array
from mlslib.baselines.base import EncodedSVM, PathClassifier, baseline, limited
from mlslib.baselines.coding import RidgeCoder
from mlslib.baselines.solvers.group_lasso import GroupLasso
from mlslib.grouping import overlapping_groups
from mlslib.models.base import Rule, warn_unless
from mlslib.models.limits import COUNT, FRACTION, POSITIVE
from mlslib.models.linear import Hyperplane
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Completion:
    """Z = UΣVᵀ, its loadings V·Σ^½, the bias, ‖Z‖_*, and the τ that it was thresholded at."""

    Z: Array
    loadings: Array
    bias: float
    norm: float
    tau: float


class LabelCompletion:
    """The problem for features seen where ``mask`` is true, and labels ±1, or 0 for unknown.

    ``top`` is the largest singular value of the zero-filled matrix.
    """

    def __init__(self, X: Array, mask: Array, y: Array, kappa: float) -> None:
        self._y, self._kappa = y, kappa
        self._table = np.column_stack([np.where(mask, X, 0), y])
        self._mask = np.column_stack([mask, np.zeros(len(y))])
        self.top = float(np.sqrt(np.linalg.eigvalsh(self._table.T @ self._table)[-1]))

    def solve(self, tau: float, tol: float, max_steps: int, fit: Completion | None) -> Completion:
        """Fixed-point continuation: τ starts at ``fit``'s or at ``top``, and falls fourfold."""
        fit = fit or Completion(0 * self._table, np.zeros(0), 0.0, 0.0, self.top)
        while fit.tau / 4 > tau:
            # An earlier stage only supplies a start, so a rough answer does.
            fit = self._stage(fit, fit.tau / 4, 100 * tol, max_steps)
        return self._stage(fit, tau, tol, max_steps)

    def _stage(self, fit: Completion, tau: float, tol: float, max_steps: int) -> Completion:
        """Proximal gradient with momentum, which is dropped whenever it would go uphill."""
        last, age, value = fit, 0, self.objective(fit, tau)
        for _ in range(max_steps):
            new = self._step(fit.Z + age / (age + 3) * (fit.Z - last.Z), fit.bias, tau)
            if (gain := value - (lower := self.objective(new, tau))) < 0 and age:
                age = 0
                continue
            last, fit, age, value = fit, new, age + 1, lower
            if gain <= tol * value:
                return fit
        warn_unless(False, "MSC", "Raise max_steps.")
        return fit

    def _step(self, Z: Array, bias: float, tau: float) -> Completion:
        step = 1 / max(1, self._kappa / 4)
        moved = Z - step * self._mask * (Z - self._table)
        moved[:, -1] += step * self._kappa * self._pull(Z, bias)
        # The Gram matrix gives singular value thresholding in a fraction of an SVD's time.
        squares, vectors = np.linalg.eigh(moved.T @ moved)
        kept = squares > (step * tau) ** 2
        values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        shrunk = values - step * tau
        Z = moved @ ((vectors * (shrunk / values)) @ vectors.T)
        bias += 4 * self._pull(Z, bias).sum() / np.count_nonzero(self._y)
        return Completion(Z, vectors * np.sqrt(shrunk), float(bias), float(shrunk.sum()), tau)

    def _pull(self, Z: Array, bias: float) -> Array:
        return self._y * expit(-self._y * (Z[:, -1] + bias))

    def objective(self, fit: Completion, tau: float) -> float:
        """The value that ``MSC`` minimises."""
        misfit = self._mask * (fit.Z - self._table)
        loss = np.abs(self._y) @ np.logaddexp(0, -self._y * (fit.Z[:, -1] + fit.bias))
        return float(np.vdot(misfit, misfit) / 2 + self._kappa * loss + tau * fit.norm)


def select_features(views: Views, y: Array, share: float) -> Array:
    """True for the features that the lasso keeps in some complete submatrix.

    The penalty is this share of the smallest that keeps nothing in that submatrix.
    """
    kept = np.zeros(views.X.shape[1], dtype=bool)
    for group in overlapping_groups(views.observed):
        columns = views.columns(group.modalities)
        problem = GroupLasso(views.X[group.members][:, columns], y[group.members])
        kept[columns] |= problem.path([share * problem.threshold])[0].ravel() != 0
    return kept


def completed_label(fit: Completion, kept: Array) -> EncodedSVM:
    """The rule that gives z + b for a new row of the ``kept`` features and the label."""
    basis = np.zeros((len(kept), fit.loadings.shape[1]))
    basis[kept] = fit.loadings[:-1]
    return EncodedSVM(RidgeCoder(basis, fit.tau), Hyperplane(fit.loadings[-1], fit.bias))


@baseline
class MSC(PathClassifier):
    """Select features in each complete submatrix, then complete features and labels together.

    Over Z = [Z_x, z] and b, minimises ½ Σ_observed (Z_x − X)² + κ Σ log(1 + exp(−y(z + b))) +
    τ‖Z‖_* on the selected features (after Thung et al. 2014). A new subject's z is what the same
    problem gives an unlabelled row when the loadings are frozen. The original also selects the
    training subjects who resemble the test set, which would make scores depend on the batch.

    Parameters
    ----------
    $modalities
    lam : float
        The lasso's penalty, as a share of the smallest that keeps no feature.
    tau : float
        τ, as a share of the largest singular value of the zero-filled matrix.
    kappa : float
        κ, the weight of the labels beside the features.
    tol : float
        The relative gain in the objective at which to stop.
    $max_steps
    """

    lam: float = limited(0.3, FRACTION)
    tau: float = limited(0.2, POSITIVE)
    kappa: float = limited(4.0, POSITIVE)
    tol: float = limited(1e-5, POSITIVE)
    max_steps: int = limited(1000, COUNT)
    _along = ("tau",)

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> Iterable[Rule]:
        kept = select_features(views, target.y, self.lam)
        problem = LabelCompletion(views.X[:, kept], views.mask[:, kept], target.y, self.kappa)
        rules, fit = {}, None
        for share in sorted({model.tau for model in models}, reverse=True):
            fit = problem.solve(share * problem.top, self.tol, self.max_steps, fit)
            rules[share] = completed_label(fit, kept)
        return [rules[model.tau] for model in models]
