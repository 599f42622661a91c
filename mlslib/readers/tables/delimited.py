"""CSV, TSV and other delimited text."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator
from itertools import compress, islice
from pathlib import Path
from typing import NamedTuple

import chardet
import pandas as pd

from mlslib._common import InputError
from mlslib.readers.tables.cells import GAPS, canonical, decimal_marks, parse_number, tidy
from mlslib.readers.tables.layout import HEAD_ROWS, header_names, header_row
from mlslib.readers.tables.limits import LIMITS, refuse_above, refuse_shape
from mlslib.readers.tables.table import Table

# A table has too few letters to tell one legacy code page from another, so only Excel's
# Western one is a candidate. The study file can name any other.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SEPARATORS = "\t;,| "
_GAP_SPELLINGS = sorted({"NaN", *GAPS, *map(str.upper, GAPS)})
_CELLS_SAMPLED = 2000
_BYTES_SAMPLED = 2**20


class _Layout(NamedTuple):
    separator: str
    head: list[list[str]]
    header_at: int


def to_utf8(data: bytes, name: str, encoding: str | None = None) -> bytes:
    """A file's bytes in UTF-8, which is what pandas parses. A byte-order mark may remain."""
    found = encoding or chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS
    ).get("encoding")
    try:
        codec = codecs.lookup(found or "utf-8").name
        return data if codec in ("ascii", "utf-8", "utf-8-sig") else data.decode(codec).encode()
    except (UnicodeError, LookupError) as error:
        raise unreadable(name, error) from None


def unreadable(name: str, error: Exception) -> InputError:
    """The error for bytes that are not text."""
    return InputError(f"{name} is not readable text ({error}). Save it as UTF-8.")


def read_delimited(
    path: Path, name: str, keys: Collection[str], encoding: str | None, decimal: str | None
) -> Table:
    """Read a text table. Columns named in ``keys`` stay text, so IDs keep their zeros."""
    data = path.read_bytes()
    data = data if data.isascii() else to_utf8(data, name, encoding)
    data = data.replace(b"\0", b"") if b"\0" in data else data
    if re.search(rb"\r[^\n]", data[:_BYTES_SAMPLED]):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    n_lines = sum(1 for _ in islice(io.BytesIO(data), LIMITS["rows"] + 1))
    refuse_above(name, n_lines, "rows")
    try:
        layout = _find_layout(data, name, keys)
        header = header_names(layout.head[layout.header_at])
        width = max(map(len, layout.head[layout.header_at :]))
        refuse_shape(name, n_lines, width)
        decimal, is_certain = (decimal, True) if decimal else _decimal_mark(layout)
        as_text = [at for at, column in enumerate(header) if at == 0 or canonical(column) in keys]
        try:
            cells = _parse(data, layout, width, as_text, decimal)
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            width = _refuse_ragged(data, name, layout, header)
            refuse_shape(name, n_lines, width)
            cells = _parse(data, layout, width, as_text, decimal)
        if _may_be_ragged(data, n_lines, layout, cells):
            _refuse_ragged(data, name, layout, header)
    except UnicodeError as error:
        raise unreadable(name, error) from None
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip().rpartition("C error: ")[2]
        raise InputError(f"{name} is not a table, or has an unclosed quote: {cause}.") from None
    table = Table(name, header, cells.iloc[:, : len(header)], decimal)
    if decimal == "." and not is_certain and layout.separator != ",":
        _refuse_thousands(table)
    return table


