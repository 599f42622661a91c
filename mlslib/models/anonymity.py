"""Keep single people's values out of what a model learns. A person's visits count as one."""

from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array

# People behind a stored value; and the fewest ever, in a tiny cohort, a tiny class or a leaf.
CROWD, FEWEST = 5, 3
_MOST_POOLS = 32
_TRIMMED = 0.2
_SLACK = 1e-9


def people_of(groups: Any, n_rows: int) -> Array:
    """A number for the person in each row."""
    if groups is None:
        return np.arange(n_rows)
    return pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]


def shares(people: Array) -> Array:
    """One over each row's person's number of rows. Rows that sum to k hold k or more people."""
    return 1 / np.bincount(people)[people]


def pooled(X: Array, people: Array) -> Array:
    """Replace each value by the typical value of a pool of five or more people next to it in rank.

    This is microaggregation, one column at a time. A pool's value is the mean of its middle 60%, so
    no extreme enters it. Equal values stay in one pool, which leaves ratings and counts as they
    are if each level is common. A column that cannot make two pools becomes zero. NaN stays.
    """
    result = np.where(np.isnan(X), np.nan, 0.0)
    counts = len(X) - np.isnan(X).sum(axis=0)
    for j in np.flatnonzero(counts):
        rows = np.argsort(X[:, j])[: counts[j]]
        values = X[rows, j]
        weight = shares(people[rows])
        below = np.append(0, np.cumsum(weight))
        edges = _edges(values, below)
        if len(edges) > 2:
            margin = _TRIMMED * np.diff(below[edges])
            start, stop = below[edges[:-1]] + margin, below[edges[1:]] - margin
            first, last = values[below.searchsorted([start, stop]) - 1]
            # Clipping keeps a wild value from swamping the sums, and a shared value exact.
            middle = values[len(values) // 2]
            sums = np.append(0, np.cumsum(weight * (values.clip(first[0], last[-1]) - middle)))
            means = (np.interp(stop, below, sums) - np.interp(start, below, sums)) / (stop - start)
            result[rows, j] = (middle + means).clip(first, last).repeat(np.diff(edges))
    return result


def without_loners(X: Array, labels: Array, people: Array) -> Array:
    """Empty a class's cells in a column where it has under three people: weights trace them."""
    X = X.copy()
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        X[np.ix_(rows, headcount(X[rows], people[rows]) < FEWEST)] = np.nan
    return X


def telling(X: Array, people: Array) -> Array:
    """The columns whose mean and spread would give values away.

    Fewer than five people have such a column, or two of them make 99% of its variance.
    """
    seen = ~np.isnan(X)
    squares = _squares(X, seen)
    total = squares.sum(axis=0)
    # Only a column with few rows, or one large square, needs the slow look.
    suspect = total <= 2 * CROWD * np.bincount(people).max() * squares.max(axis=0)
    X, seen, squares = X[:, suspect], seen[:, suspect], squares[:, suspect]
    for _ in range(FEWEST - 1):
        seen &= people[:, None] != people[squares.argmax(axis=0)]
        squares = _squares(X, seen)
    rare = headcount(X, people) < np.clip((people.max() + 1) // 2, FEWEST, CROWD)
    suspect[suspect] = rare | (squares.sum(axis=0) <= 0.01 * total[suspect])
    return suspect


def _squares(X: Array, seen: Array) -> Array:
    """Squared distances from the mean of the cells seen; zero in the others."""
    mean = X.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
    return np.where(seen, X - mean, 0) ** 2


def headcount(X: Array, people: Array) -> Array:
    """How many people have each column."""
    seen = ~np.isnan(X)
    if len(set(people)) == len(people):
        return seen.sum(axis=0)
    return pd.DataFrame(seen).groupby(people).any().sum().to_numpy()


def _edges(values: Array, below: Array) -> Array:
    """Where to cut sorted values into pools, given the number of people below each position."""
    total = below[-1]
    least = min(max((total + _SLACK) // 2, FEWEST), CROWD) - _SLACK
    n_pools = min(int(total / least), _MOST_POOLS)
    even = below.searchsorted(np.arange(1, n_pools) * total / n_pools - _SLACK)
    even = even[even < len(values)]
    # A cut that falls among equal values moves to both ends of them.
    ends = values.searchsorted(values[even]), values.searchsorted(values[even - 1], "right")
    edges, last = [0], 0.0
    candidates = np.union1d(*ends)
    for edge, people in zip(candidates.tolist(), below[candidates].tolist(), strict=True):
        if people - last >= least and total - people >= least:
            edges.append(edge)
            last = people
    return np.array([*edges, len(values)])
