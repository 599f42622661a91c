"""Open a file as a table, and find the tables in a folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from mlslib._common import InputError, listing
from mlslib.readers.tables.cells import canonical, shape
from mlslib.readers.tables.delimited import COMPRESSED, read_delimited
from mlslib.readers.tables.excel import WORKBOOK_SUFFIXES, read_workbook
from mlslib.readers.tables.frames import FRAME_SUFFIXES, read_frames
from mlslib.readers.tables.layout import UNNAMED
from mlslib.readers.tables.limits import refuse_above
from mlslib.readers.tables.table import Table, matches

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table")
TABLE_SUFFIXES = (*_TEXT_SUFFIXES, *COMPRESSED, *WORKBOOK_SUFFIXES, *FRAME_SUFFIXES)
_DEEPEST_FOLDER = 2
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "median", "sd")
# These could be someone's ID, so they count only beside one of the above.
_STATISTICS = ("std", "stdev", "std dev", "sem", "min", "max", "minimum", "maximum", "count", "n")
_MARGIN = 20


class NoSuchTable(InputError):
    """A file or sheet that is not there."""


@contextmanager
def opening(path: Path, name: str, limit: str = "bytes") -> Iterator[None]:
    """Check that a file exists and is small enough, and word the system's errors for a user."""
    try:
        if not path.is_file():
            raise NoSuchTable(f"{name}: there is no such file in {path.parent.resolve()}.")
        refuse_above(name, path.stat().st_size, limit)
        yield
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None
    except UnicodeError as error:
        raise InputError(f"{name} is not readable text ({error}). Save it as UTF-8.") from None


def read_sheets(
    path: Path,
    name: str,
    keys: Iterable[str] = (),
    sheets: Sequence[str] = ("*",),
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
) -> dict[str, Table]:
    """Read the sheets that match, or a file's one table, without titles and empty rows.

    ``keys`` are columns that a table may have. They help to find the header, and stay text.
    """
    folded, suffix = {canonical(key) for key in keys}, path.suffix.lower()
    titles: list[str] = []

    def wanted(title: str) -> bool:
        titles.extend(filter(None, [title]))
        return not title or any(matches(sheet, title) for sheet in sheets)

    with opening(path, name):
        if suffix in WORKBOOK_SUFFIXES:
            tables = read_workbook(path, name, folded, wanted, header)
        elif suffix in FRAME_SUFFIXES:
            tables = {title: t for title, t in read_frames(path, name).items() if wanted(title)}
        else:
            tables = {"": read_delimited(path, name, folded, encoding, decimal, header)}
    for sheet in sheets:
        if titles and not any(matches(sheet, title) for title in titles):
            raise NoSuchTable(f"{name} has no sheet {sheet!r}; it has {listing(titles)}.")
    for title, table in list(tables.items()):
        table = replace(table, decimal=decimal) if decimal else table
        tables[title] = table.rows(~_empty_rows(table))
        if not table.header:
            del tables[title]
        elif header is None and table.header[0] == UNNAMED:
            cause = f"it has no header row, so all {len(tables[title])} rows were read as data"
            table.note(f"{cause}, under names such as {UNNAMED!r}.", warn=True)
    if not tables:
        raise InputError(f"{name} is empty.")
    return tables


def only_sheet(tables: dict[str, Table], name: str, keys: Iterable[str]) -> Table:
    """The one sheet that can be meant, when none was named."""
    keyed = [title for title in tables if tables[title].first_of(*keys)] or list(tables)
    if len(keyed) > 1:
        fullest = max(keyed, key=lambda title: len(tables[title]))
        raise InputError(
            f"{name} has several sheets: {listing(keyed)}. "
            f'Choose in the study file, with sheet = "{fullest}" or a list.'
        )
    return tables[keyed[0]]


def read_table(path: Path, keys: Sequence[str] = ()) -> Table:
    """Read a file that holds one table."""
    return only_sheet(read_sheets(path, path.name, keys), path.name, keys)


