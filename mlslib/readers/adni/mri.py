"""Baseline MRI: regional volumes divided by intracranial volume."""

import pandas as pd

from mlslib.cohort.adni.codes import COLUMNS, ICV, LEFT
from mlslib.readers.adni.visits import Visits, phase_of
from mlslib.readers.study.exports import possible_icv
from mlslib.readers.visits import BASELINE, SCREENING

# The left numbers that a failed regional rating spoils, with their right partners.
REGIONAL_QC = {
    "TEMPQC": (26, 32, 40, 58, 60),
    "FRONTQC": (15, 25, 39, 51, 55, 56),
    "PARQC": (31, 43, 49, 57, 59),
    "INSULAQC": (129,),
    "OCCQC": (23, 35, 38, 48),
    "BGQC": (16, 42, 53),
    "HIPPOQC": (12, 24, 26, 29, 44),
}
_SUMMARY = ("ventricles", "hippocampus", "wholebrain", "entorhinal", "fusiform", "midtemp")
# The largest Desikan region fills under 2% of a skull.
_LARGEST_SHARE = 0.04


def regional_volumes(visits: Visits) -> pd.DataFrame:
    """The 82 Desikan volumes from each participant's best baseline scan."""
    visits = visits.where(visits.month.isin([BASELINE, SCREENING]))
    failed = visits.words("OVERALLQC").isin(["fail", "hippocampus only"])
    if failed.any():
        visits.note(f"skipped {failed.sum()} baseline scan(s) that failed quality control.")
    visits = visits.where(~failed)
    volumes = _per_icv(visits, COLUMNS, ICV, _LARGEST_SHARE)
    spoilt = pd.Series(False, index=volumes.index)
    for rating, numbers in REGIONAL_QC.items():
        rows = visits.words(rating) == "fail"
        names = [name for name, left in LEFT.items() if left in numbers]
        volumes.loc[rows, [f"{n}_{side}_volume_per_icv" for n in names for side in "LR"]] = None
        spoilt |= rows
    if spoilt.any():
        visits.note(f"failed regions in {spoilt.sum()} baseline scan(s) became gaps.")
    best = _best_scans(visits, volumes.notna().any(axis=1))
    is_unrated = visits.words("STATUS") == "partial"
    if n_unrated := is_unrated[best].sum():
        cause = "have had no quality control (STATUS is partial), and were kept"
        visits.note(f"{n_unrated} of {len(best)} baseline scan(s) {cause}.")
    return volumes.loc[best].set_axis(visits.rid[best])


def summary_volumes(visits: Visits) -> pd.DataFrame:
    """A merged table's six volumes, each the sum of left and right."""
    visits, first_of = visits.where(visits.month == BASELINE), visits.first_of
    found = {n: first_of(n, f"adni_{n.removeprefix('whole')}_vol") for n in _SUMMARY}
    if not (columns := {name: column for name, column in found.items() if column}):
        return pd.DataFrame()
    return visits.firsts(_per_icv(visits, columns, first_of("adni_icv") or "ICV", 1))


def _per_icv(visits: Visits, columns: dict[str, str], icv_column: str, most: float) -> pd.DataFrame:
    volumes = visits.values(columns)
    icv = visits.values({"icv": icv_column})["icv"]
    icv[:] = possible_icv(icv.to_numpy(), visits)
    if n_lost := (icv.isna() & volumes.notna().any(axis=1)).sum():
        visits.note(f"skipped {n_lost} baseline scan(s) without an intracranial volume.")
    shares = volumes.div(icv, axis=0).add_suffix("_volume_per_icv")
    if n_wrong := (shares > most).to_numpy().sum():
        visits.note(f"{n_wrong} volume(s) too large for the skull became gaps.", warn=True)
    return shares.mask(shares > most)


def _best_scans(visits: Visits, usable: pd.Series) -> pd.Index:
    """The row of each participant's preferred scan. Every criterion sorts the best first."""
    strength = visits.words("FIELD_STRENGTH", "FLDSTRENG").str.replace(",", ".")
    ranks = pd.DataFrame(
        {
            "rid": visits.rid,
            "field": (visits.rid.map(phase_of) == "ADNI1") & ~strength.str.startswith("1.5"),
            "rating": visits.words("OVERALLQC").map({"pass": 0, "partial": 1}).fillna(2),
            "visit": -visits.month,
            "accelerated": visits.words("IMAGETYPE").str.startswith("accelerated"),
        }
    )[usable]
    if ranks.duplicated().any():
        ranks["run"] = visits.dates("RUNDATE").rank(ascending=False)
        ranks["image"] = -pd.to_numeric(visits.words("IMAGEUID").str.lstrip("i"), errors="coerce")
    return ranks.sort_values(list(ranks.columns)).drop_duplicates("rid").index
