"""Convex-hull non-negative matrix factorisation, followed by an SVM."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from mlslib._common import Array
from mlslib.baselines.base import Learned, baseline, limited
from mlslib.baselines.coding import NonNegativeCoder, standardised
from mlslib.baselines.filled import FilledSVM
from mlslib.baselines.solvers.axes import principal_axes
from mlslib.baselines.solvers.nonnegative import FLOOR, Factors, project_simplex
from mlslib.models.base import draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE
from mlslib.models.views import Views

_MOST_AXES = 10
_INNER_STEPS = 5


def hull_rows(X: Array) -> Array:
    """The subjects who are corners of the hull in some plane of two leading principal axes.

    The axes cover 95% of the summed squared eigenvalues, and number from two to ten.
    """
    centred = X - X.mean(axis=0)
    values, vectors = principal_axes(centred)
    energy = np.cumsum(values**2)
    count = np.clip(np.searchsorted(energy, 0.95 * energy[-1]) + 1, 2, _MOST_AXES)
    scores = centred @ vectors[:, :count]
    # The ends of the first axis are the whole hull when the subjects lie on a line.
    corners = {scores[:, 0].argmin(), scores[:, 0].argmax()}
    for plane in combinations(range(scores.shape[1]), 2):
        with suppress(QhullError):
            corners.update(ConvexHull(scores[:, plane]).vertices)
    return np.array(sorted(corners))


def hull_nmf(X: Array, S: Array, size: int, lam: float, n_iter: int, seed: int) -> Factors:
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
    return Factors(H, [(G @ S).T], np.array(history[1:]), G)


@baseline
class CHCNMF(FilledSVM):
    """Express each subject through mixtures of extreme subjects, then fit a linear SVM.

    Minimises ½‖X − H·G·S‖² + λΣH over H ≥ 0 and G with rows on the simplex, where the rows of S
    are subjects on the convex hull. This is the convolutive model of Vaz et al. 2016 with a
    window of one, since subjects have no order in time.

    Parameters
    ----------
    $modalities
    n_components : int
        The number of mixtures, which is the length of a subject's code.
    lam : float
        λ. Larger values give sparser codes.
    $C
    $n_iter
    $random_state
    """

    n_components: int = limited(20, COUNT)
    lam: float = limited(0.0, NON_NEGATIVE)
    C: float = 0.01
    n_iter: int = limited(100, COUNT)
    random_state: Any = 0
    _along = ("n_components", "lam")

    def _learn(self, views: Views, models: Sequence[Self]) -> Iterable[Learned]:
        corners, seed = views.X[hull_rows(views.X)], draw_seed(self.random_state)
        for model in models:
            fit = hull_nmf(views.X, corners, model.n_components, model.lam, self.n_iter, seed)
            coder = NonNegativeCoder(fit.bases[0], 2 * model.lam)
            yield standardised(coder, coder.encode(views))
