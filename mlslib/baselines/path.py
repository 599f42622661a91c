"""Base of the supervised baselines whose settings share work within a training set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlslib._common import Array, Split
from mlslib.models.base import ModalClassifier, Rule, Setting, Sweep
from mlslib.models.views import Target, Views


class PathClassifier(ModalClassifier):
    """A method implements ``_fit_path``, which must bear a modality that nobody has."""

    def _fit_path(self, views: Views, target: Target, models: Sequence[Any]) -> Sequence[Rule]:
        """One rule for each of ``models``, which are copies of this one with other settings."""
        raise NotImplementedError

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        return self._fit_path(views, target, [self])[0]

    def _score_path(
        self, views: Views, target: Target, models: Sequence[Any], held_out: Views
    ) -> Array:
        """Models × held-out subjects."""
        return np.array([rule.score(held_out) for rule in self._fit_path(views, target, models)])

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        models = [self._with(setting) for setting in settings]
        scores = []
        for train, test in splits:
            fitting, held_out = views.take(train), views.take(test)
            found = [self._score_path(fitting, t.take(train), models, held_out) for t in targets]
            scores.append(np.dstack(found))
        return Sweep(scores, lambda k: models[k]._fit(views, targets))


def alike(models: Sequence[Any], *names: str) -> list[list[int]]:
    """The positions of the models, collected by their values of these parameters."""
    found: dict[str, list[int]] = {}
    for k, model in enumerate(models):
        found.setdefault(repr([getattr(model, name) for name in names]), []).append(k)
    return list(found.values())
