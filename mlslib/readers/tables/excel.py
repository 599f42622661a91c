"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError

from mlslib._common import InputError, listing
from mlslib.readers.tables.cells import canonical, decimal_marks, parse_number, tidy
from mlslib.readers.tables.layout import HEAD_ROWS, header_names, header_row
from mlslib.readers.tables.limits import refuse_above, refuse_shape
from mlslib.readers.tables.table import Table

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_sheets(
    path: Path, name: str, keys: Collection[str], only: str | None = None
) -> dict[str, Table]:
    """Read every sheet that is not empty, or only the named one."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            refuse_above(name, unpacked, "bytes of unpacked workbook")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        titles = [
            title
            for title in book.sheet_names
            if only is None or canonical(title) == canonical(only)
        ]
        if not titles:
            raise InputError(f"{name} has no sheet {only!r}; it has {listing(book.sheet_names)}.")
        tables = {}
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            refuse_shape(name, sheet.total_height, sheet.total_width)
            if rows := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                shown = f"{name} (sheet {title!r})" if len(book.sheet_names) > 1 else name
                tables[title] = _table(shown, rows, keys)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a readable workbook: {error}.") from None
    return tables


def read_workbook(path: Path, name: str, keys: Collection[str], sheet: str | None) -> Table:
    """Read the named sheet, or the only one that can be meant."""
    tables = read_sheets(path, name, keys, sheet)
    if not tables:
        raise InputError(f"{name} is empty.")
    hits = {title: sum(key in table for key in keys) for title, table in tables.items()}
    keyed = [title for title in tables if hits[title]] or list(tables)
    if len(keyed) > 1:
        fullest = max(keyed, key=lambda title: len(tables[title]))
        raise InputError(
            f"{name} has several sheets: {listing(keyed)}. "
            f'Choose one in the study file, with sheet = "{fullest}".'
        )
    return tables[keyed[0]]


def _table(name: str, rows: list[list[Any]], keys: Collection[str]) -> Table:
    at = header_row(rows[:HEAD_ROWS], keys)
    header = header_names(rows[at])
    # An error such as #DIV/0! stays text, as in a CSV export, so that it is reported.
    body = [[str(c) if type(c) is CellError else c for c in row] for row in rows[at + 1 :]]
    grid = np.array(body, dtype=object).reshape(-1, len(rows[at]))
    grid[grid == ""] = np.nan
    header += [""] * (grid.shape[1] - len(header))
    index = pd.RangeIndex(len(grid)) + at + 2
    cells = pd.DataFrame(grid, index=index, dtype=object).infer_objects()
    typed = (cell for row in rows[at + 1 : HEAD_ROWS] for cell in row if isinstance(cell, str))
    marks = decimal_marks(parse_number(tidy(cell)) for cell in typed if cell)
    return Table(name, header, cells, next(iter(marks)) if len(marks) == 1 else None)