def without_margins(table: Table, id_at: int) -> Table:
    """Skip units and descriptions below the header, and summaries below the subjects."""
    table = without_footer(table, id_at)
    for row in (skipped := list(_descriptions(table, id_at))):
        table.note(f"skipped row {row}, which holds units or descriptions.")
    return table.rows(~table.cells.index.isin(skipped))


def without_footer(table: Table, id_at: int) -> Table:
    """Skip the summaries at the end of a table."""
    rows = table.cells.index
    last = {row: canonical(table.cells.at[row, id_at]).rstrip(":.") for row in rows[-_MARGIN:]}
    footer = list(takewhile(lambda row: last[row] in _SUMMARIES + _STATISTICS, reversed(last)))
    if not any(last[row] in _SUMMARIES for row in footer):
        # Otherwise a footer stands below an empty row, and has words where the IDs have digits.
        footer = list(takewhile(lambda row: "0" not in shape(last[row]), reversed(last)))
        above = rows[: len(rows) - len(footer)]
        if len(above) <= len(footer) or (footer and footer[-1] == above[-1] + 1):
            footer = []
    for row in sorted(footer):
        table.note(f"skipped row {row}, which is a summary.")
    return table.rows(~rows.isin(footer))


def _descriptions(table: Table, id_at: int) -> Iterator[int]:
    """The first rows, while they have words above the numbers and nothing like an ID."""
    cells = table.cells.iloc[:_MARGIN, :_MARGIN].drop(columns=id_at, errors="ignore")
    if "0" in map(shape, cells.head(1).to_numpy(object).flat):
        return
    shapes = np.array([list(map(shape, row)) for row in cells.to_numpy(object)], ndmin=2)
    ids = [shape(cell) for cell in table.cells[id_at].iloc[:_MARGIN]]
    is_number = shapes == "0"
    for k, row in enumerate(cells.index[:-1]):
        usual = [ids[at] for at in np.flatnonzero(is_number.any(axis=1))] or ids[k + 1 :]
        is_unit = canonical(table.cells.at[row, id_at]) in ("", "unit", "units")
        has_words = (is_number.any(axis=0) & (shapes[k] != "")).any() or ids[k].count(" ") > 1
        if is_number[k].any() or not has_words or (ids[k] in usual and not is_unit):
            return
        yield row


def is_table(path: Path) -> bool:
    """Whether a file's name says that it holds tables. A compressed image does not."""
    if path.suffix.lower() in COMPRESSED:
        return Path(path.stem).suffix.lower() in _TEXT_SUFFIXES
    return path.suffix.lower() in TABLE_SUFFIXES


def folder_files(folder: Path) -> list[Path]:
    """The files in a folder and two levels below, without hidden and per-subject folders."""
    found: list[Path] = []
    for parent, folders, files in os.walk(folder):
        deepest = len(Path(parent).relative_to(folder).parts) >= _DEEPEST_FOLDER
        folders[:] = (
            [] if deepest else [f for f in folders if not f.startswith((".", "__", "sub-"))]
        )
        found += [Path(parent, file) for file in files if not file.startswith((".", "~$"))]
        refuse_above(str(folder), len(found), "files")
    return sorted(found)


def _empty_rows(table: Table) -> np.ndarray:
    candidates = np.arange(len(table))
    # Numeric columns are the quickest way to rule rows out.
    kinds = [dtype.kind for dtype in table.cells.dtypes]
    for at in sorted(range(len(kinds)), key=lambda at: (kinds[at] != "f", -at)):
        if not len(candidates):
            break
        rest = replace(table, cells=table.cells[at].iloc[candidates].to_frame())
        candidates = candidates[rest.cells[at].isna() if kinds[at] == "f" else rest.text(at) == ""]
    return np.isin(np.arange(len(table)), candidates)
