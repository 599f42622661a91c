"""Every analysis of a study in one call. It loads no plotting."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import pandas as pd

from mlslib._common import InputError
from mlslib.audit.adjustment import ADJUSTMENT
from mlslib.audit.analysis import Analysis, Audit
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
    **running: Any,
) -> Audit:
    """Run every analysis that applies to a cohort, and say why the others do not.

    Parameters
    ----------
    cohort, profile, store
        Fits that the store has are not repeated.
    permutations : int
        Shuffles for a permutation test of the whole procedure on the first task; none by default.
    analyses : sequence of Analysis
    method : Method or None
        The method for every analysis. By default that is IMLS, or Fusion for probabilities.
    seed : int
        Seeds the folds and the shuffles.
    **running
        ``n_jobs`` and ``progress``, as for ``evaluate``.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> found = audit_study(load_cohort("simulated"), analyses=[GAPS], n_jobs=1, progress=False)
    >>> found.table(found.exhibits[1]).index.name
    'Pattern'
    """
    if isinstance(permutations, bool) or not isinstance(permutations, Integral) or permutations < 0:
        raise InputError(f"permutations must be a whole number from 0 up, not {permutations!r}.")
    if not (tasks := cohort.by_task()):
        return Audit(notes=[f"{cohort.name} defines no task; a study file can name one."])
    profile = get_profile(profile)
    plans = [analysis.plan(tasks, method, profile, seed) for analysis in analyses]
    fitted = evaluate([e for experiments, _ in plans for e in experiments], store, **running)
    remaining, parts = iter(fitted), []
    for analysis, (experiments, reasons) in zip(analyses, plans, strict=True):
        parts += [
            analysis.audit(cohort, [next(remaining) for _ in experiments]),
            Audit(notes=reasons),
        ]
    if permutations:
        model = method or METHODS["IMLS"]
        parts.append(permutation_test(tasks[0], model, profile, seed, permutations, store, running))
    frames = [part.frame for part in parts if len(part.frame)] or [Audit().frame]
    notes = [note for part in parts for note in part.notes] + list(dict.fromkeys(caveats(fitted)))
    exhibits = [exhibit for part in parts for exhibit in part.exhibits]
    return Audit(pd.concat(frames, ignore_index=True), exhibits, notes)
