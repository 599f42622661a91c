"""Join the blocks that a reader found into a cohort, and account for everyone left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.readers.regions import find_regions
from mlslib.readers.tables.limits import refuse_shape

KNOWN_DIAGNOSIS = "known_diagnosis"  # in ``subjects``, when labels are not asked for
NO_LABEL = "no diagnosis"
NO_MODALITY = "no value in any modality"
# pandas is slow on many separate columns, but from this many rows copying them is slower still.
LONG = 10_000
_SUBJECTS_PER_NOTE = 20


@dataclass
class Parts:
    """What a reader found. Everything is indexed by subject.

    ``subjects`` lists everyone who was seen, ``y`` is None when labels are not wanted, and
    ``excluded`` holds the exclusions that the reader has already decided.
    """

    subjects: pd.DataFrame
    y: pd.Series | None
    blocks: dict[str, pd.DataFrame]
    excluded: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def settle(parts: Parts, source: str) -> Parts:
    """Exclude the subjects who have no label or no modality, and note every exclusion."""
    everyone = parts.subjects.index
    reasons = pd.Series(parts.excluded, dtype=object).reindex(everyone)
    if parts.y is not None:
        reasons = reasons.mask(reasons.isna() & parts.y.reindex(everyone).isna(), NO_LABEL)
    measured = np.zeros(len(everyone), dtype=bool)
    for block in parts.blocks.values():
        has_values = np.append(block.notna().any(axis=1), False)  # the last is for those absent
        measured |= has_values[block.index.get_indexer(everyone)]
    reasons = reasons.mask(reasons.isna() & ~measured, NO_MODALITY)
    subjects = parts.subjects[reasons.isna()]
    excluded = reasons.dropna().to_dict()
    excluded |= {who: why for who, why in parts.excluded.items() if who not in everyone}
    if not len(subjects):
        raise InputError(" ".join([f"{source}: no subject is left.", *_exclusions(excluded)]))
    y = None if parts.y is None else parts.y.reindex(subjects.index).astype(str)
    return Parts(subjects, y, parts.blocks, excluded, parts.notes + _exclusions(excluded))


def assemble(parts: Parts, source: str, atlas: str | None = None, **fields: Any) -> Cohort:
    """Build the cohort. A feature is named ``<modality>_<column>``, whatever else was read."""
    index = parts.subjects.index
    modalities = {m: [f"{m}_{column}" for column in block] for m, block in parts.blocks.items()}
    columns = [column for block in modalities.values() for column in block]
    refuse_shape(source, len(index), len(columns))
    atlas, regions = find_regions(modalities, atlas)
    values, index = _gather(parts.blocks, index, len(columns)), index.astype(str).rename("subject")
    return Cohort(
        X=pd.DataFrame(values, index, columns, copy=False),
        y=unlabelled(index) if parts.y is None else parts.y.set_axis(index).rename("diagnosis"),
        modalities=modalities,
        subjects=parts.subjects.set_axis(index),
        atlas=atlas,
        regions=regions,
        excluded=parts.excluded,
        notes=tuple(dict.fromkeys(parts.notes)),
        **fields,
    )


def unlabelled(subjects: pd.Index) -> pd.Series:
    """The ``y`` of subjects whose diagnosis is not known."""
    return pd.Series(np.nan, subjects, object, "diagnosis")


def _gather(blocks: Mapping[str, pd.DataFrame], subjects: pd.Index, n_columns: int) -> Array:
    """Copy each value once, straight to its subject's row: large tables are bound by memory."""
    # NumPy would ask for huge pages, which virtual machines are slow to hand out.
    values = np.frombuffer(bytearray(8 * n_columns * len(subjects))).reshape(n_columns, -1)
    targets = iter(values)
    for block in blocks.values():
        rows = block.index.get_indexer(subjects)
        absent = np.flatnonzero(rows < 0)
        own = block.to_numpy().T if len(block) < LONG else (c.to_numpy() for _, c in block.items())
        for column, target in zip(own, targets, strict=False):
            if len(column):
                column.take(rows, out=target, mode="clip")
            target[absent] = np.nan
    return values.T


def _exclusions(excluded: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for subject, reason in excluded.items():
        by_reason.setdefault(reason, []).append(subject)
    return [
        f"Excluded {len(who)} ({reason}): {listing(who, _SUBJECTS_PER_NOTE)}."
        for reason, who in by_reason.items()
    ]
