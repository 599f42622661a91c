"""Incomplete multi-view weak-label learning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import copysign, hypot
from typing import Any, Self

import numpy as np
from sklearn.linear_model import Ridge

from mlslib._common import Array
from mlslib.baselines.base import EncodedSVM, PathClassifier, baseline, limited
from mlslib.baselines.coding import NonNegativeCoder
from mlslib.baselines.solvers.nonnegative import FLOOR, Factors, rescale, signed_parts
from mlslib.models.base import Rule, draw_seed
from mlslib.models.limits import COUNT, NON_NEGATIVE, optional
from mlslib.models.linear import Hyperplane
from mlslib.models.views import Target, Views

RIDGE = 1e-3
_CORRELATION_STEPS = 10


def weak_label_nmf(
    views: Views, Y: Array, size: int, alpha: float, beta: float | None, n_iter: int, seed: int
) -> Factors:
    """Fit non-negative views and the one-hot labels of two classes. The weights returned are W·S.

    With ``beta=None``, S stays the identity. Stops early at a relative gain under 1e-5.
    """
    rng = np.random.default_rng(seed)
    data, Y = [block.astype(np.float32) for block in views.blocks], Y.astype(np.float32)
    V = rng.random((len(Y), size), np.float32) / size**0.5
    U = [rng.random((X.shape[1], size), np.float32) / size**0.5 for X in data]
    S, energy, history = np.eye(2), np.vdot(views.X, views.X), [np.inf]
    for _ in range(n_iter):
        T, S, value = _fit_labels(V.astype(float), Y, S, alpha, beta)
        up, down = signed_parts((alpha * T @ T.T).astype(np.float32))
        pull, push = signed_parts(Y @ (alpha * T.T).astype(np.float32)) + [V @ down, V @ up]
        for m, X in enumerate(data):
            codes = V * views.observed[:, [m]]
            U[m] *= (X.T @ codes) / np.maximum(U[m] @ (codes.T @ codes), FLOOR)
            gain, loss = X @ U[m], codes @ (U[m].T @ U[m])
            pull, push = pull + gain, push + loss
            value += (codes * (loss - 2 * gain)).sum(dtype=float)
        V = rescale(V, pull, push)
        history.append(energy + value)
        if history[-2] - history[-1] < 1e-5 * history[-1]:
            break
    T, _, _ = _fit_labels(V.astype(float), Y, S, alpha, beta)
    return Factors(V, [basis.astype(float) for basis in U], np.array(history[1:]), T)


def _fit_labels(
    V: Array, Y: Array, S: Array, alpha: float, beta: float | None
) -> tuple[Array, Array, float]:
    """Solve for W, then take proximal-gradient steps on S. Returns W·S, S and the labels' terms."""
    gram, target, penalty = V.T @ V, V.T @ Y, 0.0
    system = np.kron(gram, S @ S.T) + RIDGE * np.eye(target.size)
    W = np.linalg.solve(system, (target @ S.T).ravel()).reshape(target.shape)
    if beta is not None and alpha:
        curvature = W.T @ gram @ W
        step = 1 / max(float(np.linalg.eigvalsh(curvature)[-1]), FLOOR)
        keep, push = np.eye(2) - step * curvature, step * W.T @ target
        for _ in range(_CORRELATION_STEPS):
            S, norm = shrink_two_by_two(keep @ S + push, step * beta / (2 * alpha))
        penalty = beta * norm
    misfit = V @ (W @ S) - Y
    return W @ S, S, float(alpha * (np.vdot(misfit, misfit) + RIDGE * np.vdot(W, W)) + penalty)


def shrink_two_by_two(matrix: Array, threshold: float) -> tuple[Array, float]:
    """Singular value thresholding in closed form, and the nuclear norm of the result.

    The matrix is p times a rotation plus q times a reflection, with singular values |p ± q|.
    """
    (a, b), (c, d) = matrix.tolist()
    p, q = hypot(a + d, b - c) / 2, hypot(a - d, b + c) / 2
    large, small = max(p + q - threshold, 0), copysign(max(abs(p - q) - threshold, 0), p - q)
    u, v = (large + small) / (4 * p or 1), (large - small) / (4 * q or 1)
    e, f, g, h = u * (a + d), u * (b - c), v * (a - d), v * (b + c)
    return np.array([[e + g, h + f], [h - f, e - g]]), large + abs(small)


def unit_range(views: Views, low: Array, span: Array) -> Views:
    """Map each feature's range to [0, 1], and clip what falls outside. No range gives zero."""
    X = (views.X - low) / np.where(span > 0, span, np.inf)
    return replace(views, X=X.clip(0, 1) * views.mask)


@dataclass(frozen=True)
class RangeCoder:
    """The non-negative code of a subject, after ``unit_range`` with the training range."""

    low: Array
    span: Array
    basis: Array

    def encode(self, views: Views) -> Array:
        """Subjects × components."""
        return NonNegativeCoder(self.basis).encode(unit_range(views, self.low, self.span))


@baseline
class IMVWL(PathClassifier):
    """Learn a non-negative code shared by the available modalities, together with its predictor.

    Minimises Σ_m ‖O_m(X_m − V·U_mᵀ)‖² + α(‖V·W·S − Y‖² + 0.001‖W‖²) + β‖S‖_* over V, U_m ≥ 0, with
    features scaled to [0, 1], one-hot labels Y, and O_m marking who has modality m (after Tan et
    al. 2018).

    Parameters
    ----------
    $modalities
    n_components : int
        The length of a subject's code.
    alpha : float
        α. Large values let the codes memorise the training labels.
    beta : float or None
        β. By default the label correlations S stay the identity, since two exclusive classes
        leave little for them to learn.
    refit_predictor : bool
        Finish by refitting the predictor, with an intercept, to the codes that the training
        subjects get without their labels, as new subjects do. This undoes any memorising.
    $n_iter
    $random_state
    """

    n_components: int = limited(10, COUNT)
    alpha: float = limited(1.0, NON_NEGATIVE)
    beta: float | None = limited(None, optional(NON_NEGATIVE))
    refit_predictor: bool = True
    n_iter: int = limited(200, COUNT)
    random_state: Any = 0
    _along = ("refit_predictor",)

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> Iterable[Rule]:
        low = views.X.min(axis=0, where=views.mask, initial=views.X.max())
        span = views.X.max(axis=0, where=views.mask, initial=views.X.min()) - low
        size, seed = int(min(self.n_components, *views.X.shape)), draw_seed(self.random_state)
        unit, one_hot = unit_range(views, low, span), target.y[:, None] == [-1, 1]
        fit = weak_label_nmf(unit, one_hot, size, self.alpha, self.beta, self.n_iter, seed)
        coder = RangeCoder(low, span, np.vstack(fit.bases))
        for model in models:
            if model.refit_predictor:
                ridge = Ridge(RIDGE).fit(coder.encode(views), target.y)
                yield EncodedSVM(coder, Hyperplane(ridge.coef_, float(ridge.intercept_)))
            else:
                # The predicted one-hot entry of the +1 class, minus the other.
                yield EncodedSVM(coder, Hyperplane(fit.weights @ [-1, 1], 0.0))
