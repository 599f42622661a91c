"""The largest input that is read. Each limit is checked before the work that it guards."""

from mlslib._common import InputError

LIMITS = {
    "bytes": 2_000_000_000,
    "bytes of unpacked workbook": 1_000_000_000,
    "bytes of study file": 5_000_000,
    "rows": 2_000_000,
    "columns": 100_000,
    "cells": 250_000_000,
    "files": 50_000,
}


def refuse_above(name: str, count: int, unit: str) -> None:
    """Raise an error when ``name`` holds more of a unit than its limit."""
    if count > LIMITS[unit]:
        raise InputError(f"{name} is too large: the limit is {LIMITS[unit]:,} {unit}.")


def refuse_shape(name: str, n_rows: int, n_columns: int) -> None:
    """Raise an error when a table is too long, too wide, or too large in all."""
    refuse_above(name, n_rows, "rows")
    refuse_above(name, n_columns, "columns")
    refuse_above(name, n_rows * n_columns, "cells")
