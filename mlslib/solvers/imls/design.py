"""The data of IMLS's reduced problem, and the derivatives of its smooth part.

Row i of U is subject i's features over their number of modalities n_i, and then a one for the
intercept. With z_im the part of u_i·v that comes from modality m, p_im = n_i z_im and
f_i = Σ_m z_im. The Hessian's entry for features j and k is then

    2 Σ_i u_ij u_ik (a_i [i is inside the margin] + κ c_i n_i (n_i [j, k share a modality] − 1)),

without the term in κ if either is the intercept.
"""

from collections.abc import Sequence

import numpy as np

from mlslib._common import Array
from mlslib.solvers.imls.objective import IMLSData
from mlslib.solvers.lasso_qp import vectorised

_SLAB = 128  # subjects
_NARROW = 512  # features


class Design:
    """U, laid out once for any labels, fold, κ and α.

    Narrow data, with few features and several times as many subjects, is stored by subject and
    has its whole Hessian formed. Other data is stored by feature, and never forms it.
    """

    def __init__(self, data: IMLSData) -> None:
        n, width = data.X.shape
        self.observed, self.spans, self.weight = data.observed.T, data.spans, data.weight
        self.bounds = data.bounds
        self.count = data.observed.sum(axis=1, dtype=float)
        self._counts = np.unique(self.count)
        self.owner = np.repeat(np.arange(len(data.bounds)), [*np.diff(data.bounds), 1])
        self.is_narrow = width <= min(n / 2, _NARROW)
        self.U = np.empty((n, width + 1), order="C" if self.is_narrow else "F")
        self.U[:, -1] = 1
        self._total: Array | None = None
        # Transposing in slabs stays in cache, and needs no second copy of the data.
        for first in range(0, n, _SLAB):
            rows = slice(first, first + _SLAB)
            self.U[rows, :-1] = data.X[rows] * (1 / self.count[rows, None])

    def project(self, V: Array) -> tuple[Array, Array]:
        """For each row of weights, the f_i; and the p_im − f_i, with the modalities first."""
        Z = np.empty((len(self.spans), len(V), len(self.U)))
        for z, span in zip(Z, self.spans, strict=True):
            used = span.start + np.flatnonzero(V[:, span].any(axis=0))
            read = span if self.is_narrow and len(used) else used
            z[:] = V[:, read] @ self.U[:, read].T
        f = Z.sum(axis=0)
        return f, (self.count * Z - f) * self.observed[:, None]

    def gradient(self, pull: Array, tension: Array) -> Array:
        """From the derivatives in f_i + b and in p_im − f_i, those in the weights."""
        parts = [
            products(pull + self.count * own, self.U.T[span])
            for own, span in zip(tension, self.spans, strict=True)
        ]
        return np.concatenate([*parts, pull.sum(axis=1, keepdims=True)], axis=1)

    def hessian_rows(
        self, new: Array, working: Array, columns: Array, a: Array, kc: Array
    ) -> Array:
        """The Hessian's rows for the ``new`` features and its columns for the ``working`` ones.

        Both are sorted, and ``columns`` is U on the latter, of which the last is the intercept.
        ``a`` is zero outside the margin, and ``kc`` is κc_i.
        """
        features, rows = self.U.T[new], np.empty((len(new), len(working)))
        agreement = kc * self.count * (self.count > 1)
        apart, together = 2 * (a - agreement), 2 * (a + agreement * (self.count - 1))
        weighted = features * apart
        edges = new.searchsorted(self.bounds), working.searchsorted(self.bounds)
        for own, block in zip(*(map(slice, at[:-1], at[1:]) for at in edges), strict=True):
            np.multiply(features[own], together, out=weighted[own])
            rows[:, block] = products(weighted, columns.T[block])
            np.multiply(features[own], apart, out=weighted[own])
        rows[:, -1] = features @ (2 * a)
        return rows

    def hessians(self, weights: Sequence[Array], kappas: Sequence[float]) -> Array:
        """The whole Hessian for each fold's c_i and each κ, with everyone inside the margin.

        Subjects with equal n_i differ only in c_i, so their Gram matrix serves every κ. A fold's
        is that of all subjects, less that of the few whom it leaves out.
        """
        left = self.weight - np.array(weights)
        absent = [self._parts(own) for own in left]
        if self._total is None:  # ordinary folds leave everyone out once, and nothing remains
            self._total = sum(absent, self._parts(self.weight - left.sum(axis=0)))
        shares = [[*(2 / (1 + 1 / (kappa * self._counts))), 2 * kappa] for kappa in kappas]
        return np.array([np.tensordot(shares, self._total - own, 1) for own in absent])

    def _parts(self, weight: Array) -> Array:
        """Σ_i weight_i u_i u_iᵀ over the subjects with each n_i, and then the term in κ."""
        parts = np.zeros((len(self._counts) + 1, len(self.owner), len(self.owner)))
        if not weight.any():
            return parts
        same = self.owner[:-1, None] == self.owner[:-1]
        for n, gram in zip(self._counts, parts, strict=False):
            for sign in (1, -1):  # splits that repeat subjects give negative weights
                if len(rows := np.flatnonzero((self.count == n) & (sign * weight > 0))):
                    scaled = self.U[rows]
                    scaled *= np.sqrt(sign * weight[rows, None])
                    gram += sign * (scaled.T @ scaled)
            parts[-1, :-1, :-1] += gram[:-1, :-1] * np.where(same, n * (n - 1), -n)
        return parts


def products(A: Array, B: Array) -> Array:
    """ABᵀ. BLAS would first copy B, which costs as much as the sums when A has few rows."""
    if len(A) == 1 or not B.flags.c_contiguous:
        return A @ B.T
    out = np.empty((len(A), len(B)))
    _two_by_four(A, B, out)
    return out


@vectorised
def _two_by_four(A: Array, B: Array, out: Array) -> None:
    """Each reading of a number serves several products. At the edges a row is repeated."""
    m, n = len(A) - 1, len(B) - 1
    for i in range(0, n + 1, 4):
        i1, i2, i3 = i + (i < n), i + 2 * (i + 1 < n), i + 3 * (i + 2 < n)
        for k in range(0, m + 1, 2):
            k1 = k + (k < m)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
            for j in range(A.shape[1]):
                a, b, x0, x1, x2, x3 = A[k, j], A[k1, j], B[i, j], B[i1, j], B[i2, j], B[i3, j]
                s0, s1, s2, s3 = s0 + a * x0, s1 + a * x1, s2 + a * x2, s3 + a * x3
                t0, t1, t2, t3 = t0 + b * x0, t1 + b * x1, t2 + b * x2, t3 + b * x3
            out[k, i], out[k, i1], out[k, i2], out[k, i3] = s0, s1, s2, s3
            out[k1, i], out[k1, i1], out[k1, i2], out[k1, i3] = t0, t1, t2, t3
