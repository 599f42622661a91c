"""The default classifier for incomplete cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, logit, softmax
from sklearn.utils.validation import check_is_fitted

from mlslib._common import Array
from mlslib.grouping import Modalities
from mlslib.models.anonymity import people_of, pooled, shares, without_loners
from mlslib.models.base import ClassWeight, ModalClassifier, class_index, draw_seed
from mlslib.models.fusion.learners import Panel, Ranks, fit_panel
from mlslib.models.fusion.shapley import shapley_values
from mlslib.models.fusion.stack import Stack, balanced, cross_fitted, gap_model, mixing, prevalence
from mlslib.models.limits import Limit
from mlslib.models.tuning import inner_splits
from mlslib.models.views import Scaler, Target, Views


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
    normal scores with a penalty for each modality, an elastic net, a forest, and boosted trees that
    favour the features that pass a screening. For a subject with availability pattern P, the log
    odds are::

        b + Σ_k u_Pk f_k(x) + Σ_k v_Pk Σ_{m in P} g_km(x_m)

    Here f_k is learner k on all modalities and g_km on modality m. The weights u, v ≥ 0 are
    fitted to out-of-fold scores, which calibrates them. Each pattern's weights are shrunk towards
    shared ones, which also serve patterns not seen in training, and those towards fixed weights.

    Which scans a subject has often tells the site or a clinician's suspicion, and would not carry
    over to new subjects. So b is the same for every pattern, no learner can see a gap, and u
    and v are fitted with the classes weighted to be equally common with and without each
    modality. Probabilities therefore assume the training prevalence in every pattern.

    Beyond two classes, each is fitted against the rest, and a multinomial regression on the
    out-of-fold scores turns these into probabilities.

    The fitted model holds no subject's value. Before anything is learned, each value is replaced
    by the typical value of five or more people next to it in rank, and every leaf of a tree holds
    at least three people. A column that fewer than six people have is not used.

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
    cutoffs_ : dict
        What to subtract from the scores for the best ``"accuracy"`` (zero, as ``predict`` does) or
        ``"balanced_accuracy"`` (the prevalence's log odds). The rest of the score was fitted out
        of fold with the classes balanced, so the inner folds have chosen that threshold.

    Examples
    --------
    >>> from mlslib import FusionClassifier, load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> model = FusionClassifier(cohort.modalities).fit(cohort.X, cohort.y)
    >>> list(model.contributions(cohort.X))
    ['proteins', 'csf', 'risk']
    """

    _limits = {"learn_from_gaps": Limit(lambda v: isinstance(v, bool | np.bool_), "True or False")}
    __metadata_request__fit = {"groups": True}
    standardize = False  # until the values are pooled
    mixing_: Array | None = None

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
        """Fit to ``X``, with NaN for anything missing, and the classes ``y``.

        Rows that share a value in ``groups`` stay in one fold, and weigh as one subject.
        """
        self.rules_ = self._fit(*self._prepare(X, y), groups)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The log odds of ``classes_[1]``; beyond two, log probabilities up to a constant."""
        scores = super().decision_function(X)
        if self.mixing_ is None:
            return scores
        return (scores - self._levels) @ self.mixing_[:-1] + self.mixing_[-1]

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each of ``classes_``."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return expit(np.column_stack([-scores, scores]))
        # The first saved models have no mixing, and normalise each class's own probability.
        return softmax(log_expit(scores) if self.mixing_ is None else scores, axis=1)

    def contributions(self, X: ArrayLike) -> pd.DataFrame:
        """What each modality adds to each subject's log odds: its Shapley value.

        A row sums to ``decision_function(X) − intercept_``, and an absent modality adds zero.
        With more than two classes, the columns are pairs of class and modality.
        """
        views = self._views(X)
        parts = [shapley_values(rule.score, views) for rule in self.rules_]
        if self.mixing_ is not None:
            parts = list(np.tensordot(self.mixing_[:-1].T, parts, axes=1))
        columns = pd.Index(self.scaler_.modalities, name="modality")
        if len(parts) > 1:
            columns = pd.MultiIndex.from_product([pd.Index(self.classes_, name="class"), columns])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.hstack(parts), index=index, columns=columns)

    @property
    def intercept_(self) -> Array:
        """The scores before any modality is seen."""
        return self._levels if self.mixing_ is None else self.mixing_[-1]

    @property
    def _levels(self) -> Array:
        check_is_fitted(self)
        return np.array([rule.prior + rule.stack.offset for rule in self.rules_])

    def _usable(self, views: Views, X: Any) -> Views:
        """Put stray gaps back as NaN: a tree could recognise the mean that fills them."""
        gaps = np.isnan(self._values(X, reset=False))[:, self.scaler_.columns]
        return replace(super()._usable(views, X), X=np.where(gaps, np.nan, views.X))

    def _fit(self, views: Views, targets: Sequence[Target], groups: Any = None) -> list[FusionRule]:
        labels, people = class_index(targets), people_of(groups, len(views))
        splits = inner_splits(self.cv, views, labels, groups, self.random_state)
        rng = np.random.default_rng(draw_seed(self.random_state))
        X = self._standardized(pooled(np.where(views.mask, views.X, np.nan), people))
        ranks = Ranks.fit(X)
        inputs = ranks.inputs(replace(views, X=without_loners(X, labels, people)))
        visit, rows = shares(people), np.concatenate([test for _, test in splits])
        folds = np.arange(len(splits)).repeat([len(test) for _, test in splits])
        observed, rules, evidence, tested = views.observed[rows], [], [], []
        for target in targets:
            by_subject = _scaled(Target(target.y, target.weight * visit), visit.sum())
            # These sum to 4p(1 − p) of the people, so a rare class leaves the priors more say.
            even = balanced(Target(target.y, visit))
            fits = [fit_panel(own, *inputs, even, people, splits, rng) for own in _scopes(views)]
            panels, held_out = zip(*fits, strict=True)
            stack = Stack.fit(held_out, observed, _tested(even, rows))
            if self.learn_from_gaps:
                slopes, level = gap_model(views.observed, by_subject)
            else:
                slopes, level = np.zeros(views.observed.shape[1]), float(logit(prevalence(target)))
            rules.append(FusionRule(ranks, panels, stack, level, slopes))
            if len(targets) > 1:
                found = cross_fitted(held_out, observed, _tested(even, rows), folds)
                evidence.append(found + observed @ slopes)
                tested.append(_tested(by_subject, rows))
        prior = np.array([prevalence(target) for target in targets])
        even_odds = np.log(prior) if tested else logit(prior)
        self.cutoffs_, self.mixing_ = {"accuracy": 0 * prior, "balanced_accuracy": even_odds}, None
        if tested:
            unwanted = observed[:, :0] if self.learn_from_gaps else observed
            self.mixing_ = mixing(np.transpose(evidence), unwanted, tested)
            self.mixing_[-1] += even_odds
        return rules

    def _standardized(self, X: Array) -> Array:
        """Learn the scaling from pooled values, since a raw mean and spread can give one away."""
        own = Scaler.fit(X, {"all": np.arange(X.shape[1])})
        self.scaler_ = replace(self.scaler_, mean=own.mean, centre=own.centre, gain=own.gain)
        return (X - own.centre) * own.gain


def _scopes(views: Views) -> list[tuple[int, ...]]:
    """The modalities of each panel: all together, and then each alone."""
    everything = tuple(range(views.observed.shape[1]))
    return [everything, *((m,) for m in everything if len(everything) > 1)]


def _tested(target: Target, rows: Array) -> Target:
    """Repeated splits hold a subject out several times, but bring no new subjects."""
    return Target(target.y[rows], target.weight[rows] / np.bincount(rows)[rows])


def _scaled(target: Target, n_subjects: float) -> Target:
    """Priors count in subjects, whatever the scale of the class weights."""
    return Target(target.y, target.weight * n_subjects / target.weight.sum())
