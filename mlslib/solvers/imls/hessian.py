"""The working set of ``imls_newton``, and the Hessian on it.

The working set is the first entries of ``order``, a permutation of the features, and gradients
follow that order. The Hessian lasts for a whole path: it gains and loses rows with the working set,
and is corrected as subjects cross the margin.
"""

from typing import NamedTuple

import numpy as np

from mlslib._common import Array
from mlslib.solvers.lasso_qp import add_scaled, vectorised

_CHUNK = 256  # subjects
_CACHE = 100_000  # numbers that fit in a core's second-level cache


class Subjects(NamedTuple):
    """The data. ``Xt`` is (features + 1) × subjects, and ``owner`` is each row's modality."""

    Xt: Array
    owner: Array
    observed: Array
    share: Array  # 1 / n_i
    y: Array
    weight: Array


@vectorised
def admit(order: Array, size: int, gradient: Array, v: Array, bar: float) -> int:
    """Add the support, the intercept and the largest gradients above a bar. Return the size."""
    threshold, highest = bar, bar
    for k in range(size, len(order)):
        highest = max(highest, abs(gradient[k]))
    most = 16 + np.count_nonzero(v) // 4
    # Raise the bar until few enough pass, but never past a crowd of ties for the worst.
    while threshold < (1 - 1e-6) * highest:
        passing = 0
        for k in range(size, len(order)):
            passing += abs(gradient[k]) > threshold
        if passing <= most:
            break
        threshold += 0.1 * (highest - threshold)
    for k in range(size, len(order)):
        if abs(gradient[k]) > threshold or v[order[k]] != 0 or order[k] == len(v) - 1:
            _swap(order, gradient, k, size)
            size += 1
    return size


@vectorised
def dismiss(order: Array, size: int, gradient: Array, v: Array, bar: float, H: Array) -> int:
    """Once idle features crowd the working set, drop them. Return the new size."""
    if size <= 32 + 1.5 * np.count_nonzero(v):
        return size
    for k in range(size - 1, -1, -1):
        if v[order[k]] == 0 and abs(gradient[k]) < bar and order[k] != len(v) - 1:
            size -= 1
            _swap(order, gradient, k, size)
            for other in range(size):
                H[k, other] = H[other, k] = H[size, size if other == k else other]
    return size


@vectorised
def recount(
    data: Subjects, a: Array, slack: Array, inside: Array, working: Array, H: Array
) -> None:
    """Add to H the subjects who came inside the margin, and remove those who left."""
    crossed = np.flatnonzero((slack > 0) != inside)
    for i in crossed:
        inside[i] = not inside[i]
    size = len(working)
    for first in range(0, len(crossed) if size else 0, _CHUNK):
        rows = crossed[first : first + _CHUNK]
        U, signed = np.empty((size, len(rows))), np.empty((size, len(rows)))
        for k in range(size):
            x = data.Xt[working[k]]
            for c, i in enumerate(rows):
                U[k, c] = 1.0 if working[k] == len(data.Xt) - 1 else x[i] * data.share[i]
                signed[k, c] = U[k, c] * (2 * a[i] if inside[i] else -2 * a[i])
        change = signed @ U.T
        for k in range(size):
            add_scaled(H[k, :size], 1.0, change[k])


@vectorised
def extend(
    data: Subjects, a: Array, kappa: float, inside: Array, working: Array, known: int, H: Array
) -> Array:
    """Give H a row and a column for each feature of the working set beyond the ``known`` ones."""
    size, n = len(working), len(a)
    if size > len(H):
        capacity = min(size + size // 2 + 32, len(data.Xt))
        old, H = H, np.zeros((capacity, capacity))
        for k in range(known):
            add_scaled(H[k, :known], 1.0, old[k])
    H[known:size, :size] = 0.0
    curvature, step = 2 * a * inside, min(max(_CHUNK, _CACHE // size), n)
    T = np.zeros((len(data.observed) + 1, 4, step))
    for first in range(0, n, step):
        for k in range(known, size, 4):
            batch = working[k : k + 4]
            for b in range(len(batch)):
                _response(data, curvature, kappa, batch[b], first, T, b)
            for j in range(k + len(batch)):
                x = data.Xt[working[j], first : first + step]
                products = _four_dots(x, T[data.owner[working[j]]])
                for b in range(len(batch)):
                    H[k + b, j] += products[b]
    for k in range(known, size):
        for j in range(k):
            H[j, k] = H[k, j]
    return H


@vectorised
def _response(
    data: Subjects, curvature: Array, kappa: float, feature: int, first: int, T: Array, slot: int
) -> None:
    """How the loss's derivative in each p_im, and in b, changes with one feature's weight."""
    n_modalities, home = len(data.observed), data.owner[feature]
    x, pull = data.Xt[feature, first : first + T.shape[2]], T[n_modalities, slot]
    share, weight, bend = data.share[first:], data.weight[first:], curvature[first:]
    for i in range(len(x)):
        pull[i] = bend[i] * (1.0 if home == n_modalities else x[i] * share[i])
    agreement = 0.0 if home == n_modalities else 2 * kappa
    for m in range(n_modalities):
        t, own = T[m, slot], 1.0 if m == home else 0.0
        for i in range(len(x)):
            t[i] = pull[i] * share[i] + agreement * weight[i] * x[i] * (own - share[i])


@vectorised
def _four_dots(x: Array, T: Array) -> tuple[float, float, float, float]:
    """Reading x is what costs, so each reading serves four products."""
    s0 = s1 = s2 = s3 = 0.0
    for i in range(len(x)):
        s0 += x[i] * T[0, i]
        s1 += x[i] * T[1, i]
        s2 += x[i] * T[2, i]
        s3 += x[i] * T[3, i]
    return s0, s1, s2, s3


@vectorised
def _swap(order: Array, gradient: Array, j: int, k: int) -> None:
    order[j], order[k] = order[k], order[j]
    gradient[j], gradient[k] = gradient[k], gradient[j]
