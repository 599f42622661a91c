"""Projection onto the probability simplex."""

import numpy as np

from mlslib._common import Array


def project_simplex(values: Array) -> Array:
    """For each row v, the nearest point s with s ≥ 0 and Σs = 1.

    The answer is (v − θ)₊, where θ is the largest of (sum of the j biggest entries − 1) / j.
    """
    # Shifting changes nothing, and keeps the 1 from being lost beside huge entries.
    shifted = values - values.max(axis=1, keepdims=True)
    totals = np.cumsum(np.sort(shifted, axis=1)[:, ::-1], axis=1)
    level = ((totals - 1) / np.arange(1, values.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(shifted - level, 0)
