"""The four learners inside ``FusionClassifier``.

Each gives evidence with no intercept, centred on the subjects who have the feature, so that a
missing cell and a typical one both count as zero. All are on the scale of a ±1 target.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, softmax
from sklearn.linear_model import enet_path

from mlslib._common import Array, Split
from mlslib.models.anonymity import FEWEST, shares
from mlslib.models.views import Target, Views
from mlslib.solvers.ridge import block_penalties, solve_ridge
from mlslib.solvers.trees import Growth, Trees, grow_boosted, grow_forest

# Each learner's share of the weight before any is fitted. Ridge is the safest in a small cohort.
LEARNERS = {"ridge": 0.4, "lasso": 0.16, "forest": 0.22, "boosting": 0.22}
# Roughly the log odds for each unit of a ±1 regression.
LOG_ODDS_SCALE = 2.4

_FOREST_TREES = 180
_BOOSTING_STEPS, _BOOSTING_DAMPING = (60, 0.12), 2.0
_SCREENING_STEPS = -0.8, 0.0, 0.8
_LASSO_RATIOS, _L1_SHARE = np.geomspace(0.7, 0.02, 9), 0.5


@dataclass(frozen=True)
class Ranks:
    """Maps each feature to standardised normal scores, linearly between its knots."""

    knots: Array
    scores: Array

    @classmethod
    def fit(cls, X: Array) -> Self:
        """Learn the map from pooled values. Each pool is a knot, at its middle rank."""
        pools = [np.unique(column[~np.isnan(column)], return_counts=True) for column in X.T]
        knots, scores = np.zeros((2, X.shape[1], max(1, *(len(sizes) for _, sizes in pools))))
        for j, (values, sizes) in enumerate(pools):
            if len(values) > 1:
                normal = ndtri((sizes.cumsum() - sizes / 2) / sizes.sum())
                padded = np.arange(knots.shape[1]).clip(max=len(values) - 1)
                knots[j], scores[j] = values[padded], normal[padded] / normal.repeat(sizes).std()
        return cls(knots, scores)

    def inputs(self, views: Views) -> tuple[Views, Views]:
        """The values, held between the outer knots, and their normal scores. Gaps are NaN."""
        values = np.where(views.mask, views.X, np.nan).clip(self.knots[:, 0], self.knots[:, -1])
        ranks = np.column_stack(list(map(np.interp, values.T, self.knots, self.scores)))
        return replace(views, X=values), replace(views, X=ranks)


@dataclass(frozen=True)
class Linear:
    """The score (x − centre)·coef, over the cells that are observed."""

    centre: Array
    coef: Array

    def predict(self, X: Array) -> Array:
        """One score for each row."""
        return _centred(X, self.centre) @ self.coef


@dataclass(frozen=True)
class Panel:
    """The four learners, fitted to some of the modalities. Only ``lasso`` reads plain values."""

    modalities: tuple[int, ...]
    ridge: Linear
    lasso: Linear
    forest: Trees
    boosting: Trees

    def evidence(self, values: Views, ranks: Views) -> Array:
        """Subjects × learners; zero for a subject with none of the modalities."""
        rows = np.flatnonzero(values.observed[:, self.modalities].any(axis=1))
        cells = np.ix_(rows, values.columns(self.modalities))
        found = np.zeros((len(values), len(LEARNERS)))
        for k, name in enumerate(LEARNERS):
            source = values if name == "lasso" else ranks
            found[rows, k] = getattr(self, name).predict(source.X[cells])
        return found


def fit_panel(
    modalities: tuple[int, ...],
    values: Views,
    ranks: Views,
    target: Target,
    people: Array,
    splits: Sequence[Split],
    rng: np.random.Generator,
) -> tuple[Panel, Array]:
    """Fit to everyone with any of the modalities, and give evidence for the held-out subjects.

    The evidence has a row for each held-out subject of each split in turn.
    """
    has = np.asarray(values.observed[:, modalities].any(axis=1))
    position = np.cumsum(has) - 1
    folds = [(position[train[has[train]]], position[test[has[test]]]) for train, test in splits]
    values, ranks = (views.select(modalities).take(has) for views in (values, ranks))
    target, share = target.take(has), shares(people[has])
    ridge, by_ridge = _ridge(ranks, target, folds)
    lasso, by_lasso = _lasso(values.X, target, folds)
    forest, by_forest = _forest(ranks.X, target, share, folds, rng)
    boosting, by_boosting = _boosting(ranks.X, target, share, folds, rng)
    scored = np.concatenate([has[test] for _, test in splits])
    held_out = np.zeros((len(scored), len(LEARNERS)))
    held_out[scored] = np.column_stack([by_ridge, by_lasso, by_forest, by_boosting])
    return Panel(modalities, ridge, lasso, forest, boosting), held_out


def _ridge(ranks: Views, target: Target, folds: Sequence[Split]) -> tuple[Linear, Array]:
    def fit(centre: Array, X: Array, y: Array) -> Linear:
        return Linear(centre, solve_ridge(X, y, penalty) if len(y) else 0 * centre)

    centre, X, y = _regression(ranks.X, target)
    block = np.arange(ranks.observed.shape[1]).repeat(np.diff(ranks.bounds))
    penalty = block_penalties(X, y, block, target.weight.sum())
    parts = [fit(*_regression(ranks.X[a], target.take(a))) for a, _ in folds]
    return fit(centre, X, y), _held_out(parts, ranks.X, folds)


def _lasso(X: Array, target: Target, folds: Sequence[Split]) -> tuple[Linear, Array]:
    """Average the path by held-out likelihood, which is steadier than choosing one point."""
    scores = _held_out([_lasso_path(X[a], target.take(a)) for a, _ in folds], X, folds)
    tested = target.take(np.concatenate([test for _, test in folds]))
    losses = tested.weight @ np.logaddexp(0, -LOG_ODDS_SCALE * tested.y[:, None] * scores)
    weights, whole = softmax(-losses / 2), _lasso_path(X, target)
    return Linear(whole.centre, whole.coef @ weights), scores @ weights


def _lasso_path(X: Array, target: Target) -> Linear:
    """An elastic net with a column of coefficients for each penalty, from the sparsest down."""
    centre, X, y = _regression(X, target)
    top = np.abs(y @ X).max() / max(len(y), 1) / _L1_SHARE
    if top < 1e-9:
        return Linear(centre, np.zeros((len(centre), len(_LASSO_RATIOS))))
    alphas = top * _LASSO_RATIOS
    # Near copies of a column, such as a region's area and volume, take many sweeps to settle.
    stop = {"tol": 1e-2, "max_iter": 10_000}
    path = enet_path(X, y, l1_ratio=_L1_SHARE, alphas=alphas, random_state=0, **stop)
    return Linear(centre, path[1])


def _regression(X: Array, target: Target) -> tuple[Array, Array, Array]:
    """The columns' centres, and X and y centred and scaled for weighted least squares."""
    centre, root = _centre(X, target.weight), np.sqrt(target.weight)
    y = target.y - _centre(target.y[:, None], target.weight)
    return centre, _centred(X, centre) * root[:, None], y * root


