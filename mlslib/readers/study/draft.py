"""Draft a commented study file from the tables in a folder."""

import json
import re
from contextlib import suppress
from itertools import count
from os import PathLike
from os.path import commonprefix
from pathlib import Path
from typing import Any

import pandas as pd

from mlslib._common import InputError
from mlslib.readers.adni.download import DIAGNOSIS_TABLES, Download
from mlslib.readers.adni.subjects import participants
from mlslib.readers.study.labels import UNKNOWN, known_tasks
from mlslib.readers.study.leaks import disguised
from mlslib.readers.study.names import is_demographic, is_site, is_visit
from mlslib.readers.study.parts import MODALITY_WORDS, divide
from mlslib.readers.study.rows import read_months, time_columns
from mlslib.readers.study.survey import Found, merged_keys, survey
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.read import folder_files
from mlslib.readers.visits import DAY, WINDOW_DAYS

QUESTION, NOT_READ = "# Question: ", "# Not read: "
_ADNI = """
# This folder holds ADNI tables. Remove a # to change a default.
[adni]
folder = "."
{phases}  # in which subjects enrolled, or "all"
# conversion_window = 24  # MCI that becomes dementia by this month is pMCI
# min_follow_up = 24      # months that MCI must be followed to be sMCI; by default the window
# max_follow_up = 96      # ignore later visits; by default none is ignored"""
_OFFERS = {
    """amyloid = true  # Centiloids; or one tracer's regions, as with "FBP\"""": "_AMY|ADNIMERGE",
    """tau = true  # the commonest tracer's regions; or name one, such as "FTP\"""": "_TAU",
    'plasma = true  # one assay: "UPENN", "C2N" or "UGOT"': "UPENN$|C2N|UGOT|My_",
    "apoe = true": "APOERES|ADNIMERGE|TADPOLE|Clinica|My_",
    "demographics = true  # age, sex and education": "PTDEMOG|ADNIMERGE|TADPOLE|Clinica|My_",
    "cognition = true  # these partly decided the diagnosis": "MMSE|ADAS|FAQ|UWN|ADNIMERGE|My_",
}
_USUAL = "UCSF|BAI|FDG|UPENNBIOMK|ADNIMERGE|TADPOLE|Clinica"  # the papers' three modalities
_ADNI_SUBJECTS = """
[subjects]
site = "site"
# covariates = ["age", "sex"]  # to adjust the features for"""
_NO_LABELS = f"""
{QUESTION}which column holds the diagnosis? Every command but `mlslib predict` needs it.
# [labels]
# file = {{}}
# column = "diagnosis\""""
_BESIDE_LABELS = """
# The labels' table also has these numbers. They are not used, because such scores often
# decided the diagnosis. To use them, remove the # from the next two lines.
# [modalities.clinical]
# columns = """
_HEAD_SIZE = ("icv", "tiv", "etiv")
# A modality's name, its keys, and the comments below them.
Section = tuple[str, dict[str, Any], list[str]]


def draft_study(folder: str | PathLike[str]) -> str:
    """The text of a study file for this folder, to be saved in it.

    Every guess is written out, so that it can be checked and the file keeps its meaning.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    download = Download(folder)
    lines = [
        "# A draft: check it with `mlslib inspect`. Paths are relative to this file.",
        "version = 1",
        'name = "my cohort"  # shown in the book',
    ]
    if any(kind in download.files for kind in DIAGNOSIS_TABLES):
        body, skipped = _adni(folder, download)
    else:
        tables, skipped = survey(folder, folder_files(folder), set())
        if not tables:
            raise InputError(" ".join([f"{folder} has no table with a column of IDs.", *skipped]))
        body = _study(tables, skipped)
    lines += body + [""] * bool(skipped) + [NOT_READ + " ".join(text.split()) for text in skipped]
    return "\n".join(lines) + "\n"


def _adni(folder: Path, download: Download) -> tuple[list[str], list[str]]:
    """The papers' three modalities, with whatever else the download has on offer."""
    taken = {file for files in download.files.values() for file in files} | download.refused
    subjects = pd.DataFrame({"phase": ["ADNI1"]})
    with suppress(InputError):
        next(download.each(*DIAGNOSIS_TABLES))
        subjects = participants(download)
    files = [file for file in folder_files(folder) if file not in taken]
    tables, skipped = survey(folder, files, set(map(str, subjects.index)))
    is_early = (subjects["phase"] == "ADNI1").any()
    lines = [_ADNI.format(phases='# phases = ["ADNI1"]    ' if is_early else 'phases = "all"')]
    has_usual = re.search(_USUAL, " ".join(download.files)) or any(t.export for t in tables)
    for line, kinds in _OFFERS.items():
        if any(re.search(kinds, kind) for kind in download.files):
            is_off = has_usual or line.startswith(("demographics", "cognition"))
            lines.append(f"# {line}" if is_off else line)
    lines += [_ADNI_SUBJECTS] * ("site" in subjects)
    _name_ids(tables, "RID")
    for found in (found for found in tables if found.measures and not found.export):
        section = _modality((found.name, found.keys | {"columns": found.measures}, []))
        lines += ["", "# Remove the # to add this table's baseline rows as a modality."]
        lines += [f"# {line}" for line in section[1:]]
    own = _sections([found for found in tables if found.export], None, set())
    return lines + [line for section in own for line in _modality(section)], skipped


