import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.svm import SVC

from mlslib.baselines import DMKL
from mlslib.baselines.solvers import deep_kernel
from mlslib.baselines.solvers.deep_kernel import Products, Span, kernel_svm, learn_weights

y = np.tile([1.0, -1.0], 20)
X = np.random.default_rng(0).normal(size=(40, 5)) + 0.4 * y[:, None]
PRODUCTS = Products(X, X, 2.0)
GAUSSIAN = PRODUCTS.kernel(np.array([[1.0, 0, 0, 0]]))


@given(st.integers(0, 999), st.integers(1, 3))
def test_layers_are_unit_diagonal_kernels_that_extend_to_new_rows(seed, n_layers):
    weights = np.random.default_rng(seed).random((n_layers, 4))
    for kernel in np.concatenate(next(PRODUCTS.layers(weights))[1]):
        np.testing.assert_allclose(kernel, kernel.T, atol=1e-12)
        np.testing.assert_allclose(kernel.diagonal(), 1)
        assert np.linalg.eigvalsh(kernel)[0] > -1e-8
    cross = Products(X[30:], X[:30], 2.0).kernel(weights)
    np.testing.assert_allclose(cross, PRODUCTS.kernel(weights)[30:, :30], atol=1e-12)


def test_one_gaussian_layer_is_the_usual_svm():
    support, dual = kernel_svm(GAUSSIAN, y, 3.0)
    expected = SVC(C=3, gamma=1 / 8).fit(X, y).decision_function(X)
    np.testing.assert_allclose(dual.margin(GAUSSIAN[:, support]), expected, 0, 3e-3)


def test_span_matches_the_bordered_inverse():
    support, dual = kernel_svm(GAUSSIAN, y, 10.0)
    softness = 1 / np.abs(dual.coef)
    B = np.pad(GAUSSIAN[support][:, support] + np.diag(softness), (0, 1), constant_values=1)
    B[-1, -1] = 0
    spans = 1 / np.linalg.inv(B + 1e-3 * np.eye(len(B))).diagonal()[:-1] - softness
    assert Span(GAUSSIAN, support, dual).value == pytest.approx(expit(5 * spans).sum())


@pytest.mark.parametrize("n_layers", [1, 3])
def test_gradient_matches_finite_differences(n_layers, monkeypatch):
    monkeypatch.setattr(deep_kernel, "_BATCH_ENTRIES", 7 * 40)
    weights = np.random.default_rng(1).uniform(0.1, 0.5, (n_layers, 4))
    svm = kernel_svm(PRODUCTS.kernel(weights), y, 10.0)

    np.testing.assert_allclose(PRODUCTS.kernel(weights), Products(X, X + 0, 2.0).kernel(weights))

    def span(flat):
        return Span(PRODUCTS.kernel(flat.reshape(-1, 4)), *svm)

    found = PRODUCTS.gradient(span(weights).slope(), weights)
    expected = approx_fprime(weights.ravel(), lambda flat: span(flat).value, 1e-7)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-4)


def test_descent_keeps_the_weights_feasible():
    weights, history = learn_weights(PRODUCTS, y, 2, 100)
    assert len(history) > 1 and (np.diff(history) < 0).all()
    assert weights.min() >= 0 and weights.any(axis=1).all() and weights[-1].sum() <= 1 + 1e-12


def test_a_fit_holds_only_a_few_kernel_matrices():
    table = np.random.default_rng(0).normal(size=(600, 5))
    tracemalloc.start()
    DMKL(n_layers=3, n_iter=1).fit(table, np.arange(600) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * 8 * 600**2
