"""CSV, TSV and other delimited text."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import warnings
import zlib
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import chardet
import pandas as pd

from mlslib._common import InputError
from mlslib.readers.tables.cells import GAPS, canonical, decimal_marks, readings, tidy
from mlslib.readers.tables.layout import HEAD_ROWS, find_header
from mlslib.readers.tables.limits import LIMITS, refuse_above, refuse_shape
from mlslib.readers.tables.table import Table, two_meanings

COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# A table has too few letters to tell one legacy code page from another, so only Excel's
# Western one is a candidate. The study file can name any other.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SEPARATORS = "\t;,| "
_GAP_SPELLINGS = sorted({"NaN", *GAPS, *map(str.upper, GAPS)})
_CELLS_SAMPLED = 2000
_BYTES_SAMPLED = 2**20
_UNKNOWN, _LIKELY, _SURE = range(3)  # how far a decimal mark can be trusted


class _Layout(NamedTuple):
    separator: str
    header: list[str]
    start: int  # the number of rows before the data
    body: list[list[str]]


def to_utf8(data: bytes, encoding: str | None = None) -> bytes:
    """Bytes in UTF-8, which pandas parses, from the encoding given or the one chardet finds."""
    found = encoding or chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS
    ).get("encoding")
    try:
        recoded = data if found in (None, "utf-8") else data.decode(str(found)).encode()
    except LookupError as error:
        raise UnicodeError(error) from None
    return recoded.removeprefix(codecs.BOM_UTF8)


def read_delimited(
    path: Path,
    name: str,
    keys: Collection[str],
    encoding: str | None,
    decimal: str | None,
    header_row: int | None,
) -> Table:
    """Read a text table. Columns named in ``keys`` stay text, so IDs keep their zeros."""
    data = _clean_bytes(path, name, encoding)
    n_lines = len(list(islice(map(bool, io.BytesIO(data)), LIMITS["rows"] + 1)))
    refuse_above(name, n_lines, "rows")
    try:
        layout = _find_layout(data, name, keys, header_row)
        header = layout.header
        if not header:
            raise InputError(f"{name} is empty.")
        width = max(map(len, [header, *layout.body]))
        refuse_shape(name, n_lines, width)
        mark, trust = (decimal, _SURE) if decimal else _decimal_mark(layout)
        as_text = [at for at, column in enumerate(header) if at == 0 or canonical(column) in keys]
        try:
            cells = _parse(data, layout, width, as_text, mark)
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            width = _refuse_ragged(data, name, layout)
            refuse_shape(name, n_lines, width)
            cells = _parse(data, layout, width, as_text, mark)
        if _may_be_ragged(data, n_lines, layout, cells):
            _refuse_ragged(data, name, layout)
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip().rpartition("C error: ")[2]
        raise InputError(f"{name} is not a table, or has an unclosed quote: {cause}.") from None
    cells = cells.iloc[:, : len(header)] if width > len(header) else cells
    table = Table(name, header, cells, None if trust == _UNKNOWN else mark)
    if trust == _LIKELY:
        _refuse_thousands(table)
    return table


def _clean_bytes(path: Path, name: str, encoding: str | None) -> bytes:
    try:
        with COMPRESSED.get(path.suffix.lower(), partial(open, buffering=0))(path, "rb") as file:
            file.seek(3 * (file.read(3) == codecs.BOM_UTF8))
            data = file.read(LIMITS["bytes"] + 1 if path.suffix.lower() in COMPRESSED else -1)
    except (EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{name} cannot be unpacked: {error}.") from None
    refuse_above(name, len(data), "bytes")
    data = data if data.isascii() else to_utf8(data, encoding)
    data = data.replace(b"\0", b"") if b"\0" in data else data
    if re.search(rb"\r[^\n]", data[:_BYTES_SAMPLED]):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Saving a CSV file as one column of another doubles its quotes, and may quote each line.
    if re.match(rb'""\w', data):
        return data.replace(b'""', b'"')
    if re.match(rb'"([^"\n]|"")*[,;\t]""([^"\n]|"")*"\r?\n', data[:_BYTES_SAMPLED]):
        return "\n".join("".join(row) for row in _records(data, "\t")).encode()
    return data


def _records(data: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_layout(data: bytes, name: str, keys: Collection[str], header: int | None) -> _Layout:
    """Choose the separator that gives a header with the expected names, and rows that match it."""
    ranked: list[tuple[tuple[bool, bool, bool, float], _Layout]] = []
    lines = list(islice(io.BytesIO(data), HEAD_ROWS + (header or 0)))
    first_lines = b"".join(lines)
    if not first_lines.strip():
        return _Layout(",", [], 0, [])
    for separator in _SEPARATORS:
        n_separators = first_lines.count(separator.encode())
        if not n_separators:
            continue
        if separator != " ":
            refuse_above(name, n_separators // len(lines), "columns")
        try:
            layout = _layout(data, lines, separator, keys, header)
        except csv.Error:
            continue
        width, body = len(layout.header), [row for row in layout.body if any(row)]
        # Names and remarks hold spaces, so a space counts only if nothing else splits its header.
        is_split = any(score[1] and other.start <= layout.start for score, other in ranked)
        if width > 1 and not (separator == " " and is_split):
            has_key = any(canonical(cell) in keys for cell in layout.header)
            n_even = sum(len(row) >= width and not any(row[width:]) for row in body)
            even = (n_even + 1) / (len(body) + 1)
            ranked.append(((has_key, even > 0.5 and bool(body), separator != " ", even), layout))
    if ranked:
        return max(ranked, key=lambda entry: entry[0])[1]
    return _layout(data, lines, ",", keys, header)


def _layout(
    data: bytes, lines: list[bytes], separator: str, keys: Collection[str], chosen: int | None
) -> _Layout:
    head = list(islice(_records(data, separator), len(lines)))
    header, start = find_header(head, keys, chosen)
    body = head[start:]
    rows = list(filter(any, body))
    # R's write.table gives the row names no cell in the header.
    if header and {len(row) - 1 for row in rows} == {len(head[max(start, 1) - 1])}:
        is_quoted = lines[start].startswith(b'"')
        is_keyed = canonical(header[0]) in keys or not header[0]
        is_named = (is_quoted and rows[0][0] == "1") if is_keyed else is_quoted or separator != ","
        if is_named and any(row[-1] for row in rows):
            header = ["", *header]
    return _Layout(separator, header, start, body)


def _decimal_mark(layout: _Layout) -> tuple[str, int]:
    """The decimal mark to parse with, and how far it can be trusted.

    Where it is unknown, it is the one that the doubtful numbers lack. They then stay text, and
    ``Table.numbers`` settles or refuses each column that is used.
    """
    cells = islice(filter(re.compile(r"[.,]\d").search, chain(*layout.body)), _CELLS_SAMPLED)
    # Only a number's pattern matters here, and a table has few patterns.
    marked = "\0".join(cells).translate(str.maketrans("23456789", "1" * 8)).split("\0")
    numbers = {cell: readings(tidy(cell)) for cell in set(marked)}
    if marks := decimal_marks(map(numbers.__getitem__, marked)):
        return marks.most_common(1)[0][0], _SURE
    doubtful = [cell.strip() for cell, number in numbers.items() if number]
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    if any("," in cell for cell in doubtful):
        return (",", _SURE) if layout.separator == ";" else (".", _UNKNOWN)
    if not doubtful or layout.separator == ",":
        return ".", _SURE if doubtful else _UNKNOWN
    if layout.separator == ";" or all(cell.endswith(".000") for cell in doubtful):
        return ",", _UNKNOWN
    return ".", _LIKELY


def _refuse_thousands(table: Table) -> None:
    """Refuse a column such as 968, 1.204, 1.090, whose points may well separate thousands."""
    for at, column in table.cells.select_dtypes("float").items():
        values = column.dropna().abs()
        whole, dotted = values[values % 1 == 0], values[values % 1 != 0]
        if len(dotted) and dotted.between(1, 100).all() and whole.between(100, 999).any():
            first = dotted.iloc[0]
            table.refuse(dotted.map("{:.3f}".format), at, two_meanings(first, 1000 * first))


def _parse(
    data: bytes, layout: _Layout, width: int, as_text: list[int], decimal: str
) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        cells = pd.read_csv(
            io.BytesIO(data),
            sep=layout.separator,
            names=range(width),
            skiprows=layout.start,
            index_col=False,
            dtype=dict.fromkeys(as_text, object),
            decimal=decimal,
            na_values=_GAP_SPELLINGS,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    cells.index = pd.RangeIndex(len(cells)) + layout.start + 1
    return cells


def _may_be_ragged(data: bytes, n_lines: int, layout: _Layout, cells: pd.DataFrame) -> bool:
    """A quick test that spares most files the slow, exact one."""
    width, start = len(layout.header), layout.start
    if cells.iloc[:, width:].notna().any(axis=None):
        return True
    if not (ends_empty := cells[width - 1].isna()).any():
        return False
    if layout.separator == " " or n_lines != start + len(cells):
        return True
    return any(
        b"".join(line.split(b'"')[::2]).count(layout.separator.encode()) < width - 1
        for line in compress(islice(io.BytesIO(data), start, None), ends_empty)
        if line.strip()
    )


def _refuse_ragged(data: bytes, name: str, layout: _Layout) -> int:
    """Refuse a row whose cells may have shifted or been cut off. Return the greatest width."""
    widest, header = len(layout.header), layout.header
    records = enumerate(_records(data, layout.separator), start=1)
    for number, row in islice(records, layout.start, None):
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
