"""Lasso feature selection, followed by an SVM."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array, Split
from mlslib.baselines.base import EncodedSVM
from mlslib.baselines.solvers.lasso import lasso_path
from mlslib.grouping import Modalities
from mlslib.models.base import ModalClassifier, Rule, Setting, Sweep, warn_unless
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import fit_svm, sweep_svm
from mlslib.models.tuning import shared_settings
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Selection:
    """Some of the features."""

    columns: Array

    def encode(self, views: Views) -> Array:
        """The selected columns."""
        return views.X[:, self.columns]


class Lasso(ModalClassifier):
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

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        selection = Selection(_select(views.X, target.y, [self.lam])[0])
        return EncodedSVM(selection, fit_svm(selection.encode(views), target, self.C))

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        """Selection uses the labels, so each fold walks its own path; the costs share it."""
        candidates = [self._with(setting) for setting in settings]
        shared = [members for _, members in shared_settings(settings, "C")]
        lams = [candidates[members[0]].lam for members in shared]
        scores = [np.zeros((len(settings), len(test), len(targets))) for _, test in splits]
        for fold, (train, test) in zip(scores, splits, strict=True):
            for t, target in enumerate(targets):
                selections = _select(views.X[train], target.y[train], lams)
                for members, columns in zip(shared, selections, strict=True):
                    costs = [candidates[k].C for k in members]
                    swept = sweep_svm(views.X[:, columns], [target], costs, (train, test))
                    fold[members, :, t] = swept[..., 0]
        return Sweep(scores, lambda k: candidates[k]._fit(views, targets))


def _select(X: Array, y: Array, lams: Sequence[float]) -> list[Array]:
    X = X - X.mean(axis=0)
    coef, converged = lasso_path(X, y, lams)
    warn_unless(converged, "The lasso", "Raise lam.")
    first = np.abs(y @ X).argmax(keepdims=True)
    return [np.flatnonzero(w) if w.any() else first for w in coef]
