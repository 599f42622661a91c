"""Check a mapping of modalities against a table, and turn it into column positions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from mlslib._common import Array, InputError, listing

Modalities: TypeAlias = Mapping[str, Any] | None


def column_positions(
    modalities: Modalities, n_columns: int, names: Sequence[Any] | None = None
) -> dict[str, Array]:
    """Map each modality to the positions of its columns. ``None`` is one modality, ``all``."""
    if modalities is None:
        return {"all": np.arange(n_columns)}
    if not isinstance(modalities, Mapping) or not modalities:
        raise InputError(
            "modalities must map each modality's name to its columns, such as "
            "{'mri': ['hippocampus', 'amygdala'], 'csf': ['tau']}, or be None."
        )
    lookup = {} if names is None else {name: at for at, name in enumerate(names)}
    positions = {
        modality: _locate(modality, columns, n_columns, lookup)
        for modality, columns in modalities.items()
    }
    _refuse_overlap(positions, names)
    return positions


def refuse_infinite(X: Array, rows: Sequence[Any] | None, columns: Sequence[Any] | None) -> None:
    """Raise an error that names the first infinite cell, if there is one."""
    infinite = np.isinf(X)
    if infinite.any():
        row, column = (int(at) for at in np.argwhere(infinite)[0])
        raise InputError(
            f"X has {infinite.sum()} infinite value(s), the first in row "
            f"{listing([row if rows is None else rows[row]])}, column "
            f"{listing([column if columns is None else columns[column]])}. "
            "Use NaN for a missing value."
        )


def _locate(modality: str, columns: Any, n_columns: int, lookup: Mapping[Any, int]) -> Array:
    if isinstance(columns, slice):
        columns = range(n_columns)[columns]
    elif isinstance(columns, str) or not isinstance(columns, Iterable):
        columns = [columns]
    columns = list(columns)
    if not columns:
        raise InputError(f"Modality {modality!r} has no columns.")
    found = [_position(column, n_columns, lookup) for column in columns]
    if twofold := [
        c for c, at in zip(columns, found, strict=True) if _is_other_name(c, at, lookup)
    ]:
        raise InputError(
            f"In modality {modality!r}, {listing(twofold)} could be a column's name or its "
            "position, and the two differ. Give X text for column names, or pass an array."
        )
    unknown = [column for column, at in zip(columns, found, strict=True) if at is None]
    if unknown:
        hint = "" if lookup else f" X has no column names, so use positions 0 to {n_columns - 1}."
        raise InputError(f"Modality {modality!r} has unknown columns: {listing(unknown)}.{hint}")
    return np.array(found)


def _position(column: Any, n_columns: int, lookup: Mapping[Any, int]) -> int | None:
    if isinstance(column, str):
        return lookup.get(column)
    is_position = isinstance(column, Integral) and not isinstance(column, bool)
    return int(column) if is_position and 0 <= int(column) < n_columns else None


def _is_other_name(column: Any, position: int | None, lookup: Mapping[Any, int]) -> bool:
    return isinstance(column, Integral) and lookup.get(column, position) != position


def _refuse_overlap(positions: Mapping[str, Array], names: Sequence[str] | None) -> None:
    uses = Counter(np.concatenate(list(positions.values())).tolist())
    repeated = [at for at, count in uses.items() if count > 1]
    if repeated:
        owners = [name for name, columns in positions.items() if np.isin(repeated, columns).any()]
        shown = repeated if names is None else [names[at] for at in repeated]
        raise InputError(
            f"Modalities overlap: {listing(shown)} listed more than once, in {listing(owners)}. "
            "A column belongs to one modality."
        )
