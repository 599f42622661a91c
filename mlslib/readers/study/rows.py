"""The person and visit behind each row of a table, and the ways to choose among a person's rows."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError
from mlslib.readers.study.names import is_redcap, is_time, is_visit
from mlslib.readers.tables.cells import canonical, number, readings
from mlslib.readers.tables.dates import read_dates
from mlslib.readers.tables.table import Table
from mlslib.readers.visits import BASELINE, DAY, UNITS, WINDOW_DAYS, month_of, natural_order

_MEASURED = re.compile(r"vis|exam|scan|acq|draw|sampl|collect|assess|^date$")
_NO_DATE = ("unknown", "missing", "not done", "-1", "-4")
DATE, ELAPSED = "date", "elapsed"


@dataclass(frozen=True, eq=False)
class Keyed:
    """A table with the person, and the visit if it has visits, behind each row.

    ``origin`` is its file and sheet. ``clocks`` are the columns that may say when a row was
    measured, unless the study file names one as ``time``. ``unit`` is that of plain numbers.
    """

    table: Table
    origin: tuple[Path, str]
    id_at: int | None
    people: pd.Index
    visits: pd.Index | None = None
    clocks: tuple[str, ...] = ()
    unit: str | None = None
    time: str | None = None

    @cached_property
    def index(self) -> pd.Index:
        """The rows' names in the cohort."""
        if self.visits is None:
            return self.people
        return (self.people + "/" + self.visits).where(self.visits != "", self.people)

    @cached_property
    def months(self) -> dict[str, Array]:
        """Each row's time in months, by the calendar or since baseline, as far as it is known."""
        is_coded = self.visits is not None and not self.time
        found = [(ELAPSED, pd.Index(self.visits).map(month_of))] if is_coded else []
        for column in [self.time] if self.time else reversed(self.clocks):
            with suppress(InputError):
                found.append(read_months(self.table, column, self.unit))
        return {kind: np.asarray(at, float) for kind, at in found if pd.notna(at).any()}

    def take(self, rows: Array) -> Self:
        """The rows at these positions."""
        table = replace(self.table, cells=self.table.cells.iloc[rows])
        visits = None if self.visits is None else self.visits[rows]
        return replace(self, table=table, people=self.people[rows], visits=visits)

    def merged(self) -> Self:
        """One row for each name, with the first value that any of its rows has in each column."""
        first = self.take(np.flatnonzero(~self.index.duplicated()))
        cells = self.table.cells.groupby(self.index.to_numpy(), sort=False).first()
        cells.index = first.table.cells.index
        return replace(first, table=replace(self.table, cells=cells))

    def in_order(self) -> Array:
        """The rows' positions from earliest to latest."""
        codes = "" if self.visits is None else self.visits.map(natural_order)
        ranks = pd.DataFrame(self.months, range(len(self.people))).assign(code=codes)
        return ranks.sort_values([*sorted(self.months), "code"], kind="stable").index.to_numpy()


def time_columns(table: Table) -> list[str]:
    """The columns whose names say that they hold visits, and then those with dates or days.

    The date of a visit or a sample comes before any other, such as that of the first diagnosis.
    """
    times = sorted(filter(is_time, table.header), key=lambda c: not _MEASURED.search(c.lower()))
    return [*filter(is_visit, table.header), *times]


def read_months(table: Table, column: str, unit: str | None) -> tuple[str, pd.Series]:
    """A column of dates, visit codes, or numbers in a unit that is given or in its name."""
    texts, name = table.text(column), canonical(column)
    if "date" in name or texts.str.match(r"\w+([-/. ])\w+\1\d\d").mean() > 0.5:
        return DATE, (read_dates(table, column, _NO_DATE) - pd.Timestamp(0)).dt.days * DAY
    size = next((size for word, size in UNITS.items() if word in (unit or name)), np.nan)
    months = {t: size * number(t) if readings(t) else month_of(t) for t in texts.unique()}
    return ELAPSED, texts.map(months)


