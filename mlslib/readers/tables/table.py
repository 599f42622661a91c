"""A table in memory, whose errors name the file, row and column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.cohort.cohort import WARNING
from mlslib.readers.tables.cells import (
    BOUND,
    canonical,
    decimal_marks,
    is_gap,
    readings,
    tidy,
    whole,
)
from mlslib.readers.tables.codes import stray_codes

# Beside values below this, "2,456" is as likely a mistyped 2.456 as it is 2456.
_THOUSANDS_PLAUSIBLE_FROM = 100


def matches(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern with ``*`` and ``?``, in any letter case."""
    return fnmatchcase(canonical(name), canonical(pattern).replace("[", "[[]"))


def two_meanings(one: float, other: float) -> str:
    """Why a number such as ``1.234`` is refused."""
    return (
        f"can mean {one:g} or {other:g}. Save the file without thousands separators and with one "
        'decimal mark, or give decimal = "," or "." in the study file.'
    )


@dataclass(frozen=True, eq=False)
class Table:
    """Cells under a header.

    Attributes
    ----------
    name : str
        The file, as messages call it.
    header : list of str
    cells : DataFrame
        Columns are positions in ``header``; the index holds row numbers as a spreadsheet shows
        them. A column is numeric when every cell was a plain number.
    decimal : str or None
        The file's decimal mark, when it is known.
    notes : list of str
        What reading changed or skipped, shared with the table's subsets.
    """

    name: str
    header: list[str]
    cells: pd.DataFrame
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)

    fold = staticmethod(canonical)  # the form in which columns are looked up

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        return self.fold(column) in self._positions

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for at, column in enumerate(self.header):
            positions.setdefault(self.fold(column), []).append(at)
        return positions

    @cached_property
    def plain(self) -> dict[int, Array]:
        """The columns in which every cell is a plain number or empty."""
        columns = self.cells.items()
        return {at: cells.to_numpy(float) for at, cells in columns if cells.dtype.kind in "fiu"}

    def position(self, column: str | int) -> int:
        """Find a column by name, in any letter case."""
        if isinstance(column, int):
            return column
        found = self._positions.get(self.fold(column), [])
        if len(found) > 1:
            raise InputError(
                f"{self.name}: columns {found[0] + 1} and {found[1] + 1} are both named "
                f"{column!r}. Rename one."
            )
        if not found:
            close = get_close_matches(self.fold(column), self._positions, n=1)
            hint = f" Did you mean {self.header[self._positions[close[0]][0]]!r}?" if close else ""
            named = listing(filter(None, self.header), 8)
            raise InputError(f"{self.name} has no column {column!r}; it has {named}.{hint}")
        return found[0]

    def first_of(self, *columns: str) -> str | None:
        """The first of these columns that the table has."""
        return next((column for column in columns if column in self), None)

    def rows(self, keep: Array | pd.Series) -> Self:
        """The rows where a mask is true."""
        return self if keep.all() else replace(self, cells=self.cells[np.asarray(keep)])

    def with_cells(self, header: list[str], cells: pd.DataFrame) -> Self:
        """The same file in another shape."""
        return replace(self, header=header, cells=cells.set_axis(range(len(header)), axis=1))

    def error(self, row: int, column: str | int, cause: str) -> InputError:
        """An error about one cell."""
        at = self.position(column)
        return InputError(f"{self.name}, row {row}, column {self.header[at] or at + 1!r}: {cause}")

    def refuse(self, wrong: pd.Series, column: str | int, cause: str) -> None:
        """Raise an error that quotes the first of these texts, by row, if there is any."""
        if len(wrong):
            raise self.error(wrong.index[0], column, f"{wrong.iloc[0]!r} {cause}")

    def note(self, text: str, warn: bool = False) -> None:
        """Record something that the user should know about this file."""
        self.notes.append(f"{WARNING * warn}{self.name}: {text}")

    def matching(self, patterns: Sequence[str]) -> list[int]:
        """The positions of the columns that match. Only ``*`` and ``?`` are special."""
        found: list[int] = []
        for pattern in patterns:
            if pattern in self:
                found += self._positions[self.fold(pattern)]
            elif "*" in pattern or "?" in pattern:
                found += [at for at, name in enumerate(self.header) if matches(pattern, name)]
        return list(dict.fromkeys(found))

    def text(self, column: str | int | None, missing: Collection[str] | None = ()) -> pd.Series:
        """A column as tidy text, with ``""`` for gaps. No column gives only gaps."""
        if column is None:
            return pd.Series("", index=self.cells.index, dtype=object)
        codes, distinct = pd.factorize(self.cells[self.position(column)].to_numpy(dtype=object))
        texts = ["" if is_gap(text) else text for text in map(tidy, distinct.tolist())]
        if missing:
            texts = ["" if whole(canonical(text)) in missing else text for text in texts]
        return pd.Series(np.array([*texts, ""], dtype=object)[codes], self.cells.index, object)

    def numbers(self, column: str | int, missing: Collection[str] | None = ()) -> Array:
        """A column as floats. A censored value such as ``>1700`` becomes its limit.

        The codes in ``missing`` are gaps, and so are stray well-known ones unless it is None.
        """
        at = self.position(column)
        values = self.plain[at] if at in self.plain else self._parse(at, missing)
        if codes := [v for code in missing or () for v in readings(code).values()]:
            values = np.where(np.isin(values, codes), np.nan, values)
        if missing is not None and (codes := stray_codes(values)):
            coded = np.isin(values, codes)
            shown = ", ".join(f"{code:.10g}" for code in codes)
            self.note(f"codes in {self.header[at]!r} became {coded.sum()} gap(s): {shown}.", True)
            values = np.where(coded, np.nan, values)
        if (infinite := np.isinf(values)).any():
            raise self.error(self.cells.index[infinite.argmax()], at, "the value is infinite.")
        return values

    def has_numbers(self, column: str | int) -> bool:
        """Whether any cell of a column is a number."""
        cells = self.cells[self.position(column)]
        return any(readings(tidy(cell)) for cell in cells.to_numpy() if cell == cell)

    def _parse(self, at: int, missing: Collection[str] | None) -> Array:
        """Read a column that holds more than plain numbers, one distinct cell at a time."""
        cells = self.cells[at].to_numpy(dtype=object)
        is_text = np.array([type(cell) not in (float, int) for cell in cells], dtype=bool)
        values = np.where(is_text, np.nan, cells).astype(float)
        texts = replace(self, cells=self.cells.loc[is_text, [at]]).text(at, missing)
        numbers = {text: readings(text) for text in texts.unique() if text}
        mark, read = self._column_mark([*filter(None, numbers.values())], values), {}
        for text, number in numbers.items():
            options = sorted(set(number.values()))
            if not options:
                cause = (
                    f"{text[:60]!r} is not a number. Correct it, or if it marks a gap, list it in "
                    f'the study file\'s section with missing = ["{text[:60]}"].'
                )
                raise self.error(texts.eq(text).idxmax(), at, cause)
            if len(options) > 1 and mark is None:
                self.refuse(texts[texts == text], at, two_meanings(*options))
            read[text] = number.get(str(mark), options[0])
        values[is_text] = texts.map(read).to_numpy(dtype=float)
        if n_censored := texts.isin(list(filter(BOUND.match, numbers))).sum():
            self.note(f"{n_censored} censored value(s) in {self.header[at]!r} set to their limit.")
        return values

    def _column_mark(self, numbers: list[dict[str, float]], typed: Array) -> str | None:
        """The mark that settles cells such as ``1,234``, or None when nothing does."""
        marks = list(decimal_marks(numbers) or self.decimal or "")
        if len(marks) != 1:
            return None
        smallest = [min(map(abs, number.values())) for number in numbers]
        plain = [s for s, n in zip(smallest, numbers, strict=True) if abs(n.get(marks[0], 0)) <= s]
        largest = max([*plain, *np.abs(typed[~np.isnan(typed)])], default=np.inf)
        has_thousands = len(plain) < len(numbers)
        return None if has_thousands and largest < _THOUSANDS_PLAUSIBLE_FROM else marks[0]
