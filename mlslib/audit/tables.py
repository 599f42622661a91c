"""Study records as tables that a person can read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlslib.audit.records import FAILED, SMALLEST_CELL, TOO_FEW, Record
from mlslib.evaluation.statistics import Effect

ALPHA = 0.05
COLUMNS = ["cohort", "source", *Record._fields]


@dataclass(frozen=True, eq=False)
class Table:
    """A table to print or export, with its index. ``label`` is fit for a file name."""

    label: str
    title: str
    frame: pd.DataFrame
    caption: str = ""
    conclusions: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Findings:
    """What some analyses found. It holds aggregates only.

    Attributes
    ----------
    tables : list of Table
    warnings : list of str
        What a reader must not miss.
    notes : list of str
        What was left out and why, and what failed.
    records : DataFrame
        Every cell as numbers: its ``cohort``, its ``source`` and the fields of a ``Record``.
    """

    tables: list[Table] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    records: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))

    @property
    def conclusions(self) -> list[str]:
        """The conclusions of all tables."""
        return [sentence for table in self.tables for sentence in table.conclusions]


def merged(parts: Iterable[Findings]) -> Findings:
    """Several findings as one."""
    parts = list(parts)
    records = [part.records for part in parts if len(part.records)]
    return Findings(
        [table for part in parts for table in part.tables],
        [warning for part in parts for warning in part.warnings],
        list(dict.fromkeys(note for part in parts for note in part.notes)),
        pd.concat(records, ignore_index=True) if records else Findings().records,
    )


def cells(records: pd.DataFrame, table: str, measure: str | None = None) -> list[Any]:
    """A table's records, or those of one of its measures, as named tuples."""
    own = records[records["table"] == table]
    return list((own if measure is None else own[own["measure"] == measure]).itertuples())


def wide(records: pd.DataFrame, table: str, heading: str) -> pd.DataFrame:
    """A table's cells as text. A star marks a difference with p < 0.05 after Holm's correction."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for cell in cells(records, table):
        star = " *" if cell.kind != "p" and cell.p < ALPHA else ""
        rows.setdefault((cell.task, cell.row), {})[cell.measure] = text(cell) + star
    frame = pd.DataFrame(list(rows.values())).fillna("")
    if len({task for task, name in rows if task not in ("", name)}) > 1:
        return frame.set_axis(pd.MultiIndex.from_tuples(list(rows), names=["Task", heading]))
    return frame.set_axis(pd.Index([name for _, name in rows], name=heading))


def text(cell: Any, unit: str = "") -> str:
    """A record's value with its interval, or the reason why it has none. A unit is for prose."""
    if cell.status and unit:
        return {TOO_FEW: "withheld", FAILED: "unknown"}.get(cell.status, cell.status)
    if cell.status:
        return (
            f"<{SMALLEST_CELL}" if (cell.kind, cell.status) == ("count", TOO_FEW) else cell.status
        )
    if cell.kind == "points":
        return effect(cell).points()
    scale, digits = {"count": (1, ".0f"), "percent": (100, ".1f"), "p": (1, ".2g")}.get(
        cell.kind, (1, ".2f" if np.isfinite(cell.low) else ".3f")
    )
    mid, low, high = (f"{scale * value:{digits}}" for value in (cell.estimate, cell.low, cell.high))
    return (mid + unit + ("" if np.isnan(cell.low) else f" ({low} to {high})")).replace("-", "−")


def effect(cell: Any) -> Effect:
    """A record's numbers."""
    return Effect(cell.estimate, cell.low, cell.high, cell.p)
