"""Lasso feature selection, followed by an SVM."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import EncodedSVM
from mlslib.baselines.path import PathClassifier
from mlslib.baselines.solvers.lasso import lasso_path
from mlslib.grouping import Modalities
from mlslib.models.base import Rule, warn_unless
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import fit_svms
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Selection:
    """Some of the features."""

    columns: Array

    def encode(self, views: Views) -> Array:
        """The selected columns."""
        return views.X[:, self.columns]


class Lasso(PathClassifier):
    """A linear SVM on the features that a lasso regression on the ±1 labels keeps.

    The lasso minimises ½‖y − Xw − b‖² + λ‖w‖₁. If it keeps nothing, the feature that would enter
    first is used.

    Parameters
    ----------
    modalities : dict or None
    lam : float
    C : float
        The SVM's cost.
    """

    _limits = {"lam": POSITIVE, "C": POSITIVE}

    def __init__(self, modalities: Modalities = None, lam: float = 10.0, C: float = 0.01) -> None:
        self.modalities = modalities
        self.lam = lam
        self.C = C

    def _fit_path(self, views: Views, target: Target, models: Sequence["Lasso"]) -> list[Rule]:
        lams, rules = sorted({model.lam for model in models}, reverse=True), {}
        for lam, columns in zip(lams, _select(views.X, target.y, lams), strict=True):
            costs = [model.C for model in models if model.lam == lam]
            for cost, svm in zip(costs, fit_svms(views.X[:, columns], target, costs), strict=True):
                rules[lam, cost] = EncodedSVM(Selection(columns), svm)
        return [rules[model.lam, model.C] for model in models]


def _select(X: Array, y: Array, lams: Sequence[float]) -> list[Array]:
    X = X - X.mean(axis=0)
    coef, converged = lasso_path(X, y, lams)
    warn_unless(converged, "The lasso", "Raise lam.")
    first = np.abs(y @ X).argmax(keepdims=True)
    return [np.flatnonzero(w) if w.any() else first for w in coef]
