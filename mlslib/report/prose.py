"""Phrases computed from results."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect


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


def lead(subject: str, effects: Mapping[str, Effect]) -> str:
    """One sentence that lists effects in points. Empty if there are none."""
    parts = [f"{effect.points()} for {name}" for name, effect in effects.items()]
    return f"{subject}, in points, by {join(parts)}." if parts else ""


def how_often(subject: str, effects: Sequence[Effect]) -> str:
    """One sentence on how often some differences in AUC are clearly up, and clearly down."""
    if not effects:
        return ""
    up, down = sum(e.low > 0 for e in effects), sum(e.high < 0 for e in effects)
    mean = 100 * np.mean([effect.estimate for effect in effects])
    return (
        f"{subject} changes AUC by {mean:+.1f} points on average. It clearly raises it in "
        f"{count(up, len(effects), 'comparison')}, and clearly lowers it in {down or 'none'}."
    ).replace(" -", " −")


def standings(all_results: Sequence[Results], method: str, noun: str = "task") -> list[str]:
    """``standing`` in accuracy and in AUC, if there are any results."""
    return [standing(all_results, method, metric, noun) for metric in ("ACC", "AUC") if all_results]


def standing(all_results: Sequence[Results], method: str, metric: str, noun: str = "task") -> str:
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
        f"{method} has the highest mean {'accuracy' if metric == 'ACC' else metric} in "
        f"{count(first, total, noun)}. It is clearly ahead of all the others in {ahead or 'none'}, "
        f"and clearly behind another in {behind or 'none'}."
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
