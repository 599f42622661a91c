"""Representing new subjects against a learned hLRR, which the paper leaves open.

Appending a column z to Z raises ‖Z‖_* by about ½zᵀ(ZZᵀ)^(−1/2)z, and the graph term by about
β‖z‖² if the newcomer joins no hyperedge. So a new subject x gets the z ≥ 0 that minimises

    λ‖z‖₁ + γ‖x − Xz‖₁ + ½zᵀMz,  with M = 2βI + (ZZᵀ)^(−1/2).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.linalg import norm

from mlslib._common import Array
from mlslib.solvers.hlrr_problem import Penalties, definite_inverse, symmetric_eigen
from mlslib.solvers.hlrr_splitting import RELAXATION, data_rho
from mlslib.solvers.proximal import soft_threshold

# Subjects coded at once: enough for fast matrix products, few enough to stay in cache.
_BATCH = 256
_CHECK_EVERY = 4
# Residuals are relative to a subject's code, or to this where the code is all but zero.
_SMALLEST_SIZE = 0.01


def coding_metric(Z: Array, penalties: Penalties) -> Array:
    """M, with Z's singular values floored at half the length of its typical column.

    Outside Z's range the nuclear norm grows with the length of z and not its square. The floor
    gives a code of typical length about that cost.
    """
    squares, vectors = symmetric_eigen(Z @ Z.T)
    floor = 0.5 * norm(Z) / np.sqrt(len(Z))
    weights = 2 * penalties.beta + penalties.nuclear / np.sqrt(np.maximum(squares, floor**2))
    root = vectors * np.sqrt(weights)
    return root @ root.T


@dataclass(frozen=True)
class Coder:
    """Douglas-Rachford splitting for the coding problem, with its one linear system inverted.

    Attributes
    ----------
    dictionary : ndarray of shape (n_features, n_subjects)
        The training subjects X.
    inverse : ndarray of shape (n_subjects, n_subjects)
        ρ(M + ρI + ρ'XᵀX)⁻¹, where ρ ties z to its sparse copy and ρ' ties Xz to the data.
    ratio, shift, slack : float
        ρ'/ρ, λ/ρ and γ/ρ'.
    """

    dictionary: Array
    inverse: Array
    ratio: float
    shift: float
    slack: float

    @classmethod
    def fit(cls, X: Array, Z: Array, penalties: Penalties) -> Self:
        """Prepare to code against X, whose own representation Z is not zero."""
        system = coding_metric(Z, penalties)
        rho = float(np.trace(system)) / len(Z) + 20 * penalties.lam or 1.0
        tie = data_rho(X, penalties.gamma, rho)
        system += rho * np.eye(len(Z)) + tie * (X.T @ X)
        inverse = rho * definite_inverse(system)
        return cls(X, inverse, tie / rho, penalties.lam / rho, penalties.gamma / tie)

    def code(self, new: Array, tol: float = 1e-2, max_iter: int = 2000) -> tuple[Array, bool]:
        """Codes for the columns of ``new``, as columns, and whether all of them converged.

        Each subject stops on their own residual, so no code depends on the other columns.
        """
        rows = np.ascontiguousarray(new.T)
        codes = np.empty((len(rows), len(self.inverse)))
        batches = [slice(first, first + _BATCH) for first in range(0, len(rows), _BATCH)]
        done = [self._code_rows(rows[batch], codes[batch], tol, max_iter) for batch in batches]
        return codes.T, all(done)

    def _code_rows(self, x: Array, codes: Array, tol: float, max_iter: int) -> bool:
        X, waiting = self.dictionary, np.arange(len(x))
        anchor, data_anchor = np.zeros_like(codes), np.zeros_like(x)
        typical = norm(X) / np.sqrt(X.shape[1])
        for n_iter in range(1, max_iter + 1):
            sparse = np.maximum(anchor - self.shift, 0)
            fitted = x - soft_threshold(x - data_anchor, self.slack)
            z = (2 * sparse - anchor + self.ratio * (2 * fitted - data_anchor) @ X) @ self.inverse
            gap, misfit = z - sparse, z @ X.T - fitted
            anchor += RELAXATION * gap
            data_anchor += RELAXATION * misfit
            if n_iter % _CHECK_EVERY and n_iter < max_iter:
                continue
            codes[waiting] = sparse
            size = np.maximum(norm(z, axis=1), _SMALLEST_SIZE)
            going = (norm(gap, axis=1) > tol * size) | (norm(misfit, axis=1) > tol * typical)
            if not going.any():
                return True
            waiting, x, anchor, data_anchor = (a[going] for a in (waiting, x, anchor, data_anchor))
        return False
