"""The lasso on a given Hessian: min over v of q·(v − v₀) + ½(v − v₀)ᵀH(v − v₀) + Σ_j α_j|v_j|.

Coordinate descent finds the support, and a Cholesky solve on the support finishes what it would
take thousands of sweeps to finish when H is ill-conditioned.
"""

import numpy as np
from scipy.linalg import lapack

from mlslib._common import Array
from mlslib.solvers.kernel import kernel

# Reordering sums lets loops vectorise. Infinities and NaN keep their meaning.
vectorised = kernel(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})

_MAX_ROUNDS = 50
_SWEEPS = 3
# Shares of the diagonal that are added to it. A singular H then gives a long step along its null
# space, which ends where a weight reaches zero.
_RIDGES = (1e-13, 1e-10, 1e-6)


def solve_lasso_qp(H: Array, v: Array, q: Array, penalty: Array, tol: float) -> None:
    """Move ``v`` to within ``tol`` of optimal, keeping ``q`` the gradient there."""
    for _ in range(_MAX_ROUNDS):
        if _sweep(H, v, q, penalty, tol):
            return
        # The smallest weights come last: they are the likeliest to leave, and there it costs least.
        support = np.argsort(-np.abs(v))[: np.count_nonzero(v)]
        U = np.empty((len(support), len(support)))
        for ridge in _RIDGES if len(support) else ():
            _take_upper(H, support, ridge, U)
            if not lapack.dpotrf(U.T, lower=True, clean=False, overwrite_a=True)[1]:
                _solve_on_support(H, v, q, penalty, support, U, np.empty((3, len(v))))
                break


@vectorised
def violation(v: Array, gradient: Array, penalty: Array) -> float:
    """The largest distance of −gradient from the penalty's subdifferential."""
    worst = 0.0
    for j in range(len(v)):
        pull = penalty[j] if v[j] > 0 else -penalty[j]
        distance = abs(gradient[j] + pull) if v[j] != 0 else abs(gradient[j]) - penalty[j]
        worst = distance if distance > worst else worst
    return worst


@vectorised
def _sweep(H: Array, v: Array, q: Array, penalty: Array, tol: float) -> bool:
    """Coordinate descent, for as long as it halves the violation. Return whether it finished."""
    sweeps, last = 0, np.inf
    while True:
        worst = violation(v, q, penalty)
        if worst <= tol:
            return True
        if sweeps >= _SWEEPS and worst > last / 2:
            return False
        sweeps, last = sweeps + 1, worst
        for j in range(len(v)):
            pull = H[j, j] * v[j] - q[j]
            size = abs(pull) - penalty[j]
            new = (size if pull > 0 else -size) / H[j, j] if size > 0 and H[j, j] > 0 else 0.0
            if new != v[j]:
                _add_scaled(q, new - v[j], H[j])
                v[j] = new


@vectorised
def _take_upper(H: Array, support: Array, ridge: float, out: Array) -> None:
    for a in range(len(support)):
        row, source, columns = out[a, a:], H[support[a]], support[a:]
        for b in range(len(row)):
            row[b] = source[np.uint64(columns[b])]
        row[0] += ridge * abs(row[0]) + 1e-200


@vectorised
def _solve_on_support(
    H: Array, v: Array, q: Array, penalty: Array, support: Array, U: Array, scratch: Array
) -> None:
    """Newton steps with the signs fixed. A weight that reaches zero leaves, and the rest go on.

    ``U`` is upper triangular, with UᵀU = H on the support.
    """
    start, half, step, size = scratch[0], scratch[1], scratch[2], len(support)
    for j in range(len(v)):
        start[j] = v[j]
    for a in range(size):
        j = support[a]
        half[a] = -q[j] - (penalty[j] if v[j] > 0 else -penalty[j])
    for a in range(size):  # Uᵀ half = −slope, and then U step = half
        half[a] /= U[a, a]
        _add_scaled(half[a + 1 : size], -half[a], U[a, a + 1 :])
    while size:
        length, blocking = 1.0, -1
        for a in range(size - 1, -1, -1):
            step[a] = (half[a] - _dot(step[a + 1 : size], U[a, a + 1 :])) / U[a, a]
            j = support[a]
            if penalty[j] > 0 and v[j] * step[a] < 0 and -v[j] / step[a] < length:
                length, blocking = -v[j] / step[a], a
        for a in range(size):
            v[support[a]] += length * step[a]
            half[a] *= 1 - length
        if blocking < 0:
            break
        v[support[blocking]] = 0.0
        _remove(U, half, support[:size], np.intp(blocking))
        size -= 1
    for j in range(len(v)):
        if v[j] != start[j]:
            _add_scaled(q, v[j] - start[j], H[j])


@vectorised
def _remove(U: Array, half: Array, support: Array, gone: int) -> None:
    """Delete a feature and its column of U, and rotate U, with ``half``, back to a triangle."""
    size = len(support)
    for a in range(size):
        row = U[a, (gone if gone >= a else a - 1) : size]
        for b in range(len(row) - 1):
            row[b] = row[b + 1]
    for a in range(gone, size - 1):
        support[a] = support[a + 1]
        upper, lower = U[a, a : size - 1], U[a + 1, a : size - 1]
        radius = np.hypot(upper[0], lower[0])
        cos, sin = upper[0] / radius, lower[0] / radius
        half[a], half[a + 1] = cos * half[a] + sin * half[a + 1], cos * half[a + 1] - sin * half[a]
        for b in range(len(upper)):
            upper[b], lower[b] = cos * upper[b] + sin * lower[b], cos * lower[b] - sin * upper[b]


@vectorised
def _dot(a: Array, b: Array) -> float:
    """a·b over the length of ``a``; at these sizes a BLAS call costs more than the sum."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@vectorised
def _add_scaled(out: Array, scale: float, x: Array) -> None:
    """out += scale · x over the length of ``out``."""
    for i in range(len(out)):
        out[i] += scale * x[i]
