"""Baseline diagnoses, and what became of those with MCI."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.adni.options import AdniOptions
from mlslib.readers.adni.visits import BASELINE, SCREENING, Visits

TABLES = ["DXSUM", "ADNIMERGE", "TADPOLE", "Clinica"]
NC, MCI, AD = range(3)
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
_SCREENING_GROUP = ("DX_bl", "DX.bl", "diagnosis_sc", "diagnosis_bl")


def read_diagnoses(visits: Visits, options: AdniOptions) -> pd.DataFrame:
    """The ``diagnosis`` and MCI ``outcome`` of everyone who has a baseline visit."""
    table = visits.table
    if table.first_of(*_COLUMNS) is None:
        raise InputError(f"{table.name} has none of the diagnosis columns {listing(_COLUMNS)}.")
    stage = pd.Series(np.nan, index=visits.rid.index)
    for column, codes in _COLUMNS.items():
        stage = stage.fillna(_stages(visits, column, codes))
    _report_other_dementia(visits, stage)

    by_visit = stage.groupby([visits.rid, visits.month]).agg(["min", "max"])
    conflicts = by_visit["min"] < by_visit["max"]
    if conflicts.any():
        who = listing(by_visit.index[conflicts].get_level_values(0).unique())
        table.note(
            f"{conflicts.sum()} visit(s) with conflicting diagnoses count as missing: {who}."
        )
    histories: dict[str, dict[float, float]] = {}
    for (rid, month), value in by_visit["min"][~conflicts].dropna().items():
        histories.setdefault(rid, {})[month] = value
    group = _stages(visits, table.first_of(*_SCREENING_GROUP) or "DX_bl", {})
    screened = group.groupby(visits.rid).first().to_dict()

    rows = {}
    for rid in visits.rid[visits.month == BASELINE].unique():
        history = histories.get(rid, {})
        baseline = history.get(BASELINE, history.get(SCREENING, screened[rid]))
        later = [(month, value) for month, value in history.items() if month > BASELINE]
        rows[rid] = (NAMES.get(baseline), outcome(later, options) if baseline == MCI else None)
    return pd.DataFrame(list(rows.values()), list(rows), ["diagnosis", "outcome"])


def outcome(later: Sequence[tuple[float, float]], options: AdniOptions) -> str:
    """What became of baseline MCI, given the month and stage of each later diagnosis."""
    cap = np.inf if options.max_follow_up is None else options.max_follow_up
    seen = sorted(visit for visit in later if visit[0] <= cap)
    if any(after < before for before, after in pairwise([MCI, *(stage for _, stage in seen)])):
        return "reverter"
    if dementia := [month for month, stage in seen if stage == AD]:
        return "pMCI" if dementia[0] <= options.conversion_window else "late converter"
    return "sMCI" if seen and seen[-1][0] >= options.min_follow_up else "undetermined"


def _stages(visits: Visits, column: str, codes: dict[str, int]) -> pd.Series:
    """A diagnosis column as stages. A transition such as "MCI to Dementia" is its last state."""
    words = visits.words(column)
    known = _WORDS | codes
    meant = {w: known.get(w.rpartition(" to ")[2]) for w in words.unique() if w}
    for word, stage in meant.items():
        if stage is None:
            cause = f"{word!r} is not a diagnosis that ADNI uses."
            raise visits.table.error(words.eq(word).idxmax(), column, cause)
    return words.map(meant).astype(float)


def _report_other_dementia(visits: Visits, stage: pd.Series) -> None:
    other = (stage == AD) & ((visits.words("DXDDUE") == "2") | (visits.words("DXOTHDEM") == "1"))
    if other.any():
        who = visits.rid[other].unique()
        visits.table.note(f"{len(who)} with another dementia count as AD: {listing(who)}.")
