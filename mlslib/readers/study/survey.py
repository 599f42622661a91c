"""Look over a folder's tables, and guess what each column is for."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from mlslib._common import InputError
from mlslib.readers.study.exports import freesurfer_measure, has_own_ids, subjects_as_rows
from mlslib.readers.study.features import is_label_name
from mlslib.readers.study.ids import bare_id, is_id_name
from mlslib.readers.study.labels import MOST_CLASSES, known_tasks
from mlslib.readers.tables.cells import canonical, parse_number
from mlslib.readers.tables.excel import WORKBOOK_SUFFIXES, read_sheets
from mlslib.readers.tables.read import opening, read_table
from mlslib.readers.tables.table import Table

DEMOGRAPHIC = re.compile(r"(pt)?(age|sex|gender|educ\w*)([ _(].*)?")
SITE = re.compile(r"(site|cent(re|er)|clinic|scanner|hospital)([ _]?(id|name))?")
_VISIT = re.compile(r"(visit|session|viscode|timepoint|wave)([ _]?(id|code|no|number))?")
_LABEL_HINT = re.compile(r"diagnos|\bdx|status|condition|gruppe|groupe|grupo")
_USUAL_KEYS = ("id", "subject", "subject_id", "participant_id", "patient_id", "diagnosis")
_ROWS_SAMPLED = 500
_BYTES_SAMPLED = 2000


@dataclass(eq=False)
class Found:
    """A table, and the guesses about it.

    ``id`` is None for an export whose first column holds the IDs, and ``export`` says which
    exports belong together. ``measures`` are mostly numbers, ``remarks`` mostly text with some
    numbers, and ``groupable`` columns can describe groups of subjects.
    """

    file: str
    sheet: str | None
    table: Table
    id: str | None = None
    visit: str | None = None
    export: str | None = None
    label: str | None = None
    label_score: tuple[int, ...] = ()
    measures: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    groupable: list[str] = field(default_factory=list)
    spare: list[str] = field(default_factory=list)


def survey(folder: Path, files: list[Path]) -> tuple[list[Found], list[str]]:
    """The tables that have subject IDs, and why each other file is of no use."""
    opened: list[Found] = []
    skipped: list[str] = []
    for file in files:
        try:
            opened += _open(file, file.relative_to(folder).as_posix())
        except InputError as error:
            if _is_subject_table(file):
                raise
            skipped.append(str(error))
    candidates = {found: _id_candidates(found.table) for found in opened}
    usable = []
    for found in opened:
        others = [ids for f in opened if f is not found for ids in candidates[f].values()]
        at = _choose_id(found.table, candidates[found], others)
        if at is None or any(canonical(c).startswith("probability") for c in found.table.header):
            reason = "it has no IDs" if at is None else "it holds predictions"
            skipped.append(f"{found.table.name}: {reason}.")
            continue
        _describe(found, at)
        usable.append(found)
    return usable, skipped


def _is_subject_table(file: Path) -> bool:
    """Whether a file that cannot be read names an ID column, and so is too important to skip."""
    with opening(file, file.name), file.open("rb") as stream:
        start = stream.read(_BYTES_SAMPLED).decode("ascii", "ignore").replace("\0", "")
    return any(is_id_name(cell.strip('" ')) for cell in re.split(r"[,;\t\r\n]", start))


def _open(file: Path, name: str) -> list[Found]:
    if file.suffix.lower() not in WORKBOOK_SUFFIXES:
        return [Found(name, None, subjects_as_rows(read_table(file, name, _USUAL_KEYS)))]
    with opening(file, name):
        sheets = read_sheets(file, name, _USUAL_KEYS)
    return [Found(name, title if len(sheets) > 1 else None, sheets[title]) for title in sheets]


def _id_candidates(table: Table) -> dict[int, set[str]]:
    """The columns that could identify subjects, with their IDs."""
    if freesurfer_measure(table):
        columns = [0]
    else:
        columns = [at for at, name in enumerate(table.header) if is_id_name(name)]
        for at, name in enumerate(table.header[:3] if not columns else []):
            texts = [text for text in table.text(at) if text]
            is_whole = not any("." in text and parse_number(text).readings for text in texts)
            if len(set(texts)) == len(texts) > 1 and is_whole and (name or at == 0):
                columns.append(at)
    return {at: set(map(bare_id, table.text(at))) - {""} for at in columns if len(table)}


def _choose_id(table: Table, own: dict[int, set[str]], others: list[set[str]]) -> int | None:
    """The column that shares most IDs with another table. Its name can stand in for that."""
    shared = {at: max((len(ids & other) for other in others), default=0) for at, ids in own.items()}
    best = max(own, key=lambda at: (shared[at], len(own[at])), default=None)
    if best is None or shared[best] or not others:
        return best
    return best if is_id_name(table.header[best]) or has_own_ids(table) else None


def _describe(found: Found, id_at: int) -> None:
    table = found.table
    measure = freesurfer_measure(table)
    if measure or "catroi" in found.file.lower():
        found.export = measure or "cat12_" + Path(found.file).stem.rpartition("catROI_")[2]
    elif table.header[0] == "" and found.file.endswith("_statistics.tsv"):
        found.export = "pet" if "_pet_" in found.file else "graymatter"
    found.id = None if id_at == 0 and (measure or not table.header[0]) else table.header[id_at]
    people = table.text(id_at)
    if people[people != ""].duplicated().any():
        found.visit = next((c for c in table.header if _VISIT.fullmatch(canonical(c))), None)
    sample = table.rows(table.cells.index.isin(table.cells.index[:_ROWS_SAMPLED]))
    for at, column in enumerate(table.header):
        if at == id_at or not column or column == found.visit or is_id_name(column):
            continue
        texts = [text for text in sample.text(at) if text]
        is_numeric = table.cells[at].dtype.kind in "fiu"
        n_numbers = len(texts) if is_numeric else sum(bool(parse_number(t).readings) for t in texts)
        if n_numbers:
            # Damaged numbers stay in, so that reading reports them.
            n_worded = 0 if is_numeric else sum(bool(re.match(r"[^\W\d]", text)) for text in texts)
            (found.remarks if 2 * n_worded > len(texts) else found.measures).append(column)
        if texts and (n_numbers == len(texts) or len(set(texts)) <= max(5, len(texts) / 2)):
            found.groupable.append(column)
        if (score := _label_score(found, column, texts, n_numbers)) > found.label_score:
            found.label, found.label_score = column, score


def _label_score(found: Found, column: str, texts: list[str], n_numbers: int) -> tuple[int, ...]:
    """How much a column looks like the diagnosis; empty when it does not."""
    classes = sorted(set(map(str.lower, texts)))
    if not 2 <= len(classes) <= MOST_CLASSES:
        return ()
    named = is_label_name(column) or bool(_LABEL_HINT.search(canonical(column)))
    familiar = not n_numbers and bool(known_tasks(classes)) and not {"yes", "true"} & set(classes)
    described = _is_demographic(column)
    in_file = is_label_name(Path(found.file).stem.removesuffix("s")) or "diagnos" in found.file
    if not (named or familiar or (in_file and not described and len(classes) < len(texts))):
        return ()
    return (
        named + familiar,
        is_label_name(column),
        in_file,
        not n_numbers,
        -len(found.table.header),
    )


def _is_demographic(column: str) -> bool:
    return bool(DEMOGRAPHIC.fullmatch(canonical(column)) or SITE.fullmatch(canonical(column)))
