"""The transductive reading of hLRR, for comparison in the book only.

The subjects to be scored join the training subjects, without labels, before Z is learned. So a
score depends on who else is in the batch, and every prediction is a new fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.models.base import Rule
from mlslib.models.hlrr.cv import HLRRCV
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.tuning import Refit
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Transduction:
    """The training subjects, and a fit that waits for the subjects to be scored."""

    model: HLRR
    views: Views
    target: Target

    def score(self, views: Views) -> Array:
        """Learn Z on everyone, train on the training subjects' columns, and score the rest."""
        known, unknown = self.views, np.zeros(len(views))
        observed = np.vstack([known.observed, views.observed])
        everyone = Views(np.vstack([known.X, views.X]), observed, known.bounds)
        target = Target(np.append(self.target.y, unknown), np.append(self.target.weight, unknown))
        outer = np.arange(len(known)), np.arange(len(known), len(everyone))
        return self.model._sweep(everyone, [target], [{}], [outer]).scores[0][0, :, 0]


class TransductiveHLRR(HLRRCV):
    """``HLRRCV`` with held-out subjects inside the representation.

    It takes the same parameters, and chooses the same settings and cut-offs.
    """

    def _final(
        self, views: Views, targets: Sequence[Target], reuse: Refit | None = None
    ) -> list[Rule]:
        model = self._template()._with(self.best_params_)
        return [Transduction(model, views, target) for target in targets]
