"""The tables that FreeSurfer, CAT12 and Clinica export."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from mlslib.readers.regions import region_of
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.table import Table

_FREESURFER = re.compile(r"measure:(\w+)|[lr]h\.[\w.]*\.(\w+)")
_ICV = ("eTIV", "EstimatedTotalIntraCranialVol", "IntraCranialVol")
_WHOLE_BRAIN = re.compile(r"brainsegvol.*|.*(meanthickness|whitesurfarea).*")


def freesurfer_measure(table: Table) -> str | None:
    """What an ``aparcstats2table`` or ``asegstats2table`` export measures, such as volume."""
    match = _FREESURFER.fullmatch(canonical(table.header[0]))
    return (match[1] or match[2]) if match else None


def has_own_ids(table: Table) -> bool:
    """Whether the first column holds the IDs under a name that the program chose, or none."""
    return bool(freesurfer_measure(table)) or canonical(table.header[0]) in ("names", "name", "")


def subjects_as_rows(table: Table) -> Table:
    """Turn FreeSurfer's transposed tables and Clinica's one-subject tables the usual way."""
    if "label_name" in table and "mean_scalar" in table:
        table = table.rows(table.text("label_name").str.lower() != "background")
        subject = re.split(r"_ses-|_space-", table.name.rpartition("/")[2])[0]
        cells = pd.DataFrame([[subject, *table.numbers("mean_scalar")]], index=[1])
        return replace(table, header=["", *table.text("label_name")], cells=cells)
    table = _own_ids_first(table)
    if freesurfer_measure(table) and any(map(_is_structure, table.text(0).head(200))):
        rows = {at: table.numbers(at) for at in range(1, len(table.header))}
        cells = pd.DataFrame([[table.header[at], *values] for at, values in rows.items()])
        cells.index += 2
        header = [table.header[0], *table.text(0)]
        return replace(table, name=f"{table.name} (transposed)", header=header, cells=cells)
    return table


def icv_column(table: Table) -> str | None:
    """The intracranial volume in a FreeSurfer table."""
    return table.first_of(*_ICV) if freesurfer_measure(table) else None


def freesurfer_columns(table: Table, candidates: list[int]) -> list[int]:
    """The Desikan regions, or for another parcellation everything but whole-brain totals."""
    icv = set(map(canonical, _ICV))
    names = {at: canonical(table.header[at]) for at in candidates}
    regional = [at for at, n in names.items() if n not in icv and not _WHOLE_BRAIN.fullmatch(n)]
    desikan = [at for at in regional if region_of(names[at], "desikan")]
    return desikan if desikan and "a2009s" not in table.header[0] else regional


def freesurfer_feature(column: str, measure: str, values: np.ndarray) -> tuple[str, np.ndarray]:
    """Name a column alike in every FreeSurfer version. Zero marks a region that was not found."""
    region = region_of(column, "desikan")
    if region or re.match(r"[lr]h_", column.lower()):
        values = np.where(values == 0, np.nan, values)
    name = region or canonical(column).removesuffix(f"_{measure}")
    return f"{name}_{measure}", values


def _own_ids_first(table: Table) -> Table:
    names = list(map(canonical, table.header))
    at = next((k for k, n in enumerate(names) if n == "names" or _FREESURFER.fullmatch(n)), 0)
    if at == 0:
        return table
    order = [at, *range(at), *range(at + 1, len(names))]
    cells = table.cells[order].set_axis(range(len(order)), axis=1)
    return replace(table, header=[table.header[k] for k in order], cells=cells)


def _is_structure(text: str) -> bool:
    return bool(
        re.fullmatch(r"[lr]h_.+_(volume|area|thickness)", text) or region_of(text, "desikan")
    )
