"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError

from mlslib._common import InputError
from mlslib.readers.tables.cells import decimal_marks, readings, tidy
from mlslib.readers.tables.layout import HEAD_ROWS, find_header
from mlslib.readers.tables.limits import refuse_above, refuse_shape
from mlslib.readers.tables.table import Table

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_workbook(
    path: Path, name: str, keys: Collection[str], wanted: Callable[[str], bool], header: int | None
) -> dict[str, Table]:
    """Read the wanted sheets that are not empty."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            refuse_above(name, unpacked, "bytes of unpacked workbook")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        tables = {}
        for title in filter(wanted, book.sheet_names):
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            refuse_shape(name, sheet.total_height, sheet.total_width)
            if rows := sheet.to_python(skip_empty_area=False, preserve_errors=True):
                shown = f"{name} (sheet {title!r})" if len(book.sheet_names) > 1 else name
                tables[title] = _table(shown, rows, *find_header(rows, keys, header))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a readable workbook: {error}.") from None
    return tables


def _table(name: str, rows: list[list[Any]], header: list[str], start: int) -> Table:
    # An error such as #DIV/0! stays text, as in a CSV export, so that it is reported.
    body = [[str(c) if type(c) is CellError else c for c in row] for row in rows[start:]]
    grid = np.array(body, dtype=object).reshape(-1, len(rows[0]))
    grid[grid == ""] = np.nan
    header += [""] * (grid.shape[1] - len(header))
    index = pd.RangeIndex(len(grid)) + start + 1
    cells = pd.DataFrame(grid, index=index, dtype=object).infer_objects()
    typed = (cell for row in rows[start:HEAD_ROWS] for cell in row if isinstance(cell, str))
    marks = decimal_marks(readings(tidy(cell)) for cell in typed if cell)
    return Table(name, header, cells, next(iter(marks)) if len(marks) == 1 else None)
