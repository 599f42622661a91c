"""Incomplete multi-source feature learning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.baselines.coding import pattern_rows
from mlslib.baselines.path import PathClassifier
from mlslib.baselines.solvers.group_lasso import GroupLasso, null_score
from mlslib.grouping import Modalities
from mlslib.models.base import Rule, warn_unless
from mlslib.models.limits import COUNT, POSITIVE, one_of
from mlslib.models.tuning import shared_settings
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


class IMSF(PathClassifier):
    """Fit one linear model for each pattern of modalities, all on the same few features.

    Minimises (1/T) Σ_t (1/n_t) Σ_i loss(y_i, x_i·w_t + b_t) + λ Σ_j ‖w_·j‖ over the T patterns
    that have both classes, where w_·j gathers the weights of feature j (Yuan et al. 2012).

    Parameters
    ----------
    modalities : dict or None
    loss : {"logistic", "square"}
    lam : float
        λ, as a share of the smallest value that zeroes every weight.
    tol : float
        The allowed error in the optimality conditions, on the scale of ``lam``.
    max_steps : int
    """

    _limits = {
        "loss": one_of("logistic", "square"),
        "lam": POSITIVE,
        "tol": POSITIVE,
        "max_steps": COUNT,
    }

    def __init__(
        self,
        modalities: Modalities = None,
        loss: str = "logistic",
        lam: float = 0.1,
        tol: float = 1e-4,
        max_steps: int = 20_000,
    ) -> None:
        self.modalities = modalities
        self.loss = loss
        self.lam = lam
        self.tol = tol
        self.max_steps = max_steps

    def _fit_path(self, views: Views, target: Target, models: Sequence["IMSF"]) -> list[Rule]:
        rules: dict[int, Rule] = {}
        for _, members in shared_settings([model.get_params() for model in models], "lam"):
            found = models[members[0]]._path(views, target.y, [models[k].lam for k in members])
            rules.update(zip(members, found, strict=True))
        return [rules[k] for k in range(len(models))]

    def _path(self, views: Views, y: Array, shares: Sequence[float]) -> list[Rule]:
        tasks = [rows for rows in pattern_rows(views) if np.ptp(y[rows])]
        tasks.sort(key=lambda rows: (-views.observed[rows[0]].sum(), -len(rows)))
        logistic = self.loss == "logistic"
        patterns = np.zeros((len(tasks) + 1, views.observed.shape[1]), dtype=bool)
        coef = np.zeros((len(shares), len(patterns), views.X.shape[1]))
        intercept = np.full(coef.shape[:2], null_score(y, logistic))
        if tasks:
            patterns[:-1] = [views.observed[rows[0]] for rows in tasks]
            kept = np.concatenate(tasks)
            task = np.repeat(np.arange(len(tasks)), [len(rows) for rows in tasks])
            problem = GroupLasso(views.X[kept], y[kept], task, logistic)
            path = problem.path([s * problem.threshold for s in shares], self.tol, self.max_steps)
            warn_unless(path.converged, "iMSF", "Raise max_steps or lam.")
            coef[:, :-1], intercept[:, :-1] = path.coef, path.intercept
        return [PatternModels(patterns, *fit) for fit in zip(coef, intercept, strict=True)]
