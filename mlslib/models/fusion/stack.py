"""Weigh learners by their held-out evidence, among subjects whose gaps are made uninformative."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from mlslib._common import Array
from mlslib.grouping import exact_groups
from mlslib.models.base import warn_unless
from mlslib.models.fusion.learners import LEARNERS, LOG_ODDS_SCALE
from mlslib.models.views import Target

# Precisions of the priors: on differences between the weights, on their common level, on a
# pattern's departure from them, and on the log odds ratio of having a modality.
_DIFFERENCE, _LEVEL, _PATTERN, _GAP = 1.5, 10.0, 30.0, 1.0
# The same for the mixing of classes: on its common scale, and on each departure from it.
_SCALE, _MIXING = 3.0, 30.0


@dataclass(frozen=True)
class Stack:
    """Non-negative weights for the learners. The offset is the same for every pattern.

    Row k of ``weights`` is for ``patterns[k]``, and ``shared`` is for any other pattern. Row m of
    ``shifts`` moves the zero of modality m's evidence to halfway between the classes.
    """

    shifts: Array
    shared: Array
    offset: float
    patterns: Array
    weights: Array

    @classmethod
    def fit(cls, panels: Sequence[Array], observed: Array, target: Target) -> Self:
        """Logistic regression on the panels' held-out evidence, shrunk towards fixed weights.

        Each pattern with both classes is then fitted again, shrunk towards the shared weights.
        """
        shifts = _shifts(panels, observed, target)
        evidence = _side_by_side(panels) + observed @ shifts
        size = evidence.shape[1]
        usual = np.resize(list(LEARNERS.values()), size)
        start = np.append(LOG_ODDS_SCALE * usual / usual.sum(), 0)
        precision = np.eye(size + 1) * _DIFFERENCE
        precision[:size, :size] += (_LEVEL - _DIFFERENCE) * np.outer(usual, usual) / (usual @ usual)
        slopes, level = gap_model(observed, target)
        even = _overlap(target, expit(observed @ slopes + level))
        found = logistic(_with_ones(evidence), even, start, precision, n_positive=size)
        shared, offset = found[:-1], float(found[-1])
        moved = offset * np.outer(_owed(panels, observed), shared) / (shared @ shared + 0.01)
        shifts, evidence = shifts + moved, evidence + observed @ moved
        offset -= float(moved.sum(axis=0) @ shared)

        groups = [g.members for g in exact_groups(observed) if np.ptp(target.y[g.members])]
        weights = np.zeros((len(groups), size))
        for own, rows in zip(weights, groups, strict=True):
            even = balanced(target.take(rows))
            own[:] = logistic(evidence[rows], even, shared, _PATTERN * np.eye(size), size, offset)
        return cls(shifts, shared, offset, observed[[rows[0] for rows in groups]], weights)

    def log_odds(self, panels: Sequence[Array], observed: Array) -> Array:
        """The log odds, if both classes were equally common."""
        weights = np.tile(self.shared, (len(observed), 1))
        for pattern, own in zip(self.patterns, self.weights, strict=True):
            weights[(observed == pattern).all(axis=1)] = own
        evidence = _side_by_side(panels) + observed @ self.shifts
        return (weights * evidence).sum(axis=1) + self.offset


def cross_fitted(panels: Sequence[Array], observed: Array, target: Target, folds: Array) -> Array:
    """Each fold's evidence from a stack fitted to the others: a stack flatters its own subjects."""
    found = np.zeros(len(folds))
    for fold in np.unique(folds):
        test = folds == fold
        train = ~test if len(np.unique(target.y[~test])) == 2 else np.ones_like(test)
        stack = Stack.fit([own[train] for own in panels], observed[train], target.take(train))
        found[test] = stack.log_odds([own[test] for own in panels], observed[test]) - stack.offset
    return found


def gap_model(observed: Array, target: Target) -> tuple[Array, float]:
    """The log odds of the +1 class from availability alone: a slope per modality, and a level."""
    precision = np.diag([*[_GAP] * observed.shape[1], 0])
    found = logistic(_with_ones(observed), target, np.zeros(len(precision)), precision)
    return found[:-1], float(found[-1])


