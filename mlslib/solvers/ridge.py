"""Ridge regression with a penalty for each block of features, set by the marginal likelihood.

The model is y = Xv + noise, with noise of variance s and v_j ~ N(0, t_m) for j in block m. The
penalty s/t_m is small for three strong markers, and large for a thousand idle proteins.
"""

import numpy as np

from mlslib._common import Array
from mlslib.solvers.linalg import solve_definite

# A few updates, and a prior worth one parameter, regularise the variances of weak blocks.
_UPDATES = 6
_START_SIGNAL, _START_NOISE, _LEAST_NOISE = 0.3, 0.7, 0.05


def solve_ridge(X: Array, y: Array, penalty: Array) -> Array:
    """Minimise ‖y − Xv‖² + Σ_j penalty_j v_j², in the smaller dimension."""
    if X.shape[1] <= len(X):
        return solve_definite(X.T @ X + np.diag(penalty), y @ X)
    scaled = X / np.sqrt(penalty)
    return solve_definite(scaled @ scaled.T + np.eye(len(X)), y) @ X / penalty


def block_penalties(X: Array, y: Array, block: Array, n_subjects: float) -> Array:
    """Each feature's penalty, by MacKay's updates, for standardised ``X`` and ``y``.

    With g_m the effective number of parameters in block m, and u_m the starting t_m::

        t_m ← (‖v_m‖² + u_m / 2) / (g_m + 1),    s ← ‖y − Xv‖² / (n_subjects − Σ_m g_m)
    """
    sizes = np.bincount(block)
    start = _START_SIGNAL / (sizes * len(sizes))
    penalty = (_START_NOISE / start)[block]
    gram = X.T @ X if X.shape[1] <= len(X) else None
    for _ in range(_UPDATES):
        if gram is None:
            hat = (X / penalty).T @ np.linalg.inv((X / penalty) @ X.T + np.eye(len(X)))
            coef, freedom = hat @ y, np.einsum("ji,ij->j", hat, X)
        else:
            inverse = np.linalg.inv(gram + np.diag(penalty))
            coef, freedom = inverse @ (y @ X), 1 - np.diag(inverse) * penalty
        signal = (np.bincount(block, coef**2) + start / 2) / (np.bincount(block, freedom) + 1)
        noise = np.sum((y - X @ coef) ** 2) / max(n_subjects - freedom.sum(), 1)
        penalty = (max(noise, _LEAST_NOISE) / signal)[block]
    return penalty
