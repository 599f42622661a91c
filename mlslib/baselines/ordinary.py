"""Four ordinary classifiers from scikit-learn, on standardised features with mean-filled gaps.

They are wrapped so that ``Tuned`` gives them the same inner folds and rules as every other method.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from mlslib._common import Array, Split
from mlslib.grouping import Modalities
from mlslib.models.base import ClassWeight, ModalClassifier, Setting, Sweep
from mlslib.models.logistic import cost
from mlslib.models.tuning import shared_settings
from mlslib.models.views import Target, Views


@dataclass(frozen=True)
class Fitted:
    """A fitted scikit-learn classifier. It is for comparisons, and cannot be saved."""

    model: Any

    def score(self, views: Views) -> Array:
        """The margin, or else the probability's distance from a half."""
        if hasattr(self.model, "decision_function"):
            return self.model.decision_function(views.X)
        return self.model.predict_proba(views.X)[:, 1] - 0.5


class Ordinary(ModalClassifier):
    """Base of the wrappers. A subclass builds its scikit-learn model in ``_model``."""

    def _model(self, n_features: int) -> BaseEstimator:
        raise NotImplementedError

    def _fit_binary(self, views: Views, target: Target) -> Fitted:
        model = self._model(views.X.shape[1])
        return Fitted(model.fit(views.X, target.y, sample_weight=target.weight))


class Logistic(Ordinary):
    """Logistic regression with an ℓ2 penalty of inverse strength ``C``."""

    def __init__(
        self, modalities: Modalities = None, class_weight: ClassWeight = None, C: float = 0.1
    ) -> None:
        self.modalities = modalities
        self.class_weight = class_weight
        self.C = C

    def _model(self, n_features: int) -> BaseEstimator:
        return LogisticRegression(**cost(self.C), solver="newton-cg", max_iter=1000)


class KernelSVM(Ordinary):
    """An SVM of cost ``C`` with the kernel exp(−gamma ‖x − x′‖² / n_features).

    The classes weigh equally, since the plain hinge otherwise gives up on the smaller one.
    """

    def __init__(self, modalities: Modalities = None, C: float = 1.0, gamma: float = 1.0) -> None:
        self.modalities = modalities
        self.C = C
        self.gamma = gamma

    def _model(self, n_features: int) -> BaseEstimator:
        return SVC(C=self.C, gamma=self.gamma / n_features, class_weight="balanced")


class Forest(Ordinary):
    """A random forest that tries ``breadth`` × √n_features features at each split."""

    def __init__(
        self,
        modalities: Modalities = None,
        class_weight: ClassWeight = None,
        breadth: float = 1.0,
        min_leaf: int = 1,
        n_trees: int = 300,
    ) -> None:
        self.modalities = modalities
        self.class_weight = class_weight
        self.breadth = breadth
        self.min_leaf = min_leaf
        self.n_trees = n_trees

    def _model(self, n_features: int) -> BaseEstimator:
        tried = min(n_features, round(self.breadth * n_features**0.5))
        return RandomForestClassifier(
            self.n_trees, max_features=tried, min_samples_leaf=self.min_leaf, random_state=0
        )

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        """Each setting gets half of the final forest's trees, shared among the folds."""
        size = {"n_trees": -(-self.n_trees // (2 * len(splits)))}
        smaller = super()._sweep(views, targets, [s | size for s in settings], splits)
        return Sweep(smaller.scores, lambda k: self._with(settings[k])._fit(views, targets))


class Boosting(Ordinary):
    """Gradient boosting at rate 0.05; a tree sees 70% of subjects, and a split 30% of features."""

    def __init__(
        self,
        modalities: Modalities = None,
        class_weight: ClassWeight = None,
        depth: int = 3,
        n_trees: int = 100,
    ) -> None:
        self.modalities = modalities
        self.class_weight = class_weight
        self.depth = depth
        self.n_trees = n_trees

    def _model(self, n_features: int) -> BaseEstimator:
        return GradientBoostingClassifier(
            learning_rate=0.05,
            n_estimators=self.n_trees,
            subsample=0.7,
            max_depth=self.depth,
            max_features=0.3,
            random_state=0,
        )

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        """The longest run contains every shorter one."""
        sizes = np.array([self._with(setting).n_trees for setting in settings])
        scores = [np.zeros((len(settings), len(test), len(targets))) for _, test in splits]
        for shared, members in shared_settings(settings, "n_trees"):
            longest = self._with(shared | {"n_trees": sizes[members].max()})
            for fold, (train, test) in zip(scores, splits, strict=True):
                for t, target in enumerate(targets):
                    model = longest._fit_binary(views.take(train), target.take(train)).model
                    stages = np.hstack(list(model.staged_decision_function(views.X[test])))
                    fold[members, :, t] = stages.T[sizes[members] - 1]
        return Sweep(scores, lambda k: self._with(settings[k])._fit(views, targets))
