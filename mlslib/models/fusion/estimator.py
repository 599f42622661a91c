"""The default classifier for incomplete cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, logit, softmax
from sklearn.utils.validation import check_is_fitted

from mlslib._common import Array, Split
from mlslib.grouping import Modalities
from mlslib.models.base import ClassWeight, ModalClassifier, class_index, draw_seed
from mlslib.models.fusion.learners import Panel, Ranks, fit_panel
from mlslib.models.fusion.shapley import shapley_values
from mlslib.models.fusion.stack import Stack, balanced, gap_model, prevalence
from mlslib.models.limits import Limit
from mlslib.models.tuning import inner_splits
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class FusionRule:
    """Log odds: the prior, plus the evidence of the modalities that a subject has.

    The first panel sees every modality, and each of the others one. ``gap_slopes`` is what having
    each modality adds to the prior: zero, unless learning from gaps was asked for.
    """

    ranks: Ranks
    panels: tuple[Panel, ...]
    stack: Stack
    prior: float
    gap_slopes: Array

    def score(self, views: Views) -> Array:
        """The log odds of the +1 class."""
        inputs = self.ranks.inputs(views)
        evidence = [panel.evidence(*inputs) for panel in self.panels]
        prior = self.prior + views.observed @ self.gap_slopes
        return prior + self.stack.log_odds(evidence, views.observed)


class FusionClassifier(ModalClassifier):
    """Class probabilities from whichever modalities a subject has, with nothing to tune.

    Four learners are fitted to all modalities together, and to each alone: ridge regression on
    normal scores with a penalty for each modality, a lasso, a forest and boosted trees. For a
    subject with availability pattern P, the log odds are::

        b + Σ_k u_Pk f_k(x) + Σ_k v_Pk Σ_{m in P} g_km(x_m)

    Here f_k is learner k on all modalities and g_km on modality m. The weights u, v ≥ 0 are
    fitted to out-of-fold scores, which calibrates them. Each pattern's weights are shrunk towards
    shared ones, which also serve patterns not seen in training, and those towards equal weights.

    Which scans a subject has often tells the site or a clinician's suspicion, and would not carry
    over to new subjects. So b is the same for every pattern, no learner can see a gap, and u
    and v are fitted with the classes weighted to be equally common with and without each
    modality. Probabilities therefore assume the training prevalence in every pattern.

    The fitted model holds no training rows. It does hold 33 quantiles of each feature, the
    extremes among them, and trees with leaves of as few as two subjects.

    Parameters
    ----------
    modalities : dict or None
        Each modality's column names or positions. ``None`` is one modality.
    learn_from_gaps : bool
        Let having a modality change the prior odds. Use it only if new subjects will lack
        modalities for the same reasons as the training subjects.
    cv : int, splitter or list of splits
        A number of folds balances class and availability.
    class_weight : dict, "balanced" or None
        Reweights the prevalence that the probabilities assume; ``"balanced"`` makes it equal.
    random_state : int or None
        Seeds the folds and the trees.

    Attributes
    ----------
    intercept_ : ndarray
        b: one value, or one for each of more than two classes.

    Examples
    --------
    >>> from mlslib import FusionClassifier, load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> model = FusionClassifier(cohort.modalities).fit(cohort.X, cohort.y)
    >>> list(model.contributions(cohort.X))
    ['proteins', 'csf', 'risk']
    """

    _limits = {"learn_from_gaps": Limit(lambda v: isinstance(v, bool | np.bool_), "True or False")}

    def __init__(
        self,
        modalities: Modalities = None,
        learn_from_gaps: bool = False,
        cv: Any = 5,
        class_weight: ClassWeight = None,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.learn_from_gaps = learn_from_gaps
        self.cv = cv
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit. Rows that share a value in ``groups`` stay in one fold, and weigh as one subject."""
        self.rules_ = self._fit(*self._prepare(X, y), groups)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each of ``classes_``; beyond two, one against the rest, normalised."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return expit(np.column_stack([-scores, scores]))
        return softmax(log_expit(scores), axis=1)

    def contributions(self, X: ArrayLike) -> pd.DataFrame:
        """What each modality adds to each subject's log odds: its Shapley value.

        A row sums to ``decision_function(X) − intercept_``, and an absent modality adds zero.
        With more than two classes, the columns are pairs of class and modality.
        """
        views = self._views(X)
        shares = [shapley_values(rule.score, views) for rule in self.rules_]
        columns = pd.Index(self.scaler_.modalities, name="modality")
        if len(shares) > 1:
            columns = pd.MultiIndex.from_product([pd.Index(self.classes_, name="class"), columns])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.hstack(shares), index=index, columns=columns)

    @property
    def intercept_(self) -> Array:
        """The log odds before any modality is seen."""
        check_is_fitted(self)
        return np.array([rule.prior + rule.stack.offset for rule in self.rules_])

    def _usable(self, views: Views, X: Any) -> Views:
        """Put stray gaps back as NaN: a tree could recognise the mean that fills them."""
        gaps = np.isnan(self._values(X, reset=False))[:, self.scaler_.columns]
        return replace(super()._usable(views, X), X=np.where(gaps, np.nan, views.X))

    def _fit(self, views: Views, targets: Sequence[Target], groups: Any = None) -> list[FusionRule]:
        splits = inner_splits(self.cv, views, class_index(targets), groups, self.random_state)
        rng = np.random.default_rng(draw_seed(self.random_state))
        ranks = Ranks.fit(np.where(views.mask, views.X, np.nan))
        inputs = ranks.inputs(views)
        visit = _visit_weights(groups, len(views))
        rules = []
        for target in targets:
            by_subject = _scaled(Target(target.y, target.weight * visit), visit.sum())
            even = _scaled(balanced(by_subject), visit.sum())
            panels, stack = _fit_evidence(*inputs, even, splits, rng)
            if self.learn_from_gaps:
                slopes, level = gap_model(views.observed, by_subject)
            else:
                slopes, level = np.zeros(views.observed.shape[1]), float(logit(prevalence(target)))
            rules.append(FusionRule(ranks, panels, stack, level, slopes))
        return rules


def _fit_evidence(
    values: Views, ranks: Views, target: Target, splits: list[Split], rng: np.random.Generator
) -> tuple[tuple[Panel, ...], Stack]:
    everything = tuple(range(values.observed.shape[1]))
    scopes = [everything, *((m,) for m in everything if len(everything) > 1)]
    panels, held_out = zip(
        *(fit_panel(scope, values, ranks, target, splits, rng) for scope in scopes), strict=True
    )
    rows = np.concatenate([test for _, test in splits])
    # Repeated splits hold a subject out several times, but bring no new subjects.
    tested = Target(target.y[rows], target.weight[rows] / np.bincount(rows)[rows])
    return panels, Stack.fit(held_out, values.observed[rows], tested)


def _scaled(target: Target, n_subjects: float) -> Target:
    """Priors count in subjects, whatever the scale of the class weights."""
    return Target(target.y, target.weight * n_subjects / target.weight.sum())


def _visit_weights(groups: Any, n_rows: int) -> Array:
    if groups is None:
        return np.ones(n_rows)
    subject = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    return 1 / np.bincount(subject)[subject]
