"""The lasso on a given Hessian: min over v of q·(v − v₀) + ½(v − v₀)ᵀH(v − v₀) + Σ_j α_j|v_j|.

Coordinate descent finds the support, and a Cholesky solve on the support finishes what it would
take thousands of sweeps to finish when H is ill-conditioned.
"""

import numpy as np

from mlslib._common import Array
from mlslib.solvers.kernel import kernel

# Reordering sums lets loops vectorise. Infinities and NaN keep their meaning.
vectorised = kernel(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})

_MAX_ROUNDS = 50
_SWEEPS = 3


@vectorised
def dot(a: Array, b: Array) -> float:
    """a·b over the length of ``a``; at these sizes a BLAS call costs more than the sum."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@vectorised
def add_scaled(out: Array, scale: float, x: Array) -> None:
    """out += scale · x over the length of ``out``."""
    for i in range(len(out)):
        out[i] += scale * x[i]


@vectorised
def violation(v: Array, gradient: Array, penalty: Array) -> float:
    """The largest distance of −gradient from the penalty's subdifferential."""
    worst = 0.0
    for j in range(len(v)):
        if v[j] == 0:
            worst = max(worst, abs(gradient[j]) - penalty[j])
        else:
            worst = max(worst, abs(gradient[j] + np.sign(v[j]) * penalty[j]))
    return worst


@vectorised
def solve_lasso_qp(H: Array, v: Array, q: Array, penalty: Array, tol: float) -> None:
    """Move ``v`` to within ``tol`` of optimal, keeping ``q`` the gradient there.

    ``H`` may be larger than ``v``; its leading block is used.
    """
    for _ in range(_MAX_ROUNDS):
        for _ in range(_SWEEPS):
            _sweep(H, v, q, penalty)
            if violation(v, q, penalty) <= tol:
                return
        _solve_on_support(H, v, q, penalty)
        if violation(v, q, penalty) <= tol:
            return


@vectorised
def _sweep(H: Array, v: Array, q: Array, penalty: Array) -> None:
    for j in range(len(v)):
        if v[j] == 0 and abs(q[j]) <= penalty[j]:
            continue
        pull = H[j, j] * v[j] - q[j]
        size = abs(pull) - penalty[j]
        new = np.sign(pull) * size / H[j, j] if size > 0 and H[j, j] > 0 else 0.0
        add_scaled(q, new - v[j], H[j])
        v[j] = new


@vectorised
def _solve_on_support(H: Array, v: Array, q: Array, penalty: Array) -> None:
    """Newton steps with the signs fixed. A weight that reaches zero leaves, and the rest go on."""
    support = np.flatnonzero(v)
    U = _cholesky(H, support)
    size = len(support)
    start = v.copy()
    slope = np.empty(size)
    for a in range(size):
        slope[a] = -q[support[a]] - np.sign(v[support[a]]) * penalty[support[a]]
    while size:
        step = slope[:size].copy()
        _solve_factored(U, step)
        length, blocking = 1.0, -1
        for a in range(size):
            j = support[a]
            if penalty[j] > 0 and v[j] * step[a] < 0 and -v[j] / step[a] < length:
                length, blocking = -v[j] / step[a], a
        for a in range(size):
            v[support[a]] += length * step[a]
            slope[a] *= 1 - length
        if blocking < 0:
            break
        v[support[blocking]] = 0.0
        _remove(U, size, blocking)
        size -= 1
        for a in range(blocking, size):
            support[a], slope[a] = support[a + 1], slope[a + 1]
    for j in range(len(v)):
        if v[j] != start[j]:
            add_scaled(q, v[j] - start[j], H[j])


@vectorised
def _cholesky(H: Array, support: Array) -> Array:
    """Upper-triangular U with UᵀU = H on the support.

    Pivots are floored, so a singular H gives a long step along its null space, which ends where
    a weight reaches zero.
    """
    size = len(support)
    U = np.empty((size, size))
    for first in range(0, size, 4):
        for a in range(first, min(first + 4, size)):
            row, source, columns = U[a, first:], H[support[a]], support[first:]
            for b in range(len(row)):
                row[b] = source[columns[b]]
        done = first if first + 4 <= size else 0
        for c in range(0, done, 4):
            _eliminate_four(U, first, c)
        for a in range(first, min(first + 4, size)):
            row = U[a, a:]
            for c in range(done, a):
                add_scaled(row, -U[c, a], U[c, a:])
            floor = 1e-13 * abs(H[support[a], support[a]]) + 1e-200
            if row[0] < floor:
                row[:] = 0.0
                row[0] = floor
            scale = 1 / np.sqrt(row[0])
            for b in range(len(row)):
                row[b] *= scale
    return U


@vectorised
def _eliminate_four(U: Array, a: int, c: int) -> None:
    """Subtract four finished rows from four new ones, while all eight are in cache."""
    r0, r1, r2, r3 = U[c, a:], U[c + 1, a:], U[c + 2, a:], U[c + 3, a:]
    for k in (0, 2):
        upper, lower = U[a + k, a:], U[a + k + 1, a:]
        s0, s1, s2, s3 = r0[k], r1[k], r2[k], r3[k]
        t0, t1, t2, t3 = r0[k + 1], r1[k + 1], r2[k + 1], r3[k + 1]
        for b in range(len(upper)):
            x0, x1, x2, x3 = r0[b], r1[b], r2[b], r3[b]
            upper[b] -= s0 * x0 + s1 * x1 + s2 * x2 + s3 * x3
            lower[b] -= t0 * x0 + t1 * x1 + t2 * x2 + t3 * x3


@vectorised
def _solve_factored(U: Array, x: Array) -> None:
    size = len(x)
    for a in range(size):
        x[a] /= U[a, a]
        add_scaled(x[a + 1 :], -x[a], U[a, a + 1 :])
    for a in range(size - 1, -1, -1):
        x[a] = (x[a] - dot(x[a + 1 :], U[a, a + 1 :])) / U[a, a]


@vectorised
def _remove(U: Array, size: int, gone: int) -> None:
    """Delete a column of U, and rotate it back to triangular form."""
    for a in range(size):
        row = U[a, max(gone, a - 1) : size]
        for b in range(len(row) - 1):
            row[b] = row[b + 1]
    for a in range(gone, size - 1):
        upper, lower = U[a, a : size - 1], U[a + 1, a : size - 1]
        radius = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        cos, sin = upper[0] / radius, lower[0] / radius
        for b in range(len(upper)):
            upper[b], lower[b] = cos * upper[b] + sin * lower[b], cos * lower[b] - sin * upper[b]
