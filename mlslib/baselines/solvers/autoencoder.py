"""Sparse and denoising autoencoders, trained by Adam in single precision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from mlslib._common import Array
from mlslib.solvers.kernel import kernel


@dataclass(frozen=True)
class Layer:
    """The map x ↦ x·weights + bias."""

    weights: Array
    bias: Array

    def activate(self, X: Array) -> Array:
        """The sigmoid of the map."""
        return _sigmoid(X @ self.weights + self.bias)


class Training(NamedTuple):
    """How a network is trained. In the objective, q is ``noise``, ρ is ``activity``, κ is
    ``sparsity`` and ω is ``decay``."""

    n_epochs: int = 200
    noise: float = 0.0
    activity: float = 0.05
    sparsity: float = 0.1
    decay: float = 1e-4
    learning_rate: float = 1e-3
    batch_size: int = 64


class Network:
    """Sigmoid layers under an output layer, with all parameters in one vector.

    The objective is the mean loss + (ω/2)‖weights‖² + κ Σ_j KL(ρ ‖ ā_j), where ā_j is the mean
    activation of hidden unit j. The loss is ½‖output − target‖² for ``"linear"``, the same after
    a sigmoid for ``"sigmoid"``, or the cross-entropy for ``"logistic"``.
    """

    def __init__(self, layers: Sequence[Layer], output: str, dtype: type = np.float32) -> None:
        parts = [layer.weights for layer in layers] + [layer.bias for layer in layers]
        self.output = output
        self.parameters: Array = np.concatenate([part.ravel() for part in parts]).astype(dtype)
        self.gradient = np.zeros_like(self.parameters)
        ends, depth = np.cumsum([part.size for part in parts]), len(layers)
        self._n_weights = ends[depth - 1]

        def windows(vector: Array) -> list[Layer]:
            pieces = list(map(np.reshape, np.split(vector, ends[:-1]), map(np.shape, parts)))
            return list(map(Layer, pieces[:depth], pieces[depth:]))

        self.layers, self._slopes = windows(self.parameters), windows(self.gradient)

    def backpropagate(self, X: Array, target: Array, how: Training) -> None:
        """Put the objective's gradient for this batch into ``gradient``."""
        signals = [X]
        for layer in self.layers[:-1]:
            signals.append(layer.activate(signals[-1]))
        error = signals[-1] @ self.layers[-1].weights + self.layers[-1].bias
        if self.output != "linear":
            error = _sigmoid(error)
        error = (error - target) * (error * (1 - error) if self.output == "sigmoid" else 1)
        error *= 1 / len(X)
        ones = np.ones(len(X), X.dtype)
        for k in reversed(range(len(self.layers))):
            np.dot(signals[k].T, error, out=self._slopes[k].weights)
            np.dot(ones, error, out=self._slopes[k].bias)
            if k:
                error = error @ self.layers[k].weights.T
                _through_sigmoid(error, signals[k], ones @ signals[k], how.activity, how.sparsity)
        self.gradient[: self._n_weights] += how.decay * self.parameters[: self._n_weights]

    def train(self, X: Array, target: Array, how: Training, rng: np.random.Generator) -> None:
        """Run the epochs. Each zeroes a new random share of the inputs."""
        X, target = X.astype(np.float32), target.astype(np.float32)
        mean, square = np.zeros((2, len(self.parameters)), np.float32)
        step = 0
        for _ in range(how.n_epochs):
            order = rng.permutation(len(X))
            inputs, targets = X[order], target[order]
            if how.noise:
                inputs *= rng.random(X.shape, np.float32) >= how.noise
            for start in range(0, len(X), how.batch_size):
                batch = slice(start, start + how.batch_size)
                self.backpropagate(inputs[batch], targets[batch], how)
                step += 1
                rate = how.learning_rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
                _adam(self.parameters, self.gradient, mean, square, np.float32(rate))


def glorot(n_inputs: int, bias: Array, rng: np.random.Generator) -> Layer:
    """A layer with random weights whose size keeps signals and gradients in scale."""
    reach = np.sqrt(6 / (n_inputs + len(bias)))
    return Layer(rng.uniform(-reach, reach, (n_inputs, len(bias))), bias)


def train_autoencoder(
    X: Array, width: int, output: str, how: Training, rng: np.random.Generator
) -> list[Layer]:
    """The encoder and the decoder of one hidden layer that reconstructs ``X``."""
    mean = _logit(X.mean(axis=0)) if output == "sigmoid" else X.mean(axis=0)
    # Units start at their target activity and outputs at their mean. From zero biases, the epochs
    # go on silencing the units, and a narrow top layer learns nothing.
    encoder = glorot(X.shape[1], _logit(np.full(width, how.activity)), rng)
    network = Network([encoder, glorot(width, mean, rng)], output)
    network.train(X, X, how, rng)
    return network.layers


def fine_tune(
    layers: Sequence[Layer], X: Array, y: Array, how: Training, rng: np.random.Generator
) -> list[Layer]:
    """Train the stack under a logistic output for labels ±1, without noise or sparsity."""
    network = Network([*layers, glorot(len(layers[-1].bias), np.zeros(1), rng)], "logistic")
    network.train(X, y[:, None] > 0, how._replace(noise=0.0, sparsity=0.0), rng)
    return network.layers[:-1]


def _logit(shares: Array) -> Array:
    return logit(np.clip(shares, 1e-3, 1 - 1e-3))


def _sigmoid(values: Array) -> Array:
    """In place. NumPy's tanh is vectorised and cannot overflow."""
    values *= 0.5
    np.tanh(values, out=values)
    values *= 0.5
    values += 0.5
    return values


@kernel(fastmath=True, error_model="numpy")
def _through_sigmoid(error: Array, codes: Array, total: Array, rho: float, kappa: float) -> None:
    """Add the sparsity term's slope, then carry the error back through the units."""
    for j in range(len(total)):
        mean = min(max(total[j] / len(codes), 1e-6), 1 - 1e-6)
        total[j] = kappa * (mean - rho) / (mean * (1 - mean) * len(codes))
    for i in range(len(codes)):
        row, code = error[i], codes[i]
        for j in range(len(total)):
            row[j] = (row[j] + total[j]) * (code[j] - code[j] * code[j])


@kernel(fastmath=True, error_model="numpy")
def _adam(parameters: Array, gradient: Array, mean: Array, square: Array, rate: np.float32) -> None:
    fast, slow, floor = np.float32(0.1), np.float32(0.001), np.float32(1e-8)
    for i in range(len(parameters)):
        mean[i] += fast * (gradient[i] - mean[i])
        square[i] += slow * (gradient[i] * gradient[i] - square[i])
        parameters[i] -= rate * mean[i] / (np.sqrt(square[i]) + floor)
