"""What would splitting a person's visits across folds have reported?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlslib.audit.analysis import (
    Analysis,
    Audit,
    Exhibit,
    with_method,
)
from mlslib.audit.cells import (
    Cell,
    row_for,
)
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import Method
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results

TOGETHER, SCATTERED = "Visits kept together", "Visits split across folds"


def _design(
    task: Cohort, method: Method, profile: Profile, seed: int
) -> Iterator[Experiment | str]:
    honest = with_method(task, method, profile, seed)
    if len(np.unique(people(task))) == len(task):
        yield "Each person has one row, so there are no visits to keep together."
    elif honest.obstacle:
        yield honest.obstacle
    else:
        yield from (honest, with_method(replace(task, group=None), method, profile, seed))


def _measure(_: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    """The folds differ, so nothing is paired."""
    for name, results in zip((TOGETHER, SCATTERED), all_results, strict=True):
        row = row_for("visits", results, name, *results.methods)
        for metric in ("AUC", "ACC"):
            yield row.cell(metric, "percent", results.interval(results.methods[0], metric))


def _describe(audit: Audit) -> Iterator[Exhibit]:
    together, scattered = audit.cells("visits", "AUC")
    sentence = (
        f"Every analysis of {audit.name} keeps a person's visits in one fold. For "
        f"{together.task} the AUC is then {together.text('%')}; splitting visits across folds "
        f"would report {scattered.text('%')}."
    )
    caption = f"{audit.method}: AUC and accuracy (ACC) in percent, with 95% intervals."
    yield Exhibit("visits", "Repeated visits", "Folds", caption, [sentence])


VISITS = Analysis("Repeated visits", _design, _measure, _describe, every_task=False)
