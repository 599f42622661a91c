import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mlslib.solvers.ridge import block_penalties, solve_ridge


@given(st.integers(2, 30), st.integers(1, 30), st.integers(0, 1000))
def test_the_gradient_vanishes_tall_or_wide(n, width, seed):
    rng = np.random.default_rng(seed)
    X, y, penalty = rng.normal(size=(n, width)), rng.normal(size=n), rng.uniform(0.1, 9, width)
    coef = solve_ridge(X, y, penalty)
    np.testing.assert_allclose((y - X @ coef) @ X, penalty * coef, atol=1e-9)


@given(st.integers(0, 1000))
def test_both_forms_of_the_update_agree(seed):
    rng = np.random.default_rng(seed)
    X, y, block = rng.normal(size=(12, 20)), rng.normal(size=12), np.arange(20) // 15
    tall = np.vstack([X, np.zeros((10, 20))]), np.append(y, np.zeros(10))
    np.testing.assert_allclose(block_penalties(X, y, block, 12), block_penalties(*tall, block, 12))


def test_recovers_the_penalty_of_a_block_and_silences_an_idle_one():
    rng = np.random.default_rng(0)
    X, coef = rng.normal(size=(2000, 100)), rng.normal(0, 0.1, 50)
    y = X[:, :50] @ coef + rng.normal(0, 0.7, 2000)
    penalty = block_penalties(X, y, np.arange(100) // 50, 2000)
    np.testing.assert_allclose(penalty[0], 0.7**2 / np.mean(coef**2), rtol=0.15)
    assert penalty[-1] > 20 * penalty[0]
