"""A stacked autoencoder, followed by an SVM."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from mlslib._common import Array, Split
from mlslib.baselines.base import EncodedSVM, Encoder
from mlslib.baselines.coding import standardised
from mlslib.baselines.filled import Filled, FilledSVM, fill_training
from mlslib.baselines.solvers.autoencoder import (
    Layer,
    Output,
    Training,
    fine_tune,
    train_autoencoder,
)
from mlslib.grouping import Modalities
from mlslib.models.base import ModalClassifier, Rule, Setting, Sweep, draw_seed
from mlslib.models.limits import COUNT, FRACTION, NON_NEGATIVE, POSITIVE, Limit, each
from mlslib.models.linear import fit_svm
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Stack:
    """Sigmoid layers, one on another."""

    layers: tuple[Layer, ...]
    append_raw: bool = False

    def encode(self, views: Views) -> Array:
        """The top layer's activations, without noise."""
        codes = views.X
        for layer in self.layers:
            codes = layer.activate(codes)
        return np.hstack([codes, views.X]) if self.append_raw else codes


class SAE(FilledSVM):
    """Train sparse autoencoders layer by layer, then fit a linear SVM to the top codes.

    Each layer minimises mean ½‖x − x̂‖² + (ω/2)‖weights‖² + κ Σ_j KL(ρ ‖ ā_j), where ā_j is the mean
    activation of unit j (Suk et al. 2015). The first layer decodes linearly, and the others
    through a sigmoid.

    Parameters
    ----------
    modalities : dict or None
    widths : sequence of int
        The layers' sizes, from the bottom up.
    noise : float
        The share of inputs zeroed in training. Above zero this is a denoising autoencoder.
    activity, sparsity, decay : float
        ρ, κ and ω.
    fine_tune : bool
        Also train the whole stack on the labels, as Suk et al. do.
    append_raw : bool
        Give the SVM the original features beside the codes, as Suk et al. do.
    C : float
        The SVM's cost.
    n_epochs : int
        The method's budget of passes through the data for each layer, not a cap to warn about.
    learning_rate : float
    batch_size : int
    random_state : int or None
    """

    _limits = {
        "widths": each(COUNT),
        "noise": Limit(lambda v: FRACTION.allows(v) and v < 1, "at least 0 and below 1"),
        "activity": FRACTION,
        "sparsity": NON_NEGATIVE,
        "decay": NON_NEGATIVE,
        "n_epochs": COUNT,
        "learning_rate": POSITIVE,
        "batch_size": COUNT,
    }

    def __init__(
        self,
        modalities: Modalities = None,
        widths: Sequence[int] = (300, 50, 30),
        noise: float = 0.0,
        activity: float = 0.05,
        sparsity: float = 0.1,
        decay: float = 1e-4,
        fine_tune: bool = False,
        append_raw: bool = False,
        C: float = 0.1,
        n_epochs: int = 200,
        learning_rate: float = 1e-3,
        batch_size: int = 64,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.widths = widths
        self.noise = noise
        self.activity = activity
        self.sparsity = sparsity
        self.decay = decay
        self.fine_tune = fine_tune
        self.append_raw = append_raw
        self.C = C
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state

    def _training(self) -> Training:
        # Plain numbers, because a NumPy scalar would widen the arithmetic to double precision.
        values = Training._field_defaults.items()
        return Training(*(type(default)(getattr(self, name)) for name, default in values))

    def _pretrain(self, views: Views, models: Sequence["SAE"]) -> list[tuple[Layer, ...]]:
        """Stacks that begin with the same widths share those layers."""

        @cache
        def stack(widths: tuple[int, ...], how: Training, seed: int) -> tuple[Layer, ...]:
            below = stack(widths[:-1], how, seed) if widths[1:] else ()
            output: Output = "sigmoid" if below else "linear"
            rng = np.random.default_rng([seed, *widths])
            encoder, _ = train_autoencoder(Stack(below).encode(views), widths[-1], output, how, rng)
            return (*below, encoder)

        return [stack(tuple(m.widths), m._training(), draw_seed(m.random_state)) for m in models]

    def _top_codes(self, views: Views, layers: Sequence[Layer]) -> tuple[Encoder, Array]:
        stack = Stack(tuple(layers), self.append_raw)
        return standardised(stack, stack.encode(views))

    def _learn(self, views: Views, models: Sequence["SAE"]) -> list[tuple[Encoder, Array]]:
        stacks = zip(models, self._pretrain(views, models), strict=True)
        return [model._top_codes(views, layers) for model, layers in stacks]

    def _fit(self, views: Views, targets: Sequence[Target]) -> list[Rule]:
        if not self.fine_tune:
            return super()._fit(views, targets)
        fill, whole = fill_training(views)
        pretrained = self._pretrain(whole, [self])[0]
        rng = np.random.default_rng(draw_seed(self.random_state))
        rules: list[Rule] = []
        for target in targets:
            layers = fine_tune(pretrained, whole.X, target.y, self._training(), rng)
            encoder, codes = self._top_codes(whole, layers)
            rules.append(EncodedSVM(Filled(fill, encoder), fit_svm(codes, target, self.C)))
        return rules

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        """Fine-tuned codes have seen labels, so the inner folds cannot share them."""
        if any(self._with(setting).fine_tune for setting in settings):
            return ModalClassifier._sweep(self, views, targets, settings, splits)
        return super()._sweep(views, targets, settings, splits)
