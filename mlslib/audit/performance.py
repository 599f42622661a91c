"""How well does the model rank, decide and state risks, and what threatens that result?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mlslib.audit import statistics
from mlslib.audit.analysis import Audit, Exhibit
from mlslib.audit.cells import TOO_FEW, Cell, Row, as_family, guarded, rate, weights
from mlslib.audit.curves import reliability, threshold_curve
from mlslib.audit.subgroups import GAP, SLOPE, calibration, fault
from mlslib.audit.trial import Trial
from mlslib.cohort.cohort import Task
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.disclosure import SMALLEST_GROUP, count_text
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.prose import join
from mlslib.evaluation.statistics import UNKNOWN, score_interval
from mlslib.models.decision import UNCERTAIN
from mlslib.models.steps import availability

# A plain AUC this far above the adjusted one would mislead.
INFLATED = 0.05
_SUSPICIOUS, _FEW = 0.97, 50
_RESULT = (
    "Percent, with 95% intervals. Sensitivity is the share of the first-named class that is not "
    "called negative, and specificity the share of the other that is not called positive. The "
    "predictive values are the shares of positive and of negative calls that are right."
)
_CALIBRATION = (
    "With 95% intervals. For true risks, the difference (in points) and the intercept are 0, and "
    "the slope is 1. A star marks p < 0.05 against that. A lower Brier score is better."
)


def performance(trial: Trial) -> Audit:
    """The main result for each task, its calibration, and the curves behind both."""
    cells: list[Cell] = []
    checks: list[Cell] = []
    cuts = [model.decision.thresholds if model.decision else () for model in trial.models]
    rule = np.mean(cuts, axis=0).tolist()
    for task in trial.cohort.tasks:
        found, row = trial.predictions(task), Row("result", task.name, task.name)
        cells += [*_areas(trial, task, row, found), *_decisions(row, found)]
        checks += _calibration(replace(row, table="calibration"), found)
        if found.groupby("y")["person"].nunique().min() >= SMALLEST_GROUP:
            cells += threshold_curve(Row("curves", task.name, trial.method), found, rule)
            cells += reliability(Row("reliability", task.name, trial.method), found)
    checks, own = as_family(checks), trial.audit(*cells)
    threats = [*_mismatches(trial), *_threats(own), *_few(trial)]
    off = [f"For {c.task}, the risks are {fault(c)}." for c in checks if c.p < ERROR_RATE]
    tested = any(not cell.status for cell in checks if cell.measure in (GAP, SLOPE))
    calm = ["The risks are not shown to be off, on average or in their spread."] * tested
    return trial.audit(
        *cells,
        *checks,
        *_classes(trial),
        Exhibit("result", "Performance", "Measure", _RESULT, (), threats, True),
        Exhibit("calibration", "Calibration", "Measure", _CALIBRATION, calm * (not off), off, True),
    )


def _areas(trial: Trial, task: Task, row: Row, found: pd.DataFrame) -> Iterator[Cell]:
    """The AUCs are taken within folds, whose models' scores need not share a scale."""
    results = trial.results(task, {"model": found["score"]})
    for name, metric in (("AUC", "AUC"), ("Adjusted AUC", ADJUSTED_AUC)):
        yield guarded(row, found).cell(name, "percent", results.interval("model", metric))


def _decisions(row: Row, found: pd.DataFrame) -> Iterator[Cell]:
    ill, positive, negative = found["y"] == 1, found["positive"], found["negative"]
    yield rate(row, "Sensitivity", found[ill], ~negative)
    yield rate(row, "Specificity", found[~ill], ~positive)
    yield rate(row, "Positive predictive value", found[positive], ill)
    yield rate(row, "Negative predictive value", found[negative], ~ill)
    yield from _accuracies(row, found, found["y"], positive.where(ill, negative))
    if not (positive | negative).all():
        yield rate(row, "Uncertain", found, ~(positive | negative))


def _accuracies(
    row: Row, found: pd.DataFrame, truth: pd.Series, right: pd.Series
) -> Iterator[Cell]:
    """The share of right calls, over everyone and as the mean over the classes."""
    groups = [group for _, group in found.groupby(truth)]
    shares = [np.average(right[group.index], weights=weights(group)) for group in groups]
    sizes = np.array([group["person"].nunique() for group in groups])
    spread = (1 / sizes).mean() / len(sizes)
    balanced = score_interval(float(np.mean(shares)), lambda theta: theta * (1 - theta) * spread)
    yield rate(row, "Accuracy", found, right)
    row = row.unless(sizes.min() < SMALLEST_GROUP, TOO_FEW)
    yield row.cell("Balanced accuracy", "percent", balanced)


