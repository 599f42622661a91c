"""``mlslib evaluate``: a cross-validated comparison of methods, and what a study must know."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import InputError
from mlslib.audit.run import study_findings
from mlslib.audit.tables import ALPHA, COLUMNS, Findings
from mlslib.cohort.adjusting import adjusted, adjusting_columns
from mlslib.cohort.cohort import Cohort, Task
from mlslib.commands.cohorts import choose_tasks, introduce, read
from mlslib.commands.outputs import claim, refuse_unwritable
from mlslib.commands.terminal import say, show, warn
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.export import write_csv
from mlslib.evaluation.methods import Method, find_methods
from mlslib.evaluation.metrics import METRICS
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.evaluation.prose import caveats
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate as run
from mlslib.evaluation.statistics import Effect, holm
from mlslib.evaluation.store import Store

_CHEAP, _COSTLY = ("fusion", "imls", "zero"), ("hlrr", "knn")
_MOST_FOR_COSTLY = 2000
_FILES = {
    "metrics.csv": "cohort,task,method,metric,mean,low,high,folds,failed_folds,adjusted_for",
    "differences.csv": "cohort,task,method,minus,metric,estimate,low,high,p,p_holm",
    "study.csv": ",".join(COLUMNS),
    "remarks.csv": "cohort,kind,text",
}


@dataclass(frozen=True)
class Request:
    """The options of ``mlslib evaluate``."""

    source: str
    methods: Sequence[str]
    tasks: Sequence[str]
    profile: str
    adjust: bool
    findings: bool
    permutations: int
    seed: int
    out: Path
    jobs: int


def evaluate(request: Request) -> None:
    """Compare the methods on each task, print the tables and write them as CSV."""
    targets = [claim(request.out / name, _FILES[name].encode(), request.source) for name in _FILES]
    cohort, profile = read(request.source), get_profile(request.profile)
    introduce(cohort)
    methods = _methods(request.methods, cohort)
    tasks = choose_tasks(cohort, request.tasks)
    experiments = _runnable([_experiment(cohort, t, methods, profile, request) for t in tasks])
    store = Store.under(request.out)
    refuse_unwritable(store.folder, store.folder)
    say(_protocol(experiments[0]))

    all_results = run(experiments, store, request.jobs)
    for results in all_results:
        show(_title(results), _summary(results), _comparison(results))
    found = _findings(cohort, experiments, store, request) if request.findings else Findings()
    remarks = _remarks(all_results, found)
    study = found.records.drop(columns="cohort").to_numpy().tolist()
    tables = _metrics(all_results), _differences(all_results), study, remarks
    for target, header, rows in zip(targets, _FILES.values(), tables, strict=True):
        frame = pd.DataFrame([[cohort.name, *row] for row in rows], columns=header.split(","))
        write_csv(frame, target, index=False)
    say()
    say(f"Wrote {', '.join(_FILES)} in {request.out}.")
    for text in (text for kind, text in remarks if kind == "warning"):
        warn(text)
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


def _experiment(
    cohort: Cohort, task: Task, methods: Sequence[Method], profile: Profile, request: Request
) -> Experiment:
    estimators = {method.name: method.build(cohort.modalities, profile) for method in methods}
    columns = adjusting_columns(cohort) if request.adjust else ()
    if columns:
        estimators = {name: adjusted(model, cohort) for name, model in estimators.items()}
    return Experiment(
        cohort.for_task(task), estimators, profile, request.seed, extra_columns=columns
    )


def _runnable(experiments: Sequence[Experiment]) -> list[Experiment]:
    obstacles = [e.obstacle for e in experiments if e.obstacle]
    if len(obstacles) == len(experiments):
        raise InputError(f"Nothing can be evaluated. {' '.join(obstacles)}")
    for obstacle in obstacles:
        warn(f"Left out: {obstacle}")
    return [e for e in experiments if not e.obstacle]


def _protocol(experiment: Experiment) -> str:
    profile, columns = experiment.profile, experiment.extra_columns
    repeats = f", repeated {profile.repeats} times" if profile.repeats > 1 else ""
    adjustment = f" Adjusted for {', '.join(columns)} within each fold." if columns else ""
    return (
        f"Nested cross-validation with {profile.outer} folds{repeats}. Figures are percentages, "
        f"with 95% intervals.{adjustment}"
    )


def _title(results: Results) -> str:
    task, y = results.task, results.experiment.y
    positive, negative = " + ".join(task.positive), " + ".join(task.negative)
    return f"{task.name}: {y.sum()} {positive} (positive), {(1 - y).sum()} {negative}"


def _bounded(results: Results, method: str, metric: str) -> tuple[float, float, float]:
    """A metric's mean and interval, which cannot leave the range from 0 to 1."""
    effect = results.interval(method, metric)
    return effect.estimate, max(effect.low, 0.0), min(effect.high, 1.0)


