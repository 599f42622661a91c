"""The four learners inside ``FusionClassifier``.

Each gives evidence with no intercept, centred on the subjects who have the feature, so that a
missing cell and a typical one both count as zero. All are on the scale of a ±1 target.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, softmax

from mlslib._common import Array, Split
from mlslib.models.anonymity import FEWEST, shares
from mlslib.models.base import warn_unless
from mlslib.models.views import Target, Views
from mlslib.solvers.imls.objective import IMLSData
from mlslib.solvers.imls.path import ReducedProblem
from mlslib.solvers.ridge import block_penalties, solve_ridge
from mlslib.solvers.trees import Growth, Trees, grow_boosted, grow_forest

LEARNERS = ("ridge", "lasso", "forest", "boosting")
# Roughly the log odds for each unit of a ±1 regression.
LOG_ODDS_SCALE = 2.4

_FOREST_TREES = 160
_BOOSTED_TREES, _BOOSTING_RATE = 60, 0.1
_LASSO_RATIOS = np.geomspace(0.7, 0.002, 13)
_LASSO_PATIENCE = 3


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
    """The four learners, fitted to some of the modalities."""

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
    def regression(rows: Array) -> tuple[Array, Array, Array]:
        X, part = ranks.X[rows], target.take(rows)
        centre, root = _centre(X, part.weight), np.sqrt(part.weight)
        y = part.y - _centre(part.y[:, None], part.weight)
        return centre, _centred(X, centre) * root[:, None], y * root

    def fit(centre: Array, X: Array, y: Array) -> Linear:
        return Linear(centre, solve_ridge(X, y, penalty) if len(y) else 0 * centre)

    centre, X, y = regression(np.arange(len(ranks)))
    block = np.arange(ranks.observed.shape[1]).repeat(np.diff(ranks.bounds))
    penalty = block_penalties(X, y, block, target.weight.sum())
    return fit(centre, X, y), _held_out([fit(*regression(a)) for a, _ in folds], ranks.X, folds)


class _LassoPath:
    """A squared-hinge lasso that steps down its path: IMLS's reduced problem on one modality."""

    _KAPPA = 1e3

    def __init__(self, X: Array, target: Target) -> None:
        self.centre = _centre(X, target.weight)
        self.start: Array | None = None
        self.top = 0.0
        if len(np.unique(target.y)) == 2:
            layout = np.ones((len(X), 1), dtype=bool), np.array([0, X.shape[1]])
            data = IMLSData(_centred(X, self.centre), *layout, target.y, target.weight)
            self.problem = ReducedProblem(data)
            self.top = self.problem.alpha_max(self._KAPPA)

    def step(self, ratio: float) -> Linear:
        if self.top < 1e-9:
            return Linear(self.centre, 0 * self.centre)
        path = self.problem.path(self._KAPPA, [ratio * self.top], self.start, tol=1e-2)
        warn_unless(bool(path.converged[0]), "FusionClassifier's lasso", "Scores may be coarse.")
        self.start = np.append(path.coef[0], path.intercept[0])
        return Linear(self.centre, path.coef[0])


def _lasso(X: Array, target: Target, folds: Sequence[Split]) -> tuple[Linear, Array]:
    """Average the path by held-out likelihood, which is steadier than choosing one point."""
    paths = [_LassoPath(X[train], target.take(train)) for train, _ in folds]
    tested = target.take(np.concatenate([test for _, test in folds]))
    scores, losses = [], []
    for k, ratio in enumerate(_LASSO_RATIOS):
        scores.append(_held_out([path.step(ratio) for path in paths], X, folds))
        losses.append(tested.weight @ np.logaddexp(0, -LOG_ODDS_SCALE * tested.y * scores[-1]))
        if k - np.argmin(losses) >= _LASSO_PATIENCE:
            break
    weights = softmax(-np.array(losses) / 2)
    whole = _LassoPath(X, target)
    coefs = [whole.step(ratio).coef for ratio in _LASSO_RATIOS[: len(weights)]]
    return Linear(whole.centre, weights @ coefs), weights @ scores


def _forest(
    X: Array, target: Target, share: Array, folds: Sequence[Split], rng: np.random.Generator
) -> tuple[Trees, Array]:
    """The folds' trees together are the forest, so held-out scores cost nothing extra."""
    # Leaves grow with a large cohort, which bounds the size of the saved model.
    limits = int(2 * X.shape[1] ** 0.5) + 1, 30, max(FEWEST, int(share.sum()) // 500), 0.0
    size = -(-_FOREST_TREES // len(folds))
    parts = [
        grow_forest(X[a], target.y[a], target.weight[a], size, Growth(*limits, share[a]), rng)
        for a, _ in folds
    ]
    return Trees.sum(parts, 1 / len(parts)), _held_out(parts, X, folds)


def _boosting(
    X: Array, target: Target, share: Array, folds: Sequence[Split], rng: np.random.Generator
) -> tuple[Trees, Array]:
    steps, limits = (
        (_BOOSTED_TREES, _BOOSTING_RATE),
        (int(3 * X.shape[1] ** 0.5) + 1, 3, FEWEST, 1.0),
    )
    parts = [
        grow_boosted(X[a], target.y[a], target.weight[a], *steps, Growth(*limits, share[a]), rng)
        for a, _ in folds
    ]
    # Half the log odds is the scale of a ±1 regression.
    return Trees.sum(parts, 0.5 / len(parts)), _held_out(parts, X, folds) / 2


def _held_out(models: Sequence[Linear | Trees], X: Array, folds: Sequence[Split]) -> Array:
    pairs = zip(models, folds, strict=True)
    return np.concatenate([model.predict(X[test]) for model, (_, test) in pairs])


def _centre(X: Array, weight: Array) -> Array:
    """Each column's weighted mean over its observed cells."""
    seen = ~np.isnan(X)
    return weight @ np.where(seen, X, 0) / np.maximum(weight @ seen, 1e-300)


def _centred(X: Array, centre: Array) -> Array:
    return np.where(np.isnan(X), 0, X - centre)
