"""Look over a folder's tables, and guess what each column is for."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mlslib._common import InputError
from mlslib.readers.study import exports, names, shapes
from mlslib.readers.study.coding import GENOTYPE
from mlslib.readers.study.ids import bare_id, split_sessions
from mlslib.readers.study.labels import MOST_CLASSES, known_tasks
from mlslib.readers.study.rows import Keyed, time_columns, without_forms
from mlslib.readers.study.sources import cut_out
from mlslib.readers.tables.cells import canonical, readings
from mlslib.readers.tables.delimited import COMPRESSED
from mlslib.readers.tables.read import is_table, read_sheets, without_margins
from mlslib.readers.tables.table import Table

_LABEL_HINT = re.compile(
    r"diagnos|\bdx|status|condition|subtype|^disease|^dementia$|^case$|gruppe|groupe|grupo"
)
_USUAL_KEYS = ("id", "subject", "subject_id", "participant_id", "patient_id", "diagnosis")
# Ways to find a shared ID inside a longer one, from the plainest.
_PATTERNS = (None, r"(\S+)$", r"([^\W_]+)$", r"^([^\W_]+)", r"(\d+)$", r"(\d+)")
_HEADER = -1  # the place of the IDs in a table whose rows are features
_ONE_SUBJECT = "sub-*_statistics.tsv"
_ROWS_SAMPLED = 500


@dataclass(eq=False)
class Found:
    """A table, or several that continue one another, and the guesses about it.

    ``keys`` are those of its section in the study file, and ``export`` says which exports belong
    together. ``measures`` can be features, ``texts`` are other categories, ``remarks`` are mostly
    text with some numbers, and ``groupable`` columns can describe groups of subjects.
    """

    name: str
    table: Table
    keys: dict[str, Any]
    export: str | None = None
    id_at: int | None = None
    visit: str | None = None
    group: str | None = None
    repeats: bool = False
    label: str | None = None
    label_score: tuple[int, ...] = ()
    measures: list[str] = field(default_factory=list)
    genotypes: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    groupable: list[str] = field(default_factory=list)

    @property
    def id_name(self) -> str:
        """The ID column's name, unless a program chose it."""
        return "" if self.export or self.id_at is None else self.table.header[self.id_at]


def survey(folder: Path, files: list[Path], known: set[str]) -> tuple[list[Found], list[str]]:
    """The tables of subjects, that with the labels first; and why each other file was not read.

    ``known`` are the IDs of a cohort that the tables only add to.
    """
    tables, skipped = _subject_files(folder), []
    for file in files:
        name = file.relative_to(folder).as_posix()
        try:
            if file.suffix.lower() != ".toml" and not file.match(_ONE_SUBJECT):
                tables += _open(file, name)
        except InputError as error:
            skipped.append(str(error))
    tables = _continued(tables)
    for found in tables:
        _describe(found, is_alone=len(tables) == 1)
    tables.sort(key=lambda t: (t.label_score, any(map(names.is_id, t.table.header))), reverse=True)
    usable = tables[:1] if tables and not known and _choose_id(tables) else []
    for found in tables[len(usable) :]:
        if _match(found, known or (_ids(usable[0], usable[0].id_at) if usable else set())):
            usable.append(found)
        else:
            skipped.append(f"{found.table.name}: it has no IDs in common with the other tables.")
    for found in usable:
        _find_repeats(found, is_alone=len(usable) == 1)
    return usable, skipped


def _subject_files(folder: Path) -> list[Found]:
    """Clinica's files of one subject each, however deep they lie, by what they measure."""
    kinds: dict[str, list[Path]] = {}
    for file in sorted(folder.rglob(_ONE_SUBJECT)):
        kinds.setdefault(re.sub(r"^sub-[^_]+(_ses-[^_]+)?", "", file.name), []).append(file)
    found = []
    for kind, files in kinds.items():
        with suppress(InputError):
            table = exports.stacked([read_sheets(f, f.name)[""] for f in files[:20]], kind)
            words = re.findall(r"(?:trc|acq|map|space|pvc)-([^_]+)", kind)
            name = "_".join(["pet" if "_pet_" in kind else "mri", *words])
            found.append(Found(name, table, {"file": [f"**/sub-*{kind}"]}, name))
    return found


