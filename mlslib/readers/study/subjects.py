"""The columns that describe subjects: demographics, covariates, site and group."""

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.readers.study.rows import Keyed
from mlslib.readers.study.sources import Sources
from mlslib.readers.study.spec import Subjects, listed
from mlslib.readers.tables.cells import canonical, keyword, whole


def read_subjects(spec: Subjects, tables: list[Keyed], sources: Sources) -> pd.DataFrame:
    """The described columns, under the names that the study file gives them."""
    shown = [*listed(spec.demographics), *listed(spec.covariates), *listed(spec.site)]
    columns = list(dict.fromkeys(shown + listed(spec.group or None)))
    label = canonical(sources.study.labels.column) if sources.study.labels else ""
    if label in map(canonical, listed(spec.covariates) + listed(spec.site)):
        raise InputError(f"{sources.name}: the diagnosis cannot be a covariate or the site.")
    for column in columns:
        if not any(column in keyed.table for keyed in tables):
            if sources.labelled:
                tables[0].table.position(column)
            tables[0].table.note(f"it has no column {column!r}.")
    pieces = []
    for keyed in tables:
        values = {c: _column(keyed, c, spec) for c in columns if c in keyed.table}
        pieces.append((keyed, pd.DataFrame(values, index=keyed.table.cells.index)))
    frame = sources.combine(pieces)
    for column in frame.columns[[dtype.kind != "f" for dtype in frame.dtypes]]:
        folded = frame[column].map(keyword, na_action="ignore")
        frame[column] = frame[column].groupby(folded).transform("first").infer_objects()
        # Categories are printed in the book, so they must not single anyone out.
        if sources.labelled and column in shown and folded.nunique() > max(5, folded.count() / 2):
            raise InputError(
                f"{tables[0].table.name}, column {column!r} has a different text for most "
                f"subjects, such as {listing(frame[column].dropna().unique(), 2)}, so it cannot "
                "describe groups of them."
            )
    return frame


def _column(keyed: Keyed, column: str, spec: Subjects) -> pd.Series:
    table, missing = keyed.table, spec.codes(column)
    codes = {canonical(name): new for name, new in spec.rename.items()}.get(canonical(column), {})
    renamed = {whole(canonical(old)): new for old, new in codes.items()}
    if table.position(column) == keyed.id_at:
        raise InputError(f"{table.name}, column {column!r} is the ID, so it describes nobody.")
    if column not in (spec.site, spec.group) and not renamed and table.has_numbers(column):
        return pd.Series(table.numbers(column, missing), table.cells.index)
    texts = table.text(column, missing).map(whole).map(lambda t: renamed.get(canonical(t), t))
    return texts.mask(texts == "")
