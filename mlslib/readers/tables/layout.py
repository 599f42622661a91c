"""Find the header among the first rows of a file, below any titles."""

from collections.abc import Collection, Sequence

from mlslib.readers.tables.cells import canonical, is_gap, readings, shape, tidy

HEAD_ROWS = 60
_CELLS_SEARCHED = 200  # at either end of a row
UNNAMED = "column 1"
Rows = Sequence[Sequence[object]]


def find_header(rows: Rows, keys: Collection[str], chosen: int | None) -> tuple[list[str], int]:
    """The columns' names, and how many rows come before the data.

    ``keys`` are folded names that the header may hold. ``chosen`` is its row number, if that is
    known, and 0 for a table without one, whose columns are then numbered.
    """
    start = _header_row(rows[:HEAD_ROWS], keys) + 1 if chosen is None else chosen
    if start == 0:
        return [f"column {at + 1}" for at in range(len(rows[0]))], 0
    names = list(map(tidy, rows[start - 1])) if start <= len(rows) else []
    while names and not names[-1]:
        names.pop()
    return names, start


def _header_row(rows: Rows, keys: Collection[str]) -> int:
    """A title fills few cells, so the header is among the rows that fill over half of the width.

    It is the one with the most keys, or else the fullest that comes before any numbers.
    """
    # An unnamed first column, as R and pandas write, counts towards the header's width.
    filled = [len(row) - row.count("") - row.count(" ") for row in rows]
    filled = [n + (n > 0 and row[0] == "") for n, row in zip(filled, rows, strict=True)]
    widest = max(filled)
    wide = [at for at, count in enumerate(filled) if 2 * count > widest]
    if not wide:
        return 0
    # The header is never far below the first full row, which spares wide tables a long search.
    wide = [at for at in wide if at <= filled.index(widest) + 2]
    rows = [[*row[:_CELLS_SEARCHED], *row[_CELLS_SEARCHED:][-_CELLS_SEARCHED:]] for row in rows]
    # A row that repeats a few words, such as an assay's panel, only groups the columns.
    wordy = [at for at in wide if not any(readings(tidy(cell)) for cell in rows[at])]
    sizes = {
        at: (len({*rows[at][1:]} - {"", rows[at][0]}) + 1) / min(filled[at], len(rows[at]))
        for at in wordy
    }
    hits = [len({*map(canonical, rows[at])} & {*keys}) * (sizes.get(at, 1) > 0.25) for at in wide]
    if max(hits):
        return wide[hits.index(max(hits))]
    if wide[0] == 0 and 0 not in wordy and _is_data(rows):
        return -1
    banners = [at for at in wordy[:-1] if sizes[at] <= 0.5]
    last = filled.index(widest) + len(banners)
    wide, wordy = ([at for at in ats if at <= last and at not in banners] for ats in (wide, wordy))
    return max(wordy or wide, key=filled.__getitem__, default=0)


def _is_data(rows: Rows) -> bool:
    """Whether each cell of the first row looks like those below it."""
    columns = [list(map(tidy, column)) for column in zip(*filter(any, rows), strict=False)][:20]
    # Years, wavelengths and column numbers rise from left to right.
    tops = [int(top) for top, *_ in columns if top.isdecimal()]
    return (
        bool(columns)
        and not (len(tops) > 3 and tops == sorted(set(tops)))
        and all(is_gap(top) or shape(top) in map(shape, below) for top, *below in columns)
        and ("0" in shape(columns[0][0]) or any(c[0].isalpha() and c[0] in c[1:] for c in columns))
    )
