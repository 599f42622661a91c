"""A fitted estimator that knows what it was fitted to, and scores nobody beyond that."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from mlslib._common import Array, InputError, listing
from mlslib.models.anonymity import people_of
from mlslib.models.calibration import Calibration
from mlslib.models.ranges import Ranges

# The share of a modality's cells that are empty, among those who have it.
_PATCHY = 0.02


class WithheldWarning(UserWarning):
    """Some subjects got no prediction."""


@dataclass(frozen=True)
class Predictor:
    """What ``mlslib fit`` saves. ``Predictor(estimator)`` guards any estimator that can be saved.

    A subject whom ``withheld`` objects to gets NaN for a score or a probability and None for a
    class, with a ``WithheldWarning``. Each method takes the subjects' present ``diagnosis``.

    Attributes
    ----------
    estimator : estimator
        Fitted to named columns. It is a pipeline when it adjusts for site and covariates.
    calibration : Calibration or None
        None when the estimator has probabilities of its own.
    method, cohort : str
        The names of the method and of the training cohort.
    counts : dict
        The number of training rows in each class.
    ranges, adjusted_ranges : Ranges or None
        Of the training columns, before and after adjustment. Without either, looser ones are
        worked out from the estimator's means and spreads.
    eligible : tuple of str
        The diagnoses that a subject may have. Empty for any.
    patchy : tuple of str
        The modalities in which empty cells were usual in training.
    """

    estimator: Any
    calibration: Calibration | None = None
    method: str = ""
    cohort: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    ranges: Ranges | None = None
    adjusted_ranges: Ranges | None = None
    eligible: tuple[str, ...] = ()
    patchy: tuple[str, ...] = ()

    @property
    def classes_(self) -> Array:
        """The classes, in the order of ``predict_proba``'s columns."""
        return self.estimator.classes_

    @property
    def feature_names_in_(self) -> Array:
        """The columns that X must have: the features, and then any site and covariates."""
        return self.estimator.feature_names_in_

    @property
    def has_probabilities(self) -> bool:
        """False only around a bare estimator that gives margins."""
        return self.calibration is not None or hasattr(self.estimator, "predict_proba")

    def knowing(self, X: pd.DataFrame, groups: Any = None) -> Self:
        """A copy that has learned the ranges of X, the table that the estimator was fitted to."""
        adjuster, blocks = steps_of(self)[0], model_modalities(self, used=True)
        people, later = people_of(groups, len(X)), None
        empty = {
            name: X[own].dropna(how="all").isna().mean(axis=None) for name, own in blocks.items()
        }
        if adjuster:
            later = Ranges.fit(_adjust(adjuster, X), blocks, people)
            # Adjusting narrows the range, and a new site's outliers are not drawn in with it.
            later = replace(later, reach=later.reach + 1)
            terms = zip(adjuster.adjustment_.columns, adjuster.adjustment_.levels, strict=True)
            blocks |= {f"covariate {name}": [name] for name, levels in terms if not levels}
        patchy = tuple(name for name, share in empty.items() if share > _PATCHY)
        ranges = Ranges.fit(X, blocks, people)
        return replace(self, ranges=ranges, adjusted_ranges=later, patchy=patchy)

    def withheld(self, X: Any, diagnosis: Any = None) -> pd.Series:
        """For each subject, why there is no prediction; or "" if there is one."""
        X, classifier = self._table(X), steps_of(self)[1]
        reasons = self._off_scale(X)
        if classifier._needs_complete:
            has = [X[block].notna().any(axis=1) for block in model_modalities(self).values()]
            reasons[~np.all(has, axis=0)] = "the model needs every modality"
        used = [name for block in model_modalities(self, used=True).values() for name in block]
        reasons[X[used].isna().all(axis=1).to_numpy()] = "no modality that the model uses"
        if isinstance(diagnosis, pd.Series) and not X.index.isin(diagnosis.index).all():
            raise InputError("diagnosis lacks some of X's index. Use X's index, or pass an array.")
        if diagnosis is not None and self.eligible:
            known, allowed = pd.Series(diagnosis, X.index, object), [*map(str.lower, self.eligible)]
            for label in known.dropna().unique():
                if str(label).lower() not in allowed:
                    reason = f"diagnosed {label}, but the model is for {', '.join(self.eligible)}"
                    reasons[(known == label).to_numpy()] = reason
        return reasons

    def decision_function(self, X: Any, diagnosis: Any = None) -> Array:
        """The estimator's scores, before calibration."""
        shape = () if len(self.classes_) == 2 else self.classes_.shape
        return self._guarded(self.estimator.decision_function, X, diagnosis, np.full(shape, np.nan))

    def predict_proba(self, X: Any, diagnosis: Any = None) -> Array:
        """The probability of each of ``classes_``."""
        return self._guarded(self._chances, X, diagnosis, np.full(self.classes_.shape, np.nan))

    def predict(self, X: Any, diagnosis: Any = None) -> Array:
        """The most probable class of each subject."""
        return self._guarded(self._classes, X, diagnosis, np.array(None))

    def _chances(self, X: pd.DataFrame) -> Array:
        if self.calibration is None:
            return self.estimator.predict_proba(X)
        return self.calibration.probabilities(self.estimator.decision_function(X))

    def _classes(self, X: pd.DataFrame) -> Array:
        if not self.has_probabilities:
            return self.estimator.predict(X)
        return self.classes_[self._chances(X).argmax(axis=1)]

    def _guarded(self, score: Callable[[Any], Array], X: Any, known: Any, blank: Array) -> Array:
        X = self._table(X)
        reasons = self.withheld(X, known)
        if (passed := (reasons == "").to_numpy()).all():
            return score(X)
        message = (
            f"No prediction for {listing(X.index[~passed])} ({reasons[~passed].iloc[0]}). "
            "The method withheld gives each subject's reason."
        )
        warnings.warn(message, WithheldWarning, stacklevel=3)
        found = np.repeat(blank[None], len(X), axis=0)
        if passed.any():
            found[passed] = score(X[passed])
        return found

    def _table(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            return pd.DataFrame(X, columns=self.feature_names_in_)
        if absent := [name for name in self.feature_names_in_ if name not in X]:
            raise InputError(f"X lacks the model's columns {listing(absent)}.")
        return X[self.feature_names_in_]

    def _off_scale(self, X: pd.DataFrame) -> pd.Series:
        """A value within all sites' range can still be far out, once its own site is removed."""
        adjuster, classifier = steps_of(self)
        if self.ranges is None:
            reasons, later = pd.Series("", X.index, object), _guessed_ranges(classifier)
        else:
            reasons, later = self.ranges.objections(X), self.adjusted_ranges
        if later is None:
            return reasons
        found = later.objections(_adjust(adjuster, X) if adjuster else X)
        if adjuster:
            found = found.map(lambda why: why and f"after adjustment, {why}; or for a new site")
        return reasons.where(reasons != "", found.to_numpy())


def steps_of(model: Any) -> tuple[Any, Any]:
    """The adjusting step, or None, and the classifier of an estimator or a ``Predictor``."""
    estimator = model.estimator if isinstance(model, Predictor) else model
    return (estimator[0], estimator[1]) if isinstance(estimator, Pipeline) else (None, estimator)


def model_modalities(model: Any, used: bool = False) -> dict[str, list[str]]:
    """Each modality's columns; or only those ``used``, which were not too rare or constant."""
    classifier = steps_of(model)[1]
    if not hasattr(classifier, "feature_names_in_"):
        raise InputError(
            "The model was fitted to an array without column names, so no column can be matched "
            "to it. Fit it to a DataFrame, or use mlslib fit."
        )
    scaler = classifier.scaler_
    names, kept = classifier.feature_names_in_[scaler.columns], (scaler.gain != 0) | (not used)
    spans = zip(scaler.modalities, map(slice, scaler.bounds, scaler.bounds[1:]), strict=True)
    return {name: names[span][kept[span]].tolist() for name, span in spans if kept[span].any()}


def _adjust(adjuster: Any, X: pd.DataFrame) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):  # scoring names who is left unadjusted
        return adjuster.transform(X)


def _guessed_ranges(classifier: Any) -> Ranges | None:
    scaler = classifier.scaler_
    if (scaler.centre != scaler.mean).any():
        return None  # It does not standardise, so it holds no spreads.
    spread = np.divide(1, scaler.gain, out=0 * scaler.gain, where=scaler.gain != 0)
    return Ranges.guess(model_modalities(classifier), scaler.mean, spread)
