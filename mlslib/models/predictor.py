"""A fitted estimator that gives probabilities, with a record of what it was fitted to."""

from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from mlslib._common import Array
from mlslib.models.calibration import Calibration


@dataclass(frozen=True)
class Predictor:
    """What ``mlslib fit`` saves.

    Attributes
    ----------
    estimator : estimator
        Fitted. It is a pipeline when it adjusts for site and covariates.
    calibration : Calibration or None
        None when the estimator has probabilities of its own.
    method, cohort : str
        The names of the method and of the training cohort.
    counts : dict
        The number of training rows in each class.
    """

    estimator: Any
    calibration: Calibration | None
    method: str
    cohort: str
    counts: dict[str, int]

    @property
    def classes_(self) -> Array:
        """The classes, in the order of ``predict_proba``'s columns."""
        return self.estimator.classes_

    @property
    def feature_names_in_(self) -> Array:
        """The columns that X must have: the features, and then any site and covariates."""
        return self.estimator.feature_names_in_

    def decision_function(self, X: Any) -> Array:
        """The estimator's scores, before calibration."""
        return self.estimator.decision_function(X)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of ``classes_``."""
        if self.calibration is None:
            return self.estimator.predict_proba(X)
        return self.calibration.probabilities(self.decision_function(X))

    def predict(self, X: Any) -> Array:
        """The most probable class of each subject."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def steps_of(model: Any) -> tuple[Any, Any]:
    """The adjusting step, or None, and the classifier of an estimator or a ``Predictor``."""
    estimator = model.estimator if isinstance(model, Predictor) else model
    return (estimator[0], estimator[1]) if isinstance(estimator, Pipeline) else (None, estimator)
