"""Bring tables of other shapes to one row for each subject and one column for each measure."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.study.names import is_id, is_measure, is_redcap, is_value, is_visit
from mlslib.readers.study.spec import Values, listed
from mlslib.readers.tables.cells import keyword, shape
from mlslib.readers.tables.limits import refuse_shape
from mlslib.readers.tables.read import without_footer
from mlslib.readers.tables.table import Table
from mlslib.readers.visits import month_of


def kept_rows(table: Table, keep: dict[str, Values], must_match: bool) -> pd.Series:
    """True where each named column has one of its values."""
    kept = pd.Series(True, table.cells.index)
    for column, wanted in keep.items():
        if must_match or column in table:
            texts = table.text(column)
            has = texts.map(keyword).isin(list(map(keyword, listed(wanted))))
            if must_match and not has.any():
                raise InputError(
                    f"{table.name}: no row has {listing(listed(wanted))} in {column!r}, so keep "
                    f"leaves nothing. It has {listing(texts.unique(), 10)}."
                )
            kept &= has
    return kept


def transposed(table: Table, names: str | None = None, id_name: str = "") -> Table:
    """Turn a table whose rows are features, named by default in its first column of text."""
    texts = (k for k in range(len(table.header)) if {*table.text(k).head(9).map(shape)} - {"0", ""})
    at = table.position(names) if names else next(texts, 0)
    table = without_footer(table, at)
    subjects = [k for k, who in enumerate(table.header) if k != at and who and table.has_numbers(k)]
    cells = table.cells[subjects].T.infer_objects()
    cells.insert(0, -1, [table.header[k] for k in subjects])
    turned = table.with_cells([id_name, *table.text(at)], cells.set_axis(cells.index + 1))
    return replace(turned, name=f"{table.name} (transposed)")


def widened(table: Table, keys: Sequence[int], names: str, values: str) -> Table:
    """Spread a long table's values under their names. The columns ``keys`` stay as they are."""
    texts = pd.DataFrame({at: table.text(at) for at in keys})
    rows, named = texts.groupby(list(keys), sort=False).ngroup().to_numpy(), table.text(names)
    columns, _ = pd.factorize(named.map({name: keyword(name) for name in named.unique()}))
    header = list(named.groupby(columns).first())
    refuse_shape(table.name, rows.max(initial=0) + 1, len(header))
    if (twice := pd.Series(rows * len(header) + columns, named.index).duplicated()).any():
        cause = (
            f"{named[twice.idxmax()]!r} is given twice for {texts[keys[0]][twice.idxmax()]!r}. "
            'Name the column of visits with visit = "...", or choose rows with keep.'
        )
        raise table.error(twice.idxmax(), names, cause)
    cells = table.cells[table.position(values)]
    first = table.cells[list(keys)][~pd.Index(rows).duplicated()]
    kind = float if cells.dtype.kind in "fiu" else object
    grid = np.full((len(first), len(header)), np.nan, kind)
    grid[rows, columns] = cells.to_numpy()
    wide = pd.concat([first, pd.DataFrame(grid, first.index)], axis=1)
    return table.with_cells([*(table.header[at] for at in keys), *header], wide)


def refuse_mixed_units(table: Table, names: str, values: str) -> None:
    """Refuse a long table that gives one measure in two units."""
    named = table.text(names)
    units = table.text(table.first_of("unit", "units")).str.lower().replace("", None)
    first = units.groupby(named.str.lower()).transform("first")
    mixed = named[units.notna() & (units != first)]
    table.refuse(mixed, values, "has another unit above. Convert the values to one unit.")


def long_columns(table: Table, rows: pd.Index) -> tuple[str, str] | None:
    """The columns of names and values, if the repeats in ``rows`` look like a long table's."""
    numeric = [table.header[at] for at in table.plain]
    named = list(filter(is_measure, table.header))
    is_long = named and any(map(is_value, table.header))
    # Under another name, the text must not be visits, and there must be few numbers to spread.
    texts = [c for c in table.header if c not in numeric and (is_long or len(numeric) <= 2)]
    for names in named + texts if len(set(table.header)) == len(table.header) else ():
        values = [c for c in table.header if c != names and table.has_numbers(c)]
        levels = table.text(names)
        is_unique = not pd.MultiIndex.from_arrays([rows, levels]).has_duplicates
        are_visits = is_visit(names) or levels.map(month_of).notna().any()
        if values and is_unique and 2 * levels.nunique() <= len(rows) and not are_visits:
            return names, next(filter(is_value, values), values[-1])
    return None


def is_form_status(table: Table, at: int) -> bool:
    """Whether a column is REDCap's 0, 1 or 2 for how complete a form is."""
    is_named = table.header[at].lower().endswith(("_complete", " complete"))
    return is_named and {*table.text(at)} <= {"", "0", "1", "2"}


def without_blank_forms(table: Table, roles: Collection[str]) -> Table:
    """Blank the zeros that REDCap writes for a form that nobody filled in.

    A form's columns end in ``<form>_complete``, and its tick boxes are named ``<field>___<n>``.
    Some programs turn those underscores into one space.
    """
    names, cells = list(map(str.lower, table.header)), table.cells
    ends = [at for at in range(len(names)) if is_form_status(table, at)]
    box = re.compile(r" \d+$" if any(" " in names[at] for at in ends) else r"___\d+$")
    boxes = {*ends, *(at for at, name in enumerate(names) if box.search(name))}
    is_key = [not boxes or n in roles or is_id(n) or is_redcap(n) for n in names]
    forms = [range(start + 1, end + 1) for start, end in pairwise([0, *ends])]
    for form in forms if len(ends) > 1 else [range(len(names))]:
        own = [at for at in form if not is_key[at] and table.has_numbers(at)]
        if (zeros := sorted(boxes.intersection(own))) and (ends or zeros != own):
            blanks = [table.text(at, {"0"} if at in boxes else ()) == "" for at in own]
            is_blank = pd.concat(blanks, axis=1).all(axis=1)
            cells = cells.copy(deep=False)
            cells[zeros] = cells[zeros].mask(is_blank, axis=0)
    return replace(table, cells=cells) if boxes else table