def _open(file: Path, name: str) -> list[Found]:
    if not is_table(file):
        raise InputError(f"{name}: it is not a kind of table that can be read.")
    sheets, found = read_sheets(file, name, _USUAL_KEYS), []
    for title, table in sheets.items():
        if table.matching(["probability*"]) and "modalities" in table:
            raise InputError(f"{name}: it holds predictions.")
        keys: dict[str, Any] = {"file": [name], "sheet": [title] * (len(sheets) > 1)}
        first = table.text(0).head(_ROWS_SAMPLED)
        if first.map(names.is_label).sum() == 1 and len(table.header) > 5:
            table, keys["transpose"] = shapes.transposed(table), True
        table = without_margins(exports.subjects_as_rows(table), 0)
        labels = [name for name in map(canonical, table.header) if names.is_label(name)]
        table = shapes.without_blank_forms(table, labels)
        export = exports.freesurfer_measure(table)
        if "catroi" in name.lower():
            export = "cat12_" + file.stem.rpartition("catROI_")[2]
        stem = Path(file.stem).stem if file.suffix in COMPRESSED else file.stem
        found.append(Found(title if len(sheets) > 1 else stem, table, keys, export))
    return found


def _continued(tables: list[Found]) -> list[Found]:
    """Join a table that only brings new subjects to another, as mri_south does to mri_north.

    Kept apart, their availability would give away the site or the diagnosis that split them.
    """
    kept: list[Found] = []
    for new in tables:
        if (old := next((old for old in kept if _continues(new, old)), None)) is None:
            kept.append(new)
            continue
        order = [new.table.matching([column])[0] for column in old.table.header]
        cells = [old.table.cells, new.table.cells[order].set_axis(old.table.cells.columns, axis=1)]
        old.table = replace(old.table, cells=pd.concat(cells, ignore_index=True))
        old.name, old.keys = _shared_name(old, new) or old.name, merged_keys([old, new])
    return kept


def _continues(new: Found, old: Found) -> bool:
    if old.export or len({tuple(sorted(map(canonical, t.table.header))) for t in (old, new)}) > 1:
        return False
    is_akin = _shared_name(old, new) or any(map(names.is_label, old.table.header))
    one, other = (_ids(found, next(iter(_candidates(found)), None)) for found in (old, new))
    return bool(is_akin and one) and one.isdisjoint(other)


def _shared_name(old: Found, new: Found) -> str:
    if old.keys["file"] == new.keys["file"]:
        return Path(old.keys["file"][0]).stem
    one, other = (re.findall(r"[^\W\d_]+", canonical(found.name)) for found in (old, new))
    return "_".join(word for word in one if word in other)


def merged_keys(tables: list[Found]) -> dict[str, Any]:
    """The keys of one section that reads all of these tables."""
    lists = {k: [v for t in tables for v in t.keys.get(k, [])] for k in ("file", "sheet")}
    return tables[0].keys | {key: list(dict.fromkeys(values)) for key, values in lists.items()}


def _candidates(found: Found) -> list[int]:
    """The columns that could identify subjects: those so named, and whole codes at the left."""
    table = found.table
    if found.export:
        return [0]
    named = [at for at, name in enumerate(table.header) if names.is_id(name)]
    for at, name in enumerate(table.header[:4]):
        texts = table.text(at).head(_ROWS_SAMPLED)
        is_code = at not in named and (texts != "").all() and name != found.label
        if is_code and table.has_numbers(at):
            is_first = at == 0 or (at == 1 and names.is_row_number(table.header[0]))
            is_whole = not texts.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any()
            is_code = is_first and is_whole and not names.is_row_number(name)
        named += [at] * bool(is_code and not _describes(name))
    return named


