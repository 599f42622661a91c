"""What does adjusting the features for site and covariates change?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup, in_pairs
from mlslib.audit.cells import Cell, as_family, row_for
from mlslib.audit.paired import AUC_GAIN, KEY, changes, gain, side_by_side
from mlslib.cohort.adjusting import adjusting_columns
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.results import Results

RAW, CORRECTED = "features as measured", "features adjusted"


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment | str]:
    """Without and with adjustment, on the same folds, which mix the sites."""
    if not adjusting_columns(task):
        yield "It names neither a site nor a covariate to adjust for."
    else:
        yield from (replace(setup, adjust=on).experiment(task) for on in (False, True))


def _measure(_: Cohort, all_results: Sequence[Results]) -> list[Cell]:
    cells: list[Cell] = []
    for raw, corrected in in_pairs(all_results):
        both = side_by_side({RAW: raw, CORRECTED: corrected})
        for name in both.methods:
            row = row_for("adjustment-auc", both, name.capitalize(), name)
            cells.append(row.cell("AUC", "percent", both.interval(name, "AUC")))
            cells.append(row.cell("Adjusted AUC", "percent", both.interval(name, ADJUSTED_AUC)))
        row = row_for("adjustment", both, both.task.name, RAW, CORRECTED)
        cells.append(gain(row, both, RAW, CORRECTED))
    return as_family(cells)


def _describe(audit: Audit) -> Iterator[Exhibit]:
    found = changes(audit.cells("adjustment", AUC_GAIN), "task")
    sentence = f"When the features of {audit.name} are adjusted, {found}"
    caption = (
        f"{audit.method} on all the features, without and with the effects of site and covariates "
        "removed within each training fold. In percent, with 95% intervals."
    )
    yield Exhibit("adjustment-auc", "With and without adjusting the features", "Model", caption)
    yield Exhibit("adjustment", "What adjusting the features changes", "Task", KEY, [sentence])


ADJUSTMENT = Analysis("Adjustment", _design, _measure, _describe)
