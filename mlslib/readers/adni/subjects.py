"""Who the participants are: phase, site, sex, education, age and MMSE."""

from collections.abc import Iterator

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.adni import extras
from mlslib.readers.adni.download import Download
from mlslib.readers.adni.visits import BASELINE, Visits, phase_of
from mlslib.readers.tables.table import WARNING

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
                subjects[name] = (
                    subjects[name].combine_first(values) if name in subjects else values
                )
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
        ids = visits.words("PTID", "alternative_id_1", "subject_id")
        yield "site", ids.str.extract(r"^(\d{3})_s_", expand=False).groupby(visits.rid).first()
    for visits in download.each(*extras.MERGED, "PTDEMOG"):
        yield from _described(visits, download)
    yield "MMSE", extras.score(download, "MMSE")


def _described(visits: Visits, download: Download) -> Iterator[tuple[str, pd.Series]]:
    table, site = visits.table, visits.words("SITE")
    yield "site", site.str.zfill(3).mask(site == "").groupby(visits.rid).first()
    sex = visits.words(*DEMOGRAPHICS["sex"]).str[:1].map(_SEXES)
    yield "sex", sex.groupby(visits.rid).first()
    for name in ("education", "age"):
        if column := table.first_of(*DEMOGRAPHICS[name]):
            ordered = visits.values({name: column})[name][
                (visits.month != BASELINE).sort_values(kind="stable").index
            ]
            yield name, ordered.groupby(visits.rid).first()
    if table.first_of("PTDOB", "PTDOBYY"):
        # ADNI gives the month of birth at most, so a year alone counts from its middle.
        year = (
            visits.words("PTDOBYY")
            .str.replace(r"[,. ]", "", regex=True)
            .str.extract(r"(\d{4})", expand=False)
        )
        born = visits.dates("PTDOB").fillna(pd.to_datetime(year + "-07-01"))
        yield (
            "age",
            ((download.baseline_dates - born.groupby(visits.rid).first()).dt.days / 365.25).round(
                1
            ),
        )
