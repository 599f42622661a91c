"""Choosing an estimator's settings, and then its threshold, by inner cross-validation."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from mlslib._common import Array, InputError, Split, listing
from mlslib.grouping import balanced_folds, most_folds
from mlslib.models.base import (
    ModalClassifier,
    Rule,
    Setting,
    class_index,
    draw_seed,
    predicted_index,
    warn_unless,
)
from mlslib.models.limits import one_of, optional
from mlslib.models.threshold import TARGETS, best_cutoffs
from mlslib.models.views import Target, Views
from mlslib.solvers.svm import SVMDesign

CRITERIA = ("balanced_accuracy", "roc_auc", "neg_squared_hinge")
_FEWEST_IN_SAMPLE = 100

Refit: TypeAlias = Callable[[], Sequence[Rule]]


class TunedClassifier(ModalClassifier):
    """Base of the estimators that tune themselves. They supply ``_template`` and ``_grid``.

    The setting with the best mean ``scoring`` wins. AUC breaks ties, then the squared hinge loss,
    and then the order of the grid. The winner's held-out scores then give the cut-off that is best
    for ``threshold``, and the scores are shifted to put it at zero. Scaling uses no labels, so it
    is learned once and shared by the inner folds.

    Parameters
    ----------
    cv : int, splitter or list of splits
        The inner folds. A number of folds shrinks to what the smallest class allows.
    scoring : {"roc_auc", "balanced_accuracy", "neg_squared_hinge"}
        AUC judges the ranking alone. The other two also judge each setting's own threshold.
    threshold : {"accuracy", "balanced_accuracy"} or None
        The metric that ``predict`` aims at. Accuracy counts subjects by their ``class_weight``.
        None keeps the method's own intercept.

    Attributes
    ----------
    best_params_ : dict
        The winning setting.
    best_score_ : float
        Its mean ``scoring`` over the folds.
    offset_ : ndarray
        What is added to each rule's score.
    cutoffs_ : dict
        For ``"accuracy"`` and ``"balanced_accuracy"``, what to subtract from ``decision_function``
        to get the rule for that metric. It is empty if ``threshold`` is None.
    grid_ : dict
        The values tried for each parameter.
    cv_results_ : dict
        ``params``, and the mean of each criterion over the folds, for every setting tried.
    tune_time_ : float
        Seconds spent on the search, without the final fit.
    """

    cv: Any
    random_state: Any
    scoring: str
    threshold: str | None
    # With metadata routing on, scikit-learn passes the groups on unasked.
    __metadata_request__fit = {"groups": True}

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune and fit. Rows that share a value in ``groups`` stay in one fold."""
        one_of(*CRITERIA).check("scoring", self.scoring)
        optional(one_of(*TARGETS)).check("threshold", self.threshold)
        views, targets = self._prepare(X, y, groups)
        splits = inner_splits(self.cv, views, class_index(targets), groups, self.random_state)
        start = time.perf_counter()
        self.grid_ = {name: list(values) for name, values in self._grid(views).items()}
        settings = expand(self.grid_)
        sample, sampled, folds = _thinned(views, targets, splits, self._most_for_tuning())
        sweep = self._template()._sweep(sample, sampled, settings, folds)
        settings = sweep.tried or settings
        criteria = validation_criteria(sweep.scores, sampled, folds)
        best = best_setting(criteria, self.scoring)
        self.cv_results_ = {"params": settings, **criteria}
        self.best_params_ = settings[best]
        self.best_score_ = float(criteria[self.scoring][best])
        if sample is not views:
            # Scores grow with the number of subjects, so a sample's cut-offs would not carry over.
            sweep, best = self._template()._sweep(views, targets, [settings[best]], splits), 0
        self._cut([fold[[best]] for fold in sweep.scores], targets, splits)
        self.tune_time_ = time.perf_counter() - start
        self.rules_ = self._final(views, targets, partial(sweep.refit, best))
        return self

    def refit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit from scratch at ``best_params_`` and ``offset_``, without tuning again."""
        check_is_fitted(self)
        if not np.isin(self.classes_, y).all() or not np.isin(y, self.classes_).all():
            raise InputError(f"refit needs the classes that were tuned: {listing(self.classes_)}.")
        self.rules_ = self._final(*self._prepare(X, y, groups))
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Scores: positive for ``classes_[1]``, or one column for each of more than two classes."""
        # A model from a format 1 file has no offset.
        return super().decision_function(X) + getattr(self, "offset_", 0.0)

    def _cut(self, scores: list[Array], targets: Sequence[Target], splits: list[Split]) -> None:
        self.offset_, self.cutoffs_ = np.zeros(len(targets)), {}
        if self.threshold is not None:
            labels = class_index(targets)
            weights = np.bincount(labels, targets[0].weight) / np.bincount(labels)
            scores, rows = _with_every_class(scores, splits, labels)
            cutoffs = best_cutoffs([s[0] for s in scores], [labels[r] for r in rows], weights)
            self.offset_ -= cutoffs[TARGETS.index(self.threshold)]
            self.cutoffs_ = dict(zip(TARGETS, cutoffs + self.offset_, strict=True))

    def _final(
        self, views: Views, targets: Sequence[Target], reuse: Refit | None = None
    ) -> list[Rule]:
        """The rules at ``best_params_``. ``reuse`` gives them from a sweep of the same subjects."""
        return list(
            reuse() if reuse else self._template()._with(self.best_params_)._fit(views, targets)
        )

    def _most_for_tuning(self) -> int | None:
        """A costly method can compare its settings on a sample of about this many subjects."""
        return None

    def _template(self) -> ModalClassifier:
        raise NotImplementedError

    def _grid(self, views: Views) -> Mapping[str, Sequence[Any]]:
        raise NotImplementedError


