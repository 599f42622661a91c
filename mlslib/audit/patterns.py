"""How accurate and how well calibrated are the predictions within each pattern?

This is the report's analysis of subgroups, for any method and for one grouping.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup
from mlslib.audit.cells import Cell, as_family, predictions, row_for
from mlslib.audit.curves import reliability
from mlslib.audit.subgroups import GAP, KEY, by_group, fault, joined, patterns_of
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.results import Results


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment]:
    yield setup.experiment(task)


def _measure(_: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    results, (method,) = all_results[0], all_results[0].methods
    found, names = predictions(results, method), patterns_of(results.cohort)
    row = row_for("patterns", results, "", method)
    yield from as_family(by_group(row, found, names))
    if "probability" in found and not row.status:
        shown = joined(names[found["row"]].to_numpy(), found["person"].to_numpy())
        for name, group in sorted(found.groupby(shown), key=lambda item: -len(item[1])):
            yield from reliability(replace(row, table="reliability", name=str(name)), group)


def _describe(audit: Audit) -> Iterator[Exhibit]:
    known = sorted(
        (c for c in audit.cells("patterns", "AUC") if not c.status), key=lambda c: c.estimate
    )
    ends = [f"{cell.text('%')} with {cell.row}" for cell in known]
    sentences = [
        f"For {cell.task} in {audit.name}, {audit.method}'s AUC runs from {ends[0]} to {ends[-1]}."
        for cell in known[1:2]
    ]
    warnings = [
        f"For {cell.task} in {audit.name}, the risks are {fault(cell)} with {cell.row}."
        for cell in audit.cells("patterns", GAP)
        if cell.p < ERROR_RATE
    ]
    title = "Accuracy and calibration for each pattern"
    yield Exhibit("patterns", title, "Pattern", KEY, sentences, warnings)


PATTERNS = Analysis("Accuracy by pattern", _design, _measure, _describe, every_task=False)
