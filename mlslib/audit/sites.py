"""Does the site alone predict the diagnosis?"""

from collections.abc import Iterator, Sequence

from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup, lacks_sites, site_codes
from mlslib.audit.cells import Cell, as_family
from mlslib.audit.guess import KEY, guess, guessed, verdict
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.results import Results


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment | str]:
    reason = lacks_sites(task)
    yield from [reason] if reason else guess(task, site_codes(task) + 1, setup)


def _measure(_: Cohort, all_results: Sequence[Results]) -> list[Cell]:
    return as_family(cell for results in all_results for cell in guessed("site-audit", results))


def _describe(audit: Audit) -> Iterator[Exhibit]:
    advice = (
        "A model can score well by recognising the site, so report the adjusted AUC, and the AUC "
        "at held-out sites."
    )
    caption = f"The cross-validated AUC (%) of a guess from the site alone. {KEY}"
    words = verdict(audit, "site-audit", "the site", advice)
    yield Exhibit("site-audit", "What the site alone predicts", "Task", caption, *words)


SITES = Analysis("Audit of sites", _design, _measure, _describe)
