"""``mlslib evaluate``: a cross-validated comparison of methods, and what a study must know."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mlslib._common import InputError
from mlslib.cohort.cohort import Cohort, Task
from mlslib.commands.cohorts import choose_tasks, introduce, read
from mlslib.commands.methods import find_methods
from mlslib.commands.outputs import claim, refuse_unwritable
from mlslib.commands.terminal import say, show, warn
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import Method
from mlslib.evaluation.metrics import METRICS
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate as run
from mlslib.evaluation.statistics import Effect, holm
from mlslib.evaluation.store import Store
from mlslib.models.adjust import adjusted, adjusting_columns
from mlslib.report.export import write_csv
from mlslib.report.prose import caveats
from mlslib.report.study import Findings, study_findings

_SIGNATURE = b"cohort,task,"
_FILES = ("metrics.csv", "differences.csv", "remarks.csv")
_STUDY = "study-{}.csv"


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
    earlier = _claim_folder(request.out, request.source)
    cohort, profile = read(request.source), get_profile(request.profile)
    methods, tasks = find_methods(request.methods, cohort), choose_tasks(cohort, request.tasks)
    introduce(cohort)
    experiments = _runnable([_experiment(cohort, t, methods, profile, request) for t in tasks])
    store = Store(os.environ.get("MLSLIB_STORE") or request.out / "results")
    refuse_unwritable(store.folder, store.folder)
    say(_protocol(experiments[0]))

    all_results = run(experiments, store, request.jobs)
    for results in all_results:
        show(_title(results), _summary(results), _comparison(results))
    findings = {e.task.name: _findings(cohort, e, store, request) for e in experiments}
    remarks = _remarks(all_results, findings)
    tables = dict(
        zip(_FILES, [_metrics(all_results), _differences(all_results), remarks], strict=True)
    )
    _export(tables | _study_tables(findings), cohort, request, earlier)
    for task, text in remarks[remarks["kind"] == "warning"][["task", "text"]].to_numpy():
        warn(f"{task}: {text}")
    if all(len(results.failures()) == len(methods) for results in all_results):
        raise InputError("Every method failed, so there is no comparison.")


def _claim_folder(out: Path, source: str) -> list[Path]:
    """Check the files to write, and return those that an earlier run left."""
    paths = [*(out / name for name in _FILES), *out.glob(_STUDY.format("*"))]
    return [claim(path, _SIGNATURE, source) for path in paths]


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


def _gaps(results: Results, metric: str) -> dict[str, Effect]:
    """Each method minus the first, which was chosen before any result was seen."""
    first, *others = results.folds
    return {method: results.difference(method, first, metric) for method in others}


def _comparison(results: Results) -> list[str]:
    first, gaps = next(iter(results.folds)), _gaps(results, "AUC")
    p_values = holm([gap.p for gap in gaps.values()])
    clear = [
        f"{name} {gap.points()}"
        for (name, gap), p in zip(gaps.items(), p_values, strict=True)
        if p < 0.05
    ]
    if clear:
        return [f"AUC differs from {first}'s (Holm's p < 0.05) for {', '.join(clear)}."]
    return (
        [f"No method's AUC differs clearly from {first}'s."] if np.isfinite(p_values).any() else []
    )


def _metrics(all_results: Sequence[Results]) -> pd.DataFrame:
    rows = [
        [r.task.name, method, metric, *_bounded(r, method, metric), len(folds)]
        + [len(r.failures().get(method, [])), ", ".join(r.experiment.extra_columns)]
        for r in all_results
        for method, folds in r.folds.items()
        for metric in METRICS
    ]
    columns = "task method metric mean low high folds failed_folds adjusted_for"
    return pd.DataFrame(rows, columns=columns.split())


def _differences(all_results: Sequence[Results]) -> pd.DataFrame:
    rows = []
    for results in all_results:
        for metric in ("AUC", "BAC"):
            gaps = _gaps(results, metric)
            shared = {
                "task": results.task.name,
                "minus": next(iter(results.folds)),
                "metric": metric,
            }
            for (method, gap), p in zip(
                gaps.items(), holm([g.p for g in gaps.values()]), strict=True
            ):
                rows.append(shared | asdict(gap) | {"method": method, "p_holm": p})
    columns = "task method minus metric estimate low high p p_holm"
    return pd.DataFrame(rows, columns=columns.split())


def _findings(cohort: Cohort, experiment: Experiment, store: Store, request: Request) -> Findings:
    """Run the study's analyses on one task, and print them."""
    if not request.findings:
        return Findings()
    task = experiment.task
    found = study_findings(
        cohort,
        experiment.profile,
        store,
        request.permutations,
        task=task,
        seed=request.seed,
        n_jobs=request.jobs,
    )
    for table in found.tables:
        show(f"{task.name}: {table.title}", table.frame, [table.caption, *table.conclusions])
    if found.notes:
        say()
    for note in found.notes:
        say(note, "dim")
    return found


def _remarks(all_results: Sequence[Results], findings: dict[str, Findings]) -> pd.DataFrame:
    rows = []
    for results in all_results:
        task, found = results.task.name, findings[results.task.name]
        causes = [f"{name}: {errors[0]}" for name, errors in results.failures().items()]
        texts = {
            "warning": caveats([results]) + causes + found.warnings,
            "conclusion": _comparison(results) + [c for t in found.tables for c in t.conclusions],
            "note": [_protocol(results.experiment), *found.notes],
        }
        rows += [[task, kind, text] for kind, own in texts.items() for text in own]
    return pd.DataFrame(rows, columns=["task", "kind", "text"])


def _study_tables(findings: dict[str, Findings]) -> dict[str, pd.DataFrame]:
    """One table for each analysis, with the tasks one below another."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for task, found in findings.items():
        for table in found.tables:
            flat = table.frame.reset_index()
            flat.insert(0, "task", task, allow_duplicates=True)
            parts.setdefault(_STUDY.format(table.label), []).append(flat)
    return {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}


def _export(
    tables: dict[str, pd.DataFrame], cohort: Cohort, request: Request, earlier: Sequence[Path]
) -> None:
    targets = [claim(request.out / name, _SIGNATURE, request.source) for name in tables]
    for target, table in zip(targets, tables.values(), strict=True):
        named = table.copy()
        named.insert(0, "cohort", cohort.name, allow_duplicates=True)
        write_csv(named, target, index=False)
    # A table from an earlier run would pass for one of this run's.
    for stale in set(earlier) - set(targets):
        stale.unlink(missing_ok=True)
    say()
    say(f"Wrote {', '.join(tables)} in {request.out}.")
