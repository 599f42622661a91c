import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mlslib.baselines.solvers.nonnegative import project_simplex


@given(arrays(float, st.tuples(st.just(3), st.integers(1, 8)), elements=st.floats(-50, 50)))
def test_no_corner_of_the_simplex_is_a_better_direction(values):
    points = project_simplex(values)
    assert points.min() >= 0
    np.testing.assert_allclose(points.sum(axis=1), 1)
    pull = values - points
    assert (pull.max(axis=1) <= (pull * points).sum(axis=1) + 1e-9).all()


def test_known_answers():
    values = np.array([[0.2, 0.3, 0.5], [1.0, 0.5, -3.0], [-1e20, -1e20, -2e20]])
    expected = [[0.2, 0.3, 0.5], [0.75, 0.25, 0], [0.5, 0.5, 0]]
    np.testing.assert_allclose(project_simplex(values), expected)
