"""Which columns form a modality, who has which, and folds that balance that."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, Split, listing

Modalities: TypeAlias = Mapping[str, Any] | None
# Up to this many modalities every subset gets a group: seven for MRI, PET and CSF.
_ALL_SUBSETS_UP_TO = 3
_MOST_PATTERNS = 8
_INTEGERS = (int, np.integer)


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
    pairs = list(zip(columns, found, strict=True))
    if twofold := [c for c, at in pairs if isinstance(c, _INTEGERS) and lookup.get(c, at) != at]:
        raise InputError(
            f"In modality {modality!r}, {listing(twofold)} could be a column's name or its "
            "position, and the two differ. Give X text for column names, or pass an array."
        )
    if unknown := [column for column, at in pairs if at is None]:
        hint = "" if lookup else f" X has no column names, so use positions 0 to {n_columns - 1}."
        raise InputError(f"Modality {modality!r} has unknown columns: {listing(unknown)}.{hint}")
    return np.array(found)


def _position(column: Any, n_columns: int, lookup: Mapping[Any, int]) -> int | None:
    if isinstance(column, str):
        return lookup.get(column)
    is_position = isinstance(column, _INTEGERS) and not isinstance(column, bool)
    return int(column) if is_position and 0 <= int(column) < n_columns else None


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


@dataclass(frozen=True)
class Group:
    """The row numbers of the subjects in a group, and the modalities that define it."""

    modalities: tuple[int, ...]
    members: Array


def observed_modalities(missing: Array, positions: Iterable[Array]) -> Array:
    """Subjects × modalities: true unless every cell of the modality is missing."""
    return np.column_stack([~missing[:, columns].all(axis=1) for columns in positions])


def pattern_codes(observed: Array) -> Array:
    """Number the distinct availability patterns, from the sparsest to the fullest."""
    codes = np.zeros(len(observed), dtype=np.intp)
    for column in observed.T:
        codes = np.unique(2 * codes + column, return_inverse=True)[1]
    return codes


def exact_groups(observed: Array) -> list[Group]:
    """One group for each pattern that occurs. Each subject is in exactly one."""
    codes = pattern_codes(observed)
    members = [np.flatnonzero(codes == code) for code in np.unique(codes)[::-1]]
    return [Group(tuple(np.flatnonzero(observed[rows[0]]).tolist()), rows) for rows in members]


def pattern_name(names: Sequence[str], modalities: Iterable[int]) -> str:
    """A set of modalities as one text, such as ``mri + csf``."""
    return " + ".join(names[m] for m in modalities)


def pattern_names(availability: pd.DataFrame) -> Array:
    """``pattern_name`` for each row of a table of subjects × modalities."""
    names = np.empty(len(availability), dtype=object)
    for group in exact_groups(availability.to_numpy()):
        names[group.members] = pattern_name(list(availability.columns), group.modalities)
    return names


def having(observed: Array, modalities: Iterable[int]) -> Array:
    """The row numbers of the subjects who have at least these modalities."""
    return np.flatnonzero(observed[:, list(modalities)].all(axis=1))


def overlapping_groups(observed: Array) -> list[Group]:
    """Groups of everyone who has *at least* a set of modalities, largest sets first.

    Up to three modalities, every non-empty set counts. Beyond that the sets are each single
    modality, so that nobody is left out, and the eight commonest patterns of several.
    """
    everything = range(observed.shape[1])
    if len(everything) <= _ALL_SUBSETS_UP_TO:
        sets = [chosen for size in everything for chosen in combinations(everything, size + 1)]
    else:
        common = sorted(exact_groups(observed), key=lambda group: -len(group.members))
        several = [group.modalities for group in common if len(group.modalities) > 1]
        sets = several[:_MOST_PATTERNS] + [(m,) for m in everything]
    sets.sort(key=lambda chosen: (-len(chosen), chosen))
    groups = [Group(chosen, having(observed, chosen)) for chosen in sets]
    return [group for group in groups if len(group.members)]


def balanced_folds(
    y: Array, observed: Array, n_folds: int, seed: int | None, groups: Array | None = None
) -> list[Split]:
    """Deal subjects to folds in order of class and then pattern, at random within each.

    Rows that share a value in ``groups`` are one subject, and stay together.
    """
    subject, label, pattern = _subjects(y, observed, groups)
    shuffle = np.random.default_rng(seed).permutation(len(label))
    order = np.lexsort((shuffle, np.bincount(subject), pattern, label))
    fold = np.argsort(order)[subject] % n_folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def most_folds(y: Array, observed: Array, groups: Array | None = None) -> int:
    """The largest number of folds for which every test fold has every class."""
    label = _subjects(y, observed, groups)[1]
    return int(np.bincount(label, minlength=len(np.unique(y))).min())


def _subjects(y: Array, observed: Array, groups: Array | None) -> tuple[Array, Array, Array]:
    """Each row's subject, and each subject's class and pattern."""
    label = np.unique(y, return_inverse=True)[1]
    pattern = pattern_codes(observed)
    if groups is None:
        return np.arange(len(y)), label, pattern
    subject = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    # A subject whose diagnosis changes counts towards the rarer class, which most needs spreading.
    by_rarity = np.argsort(np.bincount(label)[label], kind="stable")
    first = by_rarity[np.unique(subject[by_rarity], return_index=True)[1]]
    return subject, label[first], pattern[first]
