"""Incomplete multi-view weak-label learning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.linear_model import Ridge

from mlslib._common import Array
from mlslib.baselines.coding import NonNegativeCoder
from mlslib.baselines.path import PathClassifier
from mlslib.baselines.solvers.weak_label import RIDGE, weak_label_nmf
from mlslib.grouping import Modalities
from mlslib.models.base import Rule, draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE, optional
from mlslib.models.linear import Hyperplane
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class UnitRange:
    """Maps each feature's observed training range to [0, 1], and clips what falls outside."""

    low: Array
    gain: Array

    @classmethod
    def fit(cls, views: Views) -> Self:
        """A feature that is constant or never seen maps to zero."""
        low = views.X.min(axis=0, where=views.mask, initial=views.X.max())
        span = views.X.max(axis=0, where=views.mask, initial=views.X.min()) - low
        return cls(low, np.divide(1, span, out=np.zeros_like(span), where=span > 0))

    def apply(self, views: Views) -> Views:
        """These subjects, rescaled."""
        return replace(views, X=np.clip((views.X - self.low) * self.gain, 0, 1) * views.mask)


@dataclass(frozen=True)
class CodePredictor:
    """Predicts from a subject's non-negative code."""

    scale: UnitRange
    coder: NonNegativeCoder
    contrast: Hyperplane

    def score(self, views: Views) -> Array:
        """The predicted one-hot entry of the +1 class, minus the other."""
        return self.contrast.margin(self.coder.encode(self.scale.apply(views)))


class IMVWL(PathClassifier):
    """Learn a non-negative code shared by the available modalities, together with its predictor.

    Minimises Σ_m ‖O_m(X_m − V·U_mᵀ)‖² + α(‖V·W·S − Y‖² + 0.001‖W‖²) + β‖S‖_* over V, U_m ≥ 0, with
    features scaled to [0, 1] and one-hot labels Y (after Tan et al. 2018).

    Parameters
    ----------
    modalities : dict or None
    n_components : int
    alpha : float
        α. Large values let the codes memorise the training labels.
    beta : float or None
        β. By default the label correlations S stay the identity, since two exclusive classes
        leave little for them to learn.
    refit_predictor : bool
        Finish by refitting the predictor, with an intercept, to the codes that the training
        subjects get without their labels, as new subjects do. This undoes any memorising.
    n_iter : int
        The method's budget of multiplicative updates, not a cap to warn about.
    random_state : int or None
    """

    _limits = {
        "n_components": COUNT,
        "alpha": NON_NEGATIVE,
        "beta": optional(NON_NEGATIVE),
        "n_iter": COUNT,
    }

    def __init__(
        self,
        modalities: Modalities = None,
        n_components: int = 10,
        alpha: float = 1.0,
        beta: float | None = None,
        refit_predictor: bool = True,
        n_iter: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.refit_predictor = refit_predictor
        self.n_iter = n_iter
        self.random_state = random_state

    def _fit_path(self, views: Views, target: Target, models: Sequence["IMVWL"]) -> list[Rule]:
        scale = UnitRange.fit(views)
        unit, one_hot = scale.apply(views), target.y[:, None] == [-1, 1]

        @cache
        def factorise(*settings: Any) -> tuple[NonNegativeCoder, Hyperplane]:
            fit = weak_label_nmf(unit.blocks, unit.observed, one_hot, *settings)
            return NonNegativeCoder(np.vstack(fit.bases)), Hyperplane(fit.predictor @ [-1, 1], 0.0)

        rules: list[Rule] = []
        for model in models:
            size = int(min(model.n_components, *views.X.shape))
            seed = draw_seed(model.random_state)
            coder, contrast = factorise(size, model.alpha, model.beta, model.n_iter, seed)
            if model.refit_predictor:
                ridge = Ridge(RIDGE).fit(coder.encode(unit), target.y)
                contrast = Hyperplane(ridge.coef_, float(ridge.intercept_))
            rules.append(CodePredictor(scale, coder, contrast))
        return rules
