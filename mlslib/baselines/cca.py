"""Regularised canonical correlation analysis, followed by an SVM."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.linalg import block_diag

from mlslib._common import Array
from mlslib.baselines.base import Encoder
from mlslib.baselines.coding import Projection
from mlslib.baselines.filled import FilledSVM
from mlslib.grouping import Modalities
from mlslib.models.limits import COUNT, NON_NEGATIVE
from mlslib.models.views import Views


def canonical_weights(blocks: Sequence[Array], ridge: float) -> list[Array]:
    """Each view's weights, with the most correlated directions first."""
    whiteners, white = [], []
    for block in blocks:
        centred = (block - block.mean(axis=0)) / np.sqrt(len(block) - 1)
        values, vectors = np.linalg.eigh(centred.T @ centred)
        whiteners.append(vectors / np.sqrt(np.where(values > 1e-10, values + ridge, np.inf)))
        white.append(centred @ whiteners[-1])
    if len(blocks) == 1:
        return [whiteners[0][:, ::-1]]
    joined = np.hstack(white)
    between = joined.T @ joined - block_diag(*(part.T @ part for part in white))
    # With two views these eigenvectors stack the singular vectors of the whitened C₁₂.
    values, vectors = np.linalg.eigh(between)
    count = max((values > 1e-8 * values[-1]).sum(), 1)
    leading = np.sqrt(len(blocks)) * vectors[:, ::-1][:, :count]
    parts = np.split(leading, np.cumsum([len(whitener) for whitener in whiteners])[:-1])
    return [whitener @ part for whitener, part in zip(whiteners, parts, strict=True)]


class CCA(FilledSVM):
    """Project each modality on its canonical directions, and fit a linear SVM to them all.

    Maximises tr(W₁ᵀC₁₂W₂) subject to W_mᵀ(C_mm + rI)W_m = I (Hardoon et al. 2004). More than two
    modalities maximise the sum over pairs, under the mean of the constraints. One modality gives
    its principal axes, scaled to meet the constraint.

    Parameters
    ----------
    modalities : dict or None
    ridge : float
        r. Zero gives classical CCA.
    n_components : int
        Directions for each modality, up to as many as are correlated.
    C : float
        The SVM's cost.
    """

    _limits = {"ridge": NON_NEGATIVE, "n_components": COUNT}

    def __init__(
        self,
        modalities: Modalities = None,
        ridge: float = 1.0,
        n_components: int = 20,
        C: float = 0.1,
    ) -> None:
        self.modalities = modalities
        self.ridge = ridge
        self.n_components = n_components
        self.C = C

    def _learn(self, views: Views, models: Sequence["CCA"]) -> list[tuple[Encoder, Array]]:
        weights = cache(lambda ridge: canonical_weights(views.blocks, ridge))
        encoders = [
            Projection(block_diag(*(W[:, : model.n_components] for W in weights(model.ridge))))
            for model in models
        ]
        return [(encoder, encoder.encode(views)) for encoder in encoders]
