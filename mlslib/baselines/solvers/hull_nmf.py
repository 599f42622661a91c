"""Convex-hull non-negative matrix factorisation, for data of either sign.

The rows of S are subjects on the convex hull. Minimises ½‖X − H·G·S‖² + λΣH over H ≥ 0, with each
row of G on the simplex.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from mlslib._common import Array
from mlslib.baselines.solvers.nonnegative import FLOOR
from mlslib.baselines.solvers.simplex import project_simplex

_MOST_AXES = 10
_INNER_STEPS = 5


@dataclass(frozen=True)
class HullFactors:
    """H, G, and the objective after each iteration."""

    codes: Array
    mixing: Array
    history: Array


def hull_rows(X: Array) -> Array:
    """The subjects who are corners of the hull in some plane of two leading principal axes.

    The axes cover 95% of the summed squared eigenvalues, and number from two to ten.
    """
    centred = X - X.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    energy = np.cumsum(values[::-1] ** 2)
    count = np.clip(np.searchsorted(energy, 0.95 * energy[-1]) + 1, 2, _MOST_AXES)
    scores = centred @ vectors[:, ::-1][:, :count]
    # The ends of the first axis are the whole hull when the subjects lie on a line.
    corners = {scores[:, 0].argmin(), scores[:, 0].argmax()}
    for plane in combinations(range(scores.shape[1]), 2):
        try:
            corners.update(ConvexHull(scores[:, plane]).vertices)
        except QhullError:
            continue
    return np.array(sorted(corners))


def hull_nmf(X: Array, S: Array, size: int, lam: float, n_iter: int, seed: int) -> HullFactors:
    """Alternate projected-gradient steps on H and G, until the objective falls by under 1e-3."""
    rng = np.random.default_rng(seed)
    # Each row of G starts near its own corner. Even mixtures would all sit at the hull's centre.
    G = 0.1 * rng.dirichlet(np.ones(len(S)), size)
    G[np.arange(size), np.resize(rng.permutation(len(S)), size)] += 0.9
    H = rng.random((len(X), size)) / size
    cross, kernel = X @ S.T, S @ S.T
    stiffness, energy = np.linalg.eigvalsh(kernel)[-1], np.vdot(X, X)
    gram, history = G @ kernel @ G.T, [np.inf]
    for _ in range(n_iter):
        step = 1 / max(np.linalg.eigvalsh(gram)[-1], FLOOR)
        keep, push = np.eye(size) - step * gram, step * (cross @ G.T - lam)
        for _ in range(_INNER_STEPS):
            H = np.maximum(H @ keep + push, 0)
        scatter, target = H.T @ H, H.T @ cross
        # The row sums of HᵀH bound it from above, so each row of G can take its own step.
        steps = 1 / np.maximum(stiffness * scatter.sum(axis=1, keepdims=True), FLOOR)
        for _ in range(_INNER_STEPS):
            G = project_simplex(G - steps * (scatter @ G @ kernel - target))
        gram = G @ kernel @ G.T
        history.append((energy + np.vdot(scatter, gram)) / 2 - np.vdot(G, target) + lam * H.sum())
        if history[-2] - history[-1] < 1e-3:
            break
    return HullFactors(H, G, np.array(history[1:]))
