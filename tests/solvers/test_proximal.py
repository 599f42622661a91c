import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mlslib.solvers.proximal import singular_value_threshold, soft_threshold


def test_soft_threshold_moves_entries_towards_zero():
    assert soft_threshold(np.array([-3.0, -0.5, 0.0, 1.0, 2.5]), 1.0).tolist() == [-2, 0, 0, 0, 1.5]


def test_thresholding_a_diagonal_matrix_thresholds_its_entries():
    shrunk = singular_value_threshold(np.diag([3.0, -2.0, 0.5]), 1.0)
    np.testing.assert_allclose(shrunk, np.diag([2.0, -1.0, 0.0]), atol=1e-12)


@given(st.integers(1, 7), st.integers(1, 7), st.floats(0.01, 5), st.integers(0, 99))
def test_what_thresholding_removes_is_a_subgradient(rows, columns, threshold, seed):
    matrix = np.random.default_rng(seed).normal(size=(rows, columns))
    shrunk = singular_value_threshold(matrix, threshold)
    slope = (matrix - shrunk) / threshold
    assert np.linalg.norm(slope, 2) <= 1 + 1e-9
    np.testing.assert_allclose(np.vdot(slope, shrunk), np.linalg.norm(shrunk, "nuc"), atol=1e-9)
