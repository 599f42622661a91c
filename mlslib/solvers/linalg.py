"""Small dense linear algebra, without the checks that outweigh it in an inner loop."""

import numpy as np
from scipy.linalg import lapack

from mlslib._common import Array


def solve_definite(system: Array, right: Array) -> Array:
    """Solve a symmetric positive definite system."""
    posv = lapack.sposv if system.dtype == np.float32 else lapack.dposv
    _, solution, failed = posv(system.T, right, lower=True)
    # A tiny penalty on collinear features loses definiteness to rounding.
    return np.linalg.lstsq(system, right)[0] if failed else solution
