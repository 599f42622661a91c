"""Open a study's tables once each, and say whose row each one is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.study.exports import has_own_ids, subjects_as_rows
from mlslib.readers.study.ids import Roster, bare_id, is_id_name
from mlslib.readers.study.spec import Source, Study, listed
from mlslib.readers.tables.cells import canonical, tidy, whole
from mlslib.readers.tables.limits import refuse_above
from mlslib.readers.tables.read import read_table, without_margins
from mlslib.readers.tables.table import Table


@dataclass(frozen=True, eq=False)
class Keyed:
    """A table with the person, and the visit if it has visits, behind each row."""

    table: Table
    id_at: int | None
    people: pd.Index
    visits: pd.Index | None

    @property
    def index(self) -> pd.Index:
        """The rows' names in the cohort."""
        return self.people if self.visits is None else self.people + "/" + self.visits


def missing_codes(source: Source) -> set[str]:
    """A section's own ways to write "missing", folded."""
    return {whole(canonical(code)) for code in listed(source.missing)}


class Sources:
    """The tables of one study."""

    def __init__(self, study: Study, folder: Path, name: str, labelled: bool) -> None:
        self.study, self.folder, self.name, self.labelled = study, folder, name, labelled
        self.roster = Roster()
        self.notes: list[str] = []
        self.opened: dict[tuple[object, ...], Keyed] = {}
        self.owners: dict[Keyed, dict[int, str]] = {}  # the modality that took each column
        self._visits: dict[str, str] = {}

    def roles(self) -> list[str]:
        """The columns that identify, label or group subjects."""
        study, labels, subjects = self.study, self.study.labels, self.study.subjects
        sections = [labels, subjects, *study.modalities.values()]
        names = [study.id, study.visit, *(section.id for section in sections if section)]
        names += [labels.column, labels.progression] if labels else []
        names += [subjects.site, subjects.group] if subjects else []
        return [name for name in names if isinstance(name, str)]

    def resolve(self, source: Source) -> Source:
        """Fill in the table of a section that names none: the one with the labels."""
        labels = self.study.labels
        if source.file:
            return source
        if labels is None or not labels.file:
            raise InputError(f'{self.name}: each section needs a table, such as file = "mri.csv".')
        keys = ("sheet", "id", "id_pattern", "decimal", "encoding")
        inherited = {key: getattr(source, key) or getattr(labels, key) for key in keys}
        return Source(file=labels.file, **inherited)

    def locate(self, written: str) -> Path:
        """A path as the study file writes it, with slashes either way."""
        if re.search(r"[\x00-\x1f]", written):
            raise InputError(f"{self.name}: write the path {written!r} with forward slashes.")
        path = Path(written.replace("\\", "/"))
        return path.expanduser() if path.parts[:1] == ("~",) else self.folder / path

    def files(self, source: Source) -> list[tuple[Path, str]]:
        """A section's files with their names. A ``*`` in a file's name matches several."""
        found: list[tuple[Path, str]] = []
        for written in listed(self.resolve(source).file):
            path = self.locate(written)
            matches = sorted(path.parent.glob(path.name)) if "*" in path.name else []
            refuse_above(written, len(matches), "files")
            found += [(match, match.name) for match in matches] or [(path, written)]
        return found

    def open(self, source: Source, must_match: bool = False) -> list[Keyed]:
        """Read a section's tables. With ``must_match`` they need an ID that is already known."""
        how = self.resolve(source)
        tables, matched, examples = [], not must_match, self.roster.examples()
        for path, name in self.files(source):
            key = _key(path, how)
            if key in self.opened:
                matched = True
            else:
                table, id_at, people = self.identify(path, name, how)
                matched = matched or people.empty or self.roster.knows_any(people)
                self.opened[key] = self._enrol(table, id_at, people)
            tables.append(self.opened[key])
        if not matched:
            first = tables[0]
            raise InputError(
                f"{first.table.name}, column {first.table.header[first.id_at or 0]!r}: no IDs in "
                f"common with the other tables. It has {listing(first.people, 3)}; "
                f"they have {examples}. Check id, or cut the ID out of longer text with id_pattern."
            )
        return tables

    def overlaps(self, source: Source) -> bool:
        """Whether a section's tables list anyone who is already known."""
        how = self.resolve(source)
        return any(
            _key(path, how) in self.opened
            or self.roster.knows_any(self.identify(path, name, how)[2])
            for path, name in self.files(how)
        )

    def reads(self, source: Source, keyed: Keyed) -> bool:
        """Whether a section names this table's file and, where both name one, its sheet."""
        how = self.resolve(source)
        path, sheet, *_ = next(key for key in self.opened if self.opened[key] is keyed)
        same_sheet = not (sheet and how.sheet) or sheet == canonical(how.sheet)
        return same_sheet and any(path == file.resolve() for file, _ in self.files(how))

    def everyone(self, also: Iterable[str] = ()) -> pd.DataFrame:
        """The person behind every row of every table, in order of first appearance."""
        tables = list(self.opened.values())
        rows: dict[str, str] = {subject: subject for subject in also}
        with_visits: set[str] = set()
        for keyed in tables:
            if keyed.visits is not None:
                rows.update(zip(keyed.index, keyed.people, strict=True))
                with_visits.update(keyed.people)
        if self.study.visit and not with_visits:
            raise InputError(f"{self.name}: no table has the visit column {self.study.visit!r}.")
        for keyed in tables:
            rows.update((p, p) for p in keyed.people.to_numpy() if p not in with_visits)
        return pd.DataFrame({"person": list(rows.values())}, index=pd.Index(list(rows)))

    def identify(self, path: Path, name: str, how: Source) -> tuple[Table, int | None, pd.Series]:
        """Read a table, and find its ID column and the ID in each row."""
        table = read_table(
            path, name, self.roles(), sheet=how.sheet, encoding=how.encoding, decimal=how.decimal
        )
        table = subjects_as_rows(replace(table, notes=self.notes))
        if self.study.id is False:
            if self.opened:
                raise InputError(f"{self.name}: id = false needs everything in one table.")
            return table, None, "row " + table.cells.index.to_series().astype(str)
        at = self._id_position(table, how.id or self.study.id)
        table = without_margins(table, at)
        people = table.text(at)
        if (blank := people == "").any():
            raise table.error(blank.idxmax(), at, "the row has no ID. Add one, or remove the row.")
        return table, at, self._cut(table, at, people, how.id_pattern)

    def _id_position(self, table: Table, column: str | bool | None) -> int:
        if isinstance(column, str) and column in table:
            return table.position(column)
        likely = [name for name in table.header if is_id_name(name)]
        if column is None and len(likely) == 1:
            return table.position(likely[0])
        # Unnamed numbers are row numbers, and joining on them would join by position.
        if has_own_ids(table) and not likely and (table.header[0] or not table.has_numbers(0)):
            return 0
        if isinstance(column, str):
            return table.position(column)
        raise InputError(
            f'{self.name} must name the ID column of {table.name}, such as id = "subject".'
        )

    def _cut(self, table: Table, at: int, people: pd.Series, pattern: str | None) -> pd.Series:
        if pattern is None:
            return people
        try:
            compiled = re.compile(pattern)
        except re.error as error:
            raise InputError(f"{self.name}: id_pattern {pattern!r} is invalid: {error}.") from None
        cut = people.map(lambda t: (m := compiled.search(t)) and m[min(compiled.groups, 1)] or "")
        if (failed := cut == "").any():
            cause = f"{people[failed.idxmax()]!r} does not match id_pattern {pattern!r}."
            raise table.error(failed.idxmax(), at, cause)
        return cut

    def _enrol(self, table: Table, id_at: int | None, written: pd.Series) -> Keyed:
        people, loose = self.roster.enrol(written.tolist(), table.name)
        keyed = Keyed(table, id_at, pd.Index(people, dtype=str), self._read_visits(table))
        index = keyed.index
        if index.has_duplicates:
            repeated = index[index.duplicated()][0]
            first, second = table.cells.index[index == repeated][:2]
            cause = (
                f"duplicate ID {repeated!r}, also in row {first}. Keep one row for each subject, "
                'or name the column of repeated visits with visit = "...".'
            )
            raise table.error(second, id_at or 0, cause)
        table.note(f"read {len(table)} rows and {len(table.header)} columns.")
        if loose:
            own, known = next(iter(loose.items()))
            table.note(f"{len(loose)} ID(s) matched another spelling, such as {own!r} = {known!r}.")
        return keyed

    def _read_visits(self, table: Table) -> pd.Index | None:
        column = self.study.visit
        if column is None:
            return None
        if column not in table:
            table.note(f"it has no column {column!r}, so its rows apply to every visit.")
            return None
        visits = table.text(column)
        if (blank := visits == "").any():
            raise table.error(blank.idxmax(), column, "the row names no visit.")
        settled = {v: self._visits.setdefault(bare_id(v), tidy(v)) for v in visits.unique()}
        return pd.Index(visits.map(settled), dtype=str)