def _records(data: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_layout(data: bytes, name: str, keys: Collection[str]) -> _Layout:
    """Choose the separator that gives a header with the expected names, and rows that match it."""
    ranked = []
    lines = list(islice(io.BytesIO(data), HEAD_ROWS))
    first_lines = b"".join(lines)
    if not first_lines.removeprefix(codecs.BOM_UTF8).strip():
        raise InputError(f"{name} is empty.")
    for separator in _SEPARATORS:
        n_separators = first_lines.count(separator.encode())
        if not n_separators:
            continue
        if separator != " ":
            refuse_above(name, n_separators // len(lines), "columns")
        try:
            head = list(islice(_records(data, separator), HEAD_ROWS))
        except csv.Error:
            continue
        at = header_row(head, keys)
        width = len(header_names(head[at]))
        body = [row for row in head[at:] if any(row)]
        if width > 1:
            has_key = any(canonical(cell) in keys for cell in head[at])
            even = sum(len(row) >= width and not any(row[width:]) for row in body) / len(body)
            score = (has_key, even > 0.5 and len(body) > 1, separator != " ", even)
            ranked.append((score, _Layout(separator, head, at)))
    if ranked:
        return max(ranked, key=lambda entry: entry[0])[1]
    head = list(islice(_records(data, ","), HEAD_ROWS))
    return _Layout(",", head, header_row(head, keys))


def _decimal_mark(layout: _Layout) -> tuple[str | None, bool]:
    """The likeliest decimal mark, and whether a cell proves it."""
    cells = (cell for row in layout.head[layout.header_at + 1 :] for cell in row)
    marked = list(islice((cell for cell in cells if re.search(r"[.,]\d", cell)), _CELLS_SAMPLED))
    numbers = [parse_number(tidy(cell)) for cell in marked]
    if marks := decimal_marks(numbers):
        return marks.most_common(1)[0][0], True
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    commas = any("," in cell and n.readings for cell, n in zip(marked, numbers, strict=True))
    if commas:
        return "," if layout.separator == ";" else None, False
    return "." if any(number.readings for number in numbers) else None, False


def _refuse_thousands(table: Table) -> None:
    """Refuse a column such as 968, 1.204, 1.090, whose points may well separate thousands."""
    for at, column in table.cells.select_dtypes("float").items():
        values = column.dropna().abs()
        is_whole = values % 1 == 0
        dotted = values[~is_whole]
        if (
            values[is_whole].between(100, 999).any()
            and len(dotted)
            and dotted.between(1, 100).all()
        ):
            row = dotted.index[0]
            cause = (
                f"'{column[row]:.3f}' can mean {column[row]:g} or {1000 * column[row]:g}. "
                'Save the file without thousands separators, or give decimal = "," or ".".'
            )
            raise table.error(row, at, cause)


def _parse(
    data: bytes, layout: _Layout, width: int, as_text: list[int], decimal: str | None
) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        cells = pd.read_csv(
            io.BytesIO(data),
            sep=layout.separator,
            names=range(width),
            skiprows=layout.header_at + 1,
            index_col=False,
            dtype=dict.fromkeys(as_text, object),
            decimal=decimal or ".",
            na_values=_GAP_SPELLINGS,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    cells.index = pd.RangeIndex(len(cells)) + layout.header_at + 2
    return cells


def _may_be_ragged(data: bytes, n_lines: int, layout: _Layout, cells: pd.DataFrame) -> bool:
    """A quick test that spares most files the slow, exact one."""
    width, start = len(header_names(layout.head[layout.header_at])), layout.header_at + 1
    if cells.iloc[:, width:].notna().any(axis=None):
        return True
    if not width or not (ends_empty := cells[width - 1].isna()).any():
        return False
    if layout.separator == " " or n_lines != start + len(cells):
        return True
    return any(
        b"".join(line.split(b'"')[::2]).count(layout.separator.encode()) < width - 1
        for line in compress(islice(io.BytesIO(data), start, None), ends_empty)
        if line.strip()
    )


def _refuse_ragged(data: bytes, name: str, layout: _Layout, header: list[str]) -> int:
    """Refuse a row whose cells may have shifted or been cut off. Return the greatest width."""
    widest = 0
    records = enumerate(_records(data, layout.separator), start=1)
    for number, row in islice(records, layout.header_at, None):
        widest = max(widest, len(row))
        if len(row) < len(header) and any(map(tidy, row)):
            raise InputError(
                f"{name}, row {number}, column {header[len(row)]!r}: the row ends after "
                f"{len(row)} of {len(header)} cells. Complete or remove it."
            )
        if any(canonical(cell) not in GAPS for cell in row[len(header) :]):
            raise InputError(
                f"{name}, row {number}, column {len(header) + 1}: the row has more cells than "
                f"the header has names. Name the column, or quote cells that hold "
                f"{layout.separator!r}."
            )
    return widest
