"""Deep multiple kernel learning (Strobl and Visweswaran 2013).

Each layer mixes four kernels of the layer below, all scaled to a unit diagonal: a Gaussian,
(K + 1)², (K + 1)³ and K. The mixing weights θ, layers × 4, descend a smoothed span estimate of
the SVM's leave-one-out error.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit
from sklearn import config_context
from sklearn.svm import SVC

from mlslib._common import Array
from mlslib.baselines.solvers.graphs import squared_distances

_STEEPNESS = 5.0
_JITTER = 1e-3
_COST = 10.0
_FIRST_MOVE = 0.1
_SMALLEST_MOVE = 0.01


class KernelSVM(NamedTuple):
    """The score K[:, support]·coef + intercept."""

    support: Array
    coef: Array
    intercept: float


def kernel_svm(kernel: Array, y: Array, cost: float) -> KernelSVM:
    """Fit a hinge-loss SVM to labels ±1."""
    # A constant does not change the fit, but would swamp a flat kernel in libsvm's float32 cache.
    centred = kernel - kernel.mean()
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm = SVC(C=cost, kernel="precomputed", random_state=0).fit(centred, y)
    return KernelSVM(svm.support_, svm.dual_coef_[0], float(svm.intercept_[0]))


def kernel_variance(kernel: Array) -> float:
    """The subjects' mean squared distance from their centre in the kernel's feature space.

    It is 1 for a kernel that is constant to within rounding.
    """
    variance = float(kernel.diagonal().mean() - kernel.mean())
    return variance if variance > 1e-11 * kernel.max() else 1.0


def first_kernels(rows: Array, reference: Array, width: float) -> Array:
    """The first layer's four kernels: 4 × rows × reference rows."""
    inner = rows @ reference.T
    ours, theirs = (rows**2).sum(axis=1), (reference**2).sum(axis=1)
    gaussian = np.exp(-squared_distances(rows, reference) / (2 * width**2))
    affine = (inner + 1) / np.outer(np.sqrt(ours + 1), np.sqrt(theirs + 1))
    cosine = inner / np.outer(np.sqrt(ours + 1e-10), np.sqrt(theirs + 1e-10))
    return np.stack([gaussian, affine * affine, affine * affine * affine, cosine])


def layer_kernels(first: Array, weights: Array, width: float) -> list[Array]:
    """Every layer's four kernels. A mixture's diagonal is the sum of its weights."""
    stacks = [first]
    for theta in weights[:-1]:
        below, diagonal = np.tensordot(theta, stacks[-1], 1), theta.sum()
        stack = np.empty_like(first)
        affine = (below + 1) * (1 / (diagonal + 1))
        np.exp((below - diagonal) * width**-2, out=stack[0])
        np.multiply(affine, affine, out=stack[1])
        np.multiply(affine, stack[1], out=stack[2])
        np.multiply(below, 1 / diagonal, out=stack[3])
        stacks.append(stack)
    return stacks


def deep_kernel(first: Array, weights: Array, width: float) -> Array:
    """The last layer's mixture."""
    return np.tensordot(weights[-1], layer_kernels(first, weights, width)[-1], 1)


class Span:
    """Σ_p sigmoid(5·span_p) over the support vectors, with span_p = 1/(B⁻¹)_pp − 1/α_p.

    B is [[K + diag(1/α), 1], [1ᵀ, 0]], with 1e-3 added to its diagonal.
    """

    def __init__(self, kernel: Array, svm: KernelSVM) -> None:
        self._support, self._size = svm.support, len(kernel)
        softness = 1 / np.abs(svm.coef)
        block = kernel[svm.support][:, svm.support]
        block.flat[:: len(block) + 1] += softness + _JITTER
        # Eliminating the border leaves a definite matrix, which inverts in a third of the time.
        lower = lapack.dpotri(lapack.dpotrf(block.T, lower=True)[0], lower=True)[0]
        inverse = lower + np.tril(lower, -1).T
        border = inverse.sum(axis=0)
        self._inverse = inverse + np.outer(border, border / (_JITTER - border.sum()))
        self._errors = expit(_STEEPNESS * (1 / self._inverse.diagonal() - softness))
        self.value = float(self._errors.sum())

    def slope(self) -> Array:
        """The derivative by each entry of the kernel, with the SVM held fixed."""
        rate = _STEEPNESS * self._errors * (1 - self._errors)
        half = self._inverse * (np.sqrt(rate) / self._inverse.diagonal())
        slope = np.zeros((self._size, self._size))
        slope[np.ix_(self._support, self._support)] = half @ half.T
        return slope


def weight_gradient(slope: Array, stacks: Sequence[Array], weights: Array, width: float) -> Array:
    """Carry a derivative by the final kernel back to the weights."""
    gradient = np.zeros_like(weights)
    for k in reversed(range(len(weights))):
        gradient[k] += np.tensordot(stacks[k], slope, 2)
        if k:
            (gaussian, square, _, linear), theta = stacks[k], weights[k]
            diagonal = weights[k - 1].sum()
            affine = (diagonal * linear + 1) / (diagonal + 1)
            by_gaussian = theta[0] / width**2 * gaussian
            by_affine = (2 * theta[1] * affine + 3 * theta[2] * square) / (diagonal + 1)
            by_linear = theta[3] / diagonal
            # Every weight below also moves the diagonal by which this layer is scaled.
            gradient[k - 1] -= np.vdot(slope, by_gaussian + by_affine * affine + by_linear * linear)
            slope = slope * (by_gaussian + by_affine + by_linear)
    return gradient


def learn_weights(
    first: Array, y: Array, n_layers: int, width: float, n_iter: int
) -> tuple[Array, Array]:
    """The weights, and the span estimate after each accepted step.

    A step first moves the most affected weight by 0.1, and is halved until the estimate falls
    with the SVM refitted. The descent ends when no move of 0.01 or more helps.
    """

    def assess(weights: Array) -> tuple[list[Array], Span]:
        stacks = layer_kernels(first, weights, width)
        kernel = np.tensordot(weights[-1], stacks[-1], 1)
        return stacks, Span(kernel, kernel_svm(kernel, y, _COST))

    weights, move = np.full((n_layers, 4), 0.25), _FIRST_MOVE
    stacks, span = assess(weights)
    history = [span.value]
    while len(history) <= n_iter and move >= _SMALLEST_MOVE:
        gradient = weight_gradient(span.slope(), stacks, weights, width)
        gradient[(weights == 0) & (gradient > 0)] = 0
        gradient /= max(np.abs(gradient).max(), 1e-300)
        while move >= _SMALLEST_MOVE:
            trial = np.maximum(weights - move * gradient, 0)
            trial[-1] /= max(trial[-1].sum(), 1)
            if trial.any(axis=1).all() and (found := assess(trial))[1].value < span.value - 1e-4:
                weights, (stacks, span) = trial, found
                history.append(span.value)
                break
            move /= 2
    return weights, np.array(history)
