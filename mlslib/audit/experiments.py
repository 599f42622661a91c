"""The experiments behind what a study needs to know. Each function is a design.

Models are adjusted for the cohort's site and covariates unless their name says otherwise. The
cheap analyses cover every task, and the others the main one, which is the first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import Pipeline

from mlslib._common import Array, Split
from mlslib.cohort.adjusting import adjusted, adjusting_columns
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment, NotApplicable, with_gaps
from mlslib.evaluation.profiles import Profile
from mlslib.grouping import pattern_codes
from mlslib.models.fusion.estimator import FusionClassifier
from mlslib.models.imls.cv import IMLSCV

MODEL, GUESS = "IMLS", "Guess"
CALIBRATED = "Fusion"
DISCARDING, KEEPING = "Complete only", "Everyone"
UNADJUSTED, COVARIATES, ADJUSTED = "Unadjusted", "Covariates only", "Adjusted"
TOGETHER, SCATTERED = "Visits kept together", "Visits split across folds"


def pattern_audit(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """Guess the diagnosis from which modalities a subject has, and nothing else."""
    if cohort.availability.to_numpy().all():
        raise NotApplicable("Nobody lacks a modality, so there is no pattern to audit.")
    return [
        _guess(task, pattern_codes(task.availability.to_numpy()), profile, seed)
        for task in each_task(cohort)
    ]


def pattern_accuracy(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """Out-of-fold probabilities, to be broken down by pattern."""
    task = main_task(with_gaps(cohort))
    return [
        adjusted_experiment(task, {CALIBRATED: FusionClassifier(task.modalities)}, profile, seed)
    ]


def modality_gains(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """Each modality added to the first, and to all the others, on subjects who have them all."""
    _need_several(cohort)
    first, *others = names = list(cohort.modalities)
    sets = [([first, other], [other]) for other in others if len(others) > 1] + [(names, names)]
    experiments = []
    for task in each_task(cohort):
        for present, dropped in sets:
            same = task.select(present).complete()
            models = {without(m): linear(same, [n for n in present if n != m]) for m in dropped}
            experiments.append(
                adjusted_experiment(same, {MODEL: linear(same), **models}, profile, seed)
            )
    return experiments


def incomplete_training(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """Train on complete subjects, and then on everyone; test both on the same complete ones."""
    _need_several(cohort)
    experiments = []
    for task in each_task(with_gaps(cohort)):
        complete = np.flatnonzero(task.availability.all(axis=1))
        if len(complete) == len(task):
            continue
        small = adjusted_experiment(task.take(complete), {DISCARDING: linear(task)}, profile, seed)
        experiments.append(small)
        if not small.obstacle:
            splits = [_holding_out(task, complete[test]) for _, test in small.splits]
            experiments.append(
                adjusted_experiment(task, {KEEPING: linear(task)}, profile, seed, splits)
            )
    if not experiments:
        raise NotApplicable(
            "Every subject of its tasks is complete, so there is nobody to discard."
        )
    return experiments


def feature_stability(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """Repeated twofold splits: complementary pairs of halves (Shah and Samworth 2013).

    Ordinary folds share most of their training subjects, and so agree even on noise.
    """
    task = main_task(cohort)
    halves = replace(profile, outer=2, repeats=profile.pick(10, 25, 50))
    return [adjusted_experiment(task, {MODEL: linear(task)}, halves, seed)]


def site_audit(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """Guess the diagnosis from the site, and nothing else."""
    return [
        _guess(task, site_codes(task) + 1, profile, seed) for task in each_task(_with_sites(cohort))
    ]


def adjustment(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """With and without adjustment, on folds that mix the sites."""
    columns = adjusting_columns(cohort)
    if not columns:
        raise NotApplicable("It names neither a site nor a covariate to adjust for.")
    return [
        Experiment(task, _adjustments(task), profile, seed, extra_columns=columns)
        for task in each_task(cohort)
    ]


def leave_site_out(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """One fold for each site, in the order of ``site_codes``. A subject with none only trains."""
    task = _with_sites(main_task(cohort))
    codes = site_codes(task)
    splits = [_holding_out(task, np.flatnonzero(codes == k)) for k in range(codes.max() + 1)]
    if not all(len(train) for train, _ in splits):
        raise NotApplicable("Everyone was seen at one of its sites, so it cannot be held out.")
    models, columns = _adjustments(task), adjusting_columns(task)
    models.pop(COVARIATES, None)
    return [Experiment(task, models, profile, seed, custom_splits=splits, extra_columns=columns)]


def repeated_visits(cohort: Cohort, profile: Profile, seed: int = 0) -> list[Experiment]:
    """Honest folds, and folds that let a person's visits fall on both sides."""
    task = main_task(cohort)
    if len(np.unique(people(task))) == len(task):
        raise NotApplicable("Each person has one row, so there are no visits to keep together.")
    return [
        adjusted_experiment(task, {TOGETHER: linear(task)}, profile, seed),
        adjusted_experiment(replace(task, group=None), {SCATTERED: linear(task)}, profile, seed),
    ]


