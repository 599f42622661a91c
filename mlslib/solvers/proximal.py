"""Proximal operators of the ℓ1 and nuclear norms."""

import numpy as np
from scipy.linalg import LinAlgError, svd

from mlslib._common import Array


def soft_threshold(values: Array, threshold: float | Array) -> Array:
    """The minimiser of ½‖A − values‖² + threshold·‖A‖₁: each entry moved towards zero."""
    return values - np.clip(values, -threshold, threshold)


def singular_value_threshold(matrix: Array, threshold: float) -> Array:
    """The minimiser of ½‖A − matrix‖² + threshold·‖A‖_*: each singular value soft-thresholded."""
    try:
        left, values, right = svd(matrix, full_matrices=False, check_finite=False)
    except LinAlgError:
        # Divide and conquer fails on rare matrices that the slower QR iteration handles.
        left, values, right = svd(matrix, full_matrices=False, lapack_driver="gesvd")
    rank = np.count_nonzero(values > threshold)
    return (left[:, :rank] * (values[:rank] - threshold)) @ right[:rank]
