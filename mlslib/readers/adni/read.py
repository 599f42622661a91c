"""Read an ADNI download: choose among its tables, and account for every participant."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import PROGRESSION
from mlslib.readers.adni import clinica, csf, diagnosis, mri, pet
from mlslib.readers.adni.download import Download, appended
from mlslib.readers.adni.options import AdniOptions
from mlslib.readers.adni.visits import BASELINE, Visits, chosen_phases, phase_of
from mlslib.readers.assemble import KNOWN_DIAGNOSIS, Parts

Reader = Callable[[Visits], pd.DataFrame]
DEMOGRAPHICS = {
    "sex": ("PTGENDER", "sex"),
    "education": ("PTEDUCAT", "education_level"),
    "age": ("AGE", "age_bl"),
    "MMSE": ("MMSE", "mmse_bl"),
}
# A preferred table gives way when it covers less than this share of the fullest one's subjects.
_ENOUGH_COVERAGE = 0.8
_WITHDRAWN = r"381_S_10\d{3}$"
_ADVICE = "For tables of your own, run `mlslib init` on their folder."


def read_adni(path: Path, options: AdniOptions, labels: bool, replaced: Collection[str]) -> Parts:
    """Read the baseline of the chosen phases, except for the modalities in ``replaced``."""
    phases = chosen_phases(options.phases)
    cap = options.max_follow_up
    if cap is not None and cap < max(options.conversion_window, options.min_follow_up):
        raise InputError("max_follow_up cannot be less than conversion_window or min_follow_up.")
    download = Download(path)
    readers = _readers(partial(_baseline_dates, download))
    kinds = _candidates(download, options, readers, replaced)
    if not download.files or (labels and not kinds["diagnosis"]):
        what = "diagnosis table (DXSUM, ADNIMERGE, TADPOLE or Clinica's)" if labels else "table"
        raise InputError(" ".join([f"{path.name} has no ADNI {what}.", *download.notes, _ADVICE]))

    found = {m: {k: readers[m][k](download.open(k)) for k in kinds[m]} for m in readers}
    clinical = download.open(kinds["diagnosis"][0]) if kinds["diagnosis"] else None
    parts = Parts(_participants(download), None, {}, notes=download.notes)
    if clinical and labels:
        _add_diagnoses(parts, clinical, options)
    elif clinical:
        with suppress(InputError):
            known = diagnosis.read_diagnoses(clinical, options)
            parts.subjects[KNOWN_DIAGNOSIS] = known["diagnosis"]
    _exclude_by_enrolment(parts, download, phases)
    eligible = parts.subjects.index.difference(list(parts.excluded))
    for modality, blocks in found.items():
        if (block := _fullest(modality, blocks, eligible, parts.notes)) is not None:
            parts.blocks[modality] = block
    if not parts.blocks and not replaced:
        cause = f"{path.name} has no baseline MRI, FDG or CSF for {listing(sorted(phases))}."
        raise InputError(" ".join([cause, "Check the option phases.", *download.notes, _ADVICE]))
    if "csf" in parts.blocks:
        flags = csf.censored_flags(parts.blocks["csf"])
        parts.subjects[flags.columns] = flags.reindex(parts.subjects.index, fill_value=False)
    return parts


def _readers(baseline: pet.BaselineDates) -> dict[str, dict[str, Reader]]:
    """For each modality, the tables that can give it, from the most preferred."""
    banner = partial(pet.banner_regions, baseline=baseline)
    berkeley = partial(pet.berkeley_regions, baseline=baseline)
    freesurfer = ("UCSFFSX", "UCSFFSX51", "UCSFFSX7", "UCSFFSX6", "UCSFFSX51_ADNI1_3T")
    assays = ("_MASTER", "_ROCHE_ELECSYS", "9", "_MASTER_FINAL")
    return {
        "mri": {
            **dict.fromkeys(freesurfer, mri.regional_volumes),
            "TADPOLE": lambda visits: mri.regional_volumes(appended(visits, "UCSFFSX")),
            "Clinica": partial(clinica.aal2_regions, pipeline="t1-volume"),
            "ADNIMERGE": mri.summary_volumes,
        },
        "pet": {
            "Clinica": partial(clinica.aal2_regions, pipeline="pet-volume"),
            "BAIPETNMRC": banner,
            "BAINMRC": banner,
            "TADPOLE": lambda visits: banner(appended(visits, "BAIPETNMRC")),
            "UCBERKELEYFDG": berkeley,
            "UCBERKELEYFDG_8mm": berkeley,
            "ADNIMERGE": pet.composite,
        },
        "csf": {
            **{f"UPENNBIOMK{assay}": csf.markers for assay in assays},
            "TADPOLE": lambda visits: csf.markers(appended(visits, "UPENNBIOMK9")),
            "ADNIMERGE": csf.markers,
            "Clinica": csf.markers,
        },
    }


def _candidates(
    download: Download,
    options: AdniOptions,
    readers: dict[str, dict[str, Reader]],
    replaced: Collection[str],
) -> dict[str, list[str]]:
    """The tables in the running for the diagnosis and for each modality."""
    kinds: dict[str, list[str]] = {}
    for role, possible in {"diagnosis": diagnosis.TABLES, **readers}.items():
        choice = getattr(options, role)
        if role in replaced or (choice or "").lower() == "none":
            kinds[role] = []
        elif choice:
            kinds[role] = [download.choose(role, choice, list(possible))]
        else:
            kinds[role] = [kind for kind in possible if kind in download.files]
    return kinds


def _fullest(
    modality: str, blocks: dict[str, pd.DataFrame], eligible: pd.Index, notes: list[str]
) -> pd.DataFrame | None:
    """The preferred table among those that cover most of the cohort."""
    blocks = {k: b[b.index.isin(eligible)].dropna(how="all") for k, b in blocks.items()}
    blocks = {kind: block for kind, block in blocks.items() if len(block)}
    if "UCSFFSX" in blocks and "UCSFFSX51" in blocks:
        # These two split the phases between them, and ADNIMERGE and TADPOLE also join them.
        joined = pd.concat([blocks.pop("UCSFFSX"), blocks.pop("UCSFFSX51")])
        name = "UCSFFSX with UCSFFSX51, which mixes FreeSurfer 4.3 and 5.1"
        blocks = {name: joined[~joined.index.duplicated()], **blocks}
    if not blocks:
        notes.append(f"{modality}: no table was used.")
        return None
    most = max(map(len, blocks.values()))
    used = next(kind for kind, block in blocks.items() if len(block) >= _ENOUGH_COVERAGE * most)
    sizes = {k: f"{k} ({len(b)} subjects, {b.shape[1]} features)" for k, b in blocks.items()}
    note = f"{modality}: used {sizes.pop(used)}."
    if sizes:
        note += f" The option {modality} can choose instead: {', '.join(sizes.values())}."
    notes.append(note)
    return blocks[used]


def _participants(download: Download) -> pd.DataFrame:
    """Everyone in the tables that were read, with what is known of them at baseline."""
    merged = [download.open(kind) for kind in diagnosis.TABLES[1:] if kind in download.files]
    rids = sorted({rid for visits in download.opened() for rid in visits.rid.unique()}, key=int)
    subjects = pd.DataFrame({"phase": list(map(phase_of, rids))}, pd.Index(rids, dtype=str))
    for visits in merged:
        visits = visits.where(visits.month == BASELINE)
        for name, spellings in DEMOGRAPHICS.items():
            if name in subjects or (column := visits.table.first_of(*spellings)) is None:
                continue
            if name == "sex":
                values = visits.words(column).str[:1].map({"f": "female", "m": "male"})
            else:
                values = visits.values({name: column})[name]
            subjects[name] = values.groupby(visits.rid).first()
    return subjects


def _add_diagnoses(parts: Parts, clinical: Visits, options: AdniOptions) -> None:
    found = diagnosis.read_diagnoses(clinical, options)
    if found.empty:
        raise InputError(f"{clinical.table.name} has no baseline visit (code bl) for anyone.")
    parts.notes.append(f"diagnosis: used {clinical.table.name}.")
    unseen = parts.subjects.index.difference(found.index)
    parts.excluded.update(dict.fromkeys(unseen, "no baseline visit"))
    found = found.reindex(parts.subjects.index)
    parts.y = found["diagnosis"]
    parts.subjects["outcome"] = found["outcome"]
    parts.subjects[PROGRESSION] = found["outcome"].where(found["outcome"].isin(["sMCI", "pMCI"]))


def _exclude_by_enrolment(parts: Parts, download: Download, phases: set[str]) -> None:
    for rid, phase in parts.subjects["phase"].items():
        if phase not in phases:
            parts.excluded[rid] = f"enrolled in {phase}, which the option phases leaves out"
    for visits in download.opened():
        withdrawn = visits.words("PTID", "alternative_id_1").str.upper().str.match(_WITHDRAWN)
        parts.excluded.update(dict.fromkeys(visits.rid[withdrawn], "withdrawn by ADNI"))


def _baseline_dates(download: Download) -> pd.Series:
    for kind in diagnosis.TABLES:
        if kind in download.files:
            visits = download.open(kind)
            dates = visits.dates("EXAMDATE", "examination_date")[visits.month == BASELINE]
            return dates.groupby(visits.rid).min()
    return pd.Series(dtype="datetime64[s]")
