"""Imputation by an iterated truncated SVD, followed by an SVM."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from mlslib._common import Array
from mlslib.baselines.base import Encoder, RepresentationSVM
from mlslib.baselines.coding import RidgeCoder
from mlslib.grouping import Modalities
from mlslib.models.base import warn_unless
from mlslib.models.limits import COUNT, POSITIVE
from mlslib.models.views import Views
from mlslib.solvers.convergence import Convergence


def iterative_svd(
    X: Array, mask: Array, rank: int, tol: float, max_steps: int
) -> tuple[Array, Convergence]:
    """Overwrite the cells where ``mask`` is false with a low-rank fit, again and again.

    The rank doubles each step until it reaches ``rank``. From then on the matrix changes little,
    so one round of subspace iteration updates its SVD, and the error still never rises. Returns
    the loadings V·Σ/√n, and the squared error on observed cells for each step at the full rank.
    """
    filled, missing = np.where(mask, X, 0).astype(np.float32), (~mask).astype(np.float32)
    for power in range((rank - 1).bit_length()):
        axes = _leading_axes(filled, 2**power)
        filled += (filled @ axes @ axes.T - filled) * missing
    axes, change, history = _leading_axes(filled, rank), np.inf, list[float]()
    while change >= tol and len(history) < max_steps:
        axes = qr(filled.T @ (filled @ axes), mode="economic", check_finite=False)[0]
        residual = filled @ axes @ axes.T - filled
        move = residual * missing
        filled += move
        residual -= move
        history.append(float(np.vdot(residual, residual)))
        change = float(np.vdot(move, move) / max(np.vdot(filled * missing, filled), 1e-10))
    axes = _leading_axes(filled.astype(float), rank)
    loadings = axes * np.sqrt(((filled @ axes) ** 2).mean(axis=0))
    return loadings, Convergence(change < tol, len(history), change, np.array(history))


def _leading_axes(X: Array, count: int) -> Array:
    return np.linalg.eigh(X.T @ X)[1][:, ::-1][:, :count].copy()


@dataclass(frozen=True)
class LowRankFill:
    """Fills absent modalities from the subject's position on frozen loadings."""

    coder: RidgeCoder

    def encode(self, views: Views) -> Array:
        """The features with every absent modality filled in."""
        return np.where(views.mask, views.X, self.coder.encode(views) @ self.coder.basis.T)


class SVD(RepresentationSVM):
    """Impute absent modalities from a low-rank fit, then fit a linear SVM.

    Minimises the squared error on observed cells over matrices of a given rank (Hastie et al.
    1999). With the loadings B frozen, every subject is then filled with B_m·a, where
    a = (B_oᵀB_o + εI)⁻¹B_oᵀx_o for their observed features o, and ε is the mean squared residual.

    Parameters
    ----------
    modalities : dict or None
    rank : int
        Kept below both the number of subjects and the number of features.
    C : float
        The SVM's cost.
    tol : float
        The squared relative change in the imputed values at which to stop.
    max_steps : int
    """

    _limits = {"rank": COUNT, "tol": POSITIVE, "max_steps": COUNT}

    def __init__(
        self,
        modalities: Modalities = None,
        rank: int = 10,
        C: float = 0.01,
        tol: float = 1e-5,
        max_steps: int = 2000,
    ) -> None:
        self.modalities = modalities
        self.rank = rank
        self.C = C
        self.tol = tol
        self.max_steps = max_steps

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        rank = max(min(int(self.rank), min(views.X.shape) - 1), 1)
        loadings, record = iterative_svd(views.X, views.mask, rank, self.tol, self.max_steps)
        warn_unless(record.converged, "SVD imputation", "Raise max_steps.")
        fill = LowRankFill(RidgeCoder(loadings, max(record.history[-1] / views.mask.sum(), 1e-6)))
        return fill, fill.encode(views)