def _key(path: Path, how: Source) -> tuple[object, ...]:
    return (
        path.resolve(),
        canonical(how.sheet or ""),
        canonical(how.id),
        how.id_pattern,
        how.decimal,
    )


def combine(
    pieces: list[tuple[Keyed, pd.DataFrame]], everyone: pd.DataFrame, may_differ: Iterable[str] = ()
) -> pd.DataFrame:
    """Join values from several tables, which may add columns, subjects or both.

    A table without visits gives its values to each of a person's visits. Two values for one cell
    are an error, except in the columns ``may_differ``, where the first counts.
    """
    frames = []
    for keyed, values in pieces:
        frame = values.set_axis(keyed.index)
        if keyed.visits is None and not keyed.people.isin(everyone.index).all():
            rows = everyone["person"][everyone["person"].isin(keyed.people)]
            frame = frame.loc[rows].set_axis(rows.index)
        frames.append(frame)
    if len(frames) == 1:
        return frames[0]
    stacked = pd.concat(frames).groupby(level=0, sort=False)
    clashes = stacked.nunique().drop(columns=list(may_differ), errors="ignore") > 1
    if clashes.any(axis=None):
        column = clashes.any().idxmax()
        subject = clashes[column].idxmax()
        names = [
            keyed.table.name
            for (keyed, _), frame in zip(pieces, frames, strict=True)
            if column in frame and subject in frame.index
        ]
        raise InputError(f"{listing(names)} disagree on {column!r} for subject {subject!r}.")
    return stacked.first()
