"""The exclusivity regularised machine, and the ensemble steps that it shares with the IMLS ALM."""

from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.linalg import solve_definite
from mlslib.solvers.threads import one_thread

MU_MAX = 1e10


@dataclass(frozen=True)
class Ensemble:
    """One column of ``W`` and one entry of ``b`` for each classifier."""

    W: Array
    b: Array
    convergence: Convergence


class EnsembleSplitting:
    """The classifiers' blocks of the ALM in Zhou 2020, for any features H (subjects in rows).

    The constraints are Q = W and Z = Y − HQ − 1bᵀ, with multipliers P1 and P2.
    """

    def __init__(self, H: Array, y: Array, weight: Array, W: Array) -> None:
        self.Y, self.weight = y[:, None], weight[:, None]
        self.W, self.Q, self.P1, self.b = W, W.copy(), np.zeros_like(W), np.zeros(W.shape[1])
        self.Z = self.Y - H @ W
        self.P2 = np.zeros_like(self.Z)

    def wanted(self, mu: float) -> Array:
        """What the second constraint asks HQ to be."""
        return self.Y - self.Z - self.b - self.P2 / mu

    def update_rest(self, H: Array, mu: float, gain: Array | None = None) -> float:
        """Eqs. 19, 21, 23 and 24. Return the constraints' root mean square violation.

        Where H never changes, pass ``gain`` = (I + HᵀH)⁻¹Hᵀ, so that no system is solved.
        """
        near, wanted = self.W - self.P1 / mu, self.wanted(mu)
        if gain is None:
            self.Q = solve_definite(np.eye(H.shape[1]) + H.T @ H, near + H.T @ wanted)
        else:
            self.Q = near + gain @ (wanted - H @ near)
        error = self.Y - H @ self.Q
        S = error - self.b - self.P2 / mu
        self.Z = np.where(self.Y * S > 0, S / (1 + 2 * self.weight / mu), S)
        self.b = (error - self.Z - self.P2 / mu).mean(axis=0)
        gaps = self.Q - self.W, self.Z - error + self.b
        self.P1 += mu * gaps[0]
        self.P2 += mu * gaps[1]
        return max(float(np.linalg.norm(gap) / np.sqrt(gap.size)) for gap in gaps)


def exclusive_shrink(A: Array, t: float) -> Array:
    """For each row a, the w that minimises ½‖w − a‖² + (t/2)‖w‖₁².

    It soft-thresholds a at t‖w‖₁, the largest of t(a₁ + … + a_j)/(1 + tj) with |a| sorted down.
    """
    totals = np.cumsum(np.sort(np.abs(A), axis=1)[:, ::-1], axis=1)
    threshold = (t * totals / (1 + t * np.arange(1, A.shape[1] + 1))).max(axis=1, keepdims=True)
    return A - A.clip(-threshold, threshold)


def ensemble_objective(H: Array, y: Array, weight: Array, W: Array, b: Array, lam: float) -> float:
    """Σ_c Σ_i weight_i (1 − y_i(h_i·w_c + b_c))₊² + (λ/2) Σ_k (Σ_c |W_kc|)²."""
    hinge = np.maximum(1 - y[:, None] * (H @ W + b), 0)
    return float(weight @ (hinge**2).sum(axis=1) + lam / 2 * (np.abs(W).sum(axis=1) ** 2).sum())


@one_thread
def solve_erm(
    X: Array,
    y: Array,
    lam: float,
    n_classifiers: int,
    growth: float = 1.0,
    max_iter: int = 5000,
    tol: float = 1e-6,
) -> Ensemble:
    """Minimise ``ensemble_objective`` from a seeded random start, with μ growing from 1."""
    start = np.random.default_rng(0).normal(size=(X.shape[1], n_classifiers))
    weight, mu, n_iter, residual = np.ones(len(y)), 1.0, 0, np.inf
    state = EnsembleSplitting(X, y, weight, start / np.sqrt(X.shape[1]))
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    gain = right.T * (singular / (1 + singular**2)) @ left.T
    while n_iter < max_iter and residual > tol:
        before, n_iter = state.Q, n_iter + 1
        state.W = exclusive_shrink(state.Q + state.P1 / mu, lam / mu)
        residual = max(state.update_rest(X, mu, gain), float(np.std(state.Q - before)))
        mu = min(mu * growth, MU_MAX)
    value = ensemble_objective(X, y, weight, state.W, state.b, lam)
    record = Convergence(residual <= tol, n_iter, residual, np.array([value]))
    return Ensemble(state.W, state.b, record)
