import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mlslib.baselines.solvers.axes import compact, principal_axes


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 9), st.integers(0, 99))
def test_any_shape_and_rank_gives_back_the_gram_matrix(n, width, rank, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, width))
    values, axes = principal_axes(X)
    np.testing.assert_allclose(values, np.linalg.svd(X, compute_uv=False) ** 2, atol=1e-9)
    np.testing.assert_allclose(axes * values @ axes.T, X.T @ X, atol=1e-9)
    root = compact(X)
    np.testing.assert_allclose(root.T @ root, X.T @ X, atol=1e-9)
    assert len(root) <= min(n, width, rank + 1)
