"""Who and when: participants, phases and visits in ADNI's tables."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.adni.codes import PHASES
from mlslib.readers.study.ids import bare_id
from mlslib.readers.tables.cells import canonical, keyword, readings
from mlslib.readers.tables.dates import read_dates
from mlslib.readers.tables.read import without_margins
from mlslib.readers.tables.table import Table
from mlslib.readers.visits import BASELINE, SCREENING, WINDOW_DAYS

ID_COLUMNS = ("RID", "PTID", "participant_id", "subject_id")
PTID_COLUMNS = ("PTID", "alternative_id_1", "subject_id")
VISIT_COLUMNS = ("VISCODE2", "VISCODE", "session_id", "visit")
SENTINELS = ("-4", "-1")
FAILED_SCREENING = -2
# Codes such as v11 and y1 are left out: they count from a phase's start, not from baseline.
_VISITS = (
    dict.fromkeys(("bl", "v03", "4_bl"), BASELINE)
    | dict.fromkeys(("sc", "scmri", "v01", "v02", "4_sc"), SCREENING)
    | {"f": FAILED_SCREENING}
)


@dataclass(frozen=True, eq=False)
class Visits(Table):
    """One of ADNI's tables, with each row's participant and month.

    ``starts`` gives everyone's date of baseline, which few tables need.
    """

    starts: Callable[[], pd.Series] = pd.Series
    rid: pd.Series = field(default_factory=pd.Series)
    month: pd.Series = field(default_factory=pd.Series)

    @staticmethod
    def fold(cell: object) -> str:
        """Programs respell ADNI's names, as in ``DX.bl`` and ``Whole Brain``."""
        return canonical(cell).replace(" ", "").replace("_", "").replace(".", "")

    def where(self, keep: pd.Series) -> Self:
        """The rows where a mask is true."""
        return replace(self.rows(keep), rid=self.rid[keep], month=self.month[keep])

    def words(self, *columns: str) -> pd.Series:
        """The first of these columns as keywords, or blanks when the table has none of them."""
        texts = self.text(self.first_of(*columns))
        words = {text: keyword(text) for text in texts.unique()}
        return texts.map({t: "" if w in SENTINELS else w for t, w in words.items()}).astype(object)

    def firsts(self, values: Any) -> Any:
        """Each participant's first value that is no gap, of a Series or DataFrame of these rows."""
        return values.groupby(self.rid).first()

    def values(self, columns: dict[str, str], lowest: float | None = 1e-12) -> pd.DataFrame:
        """Measurements under new names. Unless they are signed, those below ``lowest`` are gaps."""
        codes = None if lowest is None else SENTINELS
        read = {name: self.numbers(column, codes) for name, column in columns.items()}
        frame = pd.DataFrame(read, index=self.rid.index, dtype=float)
        return frame if lowest is None else frame.where(frame >= lowest)

    def at_baseline(self, columns: dict[str, str], lowest: float | None = 1e-12) -> pd.DataFrame:
        """The columns that the table has, by participant: at baseline, or else screening."""
        early = self.where(self.month.isin([BASELINE, SCREENING]))
        values = early.values({n: c for n, c in columns.items() if c in self}, lowest)
        order = early.month.sort_values(ascending=False, kind="stable").index
        return early.firsts(values.loc[order])

    def dates(self, *columns: str) -> pd.Series:
        """The first of these columns as dates, or none when the table has none of them."""
        column = self.first_of(*columns)
        if column is None:
            return pd.Series(pd.NaT, index=self.rid.index, dtype="datetime64[us]")
        return read_dates(self, column, SENTINELS)


def place(table: Table, starts: Callable[[], pd.Series], dated: bool, timeless: bool) -> Visits:
    """Find each row's participant and visit, and skip the rows whose visit has no month.

    In a ``dated`` table, a row without a code goes by its date. A ``timeless`` one needs no visits.
    """
    header = [column.replace(" ", "_") for column in table.header]
    visits = Visits(table.name, header, table.cells, table.decimal, table.notes, starts)
    column = visits.first_of(*ID_COLUMNS) or "RID"
    visits = replace(visits, cells=without_margins(visits, visits.position(column)).cells)
    written = visits.text(column)
    rid = written.map({text: _rid(text) for text in written.unique()}).astype(object)
    visits.refuse(written[rid.isna()], column, "is not an ADNI participant's ID.")
    if visits.first_of(*VISIT_COLUMNS) is None and not (dated or timeless):
        visits.position("VISCODE")
    visits = replace(visits, rid=rid, month=_months(visits))
    if timeless:
        return visits
    if dated and (is_blank := visits.words(*VISIT_COLUMNS) == "").any():
        days = (visits.dates("SCANDATE", "EXAMDATE") - starts().reindex(rid).to_numpy()).dt.days
        is_early = is_blank & visits.month.isna() & (days.abs() <= WINDOW_DAYS)
        visits = replace(visits, month=visits.month.mask(is_early, BASELINE))
    if n_skipped := visits.month.isna().sum():
        table.note(f"skipped {n_skipped} row(s) whose visit code gives no month.")
    return visits.where(visits.month.notna())


def codes(table: Table) -> pd.Series:
    """Each row's visit, from whichever phase, as ``bl``, ``sc``, or ``m999`` for any other."""
    month = _months(table)
    if month.isna().all() and not table.first_of(*VISIT_COLUMNS[:2]):
        return table.text(table.first_of(*VISIT_COLUMNS))
    return month.map({BASELINE: "bl", SCREENING: "sc"}).fillna("m999")


def refuse_pooling(table: Table, columns: Sequence[str]) -> None:
    """Refuse to read several tracers' values as one feature."""
    tracers = sorted(set(table.text(table.first_of("TRACER"))) - {""})
    if len(tracers) > 1 and set(map(str.lower, columns)) != {"centiloids"}:
        raise InputError(
            f"{table.name} has the tracers {listing(tracers)}, whose values differ in scale. "
            f'Choose one, with keep = {{ TRACER = "{tracers[0]}" }}.'
        )


def phase_of(rid: str) -> str:
    """The phase in which a participant enrolled."""
    return next(phase for phase, end in PHASES.items() if int(rid) < end)


def chosen_phases(phases: str | list[str]) -> set[str]:
    """Read ``"all"``, or phases such as ``"ADNI1"``, ``"GO"`` and ``"adni-2"``."""
    words = phases.split(",") if isinstance(phases, str) else phases
    names = {"ADNI" + re.sub(r"adni|\W", "", word.lower()).upper() for word in words}
    if names == {"ADNIALL"}:
        return set(PHASES)
    if not names or not names <= set(PHASES):
        raise InputError(f"phases must be 'all' or among {listing(PHASES)}, not {phases!r}.")
    return names


def _rid(text: str) -> str | None:
    """An RID is a whole number, however a spreadsheet has formatted it."""
    whole = {v for v in readings(bare_id(text)).values() if v > 0 and v.is_integer()}
    return str(int(whole.pop())) if len(whole) == 1 else None


def _months(table: Table) -> pd.Series:
    month = pd.Series(np.nan, index=table.cells.index)
    for name in VISIT_COLUMNS:
        texts = table.text(table.first_of(name))
        month = month.fillna(texts.map({t: _month(t) for t in texts.unique()}).astype(float))
    return month


def _month(code: str) -> float:
    months = re.fullmatch(r"(?:ses-)?m(\d+)", keyword(code))
    return int(months[1]) if months else _VISITS.get(keyword(code), np.nan)