def _study(tables: list[Found], skipped: list[str]) -> list[str]:
    labels = tables[0] if tables[0].label else None
    key = next((found.id_name for found in tables if found.id_name), "subject")
    _name_ids(tables, key)
    lines = [f"id = {_toml(key)}  # the column that joins the tables"]
    if tables[0].id_at is None:
        lines = ["id = false  # no column tells the rows apart, so they are numbered"]
    lines += _visits(tables)
    lines += _labels(labels) if labels else [_NO_LABELS.format(_toml(tables[0].keys["file"][0]))]
    subjects, described = _subjects(tables)
    sections = _sections(tables, labels, described)
    lines += subjects + [line for section in sections for line in _modality(section)]
    if labels and not any(labels.keys.items() <= keys.items() for _, keys, _ in sections):
        spare = _harmless(labels, _measures(labels, described) if labels.measures else [])
        lines += [_BESIDE_LABELS + _toml(spare)] * bool(spare)
    for found in tables[bool(labels) :]:
        if not (_measures(found, described) or described & set(found.table.header)):
            skipped.append(f"{found.table.name}: it has no measurements.")
    return lines


def _toml(value: Any) -> str:
    """TOML writes strings, numbers, truths and their lists as JSON does."""
    return json.dumps(value, ensure_ascii=False)


def _lines(keys: dict[str, Any]) -> list[str]:
    single = {k: v[0] for k, v in keys.items() if k in ("file", "sheet") and len(v) == 1}
    return [f"{key} = {_toml(value)}" for key, value in (keys | single).items() if value]


def _name_ids(tables: list[Found], key: str) -> None:
    for found in tables:
        found.keys["id"] = found.id_name * (canonical(found.id_name) != canonical(key))


def _visits(tables: list[Found]) -> list[str]:
    """Name the visits if rows repeat, or if the tables may well come from different ones."""
    timed = [found for found in tables if found.visit]
    coded = [t for t in timed if is_visit(str(t.visit))]
    differ = len({frozenset(map(canonical, t.table.text(t.visit))) for t in coded}) > 1
    if not (any(t.repeats or _is_far(t, timed[0]) for t in timed) or differ):
        return []
    for found in timed[1:]:
        is_timed = found not in coded and found.visit in time_columns(found.table)
        if found not in coded or "names" in found.keys:
            found.keys |= {"visit": found.visit, "window": WINDOW_DAYS * is_timed}
    return [
        f"visit = {_toml(timed[0].visit)}  # folds keep each person's visits together",
        "# baseline = true  # use only each person's first visit",
    ]


def _is_far(*tables: Found) -> bool:
    """Whether two tables' dates for anyone lie further apart than the usual window."""
    with suppress(InputError):
        times = [read_months(t.table, str(t.visit), None) for t in tables]
        one, other = (
            m.groupby(t.table.text(t.id_at)).min() for (_, m), t in zip(times, tables, strict=True)
        )
        return times[0][0] == times[1][0] and (one - other).abs().max() > WINDOW_DAYS * DAY
    return False


def _labels(labels: Found) -> list[str]:
    written = set(labels.table.text(labels.label))
    classes = sorted(t for t in written if t and t.lower() not in UNKNOWN)
    lines = ["", "[labels]", *_lines(labels.keys | {"column": labels.label})]
    if labels.label_score < (1, True):
        lines.append(f"{QUESTION}is {_toml(labels.label)} the diagnosis? No column is named so.")
    if known_tasks(classes):
        lines.append("# The labels are familiar, so the more severe class is the positive one.")
    else:
        lines.append("# Each class is tested against the rest. If they are stages, list them from")
        lines += ["# mildest to most severe, and remove the #.", f"# order = {_toml(classes)}"]
    if labels.repeats and labels.visit:
        lines.append("# conversion_window = 24  # months; adds the task of who converts by then")
    return lines


