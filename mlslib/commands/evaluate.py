"""``mlslib evaluate``: the report on the model that ``fit`` would save, and other methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mlslib._common import Array, InputError, listing
from mlslib.audit.analysis import Audit, Setup
from mlslib.audit.comparison import comparison
from mlslib.audit.next_test import check_plan
from mlslib.audit.patterns import PATTERNS
from mlslib.audit.run import ANALYSES, audit_study
from mlslib.audit.stability import STABILITY
from mlslib.audit.subgroups import column_of
from mlslib.audit.trial import Trial
from mlslib.cohort.cohort import Cohort, Task
from mlslib.commands.cohorts import choose_tasks, introduce, read
from mlslib.commands.results import Folder
from mlslib.commands.terminal import say, warn, working
from mlslib.commands.validate import fixed_report
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import Method, find_methods
from mlslib.evaluation.profiles import PROFILES, get_profile
from mlslib.evaluation.runner import evaluate as run
from mlslib.evaluation.shipped import Recipe, shipped
from mlslib.evaluation.store import Store
from mlslib.grouping import most_folds
from mlslib.models.decision import DecisionRule
from mlslib.outputs import refuse_unwritable
from mlslib.readers.tables.cells import keyword
from mlslib.report.page import Report

_CHEAP, _COSTLY = ("fusion", "imls", "zero"), ("hlrr", "knn")
_MOST_FOR_COSTLY = 2000


@dataclass(frozen=True)
class Request:
    """The options of ``mlslib evaluate``."""

    source: str
    methods: Sequence[str]
    tasks: Sequence[str]
    profile: str
    hold_out: Sequence[str]
    adjust: bool
    rule: DecisionRule
    subgroups: Sequence[str]
    start: Sequence[str]
    costs: Mapping[str, float]
    report: bool
    findings: bool
    permutations: int
    seed: int
    out: Path
    jobs: int


def evaluate(request: Request) -> None:
    """Check every option, and then fit, analyse and write."""
    folder = Folder.checked(request.out, "evaluate", request.source)
    cohort = read(request.source)
    introduce(cohort)
    tasks = choose_tasks(cohort, request.tasks)
    start = check_plan(list(cohort.modalities), request.start, request.costs)
    request = replace(request, start=start)
    for name in request.subgroups:
        column_of(cohort, name)
    (_hold_out if request.hold_out else _cross_validate)(cohort, tasks, folder, request)


def _hold_out(cohort: Cohort, tasks: Sequence[Task], folder: Folder, request: Request) -> None:
    (method,) = find_methods(request.methods or _CHEAP[:1])
    if not _can_be_saved(method):
        raise InputError(f"--hold-out tests what fit can save: {listing(_CHEAP + _COSTLY)}.")
    task = tasks[0] if request.tasks else None
    recipe = shipped(cohort, task, method.name, request.adjust, request.rule)
    rows = np.concatenate([_rows(recipe.cohort, text) for text in request.hold_out])
    with working(f"Fitting {method.name}"):
        trial = Trial.held_out(recipe, np.unique(rows))
    trial = replace(trial, source=cohort, design=" or ".join(request.hold_out))
    options = request.subgroups, request.start, request.costs, request.findings
    folder.write(cohort.name, fixed_report(trial, *options))


def _rows(cohort: Cohort, text: str) -> Array:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--hold-out takes COLUMN=VALUE, such as site=Berlin, not {text!r}.")
    column = column_of(cohort, name)
    found = np.flatnonzero(column.map(keyword, na_action="ignore") == keyword(value))
    if not len(found):
        known = listing(column.value_counts().index, 20)
        why = [reason for reason in cohort.excluded.values() if f" {value}," in reason][:1]
        hint = "".join(f" Some subjects were excluded: {reason}." for reason in why)
        raise InputError(f"Nobody has {value!r} in {column.name!r}. Its values are {known}.{hint}")
    return found


def _cross_validate(
    cohort: Cohort, tasks: Sequence[Task], folder: Folder, request: Request
) -> None:
    methods, profile = _methods(request.methods, cohort), get_profile(request.profile)
    setup = Setup(methods[0], profile, request.seed, request.adjust)
    others = {method.name: method.build(cohort.modalities, profile) for method in methods[1:]}
    experiments = _runnable([setup.experiment(cohort.for_task(task), others) for task in tasks])
    recipe = _recipe(cohort, experiments[0].task, methods, request) if request.report else None
    store = Store.under(folder.path)
    refuse_unwritable(store.folder, store.folder)

    all_results = run(experiments, store, request.jobs)
    compared = comparison(cohort, all_results, alone=not recipe)
    failures = {name: why[0] for r in all_results for name, why in r.failures().items()}
    for name, error in failures.items():
        warn(f"{name}: {error}")
    if recipe and recipe.method.name in failures:
        warn(f"There is no report, because {recipe.method.name} failed.")
        recipe = None
    report = _report(cohort, recipe, compared, store, request) if recipe else compared
    folder.write(cohort.name, report, all_results)
    if all(len(results.failures()) == len(methods) for results in all_results):
        raise InputError("Every method failed, so there is no comparison.")


def _methods(names: Sequence[str], cohort: Cohort) -> list[Method]:
    """The named methods. The user's own classes, if named alone, join the default ones."""
    if any(":" not in name for name in names):
        return find_methods(names)
    if len(cohort) <= _MOST_FOR_COSTLY:
        return find_methods([*_CHEAP, *_COSTLY, *names])
    say(f"hLRR and KNN are slow above {_MOST_FOR_COSTLY:,} subjects, so they need --method.")
    return find_methods([*_CHEAP, *names])


