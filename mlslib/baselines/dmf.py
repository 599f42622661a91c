"""Deep matrix factorisation, followed by an SVM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import normalize

from mlslib._common import Array
from mlslib.baselines.base import Learned, baseline, limited
from mlslib.baselines.coding import standardised
from mlslib.baselines.filled import FilledSVM
from mlslib.baselines.solvers import nonnegative as nmf
from mlslib.baselines.solvers.graphs import HeatKernel, median_distance
from mlslib.models.base import draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE, Limit
from mlslib.models.views import Views


def semi_nmf(X: Array, size: int, n_iter: int, seed: int) -> Array:
    """The codes H ≥ 0 of one layer X ≈ H·Z, started from k-means."""
    H = nmf.cluster_start(X, size, seed)[0] + 0.2
    for _ in range(n_iter):
        Z = nmf.least_squares(H, X)
        nmf.semi_nmf_steps(H, nmf.signed_parts(X @ Z.T), nmf.signed_parts(Z @ Z.T), 1)
    return H


def deep_nmf(
    blocks: Sequence[Array], graphs: Sequence[Any], H: Array, beta: float, gamma: float, n_iter: int
) -> nmf.Factors:
    """Refine pre-trained codes. ``graphs`` holds each view's symmetric affinity matrix.

    Updating the two layers in turn makes their product pinv(H)·X_m, so that is computed directly.
    The weights returned are the factors a_m^γ, divided by their largest.
    """
    X, edges = np.hstack(list(blocks)), np.cumsum([block.shape[1] for block in blocks])[:-1]
    energy = [np.vdot(block, block) for block in blocks]
    degrees = [graph.sum(axis=1)[:, None] for graph in graphs]
    emphasis, history = np.ones(len(blocks)), []
    attraction = [graph @ H for graph in graphs]
    for _ in range(n_iter):
        bases = np.split(nmf.least_squares(H, X), edges, axis=1)
        linear = [block @ B.T for block, B in zip(blocks, bases, strict=True)]
        grams = [B @ B.T for B in bases]
        (gain, loss), (gram_up, gram_down) = _mix(emphasis, linear), _mix(emphasis, grams)
        pull = gain + H @ gram_down + beta * np.tensordot(emphasis, attraction, 1)
        H = nmf.rescale(H, pull, loss + H @ gram_up + beta * np.tensordot(emphasis, degrees, 1) * H)

        attraction, scatter = [graph @ H for graph in graphs], H.T @ H
        errors = np.empty(len(blocks))
        for m in range(len(blocks)):
            misfit = energy[m] - 2 * np.vdot(H, linear[m]) + np.vdot(scatter, grams[m])
            errors[m] = max(misfit + beta * np.vdot(H, degrees[m] * H - attraction[m]), nmf.FLOOR)
        # Logarithms, because a_m^γ underflows at the ends of the published grid.
        log_share = np.log(errors) / (1 - gamma)
        log_share -= np.logaddexp.reduce(log_share)
        emphasis = np.exp(gamma * (log_share - log_share.max()))
        history.append(np.exp(gamma * log_share) @ errors)
    bases = np.split(nmf.least_squares(H, X), edges, axis=1)
    return nmf.Factors(H, bases, np.array(history), emphasis)


def _mix(weights: Array, terms: Sequence[Array]) -> Any:
    return sum(nmf.signed_parts(weight * term) for weight, term in zip(weights, terms, strict=True))


_NOT_ONE = Limit(lambda v: POSITIVE.allows(v) and v != 1, "a positive number other than 1")


@dataclass(frozen=True)
class GraphCoder:
    """The code h ≥ 0 minimises Σ_m a_m^γ (‖x_m − h·B_m‖² + β Σ_j A_mj‖h − H_j‖²).

    j runs over the subject's nearest training subjects, whose codes are H.
    """

    kernels: list[HeatKernel]
    fit: nmf.Factors
    beta: float

    def encode(self, views: Views, training: bool = False) -> Array:
        """Subjects × components. The ``training`` subjects are not their own neighbours."""
        terms, fit = [], self.fit
        for a, X, B, K in zip(fit.weights, views.blocks, fit.bases, self.kernels, strict=True):
            X = normalize(X)
            A = self.beta * K.links(None if training else X)
            terms.append((a * B @ B.T, a * (X @ B.T + A @ fit.codes), a * A.sum(axis=1)))
        return nmf.nonnegative_code(*(np.sum(term, axis=0) for term in zip(*terms, strict=True)))


@baseline
class DMF(FilledSVM):
    """Factorise every modality through two layers into one non-negative code, then fit an SVM.

    Minimises Σ_m a_m^γ (‖X_m − H·Z_m2·Z_m1‖² + β tr(HᵀL_mH)) over H ≥ 0, Z and simplex weights a,
    where L_m is the Laplacian of a heat-kernel graph and each subject's row of X_m has unit length
    (Zhao et al. 2017).

    Parameters
    ----------
    $modalities
    n_components : int
        The size of the top layer.
    n_hidden : int
        The size of the layer below, raised to ``n_components`` if smaller.
    beta : float
        β. Larger values give neighbours more similar codes.
    gamma : float
        Any positive number but 1. Above 1 the better-fitted modality weighs more, and below 1
        the worse-fitted one.
    n_neighbors : int
        How many neighbours each subject has in the graph.
    $C
    n_iter : int
        The budget of updates for each pre-trained layer, and for the joint fit.
    $random_state
    """

    n_components: int = limited(30, COUNT)
    n_hidden: int = limited(60, COUNT)
    beta: float = limited(0.01, NON_NEGATIVE)
    gamma: float = limited(0.1, _NOT_ONE)
    n_neighbors: int = limited(5, COUNT)
    C: float = 0.01
    n_iter: int = limited(100, COUNT)
    random_state: Any = 0
    _along = ("n_components", "beta", "gamma")

    def _learn(self, views: Views, models: Sequence[Self]) -> Iterable[Learned]:
        blocks, seed = [normalize(block) for block in views.blocks], draw_seed(self.random_state)
        kernels = [HeatKernel(X, self.n_neighbors, median_distance(X)) for X in blocks]
        graphs = [kernel.affinity() for kernel in kernels]

        @cache
        def pretrained(*sizes: int) -> list[Array]:
            below = pretrained(*sizes[:-1]) if sizes[1:] else blocks
            return [semi_nmf(X, min(sizes[-1], len(X)), self.n_iter, seed) for X in below]

        @cache
        def learn(size: int, beta: float, gamma: float) -> Learned:
            H = np.mean(pretrained(max(self.n_hidden, size), size), axis=0)
            coder = GraphCoder(kernels, deep_nmf(blocks, graphs, H, beta, gamma, self.n_iter), beta)
            # The SVM learns from codes made as a new subject's will be.
            return standardised(coder, coder.encode(views, training=True))

        # One modality has all the weight, so every γ gives the same fit.
        return [learn(m.n_components, m.beta, m.gamma if blocks[1:] else 2.0) for m in models]
