"""What a study needs to know about its cohort, as tables and sentences. It loads no plotting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from mlslib._common import InputError, bundled
from mlslib.audit import experiments as designs
from mlslib.audit import measures, prose
from mlslib.audit.permutation import permutation_test
from mlslib.audit.records import Record
from mlslib.audit.tables import COLUMNS, Findings, merged
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.experiment import Experiment, NotApplicable
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.prose import caveats, join, provenance
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store


@dataclass(frozen=True)
class Analysis:
    """One question: its experiments, the records that they yield, and the words for those."""

    name: str
    design: Callable[..., list[Experiment]]
    measure: Callable[[Cohort, Sequence[Results]], Iterable[Record]]
    describe: Callable[[pd.DataFrame], Findings]


AUDIT = Analysis(
    "Audit of gaps", designs.pattern_audit, measures.pattern_audit, prose.pattern_audit
)
PATTERNS = Analysis(
    "Accuracy by pattern",
    designs.pattern_accuracy,
    measures.pattern_accuracy,
    prose.pattern_accuracy,
)
GAINS = Analysis(
    "Gain from each modality", designs.modality_gains, measures.modality_gains, prose.modality_gains
)
INCOMPLETE = Analysis(
    "Keeping incomplete subjects",
    designs.incomplete_training,
    measures.incomplete_training,
    prose.incomplete_training,
)
STABILITY = Analysis(
    "Stable features",
    designs.feature_stability,
    measures.feature_stability,
    prose.feature_stability,
)
SITE_AUDIT = Analysis("Audit of sites", designs.site_audit, measures.site_audit, prose.site_audit)
ADJUSTMENT = Analysis("Adjustment", designs.adjustment, measures.adjustment, prose.adjustment)
NEW_SITES = Analysis(
    "Leaving one site out", designs.leave_site_out, measures.leave_site_out, prose.leave_site_out
)
VISITS = Analysis(
    "Repeated visits", designs.repeated_visits, measures.repeated_visits, prose.repeated_visits
)
ANALYSES = (
    AUDIT,
    PATTERNS,
    GAINS,
    INCOMPLETE,
    STABILITY,
    SITE_AUDIT,
    ADJUSTMENT,
    NEW_SITES,
    VISITS,
)
# The downloaded cohorts whose records are stored, so that the book needs no network.
STORED = {"bader": (AUDIT,), "abide": (SITE_AUDIT, ADJUSTMENT, NEW_SITES)}


def study_findings(
    cohort: Cohort,
    profile: Profile,
    store: Store | None = None,
    permutations: int = 0,
    *,
    task: Task | None = None,
    analyses: Sequence[Analysis] = ANALYSES,
    estimator: Any = None,
    seed: int = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> Findings:
    """Run every analysis that applies to a cohort, and say why the others do not.

    Parameters
    ----------
    cohort, profile, store
        Fits that the store has are not repeated.
    permutations : int
        Shuffles for a permutation test of the whole procedure; none by default.
    task : Task or None
        The one task to analyse. Otherwise the cheap analyses cover all, and the rest the first.
    analyses : sequence of Analysis
    estimator : classifier or None
        The model for the permutation test; by default ``IMLSCV``. It is adjusted like the others.
    seed, n_jobs, progress
        The seed of the folds and shuffles, and how to run them.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.evaluation.profiles import get_profile
    >>> cohort, quick = load_cohort("craig-schapiro"), get_profile("quick")
    >>> found = study_findings(cohort, quick, analyses=[GAINS], n_jobs=1, progress=False)
    >>> found.tables[0].frame.index[0]
    'csf added to proteins'
    """
    if isinstance(permutations, bool) or not isinstance(permutations, Integral) or permutations < 0:
        raise InputError(f"permutations must be a whole number from 0 up, not {permutations!r}.")
    cohort = cohort if task is None else replace(cohort, tasks=(task,))
    plans = [planned(own, cohort, profile, seed) for own in analyses]
    running: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress}
    fitted = iter(evaluate([e for runnable, _ in plans for e in runnable], store, **running))
    parts = []
    for analysis, (runnable, reasons) in zip(analyses, plans, strict=True):
        results = [next(fitted) for _ in runnable]
        topic = f"{analysis.name}: " if len(analyses) > 1 else ""
        parts.append(Findings(notes=[topic + note for note in reasons + _remarks(results)]))
        if results:
            used = replace(cohort, imposed_gaps=results[0].cohort.imposed_gaps)
            records = _frame(analysis.measure(cohort, results), used, profile)
            parts.append(replace(analysis.describe(records), records=records))
    if permutations and cohort.tasks:
        main = designs.main_task(cohort)
        name = designs.MODEL if estimator is None else type(estimator).__name__
        model = designs.linear(main) if estimator is None else estimator
        experiment = designs.adjusted_experiment(main, {name: model}, profile, seed)
        parts.append(_permuted(experiment, int(permutations), store, running))
    return merged(parts)


def planned(
    analysis: Analysis, cohort: Cohort, profile: Profile, seed: int = 0
) -> tuple[list[Experiment], list[str]]:
    """The experiments that can run, and a sentence on each reason why others cannot."""
    try:
        experiments = analysis.design(cohort, profile, seed)
        reasons = [e.obstacle for e in experiments if e.obstacle]
    except NotApplicable as reason:
        experiments, reasons = [], [str(reason)]
    runnable = [experiment for experiment in experiments if not experiment.obstacle]
    return runnable, [f"Left out for {cohort.name}. {reason}" for reason in reasons]


def stored_findings(name: str, analysis: Analysis) -> Findings:
    """One analysis of a downloaded cohort, from the records that ``benchmarks/study.py`` wrote."""
    numbers = ["estimate", "low", "high", "p"]
    records = pd.read_csv(stored_path(name), dtype=str, keep_default_na=False)
    records[numbers] = records[numbers].apply(pd.to_numeric)
    records = records[records["analysis"] == analysis.name]
    if records.empty:
        raise InputError(f"{analysis.name} is not among the stored results for {name}.")
    credit = f"Stored results for {name}, not computed by this build. {records['credit'].iloc[0]}."
    records = records.assign(cohort=f"{name} (stored)", source=records["source"] + " · stored")
    return replace(analysis.describe(records), notes=[credit], records=records[COLUMNS])


def stored_path(name: str) -> Path:
    """Where a downloaded cohort's records are kept."""
    return bundled("data") / "reference" / f"study_{name}.csv"


