"""Bases of the baselines that need complete data.

As in Dong 2021, an absent modality first becomes the mean of the five nearest subjects who have
it. So the fitted models contain the training subjects.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlslib._common import Array, Split
from mlslib.baselines.base import Encoder, RepresentationSVM
from mlslib.baselines.knn import NeighbourFill
from mlslib.baselines.path import PathClassifier
from mlslib.models.base import Rule, Setting, Sweep
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Filled:
    """An encoder or a rule that sees complete subjects only."""

    fill: NeighbourFill
    inner: Any

    def encode(self, views: Views) -> Array:
        """The codes of the completed subjects."""
        return self.inner.encode(completed(self.fill, views))

    def score(self, views: Views) -> Array:
        """The scores of the completed subjects."""
        return self.inner.score(completed(self.fill, views))


def completed(fill: NeighbourFill, views: Views) -> Views:
    """These subjects with every modality."""
    return Views(fill.encode(views), np.ones_like(views.observed), views.bounds)


def fill_training(views: Views) -> tuple[NeighbourFill, Views]:
    """The imputer that these subjects define, and the subjects completed by it."""
    fill = NeighbourFill(views, n_neighbors=5)
    return fill, completed(fill, views)


class FilledSVM(RepresentationSVM):
    """A two-step method on completed subjects. It implements ``_learn``."""

    def _learn(self, views: Views, models: Sequence[Any]) -> Sequence[tuple[Encoder, Array]]:
        """An encoder and the training codes for each of these copies of the estimator."""
        raise NotImplementedError

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        return self._represent_all(views, [{}])[0]

    def _represent_all(
        self, views: Views, settings: Sequence[Setting]
    ) -> list[tuple[Encoder, Array]]:
        fill, whole = fill_training(views)
        learned = self._learn(whole, [self._with(setting) for setting in settings])
        return [(Filled(fill, encoder), codes) for encoder, codes in learned]


class FilledClassifier(PathClassifier):
    """A supervised method on completed subjects. Filling uses no labels, so folds share it."""

    def _fit(self, views: Views, targets: Sequence[Target]) -> list[Rule]:
        fill, whole = fill_training(views)
        return [Filled(fill, rule) for rule in super()._fit(whole, targets)]

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        sweep = super()._sweep(fill_training(views)[1], targets, settings, splits)
        return replace(sweep, refit=lambda k: self._with(settings[k])._fit(views, targets))
