"""``mlslib evaluate``: a cross-validated comparison of methods, and the audit of the study."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlslib._common import InputError
from mlslib.audit.analysis import COLUMNS, Audit, adjusted_experiment
from mlslib.audit.run import audit_study
from mlslib.cohort.cohort import Cohort, Task
from mlslib.commands.cohorts import choose_tasks, introduce, read
from mlslib.commands.outputs import output
from mlslib.commands.terminal import say, show, warn
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import Method, find_methods
from mlslib.evaluation.metrics import ADJUSTED_AUC, METRICS
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.evaluation.prose import caveats
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate as run
from mlslib.evaluation.store import Store
from mlslib.evaluation.tables import with_holm
from mlslib.outputs import check, refuse_unwritable, write_csv

_CHEAP, _COSTLY = ("fusion", "imls", "zero"), ("hlrr", "knn")
_MOST_FOR_COSTLY = 2000
# A plain AUC this far above the adjusted one would mislead.
_INFLATED = 0.05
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
    targets = [output(request.out / name, "evaluate", request.source) for name in _FILES]
    cohort, profile = read(request.source), get_profile(request.profile)
    introduce(cohort)
    methods = _methods(request.methods, cohort)
    tasks = choose_tasks(cohort, request.tasks)
    experiments = _runnable([_experiment(cohort, t, methods, profile, request) for t in tasks])
    store = Store.under(request.out.expanduser())
    refuse_unwritable(store.folder, store.folder)
    say(_protocol(experiments[0]))

    all_results = run(experiments, store, request.jobs)
    for results in all_results:
        show(_title(results), _summary(results), _comparison(results))
    found = _audit(cohort, experiments, store, request) if request.findings else Audit()
    remarks = _remarks(all_results, found)
    study = found.frame.drop(columns="cohort").to_numpy().tolist()
    tables = _metrics(all_results), _differences(all_results), study, remarks
    check([target.path for target in targets], "evaluate")  # so that the files are of one run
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
    kind = adjusted_experiment if request.adjust else Experiment
    return kind(cohort.for_task(task), estimators, profile, request.seed)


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
        f"with 95% intervals.{adjustment} The adjusted AUC gives no credit for site, covariates or "
        "gaps, and leads wherever it differs from the plain one."
    )


def _title(results: Results) -> str:
    task, y = results.task, results.experiment.y
    positive, negative = " + ".join(task.positive), " + ".join(task.negative)
    return f"{task.name}: {y.sum()} {positive} (positive), {(1 - y).sum()} {negative}"


def _summary(results: Results) -> pd.DataFrame:
    words = {"BAC": "Balanced acc.", "SEN": "Sensitivity", "SPE": "Specificity"}
    headings = {"AUC": "AUC", ADJUSTED_AUC: "Adjusted AUC", **words}
    cells = {
        headings[metric]: {
            name: results.interval(name, metric).text(100, ".1f") for name in results.methods
        }
        for metric in (results.leading, *headings)
    }
    table = pd.DataFrame(cells).rename_axis("Method")
    table.loc[list(results.failures())] = "failed"
    return table


def _gaps(results: Results, metric: str) -> pd.DataFrame:
    """Each method minus the first, which was chosen before any result was seen, with Holm's p."""
    first, *others = results.methods
    return with_holm({name: results.difference(name, first, metric) for name in others})


def _comparison(results: Results) -> list[str]:
    first, metric = results.methods[0], results.leading
    gaps = _gaps(results, metric).dropna(subset="p")
    if clear := [
        f"{name} {gap.points()}" for name, gap, p, _ in gaps.itertuples() if p < ERROR_RATE
    ]:
        return [f"The {metric} differs from {first}'s (Holm's p < 0.05) for {', '.join(clear)}."]
    return [f"No method's {metric} differs clearly from {first}'s."] if len(gaps) else []


def _confounding(results: Results) -> Iterator[str]:
    plain, adjusted = (results.table(name).mean(skipna=False) for name in ("AUC", ADJUSTED_AUC))
    if not results.balance.any():
        yield (
            f"{results.task.name}: site, covariates and gaps alone separate the classes, so no "
            "figure here can tell them from the disease, and there is no adjusted AUC."
        )
    elif (plain - adjusted).max() > _INFLATED:
        name = str((plain - adjusted).idxmax())
        yield (
            f"{results.task.name}: {name}'s AUC of {plain[name]:.1%} falls to "
            f"{results.interval(name, ADJUSTED_AUC).text(100, '.1f', '%')} among people who are "
            "alike in site, covariates and gaps. Report this adjusted AUC, since every other "
            "metric takes credit for them."
        )


def _metrics(all_results: Sequence[Results]) -> list[list[Any]]:
    return [
        [r.task.name, method, metric, *astuple(r.interval(method, metric))[:3], len(folds)]
        + [len(r.failures().get(method, [])), ", ".join(r.experiment.extra_columns)]
        for r in all_results
        for method, folds in r.folds.items()
        for metric in dict.fromkeys([r.leading, *METRICS, ADJUSTED_AUC])
    ]


def _differences(all_results: Sequence[Results]) -> list[list[Any]]:
    return [
        [r.task.name, method, r.methods[0], metric, *astuple(gap), p]
        for r in all_results
        for metric in dict.fromkeys([r.leading, "AUC", ADJUSTED_AUC, "BAC"])
        for method, gap, p, _ in _gaps(r, metric).itertuples()
    ]


def _audit(
    cohort: Cohort, experiments: Sequence[Experiment], store: Store, request: Request
) -> Audit:
    """Analyse the study on the tasks that were compared, and print the tables."""
    chosen = replace(cohort, tasks=tuple(experiment.task for experiment in experiments))
    say()
    say("Analysing the study itself. --no-findings skips this.")
    found = audit_study(
        chosen, request.profile, store, request.permutations, seed=request.seed, n_jobs=request.jobs
    )
    for exhibit in found.exhibits:
        show(exhibit.title, found.table(exhibit), exhibit.conclusions, exhibit.caption)
    if found.notes:
        say()
    for note in found.notes:
        say(note, "dim")
    return found


def _remarks(all_results: Sequence[Results], found: Audit) -> list[list[Any]]:
    causes = [f"{name}: {why[0]}" for r in all_results for name, why in r.failures().items()]
    compared = [f"{r.task.name}: {line}" for r in all_results for line in _comparison(r)]
    confounded = [sentence for results in all_results for sentence in _confounding(results)]
    texts = {
        "warning": [*caveats(all_results), *dict.fromkeys(causes), *found.warnings, *confounded],
        "conclusion": compared + found.conclusions,
        "note": [_protocol(all_results[0].experiment), *found.notes],
    }
    return [[kind, text] for kind, own in texts.items() for text in own]
