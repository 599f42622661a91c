"""The linear SVM on top of a representation, and its search over costs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array, Split
from mlslib.models.base import warn_unless
from mlslib.models.views import Target
from mlslib.solvers.svm import SVMPath, svm_path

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
    path = _path(features, target, [cost])
    return Hyperplane(path.coef[0], float(path.intercept[0]))


def sweep_svm(
    features: Array, targets: Sequence[Target], costs: Sequence[float], split: Split
) -> Array:
    """Held-out scores of shape (costs, held-out subjects, targets)."""
    train, test = split
    paths = [_path(features[train], target.take(train), costs) for target in targets]
    return np.dstack([path.coef @ features[test].T + path.intercept[:, None] for path in paths])


def _path(features: Array, target: Target, costs: Sequence[float]) -> SVMPath:
    path = svm_path(features, target.y, target.weight, costs)
    warn_unless(path.converged, "The linear SVM", "Lower its cost.")
    return path
