"""Principal components, followed by an SVM."""

from collections.abc import Sequence

import numpy as np
from sklearn import decomposition

from mlslib._common import Array
from mlslib.baselines.base import Encoder, RepresentationSVM
from mlslib.baselines.coding import Projection
from mlslib.grouping import Modalities
from mlslib.models.base import Setting
from mlslib.models.limits import FRACTION
from mlslib.models.views import Views


class PCA(RepresentationSVM):
    """A linear SVM on the fewest principal components that explain a share of the variance.

    Parameters
    ----------
    modalities : dict or None
    variance : float
        The share of the variance to keep.
    C : float
        The SVM's cost.
    """

    _limits = {"variance": FRACTION}

    def __init__(
        self, modalities: Modalities = None, variance: float = 0.9, C: float = 0.01
    ) -> None:
        self.modalities = modalities
        self.variance = variance
        self.C = C

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        return self._represent_all(views, [{}])[0]

    def _represent_all(
        self, views: Views, settings: Sequence[Setting]
    ) -> list[tuple[Encoder, Array]]:
        with np.errstate(invalid="ignore"):  # constant data have no variance to share out
            pca = decomposition.PCA(svd_solver="full").fit(views.X)
        explained = np.cumsum(pca.explained_variance_)
        wanted = [self._with(setting).variance * explained[-1] for setting in settings]
        encoders = [Projection(pca.components_[: k + 1].T) for k in explained.searchsorted(wanted)]
        return [(encoder, encoder.encode(views)) for encoder in encoders]
