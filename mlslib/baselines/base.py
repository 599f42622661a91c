"""Base of the two-step baselines: learn a representation without labels, then fit an SVM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlslib._common import Array, Split
from mlslib.models.base import ModalClassifier, Rule, Setting, Sweep
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import Hyperplane, fit_svm, sweep_svm
from mlslib.models.tuning import shared_settings
from mlslib.models.views import Target, Views


class Encoder(Protocol):
    """A learned representation: a frozen dataclass of arrays and other such dataclasses."""

    def encode(self, views: Views) -> Array:
        """Subjects × codes. A subject's code never depends on the other rows."""


@dataclass(frozen=True)
class EncodedSVM:
    """A linear SVM on an encoder's output."""

    encoder: Encoder
    svm: Hyperplane

    def score(self, views: Views) -> Array:
        """The SVM's margin."""
        return self.svm.margin(self.encoder.encode(views))


class RepresentationSVM(ModalClassifier):
    """A method implements ``_represent``, and has the SVM's cost as its parameter ``C``."""

    C: float

    def _represent(self, views: Views) -> tuple[Encoder, Array]:
        """Learn the encoder. Also return the training subjects' codes."""
        raise NotImplementedError

    def _represent_all(
        self, views: Views, settings: Sequence[Setting]
    ) -> list[tuple[Encoder, Array]]:
        """One representation for each setting. Override it where settings can share work."""
        return [self._with(setting)._represent(views) for setting in settings]

    def _check_params(self) -> None:
        POSITIVE.check("C", self.C)
        super()._check_params()

    def _fit(self, views: Views, targets: Sequence[Target]) -> list[Rule]:
        return _top(*self._represent(views), targets, self.C)

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        """No labels go into a representation, so all folds and costs share it."""
        costs = np.array([self._with(setting).C for setting in settings])
        shared = shared_settings(settings, "C")
        learned = self._represent_all(views, [setting for setting, _ in shared])
        scores = [np.zeros((len(settings), len(test), len(targets))) for _, test in splits]
        by_setting = {}
        for (_, members), (encoder, codes) in zip(shared, learned, strict=True):
            by_setting.update(dict.fromkeys(members, (encoder, codes)))
            for fold, split in zip(scores, splits, strict=True):
                fold[members] = sweep_svm(codes, targets, costs[members].tolist(), split)
        return Sweep(scores, lambda k: _top(*by_setting[k], targets, costs[k]))


def _top(encoder: Encoder, codes: Array, targets: Sequence[Target], cost: float) -> list[Rule]:
    return [EncodedSVM(encoder, fit_svm(codes, target, cost)) for target in targets]
