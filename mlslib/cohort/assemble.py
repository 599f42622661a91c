"""Join the blocks that a reader found into a cohort, and account for everyone left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.cohort.regions import find_regions
from mlslib.cohort.tables.limits import refuse_shape

NO_LABEL = "no diagnosis"
NO_MODALITY = "no value in any modality"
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


def assemble(parts: Parts, source: str, atlas: str | None = None, **fields: Any) -> Cohort:
    """Build the cohort. A feature is named ``<modality>_<column>``, whatever else was read."""
    everyone = parts.subjects.index.rename("subject")
    modalities = {m: [f"{m}_{column}" for column in block] for m, block in parts.blocks.items()}
    columns = [column for block in modalities.values() for column in block]
    refuse_shape(source, len(everyone), len(columns))
    y = pd.Series(np.nan if parts.y is None else parts.y, everyone, object, "diagnosis")

    reasons = pd.Series(parts.excluded, dtype=object).reindex(everyone)
    if parts.y is not None:
        reasons = reasons.mask(reasons.isna() & y.isna(), NO_LABEL)
    measured = np.zeros(len(everyone), dtype=bool)
    for block in parts.blocks.values():
        measured |= everyone.isin(block.index[~np.isnan(block.to_numpy()).all(axis=1)])
    reasons = reasons.mask(reasons.isna() & ~measured, NO_MODALITY)
    kept = everyone[reasons.isna()]
    excluded = reasons.dropna().to_dict()
    if kept.empty:
        raise InputError(" ".join([f"{source}: no subject is left.", *_exclusions(excluded)]))

    values = np.vstack([block.reindex(kept).to_numpy().T for block in parts.blocks.values()]).T
    atlas, regions = find_regions(modalities, atlas)
    return Cohort(
        X=pd.DataFrame(values, index=kept, columns=columns, copy=False),
        y=y.loc[kept] if parts.y is None else y.loc[kept].infer_objects(),
        modalities=modalities,
        subjects=parts.subjects.loc[kept].rename_axis("subject"),
        atlas=atlas,
        regions=regions,
        excluded=excluded,
        notes=tuple(dict.fromkeys(parts.notes + _exclusions(excluded))),
        **fields,
    )


def _exclusions(excluded: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for subject, reason in excluded.items():
        by_reason.setdefault(reason, []).append(subject)
    return [
        f"Excluded {len(who)} ({reason}): {listing(who, _SUBJECTS_PER_NOTE)}."
        for reason, who in by_reason.items()
    ]