def _summary(results: Results) -> pd.DataFrame:
    def cell(method: str, metric: str) -> str:
        mean, low, high = (100 * value for value in _bounded(results, method, metric))
        if np.isnan(mean):
            return "failed" if method in results.failures() else "undefined"
        return f"{mean:.1f} ({low:.0f}–{high:.0f})"

    headings = {"AUC": "AUC", "BAC": "Balanced acc.", "SEN": "Sensitivity", "SPE": "Specificity"}
    cells = {
        heading: {method: cell(method, metric) for method in results.folds}
        for metric, heading in headings.items()
    }
    return pd.DataFrame(cells).rename_axis("Method")


def _gaps(results: Results, metric: str) -> list[tuple[str, Effect, float]]:
    """Each method minus the first, which was chosen before any result was seen, with Holm's p."""
    first, *others = results.folds
    gaps = [results.difference(method, first, metric) for method in others]
    return list(zip(others, gaps, holm([gap.p for gap in gaps]), strict=True))


def _comparison(results: Results) -> list[str]:
    first, gaps = next(iter(results.folds)), _gaps(results, "AUC")
    if clear := [f"{method} {gap.points()}" for method, gap, p in gaps if p < ALPHA]:
        return [f"AUC differs from {first}'s (Holm's p < {ALPHA}) for {', '.join(clear)}."]
    was_tested = any(np.isfinite(p) for *_, p in gaps)
    return [f"No method's AUC differs clearly from {first}'s."] if was_tested else []


def _metrics(all_results: Sequence[Results]) -> list[list[Any]]:
    return [
        [r.task.name, method, metric, *_bounded(r, method, metric), len(folds)]
        + [len(r.failures().get(method, [])), ", ".join(r.experiment.extra_columns)]
        for r in all_results
        for method, folds in r.folds.items()
        for metric in METRICS
    ]


def _differences(all_results: Sequence[Results]) -> list[list[Any]]:
    return [
        [r.task.name, method, next(iter(r.folds)), metric, *astuple(gap), p]
        for r in all_results
        for metric in ("AUC", "BAC")
        for method, gap, p in _gaps(r, metric)
    ]


def _findings(
    cohort: Cohort, experiments: Sequence[Experiment], store: Store, request: Request
) -> Findings:
    """Analyse the study on the tasks that were compared, and print the tables."""
    chosen = replace(cohort, tasks=tuple(experiment.task for experiment in experiments))
    say()
    say("Analysing the study itself. --no-findings skips this.")
    profile, permutations = experiments[0].profile, request.permutations
    found = study_findings(
        chosen, profile, store, permutations, seed=request.seed, n_jobs=request.jobs
    )
    for table in found.tables:
        show(table.title, table.frame, table.conclusions, table.caption)
    if found.notes:
        say()
    for note in found.notes:
        say(note, "dim")
    return found


def _remarks(all_results: Sequence[Results], found: Findings) -> list[list[Any]]:
    causes = [f"{name}: {why[0]}" for r in all_results for name, why in r.failures().items()]
    compared = [f"{r.task.name}: {line}" for r in all_results for line in _comparison(r)]
    texts = {
        "warning": caveats(all_results) + list(dict.fromkeys(causes)) + found.warnings,
        "conclusion": compared + found.conclusions,
        "note": [_protocol(all_results[0].experiment), *found.notes],
    }
    return [[kind, text] for kind, own in texts.items() for text in own]
