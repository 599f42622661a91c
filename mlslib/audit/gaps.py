"""Does the pattern of missing modalities alone predict the diagnosis, or the site?"""

from collections.abc import Iterator, Sequence

from mlslib.audit.analysis import Analysis, Audit, Exhibit, Setup, lacks_sites, site_names
from mlslib.audit.cells import COUNTS, Cell, Row, as_family, crosstab, pooled
from mlslib.audit.guess import KEY, LINK, guess, guessed, link, verdict
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.results import Results
from mlslib.grouping import pattern_codes, pattern_names


def _design(task: Cohort, setup: Setup) -> Iterator[Experiment | str]:
    observed = task.availability.to_numpy()
    if observed.all():
        yield "Nobody lacks a modality, so there is no pattern to audit."
    else:
        yield from guess(task, pattern_codes(observed), setup)


def _measure(cohort: Cohort, all_results: Sequence[Results]) -> Iterator[Cell]:
    pattern, person = pattern_names(cohort.availability), people(cohort)
    shown = pooled(pattern, person, "rarer patterns")
    tests = [cell for results in all_results for cell in guessed("gaps", results)]
    yield from crosstab("gaps-diagnosis", shown, cohort.y.to_numpy(), person)
    if not lacks_sites(cohort):
        known = site_names(cohort).notna().to_numpy()
        site, person = site_names(cohort).to_numpy()[known], person[known]
        tests += link(Row("gaps", "", "Site"), pattern[known], site, person)
        yield from crosstab(
            "gaps-sites", pooled(site, person, "smaller sites"), shown[known], person
        )
    yield from as_family(tests)


def _describe(audit: Audit) -> Iterator[Exhibit]:
    advice = "A model can score well by noticing who was measured, so report the adjusted AUC."
    conclusions, warnings = verdict(audit, "gaps", "the pattern of missing modalities", advice)
    size, test = (audit.cells("gaps", measure)[-1] for measure in (LINK, "p"))
    found = f"({LINK} {size.text()}, p = {test.text()})"
    if not test.task and test.p < ERROR_RATE:
        warnings.append(
            f"In {audit.name}, the pattern of missing modalities predicts the site {found}. "
            "What a modality adds is known only for the sites that measure it."
        )
    elif not test.task:
        conclusions.append(f"In {audit.name}, the gaps are not shown to predict the site {found}.")
    caption = f"The cross-validated AUC (%) of a guess from the pattern alone. {KEY}"
    yield Exhibit("gaps", "What the gaps alone predict", "Target", caption, conclusions, warnings)
    yield Exhibit("gaps-diagnosis", "Patterns by diagnosis", "Pattern", COUNTS)
    yield Exhibit("gaps-sites", "Patterns by site", "Site", COUNTS)


GAPS = Analysis("Audit of gaps", _design, _measure, _describe)
