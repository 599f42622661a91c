"""Baseline CSF. The two assays differ tenfold, so a feature's name says which it came from."""

import pandas as pd

from mlslib.readers.adni.visits import Visits
from mlslib.readers.visits import BASELINE

_SPELLINGS = {
    "abeta42": ("ABETA42", "ABETA", "adni_abeta"),
    "tau": ("TAU", "adni_tau"),
    "ptau": ("PTAU", "adni_ptau"),
}
_IN_COMMENTS = {"abeta42": "abeta(?:42)?", "tau": "tau", "ptau": "p-?tau"}
ELECSYS_LIMITS = {"abeta42": (200, 1700), "tau": (80, 1300), "ptau": (8, 120)}


def markers(visits: Visits, ratio: bool) -> pd.DataFrame:
    """Amyloid, tau and p-tau. The header tells the assay: only AlzBio3 has raw values."""
    visits = visits.where(visits.month == BASELINE)
    found = {name: visits.first_of(*columns) for name, columns in _SPELLINGS.items()}
    values = visits.values({name: column for name, column in found.items() if column})
    is_median = visits.words("BATCH") == "median"
    if "ABETA_RAW" in visits or is_median.any():
        wanted = is_median | ~is_median.groupby(visits.rid).transform("any")
        return values[wanted].groupby(visits.rid).median().add_suffix("_alzbio3")
    comment, markers = visits.words("COMMENT"), list(values)
    if ratio and "abeta42" in values and "ABETA40" in visits:
        values["abeta42_per_40"] = values["abeta42"] / visits.values({"40": "ABETA40"})["40"]
    for name in markers:
        for sign, limit in zip("<>", ELECSYS_LIMITS[name], strict=True):
            # The newest table leaves a censored cell blank, and says so in a comment.
            censored = comment.str.contains(rf"(?<![\w-]){_IN_COMMENTS[name]} ?{sign}")
            values[name] = values[name].mask(values[name].isna() & censored, limit)
        low, high = ELECSYS_LIMITS[name]
        if n_beyond := ((values[name] < low) | (values[name] > high)).sum():
            visits.note(f"{n_beyond} extrapolated {name} value(s) set to the assay's limit.")
        values[name] = values[name].clip(low, high)
    return values.groupby(visits.rid).median().add_suffix("_elecsys")


def censored_flags(block: pd.DataFrame) -> pd.DataFrame:
    """True where an Elecsys value sits at a limit of the assay."""
    flags = {
        f"{name}_censored": block[f"{name}_elecsys"].isin(limits)
        for name, limits in ELECSYS_LIMITS.items()
        if f"{name}_elecsys" in block
    }
    return pd.DataFrame(flags, index=block.index)
