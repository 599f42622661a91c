"""Proximal Newton steps for the convex problem at the heart of IMLS, compiled.

    min over v, b of  Σ_i a_i (1 − y_i(f_i + b))₊² + κ Σ_i c_i Σ_m (p_im − f_i)² + α‖v‖₁

Here p_im = v_m·x_im, and f_i is the mean of p_im over subject i's modalities. The intercept rides
along as one more feature, all ones, in a modality of its own.
"""

import numpy as np

from mlslib._common import Array
from mlslib.solvers.imls.hessian import Subjects, admit, dismiss, extend, recount
from mlslib.solvers.lasso_qp import add_scaled, dot, solve_lasso_qp, vectorised, violation

# Below this share of the objective, a step's gain is lost in rounding.
_RESOLUTION = 1e-15
# A feature joins the working set when its gradient nears α, and may leave when it is far below.
_NEAR, _FAR = 0.9, 0.7


@vectorised
def walk_path(
    data: Subjects, a: Array, kappa: float, alphas: Array, start: Array, tol: float, max_iter: int
) -> tuple[Array, Array, Array, Array]:
    """Solve for each α in turn. Return weights, objectives, steps and relative KKT residuals."""
    path = np.empty((len(alphas), len(start)))
    objective, residual = np.empty(len(alphas)), np.empty(len(alphas))
    n_iter = np.empty(len(alphas), dtype=np.int64)
    order = np.arange(len(start))  # the working set is its first `size` entries
    H = np.empty((0, 0))
    inside = np.zeros(len(a), dtype=np.bool_)
    v, size = start.copy(), len(H)
    for k in range(len(alphas)):
        if k >= 2 and alphas[k - 1] != alphas[k - 2]:
            _extrapolate(
                v, path[k - 2], (alphas[k] - alphas[k - 1]) / (alphas[k - 1] - alphas[k - 2])
            )
        H, size, objective[k], n_iter[k], residual[k] = _solve(
            data, a, kappa, alphas[k], v, order, size, H, inside, tol, max_iter
        )
        for j in range(len(v)):
            path[k, j] = v[j]
    return path, objective, n_iter, residual


@vectorised
def _extrapolate(v: Array, before: Array, ratio: float) -> None:
    """The path is piecewise linear in α, so the last two points predict the next."""
    for j in range(len(v)):
        guess = v[j] + min(ratio, 1.0) * (v[j] - before[j])
        v[j] = guess if guess * v[j] > 0 else 0.0


@vectorised
def _solve(
    data: Subjects,
    a: Array,
    kappa: float,
    alpha: float,
    v: Array,
    order: Array,
    size: int,
    H: Array,
    inside: Array,
    tol: float,
    max_iter: int,
) -> tuple[Array, int, float, int, float]:
    penalty = np.full(len(v), alpha)
    penalty[-1] = 0.0
    P = _project(data, np.arange(len(v)), v)
    R, slack, gradient = np.empty_like(P), np.empty(len(a)), np.empty(len(v))
    value = _loss(data, a, kappa, P, R, slack) + dot(penalty, np.abs(v))
    stalled = False
    for step in range(max_iter + 1):
        _correlate(data, order[:size], R, gradient)
        worst = violation(v[order[:size]], gradient, penalty[order[:size]])
        known = size
        if step == 0 or step == max_iter or stalled or worst <= tol * alpha:
            _correlate(data, order[size:], R, gradient[size:])
            worst = violation(v[order], gradient, penalty[order])
            if step == 0:
                known = dismiss(order, size, gradient, v, _FAR * alpha, H)
            size = admit(order, known, gradient, v, _NEAR * alpha)
            if worst <= tol * alpha or step == max_iter or (stalled and size == known):
                return H, known, value, step, worst / alpha
        recount(data, a, slack, inside, order[:known], H)
        H = extend(data, a, kappa, inside, order[:size], known, H)
        working = order[:size]
        old = v[working]
        new = old.copy()
        enough = max(0.5 * tol * alpha, 0.01 * worst)
        solve_lasso_qp(H, new, gradient[:size].copy(), penalty[working], enough)
        last = value
        value = _line_search(data, a, kappa, penalty, v, working, new, gradient, P, R, slack, value)
        stalled = last - value <= _RESOLUTION * value
    return H, size, value, max_iter, np.inf


@vectorised
def _project(data: Subjects, features: Array, weights: Array) -> Array:
    """p_im for each modality, and the intercept in the last row."""
    P = np.zeros((len(data.observed) + 1, len(data.y)))
    for k in range(len(features)):
        if weights[k] != 0:
            add_scaled(P[data.owner[features[k]]], weights[k], data.Xt[features[k]])
    return P


@vectorised
def _correlate(data: Subjects, features: Array, R: Array, out: Array) -> None:
    """The transpose of ``_project``."""
    for k in range(len(features)):
        out[k] = dot(data.Xt[features[k]], R[data.owner[features[k]]])


@vectorised
def _loss(data: Subjects, a: Array, kappa: float, P: Array, R: Array, slack: Array) -> float:
    """The smooth part of the objective. Also writes its derivative in P, and the slacks."""
    n_modalities, n = data.observed.shape
    y, share, intercept, pull = data.y, data.share, P[n_modalities], R[n_modalities]
    f = np.zeros(n)
    for m in range(n_modalities):
        add_scaled(f, 1.0, P[m])
    total = 0.0
    for i in range(n):
        f[i] *= share[i]
        slack[i] = 1 - y[i] * (f[i] + intercept[i])
        hinge = max(slack[i], 0.0)
        total += a[i] * hinge * hinge
        pull[i] = -2 * a[i] * y[i] * hinge
    for m in range(n_modalities):
        p, r, has = P[m], R[m], data.observed[m]
        for i in range(n):
            gap = has[i] * (p[i] - f[i])
            total += kappa * data.weight[i] * gap * gap
            r[i] = pull[i] * share[i] + 2 * kappa * data.weight[i] * gap
    return total


@vectorised
def _line_search(
    data: Subjects,
    a: Array,
    kappa: float,
    penalty: Array,
    v: Array,
    working: Array,
    new: Array,
    gradient: Array,
    P: Array,
    R: Array,
    slack: Array,
    value: float,
) -> float:
    """Move v towards ``new`` by Armijo's rule, bring P, R and slack along, and return the value."""
    old, weights = v[working], penalty[working]
    direction = new - old
    promised = dot(direction, gradient) + dot(weights, np.abs(new) - np.abs(old))
    change = _project(data, working, direction)
    add_scaled(P.ravel(), 1.0, change.ravel())
    length, trial = 1.0, value
    for _ in range(60):
        trial = _loss(data, a, kappa, P, R, slack) + dot(weights, np.abs(new))
        if trial <= value + 1e-4 * length * promised + _RESOLUTION * value:
            break
        length /= 2
        add_scaled(P.ravel(), -length, change.ravel())
        new = old + length * direction
    for k in range(len(working)):
        v[working[k]] = new[k]
    return trial
