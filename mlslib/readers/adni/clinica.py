"""The regional means in Clinica's merged table."""

import re

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.adni.visits import Visits
from mlslib.readers.visits import BASELINE

_FEATURE = re.compile(r"(.*_atlas-aal2(?:_.*)?)_roi-(.+?)_*(?:_intensity)?")
_FREESURFER = re.compile(r"t1-freesurfer_atlas-desikan_roi-(.+_thickness)")
_NOT_CEREBRAL = ("background", "cerebel", "vermis")
_N_CEREBRAL = 94


def aal2_regions(visits: Visits, pipeline: str) -> pd.DataFrame:
    """The 94 cerebral regions from ``t1-volume``, or from ``pet-volume`` with FDG."""
    runs: dict[str, dict[str, str]] = {}
    for column in visits.header:
        match = _FEATURE.fullmatch(column.lower())
        if match and match[1].startswith(pipeline) and _is_cerebral(match[2]):
            runs.setdefault(match[1], {})[match[2]] = column
    names = [run for run in runs if "_trc-" not in run or "fdg" in run]
    names = [run for run in names if "_pvc" not in run] or names
    if len(names) > 1:
        raise InputError(
            f"{visits.name} has several runs of {pipeline}: {listing(names)}. "
            "Merge the table again with one group."
        )
    visits = visits.where(visits.month == BASELINE)
    return visits.firsts(visits.values(runs[names[0]] if names else {}))


def freesurfer_regions(visits: Visits) -> pd.DataFrame:
    """The Desikan thicknesses from ``t1-freesurfer``."""
    found = map(_FREESURFER.fullmatch, map(str.lower, visits.header))
    return visits.at_baseline({match[1]: match[0] for match in found if match})


def _is_cerebral(region: str) -> bool:
    """Older releases number the regions."""
    if region.isdecimal():
        return 1 <= int(region) <= _N_CEREBRAL
    return not region.startswith(_NOT_CEREBRAL)