class Tuned(TunedClassifier):
    """Tune any of this library's estimators over a grid, sharing the work that it can share.

    Parameters
    ----------
    estimator : ModalClassifier
        The method, with the parameters that are not tuned already set.
    grid : dict
        The values to try for each parameter.

    Examples
    --------
    >>> from mlslib import HLRR, load_cohort
    >>> from mlslib.models.tuning import Tuned
    >>> cohort = load_cohort("craig-schapiro")
    >>> search = Tuned(HLRR(features="raw"), {"C": [0.01, 1]}).fit(cohort.X, cohort.y)
    >>> search.best_params_
    {'C': 1}
    """

    def __init__(
        self,
        estimator: ModalClassifier,
        grid: Mapping[str, Sequence[Any]],
        cv: Any = 5,
        scoring: str = "roc_auc",
        random_state: Any = 0,
        threshold: str | None = "accuracy",
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state
        self.threshold = threshold

    def _prepare(self, X: Any, y: Any, groups: Any = None) -> tuple[Views, list[Target]]:
        self.estimator_ = self.estimator._with({})
        prepared = self.estimator_._prepare(X, y, groups)
        self.__dict__.pop("feature_names_in_", None)
        for name, learned in vars(self.estimator_).items():
            if name.endswith("_"):
                setattr(self, name, learned)
        return prepared

    def _usable(self, views: Views, X: Any) -> Views:
        return self.estimator_._usable(views, X)

    def _template(self) -> ModalClassifier:
        return self.estimator

    def _grid(self, views: Views) -> Mapping[str, Sequence[Any]]:
        return self.grid


def expand(grid: Mapping[str, Sequence[Any]]) -> list[Setting]:
    """Every combination of a grid, with the last parameter changing fastest."""
    if empty := [name for name, values in grid.items() if not len(values)]:
        raise InputError(f"The grid has no values for {empty[0]!r}.")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def shared_settings(settings: Sequence[Setting], *along: str) -> list[tuple[Setting, list[int]]]:
    """Collect settings that differ only in the parameters ``along``, with their positions."""
    found: dict[str, tuple[Setting, list[int]]] = {}
    for k, setting in enumerate(settings):
        rest = {name: value for name, value in setting.items() if name not in along}
        found.setdefault(repr(rest), (rest, []))[1].append(k)
    return list(found.values())


def sweep_costs(
    features: Array, targets: Sequence[Target], costs: Sequence[float], splits: Sequence[Split]
) -> list[Array]:
    """For each split, a linear SVM's scores of shape (costs, held-out subjects, targets)."""
    design, scores = SVMDesign(features), []
    for train, test in splits:
        uses = np.bincount(train, minlength=len(features))
        paths = [design.path(target.y, uses * target.weight, costs) for target in targets]
        warn_unless(all(path.converged for path in paths), "The linear SVM", "Lower its cost.")
        scores.append(np.dstack([(features[test] @ p.coef.T + p.intercept).T for p in paths]))
    return scores


def inner_splits(
    cv: Any, views: Views, labels: Array, groups: Any, random_state: Any
) -> list[Split]:
    """The folds for tuning. A number of folds shrinks to what the smallest class allows."""
    check_consistent_length(labels, groups)
    if not isinstance(cv, Integral):
        splits = check_cv(cv, labels, classifier=True).split(views.X, labels, groups)
        rows = np.arange(len(labels))
        return [(rows[train], rows[test]) for train, test in splits]
    if int(cv) < 2:
        raise InputError(f"cv must be at least 2, not {cv}.")
    n_folds = min(int(cv), most_folds(labels, views.observed, groups))
    if n_folds < 2:
        # A class of one cannot be held out, so the training fit is all there is to go on.
        return [(np.arange(len(labels)),) * 2]
    seed = draw_seed(random_state)
    return balanced_folds(labels, views.observed, n_folds, seed, groups)


def validation_criteria(
    scores: Sequence[Array], targets: Sequence[Target], splits: Sequence[Split]
) -> dict[str, Array]:
    """Each criterion for each setting, averaged over the folds."""
    labels = class_index(targets)
    scores, rows = _with_every_class(scores, splits, labels)
    signs = np.column_stack([target.y for target in targets])
    folds = [
        _criteria(fold, labels[test], signs[test], targets[0].weight[test])
        for fold, test in zip(scores, rows, strict=True)
    ]
    return dict(zip(CRITERIA, np.mean(folds, axis=0), strict=True))


def best_setting(criteria: Mapping[str, Array], scoring: str) -> int:
    """The position of the winner. Rounding keeps summation order from breaking ties."""
    keys = [-np.round(criteria[name], 10) for name in ("neg_squared_hinge", "roc_auc", scoring)]
    return int(np.lexsort(keys)[0])


def _with_every_class(
    scores: Sequence[Array], splits: Sequence[Split], labels: Array
) -> tuple[list[Array], list[Array]]:
    """The scores and rows of the folds that can be ranked. If none can, they are pooled as one."""
    rows = [test for _, test in splits]
    if whole := [k for k, test in enumerate(rows) if np.isin(labels, labels[test]).all()]:
        return [scores[k] for k in whole], [rows[k] for k in whole]
    return [np.concatenate(scores, axis=1)], [np.concatenate(rows)]


def _thinned(
    views: Views, targets: Sequence[Target], splits: list[Split], most: int | None
) -> tuple[Views, Sequence[Target], list[Split]]:
    """A seeded sample of the subjects, in the same folds."""
    if most is None or len(views) <= most:
        return views, targets, splits
    labels, rng = class_index(targets), np.random.default_rng(0)
    # Thinning the classes alike keeps the threshold, so a rare class limits it for all.
    share = max(most / len(views), _FEWEST_IN_SAMPLE / np.bincount(labels).min())
    kept = rng.random(len(views)) < share
    position, rows = np.cumsum(kept) - 1, np.flatnonzero(kept)
    thin = [(position[train[kept[train]]], position[test[kept[test]]]) for train, test in splits]
    usable = [(train, test) for train, test in thin if len(test)]
    if share >= 1 or not usable:
        return views, targets, splits
    return views.take(rows), [target.take(rows) for target in targets], usable


def _criteria(scores: Array, labels: Array, signs: Array, weight: Array) -> Array:
    correct = predicted_index(scores) == labels
    recall = [correct[:, labels == label].mean(axis=1) for label in np.unique(labels)]
    auc = [[_auc(*pair) for pair in zip(setting.T, signs.T > 0, strict=True)] for setting in scores]
    loss = (np.maximum(1 - signs * scores, 0) ** 2).mean(axis=2) @ weight / weight.sum()
    return np.array([np.mean(recall, axis=0), np.mean(auc, axis=1), -loss])


def _auc(scores: Array, is_positive: Array) -> float:
    """The share of pairs in the right order. A tie counts half."""
    high, low = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    twice = (low.searchsorted(high, "left") + low.searchsorted(high, "right")).sum()
    return twice / max(2 * len(high) * len(low), 1)
