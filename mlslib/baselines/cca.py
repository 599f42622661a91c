"""Regularised canonical correlation analysis, followed by an SVM."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from mlslib._common import Array
from mlslib.baselines.base import Learned, baseline, limited
from mlslib.baselines.coding import Projection, coded
from mlslib.baselines.filled import FilledSVM
from mlslib.baselines.solvers.axes import principal_axes
from mlslib.models.limits import COUNT, NON_NEGATIVE
from mlslib.models.views import Views


def canonical_weights(blocks: Sequence[Array], ridge: float) -> list[Array]:
    """Each view's weights, with the most correlated directions first."""
    whiteners, white = [], []
    for block in blocks:
        centred = (block - block.mean(axis=0)) / np.sqrt(len(block) - 1)
        values, vectors = principal_axes(centred)
        whiteners.append(vectors / np.sqrt(np.where(values > 1e-10, values + ridge, np.inf)))
        white.append(centred @ whiteners[-1])
    if len(blocks) == 1:
        return whiteners
    joined = np.hstack(white)
    between = joined.T @ joined - block_diag(*(part.T @ part for part in white))
    # With two views these eigenvectors stack the singular vectors of the whitened C₁₂.
    values, vectors = np.linalg.eigh(between)
    count = max((values > 1e-8 * values[-1]).sum(), 1)
    leading = np.sqrt(len(blocks)) * vectors[:, ::-1][:, :count]
    parts = np.split(leading, np.cumsum([whitener.shape[1] for whitener in whiteners])[:-1])
    return [whitener @ part for whitener, part in zip(whiteners, parts, strict=True)]


@baseline
class CCA(FilledSVM):
    """Project each modality on its canonical directions, and fit a linear SVM to them all.

    Maximises tr(W₁ᵀC₁₂W₂) subject to W_mᵀ(C_mm + rI)W_m = I (Hardoon et al. 2004). More than two
    modalities maximise the sum over pairs, under the mean of the constraints. One modality gives
    its principal axes, scaled to meet the constraint.

    Parameters
    ----------
    $modalities
    ridge : float
        r. Zero gives classical CCA.
    n_components : int
        Directions for each modality, up to as many as are correlated.
    $C
    """

    ridge: float = limited(1.0, NON_NEGATIVE)
    n_components: int = limited(20, COUNT)
    C: float = 0.1
    _along = ("n_components",)

    def _learn(self, views: Views, models: Sequence[Self]) -> Iterable[Learned]:
        weights = canonical_weights(views.blocks, self.ridge)
        for model in models:
            leading = block_diag(*(W[:, : model.n_components] for W in weights))
            yield coded(Projection(leading), views)