def _permuted(
    experiment: Experiment, permutations: int, store: Store | None, running: dict[str, Any]
) -> Findings:
    if experiment.obstacle:
        return Findings(notes=[f"Permutation test: Left out. {experiment.obstacle}"])
    found = permutation_test(experiment, permutations, store, **running)
    records = _frame(found, experiment.cohort, experiment.profile)
    return replace(prose.permutation(records), records=records)


def _remarks(results: Sequence[Results]) -> list[str]:
    """Failed folds, and gaps that are artificial."""
    gaps = [
        f"{r.cohort.name} has gaps imposed at random on {join(r.cohort.imposed_gaps)}."
        for r in results[:1]
        if r.cohort.imposed_gaps
    ]
    return gaps + caveats(results)


def _frame(found: Iterable[Record], cohort: Cohort, profile: Profile) -> pd.DataFrame:
    """Records with the cohort as sentences name it, and the line that figures carry."""
    records = pd.DataFrame(list(found))
    sources = {t.tasks[0].name: provenance(t, profile) for t in designs.each_task(cohort)}
    source = records["task"].map({"": provenance(cohort, profile), **sources})
    name = cohort.name
    if cohort.simulated:
        name = "the simulated cohort" if name == "simulated" else f"{name} (simulated)"
    if cohort.imposed_gaps:
        name += " (gaps imposed)"
    return records.assign(cohort=name, source=source)[COLUMNS]
