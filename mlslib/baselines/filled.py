"""Bases of the baselines that need complete data.

As in Dong 2021, an absent modality first becomes the mean of the five nearest subjects who have
it. So the fitted models contain the training subjects.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import Learned, PathClassifier, RepresentationSVM, Splits
from mlslib.baselines.knn import NeighbourFill
from mlslib.models.base import Rule, Setting, Sweep
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Filled:
    """An encoder or a rule that sees subjects after the ``donors`` have completed them."""

    donors: Views
    inner: Any

    def encode(self, views: Views) -> Array:
        """The codes of the completed subjects."""
        return self.inner.encode(completed(views, self.donors))

    def score(self, views: Views) -> Array:
        """The scores of the completed subjects."""
        return self.inner.score(completed(views, self.donors))


def completed(views: Views, donors: Views) -> Views:
    """These subjects with every modality."""
    return Views(NeighbourFill(donors).encode(views), np.ones_like(views.observed), views.bounds)


class FilledSVM(RepresentationSVM):
    """A two-step method on completed subjects. It implements ``_learn``."""

    def _learn(self, views: Views, models: Sequence[Any]) -> Iterable[Learned]:
        """``_represent_all`` for subjects who are complete."""
        raise NotImplementedError

    def _represent_all(self, views: Views, models: Sequence[Any]) -> Iterable[Learned]:
        for encoder, codes in self._learn(completed(views, views), models):
            yield Filled(views, encoder), codes


class FilledClassifier(PathClassifier):
    """A supervised method on completed subjects. Filling uses no labels, so folds share it."""

    def _fit(self, views: Views, targets: Sequence[Target]) -> list[Rule]:
        return [Filled(views, rule) for rule in super()._fit(completed(views, views), targets)]

    def _sweep(
        self, views: Views, targets: Sequence[Target], settings: Sequence[Setting], splits: Splits
    ) -> Sweep:
        scores = super()._sweep(completed(views, views), targets, settings, splits).scores
        return Sweep(scores, lambda k: self._with(settings[k])._fit(views, targets))
