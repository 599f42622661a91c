"""What ADNI measures beyond the papers' three modalities.

Tracers and assays differ in scale, so each is a source of its own, and is named in its features.
"""

import re
from collections.abc import Iterator

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.adni.download import Download
from mlslib.readers.adni.visits import Visits

Blocks = Iterator[tuple[str, pd.DataFrame]]
MERGED = ("ADNIMERGE", "TADPOLE", "Clinica", "My_Table")
_ASSAYS = {
    "UPENN": ("pT217_F", "AB42_F", "AB40_F", "NfL_Q", "GFAP_Q"),
    "C2N": ("pT217_C2N", "npT217_C2N", "AB42_C2N", "AB40_C2N"),
    "UGOT": ("PLASMAPTAU181",),
}
# Each score's own table, and its spellings.
SCORES = {
    "MMSE": ("MMSE", "MMSCORE", "MMSE"),
    "ADAS13": ("ADAS", "TOTAL13", "ADAS13"),
    "FAQ": ("FAQ", "FAQTOTAL", "FAQ"),
    "ADNI_MEM": ("UWNPSYCHSUM", "ADNI_MEM"),
    "CDRSB": ("CDR", "CDRSB"),
}
_SUVR = re.compile(r"(ctx_[lr]h_|left_|right_|summary_|meta_temporal_).*suvr")


def amyloid(download: Download) -> Blocks:
    """Centiloids, which alone compare across tracers; then each tracer's regions."""
    for visits in download.each("UCBERKELEY_AMY", dated=True):
        scans = _usable_scans(visits)
        yield "centiloids", scans.at_baseline({"centiloids": "CENTILOIDS"}, lowest=None)
        yield from _by_tracer(scans, "")
    for visits in download.each(*MERGED[:2]):
        for tracer, column in (("FBP", "AV45"), ("FBB", "FBB")):
            block = visits.at_baseline({f"composite_{tracer.lower()}": column})
            yield f"{tracer} in {visits.name}", block


def tau(download: Download) -> Blocks:
    """Each tracer's regions, without and with the correction for partial volumes."""
    for kind, suffix in (("UCBERKELEY_TAU", ""), ("UCBERKELEY_TAUPVC", "_PVC")):
        for visits in download.each(kind, dated=True):
            yield from _by_tracer(_usable_scans(visits), suffix)


def plasma(download: Download) -> Blocks:
    """Each laboratory's markers."""
    for assay, columns in _ASSAYS.items():
        for visits in download.each(assay, "My_Table", dated=True):
            yield assay, visits.at_baseline({column.lower(): column for column in columns})


def apoe(download: Download) -> Blocks:
    """How many ε2 and ε4 alleles someone has. Merged tables may count only ε4."""
    for visits in download.each("APOERES", *MERGED):
        alleles = visits.words("GENOTYPE")
        alleles = alleles.mask(alleles == "", visits.words("APGEN1") + "/" + visits.words("APGEN2"))
        is_known = alleles.str.fullmatch(r"e?[234]/e?[234]")
        column = visits.first_of("GENOTYPE") or "APGEN1"
        visits.refuse(alleles[~is_known & (alleles != "/")], column, "is no genotype such as 3/4.")
        counts = pd.DataFrame({f"e{k}": alleles.str.count(k) for k in "24"})[is_known].astype(float)
        if counts.empty and "APOE4" in visits:
            counts = visits.values({"e4": "APOE4"}, lowest=0)
        yield visits.name, visits.firsts(counts)


def score(download: Download, name: str) -> pd.Series:
    """One cognitive score at baseline, from its own table or else a merged one."""
    if name not in SCORES:
        raise InputError(f"cognition has no score {name!r}; it has {listing(SCORES)}.")
    kind, *spellings = SCORES[name]
    found = pd.Series(dtype=float)
    for visits in download.each(*MERGED[:3], kind, MERGED[3]):
        if column := visits.first_of(*spellings):
            lowest = None if name == "ADNI_MEM" else 0
            found = found.combine_first(visits.at_baseline({name: column}, lowest)[name])
    return found


def _usable_scans(visits: Visits) -> Visits:
    flag = visits.text(visits.first_of("qc_flag")).str.removesuffix(".0")
    if (failed := flag.isin(["0", "-2"])).any():
        visits.note(f"skipped {failed.sum()} scan(s) that failed quality control.")
    if n_unrated := (flag == "-1").sum():
        visits.note(f"{n_unrated} scan(s) have had no quality control, and were kept.")
    return visits.where(~failed)


def _by_tracer(visits: Visits, suffix: str) -> Blocks:
    tracers = visits.text("TRACER").str.upper()
    columns = [column for column in visits.header if _SUVR.fullmatch(column.lower())]
    for tracer in sorted(set(tracers) - {""}):
        names = {f"{column}_{tracer}{suffix}".lower(): column for column in columns}
        yield tracer + suffix, visits.where(tracers == tracer).at_baseline(names)
