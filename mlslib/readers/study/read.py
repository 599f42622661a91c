"""Build a cohort from a study file."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import ADNI_TASKS, PROGRESSION, WARNING, Cohort, Task
from mlslib.readers.adni.read import read_adni
from mlslib.readers.adni.subjects import DEMOGRAPHICS, own_name
from mlslib.readers.assemble import KNOWN_DIAGNOSIS, Parts, assemble, settle
from mlslib.readers.study import labels as classes
from mlslib.readers.study import people
from mlslib.readers.study.features import feature_name, note_unused, read_modality
from mlslib.readers.study.labels import label_key
from mlslib.readers.study.leaks import disguised, perfect
from mlslib.readers.study.rows import Keyed
from mlslib.readers.study.sources import PERSON, Sources, cut_out
from mlslib.readers.study.spec import Labels, Study, Subjects, listed
from mlslib.readers.study.subjects import read_subjects
from mlslib.readers.visits import BASELINE

# Without labels, a few new subjects may well have no modality in common.
_FEWEST_TO_EXPECT_OVERLAP = 20


def read_study(study: Study, folder: Path, source: str, labels: bool = True) -> Cohort:
    """Read the tables that a study names, relative to ``folder``. ``source`` is for messages."""
    _check(study, source, labels)
    parts = Parts(pd.DataFrame(), None, {})
    sources = Sources(study, folder, source, labels)
    if study.adni:
        download = sources.locate(study.adni.folder).resolve()
        parts = read_adni(download, study.adni, labels, replaced=study.modalities)
        sources.enrolled = sources.roster.settle(list(parts.subjects.index), source)[0]
    sources, label_tables, modality_tables = _open(sources)
    spec = study.subjects or Subjects()
    has_table = spec.file or (label_tables and study.subjects)
    subject_tables = sources.open(spec, must_match=True) if has_table else []
    sources.described = {keyed.origin for keyed in subject_tables}
    everyone = sources.everyone

    parts.subjects = parts.subjects.reindex(everyone.index)
    known = _add_labels(parts, label_tables, sources)
    _add_modalities(parts, modality_tables, sources, known)
    if subject_tables:
        described = read_subjects(spec, subject_tables, sources)
        parts.subjects[described.columns] = described.reindex(everyone.index)
    fields = _description(study, parts, everyone, has_table=bool(has_table))
    names = _row_names(parts, sources)
    if len(names) < len(everyone):
        parts.subjects = parts.subjects.loc[names.index]
    parts.excluded |= dict.fromkeys(sorted(sources.unwanted), "left out by keep")
    parts.notes += sources.notes
    parts = settle(parts, source)
    tasks = () if parts.y is None else _tasks(parts, parts.y, study, source)
    cohort = assemble(parts, source, study.atlas, tasks=tasks, **fields)
    if labels and spec.group is not False:
        cohort = people.with_groups(cohort, sources)
    return _renamed(cohort, names)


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


def _open(sources: Sources) -> tuple[Sources, list[Keyed], dict[str, list[Keyed]]]:
    """Open the labels' and modalities' tables. For new subjects, the first is used if it fits."""
    study, modalities = sources.study, sources.study.modalities
    if sources.labelled:
        tables = sources.open(study.labels) if study.labels else []
        if tables and not len(sources.roster):
            raise InputError(f"{tables[0].table.name} has a header, but no subjects.")
        return sources, tables, {name: sources.open(s, True) for name, s in modalities.items()}

    def open_modalities(sources: Sources, is_first: bool) -> dict[str, list[Keyed]]:
        return {
            name: sources.open(spec, is_first and len(sources.roster) >= _FEWEST_TO_EXPECT_OVERLAP)
            for name, spec in modalities.items()
        }

    if study.labels:
        # It lists those who have no modality, whom a prediction should report. With visits it
        # comes first, to set the calendar.
        trial = Sources(study, sources.folder, sources.name, labelled=False)
        try:
            early = trial.open(study.labels) if study.visit else []
            n_listed, opened = len(trial.roster), open_modalities(trial, not early)
            later = [keyed for own in opened.values() for keyed in own]
            n_first, tables = n_listed or len(trial.roster), trial.open(study.labels)
            if trial.overlap(later if early else tables, n_first):
                return trial, tables, opened
            cause = "it lists other subjects."
        except InputError as error:
            cause = str(error)
        sources.notes.append(f"The table of labels is not needed, and was not used: {cause}")
    return sources, [], open_modalities(sources, True)


def _add_labels(parts: Parts, tables: list[Keyed], sources: Sources) -> list[pd.Series]:
    """Add the diagnosis and progression. Return every form of them that a feature could restate."""
    spec, subjects, codes = sources.study.labels, parts.subjects, []

    def read(column: str, spec: Labels) -> pd.Series:
        pieces = [(k, classes.read_labels(k, column, spec).to_frame(column)) for k in tables]
        y = classes.settle_spelling(sources.combine(pieces)[column]).reindex(subjects.index)
        return classes.without_codes(y, sources.study, spec, tables[0].table)

    if not sources.labelled:
        with suppress(InputError):
            if spec and tables:
                subjects[KNOWN_DIAGNOSIS] = read(spec.column, spec)
        return []
    if spec:
        parts.y = read(spec.column, spec)
        if spec.conversion_window is not None:
            subjects["outcome"] = classes.conversions(_visits(tables, parts.y), spec, sources.name)
            is_decided = subjects["outcome"].isin(np.ravel(classes.CONVERSIONS))
            subjects[PROGRESSION] = subjects["outcome"].where(is_decided)
        elif spec.progression:
            subjects[PROGRESSION] = read(spec.progression, spec)
        if spec.rename:
            raw = [(k, k.table.text(spec.column).map(label_key).to_frame("")) for k in tables]
            written = sources.combine(raw, may_differ=[""])[""].reindex(subjects.index)
            codes.append(written.where(parts.y.notna()))
    return [y for y in (parts.y, subjects.get(PROGRESSION), *codes) if y is not None]


def _visits(tables: list[Keyed], y: pd.Series | None) -> pd.DataFrame:
    """The person, month and label of each visit that has a diagnosis, from earliest to latest."""
    frames = [pd.DataFrame({PERSON: [], "month": []})]
    for keyed in (keyed for keyed in tables if keyed.visits is not None):
        # A planned visit counts as its nominal month, if every visit has one.
        times = [keyed.months[kind] for kind in sorted(keyed.months, reverse=True)]
        month = min(times, key=lambda months: np.isnan(months).sum(), default=np.nan)
        frame = pd.DataFrame({PERSON: keyed.people, "month": month}, keyed.index)
        frames.append(frame.iloc[keyed.in_order()])
    visits = pd.concat(frames)
    visits = visits[~visits.index.duplicated()].sort_values("month", kind="stable")
    visits = visits if y is None else visits.assign(label=y).dropna(subset="label")
    has_baseline = visits[PERSON].isin(visits[PERSON][visits["month"] == BASELINE])
    return visits[~(has_baseline & (visits["month"] < BASELINE))]


def _add_modalities(
    parts: Parts, tables: dict[str, list[Keyed]], sources: Sources, labels: list[pd.Series]
) -> None:
    for name, spec in sources.study.modalities.items():
        block = pd.DataFrame()
        if tables[name]:
            block = read_modality(name, spec, tables[name], sources)
        if labels:
            parts.blocks[name] = _usable(name, block, labels, sources)
        elif block.empty:
            sources.notes.append(f"{name} was left out: there are no rows or columns for it.")
        else:
            parts.blocks[name] = block
    if not parts.blocks:
        causes = [note.removeprefix(WARNING) for note in sources.notes if note.startswith(WARNING)]
        raise InputError(" ".join([f"{sources.name}: none of its modalities was found.", *causes]))
    note_unused(sources)
    if sources.study.adni:
        usual = [name for name in ("mri", "pet", "csf") if name in parts.blocks]
        parts.blocks = {name: parts.blocks[name] for name in [*usual, *parts.blocks]}


def _usable(
    name: str, block: pd.DataFrame, labels: list[pd.Series], sources: Sources
) -> pd.DataFrame:
    """Drop the columns from which nothing can, or should, be learned."""
    named = {feature_name(name, c) for c in listed(sources.study.modalities[name].columns)}
    asked = [c for c in block if c.partition("=")[0].removesuffix("_log") in named]
    empty = [c for c in block.columns[block.head(50).isna().all()] if block[c].isna().all()]
    reasons = disguised(block, labels, asked)
    # One category gives the others away.
    stems = {column.partition("=")[0]: why for column, why in reasons.items() if "=" in column}
    reasons |= {c: stems[stem] for c in block if (stem := c.partition("=")[0]) in stems}
    reasons |= dict.fromkeys(empty, "is empty")
    if len(reasons) == block.shape[1]:
        column, reason = next(iter(reasons.items()))
        raise InputError(
            f"{sources.name}, [modalities.{name}] has no usable column: {column!r} {reason}."
        )
    for reason in dict.fromkeys(reasons.values()):
        columns = [column for column in reasons if reasons[column] == reason]
        warning = WARNING * (reason != "is empty")
        sources.notes.append(f"{warning}{name} leaves out what {reason}: {listing(columns, 20)}.")
    block = block.drop(columns=list(reasons)) if reasons else block
    if apart := perfect(block, labels[0]):
        sources.notes.append(
            f"{WARNING}In {name}, {listing(apart)} alone separates a class perfectly. If the "
            "diagnosis was made from it, or it is known only afterwards, list it in exclude."
        )
    return block


def _description(study: Study, parts: Parts, person: pd.Series, has_table: bool) -> dict[str, Any]:
    """The cohort's descriptive fields. Adds the person behind each visit to the subjects."""
    spec, subjects = study.subjects or Subjects(), parts.subjects

    def present(columns: Any) -> tuple[str, ...]:
        names = listed(columns or None)
        if study.adni and not has_table:
            names = [own_name(name, subjects, required=parts.y is not None) for name in names]
        return tuple(column for column in names if column in subjects)

    site, group = (next(iter(present(column)), None) for column in (spec.site, spec.group))
    if spec.site_pattern:
        site = "site"
        subjects[site] = cut_out(person, spec.site_pattern).replace("", None)
    if group or study.visit or not person.is_unique:
        # Someone without a group stands alone, and is never pooled with the others who lack one.
        known = subjects[group].groupby(person).transform("first") if group else None
        group = group or PERSON
        subjects[group] = person if known is None else known.astype(object).fillna("only " + person)
    usual = [name for name in DEMOGRAPHICS if study.adni and name in subjects]
    return {
        "name": study.name,
        "credit": study.credit,
        "licence": study.licence,
        "simulated": study.simulated,
        "pair": tuple(study.pair) if parts.y is not None else (),
        "demographics": present(spec.demographics) or tuple(usual),
        "covariates": present(spec.covariates),
        "site": site,
        "group": group,
    }


