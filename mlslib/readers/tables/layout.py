"""Find the header among the first rows of a file, below any titles."""

from collections.abc import Collection, Sequence

from mlslib.readers.tables.cells import canonical, parse_number, tidy

HEAD_ROWS = 60


def header_row(rows: Sequence[Sequence[object]], keys: Collection[str]) -> int:
    """The position of the header. ``keys`` are folded names that it may hold.

    A title fills few cells, so the header is among the rows that fill over half of the table's
    width. It is the one with the most keys, or else the fullest that comes before any numbers.
    """
    filled = [sum(cell != "" and tidy(cell) != "" for cell in row) for row in rows]
    widest = max(filled)
    wide = [at for at, count in enumerate(filled) if 2 * count > widest]
    if not wide:
        return 0
    # The header is never far below the first full row, which spares wide tables a long search.
    wide = [at for at in wide if at <= filled.index(widest) + 2]
    hits = [len(set(map(canonical, rows[at])).intersection(keys)) for at in wide]
    if max(hits):
        return wide[hits.index(max(hits))]
    wide = [at for at in wide if at <= filled.index(widest)]
    wordy = [at for at in wide if not any(parse_number(tidy(cell)).readings for cell in rows[at])]
    # An unnamed first column, as R and pandas write, counts towards the header's width.
    return max(wordy or wide, key=lambda at: filled[at] + (tidy(rows[at][0]) == ""))


def header_names(row: Sequence[object]) -> list[str]:
    """A header row's names, up to the last one that is not blank."""
    names = [tidy(cell) for cell in row]
    while names and not names[-1]:
        names.pop()
    return names
