"""Deep multiple kernel learning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from mlslib._common import Array
from mlslib.baselines.filled import FilledClassifier
from mlslib.baselines.solvers.deep_kernel import (
    deep_kernel,
    first_kernels,
    kernel_svm,
    kernel_variance,
    learn_weights,
)
from mlslib.baselines.solvers.graphs import median_distance
from mlslib.grouping import Modalities
from mlslib.models.base import Rule
from mlslib.models.limits import COUNT, POSITIVE
from mlslib.models.linear import Hyperplane
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class DeepKernelSVM:
    """An SVM on the learned kernel, with its support vectors."""

    support: Array
    weights: Array
    width: float
    dual: Hyperplane

    def score(self, views: Views) -> Array:
        """The SVM's margin."""
        first = first_kernels(views.X, self.support, self.width)
        return self.dual.margin(deep_kernel(first, self.weights, self.width))


class DMKL(FilledClassifier):
    """Learn a kernel built from layers of kernel mixtures, and fit an SVM with it.

    Each layer mixes a Gaussian, a quadratic, a cubic and a linear kernel of the layer below. The
    weights descend Σ_p sigmoid(5·span_p), a smooth estimate of the leave-one-out error of an SVM
    with cost 10 (Strobl and Visweswaran 2013).

    Parameters
    ----------
    modalities : dict or None
    n_layers : int
    C : float
        The cost of the final SVM, for the learned kernel scaled to unit variance. The descent
        tends to flatten the kernel, which would otherwise put every usual cost out of range.
    n_iter : int
        The method's budget of gradient steps, not a cap to warn about.
    """

    _limits = {"n_layers": COUNT, "C": POSITIVE, "n_iter": COUNT}

    def __init__(
        self, modalities: Modalities = None, n_layers: int = 2, C: float = 1.0, n_iter: int = 100
    ) -> None:
        self.modalities = modalities
        self.n_layers = n_layers
        self.C = C
        self.n_iter = n_iter

    def _fit_path(self, views: Views, target: Target, models: Sequence["DMKL"]) -> list[Rule]:
        width = median_distance(views.X)
        first = first_kernels(views.X, views.X, width)

        @cache
        def learn(n_layers: int, n_iter: int) -> tuple[Array, Array]:
            weights, _ = learn_weights(first, target.y, n_layers, width, n_iter)
            return weights, deep_kernel(first, weights, width)

        rules: list[Rule] = []
        for model in models:
            weights, kernel = learn(model.n_layers, model.n_iter)
            svm = kernel_svm(kernel, target.y, model.C / kernel_variance(kernel))
            dual = Hyperplane(svm.coef, svm.intercept)
            rules.append(DeepKernelSVM(views.X[svm.support], weights, width, dual))
        return rules