def _row_names(parts: Parts, sources: Sources) -> pd.Series:
    """The rows that the study wants, with the names under which the cohort shows them."""
    study, person = sources.study, sources.everyone
    follows_up = sources.labelled and study.labels and study.labels.conversion_window is not None
    if study.baseline or follows_up:
        first = _visits(sources.calendar, parts.y)[PERSON].drop_duplicates()
        first = pd.concat([first, person]).drop_duplicates()
        parts.notes.append(f"Kept each person's first visit: {len(first)} of {len(person)} rows.")
        return person[person.index.isin(first.index)]
    if study.visit or not sources.written:
        return person.index.to_series()
    # Without a column of visits, a row is called what the first table calls it.
    plain = {who for keyed in sources.tables[:1] if keyed.visits is None for who in keyed.people}
    names = person.index.to_series().map(lambda row: sources.written.get(row, row))
    return person.where(person.isin(plain) & ~person.duplicated(keep=False), names)


def _renamed(cohort: Cohort, names: pd.Series) -> Cohort:
    if names.index.equals(pd.Index(names)):
        return cohort
    index = pd.Index(names[cohort.X.index], dtype=str, name="subject")
    X, y, subjects = (part.set_axis(index) for part in (cohort.X, cohort.y, cohort.subjects))
    excluded = {names.get(row, row): reason for row, reason in cohort.excluded.items()}
    group = None if cohort.group == PERSON and subjects[PERSON].is_unique else cohort.group
    return replace(cohort, X=X, y=y, subjects=subjects, excluded=excluded, group=group)


