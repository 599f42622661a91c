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
    X : ndarray of shape (n_features, n_subjects)
        The data.
    convergence : Convergence
        Its history is the objective after each iteration, if that was recorded.
    state : object
        What the fast solver needs to start another setting from here.
    """

    Z: Array
    X: Array
    convergence: Convergence
    state: Any = None

    @cached_property
    def E(self) -> Array:
        """The error, in the shape of X."""
        return self.X - self.X @ self.Z


class HLRRProblem:
    """One group's data and Laplacian, with the factorisations that all settings share."""

    def __init__(self, X: Array, laplacian: Array) -> None:
        self.X, self.laplacian = X, laplacian
        self._filters: dict[tuple[float, np.dtype], Array] = {}

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        """The left singular vectors of X, and the squares of its singular values."""
        if len(self.X) <= self.X.shape[1]:
            squares, left = symmetric_eigen(self.X @ self.X.T)
            return left, np.maximum(squares, 0)
        left, values, _ = svd(self.X, full_matrices=False, check_finite=False)
        return left, values**2

    def graph_filter(self, strength: float, precision: np.dtype) -> Array:
        """(I + strength·L)⁻¹, computed once for each strength."""
        if (strength, precision) not in self._filters:
            system = np.eye(len(self.laplacian)) + strength * self.laplacian
            # The condition number is about the strength.
            system = system.astype(precision) if strength < 100 else system
            self._filters[strength, precision] = definite_inverse(system).astype(precision)
        return self._filters[strength, precision]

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

        def pull(subjects: Array) -> Array:
            return np.maximum(penalties.gamma * (self.X.T @ np.sign(subjects)) - penalties.lam, 0)

        # A few columns have no larger a norm than all, which settles most cases.
        parts = (self.X[:, :16], self.X)
        return all(svdvals(pull(part))[0] <= penalties.nuclear for part in parts)


def symmetric_eigen(matrix: Array) -> tuple[Array, Array]:
    """Ascending eigenvalues and their vectors. Unlike NumPy's, it keeps single precision."""
    return eigh(matrix.T, lower=False, driver="evd", check_finite=False)


def definite_inverse(matrix: Array) -> Array:
    """Invert a symmetric positive definite matrix through its Cholesky factor."""
    potri = lapack.spotri if matrix.dtype == np.float32 else lapack.dpotri
    lower = potri(cholesky(matrix.T, lower=True, check_finite=False), lower=True)[0]
    return lower + np.tril(lower, -1).T
