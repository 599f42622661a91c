"""Logistic regression on completed subjects."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.linear_model import LogisticRegression

from mlslib._common import Array
from mlslib.baselines.filled import FilledClassifier
from mlslib.grouping import Modalities
from mlslib.models.base import Rule
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import Hyperplane
from mlslib.models.logistic import cost
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class LogOdds:
    """A linear model of the log odds."""

    plane: Hyperplane

    def score(self, views: Views) -> Array:
        """The log odds of the +1 class."""
        return self.plane.margin(views.X)


class LR(FilledClassifier):
    """Fill absent modalities from the five nearest subjects, then fit logistic regression.

    Minimises ½‖w‖² + C Σ_i log(1 + exp(−y_i(x_i·w + b))).

    Parameters
    ----------
    modalities : dict or None
    C : float
        The inverse penalty.
    """

    _limits = {"C": POSITIVE}

    def __init__(self, modalities: Modalities = None, C: float = 0.1) -> None:
        self.modalities = modalities
        self.C = C

    def _fit_path(self, views: Views, target: Target, models: Sequence["LR"]) -> list[Rule]:
        solver = LogisticRegression(solver="newton-cg", tol=1e-6, max_iter=1000, warm_start=True)
        rules = {}
        for C in sorted({model.C for model in models}):
            solver.set_params(**cost(C)).fit(views.X, target.y)
            rules[C] = LogOdds(Hyperplane(solver.coef_[0].copy(), float(solver.intercept_[0])))
        return [rules[model.C] for model in models]
