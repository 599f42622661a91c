"""Logistic regression on completed subjects."""

from collections.abc import Sequence
from typing import Self

from sklearn.linear_model import LogisticRegression

from mlslib.baselines.base import EncodedSVM, baseline, limited
from mlslib.baselines.coding import Concatenation
from mlslib.baselines.filled import FilledClassifier
from mlslib.models.base import Rule
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import Hyperplane
from mlslib.models.logistic import cost
from mlslib.models.views import Target, Views


@baseline
class LR(FilledClassifier):
    """Fill absent modalities from the five nearest subjects, then fit logistic regression.

    Minimises ½‖w‖² + C Σ_i log(1 + exp(−y_i(x_i·w + b))).

    Parameters
    ----------
    $modalities
    C : float
        The inverse of the penalty: a smaller value gives smaller weights.
    """

    C: float = limited(0.1, POSITIVE)
    _along = ("C",)

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> list[Rule]:
        solver = LogisticRegression(solver="newton-cg", tol=1e-6, max_iter=1000, warm_start=True)
        planes = {}
        for C in sorted({model.C for model in models}):
            solver.set_params(**cost(C)).fit(views.X, target.y)
            planes[C] = Hyperplane(solver.coef_[0].copy(), float(solver.intercept_[0]))
        return [EncodedSVM(Concatenation(), planes[model.C]) for model in models]