def without_forms(keyed: Keyed, has_visits: bool = False) -> Keyed:
    """Join rows that are parts of one assessment, as REDCap exports a row for each form.

    Such rows never give a column two values, and are not known to lie months apart. Their events
    are taken for forms too, unless the study ``has_visits`` already.
    """
    if keyed.people.is_unique:
        return keyed
    table = keyed.table
    is_event = [is_redcap(column) or is_visit(column) for column in table.header]
    own = table.cells.loc[:, ~np.array(is_event)].drop(columns=keyed.id_at, errors="ignore")
    filled = own.notna().groupby(keyed.people)
    is_spread = not has_visits and own.notna().any(axis=1).groupby(keyed.people).sum().max() > 1
    choices = [replace(keyed, visits=None)] if is_spread and filled.sum().max().max() == 1 else []
    for rows in [*choices, keyed]:
        times = pd.DataFrame(keyed.months, own.index).groupby(rows.index)
        is_brief = not ((times.max() - times.min()) > WINDOW_DAYS * DAY).any(axis=None)
        is_repeated = rows.index.has_duplicates
        if is_repeated and is_brief and own.groupby(rows.index).nunique().max().max() < 2:
            table.note("rows of one subject that fill different columns were joined.")
            return rows.merged()
    return keyed


def at_baseline(keyed: Keyed, is_strict: bool) -> Keyed:
    """Each person's baseline, with screening filling its gaps; or else their earliest row.

    Codes such as ``m12`` are not baseline, unless ``is_strict`` is false and no row has a better.
    """
    codes = np.array([] if keyed.visits is None else keyed.visits.map(month_of), float)
    if (codes <= BASELINE).any() and not (codes % 1 > 0).any() or (is_strict and (codes > 0).any()):
        rows = np.flatnonzero(codes <= BASELINE)
        rows = rows[np.argsort(-codes[rows], kind="stable")]
    else:
        rows = keyed.in_order()
        rows = rows[~keyed.people[rows].duplicated()]
    keyed.table.note(f"kept {len(rows)} baseline row(s) of {len(keyed.table)}.")
    first = replace(keyed.take(rows), visits=None).merged()
    return first.take(first.table.cells.index.argsort())


def at_nearest(
    keyed: Keyed, anchors: list[Keyed], days: float | None, needed: bool
) -> Keyed | None:
    """Give each visit its nearest row within a window. None when the times cannot be compared.

    A row serves one visit. People who have no visit in ``anchors`` keep their own. A table
    that is ``needed`` must have a row within the default window.
    """
    kind = next((k for k in sorted(keyed.months) if all(k in a.months for a in anchors)), None)
    if kind is None or keyed.visits is None:
        return None
    own = pd.DataFrame({"person": keyed.people, "at": keyed.months[kind]}).reset_index()
    known = pd.concat(
        pd.DataFrame({"person": a.people, "visit": a.visits, "due": a.months[kind]})
        for a in anchors
    )
    is_guess = days is None
    if days is None:
        # Codes such as m03 and m06 name different visits, however near they are.
        days = WINDOW_DAYS if (own["at"] % 1 > 0).any() or kind == DATE else 15
    pairs = own.merge(known).assign(days=lambda p: ((p["at"] - p["due"]).abs() / DAY).round(6))
    pairs = pairs[pairs["days"] <= days].sort_values(["days", "at", "due"])
    pairs = pairs.drop_duplicates("index").drop_duplicates(["person", "visit"]).set_index("index")
    alone = pd.Series(keyed.visits)[~keyed.people.isin(known["person"])]
    if needed and is_guess and pairs.empty and len(alone) < len(own):
        raise InputError(
            f"{keyed.table.name}: no row lies within {days:g} days of a visit. Give more days with "
            "window, or say visit = false if its rows hold for every visit, as genotypes do."
        )
    visits = pd.concat([pairs["visit"], alone]).sort_index()
    keyed.table.note(f"matched {len(pairs)} row(s) to the nearest visit within {days:g} days.")
    if n_lost := len(own) - len(visits):
        cause = f"are not the nearest to any visit within {days:g} days, and were left out"
        keyed.table.note(f"{n_lost} row(s) {cause}. The key window sets the days.", warn=True)
    return replace(keyed.take(visits.index.to_numpy()), visits=pd.Index(visits, dtype=object))