DESIGNS = (
    pattern_audit,
    pattern_accuracy,
    modality_gains,
    incomplete_training,
    feature_stability,
    site_audit,
    adjustment,
    leave_site_out,
    repeated_visits,
)


def each_task(cohort: Cohort) -> list[Cohort]:
    """The cohort cut down to each task."""
    if not cohort.tasks:
        raise NotApplicable("It defines no task; a study file can name one.")
    return [cohort.for_task(task) for task in cohort.distinct_tasks]


def main_task(cohort: Cohort) -> Cohort:
    """The cohort cut down to its first task."""
    return each_task(replace(cohort, tasks=cohort.tasks[:1]))[0]


def linear(cohort: Cohort, modalities: Sequence[str] | None = None) -> IMLSCV:
    """The cheap model, which takes any pattern and selects features."""
    chosen = {name: cohort.modalities[name] for name in modalities or cohort.modalities}
    return IMLSCV(chosen)


def adjusted_experiment(
    task: Cohort,
    models: Mapping[str, Any],
    profile: Profile,
    seed: int,
    splits: list[Split] | None = None,
) -> Experiment:
    """An experiment whose models are adjusted for the site and the covariates, if there are any."""
    pipelines = {name: adjusted(model, task) for name, model in models.items()}
    columns = adjusting_columns(task)
    return Experiment(task, pipelines, profile, seed, custom_splits=splits, extra_columns=columns)


def without(modality: str) -> str:
    """The name of the model that lacks one modality."""
    return f"without {modality}"


def people(cohort: Cohort) -> Array:
    """A number for the person behind each row."""
    if cohort.groups is None:
        return np.arange(len(cohort))
    return pd.factorize(cohort.groups, use_na_sentinel=False)[0]


def sites(cohort: Cohort) -> pd.Series:
    """Each row's site as text, or NaN."""
    if cohort.site is None:
        return pd.Series(np.nan, cohort.X.index, object)
    return cohort.subjects[cohort.site].astype(object).map(str, na_action="ignore")


def site_codes(cohort: Cohort) -> Array:
    """Sites numbered in the order of their names; −1 where the site is unknown."""
    return pd.factorize(sites(cohort), sort=True)[0]


def _guess(task: Cohort, codes: Array, profile: Profile, seed: int) -> Experiment:
    """Predict from one category per subject, by its smoothed share of each class in training.

    The category replaces the features, so the folds do not balance it. If they did, each test
    fold would copy the training table, and a chance imbalance would look like a real one.
    """
    X = pd.DataFrame({"category": codes}, index=task.X.index)
    bare = replace(task, X=X, modalities={"category": ["category"]}, pair=())
    model = CategoricalNB(min_categories=int(codes.max(initial=0)) + 1)
    return Experiment(bare, {GUESS: model}, profile, seed)


def _holding_out(cohort: Cohort, test: Array) -> Split:
    """Train on everyone else: no visit of a tested person stays in."""
    person = people(cohort)
    return np.flatnonzero(~np.isin(person, person[test])), test


def _adjustments(task: Cohort) -> dict[str, Any]:
    """The model behind no adjustment, part of it and all of it. Unused columns are dropped."""

    def behind(part: Cohort) -> Pipeline:
        columns = [*task.X.columns, *adjusting_columns(part)]
        keep = ColumnTransformer([("x", "passthrough", columns)], verbose_feature_names_out=False)
        keep.set_output(transform="pandas")
        return Pipeline([("keep", keep), ("rest", adjusted(linear(task), part))])

    models = {UNADJUSTED: behind(replace(task, site=None, covariates=()))}
    if task.site and task.covariates:
        models[COVARIATES] = behind(replace(task, site=None))
    return {**models, ADJUSTED: adjusted(linear(task), task)}


def _need_several(cohort: Cohort) -> None:
    if len(cohort.modalities) < 2:
        raise NotApplicable("It has one modality, so none can be added or be missing.")


def _with_sites(cohort: Cohort) -> Cohort:
    if cohort.site is None:
        raise NotApplicable("It names no site column.")
    if sites(cohort).nunique() < 2:
        raise NotApplicable("Its subjects come from one site.")
    return cohort
