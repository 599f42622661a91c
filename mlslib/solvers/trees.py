"""Randomised trees that learn nothing from which cells are missing.

A split is chosen, and its two steps are estimated, among the subjects whose feature is observed::

    step(side) = Σ_side r_i / Σ_side h_i − Σ_both r_i / Σ_both h_i

Here r is the weighted residual and h its curvature. The steps average to zero over those subjects,
so having a feature is no evidence in itself. A subject without it takes no step, and follows one
side at random in training and both sides, in proportion, in prediction. With nothing missing the
steps add up to ordinary leaf means, less the root's, as in the extra-trees of Geurts et al. (2006).

The trees of scikit-learn cannot serve here: they send all missing values to one side of a split,
which is exactly learning from them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from mlslib._common import Array
from mlslib.solvers.kernel import kernel

_PARTNER_DRAWS = 8
_SUBSAMPLE = 0.7
_MULTIPLIER, _MODULUS = 48271, 2**31 - 1
# Only other kernels call these, so the wrapper for Python need not be compiled.
_inner = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Growth(NamedTuple):
    """Features tried at a node, the limits on a tree's size, and the curvature added to a split.

    ``min_leaf`` counts people: ``person_share`` is the part of a person that each row is. Features
    are drawn from ``urn``, so one that is in it twice is tried twice as often.
    """

    n_tried: int
    depth: int
    min_leaf: int
    damping: float
    person_share: Array
    urn: Array


@dataclass(frozen=True)
class Trees:
    """A sum of trees, with their nodes in one table.

    Attributes
    ----------
    roots : ndarray of shape (n_trees,)
    links : ndarray of shape (n_nodes, 2)
        The feature, or −1 in a leaf, and how many rows further on the low child is. The high
        child follows it.
    splits : ndarray of shape (n_nodes, 3)
        The cut, the share of weight at or below it, and the low step minus the high step.
    """

    roots: Array
    links: Array
    splits: Array

    @classmethod
    def sum(cls, parts: Sequence["Trees"], scale: float) -> Self:
        """The sum of these, times ``scale``."""
        starts = np.cumsum([0, *(len(part.links) for part in parts[:-1])])
        return cls(
            np.concatenate([part.roots + start for part, start in zip(parts, starts, strict=True)]),
            np.vstack([part.links for part in parts]),
            np.vstack([part.splits for part in parts]) * np.array([1, 1, scale], dtype=np.float32),
        )

    def predict(self, X: Array) -> Array:
        """The sum of each row's steps. ``X`` has NaN for anything missing."""
        total, pending = np.zeros(len(X)), np.empty((len(self.links), 2))
        _walk(np.ascontiguousarray(X), self.roots, self.links, self.splits, pending, total)
        return total


def grow_forest(
    X: Array, y: Array, weight: Array, n_trees: int, growth: Growth, rng: np.random.Generator
) -> Trees:
    """The mean of independent trees, each fitted to ``y`` by weighted least squares."""
    Xt = np.ascontiguousarray(X.T)
    trees = [_tree(Xt, np.arange(len(y)), weight * y, weight, growth, rng) for _ in range(n_trees)]
    return Trees.sum(trees, 1 / n_trees)


def grow_boosted(
    X: Array,
    y: Array,
    weight: Array,
    n_trees: int,
    rate: float,
    growth: Growth,
    rng: np.random.Generator,
) -> Trees:
    """Newton steps of size ``rate`` on Σ_i weight_i log(1 + exp(−y_i f_i)), for ``y`` of ±1."""
    X, Xt = np.ascontiguousarray(X), np.ascontiguousarray(X.T)
    log_odds, trees = np.zeros(len(y)), []
    for _ in range(n_trees):
        p = expit(log_odds)
        rows = np.flatnonzero(rng.random(len(y)) < _SUBSAMPLE)
        residual, curvature = weight * ((y > 0) - p), weight * (p * (1 - p) + 1e-9)
        trees.append(_tree(Xt, rows, residual, curvature, growth, rng))
        log_odds += rate * trees[-1].predict(X)
    return Trees.sum(trees, rate)


def _tree(
    Xt: Array, rows: Array, r: Array, h: Array, growth: Growth, rng: np.random.Generator
) -> Trees:
    """The kernels allocate nothing and draw their own numbers, so that they compile quickly."""
    links = np.full((2 * len(rows) + 1, 2), -1, dtype=np.int32)
    splits = np.zeros((len(links), 3), dtype=np.float32)
    spans = np.zeros((len(links), 3), dtype=np.int64)
    size = _grow(Xt, rows, r, h, growth, rng.integers(1, _MODULUS, 1), links, splits, spans)
    return Trees(np.zeros(1, dtype=np.int64), links[:size], splits[:size])


