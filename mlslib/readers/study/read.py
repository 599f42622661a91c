"""Build a cohort from a study file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import ADNI_TASKS, PROGRESSION, Cohort, Task
from mlslib.readers.adni.read import DEMOGRAPHICS, read_adni
from mlslib.readers.assemble import KNOWN_DIAGNOSIS, Parts, assemble, settle
from mlslib.readers.study.features import note_unused, read_modality
from mlslib.readers.study.labels import label_key, make_tasks, read_labels, settle_spelling
from mlslib.readers.study.leaks import disguised
from mlslib.readers.study.sources import Keyed, Sources, combine
from mlslib.readers.study.spec import Labels, Study, Subjects, listed
from mlslib.readers.study.subjects import read_subjects

_PERSON = "person"
# Without labels, a few new subjects may well have no modality in common.
_FEWEST_TO_EXPECT_OVERLAP = 20


def read_study(study: Study, folder: Path, source: str, labels: bool = True) -> Cohort:
    """Read the tables that a study names, relative to ``folder``. ``source`` is for messages."""
    _check(study, source, labels)
    sources = Sources(study, folder, source, labels)
    parts = Parts(pd.DataFrame(), None, {})
    if study.adni:
        download = sources.locate(study.adni.folder).resolve()
        parts = read_adni(download, study.adni, labels, replaced=study.modalities)
        sources.roster.enrol(list(parts.subjects.index), source)
    label_tables = sources.open(study.labels) if study.labels and labels else []
    if label_tables and not len(sources.roster):
        raise InputError(f"{label_tables[0].table.name} has a header, but no subjects.")
    modality_tables = {
        name: sources.open(spec, labels or len(sources.roster) >= _FEWEST_TO_EXPECT_OVERLAP)
        for name, spec in study.modalities.items()
    }
    subject_tables = _open_subjects(sources, labels)
    everyone = sources.everyone(parts.subjects.index)

    parts.subjects = parts.subjects.reindex(everyone.index)
    known = [y for y in (parts.y, parts.subjects.get(PROGRESSION)) if labels and y is not None]
    if study.labels and labels:
        known = _add_labels(parts, study.labels, label_tables, everyone)
    elif study.labels and subject_tables:
        with suppress(InputError):
            found = Parts(pd.DataFrame(index=everyone.index), None, {})
            _add_labels(found, study.labels, subject_tables, everyone)
            parts.subjects[KNOWN_DIAGNOSIS] = found.y
    _add_modalities(parts, modality_tables, sources, everyone, known)
    if study.subjects and subject_tables:
        described = read_subjects(study.subjects, subject_tables, sources, everyone)
        parts.subjects[described.columns] = described.reindex(everyone.index)
    parts.notes += sources.notes
    fields = _description(study, parts, everyone)
    parts = settle(parts, source)
    tasks = () if parts.y is None else _tasks(parts, parts.y, study, source)
    return assemble(parts, source, study.atlas, tasks=tasks, **fields)


def _check(study: Study, source: str, labels: bool) -> None:
    if study.adni and (study.labels or study.visit):
        raise InputError(f"{source}: [adni] gives baseline labels, so remove [labels] and visit.")
    if not study.adni and not study.modalities:
        raise InputError(f"{source} needs a modality: a section such as [modalities.mri].")
    if labels and not (study.adni or study.labels):
        raise InputError(f"{source} needs a [labels] section, with a file and a column.")
    if study.pair and (len(study.pair) != 2 or study.pair[0] == study.pair[1]):
        raise InputError(f"{source}: pair needs two different modalities.")
    if study.labels and study.labels.order and study.labels.positive != []:
        raise InputError(f"{source}: [labels] takes either positive or order, not both.")
    if study.name and ("/" in study.name or "\\" in study.name):
        raise InputError(f"{source}: name is shown in the book, so it cannot hold a slash.")


def _open_subjects(sources: Sources, labels: bool) -> list[Keyed]:
    """Open the table of subject columns. Without labels, their table is read only if it fits."""
    study = sources.study
    if study.subjects and (labels or study.subjects.file):
        return sources.open(study.subjects, must_match=True)
    if labels or study.labels is None:
        return []
    # It still lists the subjects who have no modality, whom a prediction should report.
    try:
        if sources.overlaps(study.labels):
            return sources.open(study.labels)
        cause = "it lists other subjects."
    except InputError as error:
        cause = str(error)
    sources.notes.append(f"The table of labels is not needed, and was not used: {cause}")
    return []


def _add_labels(
    parts: Parts, spec: Labels, tables: list[Keyed], everyone: pd.DataFrame
) -> list[pd.Series]:
    """Add the diagnosis and progression. Return every form of them that a feature could restate."""

    def read(column: str) -> pd.Series:
        pieces = [(keyed, read_labels(keyed, column, spec).to_frame(column)) for keyed in tables]
        return settle_spelling(combine(pieces, everyone)[column]).reindex(everyone.index)

    parts.y = read(spec.column)
    known = [parts.y]
    if spec.progression:
        parts.subjects[PROGRESSION] = read(spec.progression)
        known.append(parts.subjects[PROGRESSION])
    if spec.rename:
        codes = [(k, k.table.text(spec.column).map(label_key).to_frame("code")) for k in tables]
        written = combine(codes, everyone, may_differ=["code"])["code"].reindex(everyone.index)
        known.append(written.where(parts.y.notna()))
    return known


def _add_modalities(
    parts: Parts,
    tables: dict[str, list[Keyed]],
    sources: Sources,
    everyone: pd.DataFrame,
    labels: list[pd.Series],
) -> None:
    for name, spec in sources.study.modalities.items():
        block = read_modality(name, spec, tables[name], sources, everyone)
        parts.blocks[name] = _usable(name, block, labels, sources) if labels else block
    note_unused(sources)
    if sources.study.adni:
        usual = [name for name in ("mri", "pet", "csf") if name in parts.blocks]
        parts.blocks = {name: parts.blocks[name] for name in [*usual, *parts.blocks]}


def _usable(
    name: str, block: pd.DataFrame, labels: list[pd.Series], sources: Sources
) -> pd.DataFrame:
    """Drop the columns from which nothing can, or should, be learned."""
    empty = [column for column, values in block.items() if np.isnan(values.to_numpy()).all()]
    reasons = dict.fromkeys(empty, "is empty") | disguised(block, labels)
    if len(reasons) == block.shape[1]:
        column, reason = next(iter(reasons.items()))
        raise InputError(
            f"{sources.name}, [modalities.{name}] has no usable column: {column!r} {reason}."
        )
    for reason in dict.fromkeys(reasons.values()):
        columns = [column for column in reasons if reasons[column] == reason]
        sources.notes.append(f"{name} leaves out what {reason}: {listing(columns, 20)}.")
    return block.drop(columns=list(reasons)) if reasons else block


def _description(study: Study, parts: Parts, everyone: pd.DataFrame) -> dict[str, Any]:
    """The cohort's descriptive fields. Adds the person behind each visit to the subjects."""
    spec, subjects = study.subjects or Subjects(), parts.subjects

    def present(columns: str | list[str] | None) -> tuple[str, ...]:
        return tuple(column for column in listed(columns) if column in subjects)

    group = next(iter(present(spec.group)), None)
    if group or study.visit:
        # Someone without a group stands alone, and is never pooled with the others who lack one.
        known = subjects[group].groupby(everyone[_PERSON]).transform("first") if group else None
        alone = everyone[_PERSON]
        group = group or _PERSON
        subjects[group] = alone if known is None else known.astype(object).fillna("only " + alone)
    return {
        "name": study.name,
        "credit": study.credit,
        "licence": study.licence,
        "simulated": study.simulated,
        "pair": tuple(study.pair) if parts.y is not None else (),
        "demographics": present(spec.demographics or list(DEMOGRAPHICS) * bool(study.adni)),
        "covariates": present(spec.covariates),
        "site": next(iter(present(spec.site)), None),
        "group": group,
    }


def _tasks(parts: Parts, y: pd.Series, study: Study, source: str) -> tuple[Task, ...]:
    """The tasks that these subjects allow. Notes how many have each label."""
    diagnoses = sorted(y.unique())
    outcomes = sorted(parts.subjects.get(PROGRESSION, pd.Series()).dropna().unique())
    parts.notes.append(_counted("Diagnoses", y))
    if study.adni and not study.tasks:
        parts.notes.append(_counted("Outcomes of MCI", parts.subjects["outcome"]))
        found = {*diagnoses, *outcomes}
        return tuple(t for t in ADNI_TASKS if found & {*t.positive} and found & {*t.negative})
    tasks = make_tasks(study, source, diagnoses, outcomes)
    if not tasks and len(diagnoses) > 1:
        parts.notes.append(
            f"It is not clear which of {listing(diagnoses)} is the more severe, so there is no "
            'task to evaluate. Say so under [labels], with positive = "..." or order = [...].'
        )
    return tuple(tasks)


def _counted(title: str, labels: pd.Series) -> str:
    counts = ", ".join(f"{label} {n}" for label, n in labels.value_counts().sort_index().items())
    return f"{title}: {counts or 'none'}."
