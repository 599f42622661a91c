"""Lasso feature selection, followed by an SVM.

scikit-learn's coordinate descent does not converge at the small penalties of Zhou's grid when
there are about as many features as subjects; the Cholesky steps of ``solve_lasso_qp`` do.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import EncodedSVM, PathClassifier, baseline, limited
from mlslib.baselines.coding import Concatenation
from mlslib.models.base import Rule, warn_unless
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import Hyperplane, fit_svms
from mlslib.models.views import Target, Views
from mlslib.solvers.lasso_qp import solve_lasso_qp, violation
from mlslib.solvers.threads import one_thread

_TOL = 1e-5
_MAX_ROUNDS = 100


@one_thread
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


@baseline
class Lasso(PathClassifier):
    """A linear SVM on the features that a lasso regression on the ±1 labels keeps.

    The lasso minimises ½‖y − Xw − b‖² + λ‖w‖₁. If it keeps nothing, the feature that would enter
    first is used.

    Parameters
    ----------
    $modalities
    lam : float
        λ. Larger values keep fewer features.
    $C
    """

    lam: float = limited(10.0, POSITIVE)
    C: float = limited(0.01, POSITIVE)
    _along = ("lam", "C")

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> list[Rule]:
        X, lams, rules = views.X - views.X.mean(axis=0), list({m.lam for m in models}), {}
        path, converged = lasso_path(X, target.y, lams)
        warn_unless(converged, "The lasso", "Raise lam.")
        for lam, w in zip(lams, path, strict=True):
            kept = np.flatnonzero(w) if w.any() else np.abs(target.y @ X).argmax(keepdims=True)
            costs = [model.C for model in models if model.lam == lam]
            for cost, svm in zip(costs, fit_svms(views.X[:, kept], target, costs), strict=True):
                plane = Hyperplane(np.bincount(kept, svm.coef, len(w)), svm.intercept)
                rules[lam, cost] = EncodedSVM(Concatenation(), plane)
        return [rules[model.lam, model.C] for model in models]
