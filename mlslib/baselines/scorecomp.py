"""Score completion: one classifier for each modality, with the missing scores imputed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from mlslib._common import Array
from mlslib.baselines.em import GaussianFill
from mlslib.baselines.path import PathClassifier
from mlslib.baselines.solvers.group_lasso import GroupLasso
from mlslib.grouping import Modalities
from mlslib.models.base import Rule, class_index, warn_unless
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import Hyperplane
from mlslib.models.tuning import inner_splits, shared_settings
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class ModalityScores:
    """One linear classifier for each modality."""

    classifiers: tuple[Hyperplane, ...]

    def encode(self, views: Views) -> Array:
        """Subjects × modalities, with zero where the modality is absent."""
        pairs = zip(self.classifiers, views.blocks, strict=True)
        return np.column_stack([model.margin(block) for model, block in pairs]) * views.observed


@dataclass(frozen=True)
class CompletedScores:
    """Scores each available modality, imputes the other scores and fuses them."""

    base: ModalityScores
    fill: GaussianFill
    fusion: Hyperplane

    def score(self, views: Views) -> Array:
        """The ridge classifier's margin."""
        return self.fusion.margin(self.fill.encode(_as_views(self.base.encode(views), views)))


def fit_base(views: Views, y: Array, costs: Sequence[float]) -> list[ModalityScores]:
    """For each cost C, minimise ‖w‖₁ + C Σ log(1 + exp(−y(x·w + b))) within each modality."""
    found = []
    for block, rows in zip(views.blocks, views.observed.T, strict=True):
        if len(np.unique(y[rows])) < 2:
            found.append([Hyperplane(np.zeros(block.shape[1]), 0.0)] * len(costs))
            continue
        problem = GroupLasso(block[rows], y[rows], logistic=True)
        path = problem.path([1 / (cost * rows.sum()) for cost in costs], tol=1e-3)
        warn_unless(path.converged, "ScoreComp's base classifier", "Lower C.")
        fits = zip(path.coef[:, 0], path.intercept[:, 0], strict=True)
        found.append([Hyperplane(coef, float(intercept)) for coef, intercept in fits])
    return [ModalityScores(classifiers) for classifiers in zip(*found, strict=True)]


def _as_views(scores: Array, views: Views) -> Views:
    return Views(scores, views.observed, np.arange(scores.shape[1] + 1))


class ScoreComp(PathClassifier):
    """Turn each modality into one score, impute the missing scores, and fuse them.

    The scores come from ℓ1 logistic regression, the imputer is regularised EM, and the fusion is
    a ridge classifier (after Yuan et al. 2012, KDD). The last two learn from five-fold
    out-of-fold scores, since in-sample ones would reward the modality that overfits most.

    Parameters
    ----------
    modalities : dict or None
    C : float
        The inverse penalty of the logistic regressions.
    ridge : float
        The penalty of the fusion.
    random_state : int or None
        Seeds the folds.
    """

    _limits = {"C": POSITIVE, "ridge": POSITIVE}

    def __init__(
        self,
        modalities: Modalities = None,
        C: float = 1.0,
        ridge: float = 1.0,
        random_state: Any = 0,
    ) -> None:
        self.modalities = modalities
        self.C = C
        self.ridge = ridge
        self.random_state = random_state

    def _fit_path(self, views: Views, target: Target, models: Sequence["ScoreComp"]) -> list[Rule]:
        rules: dict[int, Rule] = {}
        for _, members in shared_settings([model.get_params() for model in models], "C", "ridge"):
            costs = sorted({models[k].C for k in members})
            stages = models[members[0]]._stages(views, target, costs)
            for k in members:
                base, fill, scores = stages[costs.index(models[k].C)]
                ridge = Ridge(models[k].ridge).fit(scores, target.y)
                rules[k] = CompletedScores(base, fill, Hyperplane(ridge.coef_, ridge.intercept_))
        return [rules[k] for k in range(len(models))]

    def _stages(
        self, views: Views, target: Target, costs: Sequence[float]
    ) -> list[tuple[ModalityScores, GaussianFill, Array]]:
        """For each cost: the classifiers, the imputer, and the completed out-of-fold scores."""
        scores = np.zeros((len(costs), *views.observed.shape))
        for train, test in inner_splits(5, views, class_index([target]), None, self.random_state):
            fold = fit_base(views.take(train), target.y[train], costs)
            scores[:, test] = [base.encode(views.take(test)) for base in fold]
        stages = []
        for base, columns in zip(fit_base(views, target.y, costs), scores, strict=True):
            fill = GaussianFill.fit(table := _as_views(columns, views))
            stages.append((base, fill, fill.encode(table)))
        return stages
