"""Open a study's tables once each, and say whose row each one is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import WARNING
from mlslib.readers.adni import visits as adni
from mlslib.readers.study import exports, rows, shapes
from mlslib.readers.study.ids import Roster, bare_id
from mlslib.readers.study.names import is_id, is_visit
from mlslib.readers.study.rows import Keyed
from mlslib.readers.study.spec import Source, Study, listed
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.limits import refuse_above
from mlslib.readers.tables.read import NoSuchTable, only_sheet, read_sheets, without_margins
from mlslib.readers.tables.table import Table
from mlslib.readers.visits import visit_key

PERSON = "person"
Pieces = list[tuple[Keyed, pd.DataFrame]]  # values that were read, beside their tables
_HOW = [key for key in Source.__struct_fields__ if key != "missing"]


class Sources:
    """The tables of one study.

    The first section that has visits sets the calendar, to which later tables are matched.
    """

    def __init__(self, study: Study, folder: Path, name: str, labelled: bool) -> None:
        self.study, self.folder, self.name, self.labelled = study, folder, name, labelled
        self.roster = Roster()
        self.enrolled: list[str] = []  # those who are known before any table, from ADNI
        self.notes: list[str] = []
        self.tables: list[Keyed] = []
        self.calendar: list[Keyed] = []
        self.described: set[tuple[Path, str]] = set()  # where the subject columns come from
        self.owners: dict[Keyed, dict[int, str]] = {}  # the modality that took each column
        self.unwanted: set[str] = set()  # those whom the labels' keep leaves out
        self.written: dict[str, str] = {}  # the ID of each row whose visit was cut out of it
        self._opened: dict[str, list[Keyed]] = {}
        self._visits: dict[str, str] = {"": ""}

    def roles(self) -> list[str]:
        """The columns that identify, label or group subjects."""
        study, labels, subjects = self.study, self.study.labels, self.study.subjects
        sections = filter(None, [labels, subjects, *study.modalities.values()])
        names = [study.id, study.visit, *(n for s in sections for n in (s.id, s.visit, s.time))]
        names += [labels.column, labels.progression] if labels else []
        names += [subjects.site, subjects.group] if subjects else []
        return [canonical(name) for name in names if isinstance(name, str)]

    def resolve(self, source: Source) -> Source:
        """How to read a section's table. One that names none takes the labels' table and keys."""
        base = source if source.file else self.study.labels
        if base is None or not base.file:
            raise InputError(f'{self.name}: each section needs a table, such as file = "mri.csv".')
        own = {key: getattr(source, key) for key in _HOW}
        how = {key: getattr(base, key) if own[key] in (None, []) else own[key] for key in _HOW}
        return structs.replace(Source(**how), keep=base.keep | source.keep)

    def locate(self, written: str) -> Path:
        """A path as the study file writes it, with slashes either way."""
        if re.search(r"[\x00-\x1f]", written):
            raise InputError(f"{self.name}: write the path {written!r} with forward slashes.")
        path = Path(written.replace("\\", "/"))
        return path.expanduser() if path.parts[:1] == ("~",) else self.folder / path

    def files(self, source: Source) -> list[tuple[Path, str]]:
        """A section's files with their names. ``*`` matches several, and ``**`` any folders."""
        found: list[tuple[Path, str]] = []
        for written in listed(self.resolve(source).file):
            path, parts = self.locate(written), Path(written.replace("\\", "/")).parts
            depth = next((len(parts) - k for k, part in enumerate(parts) if "*" in part), 0)
            root = path.parents[depth - 1] if depth else path
            matches = sorted(root.glob(str(path.relative_to(root)))) if depth else []
            refuse_above(written, len(matches), "files")
            found += [(m, m.relative_to(root).as_posix()) for m in matches] or [(path, written)]
        return found

    def open(self, source: Source, must_match: bool = False) -> list[Keyed]:
        """Read a section's tables. With ``must_match`` they need an ID that is already known.

        New subjects need not have every table, so without labels an absent one is passed over.
        """
        tables: list[Keyed] = []
        n_known, n_tables = len(self.roster), len(self.tables)
        describes = source is self.study.subjects
        for written in listed(self.resolve(source).file):
            how = structs.replace(self.resolve(source), file=written)
            try:
                if repr(how) not in self._opened:
                    self._opened[repr(how)] = [
                        self._key(*read, how, describes) for read in self._read(how)
                    ]
                    self.tables += self._opened[repr(how)]
                tables += self._opened[repr(how)]
            except NoSuchTable as error:
                if self.labelled or source is self.study.labels:
                    raise
                self.notes.append(f"{WARNING}{error} Nobody has what it would hold.")
        is_new = tables == self.tables[n_tables:] and any(len(keyed.table) for keyed in tables)
        if must_match and is_new and not self.overlap(tables, n_known):
            table, id_at = tables[0].table, tables[0].id_at or 0
            examples = listing(self.roster.first(min(n_known, 3)))
            raise InputError(
                f"{table.name}, column {table.header[id_at]!r}: no IDs in common with the other "
                f"tables. It has {listing(tables[0].people, 3)}; they have {examples}. Check id, "
                "or cut the ID out of longer text with id_pattern."
            )
        self.calendar = self.calendar or [keyed for keyed in tables if keyed.visits is not None]
        return tables

    def overlap(self, tables: Iterable[Keyed], n_first: int) -> bool:
        """Whether these tables list any of the first people who were seen."""
        first = set(self.roster.first(n_first))
        return any(not first.isdisjoint(keyed.people) for keyed in tables)

    @cached_property
    def everyone(self) -> pd.Series:
        """The person behind every row, in order of first appearance, once all tables are open."""
        visit = self.study.visit if self.labelled and not self.calendar else None
        if visit and not any(visit in keyed.table for keyed in self.tables):
            raise InputError(f"{self.name}: no table has the visit column {visit!r}.")
        timed = [pd.Series(k.people, k.index) for k in self.tables if k.visits is not None]
        plain = [keyed.people for keyed in self.tables if keyed.visits is None]
        people = pd.Index(pd.unique(np.concatenate([self.enrolled, *plain], dtype=object)), object)
        for known in timed:
            people = people[~people.isin(known)]
        found = pd.concat([*timed, pd.Series(people, people, object)])
        return found[~found.index.duplicated()] if timed else found

    def combine(self, pieces: Pieces, may_differ: Iterable[str] = ()) -> pd.DataFrame:
        """Join values from several tables, which may add columns, subjects or both.

        A table without visits gives its values to each of a person's visits. Two values for one
        cell are an error, except in the columns ``may_differ``, where the first counts.
        """
        everyone, frames = self.everyone, []
        is_timed = any(keyed.visits is not None for keyed in self.tables)
        for keyed, values in pieces:
            frame = values.set_axis(keyed.index)
            if is_timed and keyed.visits is None and not keyed.people.isin(everyone.index).all():
                own = everyone[everyone.isin(keyed.people)]
                frame = frame.loc[own].set_axis(own.index)
            frames.append(frame)
        if len(frames) == 1:
            return frames[0]
        stacked = pd.concat(frames).groupby(level=0, sort=False)
        clashes = stacked.nunique().drop(columns=list(may_differ), errors="ignore") > 1
        if clashes.any(axis=None):
            column = clashes.any().idxmax()
            subject = clashes[column].idxmax()
            has = [column in frame and subject in frame.index for frame in frames]
            names = listing(keyed.table.name for keyed, _ in compress(pieces, has))
            raise InputError(f"{names} disagree on {column!r} for subject {subject!r}.")
        return stacked.first()

    def _read(self, how: Source) -> Iterator[tuple[Table, tuple[Path, str]]]:
        """The tables of one entry in ``file``. Files of one subject each become one table."""
        keys = [*self.roles(), *listed(how.names), *(adni.ID_COLUMNS if self.study.adni else ())]
        singles = []
        for path, name in self.files(how):
            options = {key: getattr(how, key) for key in ("encoding", "decimal", "header")}
            sheets = read_sheets(path, name, keys, listed(how.sheet) or ["*"], **options)
            chosen = None if how.sheet else only_sheet(sheets, name, keys)
            for title, table in sheets.items():
                if chosen is None or table is chosen:
                    self.notes += table.notes
                    table = replace(table, notes=self.notes)
                    if exports.is_one_subject(table):
                        singles.append(table)
                    else:
                        yield table, (path.resolve(), title)
        if singles:
            yield exports.stacked(singles, str(how.file)), (self.locate(str(how.file)), "")

    def _key(self, table: Table, origin: tuple[Path, str], how: Source, describes: bool) -> Keyed:
        """Find each row's person and visit. A table that only ``describes`` people needs none."""
        table, id_at = self._reshape(table, how)
        table.note(f"read {len(table)} rows and {len(table.header)} columns.")
        if id_at is not None:
            written = _written_ids(table, id_at, how.id_pattern)
        elif any(keyed.origin != origin for keyed in self.tables):
            raise InputError(f"{self.name}: id = false needs everything in one table.")
        else:
            written = "row " + table.cells.index.to_series().astype(str)
        if how.keep and not how.values:
            kept = shapes.kept_rows(table, how.keep, self.labelled)
            table.note(f"keep left out {(~kept).sum()} row(s).")
            if self.study.labels and how.keep == self.study.labels.keep:
                self.unwanted |= set(written) - set(written[kept])
            table, written = table.rows(kept), written[kept]
        people, sessions = self._linked(written, how) or self.roster.enrol(written.tolist(), table)
        is_timed = sessions or how.visit or how.time or how.baseline or how.window is not None
        if describes and self.study.visit and people.is_unique and not is_timed:
            # Sex and site hold at every visit, whenever they were written down.
            how = structs.replace(how, visit=table.first_of(self.study.visit) or False)
        keyed = Keyed(table, origin, id_at, people, unit=how.time_unit, time=how.time)
        keyed = self._place(keyed, sessions, how)
        if sessions and len(keyed.table) == len(written):
            self.written = dict(zip(keyed.index, written, strict=True)) | self.written
        _refuse_repeats(keyed)
        return keyed

    def _linked(self, written: pd.Series, how: Source) -> tuple[pd.Index, list[str]] | None:
        """The person and visit of IDs, such as samples', that an earlier table lists by them."""
        is_new = how.id and not any(map(self.roster.__contains__, written))
        for known in self.tables if is_new else ():
            if str(how.id) in known.table and known.table.position(str(how.id)) != known.id_at:
                own = pd.Index(known.table.text(how.id).map(bare_id))
                at = pd.Series(range(len(own)), own)[~own.duplicated(keep=False)]
                if (found := written.map(bare_id).map(at)).notna().any():
                    people = found.map(pd.Series(known.people)).fillna(written)
                    visits = found.map(pd.Series(known.visits, dtype=object)).fillna("")
                    return pd.Index(people, dtype=object), list(visits) if any(visits) else []
        return None

    def _reshape(self, table: Table, how: Source) -> tuple[Table, int | None]:
        if how.transpose:
            table = shapes.transposed(table, how.names)
            if how.id_pattern:  # The other columns describe the features.
                table = table.rows(cut_out(table.text(0), how.id_pattern) != "")
            return table, 0
        table = exports.subjects_as_rows(table)
        if self.study.id is False:
            return shapes.without_blank_forms(table, self.roles()), None
        at = self._id_position(table, how.id or self.study.id)
        table = shapes.without_blank_forms(without_margins(table, at), self.roles())
        if not (how.names or how.values):
            return table, at
        if not (how.names and how.values):
            raise InputError(f"{self.name}: a long table needs both names and values.")
        table = table.rows(shapes.kept_rows(table, how.keep, self.labelled))
        when = self.roles()
        when += adni.VISIT_COLUMNS if self.study.adni else []
        if not table.first_of(*listed(self.study.visit), *listed(how.visit or None)):
            when += rows.time_columns(table)[: bool(self.study.visit or how.baseline)]
        if about := self.study.subjects:
            when += listed(about.demographics) + listed(about.covariates)
        keys = [at, *(table.position(c) for c in when if c in table)]
        shapes.refuse_mixed_units(table, how.names, how.values)
        return shapes.widened(table, list(dict.fromkeys(keys)), how.names, how.values), 0

    def _id_position(self, table: Table, column: str | bool | None) -> int:
        if isinstance(column, str) and column in table:
            return table.position(column)
        if self.study.adni and (usual := table.first_of(*adni.ID_COLUMNS)):
            return table.position(usual)
        likely = list(filter(is_id, table.header))
        if column is None and len(likely) == 1:
            return table.position(likely[0])
        # Unnamed numbers are row numbers, and joining on them would join by position.
        is_numbered = not table.header[0] and table.has_numbers(0)
        if exports.has_own_ids(table) and not (likely or is_numbered):
            return 0
        if isinstance(column, str):
            return table.position(column)
        raise InputError(
            f'{self.name} must name the ID column of {table.name}, such as id = "subject".'
        )

    def _place(self, keyed: Keyed, sessions: list[str], how: Source) -> Keyed:
        """Say which visit each row belongs to, if any, and choose among a person's rows."""
        table, study = keyed.table, self.study
        column = how.visit or table.first_of(*listed(study.visit))
        clocks = [*listed(how.time), *listed(column or None), *rows.time_columns(table)]
        keyed = replace(keyed, clocks=tuple(clocks))
        if how.time:
            rows.read_months(table, how.time, how.time_unit)  # A named column must be readable.
        needs_time = how.baseline or how.window is not None or study.adni
        is_guess = bool(study.visit and self.calendar) and not column
        if how.visit is False or not (column or sessions or (clocks and (needs_time or is_guess))):
            if study.visit:
                table.note(f"it has no column {study.visit!r}, so its rows apply to every visit.")
            return rows.without_forms(keyed)
        visits = self._read_visits(table, column, sessions, clocks)
        placed = replace(keyed, visits=visits)
        if how.baseline or study.adni:
            return rows.at_baseline(placed, is_strict=bool(study.adni))
        is_coded = bool(sessions) or is_visit(clocks[0])
        n_known = max((visits.isin(anchor.visits).sum() for anchor in self.calendar), default=0)
        is_exact = not is_guess or (is_coded and 2 * n_known >= len(visits))
        has_repeats = any(anchor.people.has_duplicates for anchor in self.calendar)
        if not (self.calendar and len(table)) or (how.window is None and is_exact):
            return rows.without_forms(placed, has_repeats)
        if matched := rows.at_nearest(placed, self.calendar, how.window, self.labelled):
            return matched
        for clock in clocks * has_repeats:
            rows.read_months(table, clock, how.time_unit)  # A wrong date may be the cause.
        if how.window is None and not (is_coded and has_repeats):
            cause = f"its {clocks[0]!r} cannot be compared with the visits, so it was ignored"
            table.note(f"{cause}. If that is right, say visit = false.", warn=has_repeats)
            return self._place(keyed, [], structs.replace(how, visit=False))
        raise InputError(
            f"{table.name}: its visits cannot be matched to those of "
            f"{self.calendar[0].table.name}. In both sections, name a column of dates or days with "
            'time = "...". If its rows hold for every visit, say visit = false.'
        )

    def _read_visits(
        self, table: Table, column: Any, sessions: list[str], clocks: list[str]
    ) -> pd.Index:
        """Each row's visit, under the spelling of the first table that has it."""
        is_adni = self.study.adni and table.first_of(*adni.VISIT_COLUMNS)
        if is_adni and (not column or canonical(column) in map(canonical, adni.VISIT_COLUMNS)):
            visits = adni.codes(table)
        elif sessions and not column:
            visits = pd.Series(sessions)
        else:
            visits = table.text(column or clocks[0])
        if column and (blank := visits == "").any():
            raise table.error(blank.idxmax(), column, "the row names no visit.")
        settled = {v: self._visits.setdefault(visit_key(v), v) for v in visits.unique()}
        return pd.Index(visits.map(settled), dtype=object)


