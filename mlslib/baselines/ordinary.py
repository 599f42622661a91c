"""Four ordinary classifiers from scikit-learn, on standardised features with mean-filled gaps.

They are wrapped so that ``Tuned`` gives them the same inner folds and rules as every other method.
They are for comparisons, and cannot be saved.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from mlslib._common import Array
from mlslib.baselines.base import Baseline, PathClassifier, Splits, baseline, limited
from mlslib.models.base import ClassWeight, Rule, Setting, Sweep
from mlslib.models.limits import COUNT, POSITIVE
from mlslib.models.logistic import cost
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Fitted:
    """A fitted scikit-learn classifier."""

    model: Any

    def score(self, views: Views) -> Array:
        """The margin."""
        return self.model.decision_function(views.X)


@dataclass(frozen=True)
class TreeMean:
    """Trees whose leaves hold the share of the +1 class."""

    trees: list[DecisionTreeRegressor]

    def score(self, views: Views) -> Array:
        """The probability's distance from a half."""
        X = np.ascontiguousarray(views.X, np.float32)
        return np.mean([tree.tree_.predict(X).ravel() for tree in self.trees], axis=0) - 0.5


@baseline
class Logistic(Baseline):
    """Logistic regression with an ℓ2 penalty of inverse strength ``C``."""

    class_weight: ClassWeight = None
    C: float = 0.1

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        model = LogisticRegression(**cost(self.C), solver="newton-cg", max_iter=1000)
        return Fitted(model.fit(views.X, target.y, target.weight))


@baseline
class KernelSVM(Baseline):
    """An SVM of cost ``C`` with the kernel exp(−gamma ‖x − x′‖² / n_features).

    The classes weigh equally, since the plain hinge otherwise gives up on the smaller one.
    """

    C: float = 1.0
    gamma: float = 1.0

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        model = SVC(C=self.C, gamma=self.gamma / views.X.shape[1], class_weight="balanced")
        return Fitted(model.fit(views.X, target.y, target.weight))


@baseline
class Forest(Baseline):
    """A random forest that tries ``breadth`` × √n_features features at each split.

    It grows the trees of ``RandomForestClassifier``, which spends most of its time checking and
    copying their settings. With two classes, the Gini impurity is twice the squared error.
    """

    class_weight: ClassWeight = None
    breadth: float = limited(1.0, POSITIVE)
    min_leaf: int = limited(1, COUNT)
    n_trees: int = limited(300, COUNT)

    def _fit_binary(self, views: Views, target: Target) -> Rule:
        X, y, (n, width) = np.asfortranarray(views.X, np.float32), target.y > 0, views.X.shape
        tried, rng = min(width, round(self.breadth * width**0.5)), np.random.RandomState(0)
        options = {"max_features": max(tried, 1), "min_samples_leaf": self.min_leaf}
        trees, chance = [], target.weight / target.weight.sum()
        for seed in rng.randint(2**31 - 1, size=self.n_trees):
            rng.seed(seed)
            counts = np.bincount(rng.choice(n, n, p=chance), minlength=n)
            rng.seed(seed)
            tree = DecisionTreeRegressor(random_state=rng, **options)
            with config_context(skip_parameter_validation=True):
                trees.append(tree.fit(X, y, counts, check_input=False))
        return TreeMean(trees)

    def _sweep(
        self, views: Views, targets: Sequence[Target], settings: Sequence[Setting], splits: Splits
    ) -> Sweep:
        """Each setting gets half of the final forest's trees, shared among the folds."""
        size = {"n_trees": -(-self.n_trees // (2 * len(splits)))}
        smaller = super()._sweep(views, targets, [s | size for s in settings], splits)
        return Sweep(smaller.scores, lambda k: self._with(settings[k])._fit(views, targets))


@baseline
class Boosting(PathClassifier):
    """Gradient boosting at rate 0.05; a tree sees 70% of subjects, and a split 30% of features."""

    class_weight: ClassWeight = None
    depth: int = limited(3, COUNT)
    n_trees: int = limited(100, COUNT)
    _along = ("n_trees",)

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> Iterable[Rule]:
        """The longest run contains every shorter one."""
        run = GradientBoostingClassifier(learning_rate=0.05, subsample=0.7, max_features=0.3)
        longest = max(model.n_trees for model in models)
        run.set_params(n_estimators=longest, max_depth=self.depth, random_state=0)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            run.fit(views.X, target.y, target.weight)
        for model in models:
            shorter = copy(run)
            shorter.estimators_ = run.estimators_[: model.n_trees]
            yield Fitted(shorter)
