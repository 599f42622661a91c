"""The SVM on the original features: ORI on complete data, and Zero on incomplete data."""

from dataclasses import dataclass

from mlslib._common import Array
from mlslib.baselines.base import Encoder, RepresentationSVM
from mlslib.grouping import Modalities
from mlslib.models.views import Views


@dataclass(frozen=True)
class Concatenation:
    """The scaled features side by side."""

    def encode(self, views: Views) -> Array:
        """Absent modalities are already zero."""
        return views.X


class Zero(RepresentationSVM):
    """A linear SVM on standardised features, with zeros for anything missing.

    Minimises ½‖w‖² + C Σ_i (1 − y_i(x_i·w + b))₊². After standardising, zero is the training
    mean. With nothing missing this is the ORI baseline of Zhou 2020.

    Parameters
    ----------
    modalities : dict or None
    C : float
        The SVM's cost.
    """

    def __init__(self, modalities: Modalities = None, C: float = 0.01) -> None:
        self.modalities = modalities
        self.C = C

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        return Concatenation(), views.X
