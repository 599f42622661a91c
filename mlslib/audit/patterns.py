"""How accurate and how well calibrated are the predictions within each pattern?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlslib.audit import statistics
from mlslib.audit.analysis import (
    Analysis,
    Audit,
    Exhibit,
    with_method,
)
from mlslib.audit.cells import (
    TOO_FEW,
    Cell,
    Row,
    as_family,
    guarded,
    performance,
    pooled,
    predictions,
    row_for,
    weights,
)
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.disclosure import SMALLEST_GROUP, count_text
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import Method
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import UNKNOWN
from mlslib.grouping import pattern_names

EVERYONE, GAP, SLOPE = "Everyone", "Predicted − observed", "Calibration slope"
_BINS, _SMALLEST_BIN = 5, 20


def _design(task: Cohort, method: Method, profile: Profile, seed: int) -> Iterator[Experiment]:
    yield with_method(task, method, profile, seed)


def _measure(_: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    (results,) = all_results
    cohort, found = results.cohort, predictions(results, results.methods[0])
    names = pooled(pattern_names(cohort.availability), people(cohort), "rarer patterns")
    by_size = pd.Series(names).value_counts().index
    groups = {name: found[names[found["row"]] == name] for name in by_size if len(by_size) > 1}
    texts = ["", *count_text([group["person"].nunique() for group in groups.values()])]
    cells = []
    for (name, group), text in zip([(EVERYONE, found), *groups.items()], texts, strict=True):
        row = row_for("patterns", results, name, *results.methods)
        cells += [row.count(group["person"], text=text), *performance(row, group)]
        if "probability" in group and not row.status:
            cells += _calibration(row, group)
            yield from _reliability(replace(row, table="reliability"), group)
    yield from as_family(cells)


def _calibration(row: Row, group: pd.DataFrame) -> Iterator[Cell]:
    whole, by_class = guarded(row, group)
    y, probability, weight = group["y"].to_numpy(), group["probability"].to_numpy(), weights(group)
    gap = UNKNOWN if whole.status else statistics.calibration_gap(y, probability, weight)
    slope = UNKNOWN if by_class.status else statistics.calibration_slope(y, probability, weight)
    yield whole.cell(GAP, "points", gap)
    yield by_class.cell(SLOPE, "number", slope)
    yield whole.cell("Brier", "number", np.average((probability - y) ** 2, weights=weight))


def _reliability(row: Row, group: pd.DataFrame) -> Iterator[Cell]:
    """The mean prediction and the observed share in bins of equal size, from low to high."""
    n_bins = min(_BINS, group["person"].nunique() // _SMALLEST_BIN)
    if n_bins < 2:
        return
    # A subject's repeats stay in one bin, so that no bin is a few people counted many times.
    rows = group.groupby("row").agg({"person": "first", "y": "first", "probability": "mean"})
    rows = rows.assign(weight=weights(rows)).sort_values("probability", kind="stable")
    for members in np.array_split(np.arange(len(rows)), n_bins):
        part = rows.iloc[members]
        own = row.unless(part["person"].nunique() < SMALLEST_GROUP, TOO_FEW)
        weight = part["weight"].to_numpy()
        yield own.cell("Predicted", "percent", np.average(part["probability"], weights=weight))
        yield own.cell("Observed", "percent", statistics.share(part["y"].to_numpy(), weight))


def _describe(audit: Audit) -> Iterator[Exhibit]:
    overall, *patterns = audit.cells("patterns", "AUC")
    where = f"{overall.task} in {audit.name}"
    known = sorted((cell for cell in patterns if not cell.status), key=lambda cell: cell.estimate)
    sentence = f"For {where}, {audit.method}'s AUC is {overall.text('%')} over everyone."
    if len(known) > 1:
        low, high = (f"{cell.text('%')} with {cell.row}" for cell in (known[0], known[-1]))
        sentence += f" Within a pattern it runs from {low} to {high}."
    checks = audit.cells("patterns", GAP) + audit.cells("patterns", SLOPE)
    warnings = [
        f"For {where}, the probabilities are {_fault(cell)} for "
        f"{'the cohort as a whole' if cell.row == EVERYONE else 'subjects with ' + cell.row}: "
        f"{cell.measure.lower()} {cell.text()}."
        for cell in checks
        if cell.p < ERROR_RATE
    ]
    if not warnings and any(not cell.status for cell in checks):
        sentence += " Allowing for the number of tests, no group is clearly miscalibrated."
    caption = (
        f"{audit.method} on {overall.task}, with 95% intervals. AUC and accuracy (ACC) are in "
        "percent. Calibrated probabilities have a difference of 0 points and a slope of 1; a star "
        "marks p < 0.05 against that after Holm's correction. A lower Brier score is better."
    )
    title = "Accuracy and calibration for each pattern"
    yield Exhibit("patterns", title, "Pattern", caption, [sentence], warnings)


def _fault(cell: Cell) -> str:
    if cell.measure == GAP:
        return "too high" if cell.estimate > 0 else "too low"
    return "too cautious" if cell.estimate > 1 else "too extreme"


PATTERNS = Analysis("Accuracy by pattern", _design, _measure, _describe, "Fusion", every_task=False)
