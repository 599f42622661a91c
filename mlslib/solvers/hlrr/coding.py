"""Representing new subjects against a learned hLRR, which the paper leaves open.

Appending a column z to Z raises ‖Z‖_* by about ½zᵀ(ZZᵀ)^(−1/2)z. The newcomer also joins the
hyperedges of the subjects in their own, which raises the graph term by about βℓ‖z − z̄‖². Here z̄
is the mean code in those hyperedges, normalised by degree as in L, and ℓ is L's mean diagonal.
So a new subject x gets the z ≥ 0 that minimises

    ½zᵀ(ZZᵀ)^(−1/2)z + λ‖z‖₁ + βℓ‖z − z̄‖² + γ‖x − Xz‖₁.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.linalg import norm
from scipy.sparse import csr_array

from mlslib._common import Array
from mlslib.solvers.hlrr.problem import Penalties, definite_inverse, symmetric_eigen
from mlslib.solvers.hlrr.splitting import data_rho, typical_cell
from mlslib.solvers.proximal import soft_threshold

# Subjects coded at once: enough for fast matrix products, few enough to stay in cache.
_BATCH = 256
# Saved models' scores, which are in double precision, depend on when the residuals are checked.
_CHECK_EVERY = {np.float64: 4, np.float32: 1}
_RELAXATION = 1.5
# In typical cells of X. It binds only far above the γ at which the training error vanishes.
_MOST_SLACK = 3.0
# Residuals are relative to a subject's code, or to this where the code is all but zero.
_SMALLEST_SIZE = 0.01


def nuclear_metric(Z: Array) -> Array:
    """(ZZᵀ)^(−1/2), with Z's singular values floored at half the length of its typical column.

    Outside Z's range the nuclear norm grows with the length of z and not its square. The floor
    gives a code of typical length about that cost.
    """
    squares, vectors = symmetric_eigen(Z @ Z.T)
    floor = 0.5 * float(norm(Z)) / len(Z) ** 0.5
    root = vectors * np.maximum(squares, floor**2) ** -0.25
    return root @ root.T


@dataclass(frozen=True)
class Coder:
    """Douglas-Rachford splitting for the coding problem, with its one linear system inverted.

    Attributes
    ----------
    dictionary : ndarray of shape (n_features, n_subjects)
        The training subjects X.
    inverse : ndarray of shape (n_subjects, n_subjects)
        ρ(M + ρI + ρ'XᵀX)⁻¹, where M is the Hessian of the two quadratic terms, ρ ties z to its
        sparse copy and ρ' ties Xz to the data.
    attraction : ndarray of shape (n_subjects, n_subjects)
        Row e is the mean of z_j/√degree_j over hyperedge e, times 2βℓ/ρ.
    ratio, shift, slack : float
        ρ'/ρ, λ/ρ and γ/ρ'.
    """

    dictionary: Array
    inverse: Array
    attraction: Array
    ratio: float
    shift: float
    slack: float

    @classmethod
    def fit(cls, X: Array, incidence: Array, Z: Array, penalties: Penalties) -> Self:
        """Prepare to code against X, whose own representation Z is not zero, in Z's precision."""
        degree, size = incidence.sum(axis=1), incidence.sum(axis=0)
        curvature = 2 * penalties.beta * float(1 - np.mean(incidence @ (1 / size) / degree))
        system, single = penalties.nuclear * nuclear_metric(Z), X.astype(Z.dtype)
        rho = float(np.trace(system)) / len(Z) + curvature + 20 * penalties.lam or 1.0
        tie = data_rho(X, penalties.gamma, rho)
        system += tie * (single.T @ single)
        system.flat[:: len(Z) + 1] += curvature + rho
        means = csr_array(incidence.T / size[:, None]) @ (Z / np.sqrt(degree)).T
        # A newcomer can lie outside the cone of the training subjects, where an error is
        # unavoidable and its multiplier must climb all the way to γ. So a huge γ is capped.
        slack = min(penalties.gamma / tie, _MOST_SLACK * typical_cell(X))
        scalars = tie / rho, penalties.lam / rho, slack
        return cls(
            X, rho * definite_inverse(system).astype(float), curvature / rho * means, *scalars
        )

    def code(
        self, new: Array, incidence: Array, tol: float = 1e-2, max_iter: int = 2000
    ) -> tuple[Array, bool]:
        """Codes for the columns of ``new``, as columns, and whether all of them converged.

        Column i of ``incidence`` marks the training subjects in newcomer i's hyperedge. Each
        newcomer stops on their own residual, so no code depends on the other columns. The work
        is done in the precision of ``new``.
        """
        rows, size = np.ascontiguousarray(new.T), incidence.sum(axis=0)
        weights = csr_array((incidence * np.sqrt(size + 1) / np.maximum(size, 1)).T)
        codes, converged = np.empty((len(rows), len(self.inverse)), rows.dtype), True
        X, inverse = (
            part.astype(rows.dtype, copy=False) for part in (self.dictionary, self.inverse)
        )
        coder = replace(self, dictionary=X, inverse=inverse)
        for first in range(0, len(rows), _BATCH):
            batch = slice(first, first + _BATCH)
            pull = (weights[batch] @ self.attraction).astype(rows.dtype)
            converged &= coder._code_rows(rows[batch], pull, codes[batch], tol, max_iter)
        return codes.T, converged

    def _code_rows(self, x: Array, pull: Array, codes: Array, tol: float, max_iter: int) -> bool:
        X, waiting = self.dictionary, np.arange(len(x))
        anchor, data_anchor = np.zeros_like(codes), np.zeros_like(x)
        typical = norm(X) / np.sqrt(X.shape[1])
        for n_iter in range(1, max_iter + 1):
            sparse = np.maximum(anchor - self.shift, 0)
            fitted = x - soft_threshold(x - data_anchor, self.slack)
            from_data = self.ratio * (2 * fitted - data_anchor) @ X
            z = (2 * sparse - anchor + pull + from_data) @ self.inverse
            gap, misfit = z - sparse, z @ X.T - fitted
            anchor += _RELAXATION * gap
            data_anchor += _RELAXATION * misfit
            if n_iter % _CHECK_EVERY[x.dtype.type] and n_iter < max_iter:
                continue
            codes[waiting] = sparse
            size = np.maximum(norm(z, axis=1), _SMALLEST_SIZE)
            going = (norm(gap, axis=1) > tol * size) | (norm(misfit, axis=1) > tol * typical)
            if not going.any():
                return True
            waiting, x, pull = waiting[going], x[going], pull[going]
            anchor, data_anchor = anchor[going], data_anchor[going]
        return False
