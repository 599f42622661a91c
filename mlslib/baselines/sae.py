"""A stacked autoencoder, followed by an SVM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import EncodedSVM, Learned, Splits, baseline, limited
from mlslib.baselines.coding import coded, standardised
from mlslib.baselines.filled import Filled, FilledSVM, completed
from mlslib.baselines.solvers.autoencoder import Layer, Training, fine_tune, train_autoencoder
from mlslib.models.base import ModalClassifier, Rule, Setting, Sweep, draw_seed
from mlslib.models.limits import COUNT, FRACTION, NON_NEGATIVE, POSITIVE, Limit, each
from mlslib.models.linear import fit_svm
from mlslib.models.views import Target, Views

_BELOW_ONE = Limit(lambda v: FRACTION.allows(v) and v < 1, "at least 0 and below 1")


@dataclass(frozen=True)
class Stack:
    """Sigmoid layers, one on another."""

    layers: Sequence[Layer]
    append_raw: bool = False

    def encode(self, views: Views) -> Array:
        """The top layer's activations, without noise."""
        codes = views.X
        for layer in self.layers:
            codes = layer.activate(codes)
        return np.hstack([codes, views.X]) if self.append_raw else codes


@baseline
class SAE(FilledSVM):
    """Train sparse autoencoders layer by layer, then fit a linear SVM to the top codes.

    Each layer minimises mean ½‖x − x̂‖² + (ω/2)‖weights‖² + κ Σ_j KL(ρ ‖ ā_j), where ā_j is the mean
    activation of unit j (Suk et al. 2015). The first layer decodes linearly, and the others
    through a sigmoid.

    Parameters
    ----------
    $modalities
    widths : sequence of int
        The layers' sizes, from the bottom up.
    noise : float
        The share of inputs zeroed in training. Above zero this is a denoising autoencoder.
    activity, sparsity, decay : float
        ρ, a hidden unit's target activation; κ, the penalty for missing it; and ω, that on weights.
    fine_tune : bool
        Also train the whole stack on the labels, as Suk et al. do.
    append_raw : bool
        Give the SVM the original features beside the codes, as Suk et al. do.
    $C
    n_epochs : int
        The method's budget of passes through the data for each layer, not a cap to warn about.
    learning_rate, batch_size : float, int
        The size of Adam's steps, and the number of subjects in each.
    $random_state
    """

    widths: Sequence[int] = limited((300, 50, 30), each(COUNT))
    noise: float = limited(0.0, _BELOW_ONE)
    activity: float = limited(0.05, FRACTION)
    sparsity: float = limited(0.1, NON_NEGATIVE)
    decay: float = limited(1e-4, NON_NEGATIVE)
    fine_tune: bool = False
    append_raw: bool = False
    C: float = 0.1
    n_epochs: int = limited(200, COUNT)
    learning_rate: float = limited(1e-3, POSITIVE)
    batch_size: int = limited(64, COUNT)
    random_state: Any = 0
    _along = ("widths", "append_raw")

    def _training(self) -> Training:
        # Plain numbers, because a NumPy scalar would widen the arithmetic to double precision.
        values = Training._field_defaults.items()
        return Training(*(type(default)(getattr(self, name)) for name, default in values))

    def _pretrain(self, views: Views, models: Sequence[Self]) -> list[list[Layer]]:
        """Stacks that begin with the same widths share those layers."""
        seed, how = draw_seed(self.random_state), self._training()

        @cache
        def stack(*widths: int) -> list[Layer]:
            below = stack(*widths[:-1]) if widths[1:] else []
            X, rng = Stack(below).encode(views), np.random.default_rng([seed, *widths])
            output = "sigmoid" if below else "linear"
            return [*below, train_autoencoder(X, widths[-1], output, how, rng)[0]]

        return [stack(*model.widths) for model in models]

    def _learn(self, views: Views, models: Sequence[Self]) -> Iterable[Learned]:
        for model, layers in zip(models, self._pretrain(views, models), strict=True):
            yield standardised(*coded(Stack(layers, model.append_raw), views))

    def _fit(self, views: Views, targets: Sequence[Target]) -> list[Rule]:
        if not self.fine_tune:
            return super()._fit(views, targets)
        whole, rng = completed(views, views), np.random.default_rng(draw_seed(self.random_state))
        pretrained = self._pretrain(whole, [self])[0]
        rules: list[Rule] = []
        for target in targets:
            layers = fine_tune(pretrained, whole.X, target.y, self._training(), rng)
            encoder, codes = standardised(*coded(Stack(layers, self.append_raw), whole))
            rules.append(EncodedSVM(Filled(views, encoder), fit_svm(codes, target, self.C)))
        return rules

    def _sweep(
        self, views: Views, targets: Sequence[Target], settings: Sequence[Setting], splits: Splits
    ) -> Sweep:
        """Fine-tuned codes have seen labels, so the inner folds cannot share them."""
        base = ModalClassifier if any(self._with(s).fine_tune for s in settings) else FilledSVM
        return base._sweep(self, views, targets, settings, splits)
