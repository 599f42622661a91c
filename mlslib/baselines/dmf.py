"""Deep matrix factorisation, followed by an SVM."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from mlslib._common import Array
from mlslib.baselines.base import Encoder
from mlslib.baselines.coding import standardised
from mlslib.baselines.filled import FilledSVM
from mlslib.baselines.solvers.deep_nmf import deep_nmf, semi_nmf
from mlslib.baselines.solvers.graphs import HeatKernel
from mlslib.baselines.solvers.nonnegative import nonnegative_code
from mlslib.grouping import Modalities
from mlslib.models.base import draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE, Limit
from mlslib.models.views import Views


@dataclass(frozen=True)
class GraphCoder:
    """The code h ≥ 0 minimises Σ_m a_m^γ (‖x_m − h·B_m‖² + β Σ_j A_mj‖h − H_j‖²).

    j runs over the subject's nearest training subjects, whose codes are H.
    """

    kernels: tuple[HeatKernel, ...]
    bases: tuple[Array, ...]
    codes: Array
    emphasis: Array
    beta: float

    def encode(self, views: Views) -> Array:
        """Subjects × components."""
        blocks = [normalize(block) for block in views.blocks]
        return self.solve(blocks, [k.links(X) for k, X in zip(self.kernels, blocks, strict=True)])

    def solve(self, blocks: Sequence[Array], links: Sequence[Any]) -> Array:
        """The codes of subjects with these unit-length features and these links."""
        gram: Any = 0
        linear: Any = 0
        shift: Any = 0
        for weight, X, B, A in zip(self.emphasis, blocks, self.bases, links, strict=True):
            gram += weight * (B @ B.T)
            linear += weight * (X @ B.T + self.beta * (A @ self.codes))
            shift += weight * self.beta * A.sum(axis=1)
        return nonnegative_code(gram, linear, shift)


class DMF(FilledSVM):
    """Factorise every modality through two layers into one non-negative code, then fit an SVM.

    Minimises Σ_m a_m^γ (‖X_m − H·Z_m2·Z_m1‖² + β tr(HᵀL_mH)) over H ≥ 0, Z and simplex weights a,
    where L_m is the Laplacian of a heat-kernel graph and each subject's row of X_m has unit length
    (Zhao et al. 2017).

    Parameters
    ----------
    modalities : dict or None
    n_components : int
        The size of the top layer.
    n_hidden : int
        The size of the layer below, raised to ``n_components`` if smaller.
    beta : float
    gamma : float
        Any positive number but 1. Above 1 the better-fitted modality weighs more, and below 1
        the worse-fitted one.
    n_neighbors : int
    C : float
        The SVM's cost.
    n_iter : int
        The method's budget of updates, for each pre-trained layer and for the joint fit. It is
        not a cap to warn about.
    random_state : int or None
        Seeds the k-means starts.
    """

    _limits = {
        "n_components": COUNT,
        "n_hidden": COUNT,
        "beta": NON_NEGATIVE,
        "gamma": Limit(lambda v: POSITIVE.allows(v) and v != 1, "a positive number other than 1"),
        "n_neighbors": COUNT,
        "n_iter": COUNT,
    }

    def __init__(
        self,
        modalities: Modalities = None,
        n_components: int = 30,
        n_hidden: int = 60,
        beta: float = 0.01,
        gamma: float = 0.1,
        n_neighbors: int = 5,
        C: float = 0.01,
        n_iter: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.n_components = n_components
        self.n_hidden = n_hidden
        self.beta = beta
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.C = C
        self.n_iter = n_iter
        self.random_state = random_state

    def _learn(self, views: Views, models: Sequence["DMF"]) -> list[tuple[Encoder, Array]]:
        blocks = [normalize(block) for block in views.blocks]

        @cache
        def pretrained(sizes: tuple[int, ...], n_iter: int, seed: int) -> list[Array]:
            below = pretrained(sizes[:-1], n_iter, seed) if sizes[1:] else blocks
            return [semi_nmf(X, min(sizes[-1], len(X)), n_iter, seed) for X in below]

        @cache
        def graphs(k: int) -> tuple[tuple[HeatKernel, ...], list[Any], list[Any]]:
            kernels = tuple(HeatKernel.fit(block, k) for block in blocks)
            return kernels, [K.affinity() for K in kernels], [K.links() for K in kernels]

        @cache
        def learn(start: Any, k: int, beta: float, gamma: float) -> tuple[Encoder, Array]:
            kernels, affinities, links = graphs(k)
            H = np.mean(pretrained(*start), axis=0)
            fit = deep_nmf(blocks, affinities, H, beta, gamma, n_iter=start[1])
            coder = GraphCoder(kernels, tuple(fit.bases), fit.codes, fit.emphasis, beta)
            # The SVM learns from codes made as a new subject's will be.
            return standardised(coder, coder.solve(blocks, links))

        learned = []
        for model in models:
            sizes = (max(model.n_hidden, model.n_components), model.n_components)
            start = (sizes, model.n_iter, draw_seed(model.random_state))
            # One modality has all the weight, so every γ gives the same fit.
            gamma = model.gamma if len(blocks) > 1 else 2.0
            learned.append(learn(start, model.n_neighbors, model.beta, gamma))
        return learned
