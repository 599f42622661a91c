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
    change = f"{subject} changes AUC by {mean:+.1f} points on average".replace(" -", " −")
    if not up and not down:
        return f"{change}, but every interval includes zero."
    clear = [f"{word} it in {n}" for word, n in (("raises", up), ("lowers", down)) if n]
    return f"{change}. Of {len(effects)} comparisons, it clearly {join(clear)}."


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
    name = "accuracy" if metric == "ACC" else metric
    top = f"{method} has the highest mean {name} in {count(first, len(all_results), noun)}."
    if not ahead and not behind:
        return f"{top} It is never clearly ahead of all the others, nor clearly behind one."
    cases = (("ahead of all the others", ahead), ("behind another method", behind))
    return f"{top} It is {join(f'clearly {words} in {n}' for words, n in cases if n)}."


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
