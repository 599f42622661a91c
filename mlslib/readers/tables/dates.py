"""Dates, in whichever spelling a table uses throughout."""

import pandas as pd

from mlslib.readers.tables.table import Table

_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y", "%d.%m.%y",
    "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y",
    "%Y%m%d", "%d%b%Y", "%m/%Y", "%Y-%m",
)  # fmt: skip


def read_dates(table: Table, column: str, missing: tuple[str, ...] = ()) -> pd.Series:
    """A column as dates. The table's other date columns settle whether the day comes first."""
    texts = _texts(table, column, missing)
    readings = _readings(texts)
    if not readings:
        best = max((_parse(texts, form) for form in _FORMATS), key=pd.Series.count)
        table.refuse(texts[best.isna()], column, "is not a date like the others.")
    for at, other in enumerate(table.header):
        if len(readings) > 1 and "date" in other.lower():
            shared = readings.keys() & _readings(_texts(table, at, missing)).keys()
            readings = {form: readings[form] for form in shared} or readings
    first, *others = readings.values()
    for dates in others:
        cause = "is ambiguous: either number can be the month. Write dates as 2024-01-31."
        table.refuse(texts[dates != first], column, cause)
    return first.reindex(table.cells.index)


def _texts(table: Table, column: str | int, missing: tuple[str, ...]) -> pd.Series:
    texts = table.text(column, missing)
    return texts[texts != ""].str.replace(r"[ T]\d\d?:\d\d.*", "", regex=True)


def _readings(texts: pd.Series) -> dict[str, pd.Series]:
    if len(texts) and texts.str.fullmatch(r"\d{5}(\.\d*)?").all():
        return {"serial": pd.to_datetime(texts.astype(float), unit="D", origin="1899-12-30")}
    parsed = {form: _parse(texts, form) for form in _FORMATS}
    return {form: dates for form, dates in parsed.items() if dates.notna().all()}


def _parse(texts: pd.Series, form: str) -> pd.Series:
    return pd.to_datetime(texts, format=form, errors="coerce")
