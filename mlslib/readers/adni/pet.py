"""Baseline FDG PET."""

import re

import pandas as pd

from mlslib.readers.adni.visits import Visits
from mlslib.readers.visits import BASELINE

_BERKELEY_REGIONS = (
    "angular_left", "angular_right", "cingulumpost_bilateral", "temporal_left", "temporal_right",
    "metaroi", "top50ponsvermis", "pons-vermis",
)  # fmt: skip


def banner_regions(visits: Visits) -> pd.DataFrame:
    """The Banner institute's first series of regions, such as ``HIPPL01``."""
    visits = visits.where(visits.words("MODALITY").isin(["fdg", ""]))
    columns = [name for name in visits.header if re.fullmatch(r"[A-Za-z]+_?01", name)]
    values = visits.values({visits.fold(name): name for name in sorted(columns, key=str.lower)})
    scan = pd.Series(values.index, index=values.index)
    return _nearest(visits, values.dropna(axis=1, how="all"), scan)


def berkeley_regions(visits: Visits) -> pd.DataFrame:
    """Berkeley's five regions, or in the newer table their composite over the reference."""
    visits.position("ROINAME")
    region = (visits.words("ROINAME") + "_" + visits.words("ROILAT")).str.rstrip("_")
    unknown = region[~region.isin(_BERKELEY_REGIONS)]
    visits.refuse(unknown, "ROINAME", "is not one of Berkeley's FDG regions.")
    mean = visits.values({"mean": "MEAN"})["mean"]
    scan = visits.words("UID", "LONIUID") + " " + visits.words("EXAMDATE")
    values = pd.DataFrame({name: mean.where(region == name) for name in sorted(set(region))})
    scans = _nearest(visits, values, scan)
    for reference in scans.filter(like="pons") if "metaroi" in scans else ():
        return (scans["metaroi"] / scans[reference]).to_frame("composite")
    return scans


def composite(visits: Visits) -> pd.DataFrame:
    """A merged table's single FDG value."""
    return visits.at_baseline({"composite": visits.first_of("adni_fdg") or "FDG"})


def _nearest(visits: Visits, values: pd.DataFrame, scan: pd.Series) -> pd.DataFrame:
    """Each participant's scan nearest to baseline. One scan can take several rows."""
    if values.columns.empty:
        return pd.DataFrame()
    usable = (visits.month == BASELINE) & values.notna().any(axis=1)
    rows = pd.DataFrame({"rid": visits.rid, "scan": scan})[usable]
    if rows.drop_duplicates()["rid"].duplicated().any():
        rows["date"] = visits.dates("EXAMDATE", "SCANDATE")
        start = pd.to_datetime(visits.starts().reindex(rows["rid"]).to_numpy())
        rows["distance"] = (rows["date"] - start).abs()
        rows = rows.sort_values(["distance", "date", "scan"])
    chosen = rows.index[rows["scan"] == rows.groupby("rid")["scan"].transform("first")]
    return visits.firsts(values.loc[chosen])
