import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, rel_entr

from mlslib.baselines.solvers.autoencoder import Network, Training, glorot, train_autoencoder


@pytest.mark.parametrize("output", ["linear", "sigmoid", "logistic"])
def test_gradient_matches_finite_differences(output):
    rng = np.random.default_rng(0)
    X, target, how = rng.normal(size=(9, 4)), rng.random((9, 2)), Training(decay=0.1)
    layers = [glorot(a, rng.normal(size=b), rng) for a, b in [(4, 5), (5, 3), (3, 2)]]
    network = Network(layers, output, np.float64)
    network.backpropagate(X, target, how)

    def objective(parameters):
        network.parameters[:] = parameters
        codes, total = X, 0.05 * sum((layer.weights**2).sum() for layer in network.layers)
        for layer in network.layers[:-1]:
            codes = expit(codes @ layer.weights + layer.bias)
            mean = codes.mean(axis=0)
            total += 0.1 * (rel_entr(0.05, mean) + rel_entr(0.95, 1 - mean)).sum()
        out = codes @ network.layers[-1].weights + network.layers[-1].bias
        if output == "logistic":
            return total + (np.logaddexp(0, out) - target * out).sum() / 9
        return total + (((expit(out) if output == "sigmoid" else out) - target) ** 2).sum() / 18

    expected = approx_fprime(network.parameters.copy(), objective)
    np.testing.assert_allclose(network.gradient, expected, atol=1e-6)


def test_an_unpenalised_layer_approaches_the_error_of_pca():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(64, 6)) * [1, 0.8, 0.3, 0.2, 0.2, 0.1]
    how = Training(2500, activity=0.5, sparsity=0, decay=0, learning_rate=0.02)
    encoder, decoder = train_autoencoder(X, 2, "linear", how, rng)
    error = ((encoder.activate(X) @ decoder.weights + decoder.bias - X) ** 2).sum()
    best = (np.linalg.svd(X - X.mean(axis=0), compute_uv=False)[2:] ** 2).sum()
    assert best <= error < 1.1 * best


def test_sparsity_holds_the_units_at_their_target():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(64, 6))
    how = Training(300, activity=0.1, sparsity=10, learning_rate=0.02)
    encoder, _ = train_autoencoder(X, 4, "linear", how, rng)
    np.testing.assert_allclose(encoder.activate(X).mean(axis=0), 0.1, atol=0.02)


def test_the_first_adam_step_moves_every_parameter_by_the_learning_rate():
    rng = np.random.default_rng(0)
    network = Network([glorot(3, np.zeros(2), rng)], "linear")
    before = network.parameters.copy()
    network.train(rng.normal(size=(8, 3)), np.ones((8, 2)), Training(1), rng)
    np.testing.assert_allclose(before - network.parameters, 1e-3 * np.sign(network.gradient), 1e-3)