def _subjects(tables: list[Found]) -> tuple[list[str], set[str]]:
    """The section for the table that best describes the subjects, and the columns that it takes."""
    best = max(tables, key=lambda t: sum(is_demographic(c) or is_site(c) for c in t.groupable))
    demographics = list(filter(is_demographic, best.groupable))
    site = list(filter(is_site, best.groupable))[:1]
    best = best if demographics + site else next((t for t in tables if t.group), best)
    if not (demographics or site or best.group):
        return [], set()
    keys = {"demographics": demographics, "site": "".join(site), "group": best.group}
    lines = ["", "# These columns describe the subjects, and are not features.", "[subjects]"]
    lines += _lines(keys if best is tables[0] and best.label else best.keys | keys)
    if demographics:
        lines.append(f"# covariates = {_toml(demographics)}  # to adjust the features for")
    return lines, set(demographics + site)


def _sections(tables: list[Found], labels: Found | None, described: set[str]) -> list[Section]:
    """A modality for each table, for each kind of export, and for each part of a wide table."""
    sections: list[Section] = []
    exports: dict[str, list[Found]] = {}
    has_head_size = False
    measured = [found for found in tables if found is not labels and _measures(found, described)]
    for found in tables:
        if found.export:
            exports.setdefault(found.export, []).append(found)
            continue
        found.label = found.label if found is labels else None
        measures, is_alone = _measures(found, described), measured in ([], [found])
        sizes = [column for column in measures if canonical(column) in _HEAD_SIZE]
        own = _split(found, measures, is_alone, found.remarks + sizes * has_head_size)
        # Numbers beside the diagnosis are often the scores that decided it.
        if found is not labels or is_alone or len(own) > 1:
            sections += own
            has_head_size |= bool(sizes)
    for kind, group in exports.items():
        hint = ['# divide_by_icv = "TIV"  # if a file listed above has that column']
        name = "mri" if kind == "volume" else kind
        sections.append((name, merged_keys(group), hint if "cat12" in kind else []))
    named: dict[str, Section] = {}
    for name, keys, comments in sections:
        name = next(n for k in count(1) if (n := _slug(name) + str(k) * (k > 1)) not in named)
        named[name] = name, keys, comments
    return sorted(named.values(), key=lambda s: [word not in s[0] for word in MODALITY_WORDS])


def _measures(found: Found, described: set[str]) -> list[str]:
    columns = found.measures or found.texts
    return [c for c in columns if c not in described and c not in (found.label, found.visit)]


def _harmless(found: Found, columns: list[str]) -> list[str]:
    """Those that do not give the label away. Naming the others would ask for them."""
    table, values = found.table, {}
    for column in columns if found.label else ():
        with suppress(InputError):
            values[canonical(column)] = table.numbers(column)
    y = table.text(found.label).replace("", None)
    leaks = disguised(pd.DataFrame(values, y.index), [y]) if values else {}
    return [column for column in columns if canonical(column) not in leaks]


def _split(found: Found, measures: list[str], is_alone: bool, unwanted: list[str]) -> list[Section]:
    """One table's modalities: by name, by shared gaps, and then what is left."""
    parts, blocks = divide(found.table, measures, is_alone, bool(found.label))
    taken = dict.fromkeys(column for own in (*parts.values(), *blocks) for column in own)
    rest = [column for column in measures if column not in taken]

    def keys(own: list[str], **more: list[str]) -> dict[str, Any]:
        categories = [c for c in own if c in found.genotypes or not found.measures]
        return found.keys | more | {"categories": categories}

    sections: list[Section] = [
        (start[:-1], keys(own, columns=[f"{start}*"], exclude=unwanted), [])
        for start, own in parts.items()
    ]
    for block in filter(None, (_harmless(found, block) for block in blocks)):
        names = [_slug(re.sub(r"[\[(].*", "", column)) + "_" for column in block]
        name = commonprefix(names).rpartition("_")[0] or names[0][:-1]
        question = f"{QUESTION}is {name} one modality? Its columns go missing together."
        sections.append((name, keys(block, columns=block), [question]))
    if any(start[:-1] in MODALITY_WORDS for start in parts) and 0 < len(rest) < len(taken):
        sections[-1][2].append(f"# In no modality: {_toml(rest)}")
    elif rest and (not sections or _harmless(found, rest[:50])):
        sections.insert(0, (found.name, keys(rest, exclude=[*unwanted, *taken]), []))
    if sections and found.measures and (texts := [c for c in found.texts if c != found.label]):
        offer = f"# Text, which becomes features if listed in categories: {_toml(texts)}"
        sections[0][2].append(offer)
    return sections


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "_", canonical(name)).strip("_") or "features"


def _modality(section: Section) -> list[str]:
    name, keys, comments = section
    name = _slug(name) if _slug(name).isascii() else _toml(_slug(name))
    return ["", f"[modalities.{name}]", *_lines(keys), *comments]
