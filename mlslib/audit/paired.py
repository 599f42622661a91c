"""The measure and the wording of a change to a model that is tested on the same folds."""

from collections.abc import Mapping, Sequence

import numpy as np

from mlslib.audit.cells import Cell, Row
from mlslib.evaluation.claims import ERROR_RATE, NEGLIGIBLE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.prose import join
from mlslib.evaluation.results import Results

AUC_GAIN = "Gain in adjusted AUC"
KEY = (
    "The adjusted AUC gives no credit for site, covariates or gaps. Gains are in percentage "
    "points, with 95% intervals. A star marks p < 0.05 after Holm's correction."
)


def side_by_side(named: Mapping[str, Results]) -> Results:
    """The only methods of experiments that test the same rows, under new names."""
    folds = {name: results.folds[results.methods[0]] for name, results in named.items()}
    return Results(next(iter(named.values())).experiment, folds)


def gain(row: Row, results: Results, before: str, after: str) -> Cell:
    """One model's lead over another in the adjusted AUC."""
    return row.cell(AUC_GAIN, "points", results.difference(after, before, ADJUSTED_AUC))


def too_few_complete(experiment: Experiment) -> str:
    """Why an experiment on the people who have some modalities cannot run, or nothing if it can."""
    names, name = join(experiment.cohort.modalities), experiment.task.name
    if not len(experiment.cohort):
        return f"Nobody in {name} has {names} together."
    return f"Too few people in {name} have {names} together." * bool(experiment.obstacle)


def changes(gains: Sequence[Cell], noun: str) -> str:
    """The end of a sentence: which gains are clear, which are nil, and which cannot be told."""
    clear = [cell for cell in gains if cell.p < ERROR_RATE]
    nil = [c for c in gains if c.p >= ERROR_RATE and max(-c.low, c.high) <= NEGLIGIBLE]
    unclear = [cell for cell in gains if cell.p >= ERROR_RATE and cell not in nil]
    parts = [
        f"{'rises' if cell.estimate > 0 else 'falls'} for {cell.row}, by {cell.text()} points"
        for cell in clear
    ]
    if nil:
        parts.append(f"stays within a point for {join(cell.row for cell in nil)}")
    if unclear:
        most, *rest = sorted(unclear, key=lambda cell: -abs(cell.estimate))
        others = f", or for {len(rest)} other {noun}{'s' * (len(rest) > 1)}" * bool(rest)
        parts.append(f"does not clearly change for {most.row}, {most.text()} points{others}")
    if unknown := [cell.row for cell in gains if np.isnan(cell.p)]:
        parts.append(f"could not be compared for {join(unknown)}")
    return f"the adjusted AUC {'; it '.join(parts)}."