def _forest(
    X: Array, target: Target, share: Array, folds: Sequence[Split], rng: np.random.Generator
) -> tuple[Trees, Array]:
    """The folds' trees together are the forest, so held-out scores cost nothing extra."""
    # Leaves grow with a large cohort, which bounds the size of the saved model.
    limits = int(X.shape[1] ** 0.5) + 2, 30, max(FEWEST, int(share.sum()) // 500), 0.0
    size, urn = -(-_FOREST_TREES // len(folds)), np.arange(X.shape[1])
    parts = [
        grow_forest(X[a], target.y[a], target.weight[a], size, Growth(*limits, share[a], urn), rng)
        for a, _ in folds
    ]
    return Trees.sum(parts, 1 / len(parts)), _held_out(parts, X, folds)


def _boosting(
    X: Array, target: Target, share: Array, folds: Sequence[Split], rng: np.random.Generator
) -> tuple[Trees, Array]:
    """Each fold screens the features on its own training subjects."""
    parts, n_tried = [], int(3 * X.shape[1] ** 0.5) + 1
    for train, _ in folds:
        own, part = X[train], target.take(train)
        growth = Growth(n_tried, 3, FEWEST, _BOOSTING_DAMPING, share[train], screened(own, part))
        parts.append(grow_boosted(own, part.y, part.weight, *_BOOSTING_STEPS, growth, rng))
    # Half the log odds is the scale of a ±1 regression.
    return Trees.sum(parts, 0.5 / len(parts)), _held_out(parts, X, folds) / 2


def screened(ranks: Array, target: Target) -> Array:
    """An urn that holds each feature in proportion to (z² + ½)³, and at least once.

    z is the feature's largest score statistic, for a trend or for a step at one of three normal
    scores. Drawn evenly, a few strong features among thousands would hardly ever be tried.
    """
    seen, weight, signed = ~np.isnan(ranks), target.weight, target.weight * target.y
    total, balance, strength = weight @ seen + 1e-9, signed @ seen, np.zeros(ranks.shape[1])
    scale = weight @ weight / (weight.sum() + 1e-9)
    for X in (np.where(seen, ranks, 0), *(1.0 * (ranks > step) for step in _SCREENING_STEPS)):
        mean = weight @ X / total
        variance = scale * (weight @ X**2 - total * mean**2)
        strength = np.maximum(strength, (signed @ X - balance * mean) ** 2 / (variance + 1e-6))
    odds = (strength + 0.5) ** 3
    return np.arange(len(odds)).repeat(1 + (10 * odds / odds.mean() + 1e-6).astype(int))


def _held_out(models: Sequence[Linear | Trees], X: Array, folds: Sequence[Split]) -> Array:
    pairs = zip(models, folds, strict=True)
    return np.concatenate([model.predict(X[test]) for model, (_, test) in pairs])


def _centre(X: Array, weight: Array) -> Array:
    """Each column's weighted mean over its observed cells."""
    seen = ~np.isnan(X)
    return weight @ np.where(seen, X, 0) / np.maximum(weight @ seen, 1e-300)


def _centred(X: Array, centre: Array) -> Array:
    return np.where(np.isnan(X), 0, X - centre)
