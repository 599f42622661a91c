"""Imputation by an iterated truncated SVD, followed by an SVM."""

import numpy as np
from scipy.linalg import qr

from mlslib._common import Array
from mlslib.baselines.base import Learned, RepresentationSVM, baseline, limited
from mlslib.baselines.coding import RidgeCoder, coded
from mlslib.baselines.solvers.axes import compact, principal_axes
from mlslib.models.base import warn_unless
from mlslib.models.limits import COUNT, POSITIVE
from mlslib.models.views import Views


def iterative_svd(X: Array, mask: Array, rank: int, tol: float, max_steps: int) -> Array:
    """Overwrite the cells where ``mask`` is false with a low-rank fit, again and again.

    The rank doubles each step until it reaches ``rank``. From then on the matrix changes little,
    so one round of subspace iteration updates its SVD, and the error still never rises.
    """
    # Columns without gaps never change, and count only through their products between subjects.
    whole = mask.all(axis=0)
    fixed, missing = compact(X[:, whole].T), (~mask[:, ~whole].T).astype(np.float32, order="C")
    table = np.vstack([fixed, np.where(mask, X, 0)[:, ~whole].T]).astype(np.float32, order="C")
    gapped, change = table[len(fixed) :], np.inf
    for power in range((rank - 1).bit_length()):
        axes = principal_axes(table.T)[1][:, : 2**power].copy()
        gapped += (axes[len(fixed) :] @ (axes.T @ table) - gapped) * missing
    axes = principal_axes(table.T)[1][:, :rank]
    for _ in range(max_steps):
        axes = qr(table @ (axes.T @ table).T, mode="economic", check_finite=False)[0]
        gapped += (move := (axes[len(fixed) :] @ (axes.T @ table) - gapped) * missing)
        if (change := np.vdot(move, move) / max(np.vdot(gapped * missing, gapped), 1e-10)) < tol:
            break
    warn_unless(change < tol, "SVD imputation", "Raise max_steps.")
    filled = X.copy()
    filled[:, ~whole] = gapped.T
    return filled


class LowRankFill(RidgeCoder):
    """Fills absent modalities from the subject's position on frozen loadings."""

    def encode(self, views: Views) -> Array:
        """The features with every absent modality filled in."""
        return np.where(views.mask, views.X, super().encode(views) @ self.basis.T)


@baseline
class SVD(RepresentationSVM):
    """Impute absent modalities from a low-rank fit, then fit a linear SVM.

    Minimises the squared error on observed cells over matrices of a given rank (Hastie et al.
    1999). With the loadings B frozen, every subject is then filled with B_m·a, where
    a = (B_oᵀB_o + εI)⁻¹B_oᵀx_o for their observed features o, and ε is the mean squared residual.

    Parameters
    ----------
    $modalities
    rank : int
        The rank of the fit. It is kept below both the numbers of subjects and of features.
    $C
    tol : float
        The squared relative change in the imputed values at which to stop.
    $max_steps
    """

    rank: int = limited(10, COUNT)
    C: float = 0.01
    tol: float = limited(1e-5, POSITIVE)
    max_steps: int = limited(2000, COUNT)

    def _represent(self, views: Views) -> Learned:
        rank = max(min(int(self.rank), min(views.X.shape) - 1), 1)
        filled = views.X
        if not views.observed.all():
            filled = iterative_svd(filled, views.mask, rank, self.tol, self.max_steps)
        values, axes = (part[..., :rank] for part in principal_axes(filled))
        residual = np.mean(np.square(filled @ axes @ axes.T - filled), where=views.mask)
        return coded(LowRankFill(axes * np.sqrt(values / len(views)), max(residual, 1e-6)), views)
