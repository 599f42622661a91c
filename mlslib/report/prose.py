"""Phrases computed from results."""

from collections.abc import Iterable, Sequence

import numpy as np

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results


def join(items: Iterable[object], last: str = "and") -> str:
    """``a, b and c``."""
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def percent(value: float, digits: int = 1) -> str:
    """A fraction as a percentage."""
    return "undefined" if np.isnan(value) else f"{100 * value:.{digits}f}%"


def count(found: int, total: int, noun: str) -> str:
    """``2 of 4 tasks``, with words for none and all."""
    if total == 1:
        return f"the one {noun}" if found else f"no {noun}"
    return f"all {total} {noun}s" if found == total else f"{found or 'none'} of the {total} {noun}s"


def provenance(cohort: Cohort, profile: Profile | None = None) -> str:
    """The cohort, whether its data or gaps are artificial, and the profile."""
    parts = [cohort.name, f"n = {len(cohort)}"]
    if cohort.simulated:
        parts[0] = "simulated data" if cohort.name == "simulated" else f"{cohort.name} (simulated)"
    if cohort.imposed_gaps:
        parts.append(f"gaps imposed on {join(cohort.imposed_gaps)}")
    return " · ".join(parts + ([f"{profile.name} profile"] if profile else []))


def where(results: Results) -> str:
    """The task and the cohort."""
    return f"{results.task.name} ({results.cohort.name})"


def standing(all_results: Sequence[Results], method: str, metric: str) -> str:
    """How often a method comes first, how often clearly so, and how often it clearly trails."""
    first = ahead = behind = 0
    for results in all_results:
        gaps = [
            results.difference(method, name, metric) for name in results.folds if name != method
        ]
        first += all(gap.estimate > 0 for gap in gaps)
        ahead += all(gap.low > 0 for gap in gaps)
        behind += any(gap.high < 0 for gap in gaps)
    total = len(all_results)
    return (
        f"{method} has the highest mean {metric} in {count(first, total, 'task')}. Allowing for "
        f"uncertainty, it is ahead of every other method in {ahead or 'none'}, and behind at least "
        f"one in {behind or 'none'}."
    )


def caveats(all_results: Sequence[Results]) -> list[str]:
    """Failed folds and solvers that hit their cap. Error texts stay out: they can hold paths."""
    notes = []
    for results in all_results:
        for name, errors in results.failures().items():
            kinds = join(sorted({error.split(":")[0] for error in errors}))
            notes.append(f"{name} failed on {len(errors)} fold(s) of {where(results)}: {kinds}.")
    capped = [
        name
        for results in all_results
        for name, folds in results.folds.items()
        for fold in folds
        if not fold.converged
    ]
    if capped:
        names = list(dict.fromkeys(capped))
        who = join(names) if len(names) <= 6 else f"{len(names)} methods or settings"
        notes.append(f"A solver stopped at its iteration cap in {len(capped)} fold(s), for {who}.")
    return notes