def _ids(found: Found, at: int | None, pattern: str | None = None) -> set[str]:
    table = found.table
    texts = pd.Series(table.header, dtype=object) if at == _HEADER else table.text(at)
    ids = list((cut_out(texts, pattern) if pattern else texts).unique())
    cuts = split_sessions(ids)
    return {bare_id(cuts.get(text, [text])[0]) for text in ids} - {""}


def _best_match(found: Found, known: set[str]) -> tuple[int, int | None, str | None]:
    """How many known IDs a table has at most, in which place, and by which pattern."""
    places = [*_candidates(found), _HEADER]
    for pattern in _PATTERNS:
        fits = {}
        for at in places:
            ids = _ids(found, at, pattern)
            least = max(2, min(len(ids), len(known)) / 2) if pattern or at == _HEADER else 1
            # A pattern that makes one ID of two has cut too much.
            if len(ids & known) >= least and (at == _HEADER or len(ids) == len(_ids(found, at))):
                fits[at] = at != _HEADER and names.is_id(found.table.header[at]), len(ids & known)
        if fits:
            at = max(fits, key=fits.__getitem__)
            return fits[at][1], at, pattern
    return 0, None, None


def _choose_id(tables: list[Found]) -> bool:
    """Take the first table's column that the others share most. With labels, it may have none."""
    first, table = tables[0], tables[0].table

    def score(at: int) -> tuple[int, bool, int]:
        ids = _ids(first, at)
        n_shared = sum(_best_match(other, ids)[0] for other in tables[1:])
        return n_shared, names.is_id(table.header[at]), len(ids)

    scores = {at: score(at) for at in _candidates(first)}
    for at in sorted(scores, key=scores.__getitem__, reverse=True):
        texts = table.text(at)
        is_sorted = not table.has_numbers(at) or texts.str.zfill(20).is_monotonic_increasing
        # Codes such as P01 that come a few times each are people, whatever the column is called.
        is_repeated = texts.str.fullmatch(r"\D+\d+").all() and 5 < texts.nunique() > len(texts) / 12
        if any(scores[at][:2]) or (texts.is_unique and is_sorted) or is_repeated or first.export:
            first.id_at = at
            return True
    return bool(first.measures or first.label)


def _match(found: Found, known: set[str]) -> bool:
    _, at, found.keys["id_pattern"] = _best_match(found, known)
    if at == _HEADER:
        found.keys["transpose"] = True
        found.table, at = shapes.transposed(found.table), 0
    # A column's name can stand in for shared IDs. Reading then shows the IDs side by side.
    named = (k for k in _candidates(found) if found.export or names.is_id(found.table.header[k]))
    found.id_at = next(named, None) if at is None else at
    return found.id_at is not None


def _find_repeats(found: Found, is_alone: bool) -> None:
    """Say why IDs repeat: the table is long, or its rows are forms, visits or mere repeats."""
    table, at, clocks = found.table, found.id_at, time_columns(found.table)
    if at is not None and (people := pd.Index(table.text(at))).has_duplicates:
        clocks.sort(key=lambda column: (people + "/" + table.text(column)).duplicated().sum())
        visits = pd.Index(table.text(clocks[0])) if clocks else None
        keyed = without_forms(Keyed(table, (Path(), ""), at, people, visits, tuple(clocks)))
        table, people, rows = keyed.table, keyed.people, keyed.index
        clocks = clocks if keyed.visits is not None else []
        long = shapes.long_columns(table, rows) if rows.has_duplicates else None
        counter = _counter(table, people) if rows.has_duplicates else None
        if long and long[0] != found.label:
            found.keys |= dict(zip(("names", "values"), long, strict=True))
            about = [c for c in table.header if c == found.label or _describes(c)]
            table = shapes.widened(table, [at, *map(table.position, clocks[:1] + about)], *long)
            found.id_at, people = 0, pd.Index(table.text(0))
        elif counter and counter != found.label:
            clocks = [counter]
        elif rows.has_duplicates and is_alone:
            found.id_at, found.group, clocks = None, table.header[at], []
        found.repeats = people.has_duplicates
    for column in filter(names.is_person, table.header):
        if column != found.id_name and 2 < table.text(column).nunique() < len(table):
            found.group = found.group or column
    found.table, found.visit = table, next(iter(clocks), None)
    _describe(found, is_alone)


