"""Which markers are behind a score: how it changes when each is put at its training mean."""

from collections.abc import Callable

import numpy as np

from mlslib._common import Array

_CANDIDATES = 20
_CELLS_AT_ONCE = 4_000_000


def marker_effects(
    score: Callable[[Array], Array], X: Array, mean: Array, spread: Array, towards: Array
) -> Array:
    """Subjects × markers: score(x) − score(x with that marker at its mean), for one class each.

    Scoring everyone again for each of thousands of markers would take too long. So an average
    subject is moved by one spread in each marker, which says how steep the model is there. Only
    each subject's 20 largest products of steepness and distance are then measured. The rest are 0.
    """
    steep = []
    for own in np.array_split(np.arange(len(mean)), 1 + len(mean) ** 2 // _CELLS_AT_ONCE):
        step = (own[:, None] == np.arange(len(mean))) * spread
        steep.append(np.abs(score(mean + step) - score(mean - step)))
    guess = np.nan_to_num(np.abs(X - mean) / spread) * np.vstack(steep).T[towards]
    rows, effects, before = np.arange(len(X)), np.zeros(X.shape), score(X)
    for columns in np.argsort(-guess, kind="stable")[:, :_CANDIDATES].T:
        changed = X.copy()
        changed[rows, columns] = np.where(np.isnan(X[rows, columns]), np.nan, mean[columns])
        effects[rows, columns] = (before - score(changed))[rows, towards]
    return effects