def mixing(evidence: Array, observed: Array, targets: Sequence[Target]) -> Array:
    """Turn each class's evidence against the rest, e, into P(class) = softmax(e·A + b).

    Merely normalising such log odds is too cautious, and more so with more classes. A is fitted by
    multinomial regression, shrunk towards a multiple of the identity near (K − 1)/K. Overlap
    weights make the classes equally common, whatever ``observed`` is. The result is A, with b as
    a last row.
    """
    k, Y = len(targets), np.column_stack([target.y > 0 for target in targets])
    gaps = [gap_model(observed, target) for target in targets]
    rarity = 1 / np.column_stack([expit(observed @ slopes + level) for slopes, level in gaps])
    weight = k * targets[0].weight * rarity[Y] / rarity.sum(axis=1)
    X, eye = _with_ones(evidence), np.eye(k + 1, k)
    start = eye * (k - 1) / k

    def objective(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(k + 1, k)
        log_p, common = log_softmax(X @ (start + change), axis=1), eye * np.trace(change) / k
        pull = np.append(np.full(k, _MIXING), 1)[:, None] * (change - common) + _SCALE * common / k
        loss = (pull * change).sum() / 2 - weight @ (Y * log_p).sum(axis=1)
        return loss, (pull + X.T @ (weight[:, None] * (np.exp(log_p) - Y))).ravel()

    return start + _minimum(objective, np.zeros(start.size)).reshape(start.shape)


def prevalence(target: Target) -> float:
    """The weighted share of the +1 class."""
    return float(np.average(target.y > 0, weights=target.weight))


def balanced(target: Target) -> Target:
    """Weights under which the two classes weigh the same."""
    return _overlap(target, prevalence(target))


def logistic(
    X: Array,
    target: Target,
    mean: Array,
    precision: Array,
    n_positive: int = 0,
    offset: float = 0.0,
) -> Array:
    """Minimise Σ_i weight_i log(1 + exp(−y_i(x_i·w + offset))) + ½(w − mean)ᵀ precision (w − mean).

    The first ``n_positive`` entries of w may not be negative.
    """

    def objective(w: Array) -> tuple[float, Array]:
        margin, pull = target.y * (X @ w + offset), precision @ (w - mean)
        loss = target.weight @ np.logaddexp(0, -margin) + pull @ (w - mean) / 2
        return loss, pull - (target.weight * target.y * expit(-margin)) @ X

    bounds = [(0 if k < n_positive else None, None) for k in range(len(mean))]
    return _minimum(objective, mean, bounds)


def _minimum(objective: Any, start: Array, bounds: Any = None) -> Array:
    result = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-13}
    )
    warn_unless(result.status != 1, "FusionClassifier's weighting", "Scores may be coarse.")
    return result.x


def _overlap(target: Target, chance: Array | float) -> Target:
    """Weigh each subject by the chance of the other class (Li, Morgan and Zaslavsky 2018).

    Whatever ``chance`` was fitted to then says nothing about the class. The factor of two leaves
    balanced classes as they are, and subjects whose class was certain count for nothing.
    """
    return Target(target.y, 2 * target.weight * np.abs((target.y > 0) - chance))


def _side_by_side(panels: Sequence[Array]) -> Array:
    """The joint panel's columns, and then the sum of the single modalities' columns."""
    joint, *single = panels
    return np.hstack([joint, np.sum(single, axis=0)]) if single else joint


def _shifts(panels: Sequence[Array], observed: Array, target: Target) -> Array:
    """Modalities × columns. The joint learners move as far as they follow the single ones."""
    joint, *single = panels
    if not single:
        return np.zeros((1, joint.shape[1]))
    pairs = zip(single, observed.T, strict=True)
    shifts = np.array([_shift(evidence[has], target.take(has)) for evidence, has in pairs])
    total = np.sum(single, axis=0)
    follows = (joint * total).sum(axis=0) / np.maximum((total**2).sum(axis=0), 1e-300)
    return np.hstack([shifts * follows.clip(0, 1), shifts])


def _shift(evidence: Array, target: Target) -> Array:
    """(prevalence − ½) × the difference between the classes' mean evidence.

    Learners centre on those who have the modality, and if these are mostly patients, a typical
    patient would score zero. The difference is shrunk, to nothing within two standard errors,
    since shifting by noise would give the gaps away.
    """
    sides = [evidence[target.y == side] for side in (1, -1)]
    if min(map(len, sides)) < 2:
        return np.zeros(evidence.shape[1])
    difference = np.maximum(sides[0].mean(axis=0) - sides[1].mean(axis=0), 1e-12)
    variance = evidence.var(axis=0) * sum(1 / len(side) for side in sides)
    return (prevalence(target) - 0.5) * np.maximum(difference - 4 * variance / difference, 0)


def _owed(panels: Sequence[Array], observed: Array) -> Array:
    """The share of the offset that goes with each modality: its share of the evidence's variance.

    The offset corrects for lopsided evidence, and would swamp a new subject who has little. Only
    modalities that everyone had in training take any, since the others would give the gaps away.
    """
    variance = np.array([own.sum(axis=1).var() for own in panels[1:]] or [0.0])
    return observed.all(axis=0) * variance / max(variance.sum(), 1e-300)


def _with_ones(X: Array) -> Array:
    return np.column_stack([X, np.ones(len(X))])