def _counter(table: Table, people: pd.Index) -> str | None:
    """A column that tells each person's rows apart with a few values, as a replicate's number."""
    most = people.value_counts().max()
    for at, column in enumerate(table.header[:_ROWS_SAMPLED]):
        if table.cells[at].nunique() == most and (people + "/" + table.text(at)).is_unique:
            return column
    return None


def _describe(found: Found, is_alone: bool) -> None:
    table, scores = found.table, {}
    found.measures, found.texts, found.remarks, found.groupable = [], [], [], []
    sample = replace(table, cells=table.cells.iloc[:: 1 + len(table) // _ROWS_SAMPLED])
    for at, column in enumerate(table.header):
        is_key = names.is_id(column) or names.is_visit(column) or column == found.group
        if at == found.id_at or not column or is_key:
            continue
        texts = [text for text in sample.text(at) if text]
        is_numeric = at in table.plain
        n_numbers = len(texts) if is_numeric else sum(bool(readings(t)) for t in texts)
        is_few = 0 < len(set(texts)) <= max(5, len(texts) / 2)
        found.groupable += [column] * (is_few or 0 < n_numbers == len(texts))
        scores[column] = _label_score(found, column, texts, n_numbers)
        if names.is_bookkeeping(column) or shapes.is_form_status(table, at):
            continue
        is_genetic = texts and re.search("apo|geno", column.lower())
        if is_genetic and all(GENOTYPE.fullmatch(text.lower()) for text in texts):
            found.genotypes.add(column)
            found.measures.append(column)
        elif n_numbers:
            # Damaged numbers stay in, so that reading reports them.
            n_worded = 0 if is_numeric else sum(bool(re.match(r"[^\W\d]", text)) for text in texts)
            (found.remarks if 2 * n_worded > len(texts) else found.measures).append(column)
        elif is_few and 1 < len(set(texts)) <= MOST_CLASSES and not _describes(column):
            found.texts.append(column)
    # For want of a better, the last category is guessed, as tables for teaching end in the class.
    if found.texts and (is_alone or len(found.texts) == 1 and not found.measures):
        scores[found.texts[-1]] = scores[found.texts[-1]] or (0,)
    found.label_score = max(scores.values(), default=())
    found.label = next((c for c in scores if () != scores[c] == found.label_score), None)


def _label_score(found: Found, column: str, texts: list[str], n_numbers: int) -> tuple[int, ...]:
    """How much a column looks like the diagnosis; empty when it does not."""
    classes = sorted(set(map(str.lower, texts)))
    if not 2 <= len(classes) <= MOST_CLASSES:
        return ()
    named = names.is_label(column) or bool(_LABEL_HINT.search(canonical(column)))
    familiar = not n_numbers and bool(known_tasks(classes)) and not {"yes", "true"} & set(classes)
    in_file = names.is_label(found.name.removesuffix("s")) or "diagnos" in found.name.lower()
    is_plausible = in_file and not _describes(column) and len(classes) < len(texts)
    if not (named or familiar or is_plausible):
        return ()
    says_so = names.is_label(column) or "diagnos" in column.lower()
    return named + familiar, says_so, in_file, not n_numbers, -len(found.table.header)


def _describes(column: str) -> bool:
    return names.is_demographic(column) or names.is_site(column)
