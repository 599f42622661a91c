"""Deep semi-non-negative factorisation of several views (Zhao et al. 2017).

Minimises Σ_m a_m^γ R_m over H ≥ 0, simplex weights a and B_m = Z_m2·Z_m1, where

    R_m = ‖X_m − H·B_m‖² + β tr(HᵀL_mH).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlslib._common import Array
from mlslib.baselines.solvers.nonnegative import (
    FLOOR,
    cluster_start,
    least_squares,
    rescale,
    semi_nmf_steps,
    signed_parts,
)


@dataclass(frozen=True)
class DeepFactors:
    """H, each B_m, the factors a_m^γ divided by their largest, and the objective."""

    codes: Array
    bases: list[Array]
    emphasis: Array
    history: Array


def semi_nmf(X: Array, size: int, n_iter: int, seed: int) -> Array:
    """The codes H ≥ 0 of one layer X ≈ H·Z, started from k-means."""
    H = cluster_start(X, size, seed)[0] + 0.2
    for _ in range(n_iter):
        Z = least_squares(H, X)
        semi_nmf_steps(H, signed_parts(X @ Z.T), signed_parts(Z @ Z.T), 1)
    return H


def deep_nmf(
    blocks: Sequence[Array], graphs: Sequence[Any], H: Array, beta: float, gamma: float, n_iter: int
) -> DeepFactors:
    """Refine pre-trained codes. ``graphs`` holds each view's symmetric affinity matrix.

    Updating the two layers in turn makes their product pinv(H)·X_m, so that is computed directly.
    """
    X, edges = np.hstack(list(blocks)), np.cumsum([block.shape[1] for block in blocks])[:-1]
    energy = [np.vdot(block, block) for block in blocks]
    degrees = [graph.sum(axis=1)[:, None] for graph in graphs]
    emphasis, history = np.ones(len(blocks)), []
    attraction = [graph @ H for graph in graphs]
    for _ in range(n_iter):
        bases = np.split(least_squares(H, X), edges, axis=1)
        linear = [block @ B.T for block, B in zip(blocks, bases, strict=True)]
        grams = [B @ B.T for B in bases]
        (gain, loss), (gram_up, gram_down) = _mix(emphasis, linear), _mix(emphasis, grams)
        pull = gain + H @ gram_down + beta * np.tensordot(emphasis, attraction, 1)
        H = rescale(H, pull, loss + H @ gram_up + beta * np.tensordot(emphasis, degrees, 1) * H)

        attraction, scatter = [graph @ H for graph in graphs], H.T @ H
        errors = np.empty(len(blocks))
        for m in range(len(blocks)):
            misfit = energy[m] - 2 * np.vdot(H, linear[m]) + np.vdot(scatter, grams[m])
            errors[m] = max(misfit + beta * np.vdot(H, degrees[m] * H - attraction[m]), FLOOR)
        # Logarithms, because a_m^γ underflows at the ends of the published grid.
        log_share = np.log(errors) / (1 - gamma)
        log_share -= np.logaddexp.reduce(log_share)
        emphasis = np.exp(gamma * (log_share - log_share.max()))
        history.append(np.exp(gamma * log_share) @ errors)
    bases = np.split(least_squares(H, X), edges, axis=1)
    return DeepFactors(H, bases, emphasis, np.array(history))


def _mix(weights: Array, terms: Sequence[Array]) -> tuple[Array, Array]:
    """The weighted sums of the terms' positive parts and of their negative parts."""
    up, down = signed_parts(weights[0] * terms[0])
    for weight, term in zip(weights[1:], terms[1:], strict=True):
        more, less = signed_parts(weight * term)
        up += more
        down += less
    return up, down
