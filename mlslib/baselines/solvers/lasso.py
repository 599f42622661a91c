"""The lasso path for feature selection.

scikit-learn's coordinate descent does not converge at the small penalties of Zhou's grid when
there are about as many features as subjects; the Cholesky steps of ``solve_lasso_qp`` do.
"""

from collections.abc import Sequence

import numpy as np

from mlslib._common import Array
from mlslib.solvers.lasso_qp import solve_lasso_qp, violation

_TOL = 1e-5
_MAX_ROUNDS = 100


def lasso_path(X: Array, y: Array, lams: Sequence[float]) -> tuple[Array, bool]:
    """Minimise ½‖y − Xw‖² + λ‖w‖₁ for each λ. Return a row for each, and whether all converged."""
    coef, w, converged = np.zeros((len(lams), X.shape[1])), np.zeros(X.shape[1]), True
    for k in np.argsort(lams)[::-1]:
        converged &= _solve(X, y, float(lams[k]), w)
        coef[k] = w
    return coef, converged


def _solve(X: Array, y: Array, lam: float, w: Array) -> bool:
    """Work on the support and the worst violators, so wide data never form a full Gram matrix."""
    penalty = np.full(len(w), lam)
    for _ in range(_MAX_ROUNDS):
        gradient = (X @ w - y) @ X
        if violation(w, gradient, penalty) <= _TOL * lam:
            return True
        urgency = np.where(w != 0, np.inf, np.abs(gradient))
        working = np.argsort(-urgency)[: np.count_nonzero(w) + 200]
        columns, part = X[:, working], w[working]
        gram = columns.T @ columns
        solve_lasso_qp(gram, part, gradient[working], penalty[working], _TOL * lam / 2)
        w[working] = part
    return False