def _written_ids(table: Table, at: int, pattern: str | None) -> pd.Series:
    written = table.text(at)
    if (blank := written == "").any():
        raise table.error(blank.idxmax(), at, "the row has no ID. Add one, or remove the row.")
    if pattern is None:
        return written
    cut = cut_out(written, pattern)
    table.refuse(written[cut == ""], at, f"does not match id_pattern {pattern!r}.")
    return cut


def cut_out(texts: pd.Series, pattern: str) -> pd.Series:
    """The first group of a regular expression in each text, or ``""``."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"The pattern {pattern!r} is invalid: {error}.") from None
    return texts.map(lambda t: (m := compiled.search(t)) and m[min(compiled.groups, 1)] or "")


def _refuse_repeats(keyed: Keyed) -> None:
    index, table = keyed.index, keyed.table
    if not index.has_duplicates:
        return
    repeated = index[index.duplicated()][0]
    first, second = table.cells.index[index == repeated][:2]
    advice = (
        'Name the column of repeated visits with visit = "...", or choose rows with '
        "baseline = true or keep."
    )
    if long := shapes.long_columns(table, index):
        advice = 'The table is in long form: give names = "{}" and values = "{}".'.format(*long)
    cause = f"duplicate ID {repeated!r}, also in row {first}. {advice}"
    raise table.error(second, keyed.id_at or 0, cause)
