"""Which markers are behind a score: how it changes when each is put at its training mean."""

from collections.abc import Callable

import numpy as np

from mlslib._common import Array

_CANDIDATES, _PROBES, _PROBES_AT_ONCE = 20, 500, 250


def marker_effects(
    score: Callable[[Array], Array], X: Array, mean: Array, spread: Array, towards: Array
) -> Array:
    """Subjects × markers: score(x) − score(x with that marker at its mean), for one class each.

    Scoring everyone again for each of thousands of markers would take too long. So an average
    subject is moved by one spread in each marker, which says how steep the model is there. Only
    each subject's 20 largest products of steepness and distance are then measured. The rest are 0.
    """
    guess = np.nan_to_num(np.abs(X - mean) / spread) * _steepness(score, mean, spread).T[towards]
    rows, effects, before = np.arange(len(X)), np.zeros(X.shape), score(X)
    for columns in np.argsort(-guess, kind="stable")[:, :_CANDIDATES].T:
        changed = X.copy()
        changed[rows, columns] = np.where(np.isnan(X[rows, columns]), np.nan, mean[columns])
        effects[rows, columns] = (before - score(changed))[rows, towards]
    return effects


def _steepness(score: Callable[[Array], Array], mean: Array, spread: Array) -> Array:
    """Markers × classes. Very many are moved in groups first, and alone only if theirs is steep."""

    def probe(group: Array, chosen: Array) -> Array:
        parts = np.array_split(chosen, 1 + len(chosen) // _PROBES_AT_ONCE)
        steps = ((own[:, None] == group) * spread for own in parts)
        return np.vstack([np.abs(score(mean + step) - score(mean - step)) for step in steps])

    marker = np.arange(len(mean))
    steep = probe(marker % _PROBES, marker[:_PROBES])[marker % _PROBES]
    if len(marker) > _PROBES:
        chosen = np.argsort(-steep.max(axis=1), kind="stable")[:_PROBES]
        steep /= len(marker) / _PROBES
        steep[chosen] = probe(marker, chosen)
    return steep
