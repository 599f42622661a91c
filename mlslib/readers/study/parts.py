"""Split one wide table into modalities, by its names and by what goes missing together."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np

from mlslib._common import InputError
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.table import Table

# The first modality plays MRI's part, and the second PET's.
MODALITY_WORDS = ("mri", "t1", "pet", "fdg", "csf", "blood", "plasma", "eeg", "dti", "cog")
_PREFIX = re.compile(r"[^\W\d_][^\W_]*[_.: -](?=.)")
_SIDES = ("left", "right", "lh", "rh", "l", "r")
_MOST_PARTS = 8


def divide(
    table: Table, columns: list[str], is_alone: bool, has_labels: bool
) -> tuple[dict[str, list[str]], list[list[str]]]:
    """The columns under each prefix, and the other sets of columns that share their gaps.

    Beside other tables, only the names of modalities divide a table.
    """
    parts = _by_prefix(columns, any_word=False)
    if not is_alone:
        return parts, []
    rest = [c for c in columns if not canonical(c).startswith(tuple(parts))]
    # Some tables mark their clinical columns with a sign, as in "_age".
    marked = [column for column in rest if not column[0].isalnum()]
    blocks = _by_gaps(table, marked if 0 < 2 * len(marked) < len(rest) else rest)
    blocks = [block for block in blocks if len(block) < len(columns)]
    # Other prefixes count only if no set of shared gaps cuts across them.
    words = _by_prefix(columns, any_word=has_labels)
    if words and all(any(set(block) == set(own) for own in words.values()) for block in blocks):
        return words, []
    return parts, blocks


def _by_prefix(columns: list[str], any_word: bool) -> dict[str, list[str]]:
    """The columns under each start such as ``mri_``, if those divide the table."""
    starts = {c: match[0] for c in columns if (match := _PREFIX.match(canonical(c)))}
    counts = Counter(starts.values())
    known = [start for start in counts if start[:-1] in MODALITY_WORDS]
    shared = [s for s in counts if any_word and counts[s] > 1 and s[:-1] not in _SIDES]
    chosen = list(dict.fromkeys(known + shared))
    if not known and 2 * sum(counts[start] for start in shared) < len(columns):
        return {}
    parts = {start: [c for c in starts if starts[c] == start] for start in chosen}
    return parts if 2 <= len(parts) <= _MOST_PARTS else {}


def _by_gaps(table: Table, columns: list[str]) -> list[list[str]]:
    """The sets of columns that the same subjects lack, as they would lack a scan.

    There are none when the gaps are scattered, as among proteins that are often undetected.
    """
    gaps = {}
    for column in columns:
        lacks = (table.text(at := table.matching([column])[0]) == "").to_numpy()
        with suppress(InputError):
            lacks = np.isnan(table.numbers(at))
        if max(2, 0.05 * len(lacks)) <= lacks.sum() < len(lacks):
            gaps[column] = lacks
    copies = Counter(lacks.tobytes() for lacks in gaps.values())
    blocks: list[list[str]] = []
    for column in sorted(gaps, key=lambda c: (-copies[gaps[c].tobytes()], gaps[c].sum())):
        # Columns with stray gaps of their own agree less well than those of two clean blocks.
        least = 0.95 if copies[gaps[column].tobytes()] > 1 else 0.7
        likeness = [np.corrcoef(gaps[column], gaps[block[0]])[0, 1] for block in blocks]
        if max(likeness, default=0) >= least:
            blocks[int(np.argmax(likeness))].append(column)
        elif len(blocks) < 4 * _MOST_PARTS:
            blocks.append([column])
        else:
            return []
    lone = [block for block in blocks if len(block) == 1 and gaps[block[0]].mean() >= 0.2]
    blocks = [block for block in blocks if len(block) > 1 or (block in lone and len(lone) <= 2)]
    return [sorted(block, key=columns.index) for block in blocks] * (len(blocks) <= _MOST_PARTS)
