"""Digests of data, equal on every platform and every version of pandas."""

import hashlib

import numpy as np
import pandas as pd

from mlslib._common import Array

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")


def digest(*parts: str | Array) -> str:
    """A hash of strings and arrays."""
    hashed = hashlib.sha256()
    for part in parts:
        raw = part.encode() if isinstance(part, str) else np.ascontiguousarray(part).tobytes()
        hashed.update(hashlib.sha256(raw).digest())
    return hashed.hexdigest()[:32]


def table_digest(table: pd.DataFrame) -> str:
    """A hash of a table's column names, kinds and values, whatever its index."""
    columns = (part for _, column in table.items() for part in _canonical(column))
    return digest(ascii(table.columns.tolist()), *columns)


def _canonical(column: pd.Series) -> tuple[str, str | Array]:
    """A column's kind and values, with one zero and one way of being missing."""
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan)
        return str(column.dtype), np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8")
    cells = column.astype(object).where(column.notna(), None).tolist()
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return ascii(column.cat.categories.tolist()) if is_category else "", ascii(cells)
