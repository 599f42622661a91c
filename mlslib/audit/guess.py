"""Guessing the diagnosis from one category for each subject, such as the pattern or the site."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from sklearn.naive_bayes import CategoricalNB

from mlslib._common import Array
from mlslib.audit.analysis import Audit, Setup
from mlslib.audit.cells import Cell, Row, row_for
from mlslib.audit.statistics import association
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.results import Results

GUESS, LINK = "Guess", "Cramér's V"
KEY = (
    "Cramér's V runs from 0 (unrelated) to 1; p is from random tables with the same margins, "
    "after Holm's correction."
)


def guess(task: Cohort, codes: Array, setup: Setup) -> list[Experiment]:
    """Predict from a subject's category, by its smoothed share of each class in training.

    The category replaces the features, so the folds do not balance it. If they did, each test
    fold would copy the training table, and a chance imbalance would look like a real one.
    """
    X = pd.DataFrame({"category": codes}, index=task.X.index)
    bare = replace(task, X=X, modalities={"category": ["category"]}, pair=())
    model = CategoricalNB(min_categories=int(codes.max(initial=0)) + 1)
    return [Experiment(own, {GUESS: model}, setup.profile, setup.seed) for own in bare.by_task()]


def guessed(table: str, results: Results) -> Iterator[Cell]:
    """The guess's AUC, and a test of the link between category and class."""
    row = row_for(table, results, results.task.name, GUESS)
    yield row.cell("AUC", "percent", results.interval(GUESS, "AUC"))
    category = results.cohort.X["category"].to_numpy()
    yield from link(replace(row, status=""), category, results.experiment.y, people(results.cohort))


def link(row: Row, first: Array, second: Array, person: Array) -> list[Cell]:
    """How far two categories go together."""
    found = association(first, second, person)
    return [row.cell(LINK, "number", found.estimate), row.cell("p", "p", found)]


def verdict(audit: Audit, table: str, cue: str, advice: str) -> tuple[list[str], list[str]]:
    """A conclusion if the cue is not shown to predict any task's diagnosis; otherwise a warning."""
    tests = {cell.task: cell for cell in audit.cells(table, "p")}
    areas = audit.cells(table, "AUC")
    clear = [cell for cell in areas if tests[cell.task].p < ERROR_RATE]
    found = "; ".join(
        f"AUC {cell.text('%')} for {cell.task}, p = {tests[cell.task].text()}"
        for cell in clear or [max(areas, key=lambda cell: cell.estimate)]
    )
    if clear:
        return [], [f"In {audit.name}, {cue} alone predicts the diagnosis: {found}. {advice}"]
    best = "at best, " * (len(areas) > 1)
    return [f"In {audit.name}, {cue} is not shown to predict the diagnosis: {best}{found}."], []
