"""Open a file as a table, and find the tables in a folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from mlslib._common import InputError
from mlslib.readers.tables.cells import canonical, parse_number, tidy
from mlslib.readers.tables.delimited import read_delimited
from mlslib.readers.tables.excel import WORKBOOK_SUFFIXES, read_workbook
from mlslib.readers.tables.limits import refuse_above
from mlslib.readers.tables.table import Table

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table", *WORKBOOK_SUFFIXES)
_DEEPEST_FOLDER = 2
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "median", "sd")
# These could be someone's ID, so they count only beside one of the above.
_STATISTICS = ("std", "stdev", "std dev", "sem", "min", "max", "minimum", "maximum", "count", "n")


@contextmanager
def opening(path: Path, name: str, limit: str = "bytes") -> Iterator[None]:
    """Check that a file exists and is small enough, and word the system's errors for a user."""
    try:
        if not path.is_file():
            raise InputError(f"{name}: there is no such file in {path.parent.resolve()}.")
        refuse_above(name, path.stat().st_size, limit)
        yield
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None


def read_table(
    path: Path,
    name: str | None = None,
    keys: Iterable[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a text or Excel table without its titles and empty rows.

    ``keys`` are columns that the table may have. They help to find the header, and stay text.
    """
    name = name or path.name
    folded = {canonical(key) for key in keys}
    with opening(path, name):
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            table = read_workbook(path, name, folded, sheet)
            table = replace(table, decimal=decimal or table.decimal)
        else:
            table = read_delimited(path, name, folded, encoding, decimal)
    if not table.header:
        raise InputError(f"{name} is empty.")
    return table.rows(~_empty_rows(table))


def without_margins(table: Table, id_at: int) -> Table:
    """Skip a row of units below the header, and summaries below the subjects."""
    rows = table.cells.index
    words = _SUMMARIES + _STATISTICS
    last = {row: canonical(table.cells.at[row, id_at]).rstrip(":.") for row in rows[-len(words) :]}
    footer = list(takewhile(lambda row: last[row] in words, reversed(last)))
    if any(last[row] in _SUMMARIES for row in footer):
        for row in footer:
            table.note(f"skipped row {row}, which is a summary.")
        table = table.rows(~rows.isin(footer))
    if len(table) > 1 and canonical(table.cells.at[rows[0], id_at]) in ("", "unit", "units"):
        first, second = (
            [parse_number(tidy(c)).readings for c in table.cells.iloc[k]] for k in (0, 1)
        )
        words = table.cells.iloc[0].notna()
        if not any(first) and any(
            word and number for word, number in zip(words, second, strict=True)
        ):
            table.note(f"skipped row {rows[0]}, which holds units.")
            table = table.rows(table.cells.index != rows[0])
    return table


def table_files(folder: Path) -> list[Path]:
    """The tables in a folder and two levels below, without hidden and per-subject folders."""
    found: list[Path] = []
    n_seen = 0
    for parent, folders, files in os.walk(folder):
        deepest = len(Path(parent).relative_to(folder).parts) >= _DEEPEST_FOLDER
        folders[:] = (
            [] if deepest else [f for f in folders if not f.startswith((".", "__", "sub-"))]
        )
        n_seen += len(files)
        refuse_above(str(folder), n_seen, "files")
        paths = (Path(parent, file) for file in files if not file.startswith((".", "~$")))
        found += [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES]
    return sorted(found)


def _empty_rows(table: Table) -> np.ndarray:
    candidates = np.arange(len(table))
    # Numeric columns are the quickest way to rule rows out.
    for at, _ in sorted(table.cells.dtypes.items(), key=lambda column: column[1].kind != "f"):
        if not len(candidates):
            break
        cells = table.cells[at].iloc[candidates]
        blank = cells.isna().to_numpy()
        if cells.dtype.kind == "O":
            blank = blank | np.array([not tidy(cell) for cell in cells.to_numpy(dtype=object)])
        candidates = candidates[blank]
    return np.isin(np.arange(len(table)), candidates)
