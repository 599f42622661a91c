"""Parquet, Stata, SPSS, SAS and R files. Each library is imported only for its own files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import InputError
from mlslib.readers.tables.cells import tidy
from mlslib.readers.tables.codes import CODES
from mlslib.readers.tables.limits import refuse_shape
from mlslib.readers.tables.table import Table

_READSTAT = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
FRAME_SUFFIXES = (".parquet", ".rds", ".rda", ".rdata", *_READSTAT)


def read_frames(path: Path, name: str) -> dict[str, Table]:
    """A file's tables. An R file can hold several, which are named like a workbook's sheets."""
    try:
        frames = dict(_flatten("", _load(path, path.suffix.lower())))
    except (OSError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        raise InputError(f"{name} is not a readable {path.suffix} file: {error}") from None
    return {
        title: _table(f"{name} (sheet {title!r})" if len(frames) > 1 else name, frame)
        for title, frame in frames.items()
    }


def _load(path: Path, suffix: str) -> Any:
    if suffix == ".parquet":
        return pd.read_parquet(path)
    if suffix not in _READSTAT:
        import rdata

        return rdata.read_rds(path) if suffix == ".rds" else rdata.read_rda(path)
    import pyreadstat

    frame, about = getattr(pyreadstat, f"read_{_READSTAT[suffix]}")(str(path))
    for column, names in about.variable_value_labels.items():
        # A score that names only its ends, or codes such as 99 for "refused", stays a score.
        levels = [value for value in names if isinstance(value, str) or value not in CODES]
        is_whole = len(levels) > 1 and (isinstance(levels[0], str) or np.ptp(levels) < len(levels))
        if is_whole and frame[column].dropna().isin(list(names)).all():
            frame[column] = frame[column].map(names)
    return frame


def _flatten(title: str, value: Any) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _flatten(f"{title}${key}" if title else str(key), member)
    elif isinstance(value, pd.DataFrame):
        yield title, value
    elif hasattr(value, "to_pandas") and value.ndim == 2:
        yield title, value.to_pandas().rename_axis(None)


def _table(name: str, frame: pd.DataFrame) -> Table:
    refuse_shape(name, *frame.shape)
    header = list(map(tidy, frame.columns))
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        header = [tidy(level or "") for level in frame.index.names] + header
        frame = frame.reset_index(allow_duplicates=True)
    columns = {
        at: column.to_numpy(float if column.hasnans else None)
        if column.dtype.kind in "fiu"
        else column.astype(object).where(column.notna(), np.nan).to_numpy()
        for at, (_, column) in enumerate(frame.items())
    }
    return Table(name, header, pd.DataFrame(columns, pd.RangeIndex(len(frame)) + 1))
