"""The linear SVM on top of a representation, at one cost or several."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlslib._common import Array
from mlslib.models.base import warn_unless
from mlslib.models.views import Target
from mlslib.solvers.svm import svm_path

# Zhou 2020, section 4.1.
COSTS = tuple(10.0**power for power in range(-5, 3))


@dataclass(frozen=True)
class Hyperplane:
    """The score x·coef + intercept."""

    coef: Array
    intercept: float

    def margin(self, features: Array) -> Array:
        """One score for each row."""
        return features @ self.coef + self.intercept


def fit_svm(features: Array, target: Target, cost: float) -> Hyperplane:
    """Fit a squared-hinge linear SVM."""
    return fit_svms(features, target, [cost])[0]


def fit_svms(features: Array, target: Target, costs: Sequence[float]) -> list[Hyperplane]:
    """One SVM for each cost, each started from the last."""
    path = svm_path(features, target.y, target.weight, costs)
    warn_unless(path.converged, "The linear SVM", "Lower its cost.")
    return [Hyperplane(w, float(b)) for w, b in zip(path.coef, path.intercept, strict=True)]
