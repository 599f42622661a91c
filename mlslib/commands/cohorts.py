"""Reading a cohort, describing it and choosing its tasks, as every command does."""

from collections.abc import Sequence
from itertools import combinations

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort, Task
from mlslib.commands.terminal import counted, say, warn, working
from mlslib.readers.load import load_cohort
from mlslib.readers.tables.cells import canonical

_MOST_WARNINGS = 10
_FEWEST_TO_LEARN_FROM = 10


def read(source: str, labels: bool = True) -> Cohort:
    """Load a cohort with a spinner, and print what its reader warns of."""
    with working(f"Reading {source}"):
        cohort = load_cohort(source, labels=labels)
    for text in cohort.warnings[:_MOST_WARNINGS]:
        warn(text)
    if (n_more := len(cohort.warnings) - _MOST_WARNINGS) > 0:
        warn(f"There are {n_more} more, which mlslib inspect lists.")
    return cohort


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
    warn_of_coverage(cohort)


def warn_of_coverage(cohort: Cohort) -> None:
    """Warn of modalities that few subjects have, or that nobody has together."""
    has = cohort.availability.astype(float)
    both = (has.T @ has).astype(int)
    for name in has if cohort.tasks else ():
        if (n := both.at[name, name]) < min(_FEWEST_TO_LEARN_FROM, len(cohort) / 2):
            warn(f"Only {n} of {len(cohort)} subjects have {name}, too few to learn from.")
    for one, other in combinations(has if cohort.tasks else (), 2):
        if both.at[one, other] == 0:
            warn(
                f"Nobody has both {one} and {other} ({both.at[one, one]} {one}, "
                f"{both.at[other, other]} {other}, 0 both), so nothing shows how they relate."
            )


def choose_tasks(cohort: Cohort, names: Sequence[str]) -> list[Task]:
    """The tasks with these names, in any letter case; all of them if there are no names."""
    tasks = {canonical(task.name): task for task in cohort.distinct_tasks}
    if not tasks:
        raise InputError(
            f"{cohort.name} has no task: its diagnoses are {listing(cohort.y.unique(), 20)}. "
            "A task needs two."
        )
    if unknown := [name for name in names if canonical(name) not in tasks]:
        known = listing((task.name for task in tasks.values()), 20)
        raise InputError(f"Unknown task {listing(unknown)}; {cohort.name} has {known}.")
    return [tasks[key] for key in dict.fromkeys(map(canonical, names)) or tasks]
