"""Base of the supervised baselines whose settings share work within a training set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlslib._common import Split
from mlslib.models.base import ModalClassifier, Rule, Setting, Sweep
from mlslib.models.views import Target, Views


class PathClassifier(ModalClassifier):
    """A method implements ``_fit_path``, which must bear a modality that nobody has."""

    def _fit_path(self, views: Views, target: Target, models: Sequence[Any]) -> Sequence[Rule]:
        """One rule for each of ``models``, which are copies of this one with other settings."""
        raise NotImplementedError

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        return self._fit_path(views, target, [self])[0]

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
            paths = [self._fit_path(fitting, target.take(train), models) for target in targets]
            scores.append(np.dstack([[rule.score(held_out) for rule in path] for path in paths]))
        return Sweep(scores, lambda k: models[k]._fit(views, targets))
