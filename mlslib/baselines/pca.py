"""Principal components, followed by an SVM."""

from collections.abc import Iterable, Sequence
from typing import Self

from mlslib.baselines.base import Learned, RepresentationSVM, baseline, limited
from mlslib.baselines.coding import Projection, coded
from mlslib.baselines.solvers.axes import principal_axes
from mlslib.models.limits import FRACTION
from mlslib.models.views import Views


@baseline
class PCA(RepresentationSVM):
    """A linear SVM on the fewest principal components that explain a share of the variance.

    Parameters
    ----------
    $modalities
    variance : float
        The share of the variance to keep.
    $C
    """

    variance: float = limited(0.9, FRACTION)
    C: float = 0.01
    _along = ("variance",)

    def _represent_all(self, views: Views, models: Sequence[Self]) -> Iterable[Learned]:
        values, axes = principal_axes(views.X - views.X.mean(axis=0))
        explained = values.cumsum()
        for last in explained.searchsorted([model.variance * explained[-1] for model in models]):
            yield coded(Projection(axes[:, : last + 1]), views)
