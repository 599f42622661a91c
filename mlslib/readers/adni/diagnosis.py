"""Baseline diagnoses, and what became of those with MCI."""

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.adni.visits import Visits
from mlslib.readers.visits import BASELINE, CONVERTED, MILDER, SAME, SCREENING, FollowUp

NC, MCI, AD = MILDER, SAME, CONVERTED
NAMES: dict[float, str] = {NC: "NC", MCI: "MCI", AD: "AD"}
_WORDS = (
    dict.fromkeys(("cn", "nl", "nc", "smc"), NC)
    | dict.fromkeys(("mci", "emci", "lmci"), MCI)
    | dict.fromkeys(("ad", "dementia"), AD)
)
_STATE = {"1": NC, "2": MCI, "3": AD}
_CHANGE = dict.fromkeys("179", NC) | dict.fromkeys("248", MCI) | dict.fromkeys("356", AD)
# Old files use a different column in each phase.
_COLUMNS = {"DIAGNOSIS": _STATE, "DX": {}, "DXCURREN": _STATE, "DXCHANGE": _CHANGE}
_SCREENING_GROUP = ("DX_bl", "diagnosis_sc", "diagnosis_bl")


def read_diagnoses(visits: Visits, rules: FollowUp) -> pd.DataFrame:
    """The ``diagnosis`` and MCI ``outcome`` of everyone who has a baseline visit."""
    if visits.first_of(*_COLUMNS) is None:
        raise InputError(f"{visits.name} has none of the diagnosis columns {listing(_COLUMNS)}.")
    stage = pd.Series(np.nan, index=visits.rid.index)
    for column, codes in _COLUMNS.items():
        stage = stage.fillna(_stages(visits, column, codes))
    is_other = (visits.words("DXDDUE") == "2") | (visits.words("DXOTHDEM") == "1")
    if len(who := visits.rid[is_other & (stage == AD)].unique()):
        visits.note(f"{len(who)} with another dementia count as AD: {listing(who)}.")

    by_visit = stage.groupby([visits.rid, visits.month]).agg(["min", "max"])
    conflicts = by_visit["min"] < by_visit["max"]
    if conflicts.any():
        n, who = conflicts.sum(), listing(by_visit.index[conflicts].unique(0))
        visits.note(f"{n} visit(s) with conflicting diagnoses count as missing: {who}.")
    histories: dict[str, dict[float, float]] = {}
    for (rid, month), value in by_visit["min"][~conflicts].dropna().items():
        histories.setdefault(rid, {})[month] = value
    group = _stages(visits, visits.first_of(*_SCREENING_GROUP) or "DX_bl", {})
    screened = visits.firsts(group).to_dict()

    rows, moved = {}, []
    for rid in visits.rid[visits.month == BASELINE].unique():
        history = histories.get(rid, {})
        screening = history.get(SCREENING, screened[rid])
        baseline = history.get(BASELINE, screening)
        moved += [rid] * (screening in NAMES and screening != baseline)
        later = [(month, value) for month, value in history.items() if month > BASELINE]
        outcome = rules.outcome(later, ("pMCI", "sMCI")) if baseline == MCI else None
        rows[rid] = (NAMES.get(baseline), outcome)
    if moved:
        cause = "screening group differs from the baseline diagnosis, which is the one used"
        visits.note(f"for {len(moved)} subject(s) the {cause}: {listing(moved)}.")
    return pd.DataFrame(list(rows.values()), list(rows), ["diagnosis", "outcome"])


def _stages(visits: Visits, column: str, codes: dict[str, int]) -> pd.Series:
    """A diagnosis column as stages. A transition such as "MCI to Dementia" is its last state."""
    words = visits.words(column)
    stages = words.str.replace(".* to ", "", regex=True).map(_WORDS | codes).astype(float)
    unknown = words[stages.isna() & (words != "")]
    visits.refuse(unknown, column, "is not a diagnosis that ADNI uses.")
    return stages
