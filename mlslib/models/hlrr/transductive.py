"""The transductive reading of hLRR, for comparison in the book only.

The subjects to be scored join the training subjects, without labels, before Z is learned. So a
score depends on who else is in the batch, and every prediction is a new fit.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mlslib._common import Array, Split
from mlslib.models.base import Setting, class_index
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.tuning import best_setting, expand, inner_splits, validation_criteria
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Transduction:
    """The training subjects, and a search that waits for the subjects to be scored."""

    model: HLRR
    settings: list[Setting]
    scoring: str
    views: Views
    target: Target
    splits: list[Split]

    def score(self, views: Views) -> Array:
        """Learn Z on everyone, tune on the training subjects' columns, and score the rest."""
        known, unknown = self.views, np.zeros(len(views))
        observed = np.vstack([known.observed, views.observed])
        everyone = Views(np.vstack([known.X, views.X]), observed, known.bounds)
        target = Target(np.append(self.target.y, unknown), np.append(self.target.weight, unknown))
        outer = np.arange(len(known)), np.arange(len(known), len(everyone))
        sweep = self.model._sweep(everyone, [target], self.settings, [*self.splits, outer])
        criteria = validation_criteria(sweep.scores[:-1], [self.target], self.splits)
        return sweep.scores[-1][best_setting(criteria, self.scoring), :, 0]


class TransductiveHLRR(HLRRCV):
    """``HLRRCV`` with held-out subjects inside the representation. It takes the same parameters."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Keep the training subjects. The work happens when scoring."""
        views, targets = self._prepare(X, y)
        splits = inner_splits(self.cv, views, class_index(targets), groups, self.random_state)
        search = self._template(), expand(self._grid(views)), self.scoring
        self.rules_ = [Transduction(*search, views, target, splits) for target in targets]
        return self
