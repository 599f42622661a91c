"""``mlslib validate``: the report on a saved model, for new subjects with known diagnoses."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mlslib.audit.gaps import GAPS
from mlslib.audit.next_test import check_plan
from mlslib.audit.run import audit_study
from mlslib.audit.sites import SITES
from mlslib.audit.subgroups import column_of
from mlslib.audit.trial import Trial
from mlslib.commands.cohorts import introduce, read
from mlslib.commands.results import Folder
from mlslib.commands.terminal import working
from mlslib.models.steps import model_modalities
from mlslib.report.page import Report
from mlslib.saved.file import load_model
from mlslib.saved.scoring import guarded


def validate(
    model_path: Path,
    source: str,
    out: Path,
    subgroups: Sequence[str],
    start: Sequence[str],
    costs: Mapping[str, float],
) -> None:
    """Score a labelled cohort with a saved model, and write the report."""
    folder = Folder.checked(out, "validate", source)
    model, cohort = guarded(load_model(model_path)), read(source)
    introduce(cohort)
    check_plan(list(model_modalities(model)), start, costs)
    for name in subgroups:
        column_of(cohort, name)
    with working("Scoring"):
        trial = Trial.validated(model, cohort)
    folder.write(cohort.name, fixed_report(trial, subgroups, start, costs))


def fixed_report(
    trial: Trial,
    subgroups: Sequence[str],
    start: Sequence[str],
    costs: Mapping[str, float],
    findings: bool = True,
) -> Report:
    """The report on one fixed model, with the analyses of the study that need no refitting."""
    analyses = [GAPS, SITES] * findings
    with working("Analysing"):
        study = audit_study(trial.cohort, analyses=analyses, n_jobs=1, progress=False)
        return Report.of(trial, subgroups, start, costs, [study])
