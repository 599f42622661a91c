"""Phrases computed from results."""

from collections.abc import Iterable, Sequence

import numpy as np

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results

# Finds the size in what ``provenance`` wrote, for a figure that shows other people than those.
SIZE = r"(?:n = \d+|\d+ rows of \d+ people)"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def join(items: Iterable[object], last: str = "and") -> str:
    """``a, b and c``."""
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def count(found: int, total: int, noun: str) -> str:
    """``2 of 4 tasks``, with words for none and all."""
    if total == 1:
        return f"the one {noun}" if found else f"no {noun}"
    return f"all {total} {noun}s" if found == total else f"{found or 'none'} of the {total} {noun}s"


def power_label(value: float, _: object = None) -> str:
    """0.1, 1 and 10 as they are, and more distant powers of ten as 10⁻³."""
    exponent = np.log10(value) if value > 0 else 0.5
    if abs(exponent) < 1.5 or not np.isclose(exponent, round(exponent)):
        return f"{value:g}"
    return "10" + str(round(exponent)).translate(_SUPERSCRIPTS)


def provenance(cohort: Cohort, profile: Profile | None = None) -> str:
    """The cohort, whether its data or gaps are artificial, and the profile."""
    parts = [cohort.name, f"n = {len(cohort)}"]
    if cohort.group and (people := cohort.subjects[cohort.group].nunique()) < len(cohort):
        parts[1] = f"{len(cohort)} rows of {people} people"
    if cohort.simulated:
        parts[0] = "simulated data" if cohort.name == "simulated" else f"{cohort.name} (simulated)"
    if cohort.imposed_gaps:
        parts.append(f"gaps imposed on {join(cohort.imposed_gaps)}")
    return " · ".join(parts + ([f"{profile.name} profile"] if profile else []))


def caveats(all_results: Sequence[Results]) -> list[str]:
    """Failed folds and solvers that hit their cap. Error texts stay out: they can hold paths."""
    notes = []
    for results in all_results:
        for name, errors in results.failures().items():
            kinds = join(sorted({error.split(":")[0] for error in errors}))
            notes.append(f"{name} failed on {len(errors)} fold(s) of {results.label}: {kinds}.")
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