def _can_be_saved(method: Method) -> bool:
    return method.name.lower() in _CHEAP + _COSTLY


def _runnable(experiments: Sequence[Experiment]) -> list[Experiment]:
    obstacles = [e.obstacle for e in experiments if e.obstacle]
    if len(obstacles) == len(experiments):
        raise InputError(f"Nothing can be evaluated. {' '.join(obstacles)}")
    for obstacle in obstacles:
        warn(f"Left out: {obstacle}")
    return [e for e in experiments if not e.obstacle]


def _recipe(cohort: Cohort, first: Task, methods: Sequence[Method], request: Request) -> Recipe:
    """What ``fit`` would save, given the same options."""
    name = next((method.name for method in methods if _can_be_saved(method)), _CHEAP[0])
    rarest = most_folds(cohort.y.to_numpy(), cohort.availability.to_numpy(), cohort.groups)
    is_rare = rarest < get_profile(request.profile).outer or cohort.y.nunique() < 2
    if is_rare and not request.tasks:
        warn(f"A model of every diagnosis cannot be tested, so the report is on {first.name}.")
    task = first if request.tasks or is_rare else None
    return shipped(cohort, task, name, request.adjust, request.rule)


def _report(
    cohort: Cohort, recipe: Recipe, compared: Audit, store: Store, request: Request
) -> Report:
    with working(f"Cross-validating {recipe.method.name} as fit would save it"):
        trial = Trial.cross_validated(recipe, request.profile, request.seed, request.jobs)
    study = _study(trial, recipe, store, request) if request.findings else Audit()
    with working("Analysing"):
        options = request.subgroups, request.start, request.costs, [study, compared]
        return Report.of(replace(trial, source=cohort), *options)


def _study(trial: Trial, recipe: Recipe, store: Store, request: Request) -> Audit:
    """The analyses that refit the model, with the grids and the inner folds that ``fit`` uses."""
    standard, method = PROFILES["standard"], recipe.method
    # Subgroups cover the patterns, and only IMLS selects features.
    skipped = [PATTERNS] + [STABILITY] * (method.name != "IMLS")
    return audit_study(
        trial.cohort,
        replace(get_profile(request.profile), inner=standard.inner),
        store,
        request.permutations,
        analyses=[analysis for analysis in ANALYSES if analysis not in skipped],
        method=replace(method, build=lambda modalities, _: method.build(modalities, standard)),
        seed=request.seed,
        adjust=request.adjust,
        together=True,
        n_jobs=request.jobs,
    )
