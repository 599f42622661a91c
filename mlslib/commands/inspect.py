"""``mlslib inspect``: what was read, who was excluded and why, and who has which modality."""

from pathlib import Path

import pandas as pd

from mlslib._common import listing
from mlslib.cohort.cohort import Cohort
from mlslib.commands.cohorts import describe, read, warn_of_coverage
from mlslib.commands.outputs import output
from mlslib.commands.terminal import counted, say, show
from mlslib.grouping import pattern_names
from mlslib.outputs import write_csv

_MOST_PATTERNS = 20


def inspect(source: str, labels: bool, out: Path | None) -> None:
    """Describe a cohort, and with ``out`` write one row for each subject."""
    target = out and output(out, "inspect", source)
    cohort = read(source, labels)
    say(describe(cohort), "bold")
    if cohort.credit:
        say(cohort.credit + (f" ({cohort.licence})" if cohort.licence else ""))
    show("Modalities", _modalities(cohort), caption="Gaps are empty cells of those who have it.")
    show("Who has what", _patterns(cohort), _roles(cohort))
    if cohort.tasks:
        show("Tasks", _tasks(cohort))
    if cohort.excluded:
        show("Excluded", _exclusions(cohort))
    if cohort.notes:
        say()
        say("What was read", "bold")
        for note in cohort.notes:
            say(f"- {note}")
    if target:
        write_csv(_subjects(cohort), target)
        say()
        say(f"Wrote {out}, with a row for each subject.")
    warn_of_coverage(cohort)


def _modalities(cohort: Cohort) -> pd.DataFrame:
    rows = []
    for name, has in cohort.availability.items():
        columns, subjects = cohort.modalities[name], f"{has.sum()} ({has.mean():.0%})"
        gaps = cohort.X[columns].isna().to_numpy()[has]
        share = f"{gaps.sum()} ({gaps.mean():.1%})" if gaps.any() else "0"
        rows.append([name, len(columns), subjects, share, listing(columns, 2)])
    return pd.DataFrame(rows, columns=["Modality", "Features", "Subjects", "Gaps", "Columns"])


def _patterns(cohort: Cohort) -> pd.DataFrame:
    """Subjects by their set of modalities and their class, the commonest set first."""
    pattern = pd.Series(pattern_names(cohort.availability), cohort.X.index)
    common = pattern.value_counts().index[:_MOST_PATTERNS]
    pattern = pattern.where(pattern.isin(common), "other sets")
    totals = pattern.value_counts().rename("All")
    by_class = pd.crosstab(pattern, cohort.y).reindex(totals.index)
    table = pd.concat([by_class, totals], axis=1)
    everyone = table.sum().to_frame("Everyone").T
    return pd.concat([table, everyone]).rename_axis("Modalities")


def _roles(cohort: Cohort) -> list[str]:
    lines = []
    if cohort.site:
        values = counted(cohort.subjects[cohort.site].nunique(), "value")
        lines.append(f"Site: {cohort.site}, with {values}.")
    if cohort.covariates:
        lines.append(f"Covariates: {', '.join(cohort.covariates)}.")
    return lines


def _tasks(cohort: Cohort) -> pd.DataFrame:
    def side(labels: tuple[str, ...]) -> str:
        return f"{' + '.join(labels)}: {cohort.is_labelled(labels).sum()}"

    rows = [[t.name, side(t.positive), side(t.negative)] for t in cohort.distinct_tasks]
    return pd.DataFrame(rows, columns=["Task", "Positive", "Negative"])


def _exclusions(cohort: Cohort) -> pd.DataFrame:
    reasons = pd.Series(cohort.excluded)
    rows = [[why, len(who), listing(who.index, 3)] for why, who in reasons.groupby(reasons)]
    return pd.DataFrame(rows, columns=["Reason", "Subjects", "Such as"])


def _subjects(cohort: Cohort) -> pd.DataFrame:
    has = pd.Series(pattern_names(cohort.availability), cohort.X.index)
    kept = pd.DataFrame({"included": "yes", "diagnosis": cohort.y, "modalities": has})
    excluded = pd.DataFrame({"included": "no", "reason": pd.Series(cohort.excluded, dtype=object)})
    return pd.concat([kept, excluded]).rename_axis("subject")
