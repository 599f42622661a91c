"""Multi-view dimensionality co-reduction, followed by an SVM."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from mlslib._common import Array
from mlslib.baselines.base import Encoder
from mlslib.baselines.coding import Projection
from mlslib.baselines.filled import FilledSVM
from mlslib.baselines.solvers.graphs import HeatKernel
from mlslib.grouping import Modalities
from mlslib.models.base import warn_unless
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE
from mlslib.models.views import Views
from mlslib.solvers.convergence import Convergence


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

    def solve(
        self, lam: float, size: int, tol: float, max_steps: int
    ) -> tuple[list[Array], Convergence]:
        """Each view's projection. A step solves one eigenproblem for each view in turn."""
        P = [axes[:, :size] for axes in self._start]
        history = [self._objective(P, lam)]
        gain = np.inf if lam and len(P) > 1 else 0.0
        while gain > tol and len(history) <= max_steps:
            for m, local in enumerate(self._local):
                pull = np.hstack([self._cross[m][k] @ P[k] for k in range(len(P)) if k != m])
                P[m] = _axes(local + lam * (pull @ pull.T))[:, :size]
            history.append(self._objective(P, lam))
            gain = (history[-1] - history[-2]) / max(abs(history[-1]), 1e-10)
        return P, Convergence(gain <= tol, len(history) - 1, gain, np.array(history))

    def _objective(self, P: Sequence[Array], lam: float) -> float:
        pairs = combinations(range(len(P)), 2)
        shared = sum(((P[m].T @ self._cross[m][k] @ P[k]) ** 2).sum() for m, k in pairs)
        return sum(np.vdot(W, G @ W) for W, G in zip(P, self._local, strict=True)) + lam * shared


def _axes(matrix: Array) -> Array:
    return np.ascontiguousarray(np.linalg.eigh(matrix)[1][:, ::-1])


class MDCR(FilledSVM):
    """Reduce each modality so that neighbours stay close and the modalities stay dependent.

    Over orthonormal P_m, maximises Σ_m tr(P_mᵀG_mP_m) + λ/(n − 1) Σ_{m<l} ‖(X_mP_m)ᵀX_lP_l‖², where
    G_m = X_mᵀD_m^(−½)A_mD_m^(−½)X_m for a heat-kernel graph A_m with degrees D_m (Zhang et al.
    2017). A linear SVM takes the projections side by side.

    Parameters
    ----------
    modalities : dict or None
    lam : float
        λ. At zero, or with one modality, each view gets a graph embedding of its own.
    n_components : int
        Dimensions for each modality, up to its number of features.
    n_neighbors : int
    C : float
        The SVM's cost.
    tol : float
        The relative gain in the objective at which to stop.
    max_steps : int
    """

    _limits = {
        "lam": NON_NEGATIVE,
        "n_components": COUNT,
        "n_neighbors": COUNT,
        "tol": POSITIVE,
        "max_steps": COUNT,
    }

    def __init__(
        self,
        modalities: Modalities = None,
        lam: float = 1.0,
        n_components: int = 20,
        n_neighbors: int = 5,
        C: float = 0.01,
        tol: float = 1e-6,
        max_steps: int = 500,
    ) -> None:
        self.modalities = modalities
        self.lam = lam
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.C = C
        self.tol = tol
        self.max_steps = max_steps

    def _learn(self, views: Views, models: Sequence["MDCR"]) -> list[tuple[Encoder, Array]]:
        @cache
        def problem(k: int) -> CoReduction:
            graphs = [HeatKernel.fit(block, k).affinity() for block in views.blocks]
            return CoReduction(views.blocks, graphs)

        learned: list[tuple[Encoder, Array]] = []
        for model in models:
            settings = (model.lam, model.n_components, model.tol, model.max_steps)
            projections, record = problem(model.n_neighbors).solve(*settings)
            warn_unless(record.converged, "MDCR", "Raise max_steps.")
            encoder = Projection(block_diag(*projections))
            learned.append((encoder, encoder.encode(views)))
        return learned
