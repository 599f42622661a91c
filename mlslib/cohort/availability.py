"""Who has which modality, and the two ways of grouping subjects by it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mlslib._common import Array

# Up to this many modalities every subset gets a group: seven for MRI, PET and CSF.
_ALL_SUBSETS_UP_TO = 3
_MOST_PATTERNS = 8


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
