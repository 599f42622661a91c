"""Draft a commented study file from the tables in a folder."""

import json
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from mlslib._common import InputError
from mlslib.readers.adni.diagnosis import TABLES as DIAGNOSIS_TABLES
from mlslib.readers.adni.download import Download
from mlslib.readers.study.features import is_label_name
from mlslib.readers.study.ids import bare_id
from mlslib.readers.study.labels import known_tasks
from mlslib.readers.study.survey import DEMOGRAPHIC, SITE, Found, survey
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.read import table_files

_PREFIX = re.compile(r"([^\W\d_][^\W_]*)[_.: -].+")
_MODALITY_WORDS = ("mri", "t1", "pet", "fdg", "csf", "blood", "plasma", "eeg", "dti", "cog")
_ADNI = """
# This folder holds ADNI tables. Remove a # to change a default.
[adni]
folder = "."
# phases = ["ADNI1"]        # in which subjects enrolled, or "all"
# conversion_window = 24    # MCI that becomes dementia by this month is pMCI
# max_follow_up = 96        # ignore later visits; by default none is ignored
# min_follow_up = 0         # months that MCI must be followed to count as stable"""


@dataclass
class _Modality:
    name: str
    tables: list[Found]
    pattern: str | None = None


def draft_study(folder: str | PathLike[str]) -> str:
    """The text of a study file for this folder, to be saved in it.

    Every guess is written out, so that it can be checked and the file keeps its meaning.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    download = Download(folder)
    is_adni = any(kind in download.files for kind in DIAGNOSIS_TABLES)
    taken = {file for files in download.files.values() for file in files} if is_adni else set()
    found, skipped = survey(folder, [file for file in table_files(folder) if file not in taken])
    if is_adni:
        skipped += [f"{t.file}: it is not a regional export." for t in found if not t.export]
        found = [table for table in found if table.export]
    elif not found:
        raise InputError(" ".join([f"{folder} has no table with a column of IDs.", *skipped]))

    labels = None if is_adni else max(found, key=lambda table: table.label_score)
    labels = labels if labels and labels.label else None
    key = "RID" if is_adni else (labels or found[0]).id or "subject"
    lines = _preamble(key, found)
    lines += [_ADNI] if is_adni else _labels(labels, key)
    subjects, described = _subjects(found, labels, key)
    lines += subjects
    modalities = _modalities(found, labels, described)
    for modality in modalities:
        lines += _modality(modality, key)
    used = [table for modality in modalities for table in modality.tables]
    if labels and labels not in used:
        lines += _beside_labels(_measures(labels, described))
        used.append(labels)
    skipped += [
        f"{t.file}: it has no measurements." for t in found if not any(t is u for u in used)
    ]
    lines += [""] * bool(skipped) + [f"# Not a modality: {' '.join(s.split())}" for s in skipped]
    return "\n".join(lines) + "\n"


def _quoted(value: str | list[str]) -> str:
    """TOML writes strings and their lists as JSON does."""
    return json.dumps(value, ensure_ascii=False)


def _preamble(key: str, found: list[Found]) -> list[str]:
    lines = [
        "# A draft: check it with `mlslib inspect`. Paths are relative to this file.",
        "version = 1",
        'name = "my cohort"  # shown in the book',
        f"id = {_quoted(key)}  # the column that joins the tables",
    ]
    if visit := next((table.visit for table in found if table.visit), None):
        lines.append(f"visit = {_quoted(visit)}  # subjects have several rows")
    return lines


def _source(tables: list[Found], key: str) -> list[str]:
    first = tables[0]
    lines = [f"file = {_quoted([t.file for t in tables] if len(tables) > 1 else first.file)}"]
    if first.sheet:
        lines.append(f"sheet = {_quoted(first.sheet)}")
    if first.id and canonical(first.id) != canonical(key):
        lines.append(f"id = {_quoted(first.id)}")
    return lines


def _labels(labels: Found | None, key: str) -> list[str]:
    if labels is None or labels.label is None:
        return [
            "",
            "# No column looks like a diagnosis. Everything except `mlslib predict` needs one.",
            "# [labels]",
            '# file = "diagnosis.csv"',
            '# column = "diagnosis"',
        ]
    classes = sorted(set(labels.table.text(labels.label)) - {""})
    lines = ["", "[labels]", *_source([labels], key), f"column = {_quoted(labels.label)}"]
    if known_tasks(classes):
        lines.append("# The labels are familiar, so the more severe class is the positive one.")
    else:
        lines.append("# To evaluate, list the labels from mildest to most severe and remove the #.")
        lines.append(f"# order = {_quoted(classes)}")
    return lines


def _subjects(found: list[Found], labels: Found | None, key: str) -> tuple[list[str], set[str]]:
    """The section for the table that best describes the subjects, and the columns that it takes."""

    def matching(table: Found, pattern: re.Pattern[str]) -> list[str]:
        return [column for column in table.groupable if pattern.fullmatch(canonical(column))]

    tables = sorted(found, key=lambda table: table is not labels)
    best = max(
        tables, key=lambda t: len(matching(t, DEMOGRAPHIC) + matching(t, SITE)), default=None
    )
    demographics, site = (matching(best, p) if best else [] for p in (DEMOGRAPHIC, SITE))
    if best is None or not demographics + site:
        return [], set()
    lines = ["", "# These columns describe the subjects, and are not features.", "[subjects]"]
    lines += [] if best is labels else _source([best], key)
    if demographics:
        lines.append(f"demographics = {_quoted(demographics)}")
        lines.append(f"# covariates = {_quoted(demographics)}  # to adjust the features for")
    lines += [f"site = {_quoted(column)}" for column in site[:1]]
    return lines, set(demographics + site[:1])


def _modalities(found: list[Found], labels: Found | None, described: set[str]) -> list[_Modality]:
    """A modality for each table, for each kind of export, and for each part of a wide table."""
    modalities: list[_Modality] = []
    exports: dict[str, list[Found]] = {}
    for table in found:
        measures = _measures(table, described)
        if table.export:
            exports.setdefault(table.export, []).append(table)
        elif parts := _split(table, measures, only_table=len(found) == 1):
            modalities += parts
        # Numbers beside the diagnosis are often the scores that decided it.
        elif measures and (table is not labels or len(found) == 1):
            shares_file = sum(other.file == table.file for other in found) > 1
            name = table.sheet if table.sheet and shares_file else Path(table.file).stem
            _add(modalities, _Modality(name, [table]))
    modalities += [_Modality("mri" if k == "volume" else k, v) for k, v in exports.items()]
    names: set[str] = set()
    for modality in modalities:
        name = re.sub(r"[\W_]+", "_", canonical(modality.name)).strip("_") or "features"
        numbered = (name if k == 1 else f"{name}{k}" for k in range(1, len(modalities) + 2))
        modality.name = next(option for option in numbered if option not in names)
        names.add(modality.name)
    # The first modality plays MRI's part, and the second PET's.
    return sorted(modalities, key=lambda m: [w not in m.name for w in _MODALITY_WORDS])


def _measures(table: Found, described: set[str]) -> list[str]:
    taken = {*described, table.label}
    return [c for c in table.measures if c not in taken and not is_label_name(c)]


def _beside_labels(measures: list[str]) -> list[str]:
    if not measures:
        return []
    return [
        "",
        "# The labels' table also has these numbers. They are not used, because such scores often",
        "# decided the diagnosis. To use them, remove the # from the next two lines.",
        "# [modalities.clinical]",
        f"# columns = {_quoted(measures)}",
    ]


def _add(modalities: list[_Modality], new: _Modality) -> None:
    """Add a modality, unless it only brings new subjects to one, as mri_south does to mri_north.

    Kept apart, their availability would give away the site or the diagnosis that split them.
    """
    (table,) = new.tables
    for old in modalities:
        words = _words(new.name)
        shared = [word for word in _words(old.name) if word in words]
        if shared and not old.pattern and all(_continues(table, other) for other in old.tables):
            old.name, old.tables = "_".join(shared), [*old.tables, table]
            return
    modalities.append(new)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", canonical(name))


def _continues(table: Found, other: Found) -> bool:
    """Whether two tables have the same measures for different people, and fit in one section."""

    def shape(found: Found) -> tuple[object, ...]:
        return found.sheet, canonical(found.id), set(map(canonical, found.measures))

    def people(found: Found) -> set[str]:
        return set(map(bare_id, found.table.text(found.id or 0))) - {""}

    return shape(table) == shape(other) and people(table).isdisjoint(people(other))


def _split(table: Found, measures: list[str], only_table: bool) -> list[_Modality]:
    """The parts of a wide table, when its columns start with names such as ``mri_``."""
    prefixes = [
        match[0][: match.end(1) + 1] for c in measures if (match := _PREFIX.match(canonical(c)))
    ]
    known = [prefix for prefix in prefixes if prefix[:-1] in _MODALITY_WORDS]
    shared = [p for p in prefixes if p[:-1] not in ("left", "right", "lh", "rh", "l", "r")]
    shared = [prefix for prefix in shared if prefixes.count(prefix) > 1] if only_table else []
    chosen = list(dict.fromkeys(known + shared))
    if not 2 <= len(chosen) <= 8 or (not known and len(shared) < len(measures) / 2):
        return []
    parts = [_Modality(prefix[:-1], [table], prefix + "*") for prefix in chosen]
    table.spare = [column for column in measures if not canonical(column).startswith(tuple(chosen))]
    return parts


def _modality(modality: _Modality, key: str) -> list[str]:
    name = modality.name if re.fullmatch(r"[a-z0-9_]+", modality.name) else _quoted(modality.name)
    table = modality.tables[0]
    lines = ["", f"[modalities.{name}]", *_source(modality.tables, key)]
    if modality.pattern:
        lines.append(f"columns = {_quoted([modality.pattern])}")
    if notes := [column for found in modality.tables for column in found.remarks]:
        lines.append(f"exclude = {_quoted(notes)}  # mostly text")
    if table.spare:
        lines.append(f"# In no modality: {_quoted(table.spare)}")
        table.spare = []
    return lines
