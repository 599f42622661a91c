"""Read an ADNI download: choose among its tables, and account for every participant."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import PROGRESSION, WARNING
from mlslib.readers.adni import clinica, csf, diagnosis, extras, mri, pet
from mlslib.readers.adni.download import DIAGNOSIS_TABLES, Download, appended
from mlslib.readers.adni.options import AdniOptions
from mlslib.readers.adni.subjects import participants
from mlslib.readers.adni.visits import PTID_COLUMNS, Visits, chosen_phases
from mlslib.readers.assemble import KNOWN_DIAGNOSIS, Parts
from mlslib.readers.visits import FollowUp

Reader = Callable[[Visits], pd.DataFrame]
# A preferred table gives way when it covers less than this share of the fullest one's subjects.
_ENOUGH_COVERAGE = 0.8
EXTRAS = ("amyloid", "tau", "plasma", "apoe", "cognition")
_WITHDRAWN = r"381_s_10\d{3}$"
_ADVICE = "For tables of your own, run `mlslib init` on their folder."


def read_adni(path: Path, options: AdniOptions, labels: bool, replaced: Collection[str]) -> Parts:
    """Read the baseline of the chosen phases, except for the modalities in ``replaced``."""
    phases = chosen_phases(options.phases)
    rules = FollowUp(options.conversion_window, options.min_follow_up, options.max_follow_up)
    download = Download(path)
    readers = _readers(options.abeta_ratio)
    kinds = _candidates(download, options, readers, replaced)
    if not download.files or (labels and not kinds["diagnosis"]):
        what = "diagnosis table (DXSUM, ADNIMERGE, TADPOLE or Clinica's)" if labels else "table"
        raise InputError(" ".join([f"{path.name} has no ADNI {what}.", *download.notes, _ADVICE]))

    found = {m: {k: readers[m][k](download.open(k)) for k in kinds[m]} for m in readers}
    found |= {
        m: _extra(m, download, options) for m in EXTRAS if getattr(options, m) and m not in replaced
    }
    clinical = list(download.each(*kinds["diagnosis"][:1]))
    parts = Parts(participants(download), None, {}, notes=download.notes)
    if labels:
        _add_diagnoses(parts, clinical[0], rules)
    elif clinical:
        with suppress(InputError):
            known = diagnosis.read_diagnoses(clinical[0], rules)
            parts.subjects[KNOWN_DIAGNOSIS] = known["diagnosis"]
    _exclude_by_enrolment(parts, download, phases)
    eligible = parts.subjects.index.difference(list(parts.excluded))
    if options.demographics:
        found["demographics"] = {"age, sex and education": _demographics(parts.subjects)}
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


def _readers(ratio: bool) -> dict[str, dict[str, Reader]]:
    """For each modality, the tables that can give it, from the most preferred."""
    markers = partial(csf.markers, ratio=ratio)
    freesurfer = ("UCSFFSX", "UCSFFSX51", "UCSFFSX7", "UCSFFSX6", "UCSFFSX51_ADNI1_3T")
    assays = ("_MASTER", "_ROCHE_ELECSYS", "9", "_MASTER_FINAL")
    return {
        "mri": {
            **dict.fromkeys(freesurfer, mri.regional_volumes),
            "TADPOLE": lambda visits: mri.regional_volumes(appended(visits, "UCSFFSX")),
            "Clinica": _first(
                partial(clinica.aal2_regions, pipeline="t1-volume"),
                clinica.freesurfer_regions,
                mri.summary_volumes,
            ),
            "ADNIMERGE": mri.summary_volumes,
        },
        "pet": {
            "Clinica": _first(partial(clinica.aal2_regions, pipeline="pet-volume"), pet.composite),
            "BAIPETNMRC": pet.banner_regions,
            "BAINMRC": pet.banner_regions,
            "TADPOLE": lambda visits: pet.banner_regions(appended(visits, "BAIPETNMRC")),
            "UCBERKELEYFDG": pet.berkeley_regions,
            "UCBERKELEYFDG_8mm": pet.berkeley_regions,
            "ADNIMERGE": pet.composite,
        },
        "csf": {
            **{f"UPENNBIOMK{assay}": markers for assay in assays},
            "TADPOLE": lambda visits: markers(appended(visits, "UPENNBIOMK9")),
            "ADNIMERGE": markers,
            "Clinica": markers,
            "My_Table": markers,
        },
    }


def _first(*readers: Reader) -> Reader:
    """The first of these readers that finds anything."""
    return lambda v: next((b for read in readers if not (b := read(v)).empty), pd.DataFrame())


def _extra(modality: str, download: Download, options: AdniOptions) -> dict[str, pd.DataFrame]:
    """The sources of a modality that was asked for, or only the one that its option names."""
    choice = getattr(options, modality)
    if modality == "cognition":
        names = list(extras.SCORES)[:-1] if choice is True else list(map(str.upper, choice))
        download.notes.append(f"{WARNING}ADNI's diagnoses are partly made from cognitive scores.")
        scores = pd.DataFrame({name.lower(): extras.score(download, name) for name in names})
        return {"the scores' tables": scores.dropna(axis=1, how="all")}
    blocks: dict[str, pd.DataFrame] = {}
    for name, block in getattr(extras, modality)(download):
        blocks.setdefault(name, block)
    named = {name: block for name, block in blocks.items() if name.lower() == str(choice).lower()}
    if choice is not True and not named:
        raise InputError(
            f"{modality} = {choice!r} is not among its sources in {download.name}: "
            f"{listing(blocks, 20) or 'there are none'}."
        )
    return named or blocks


def _demographics(subjects: pd.DataFrame) -> pd.DataFrame:
    block = subjects.filter(["age", "sex", "education"])
    if "sex" in block:
        block = block.assign(sex=block["sex"].map({"female": 0, "male": 1}))
    return block.astype(float)


def _candidates(
    download: Download,
    options: AdniOptions,
    readers: dict[str, dict[str, Reader]],
    replaced: Collection[str],
) -> dict[str, list[str]]:
    """The tables in the running for the diagnosis and for each modality."""
    kinds: dict[str, list[str]] = {}
    for role, possible in {"diagnosis": DIAGNOSIS_TABLES, **readers}.items():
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
        warning = WARNING * (modality in (*EXTRAS, "demographics"))
        notes.append(f"{warning}{modality}: no table has it at baseline for the chosen phases.")
        return None
    most = max(map(len, blocks.values()))
    used = next(kind for kind, block in blocks.items() if len(block) >= _ENOUGH_COVERAGE * most)
    sizes = {k: f"{k} ({len(b)} subjects, {b.shape[1]} features)" for k, b in blocks.items()}
    note = f"{modality}: used {sizes.pop(used)}."
    if sizes:
        note += f" The option {modality} can choose instead: {', '.join(sizes.values())}."
    notes.append(note)
    return blocks[used]


def _add_diagnoses(parts: Parts, clinical: Visits, rules: FollowUp) -> None:
    found = diagnosis.read_diagnoses(clinical, rules)
    if found.empty:
        raise InputError(f"{clinical.name} has no baseline visit (code bl) for anyone.")
    parts.notes.append(f"diagnosis: used {clinical.name}.")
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
        withdrawn = visits.words(*PTID_COLUMNS).str.match(_WITHDRAWN)
        parts.excluded.update(dict.fromkeys(visits.rid[withdrawn], "withdrawn by ADNI"))
