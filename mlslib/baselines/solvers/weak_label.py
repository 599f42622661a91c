"""Joint non-negative factorisation of incomplete views and labels (Tan et al. 2018).

With O_m marking the subjects who have view m and M those with a label, minimises over V, U_m ≥ 0

    Σ_m ‖O_m(X_m − V·U_mᵀ)‖² + α(‖M(V·W·S − Y)‖² + r‖W‖²) + β‖S‖_*.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.baselines.solvers.nonnegative import FLOOR, rescale, signed_parts
from mlslib.solvers.proximal import singular_value_threshold

RIDGE = 1e-3
_CORRELATION_STEPS = 10


@dataclass(frozen=True)
class WeakLabelFactors:
    """V, each U_m, the predictor T = W·S, and the objective at the start of each iteration."""

    codes: Array
    bases: list[Array]
    predictor: Array
    history: Array


def weak_label_nmf(
    blocks: Sequence[Array],
    observed: Array,
    Y: Array,
    size: int,
    alpha: float,
    beta: float | None,
    n_iter: int,
    seed: int,
) -> WeakLabelFactors:
    """Fit non-negative views and one-hot labels, where a row of zeros means no label.

    With ``beta=None``, S stays the identity. Stops early at a relative gain under 1e-5.
    """
    rng = np.random.default_rng(seed)
    rows = [np.flatnonzero(column) for column in observed.T]
    data = [block[seen].astype(np.float32) for block, seen in zip(blocks, rows, strict=True)]
    V = rng.random((len(Y), size), np.float32) / size**0.5
    U = [rng.random((X.shape[1], size), np.float32) / size**0.5 for X in data]
    labels, energy = _Labels(Y, alpha, beta), sum(np.square(X, dtype=float).sum() for X in data)
    history = [np.inf]
    for _ in range(n_iter):
        pull, push, value = labels.update(V)
        for m, (X, seen) in enumerate(zip(data, rows, strict=True)):
            codes = V[seen]
            U[m] *= (X.T @ codes) / np.maximum(U[m] @ (codes.T @ codes), FLOOR)
            gain, loss = X @ U[m], codes @ (U[m].T @ U[m])
            pull[seen] += gain
            push[seen] += loss
            value += (codes * (loss - 2 * gain)).sum(dtype=float)
        V = rescale(V, pull, push)
        history.append(energy + value)
        if history[-2] - history[-1] < 1e-5 * history[-1]:
            break
    labels.update(V)
    bases = [basis.astype(float) for basis in U]
    return WeakLabelFactors(V, bases, labels.predictor, np.array(history[1:]))


class _Labels:
    """The terms of the objective that involve the labels."""

    def __init__(self, Y: Array, alpha: float, beta: float | None) -> None:
        self._Y, self._alpha, self._beta = Y.astype(np.float32), float(alpha), beta
        self._known = self._Y.sum(axis=1, keepdims=True)
        self._S = np.eye(Y.shape[1])

    def update(self, V: Array) -> tuple[Array, Array, float]:
        """Refit W and S. Returns these terms' N and P for the step on V, and their value."""
        seen = self._known * V
        wide = seen.astype(float)
        gram, target = wide.T @ wide, wide.T @ self._Y
        if self._beta is None or not self._alpha:
            W, penalty = np.linalg.solve(gram + RIDGE * np.eye(len(gram)), target), 0.0
        else:
            W = self._correlate(gram, target, self._beta / (2 * self._alpha))
            penalty = self._beta * np.linalg.norm(self._S, "nuc")
        self.predictor = W @ self._S
        misfit = wide @ self.predictor - self._Y
        value = self._alpha * (np.vdot(misfit, misfit) + RIDGE * np.vdot(W, W)) + penalty
        T = (self._alpha**0.5 * self.predictor).astype(np.float32)
        gain, loss = signed_parts(self._Y @ (self._alpha**0.5 * T.T))
        up, down = signed_parts(T @ T.T)
        return gain + seen @ down, loss + seen @ up, float(value)

    def _correlate(self, gram: Array, target: Array, penalty: float) -> Array:
        """Solve for W at the current S, then take proximal-gradient steps on S."""
        system = np.kron(gram, self._S @ self._S.T) + RIDGE * np.eye(target.size)
        W = np.linalg.solve(system, (target @ self._S.T).ravel()).reshape(target.shape)
        curvature, drive = W.T @ gram @ W, W.T @ target
        step = 1 / max(np.linalg.eigvalsh(curvature)[-1], FLOOR)
        for _ in range(_CORRELATION_STEPS):
            moved = self._S - step * (curvature @ self._S - drive)
            self._S = singular_value_threshold(moved, step * penalty)
        return W
