"""Does training on the incomplete subjects too beat discarding them?"""

from collections.abc import Iterator, Sequence

import numpy as np

from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup, holding_out, in_pairs
from mlslib.audit.cells import Cell, as_family, row_for
from mlslib.audit.paired import AUC_GAIN, KEY, changes, gain, side_by_side, too_few_complete
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.disclosure import count_text
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.results import Results


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment | str]:
    """Train on complete subjects, and then on everyone; test both on the same complete ones."""
    complete = np.flatnonzero(task.availability.all(axis=1))
    small = setup.experiment(task.take(complete))
    if len(complete) == len(task):
        yield f"Every subject of {small.task.name} is complete, so there is nobody to discard."
    elif reason := too_few_complete(small):
        yield reason
    else:
        splits = [holding_out(task, complete[test]) for _, test in small.splits]
        yield from (small, setup.experiment(task, custom_splits=splits))


def _measure(_: Cohort, all_results: Sequence[Results]) -> list[Cell]:
    """The tasks are one family of tests."""
    cells: list[Cell] = []
    for small, large in in_pairs(all_results):
        # The smaller training set comes first, since it gives the more cautious interval.
        both = side_by_side({"discarding": small, "keeping": large})
        row = row_for("incomplete", both, both.task.name, *both.methods)
        complete, person = large.experiment.observed.all(axis=1), people(large.cohort)
        groups = {"Complete": person[complete], "Incomplete": person[~complete]}
        texts = count_text([len(np.unique(own)) for own in groups.values()])
        cells += map(row.count, groups.values(), groups, texts)
        for name, area in both.table(ADJUSTED_AUC).mean(skipna=False).items():
            cells.append(row.cell(f"Adjusted AUC {name}", "percent", area))
        cells.append(gain(row, both, *both.methods))
    return as_family(cells)


def _describe(audit: Audit) -> Iterator[Exhibit]:
    found = changes(audit.cells("incomplete", AUC_GAIN), "task")
    sentence = f"When incomplete subjects join the training data of {audit.name}, {found}"
    caption = f"{audit.method} without and with them, tested on the same complete people. {KEY}"
    title = "Keeping incomplete subjects against discarding them"
    yield Exhibit("incomplete", title, "Task", caption, [sentence])


INCOMPLETE = Analysis("Keeping incomplete subjects", _design, _measure, _describe)
