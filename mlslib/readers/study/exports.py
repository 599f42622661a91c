"""The tables that FreeSurfer, CAT12 and Clinica export."""

import re

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError
from mlslib.readers.regions import region_of
from mlslib.readers.study.shapes import transposed
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.table import Table

_FREESURFER = re.compile(r"measure:(\w+)|[lr]h\.[\w.]*\.(\w+)")
_ICV = ("eTIV", "EstimatedTotalIntraCranialVol", "IntraCranialVol")
_WHOLE_BRAIN = re.compile(r"brainsegvol.*|.*(meanthickness|whitesurfarea).*")
_AFTER_SESSION = re.compile(r"_(T1w|(?!ses-)[a-z]+-).*")
_MEASURE = re.compile(r"[lr]h_.+_(volume|area|thickness|thicknessstd|meancurv)")


def freesurfer_measure(table: Table) -> str | None:
    """What an ``aparcstats2table`` or ``asegstats2table`` export measures, such as volume."""
    match = _FREESURFER.fullmatch(canonical(table.header[0]))
    return (match[1] or match[2]) if match else None


def has_own_ids(table: Table) -> bool:
    """Whether the first column holds the IDs under a name that the program chose, or none."""
    return bool(freesurfer_measure(table)) or canonical(table.header[0]) in ("names", "name", "")


def parcellation(table: Table) -> str:
    """The atlas of an ``aparcstats2table`` export, such as ``aparc.dktatlas``, or ``""``."""
    words = canonical(table.header[0]).split(".")[1:-1] if freesurfer_measure(table) else []
    return ".".join(words).removesuffix(".mapped")


def is_before_version_7(table: Table) -> bool:
    """Whether an ``asegstats2table`` export has the thalamus under its old name."""
    return bool(table.first_of("Left-Thalamus-Proper", "Right-Thalamus-Proper"))


def is_one_subject(table: Table) -> bool:
    """Whether this is one of Clinica's tables of regions, whose file name gives the subject."""
    return "label_name" in table and "mean_scalar" in table


def stacked(tables: list[Table], name: str) -> Table:
    """One row for each of Clinica's one-subject tables."""
    rows, repeats = [], []
    for table in tables:
        values = pd.Series(table.numbers("mean_scalar"), table.text("label_name"))
        values = values[values.index.str.lower() != "background"]
        if values.index.has_duplicates:
            repeats.append(values.index[values.index.duplicated()][0])
            if (differs := values.groupby(level=0).nunique() > 1).any():
                raise InputError(f"{table.name} has two values for {differs.idxmax()!r}.")
        subject = _AFTER_SESSION.sub("", table.name.rpartition("/")[2])
        rows.append({"": subject} | values.to_dict())
    frame = pd.DataFrame(rows, pd.RangeIndex(len(rows)) + 1)
    cells = frame.set_axis(range(frame.shape[1]), axis=1)
    table = Table(name, list(frame), cells, notes=tables[0].notes)
    if repeats:
        table.note(f"{repeats[0]!r} is listed twice with one value, and counts once.", warn=True)
    return table


def subjects_as_rows(table: Table) -> Table:
    """Put an export's IDs first, and turn FreeSurfer's transposed tables the usual way."""
    names = list(map(canonical, table.header))
    if at := next((k for k, n in enumerate(names) if n == "names" or _FREESURFER.fullmatch(n)), 0):
        order = [at, *range(at), *range(at + 1, len(names))]
        table = table.with_cells([table.header[k] for k in order], table.cells[order])
    if freesurfer_measure(table) and any(map(_is_structure, table.text(0).head(200))):
        return transposed(table, table.header[0], table.header[0])
    for at, column in enumerate(table.header if freesurfer_measure(table) else []):
        if _FREESURFER.fullmatch(column.lower()) and any(odd := table.text(at) != table.text(0)):
            raise table.error(odd.idxmax(), at, "the pasted tables list different subjects.")
    return table


def icv_columns(table: Table) -> list[int]:
    """The intracranial volume in a FreeSurfer table, which pasted tables repeat."""
    return table.matching(_ICV) if freesurfer_measure(table) else []


def possible_icv(volumes: Array, table: Table) -> Array:
    """Intracranial volumes, with gaps for those that nobody has, or nobody among adults."""
    are_adults = 2 * (volumes > 1e6).sum() > (volumes > 0).sum()
    wrong = (volumes > 2.6e6) | (are_adults & (volumes < 0.6e6) & (volumes > 0))
    if wrong.any():
        cause = f"such as {volumes[wrong][0] / 1e6:.2g} litres, cannot be right"
        table.note(f"{wrong.sum()} intracranial volume(s), {cause}, and became gaps.", warn=True)
    return np.where(wrong | (volumes <= 0), np.nan, volumes)


def freesurfer_columns(table: Table, candidates: list[int]) -> list[int]:
    """The Desikan regions, or for another parcellation everything but whole-brain totals."""
    icv = set(map(canonical, _ICV))
    names = {at: canonical(table.header[at]) for at in candidates}
    whole = {at for at, n in names.items() if _WHOLE_BRAIN.fullmatch(n) or _FREESURFER.fullmatch(n)}
    regional = [at for at, name in names.items() if name not in icv and at not in whole]
    desikan = [at for at in regional if region_of(names[at], "desikan")]
    return desikan if desikan and "a2009s" not in table.header[0] else regional


def freesurfer_feature(table: Table, column: str, measure: str, values: Array) -> tuple[str, Array]:
    """Name a column alike in every FreeSurfer version. Zero marks a region that was not found."""
    region = region_of(column, "desikan")
    # Exports are often pasted side by side, so a column's own name comes before the table's.
    if own := _MEASURE.fullmatch(canonical(column)):
        measure = own[1]
    elif column.startswith(("Left-", "Right-")) and parcellation(table):
        measure = "volume"
    if (region or re.match(r"[lr]h_", column.lower())) and (values == 0).any():
        table.note("zeros, FreeSurfer's mark for an absent region, became gaps.")
        values = np.where(values == 0, np.nan, values)
    name = region or canonical(column).removesuffix(f"_{measure}")
    return f"{name}_{measure}", values


def _is_structure(text: str) -> bool:
    return bool(_MEASURE.fullmatch(text) or region_of(text, "desikan"))