def _calibration(row: Row, found: pd.DataFrame) -> Iterator[Cell]:
    y, chance, weight = found["y"].to_numpy(), found["probability"].to_numpy(), weights(found)
    yield from calibration(row, found)
    row = guarded(row, found)
    shift = UNKNOWN if row.status else statistics.calibration_intercept(y, chance, weight)
    yield row.cell("Calibration intercept", "number", shift)
    yield row.cell("Brier score", "number", np.average((chance - y) ** 2, weights=weight))


def _classes(trial: Trial) -> Iterator[Cell | Exhibit]:
    """What the people of each class are called and, beyond two classes, how often rightly."""
    found, classes = trial.scored, trial.classes
    calls = dict.fromkeys([*classes, *sorted(set(found["decision"]))])
    for name in classes:
        row, group = Row("calls", "", name), found[found["truth"] == name]
        for call in calls:
            measure = "Uncertain" if call == UNCERTAIN else f"Called {call}"
            yield rate(row, measure, group, found["decision"] == call)
    caption = "The percentage of each class that gets each call, with 95% intervals."
    yield Exhibit("calls", "What the model calls each class", "Diagnosis", caption)
    if len(classes) > 2:
        row, right = Row("agreement", "", "All diagnoses"), found["decision"] == found["truth"]
        yield from _accuracies(row, found, found["truth"], right)
        codes = [pd.Index(list(calls)).get_indexer(found[name]) for name in ("truth", "decision")]
        table = np.zeros((len(calls), len(calls)))
        np.add.at(table, tuple(codes), weights(found))
        row = row.unless(found["person"].nunique() < SMALLEST_GROUP, TOO_FEW)
        name = "Weighted kappa" if trial.is_ordered else "Kappa"
        yield row.cell(name, "number", statistics.kappa(table, trial.is_ordered))
        caption = (
            "With 95% intervals. The balanced accuracy (%) is the mean share of a class that is "
            f"called rightly, and chance gives {100 / len(classes):.0f}. Kappa is 0 by chance, "
            "and 1 if every call is right."
        ) + " Its weights grow with the square of the stages missed." * trial.is_ordered
        yield Exhibit("agreement", "Agreement with the diagnosis", "Measure", caption, turned=True)


def _mismatches(trial: Trial) -> Iterator[str]:
    model, parts = trial.models[0], (trial.cohort, trial.refused)
    sizes = pd.concat([part.y for part in parts if part is not None]).value_counts().to_dict()
    if trial.training is None and model.counts == sizes:
        yield (
            "Each class is exactly as large as in the model's training data. If these are the same "
            "people, this is no validation, and every figure is too good."
        )
    absent = [str(name) for name in model.classes_ if str(name) not in trial.classes]
    absent += [name for name, has in availability(model, trial.X).any().items() if not has]
    if absent:
        yield f"Nobody who was tested has {join(absent, 'or')}, so the model is only partly tested."


def _few(trial: Trial) -> Iterator[str]:
    sizes = trial.scored.groupby("truth")["person"].nunique()
    if sizes.min() < _FEW:
        size = count_text(sizes.min()).item().replace("<", "fewer than ")
        name = sizes.idxmin()
        yield f"The smallest class, {name}, has {size} people, so the result is imprecise."


def _threats(audit: Audit) -> Iterator[str]:
    areas = zip(audit.cells("result", "AUC"), audit.cells("result", "Adjusted AUC"), strict=True)
    known = [(plain, adjusted) for plain, adjusted in areas if not plain.status]
    if tasks := join(p.task for p, adjusted in known if p.low <= 0.5 or adjusted.low <= 0.5):
        yield f"For {tasks}, the model is not shown to do better than chance."
    if tasks := join(plain.task for plain, adjusted in known if adjusted.status):
        yield (
            f"For {tasks}, site, covariates and gaps alone separate the classes, so no figure here "
            "can tell them from the disease, and there is no adjusted AUC."
        )
    for plain, adjusted in known:
        if plain.estimate - adjusted.estimate > INFLATED:
            yield (
                f"For {plain.task}, the AUC of {plain.estimate:.1%} falls to {adjusted.text('%')} "
                "among people who are alike in site, covariates and gaps. Report this adjusted "
                "AUC, since every other measure takes credit for them."
            )
    if tasks := join(plain.task for plain, _ in known if plain.estimate > _SUSPICIOUS):
        yield (
            f"For {tasks}, the AUC is almost perfect. Check that no marker was used to make the "
            "diagnosis, since the model would then only repeat it."
        )
