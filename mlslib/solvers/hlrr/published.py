"""The published solver for hLRR: linearised ADM with an adaptive penalty (Dong 2021, Table 3).

The steps are reconstructed from the paper's prose and from Yin, Gao and Lin (2016).
"""

import numpy as np
from numpy.linalg import norm

from mlslib.solvers.convergence import Convergence
from mlslib.solvers.hlrr.problem import HLRRProblem, HLRRSolution, Penalties
from mlslib.solvers.proximal import singular_value_threshold, soft_threshold

_GROWTH = 1.1
_LARGEST_MU = 1e10


def solve_linearised(
    problem: HLRRProblem,
    penalties: Penalties,
    tol: float,
    max_iter: int,
    mu: float = 1.0,
    record: bool = False,
) -> HLRRSolution:
    """Alternate between Z and (E, J), where J is a copy of Z that carries λ‖Z‖₁ and Z ≥ 0.

    With multipliers G and Q, and η = 1.02(2β‖L‖₂ + μ(1 + ‖X‖₂²)), one iteration is

    1. ∇ = 2βZL + μXᵀ(XZ − X + E − G/μ) + μ(Z − J) + Q
    2. Z ← SVT(Z − ∇/η, 1/η); E ← soft(X − XZ + G/μ, γ/μ); J ← max(Z + (Q − λ)/μ, 0)
    3. G += μ(X − XZ − E); Q += μ(Z − J)

    It stops when the constraints' violation and the step, both relative to ‖X‖, are below
    ``tol``. μ grows only when the step is that small and the violation is not.
    """
    X, L = problem.X, problem.laplacian
    lam, beta, gamma, nuclear = penalties
    graph_norm, data_norm, size = np.linalg.eigvalsh(L)[-1], norm(X, 2) ** 2, norm(X)
    Z, J, Q = np.zeros((3, *L.shape))
    E, G, XZ = np.zeros((3, *X.shape))
    history, residual, n_iter = [], np.inf, 0
    while residual > tol and n_iter < max_iter:
        last_Z, last_E, last_J = Z, E, J
        gradient = 2 * beta * (Z @ L) + X.T @ (mu * (XZ - X + E) - G) + mu * (Z - J) + Q
        eta = 1.02 * (2 * beta * graph_norm + mu * (1 + data_norm))
        Z = singular_value_threshold(Z - gradient / eta, nuclear / eta)
        XZ = X @ Z
        E = soft_threshold(X - XZ + G / mu, gamma / mu)
        J = np.maximum(Z + (Q - lam) / mu, 0)
        G += mu * (X - XZ - E)
        Q += mu * (Z - J)
        violation = max(norm(X - XZ - E), norm(Z - J)) / size
        step = max(eta * norm(Z - last_Z), mu * norm(E - last_E), mu * norm(J - last_J)) / size
        if step <= tol:
            mu = min(_GROWTH * mu, _LARGEST_MU)
        residual, n_iter = float(max(violation, step)), n_iter + 1
        if record:
            history.append(problem.objective(J, penalties))
    return HLRRSolution(J, X, Convergence(residual <= tol, n_iter, residual, np.array(history)))
