"""The default classifier for incomplete cohorts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, softmax

from mlslib._common import Array, Split
from mlslib.cohort.modalities import Modalities
from mlslib.models.base import ClassWeight, ModalClassifier, class_index
from mlslib.models.fusion_shapley import shapley_values
from mlslib.models.linear import COSTS, fit_svm, sweep_svm
from mlslib.models.tuning import inner_splits
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class FusionRule:
    """Log odds: the prior, plus the evidence of the modalities that a subject has."""

    coef: Array
    prior: float

    def score(self, views: Views) -> Array:
        """The log odds of the +1 class."""
        return views.X @ self.coef + self.prior


class FusionClassifier(ModalClassifier):
    """Log odds of each class from whichever modalities a subject has."""

    def __init__(
        self,
        modalities: Modalities = None,
        cv: Any = 5,
        class_weight: ClassWeight = None,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.cv = cv
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit. Rows that share a value in ``groups`` stay in one inner fold."""
        views, targets = self._prepare(X, y)
        splits = inner_splits(self.cv, views, class_index(targets), groups, self.random_state)
        self.rules_ = [_fit_rule(views, target, splits) for target in targets]
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each of ``classes_``."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return expit(np.column_stack([-scores, scores]))
        return softmax(log_expit(scores), axis=1)

    def contributions(self, X: ArrayLike) -> pd.DataFrame:
        """Each modality's share of the score: a row sums to ``decision_function − intercept_``.

        With more than two classes, the columns are pairs of class and modality.
        """
        views = self._views(X)
        shares = [shapley_values(rule.score, views) for rule in self.rules_]
        columns = pd.Index(self.scaler_.modalities, name="modality")
        if len(shares) > 1:
            columns = pd.MultiIndex.from_product([pd.Index(self.classes_, name="class"), columns])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.hstack(shares), index=index, columns=columns)

    @property
    def intercept_(self) -> Array:
        """The log odds before any modality is seen, for each rule."""
        return np.array([rule.prior for rule in self.rules_])


def _fit_rule(views: Views, target: Target, splits: list[Split]) -> FusionRule:
    losses = sum(
        ((1 - target.y[split[1]] * sweep_svm(views.X, [target], COSTS, split)[..., 0]) ** 2).sum(1)
        for split in splits
    )
    coef = 2 * fit_svm(views.X, target, COSTS[np.argmin(losses)]).coef
    mass = [target.weight[target.y == side].sum() for side in (1, -1)]
    return FusionRule(coef, float(np.log(mass[0] / mass[1])))
