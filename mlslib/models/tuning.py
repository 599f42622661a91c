"""Choosing an estimator's settings by inner cross-validation."""

import time
from collections.abc import Mapping, Sequence
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from mlslib._common import Array, InputError, Split
from mlslib.grouping import balanced_folds, most_folds
from mlslib.models.base import ModalClassifier, Setting, class_index, draw_seed, predicted_index
from mlslib.models.limits import one_of
from mlslib.models.views import Target, Views

CRITERIA = ("balanced_accuracy", "roc_auc", "neg_squared_hinge")
_FEWEST_IN_SAMPLE = 100


class TunedClassifier(ModalClassifier):
    """Base of the estimators that tune themselves. They supply ``_template`` and ``_grid``.

    The setting with the best mean ``scoring`` wins. AUC breaks ties, and then the order of the
    grid. Scaling uses no labels, so it is learned once and shared by the inner folds.

    Attributes
    ----------
    best_params_ : dict
    best_score_ : float
    grid_ : dict
        The values tried for each parameter.
    cv_results_ : dict
        ``params``, and the mean of each criterion over the folds, for every setting.
    tune_time_ : float
        Seconds spent on the search, without the final fit.
    """

    cv: Any
    random_state: Any
    scoring: str = "balanced_accuracy"

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune and fit. Rows that share a value in ``groups`` stay in one fold."""
        one_of(*CRITERIA).check("scoring", self.scoring)
        views, targets = self._prepare(X, y)
        splits = inner_splits(self.cv, views, class_index(targets), groups, self.random_state)
        start = time.perf_counter()
        self.grid_ = {name: list(values) for name, values in self._grid(views).items()}
        settings = expand(self.grid_)
        sample, sampled, splits = _thinned(views, targets, splits, self._most_for_tuning())
        sweep = self._template()._sweep(sample, sampled, settings, splits)
        criteria = validation_criteria(sweep.scores, sampled, splits)
        best = best_setting(criteria, self.scoring)
        self.cv_results_ = {"params": settings, **criteria}
        self.best_params_ = settings[best]
        self.best_score_ = float(criteria[self.scoring][best])
        self.tune_time_ = time.perf_counter() - start
        if sample is views:
            self.rules_ = list(sweep.refit(best))
        else:
            self.rules_ = list(self._template()._with(settings[best])._fit(views, targets))
        return self

    def refit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit from scratch at ``best_params_``, without tuning again."""
        check_is_fitted(self)
        self.rules_ = list(self._template()._with(self.best_params_)._fit(*self._prepare(X, y)))
        return self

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
    grid : dict
        The values to try for each parameter.
    cv : int, splitter or list of splits
    scoring : {"balanced_accuracy", "roc_auc", "neg_squared_hinge"}
    random_state : int or None
        Seeds the inner folds.
    """

    def __init__(
        self,
        estimator: ModalClassifier,
        grid: Mapping[str, Sequence[Any]],
        cv: Any = 5,
        scoring: str = "balanced_accuracy",
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state

    def _prepare(self, X: Any, y: Any) -> tuple[Views, list[Target]]:
        self.estimator_ = self.estimator._with({})
        prepared = self.estimator_._prepare(X, y)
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
    signs = np.column_stack([target.y for target in targets])
    folds = [
        _criteria(fold, labels[test], signs[test], targets[0].weight[test])
        for fold, (_, test) in zip(scores, splits, strict=True)
    ]
    return dict(zip(CRITERIA, np.mean(folds, axis=0), strict=True))


def best_setting(criteria: Mapping[str, Array], scoring: str = "balanced_accuracy") -> int:
    """The position of the winner. Rounding keeps summation order from breaking ties."""
    keys = [-np.round(criteria[name], 10) for name in ("roc_auc", scoring)]
    return int(np.lexsort(keys)[0])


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
    n_positive, n_negative = (signs > 0).sum(axis=0), (signs < 0).sum(axis=0)
    wins = (rankdata(scores, axis=1) * (signs > 0)).sum(axis=1) - n_positive * (n_positive + 1) / 2
    auc = wins / np.maximum(n_positive * n_negative, 1)
    loss = (np.maximum(1 - signs * scores, 0) ** 2).mean(axis=2) @ weight / weight.sum()
    return np.array([np.mean(recall, axis=0), auc.mean(axis=1), -loss])
