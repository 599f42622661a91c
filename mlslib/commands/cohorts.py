"""Reading a cohort, describing it and choosing its tasks, as every command does."""

from collections.abc import Sequence

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort, Task
from mlslib.commands.terminal import counted, say, warn, working
from mlslib.readers.load import load_cohort
from mlslib.readers.tables.cells import canonical

_COLUMNS_SCREENED = 20
_FEWEST_FRACTIONS = 4


def read(source: str, labels: bool = True) -> Cohort:
    """Load a cohort, with a spinner."""
    with working(f"Reading {source}"):
        return load_cohort(source, labels=labels)


def describe(cohort: Cohort) -> str:
    """One line: the cohort's name and size, and whether it is real."""
    size = counted(len(cohort), "subject")
    if cohort.group:
        groups = counted(cohort.subjects[cohort.group].nunique(), "group")
        size = f"{counted(len(cohort), 'row')} in {groups} by {cohort.group}"
    features = counted(cohort.X.shape[1], "feature")
    caveat = " The data are simulated." if cohort.simulated else ""
    return f"{cohort.name}: {size}, {features} in {', '.join(cohort.modalities)}.{caveat}"


def introduce(cohort: Cohort) -> None:
    """Say what a command works on, and where to see what the reader left out."""
    say(describe(cohort))
    if cohort.excluded:
        say(
            f"{counted(len(cohort.excluded), 'subject')} excluded; mlslib inspect says who and why."
        )
    elif cohort.notes:
        say("mlslib inspect says which files and columns were read.")
    warn_of_copies(cohort)


def warn_of_copies(cohort: Cohort) -> None:
    """Warn when different people have the same measurements, which lets one predict the other."""
    sample = cohort.X.iloc[:, :: max(1, cohort.X.shape[1] // _COLUMNS_SCREENED)]
    X = cohort.X[pd.util.hash_pandas_object(sample, index=False).duplicated(keep=False)]
    # Whole-number scores, or a few markers, can agree by chance.
    X = X[(X % 1 > 0).sum(axis=1) >= _FEWEST_FRACTIONS]
    people = cohort.subjects[cohort.group][X.index] if cohort.group else X.index.to_series()
    alike = people.groupby(pd.util.hash_pandas_object(X, index=False), sort=False)
    if len(copies := people[alike.transform("nunique") > 1]):
        first = next(rows.index for _, rows in alike if rows.nunique() > 1)
        warn(
            f"{counted(len(copies), 'subject')} have exactly the values of another, such as "
            f"{listing(first)}. Entering someone twice inflates the accuracy, so keep one."
        )


def choose_tasks(cohort: Cohort, names: Sequence[str]) -> list[Task]:
    """The tasks with these names, in any letter case; all of them if there are no names."""
    tasks = {canonical(task.name): task for task in cohort.distinct_tasks}
    if not tasks:
        raise InputError(
            f"{cohort.name} has no task: its diagnoses are {listing(cohort.y.unique(), 20)}. "
            'A task needs two, ranked by positive = "..." or order = [...] under [labels].'
        )
    if unknown := [name for name in names if canonical(name) not in tasks]:
        known = listing((task.name for task in tasks.values()), 20)
        raise InputError(f"Unknown task {listing(unknown)}; {cohort.name} has {known}.")
    return [tasks[key] for key in dict.fromkeys(map(canonical, names)) or tasks]
