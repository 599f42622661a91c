"""Move a model's probabilities and thresholds to another population. Its ranking stays.

A new prevalence adds log(new share / old share) to each class's log probability, which is exact
if each class looks the same in both places. Labelled subjects refit the calibration itself.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.models.anonymity import CROWD, people_of
from mlslib.models.calibration import Calibration
from mlslib.models.decision import SHARE, Decision, DecisionRule
from mlslib.models.steps import steps_of
from mlslib.saved.matching import true_classes

# With fewer people in a class, a new slope would bring more error than it removes.
_FOR_A_SLOPE = 25


def recalibrate(model: Any, X: Any, y: Any, prevalence: Any) -> dict[str, Any]:
    """The ``calibration`` and ``decision`` of ``Predictor.recalibrated``."""
    if X is None and prevalence is None:
        raise InputError("Recalibrating needs labelled subjects, a prevalence, or both.")
    wanted = None if prevalence is None else _stated_shares(model, prevalence)
    calibration, decision = model.calibration, model.decision
    if X is not None:
        calibration, decision = _refitted(model, X, y)
    elif (shares := class_shares(model)) is None or not model.has_probabilities:
        raise InputError("This model does not say what prevalence it assumes, so give it subjects.")
    elif len(shares) > 2 and getattr(steps_of(model)[1], "mixing_", 0) is None:
        raise InputError("This early model's scores are no log probabilities, so give it subjects.")
    elif decision is None:  # It predicts the most probable class, and goes on doing so.
        decision = Decision(DecisionRule(cost_ratio=1), None, shares)
    if wanted is not None:
        old = calibration or Calibration(1.0, np.zeros(1))
        calibration = Calibration(old.slope, old.offsets + np.log(wanted / decision.shares))
        decision = decision.at(wanted)
    return {"calibration": calibration, "decision": decision}


def class_shares(model: Any) -> Array | None:
    """The share of each class that a model's probabilities assume, if it says."""
    if model.decision:
        return model.decision.shares
    sizes = np.array([model.counts.get(name, 0) for name in model.classes_])
    return sizes / sizes.sum() if sizes.all() else None


def _stated_shares(model: Any, prevalence: Any) -> Array:
    """One class may be left out, and takes the rest."""
    classes, positive = list(map(str, model.classes_)), getattr(model.decision, "positive", None)
    if not isinstance(prevalence, Mapping):
        prevalence = {"" if positive is None else classes[positive]: prevalence}
    given = {str(name): share for name, share in prevalence.items()}
    if given.keys() - set(classes) or len(given) < len(classes) - 1:
        raise InputError(
            f"Name the class of each share, for all or all but one of {listing(classes, 20)}, "
            f"as in --prevalence {classes[0]}=0.2."
        )
    for share in given.values():
        SHARE.check("A prevalence", share)
    shares = np.array([given.get(name, 1 - sum(given.values())) for name in classes])
    if shares.min() < 1e-12 or abs(shares.sum() - 1) > 0.011:
        raise InputError(f"The shares of all {len(classes)} classes must add up to 1.")
    return shares / shares.sum()


def _refitted(model: Any, X: Any, y: Any) -> tuple[Calibration, Decision]:
    if (y is None) != isinstance(X, Cohort):
        raise InputError("Give a table X and its classes y, or a labelled cohort alone.")
    y = true_classes(model, X) if y is None else y
    named = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series)
    if len(y) != len(X) or named and not y.index.equals(X.index):
        raise InputError("X and y must list the same subjects in the same order.")
    labels, scores = pd.Index(model.classes_).get_indexer(y), model.decision_function(X)
    if (unknown := labels < 0).any():
        message = f"{unknown.sum()} subject(s) in none of the model's classes are left out."
        warnings.warn(message, UserWarning, stacklevel=4)
    if pd.Series(y).value_counts().to_dict() == model.counts:
        message = "The classes have their training sizes. The same people would spoil the risks."
        warnings.warn(message, UserWarning, stacklevel=4)
    kept = ~unknown & ~np.isnan(scores.reshape(len(y), -1)[:, 0])
    people = people_of(X.groups if isinstance(X, Cohort) else None, len(y))[kept]
    labels, scores = labels[kept], scores[kept]
    heads = [len(set(people[labels == k])) for k in range(len(model.classes_))]
    if min(heads) < CROWD:
        raise InputError(
            f"Recalibrating needs {CROWD} people in each class whom the model can score, but "
            f"{listing([model.classes_[np.argmin(heads)]])} has {min(heads)}."
        )
    slope = model.calibration.slope if model.calibration else 1.0
    keep_slope = min(heads) < _FOR_A_SLOPE and model.has_probabilities
    calibration = Calibration.fit(scores, labels, slope if keep_slope else None)
    if calibration.slope == 0:
        raise InputError("The model's scores do not tell these subjects' classes apart.")
    old = model.decision or Decision(DecisionRule(cost_ratio=1), None, np.empty(0))
    shares, chances = np.bincount(labels) / len(labels), calibration.probabilities(scores)
    return calibration, Decision.fit(old.rule, old.positive, shares, chances, labels)
