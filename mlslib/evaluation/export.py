"""CSV files in which users' text stays text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from mlslib._common import atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")


def write_csv(table: pd.DataFrame, path: Path, index: bool = True) -> None:
    """Write atomically, with an apostrophe before text that a spreadsheet would run."""
    flat = table.reset_index() if index else table
    safe = flat.apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else c.map(_as_text))
    with atomic(path) as scratch:
        safe.to_csv(scratch, index=False, header=[_as_text(str(name)) for name in flat.columns])


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
