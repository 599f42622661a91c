"""The model that ``mlslib fit`` saves, and that ``mlslib evaluate`` therefore scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.cohort.adjusting import adjusted, model_input
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.fold import fit_steps
from mlslib.evaluation.methods import Method, find_methods
from mlslib.evaluation.profiles import PROFILES
from mlslib.models.anonymity import FEWEST, people_of
from mlslib.models.calibration import Calibration, HeldOut, enough_folds
from mlslib.models.decision import Decision, DecisionRule
from mlslib.models.outlook import Outlook, evidence
from mlslib.models.steps import availability, model_modalities
from mlslib.saved.matching import eligible_diagnoses
from mlslib.saved.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Recipe:
    """A model that is ready to fit, with its subjects and their classes. ``shipped`` makes one."""

    cohort: Cohort
    y: Array
    positive: str | None
    method: Method
    adjust: bool
    rule: DecisionRule
    eligible: tuple[str, ...]

    @property
    def X(self) -> pd.DataFrame:
        """The features, and then the site and covariates if the model adjusts for them."""
        return model_input(self.cohort) if self.adjust else self.cohort.X

    def fit(self, rows: Array | None = None, next_test: bool = True) -> Predictor:
        """Tune, fit, calibrate and set the thresholds, with a person's visits in one fold.

        ``rows`` are the positions to train on, by default all. Without ``next_test`` the model
        names no test, and may be quicker to fit. Its probabilities and decisions are the same.
        """
        if rows is not None:
            return replace(self, cohort=self.cohort.take(rows), y=self.y[rows]).fit(None, next_test)
        X, groups = self.X, self.cohort.groups
        classes, labels, sizes = np.unique(self.y, return_inverse=True, return_counts=True)
        counts, shares = dict(zip(classes, sizes.tolist(), strict=True)), sizes / sizes.sum()
        model = Predictor(self._estimator(), None, self.method.name, self.cohort.name, counts)
        held_out, has = HeldOut(model.estimator, X, self.y, groups), availability(model, X)
        chances = np.full((len(X), len(classes)), np.nan)
        if self.rule.needs_scores or not model.has_probabilities:
            scores = held_out.scores()
            if not model.has_probabilities:
                model = replace(model, calibration=Calibration.fit(scores, labels))
            chances = model.calibrated(scores)
        positive = None if self.positive is None else list(classes).index(self.positive)
        decision = Decision.fit(self.rule, positive, shares, chances, labels)

        def scored(kept: Array) -> Array:
            return evidence(model.calibrated(held_out.scores(has.columns[kept])), shares)

        people = people_of(groups, len(X))
        outlook = Outlook.fit(scored, has.to_numpy(), labels, people) if next_test else None
        model = replace(model, eligible=self.eligible, decision=decision, outlook=outlook)
        return model.knowing(X, groups)

    def _estimator(self) -> Any:
        cohort = self.cohort
        classifier = self.method.build(cohort.modalities, PROFILES["standard"])
        model, default = adjusted(classifier, cohort) if self.adjust else classifier, classifier.cv
        if not hasattr(classifier, "predict_proba"):
            classifier.cv = enough_folds(self.y, cohort.availability.to_numpy(), cohort.groups, 0)
        fit_steps(model, self.X, self.y, self.cohort.groups)
        classifier.cv = default  # the folds are row numbers, which have no place in a saved model
        if not model_modalities(model, used=True):
            raise InputError(
                "No column can be used: each is constant, or too few subjects have it.",
            )
        return model


def shipped(
    cohort: Cohort,
    task: Task | None = None,
    method: str = "fusion",
    adjust: bool = True,
    rule: DecisionRule = DecisionRule(),  # noqa: B008 (it is frozen)
) -> Recipe:
    """The unfitted model of ``mlslib fit``. Its method ``fit`` returns a ``Predictor``.

    Parameters
    ----------
    cohort : Cohort
        The labelled subjects.
    task : Task or None
        The two sides to learn. ``None`` is every diagnosis.
    method : str
        ``"fusion"``, ``"imls"``, ``"hlrr"``, ``"zero"`` or ``"knn"``.
    adjust : bool
        Remove the effects of the cohort's site and covariates.
    rule : DecisionRule
        What the decisions aim at.

    Examples
    --------
    >>> from mlslib import load_cohort, shipped
    >>> shipped(load_cohort("craig-schapiro"), method="zero").fit().decision.shares.round(2)
    array([0.73, 0.27])
    """
    diagnoses, y = set(cohort.y), cohort.y.to_numpy(dtype=object)
    if task is not None:
        cohort = cohort.for_task(task)
        sides = np.array([" + ".join(task.negative), " + ".join(task.positive)], dtype=object)
        y, positive = sides[cohort.is_labelled(task.positive).astype(int)], sides[1]
    else:
        whole = (t for t in cohort.tasks if {*t.positive, *t.negative} >= diagnoses)
        named = (d for t in whole for d in t.positive if d in diagnoses)
        positive = next(named, None) if len(diagnoses) == 2 else None
    _refuse_small(y, cohort.groups)
    rule.check(np.unique(y), positive)
    eligible = eligible_diagnoses(cohort.y, narrowed=set(cohort.y) < diagnoses)
    return Recipe(cohort, y, positive, find_methods([method])[0], adjust, rule, eligible)


def _refuse_small(y: Array, groups: Array | None) -> None:
    sizes = pd.Series(people_of(groups, len(y))).groupby(y).nunique()
    if len(sizes) < 2:
        found = listing(sizes.index) or "none"
        raise InputError(f"A model needs two classes, but the subjects have only {found}.")
    if (n := sizes.min()) < FEWEST:
        raise InputError(
            f"A class needs at least {FEWEST} subjects, but {sizes.idxmin()} has {n} subject"
            f"{'s' * int(n > 1)}. Leave it out with --task, or join it to another with rename "
            "under [labels]."
        )
