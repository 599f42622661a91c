"""Incomplete multi-source feature learning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import PathClassifier, baseline, limited
from mlslib.baselines.solvers.group_lasso import GroupLasso, null_score
from mlslib.grouping import exact_groups
from mlslib.models.base import Rule
from mlslib.models.limits import COUNT, POSITIVE, one_of
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class PatternModels:
    """A linear model for each pattern of modalities, fullest first.

    The last pattern is empty, and its model is the class prior.
    """

    patterns: Array
    coef: Array
    intercept: Array

    def score(self, views: Views) -> Array:
        """Use the fullest pattern that the subject's modalities cover."""
        task = (views.observed[:, None] >= self.patterns).all(axis=2).argmax(axis=1)
        return np.einsum("ij,ij->i", views.X, self.coef[task]) + self.intercept[task]


@baseline
class IMSF(PathClassifier):
    """Fit one linear model for each pattern of modalities, all on the same few features.

    Minimises (1/T) Σ_t (1/n_t) Σ_i loss(y_i, x_i·w_t + b_t) + λ Σ_j ‖w_·j‖ over the T patterns
    that have both classes, where w_·j gathers the weights of feature j (Yuan et al. 2012).

    Parameters
    ----------
    $modalities
    loss : {"logistic", "square"}
        The loss of each subject.
    lam : float
        λ, as a share of the smallest value that zeroes every weight.
    tol : float
        The allowed error in the optimality conditions, on the scale of ``lam``.
    $max_steps
    """

    loss: str = limited("logistic", one_of("logistic", "square"))
    lam: float = limited(0.1, POSITIVE)
    tol: float = limited(1e-4, POSITIVE)
    max_steps: int = limited(20_000, COUNT)
    _along = ("lam",)

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> Iterable[Rule]:
        y, logistic = target.y, self.loss == "logistic"
        tasks = [g.members for g in exact_groups(views.observed) if np.ptp(y[g.members])]
        tasks.sort(key=lambda rows: (-views.observed[rows[0]].sum(), -len(rows)))
        patterns = np.zeros((len(tasks) + 1, views.observed.shape[1]), dtype=bool)
        coef = np.zeros((len(models), len(patterns), views.X.shape[1]))
        intercept = np.full(coef.shape[:2], null_score(y, logistic))
        if tasks:
            patterns[:-1] = [views.observed[rows[0]] for rows in tasks]
            kept = np.concatenate(tasks)
            task = np.repeat(np.arange(len(tasks)), [len(rows) for rows in tasks])
            problem = GroupLasso(views.X[kept], y[kept], task, logistic)
            lams = [model.lam * problem.threshold for model in models]
            coef[:, :-1], intercept[:, :-1] = problem.path(lams, self.tol, self.max_steps)
        return [PatternModels(patterns, *fit) for fit in zip(coef, intercept, strict=True)]
