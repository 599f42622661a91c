"""Who the participants are: phase, site, sex, education, age and MMSE."""

from collections.abc import Iterator

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import WARNING
from mlslib.readers.adni import extras
from mlslib.readers.adni.download import Download
from mlslib.readers.adni.visits import BASELINE, PTID_COLUMNS, Visits, phase_of

DEMOGRAPHICS = {
    "sex": ("PTGENDER", "sex"),
    "education": ("PTEDUCAT", "education_level"),
    "age": ("AGE", "age_bl", "entry_age"),
    "MMSE": ("MMSCORE", "mmse_bl"),
}
_SEXES = {"f": "female", "m": "male", "2": "female", "1": "male"}


def participants(download: Download) -> pd.DataFrame:
    """Everyone in the tables that were read. Each table fills what those before it lack."""
    tables = [*download.each(*extras.MERGED[:3]), *download.opened()]
    rids = sorted({rid for visits in tables for rid in visits.rid.unique()}, key=int)
    subjects = pd.DataFrame({"phase": list(map(phase_of, rids))}, pd.Index(rids, dtype=str))
    try:
        for name, values in _descriptions(download):
            values = values.reindex(subjects.index)
            if values.notna().any():
                subjects[name] = subjects.get(name, values).combine_first(values)
    except InputError as error:
        download.notes.append(f"{WARNING}Some demographics could not be read. {error}")
    return subjects


def own_name(column: str, subjects: pd.DataFrame, required: bool) -> str:
    """The column of ``subjects`` that a study file means, in our spelling or in ADNI's."""
    for name in subjects:
        if column.lower() in map(str.lower, (name, *DEMOGRAPHICS.get(name, ()))):
            return str(name)
    if required:
        raise InputError(
            f"[subjects] names {column!r}, but this download gives {listing(subjects, 20)}. "
            "Add PTDEMOG for demographics, or name a table with file."
        )
    return column


def _descriptions(download: Download) -> Iterator[tuple[str, pd.Series]]:
    for visits in download.opened():
        yield "site", visits.firsts(visits.words(*PTID_COLUMNS).str.extract(r"^(\d{3})_s_")[0])
    for visits in download.each(*extras.MERGED, "PTDEMOG"):
        yield from _described(visits)
    yield "MMSE", extras.score(download, "MMSE")


def _described(visits: Visits) -> Iterator[tuple[str, pd.Series]]:
    site = visits.words("SITE")
    yield "site", visits.firsts(site.str.zfill(3).mask(site == ""))
    yield "sex", visits.firsts(visits.words(*DEMOGRAPHICS["sex"]).str[:1].map(_SEXES))
    baseline_first = (visits.month != BASELINE).sort_values(kind="stable").index
    for name in ("education", "age"):
        if column := visits.first_of(*DEMOGRAPHICS[name]):
            yield name, visits.firsts(visits.values({name: column}).loc[baseline_first, name])
    if visits.first_of("PTDOB", "PTDOBYY"):
        # ADNI gives the month of birth at most, so a year alone counts from its middle.
        digits = visits.words("PTDOBYY").str.replace(r"[,. ]", "", regex=True)
        middle = pd.to_datetime(digits.str.extract(r"(\d{4})")[0] + "-07-01")
        born = visits.firsts(visits.dates("PTDOB").fillna(middle))
        yield "age", ((visits.starts() - born).dt.days / 365.25).round(1)
