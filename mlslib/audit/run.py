"""Every analysis of a study in one call. It loads no plotting."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from mlslib._common import InputError
from mlslib.audit.adjustment import ADJUSTMENT
from mlslib.audit.analysis import Analysis, Audit, Setup
from mlslib.audit.gains import GAINS
from mlslib.audit.gaps import GAPS
from mlslib.audit.incomplete import INCOMPLETE
from mlslib.audit.new_sites import NEW_SITES
from mlslib.audit.patterns import PATTERNS
from mlslib.audit.permutation import permutation_test
from mlslib.audit.sites import SITES
from mlslib.audit.stability import STABILITY
from mlslib.audit.visits import VISITS
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.methods import METHODS, Method
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.evaluation.prose import caveats
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store

ANALYSES = (GAPS, PATTERNS, GAINS, INCOMPLETE, STABILITY, SITES, ADJUSTMENT, NEW_SITES, VISITS)


def audit_study(
    cohort: Cohort,
    profile: Profile | str = "quick",
    store: Store | None = None,
    permutations: int = 0,
    *,
    analyses: Sequence[Analysis] = ANALYSES,
    method: Method | None = None,
    seed: int = 0,
    adjust: bool = True,
    together: bool = False,
    **running: Any,
) -> Audit:
    """Run every analysis that applies to a cohort, and say why the others do not.

    Parameters
    ----------
    cohort : Cohort
        The study.
    profile : Profile or str
        The numbers of folds.
    store : Store or None
        Fits that it has are not repeated.
    permutations : int
        Shuffles for a permutation test of the whole procedure on the first task; none by default.
    analyses : sequence of Analysis
        The questions to ask.
    method : Method or None
        The method for every analysis. ``None`` is Fusion, which ``mlslib fit`` saves.
    seed : int
        Seeds the folds and the shuffles.
    adjust : bool
        Remove the effects of the site and the covariates from the features.
    together : bool
        Judge one model of every diagnosis on all tasks, each of which must split them all in two.
    **running
        ``n_jobs`` and ``progress``, as for ``evaluate``.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.audit import GAPS, audit_study
    >>> found = audit_study(load_cohort("simulated"), analyses=[GAPS], n_jobs=1, progress=False)
    >>> found.warnings
    []
    """
    if isinstance(permutations, bool) or not isinstance(permutations, Integral) or permutations < 0:
        raise InputError(f"permutations must be a whole number from 0 up, not {permutations!r}.")
    if not (tasks := [cohort] if together else cohort.by_task()):
        return Audit(notes=[f"{cohort.name} defines no task; a study file can name one."])
    profile = get_profile(profile)
    plans = [analysis.plan(tasks, method, profile, seed, adjust) for analysis in analyses]
    fitted = evaluate([e for experiments, _ in plans for e in experiments], store, **running)
    remaining, parts = iter(fitted), []
    for analysis, (experiments, reasons) in zip(analyses, plans, strict=True):
        own = [next(remaining) for _ in experiments]
        parts += [analysis.audit(cohort, own), Audit(notes=reasons)]
    if permutations:
        setup = Setup(method or METHODS["Fusion"], profile, seed, adjust)
        parts.append(permutation_test(tasks[0], setup, permutations, store, running))
    return Audit.joined([*parts, Audit(notes=caveats(fitted))])
