"""Multi-view dimensionality co-reduction, followed by an SVM."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.linalg import block_diag

from mlslib._common import Array
from mlslib.baselines.base import Learned, baseline, limited
from mlslib.baselines.coding import Projection, coded
from mlslib.baselines.filled import FilledSVM
from mlslib.baselines.solvers.graphs import HeatKernel, median_distance
from mlslib.models.base import warn_unless
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE
from mlslib.models.views import Views


class CoReduction:
    """The MDCR problem for some views and their affinity matrices."""

    def __init__(self, blocks: Sequence[Array], affinities: Sequence[Any]) -> None:
        centred = [block - block.mean(axis=0) for block in blocks]
        self._local = []
        for X, affinity in zip(centred, affinities, strict=True):
            scaled = X / np.sqrt(np.maximum(affinity.sum(axis=1), 1e-10))[:, None]
            self._local.append(scaled.T @ (affinity @ scaled))
        self._cross = [[X.T @ other / np.sqrt(len(X) - 1) for other in centred] for X in centred]
        self._start = [_axes(local) for local in self._local]

    def solve(self, lam: float, size: int, tol: float, most: int) -> tuple[list[Array], Array]:
        """The projections, and the objective at each step, of which ``most`` are allowed."""
        P = [axes[:, :size] for axes in self._start]
        history = [self._objective(P, lam)]
        gain = np.inf if lam and len(P) > 1 else 0.0
        while gain > tol and len(history) <= most:
            for m, local in enumerate(self._local):
                pull = np.hstack([self._cross[m][k] @ P[k] for k in range(len(P)) if k != m])
                P[m] = _axes(local + lam * (pull @ pull.T))[:, :size]
            history.append(self._objective(P, lam))
            gain = (history[-1] - history[-2]) / max(abs(history[-1]), 1e-10)
        warn_unless(gain <= tol, "MDCR", "Raise max_steps.")
        return P, np.array(history)

    def _objective(self, P: Sequence[Array], lam: float) -> float:
        pairs = combinations(range(len(P)), 2)
        shared = sum(((P[m].T @ self._cross[m][k] @ P[k]) ** 2).sum() for m, k in pairs)
        return sum(np.vdot(W, G @ W) for W, G in zip(P, self._local, strict=True)) + lam * shared


def _axes(matrix: Array) -> Array:
    return np.ascontiguousarray(np.linalg.eigh(matrix)[1][:, ::-1])


@baseline
class MDCR(FilledSVM):
    """Reduce each modality so that neighbours stay close and the modalities stay dependent.

    Over orthonormal P_m, maximises Σ_m tr(P_mᵀG_mP_m) + λ/(n − 1) Σ_{m<l} ‖(X_mP_m)ᵀX_lP_l‖², where
    G_m = X_mᵀD_m^(−½)A_mD_m^(−½)X_m for a heat-kernel graph A_m with degrees D_m (Zhang et al.
    2017). A linear SVM takes the projections side by side.

    Parameters
    ----------
    $modalities
    lam : float
        λ. At zero, or with one modality, each view gets a graph embedding of its own.
    n_components : int
        Dimensions for each modality, up to its number of features.
    n_neighbors : int
        How many neighbours each subject has in the graph.
    $C
    tol : float
        The relative gain in the objective at which to stop.
    $max_steps
    """

    lam: float = limited(1.0, NON_NEGATIVE)
    n_components: int = limited(20, COUNT)
    n_neighbors: int = limited(5, COUNT)
    C: float = 0.01
    tol: float = limited(1e-6, POSITIVE)
    max_steps: int = limited(500, COUNT)
    _along = ("lam", "n_components")

    def _learn(self, views: Views, models: Sequence[Self]) -> Iterable[Learned]:
        kernels = [HeatKernel(X, self.n_neighbors, median_distance(X)) for X in views.blocks]
        problem = CoReduction(views.blocks, [kernel.affinity() for kernel in kernels])
        for model in models:
            P, _ = problem.solve(model.lam, model.n_components, self.tol, self.max_steps)
            yield coded(Projection(block_diag(*P)), views)
