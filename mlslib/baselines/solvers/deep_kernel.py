"""Deep multiple kernel learning (Strobl and Visweswaran 2013).

Each layer mixes four kernels of the layer below, all scaled to a unit diagonal: a Gaussian,
(K + 1)², (K + 1)³ and K. The mixing weights θ, layers × 4, descend a smoothed span estimate of
the SVM's leave-one-out error.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit
from sklearn import config_context
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from mlslib._common import Array
from mlslib.models.linear import Hyperplane

_STEEPNESS = 5.0
_JITTER = 1e-3
_COST = 10.0
_FIRST_MOVE = 0.1
_SMALLEST_MOVE = 0.01
# A batch's layers then fit in the processor's cache.
_BATCH_ENTRIES = 2**14


def kernel_svm(kernel: Array, y: Array, cost: float) -> tuple[Array, Hyperplane]:
    """A hinge-loss SVM for labels ±1: its support vectors, and its score of their kernel values."""
    # A constant does not change the fit, but would swamp a flat kernel in libsvm's float32 cache.
    centred = kernel - kernel.mean()
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm = SVC(C=cost, kernel="precomputed", random_state=0).fit(centred, y)
    return svm.support_, Hyperplane(svm.dual_coef_[0], float(svm.intercept_[0]))


class Products:
    """The inner products of rows with reference rows, from which the layers are built.

    The layers are made a few rows at a time, since in full they take four matrices each. If the
    rows are the reference, the kernels are symmetric, and each batch stops at the diagonal.
    """

    def __init__(self, rows: Array, reference: Array, width: float) -> None:
        self._inner, self._width, self._symmetric = rows @ reference.T, width, rows is reference
        self._ours, self._theirs = (rows**2).sum(axis=1)[:, None], (reference**2).sum(axis=1)

    def layers(self, weights: Array) -> Iterator[tuple[slice, Array]]:
        """Batches of rows with their kernels, as layers × 4 × rows × reference rows."""
        for rows in gen_batches(len(self._ours), max(_BATCH_ENTRIES // len(self._theirs), 1)):
            end = rows.stop if self._symmetric else None
            below, ours, theirs = self._inner[rows, :end], self._ours[rows], self._theirs[:end]
            stacks = np.empty((len(weights), 4, *below.shape))
            for k, (gaussian, square, cube, linear) in enumerate(stacks):
                if k:
                    # A mixture's diagonal is the sum of its weights.
                    below = np.tensordot(weights[k - 1], stacks[k - 1], 1)
                    ours = theirs = weights[k - 1].sum()
                np.exp((below - (ours / 2 + theirs / 2)) * self._width**-2, out=gaussian)
                affine = (below + 1) * ((ours + 1) ** -0.5 * (theirs + 1) ** -0.5)
                np.multiply(affine, np.square(affine, out=square), out=cube)
                np.multiply(below, (ours + 1e-12) ** -0.5 * (theirs + 1e-12) ** -0.5, out=linear)
            yield rows, stacks

    def kernel(self, weights: Array) -> Array:
        """The last layer's mixture."""
        kernel = np.empty_like(self._inner)
        for rows, stacks in self.layers(weights):
            kernel[rows, : stacks.shape[-1]] = np.tensordot(weights[-1], stacks[-1], 1)
            if self._symmetric:
                kernel[: rows.start, rows] = kernel[rows, : rows.start].T
        return kernel

    def gradient(self, slope: Array, weights: Array) -> Array:
        """Carry a derivative by the final, symmetric kernel back to the weights."""
        gradient = np.zeros_like(weights)
        for rows, stacks in self.layers(weights):
            part = np.hstack([2 * slope[rows, : rows.start], slope[rows, rows]]).ravel()
            for k, stack in reversed(list(enumerate(stacks.reshape(len(weights), 4, -1)))):
                gradient[k] += stack @ part
                if k:
                    (gaussian, square, _, linear), theta = stack, weights[k]
                    diagonal = weights[k - 1].sum()
                    affine = (diagonal * linear + 1) / (diagonal + 1)
                    by_gaussian = theta[0] / self._width**2 * gaussian
                    by_affine = (2 * theta[1] * affine + 3 * theta[2] * square) / (diagonal + 1)
                    by_linear = theta[3] / diagonal
                    # Every weight below also moves the diagonal by which this layer is scaled.
                    gradient[k - 1] -= part @ (
                        by_gaussian + by_affine * affine + by_linear * linear
                    )
                    part = part * (by_gaussian + by_affine + by_linear)
        return gradient


class Span:
    """Σ_p sigmoid(5·span_p) over the support vectors, with span_p = 1/(B⁻¹)_pp − 1/α_p.

    B is [[K + diag(1/α), 1], [1ᵀ, 0]], with 1e-3 added to its diagonal.
    """

    def __init__(self, kernel: Array, support: Array, dual: Hyperplane) -> None:
        self._support, self._size = support, len(kernel)
        softness = 1 / np.abs(dual.coef)
        block = kernel[support].take(support, axis=1)
        block.flat[:: len(block) + 1] += softness + _JITTER
        # Eliminating the border leaves a definite matrix, which inverts in a third of the time.
        lower = lapack.dpotrf(block.T, lower=True, overwrite_a=True)[0]
        self._inverse = inverse = lapack.dpotri(lower, lower=True, overwrite_c=True)[0].T
        inverse += np.triu(inverse, 1).T
        border = inverse.sum(axis=0)
        inverse += np.outer(border, border / (_JITTER - border.sum()))
        self._errors = expit(_STEEPNESS * (1 / inverse.diagonal() - softness))
        self.value = float(self._errors.sum())

    def slope(self) -> Array:
        """The derivative by each entry of the kernel, with the SVM held fixed."""
        rate = _STEEPNESS * self._errors * (1 - self._errors)
        half = np.zeros((self._size, len(rate)))
        half[self._support] = self._inverse * (np.sqrt(rate) / self._inverse.diagonal())
        return half @ half.T


def learn_weights(products: Products, y: Array, n_layers: int, n_iter: int) -> tuple[Array, Array]:
    """The weights, and the span estimate after each accepted step.

    A step first moves the most affected weight by 0.1, and is halved until the estimate falls
    with the SVM refitted. The descent ends when no move of 0.01 or more helps.
    """
    weights = trial = np.full((n_layers, 4), 0.25)
    history, move = [np.inf], _FIRST_MOVE
    while len(history) <= n_iter + 1 and move >= _SMALLEST_MOVE:
        if trial.any(axis=1).all() and (found := _assess(products, y, trial, history[-1] - 1e-4)):
            weights, (value, gradient) = trial, found
            history.append(value)
            gradient[(weights == 0) & (gradient > 0)] = 0
            gradient /= max(np.abs(gradient).max(), 1e-300)
        else:
            move /= 2
        trial = np.maximum(weights - move * gradient, 0)
        trial[-1] /= max(trial[-1].sum(), 1)
    return weights, np.array(history[1:])


def _assess(products: Products, y: Array, weights: Array, bar: float) -> tuple[float, Array] | None:
    """The span estimate and its gradient, if the estimate is below the bar."""
    kernel = products.kernel(weights)
    span = Span(kernel, *kernel_svm(kernel, y, _COST))
    del kernel  # the slope needs its memory
    return (span.value, products.gradient(span.slope(), weights)) if span.value < bar else None
