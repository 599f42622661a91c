"""Would another method do better?"""

from collections.abc import Iterator, Sequence

import pandas as pd

from mlslib.audit.analysis import Audit, Exhibit, framed
from mlslib.audit.cells import row_for
from mlslib.audit.performance import INFLATED
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.prose import caveats
from mlslib.evaluation.results import Results
from mlslib.evaluation.tables import with_holm

_HEADINGS = {"AUC": "AUC", ADJUSTED_AUC: "Adjusted AUC", "BAC": "Balanced accuracy"}


def against_first(results: Results, metric: str) -> pd.DataFrame:
    """Each method minus the first, which was chosen before any result was seen, with Holm's p."""
    first, *others = results.methods
    return with_holm({name: results.difference(name, first, metric) for name in others})


def comparison(cohort: Cohort, all_results: Sequence[Results], alone: bool) -> Audit:
    """Several methods on the same folds. ``alone`` means that no report warns of confounding."""
    cells = [
        row_for("methods", r, name, name).cell(heading, "percent", r.interval(name, metric))
        for r in all_results
        for name in r.methods
        for metric, heading in _HEADINGS.items()
    ]
    caption = (
        "Percent, with 95% intervals. Each method is fitted to the two sides of each task alone, "
        "with the same folds and the same effort in tuning."
    )
    conclusions = [sentence for results in all_results for sentence in _verdict(results)]
    warnings = caveats(all_results)
    if alone or len(all_results[0].methods) > 1:
        warnings += [text for results in all_results for text in _confounding(results)]
    frame = framed(cells, cohort, all_results[0].experiment.profile, "")
    exhibit = Exhibit("methods", "Methods compared", "Method", caption, conclusions, warnings)
    return Audit(frame.assign(method=frame["row"]), [exhibit])


def _verdict(results: Results) -> Iterator[str]:
    task, first, metric = results.task.name, results.methods[0], results.leading
    gaps = against_first(results, metric).dropna(subset="p")
    if clear := [
        f"{name} {gap.points()}" for name, gap, p, _ in gaps.itertuples() if p < ERROR_RATE
    ]:
        names = ", ".join(clear)
        yield f"{task}: The {metric} differs from {first}'s (Holm's p < 0.05) for {names}."
    elif len(gaps):
        yield f"{task}: No method's {metric} differs clearly from {first}'s."


def _confounding(results: Results) -> Iterator[str]:
    plain, adjusted = (results.table(name).mean(skipna=False) for name in ("AUC", ADJUSTED_AUC))
    if not results.balance.any():
        yield f"{results.task.name}: site, covariates and gaps alone separate the classes."
    elif (plain - adjusted).max() > INFLATED:
        name = str((plain - adjusted).idxmax())
        yield (
            f"{results.task.name}: {name}'s AUC of {plain[name]:.1%} falls to an adjusted AUC of "
            f"{results.interval(name, ADJUSTED_AUC).text(100, '.1f', '%')}, so compare the methods "
            "by that."
        )
