"""A fitted estimator that knows what it was fitted to, and scores nobody beyond that."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.models.anonymity import people_of
from mlslib.models.calibration import Calibration
from mlslib.models.decision import UNCERTAIN, Decision, describe, log_odds
from mlslib.models.limits import POSITIVE, one_of
from mlslib.models.markers import marker_effects
from mlslib.models.outlook import Outlook
from mlslib.models.ranges import Ranges
from mlslib.models.steps import availability, features, model_modalities, steps_of
from mlslib.saved.matching import match_columns, match_diagnoses
from mlslib.saved.recalibration import recalibrate

# The share of a modality's cells that are empty, among those who have it.
_PATCHY = 0.02


class WithheldWarning(UserWarning):
    """Some subjects got no prediction.

    Examples
    --------
    >>> import warnings
    >>> from mlslib import WithheldWarning
    >>> with warnings.catch_warnings(action="error", category=WithheldWarning):
    ...     pass  # Here a withheld prediction would stop the program.
    """


@dataclass(frozen=True)
class Predictor:
    """What ``mlslib fit`` saves. ``Predictor(estimator)`` guards any estimator that can be saved.

    Each method takes a table with the model's columns, or a ``Cohort``, whose columns and
    diagnoses are matched as ``mlslib predict`` does. A subject whom ``withheld`` objects to gets
    NaN for a score or a probability and None for a class, with a ``WithheldWarning``.

    Attributes
    ----------
    estimator : estimator
        Fitted to named columns. It is a pipeline when it adjusts for site and covariates.
    calibration : Calibration or None
        None when the estimator's own probabilities are used as they are.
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
    decision : Decision or None
        The ``rule``, its ``thresholds`` and the ``shares`` of the classes that the probabilities
        assume. Without one, the most probable class is predicted.
    outlook : Outlook or None
        What each further test does to the scores.

    Examples
    --------
    >>> from mlslib import IMLS, Predictor, load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> model = Predictor(IMLS(cohort.modalities).fit(cohort.X, cohort.y)).knowing(cohort.X)
    >>> model.predict(cohort).shape
    (333,)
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
    decision: Decision | None = None
    outlook: Outlook | None = None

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
            later = Ranges.fit(features(self, X), blocks, people)
            # Adjusting narrows the range, and a new site's outliers are not drawn in with it.
            later = replace(later, reach=later.reach + 1)
            terms = zip(adjuster.adjustment_.columns, adjuster.adjustment_.levels, strict=True)
            blocks |= {f"covariate {name}": [name] for name, levels in terms if not levels}
        patchy = tuple(name for name, share in empty.items() if share > _PATCHY)
        ranges = Ranges.fit(X, blocks, people)
        return replace(self, ranges=ranges, adjusted_ranges=later, patchy=patchy)

    def withheld(self, X: Any, diagnosis: Any = None) -> pd.Series:
        """For each subject, why there is no prediction; or "". ``diagnosis`` is the present one."""
        X, diagnosis = self._table(X, diagnosis)
        return self._reasons(*self._screened(X), diagnosis)

    def _reasons(self, X: pd.DataFrame, reasons: pd.Series, diagnosis: Any) -> pd.Series:
        if steps_of(self)[1]._needs_complete:
            has = [X[block].notna().any(axis=1) for block in model_modalities(self).values()]
            reasons[~np.all(has, axis=0)] = "the model needs every modality"
        reasons[~availability(self, X).any(axis=1).to_numpy()] = "no modality that the model uses"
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
        """The estimator's scores, before calibration. ``diagnosis`` is as for ``withheld``."""
        shape = () if len(self.classes_) == 2 else self.classes_.shape
        return self._guarded(self.estimator.decision_function, X, diagnosis, np.full(shape, np.nan))

    def predict_proba(self, X: Any, diagnosis: Any = None) -> Array:
        """The probability of each of ``classes_``. ``diagnosis`` is as for ``withheld``."""
        return self._guarded(self._chances, X, diagnosis, np.full(self.classes_.shape, np.nan))

    def predict(self, X: Any, diagnosis: Any = None) -> Array:
        """Each subject's class, or ``"uncertain"``. ``diagnosis`` is as for ``withheld``."""
        return self._guarded(self._classes, X, diagnosis, np.array(None))

    def next_test(self, X: Any, costs: Mapping[str, float] | None = None) -> pd.DataFrame:
        """The absent modality most likely to change each decision, and that chance.

        With ``costs`` for some modalities (the rest cost 1), it is the most likely for its cost.
        Both are empty if the subject lacks no modality that helped in training.
        """
        (X, known), outlook, decision = self._table(X), self.outlook, self.decision
        names = np.array(list(model_modalities(self, used=True)), dtype=object)
        prices, chances = checked_costs(names, costs), np.full((len(X), len(names)), np.nan)

        def changes(X: pd.DataFrame) -> Array:
            assert outlook and decision
            return outlook.chances(self._chances(X), availability(self, X).to_numpy(), decision)

        chances = self._guarded(changes, X, known, chances[0]) if outlook else chances
        best = np.nan_to_num(chances / prices, nan=-1).argmax(axis=1)
        chance = pd.Series(chances[np.arange(len(X)), best], X.index)
        test = pd.Series(names[best], X.index, object).where(chance.notna())
        return pd.DataFrame({"next_test": test, "next_test_chance": chance})

    def markers(self, X: Any) -> pd.DataFrame:
        """Subjects × markers: how far each moves the log odds, compared with its training mean.

        They are the odds of the positive class, or without one, of the class that is predicted.
        Only a subject's 20 most promising markers are measured, and the rest are 0.
        """
        (X, known), classifier = self._table(X), steps_of(self)[1]
        scaler, names = classifier.scaler_, classifier.feature_names_in_
        columns = names[scaler.columns]

        def odds(values: Array) -> Array:
            table = pd.DataFrame(values, columns=columns).reindex(columns=names)
            return log_odds(self.calibrated(classifier.decision_function(table)))

        def effects(X: pd.DataFrame) -> Array:
            towards: Any = self.decision.positive if self.decision else None
            if towards is None:
                towards = pd.Index(self.classes_).get_indexer(self._classes(X))
            values, spread = features(self, X)[columns], 1 / np.where(scaler.gain, scaler.gain, 1)
            return marker_effects(odds, values.to_numpy(float), scaler.mean, spread, towards)

        found = self._guarded(effects, X, known, np.full(len(columns), np.nan))
        return pd.DataFrame(found, X.index, columns)

    def recalibrated(self, X: Any = None, y: Any = None, prevalence: Any = None) -> Self:
        """A copy for another population, whose decisions aim at the same thing.

        Parameters
        ----------
        X, y : DataFrame and its classes, or a labelled Cohort alone
            Subjects of the new population, none of whom the model was trained on.
        prevalence : float or dict
            The share of the positive class there, or of each class. By default it is y's.
        """
        return replace(self, **recalibrate(self, X, y, prevalence))

    def describe_rule(self) -> str:
        """How the model decides, in a sentence."""
        return describe(self.decision, self.classes_)

    def calibrated(self, scores: Array) -> Array:
        """Probabilities from ``scores``, the estimator's ``decision_function``."""
        return (self.calibration or Calibration(1.0, np.zeros(1))).probabilities(scores)

    def _chances(self, X: pd.DataFrame) -> Array:
        if self.calibration is None:
            return self.estimator.predict_proba(X)
        return self.calibrated(self.estimator.decision_function(X))

    def _classes(self, X: pd.DataFrame) -> Array:
        if not self.has_probabilities:
            return self.estimator.predict(X)
        if self.decision is None:
            return self.classes_[self._chances(X).argmax(axis=1)]
        found = self.decision.apply(self._chances(X))
        if (found >= 0).all():
            return self.classes_[found]
        return np.array([*self.classes_, UNCERTAIN], dtype=object)[found]

    def _guarded(self, score: Callable[[Any], Array], X: Any, known: Any, blank: Array) -> Array:
        X, known = self._table(X, known)
        X, off_scale = self._screened(X)
        reasons = self._reasons(X, off_scale, known)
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

    def _table(self, X: Any, diagnosis: Any = None) -> tuple[pd.DataFrame, Any]:
        if isinstance(X, Cohort):
            table, remarks = match_columns(self, X)
            for remark in remarks:
                warnings.warn(remark, UserWarning, stacklevel=2)
            return table, match_diagnoses(self, X) if diagnosis is None else diagnosis
        if not isinstance(X, pd.DataFrame):
            return pd.DataFrame(X, columns=self.feature_names_in_), diagnosis
        if absent := [name for name in self.feature_names_in_ if name not in X]:
            raise InputError(f"X lacks the model's columns {listing(absent)}.")
        return X[self.feature_names_in_], diagnosis

    def _screened(self, X: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        """X without stray values, and the objections to each subject's scale.

        A value within all sites' range can still be far out, once its own site is removed.
        """
        adjuster, classifier = steps_of(self)
        later = _guessed_ranges(classifier) if self.ranges is None else self.adjusted_ranges
        patchy = [
            column
            for name, own in model_modalities(self).items()
            if name in self.patchy
            for column in own
        ]
        reasons = pd.Series("", X.index, object)
        for ranges in filter(None, (self.ranges, later)):
            found, stray = ranges.screen(features(self, X) if ranges is later else X, patchy)
            if adjuster and ranges is later:
                found = found.map(lambda why: why and f"after adjustment, {why}; or for a new site")
            reasons = reasons.where(reasons != "", found.to_numpy())
            if len(names := stray.columns[stray.any()]):
                message = (
                    f"{stray.any(axis=1).sum()} subject(s) are scored without their values of "
                    f"{listing(names, 3)}, which are not on the training scale."
                )
                warnings.warn(message, UserWarning, stacklevel=4)
                X = X.mask(stray.reindex(columns=X.columns, fill_value=False).to_numpy())
        return X, reasons


def checked_costs(modalities: Any, costs: Mapping[str, float] | None) -> Array:
    """The cost of each modality, which is 1 unless it is given."""
    for name, cost in (costs or {}).items():
        one_of(*modalities).check("A modality with a cost", name)
        POSITIVE.check(f"The cost of {name!r}", cost)
    return np.array([(costs or {}).get(name, 1.0) for name in modalities])


def _guessed_ranges(classifier: Any) -> Ranges | None:
    scaler = classifier.scaler_
    if (scaler.centre != scaler.mean).any():
        return None  # It does not standardise, so it holds no spreads.
    spread = np.divide(1, scaler.gain, out=0 * scaler.gain, where=scaler.gain != 0)
    return Ranges.guess(model_modalities(classifier), scaler.mean, spread)