def _tasks(parts: Parts, y: pd.Series, study: Study, source: str) -> tuple[Task, ...]:
    """The tasks that these subjects allow. Notes how many have each label."""
    counts = y.value_counts()
    diagnoses = sorted(counts.index, key=lambda label: (counts[label], label))
    outcomes = sorted(parts.subjects.get(PROGRESSION, pd.Series()).dropna().unique())
    parts.notes.append(_counted("Diagnoses", y))
    if PROGRESSION in parts.subjects and "outcome" in parts.subjects:
        parts.notes.append(_counted("Outcomes of follow-up", parts.subjects["outcome"]))
    if study.adni and not study.tasks:
        found = {*diagnoses, *outcomes}
        return tuple(t for t in ADNI_TASKS if found & {*t.positive} and found & {*t.negative})
    spec = study.labels
    is_told = study.tasks or (spec and (spec.order or spec.positive != []))
    is_clear = classes.known_tasks(diagnoses) or any(map(classes.sounds_ill, diagnoses))
    if len(diagnoses) == 2 and not (is_told or is_clear):
        parts.notes.append(
            f"{WARNING}{diagnoses[0]!r} is the positive class only because it is not the commoner. "
            'Sensitivity depends on that, so choose under [labels], with positive = "...".'
        )
    return tuple(classes.make_tasks(study, source, diagnoses, outcomes))


def _counted(title: str, labels: pd.Series) -> str:
    counts = ", ".join(f"{label} {n}" for label, n in labels.value_counts().sort_index().items())
    return f"{title}: {counts or 'none'}."
