"""What would splitting a person's visits across folds have reported?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup, in_pairs
from mlslib.audit.cells import Cell, row_for
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.results import Results

TOGETHER, SCATTERED = "Visits kept together", "Visits split across folds"


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment | str]:
    honest = setup.experiment(task)
    if len(np.unique(people(task))) == len(task):
        yield "Each person has one row, so there are no visits to keep together."
    elif honest.obstacle:
        yield honest.obstacle
    else:
        yield from (honest, setup.experiment(replace(task, group=None)))


def _measure(_: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    """The folds differ, so nothing is paired."""
    for pair in in_pairs(all_results):
        for name, results in zip((TOGETHER, SCATTERED), pair, strict=True):
            row = row_for("visits", results, name, *results.methods)
            yield row.cell("AUC", "percent", results.interval(results.methods[0], "AUC"))


def _describe(audit: Audit) -> Iterator[Exhibit]:
    together, scattered, *_ = audit.cells("visits", "AUC")
    sentence = (
        f"Every analysis of {audit.name} keeps a person's visits in one fold. For "
        f"{together.task} the AUC is then {together.text('%')}; splitting visits across folds "
        f"would report {scattered.text('%')}."
    )
    caption = f"The AUC of {audit.method} in percent, with 95% intervals."
    yield Exhibit("visits", "Repeated visits", "Folds", caption, [sentence])


VISITS = Analysis("Repeated visits", _design, _measure, _describe, every_task=False)
