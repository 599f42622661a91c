"""Doubly aligned semi-non-negative factorisation of incomplete views (Hu and Chen 2018).

With O_m marking the subjects who have view m, minimises over V ≥ 0, U_m and B_m

    Σ_m ‖O_m(X_m − V·U_mᵀ)‖² + α(‖B_mᵀU_m − I‖² + β‖B_m‖₂,₁).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.baselines.solvers.nonnegative import FLOOR, cluster_start, semi_nmf_steps, signed_parts

_CODE_STEPS = 30


@dataclass(frozen=True)
class AlignedFactors:
    """V, each U_m, and the objective after each iteration."""

    codes: Array
    bases: list[Array]
    history: Array


def solve_sylvester(B: Array, alpha: float, gram: Array, right: Array) -> Array:
    """Solve α·BBᵀ·U + U·gram = right, decomposing only matrices of the size of ``gram``."""
    values, vectors = np.linalg.eigh(gram)
    strengths, mixing = np.linalg.eigh(B.T @ B)
    # A view that few subjects have leaves U undetermined; the floor then acts as a small ridge.
    values = np.maximum(values, 1e-10 * max(values[-1], alpha * strengths[-1], 1e-2))
    spanned, rotated = B @ mixing, right @ vectors
    # Woodbury's identity, for each eigenvalue of the Gram matrix at once.
    weights = alpha / (values + alpha * np.maximum(strengths, 0)[:, None])
    return (rotated - spanned @ (weights * (spanned.T @ rotated))) / values @ vectors.T


def align(U: Array, slack: Array) -> Array:
    """(UUᵀ + diag(1/slack))⁻¹U, by a system of the size of U's columns."""
    scaled = U * slack[:, None]
    system = U.T @ scaled
    system.flat[:: len(system) + 1] += max(1, 1e-13 * system.trace())
    return np.linalg.solve(system, scaled.T).T


class AlignedNMF:
    """The problem for some views. Each of ``groups`` lists subjects who have the same views."""

    def __init__(self, blocks: Sequence[Array], observed: Array, groups: Sequence[Array]) -> None:
        self._observed, self._groups = observed, groups
        self._rows = [np.flatnonzero(column) for column in observed.T]
        self._data = [block[rows] for block, rows in zip(blocks, self._rows, strict=True)]

    def start(self, size: int, seed: int) -> tuple[Array, list[Array]]:
        """V and each U_m, from k-means on the mean-filled views."""
        indicators, bases = [], []
        for X, rows in zip(self._data, self._rows, strict=True):
            filled = np.tile(X.mean(axis=0), (len(self._observed), 1))
            filled[rows] = X
            members, centroids = cluster_start(filled, size, seed)
            indicators.append(members)
            bases.append(centroids.T + 0.1)
        return _normalise(np.mean(indicators, axis=0) + 0.1, bases)

    def solve(
        self,
        start: tuple[Array, list[Array]],
        alpha: float,
        beta: float,
        n_iter: int = 30,
        tol: float = 1e-4,
        normalise: bool = True,
    ) -> AlignedFactors:
        """Update U, V and B in turn. Without ``normalise`` the objective never rises."""
        V, U = start[0].copy(), list(start[1])
        B = [align(basis, np.full(len(basis), 1e5)) for basis in U]
        history: list[float] = []
        for _ in range(n_iter):
            for m, (X, rows) in enumerate(zip(self._data, self._rows, strict=True)):
                seen = V[rows]
                U[m] = solve_sylvester(B[m], alpha, seen.T @ seen, X.T @ seen + alpha * B[m])
            self._update_codes(V, U)
            if normalise:
                V, U = _normalise(V, U)
            B = [align(u, 2 / beta * _row_norms(b)) for u, b in zip(U, B, strict=True)]
            history.append(self._objective(V, U, B, alpha, beta))
            if len(history) > 1 and abs(history[-2] - history[-1]) < tol * history[-2]:
                break
        return AlignedFactors(V, U, np.array(history))

    def _update_codes(self, V: Array, U: Sequence[Array]) -> None:
        linear = np.zeros((2, *V.shape))
        for X, rows, basis in zip(self._data, self._rows, U, strict=True):
            linear[:, rows] += signed_parts(X @ basis)
        grams = np.array([signed_parts(basis.T @ basis) for basis in U])
        for rows in self._groups:
            up, down = grams[self._observed[rows[0]]].sum(axis=0)
            codes = V[rows]
            semi_nmf_steps(codes, (linear[0, rows], linear[1, rows]), (up, down), _CODE_STEPS)
            V[rows] = codes

    def _objective(
        self, V: Array, U: Sequence[Array], B: Sequence[Array], alpha: float, beta: float
    ) -> float:
        total = 0.0
        for X, rows, u, b in zip(self._data, self._rows, U, B, strict=True):
            misfit, skew = X - V[rows] @ u.T, b.T @ u - np.eye(V.shape[1])
            total += np.vdot(misfit, misfit) + alpha * np.vdot(skew, skew)
            total += alpha * beta * _row_norms(b).sum()
        return total


def _row_norms(B: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", B, B) + FLOOR)


def _normalise(V: Array, U: Sequence[Array]) -> tuple[Array, list[Array]]:
    sums = np.maximum(V.sum(axis=0), FLOOR)
    return V / sums, [basis * sums for basis in U]
