"""The SVM on the original features: ORI on complete data, and Zero on incomplete data."""

from mlslib.baselines.base import Learned, RepresentationSVM, baseline
from mlslib.baselines.coding import Concatenation
from mlslib.models.views import Views


@baseline
class Zero(RepresentationSVM):
    """A linear SVM on standardised features, with zeros for anything missing.

    Minimises ½‖w‖² + C Σ_i (1 − y_i(x_i·w + b))₊². After standardising, zero is the training
    mean. With nothing missing this is the ORI baseline of Zhou 2020.

    Parameters
    ----------
    $modalities
    $C
    """

    C: float = 0.01

    def _represent(self, views: Views) -> Learned:
        return Concatenation(), views.X
