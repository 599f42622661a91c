"""Deep multiple kernel learning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from mlslib._common import Array
from mlslib.baselines.base import EncodedSVM, baseline, limited
from mlslib.baselines.filled import FilledClassifier
from mlslib.baselines.solvers.deep_kernel import Products, kernel_svm, learn_weights
from mlslib.baselines.solvers.graphs import median_distance
from mlslib.models.base import Rule
from mlslib.models.limits import COUNT, POSITIVE
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class DeepKernel:
    """The learned kernel between subjects and the support vectors."""

    support: Array
    weights: Array
    width: float

    def encode(self, views: Views) -> Array:
        """Subjects × support vectors."""
        return Products(views.X, self.support, self.width).kernel(self.weights)


@baseline
class DMKL(FilledClassifier):
    """Learn a kernel built from layers of kernel mixtures, and fit an SVM with it.

    Each layer mixes a Gaussian, a quadratic, a cubic and a linear kernel of the layer below. The
    weights descend Σ_p sigmoid(5·span_p), a smooth estimate of the leave-one-out error of an SVM
    with cost 10 (Strobl and Visweswaran 2013).

    Parameters
    ----------
    $modalities
    n_layers : int
        How many mixtures are stacked.
    C : float
        The cost of the final SVM, for the learned kernel scaled to unit variance. The descent
        tends to flatten the kernel, which would otherwise put every usual cost out of range.
    $n_iter
    """

    n_layers: int = limited(2, COUNT)
    C: float = limited(1.0, POSITIVE)
    n_iter: int = limited(100, COUNT)
    _along = ("C",)

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> Iterable[Rule]:
        width = median_distance(views.X)
        products = Products(views.X, views.X, width)
        weights, _ = learn_weights(products, target.y, self.n_layers, self.n_iter)
        kernel = products.kernel(weights)
        variance = kernel.diagonal().mean() - kernel.mean()
        # A kernel that is constant to within rounding has no variance to scale by.
        scale = variance if variance > 1e-11 * kernel.max() else 1.0
        for model in models:
            support, dual = kernel_svm(kernel, target.y, model.C / scale)
            yield EncodedSVM(DeepKernel(views.X[support], weights, width), dual)
