"""Score completion: one classifier for each modality, with the missing scores imputed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.linear_model import Ridge

from mlslib._common import Array
from mlslib.baselines.base import EncodedSVM, PathClassifier, baseline, limited
from mlslib.baselines.solvers.group_lasso import GroupLasso
from mlslib.baselines.solvers.regularised_em import Gaussian, regularised_em
from mlslib.models.base import Rule, class_index
from mlslib.models.limits import POSITIVE
from mlslib.models.linear import Hyperplane
from mlslib.models.tuning import inner_splits
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class CompletedScores:
    """Scores each available modality with its classifier, and imputes the other scores."""

    classifiers: Sequence[Hyperplane]
    fill: Gaussian

    def encode(self, views: Views) -> Array:
        """Subjects × modalities."""
        return self.fill.encode(_as_views(_scores(self.classifiers, views), views))


def fit_base(views: Views, y: Array, costs: Sequence[float]) -> list[Sequence[Hyperplane]]:
    """For each cost C, minimise ‖w‖₁ + C Σ log(1 + exp(−y(x·w + b))) within each modality."""
    found = []
    for block, rows in zip(views.blocks, views.observed.T, strict=True):
        if len(np.unique(y[rows])) < 2:
            found.append([Hyperplane(np.zeros(block.shape[1]), 0.0)] * len(costs))
            continue
        problem = GroupLasso(block[rows], y[rows], logistic=True)
        coef, intercept = problem.path([1 / (cost * rows.sum()) for cost in costs], tol=1e-3)
        found.append(list(map(Hyperplane, coef[:, 0], intercept[:, 0])))
    return list(zip(*found, strict=True))


def _scores(classifiers: Sequence[Hyperplane], views: Views) -> Array:
    return np.column_stack(list(map(Hyperplane.margin, classifiers, views.blocks)))


def _as_views(scores: Array, views: Views) -> Views:
    """Each score as a modality of one feature."""
    return Views(scores * views.observed, views.observed, np.arange(scores.shape[1] + 1))


@baseline
class ScoreComp(PathClassifier):
    """Turn each modality into one score, impute the missing scores, and fuse them.

    The scores come from ℓ1 logistic regression, the imputer is regularised EM, and the fusion is
    a ridge classifier (after Yuan et al. 2012, KDD). The last two learn from five-fold
    out-of-fold scores, since in-sample ones would reward the modality that overfits most.

    Parameters
    ----------
    $modalities
    C : float
        The inverse penalty of the logistic regressions.
    ridge : float
        The penalty of the fusion.
    random_state : int or None
        Seeds the folds.
    """

    C: float = limited(1.0, POSITIVE)
    ridge: float = limited(1.0, POSITIVE)
    random_state: Any = 0
    _along = ("C", "ridge")

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> Iterable[Rule]:
        costs, rules = sorted({model.C for model in models}), {}
        scores = np.zeros((len(costs), *views.observed.shape))
        for train, test in inner_splits(5, views, class_index([target]), None, self.random_state):
            fold = fit_base(views.take(train), target.y[train], costs)
            scores[:, test] = [_scores(base, views.take(test)) for base in fold]
        for C, base, columns in zip(costs, fit_base(views, target.y, costs), scores, strict=True):
            fill = regularised_em(table := _as_views(columns, views))
            encoder, filled = CompletedScores(base, fill), fill.encode(table)
            for penalty in {model.ridge for model in models}:
                ridge = Ridge(penalty).fit(filled, target.y)
                rules[C, penalty] = EncodedSVM(encoder, Hyperplane(ridge.coef_, ridge.intercept_))
        return [rules[model.C, model.ridge] for model in models]