@kernel()
def _grow(
    Xt: Array,
    rows: Array,
    r: Array,
    h: Array,
    growth: Growth,
    seed: Array,
    links: Array,
    splits: Array,
    spans: Array,
) -> int:
    """Grow breadth first, and count the nodes. Reorders ``rows``, and takes the steps out of ``r``.

    A row of ``spans`` is where a node's members start and stop in ``rows``, and its depth.
    """
    spans[0, 1], node, size = len(rows), -1, 1
    while node + 1 < size:
        node += 1
        first, last, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        members = rows[first:last]
        if depth == growth.depth or len(members) < 2 * growth.min_leaf or _pure(members, r, h):
            continue
        feature, cut, share, gap = _best_split(Xt, members, r, h, growth, seed)
        if feature < 0:
            continue
        middle = first + _partition(Xt[feature], members, r, h, cut, share, gap, seed)
        links[node, 0], links[node, 1] = feature, size - node
        splits[node, 0], splits[node, 1], splits[node, 2] = cut, share, gap
        spans[size, 0], spans[size, 1], spans[size, 2] = first, middle, depth + 1
        spans[size + 1, 0], spans[size + 1, 1], spans[size + 1, 2] = middle, last, depth + 1
        size += 2
    return size


@_inner
def _uniform(seed: Array) -> float:
    """The next number in (0, 1) from Park and Miller's generator."""
    seed[0] = seed[0] * _MULTIPLIER % _MODULUS
    return seed[0] / _MODULUS


@_inner
def _pure(rows: Array, r: Array, h: Array) -> bool:
    first = r[rows[0]] / h[rows[0]]
    for i in rows:  # noqa: SIM110 (Numba compiles no generator)
        if abs(r[i] - first * h[i]) > 1e-9 * h[i]:
            return False
    return True


@_inner
def _best_split(
    Xt: Array, rows: Array, r: Array, h: Array, growth: Growth, seed: Array
) -> tuple[int, float, float, float]:
    """The best of one random cut in each of a few random features."""
    best_gain, best, n = 0.0, (-1, 0.0, 0.0, 0.0), growth.person_share
    for _ in range(growth.n_tried):
        feature = growth.urn[int(_uniform(seed) * len(growth.urn))]
        x = Xt[feature]
        cut = _random_cut(x, rows, seed)
        if np.isnan(cut):
            continue
        n_low = n_high = r_low = r_high = h_low = h_high = 0.0
        for i in rows:
            # NaN is on neither side. Multiplying avoids a branch that cannot be predicted.
            low, high = 1.0 * (x[i] <= cut), 1.0 * (x[i] > cut)
            n_low, r_low, h_low = n_low + low * n[i], r_low + low * r[i], h_low + low * h[i]
            n_high, r_high = n_high + high * n[i], r_high + high * r[i]
            h_high += high * h[i]
        if min(n_low, n_high) < growth.min_leaf - 1e-9:
            continue
        share = h_low / (h_low + h_high)
        excess = r_low - share * (r_low + r_high)
        gap = excess / (share * h_high + growth.damping)
        # Ties are common in small nodes, and rounding must not be what breaks them.
        if excess * gap > best_gain * (1 + 1e-9) + 1e-12:
            best_gain, best = excess * gap, (feature, cut, share, gap)
    return best


@_inner
def _random_cut(x: Array, rows: Array, seed: Array) -> float:
    """A point between the values of two random subjects, or NaN if a few draws find no two."""
    a = np.nan
    for _ in range(_PARTNER_DRAWS + 1):
        b = x[rows[int(_uniform(seed) * len(rows))]]
        if a < b or b < a:
            return np.float64(np.float32(a + (b - a) * _uniform(seed)))
        if np.isnan(a):
            a = b
    return np.nan


@_inner
def _partition(
    x: Array,
    rows: Array,
    r: Array,
    h: Array,
    cut: float,
    share: float,
    gap: float,
    seed: Array,
) -> int:
    """Move the low side to the front of ``rows``, and return its size."""
    n_low = 0
    for position in range(len(rows)):
        i = rows[position]
        if np.isnan(x[i]):
            low = _uniform(seed) < share
        else:
            low = x[i] <= cut
            r[i] -= h[i] * gap * (low - share)
        if low:
            rows[position], rows[n_low] = rows[n_low], i
            n_low += 1
    return n_low


@kernel()
def _walk(
    X: Array, roots: Array, links: Array, splits: Array, pending: Array, total: Array
) -> None:
    """Add each row's steps to ``total``. ``pending`` holds the branches that gaps leave open."""
    for root in roots:
        for i in range(len(X)):
            node, mass, n_open = root, 1.0, 0
            while links[node, 0] >= 0 or n_open:
                if links[node, 0] < 0:
                    n_open -= 1
                    node, mass = int(pending[n_open, 0]), pending[n_open, 1]
                    continue
                x, share = X[i, links[node, 0]], np.float64(splits[node, 1])
                low_child = node + links[node, 1]
                if np.isnan(x):
                    pending[n_open, 0], pending[n_open, 1] = low_child + 1, mass * (1 - share)
                    node, mass, n_open = low_child, mass * share, n_open + 1
                else:
                    low = x <= splits[node, 0]
                    total[i] += mass * splits[node, 2] * (low - share)
                    node = low_child + 1 - low
