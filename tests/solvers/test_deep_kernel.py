import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.svm import SVC

from mlslib.baselines.solvers.deep_kernel import (
    Span,
    deep_kernel,
    first_kernels,
    kernel_svm,
    layer_kernels,
    learn_weights,
    weight_gradient,
)

y = np.tile([1.0, -1.0], 20)
X = np.random.default_rng(0).normal(size=(40, 5)) + 0.4 * y[:, None]
FIRST = first_kernels(X, X, 2.0)


@given(st.integers(0, 999), st.integers(1, 3))
def test_layers_are_unit_diagonal_kernels_that_extend_to_new_rows(seed, n_layers):
    weights = np.random.default_rng(seed).random((n_layers, 4))
    for kernel in np.concatenate(layer_kernels(FIRST, weights, 2.0)):
        np.testing.assert_allclose(kernel, kernel.T, atol=1e-12)
        np.testing.assert_allclose(kernel.diagonal(), 1)
        assert np.linalg.eigvalsh(kernel)[0] > -1e-8
    cross = deep_kernel(first_kernels(X[30:], X[:30], 2.0), weights, 2.0)
    np.testing.assert_allclose(cross, deep_kernel(FIRST, weights, 2.0)[30:, :30], atol=1e-12)


def test_one_gaussian_layer_is_the_usual_svm():
    kernel = deep_kernel(FIRST, np.array([[1.0, 0, 0, 0]]), 2.0)
    svm = kernel_svm(kernel, y, 3.0)
    expected = SVC(C=3, gamma=1 / 8).fit(X, y).decision_function(X)
    np.testing.assert_allclose(kernel[:, svm.support] @ svm.coef + svm.intercept, expected, 0, 3e-3)


def test_span_matches_the_bordered_inverse():
    svm = kernel_svm(FIRST[0], y, 10.0)
    softness = 1 / np.abs(svm.coef)
    B = np.pad(FIRST[0][svm.support][:, svm.support] + np.diag(softness), (0, 1), constant_values=1)
    B[-1, -1] = 0
    spans = 1 / np.linalg.inv(B + 1e-3 * np.eye(len(B))).diagonal()[:-1] - softness
    assert Span(FIRST[0], svm).value == pytest.approx(expit(5 * spans).sum())


@pytest.mark.parametrize("n_layers", [1, 3])
def test_gradient_matches_finite_differences(n_layers):
    weights = np.random.default_rng(1).uniform(0.1, 0.5, (n_layers, 4))
    svm = kernel_svm(deep_kernel(FIRST, weights, 2.0), y, 10.0)

    def span(flat):
        return Span(deep_kernel(FIRST, flat.reshape(-1, 4), 2.0), svm)

    found = weight_gradient(span(weights).slope(), layer_kernels(FIRST, weights, 2.0), weights, 2.0)
    expected = approx_fprime(weights.ravel(), lambda flat: span(flat).value, 1e-7)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-4)


def test_descent_keeps_the_weights_feasible():
    weights, history = learn_weights(FIRST, y, 2, 2.0, 100)
    assert len(history) > 1 and (np.diff(history) < 0).all()
    assert weights.min() >= 0 and weights.any(axis=1).all() and weights[-1].sum() <= 1 + 1e-12
