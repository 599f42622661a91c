"""The hLRR problem, and what its solvers return. Subjects are columns.

minimise ‖Z‖_* + λ‖Z‖₁ + β tr(Z L Zᵀ) + γ‖E‖₁  subject to  X = XZ + E and Z ≥ 0.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cholesky, eigh, lapack, svd, svdvals

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence


class Penalties(NamedTuple):
    """The weights of the objective's terms. ``nuclear`` is 1 except in ablations."""

    lam: float
    beta: float
    gamma: float
    nuclear: float = 1.0


@dataclass(frozen=True)
class HLRRSolution:
    """A representation. It is feasible wherever the solver stopped: Z ≥ 0 and E = X − XZ.

    Attributes
    ----------
    Z : ndarray of shape (n_subjects, n_subjects)
        Column i represents subject i.
    E : ndarray of shape (n_features, n_subjects)
    convergence : Convergence
        Its history is the objective after each iteration, if that was recorded.
    state : object
        What the fast solver needs to start another setting from here.
    """

    Z: Array
    E: Array
    convergence: Convergence
    state: Any = None


class HLRRProblem:
    """One group's data and Laplacian, with the factorisations that all settings share."""

    def __init__(self, X: Array, laplacian: Array) -> None:
        self.X, self.laplacian = X, laplacian
        self._filters: dict[float, Array] = {}

    @cached_property
    def svd(self) -> tuple[Array, Array, Array]:
        """The thin singular value decomposition of X."""
        return svd(self.X, full_matrices=False, check_finite=False)

    def graph_filter(self, strength: float) -> Array:
        """(I + strength·L)⁻¹, computed once for each strength."""
        if strength not in self._filters:
            identity = np.eye(len(self.laplacian))
            self._filters[strength] = definite_inverse(identity + strength * self.laplacian)
        return self._filters[strength]

    def objective(self, Z: Array, penalties: Penalties) -> float:
        """The objective at a non-negative Z, with E = X − XZ."""
        Z = np.asarray(Z, dtype=np.float64)
        return float(
            penalties.nuclear * svdvals(Z).sum()
            + penalties.lam * Z.sum()
            + penalties.beta * np.vdot(Z @ self.laplacian, Z)
            + penalties.gamma * np.abs(self.X - self.X @ Z).sum()
        )

    def is_trivial(self, penalties: Penalties) -> bool:
        """True if Z = 0 is provably optimal, which it is when ‖(γXᵀsign(X) − λ)₊‖₂ ≤ 1."""
        pull = np.maximum(penalties.gamma * self.X.T @ np.sign(self.X) - penalties.lam, 0)
        # No column is longer than the spectral norm, which settles most cases without an SVD.
        if np.linalg.norm(pull, axis=0).max() > penalties.nuclear:
            return False
        return bool(
            np.linalg.norm(pull) <= penalties.nuclear or svdvals(pull)[0] <= penalties.nuclear
        )

    def solution(self, Z: Array, convergence: Convergence, state: Any = None) -> HLRRSolution:
        """Complete a non-negative Z with the error that makes it feasible."""
        Z = Z.astype(np.float64)
        return HLRRSolution(Z, self.X - self.X @ Z, convergence, state)


def symmetric_eigen(matrix: Array) -> tuple[Array, Array]:
    """Ascending eigenvalues and their vectors. Unlike NumPy's, it keeps single precision."""
    return eigh(matrix.T, driver="evd", check_finite=False)


def definite_inverse(matrix: Array) -> Array:
    """Invert a symmetric positive definite matrix through its Cholesky factor."""
    lower = lapack.dpotri(cholesky(matrix.T, lower=True, check_finite=False), lower=True)[0]
    return lower + np.tril(lower, -1).T
