"""Find features that give the label away: the label, the ID or the row number in another form."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from mlslib._common import Array
from mlslib.readers.study.names import named

_SPAN = r"(time|days?|weeks?|months?|mo|years?|yrs?|duration|length|visits)"
_AFTERWARDS = r"(follow(ed)?_?(up)?|fu|survival|surv|conversion|conv|censor\w*|os_|last_?visit)"
_EVENT = r"(conv|dem|ad|mci|event|death|prog|last|diag|dx)[a-z]*"
_BY_NAME = {
    "stages dementia, as the diagnosis does": named(
        r"(.*_)?(cdr(_.*|sb.*|sum|sob|glob\w*|tot\w*)?|cdglobal|clinical_?dementia_?rating.*)"
    ),
    "is known only after follow-up": named(
        rf"(.*_)?({_AFTERWARDS}_?{_SPAN}|{_SPAN}(_of)?_?{_AFTERWARDS}|{_SPAN}_?(to|until)_?{_EVENT})"
        r"((_|\().*)?|follow_?up|[prd]fs|n(um)?_?visits|mr_?delay"
    ),
}
# These names can also be honest measures, such as a reaction time, so the values must agree.
_SUSPECT = re.compile(
    r"(^|[ _.(-])(time|(day|week|month|year)s?|duration|delay)([ _.)(-]|$)|onset|follow"
)
# With fewer subjects, a real measurement can match by chance.
_FEWEST_SUBJECTS = 12
_ROWS_SCREENED = 400
_FEW_VALUES = 8


def disguised(
    block: pd.DataFrame, labels: Iterable[pd.Series], asked: Collection[str] = ()
) -> dict[str, str]:
    """The columns that should not be learned from, with the reason.

    Those in ``asked`` stay, unless they are exactly the label, the ID or the row number.
    """
    sample = block.iloc[:: 1 + len(block) // _ROWS_SCREENED]
    values = sample.to_numpy()
    n_distinct = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    doubtful = {c: why for why, fits in _BY_NAME.items() for c in block if fits(c)}
    is_suspect = np.array([bool(_SUSPECT.search(column)) for column in block], bool)
    filled = sample.dropna(how="all").notna()
    filled, found = filled.loc[:, ~filled.all()], {}
    for y in labels:
        if "time" in block and str(y.name).lower() in ("status", "event", "death", "dead"):
            doubtful["time"] = "is known only after follow-up"
        # Subjects without this label may have a code of their own.
        columns = block.columns[n_distinct <= y.nunique() + 1]
        classes = pd.factorize(y.reindex(block.index if len(columns) else []))[0]
        for column in columns:
            if column not in doubtful and _restates(block[column].to_numpy(), classes):
                found[column] = "restates the diagnosis"
        few = block.loc[:, (n_distinct <= _FEW_VALUES) | is_suspect]
        for column in few.columns[separation(few, y) >= 0.95]:
            doubtful.setdefault(column, "all but restates the diagnosis")
        for column in filled.columns[separation(filled, y) >= 0.95]:
            doubtful.setdefault(column, "gives the diagnosis away by its gaps")
    if len(head := block.iloc[:_ROWS_SCREENED]) >= _FEWEST_SUBJECTS:
        # Tables are often sorted by diagnosis, which a row number would then give away.
        steps = np.diff(head.to_numpy(), axis=0)
        counts = (n_distinct == len(sample)) & ((steps == 1).mean(axis=0) > 0.5)
        counts[counts] = ~(values[:, counts] % 1 > 0).any(axis=0)  # Ages rise by one a year, too.
        found |= dict.fromkeys(block.columns[counts], "numbers the rows")
        digits = head.index.astype(str).str.extract(r"(\d+)\D*$").to_numpy(float)
        is_id = (head.to_numpy() == digits).all(axis=0)
        found |= dict.fromkeys(block.columns[is_id], "repeats the subject's ID")
    return {column: why for column, why in doubtful.items() if column not in asked} | found


def separation(block: pd.DataFrame, y: pd.Series) -> Array:
    """Each column's best AUC, in either direction, for one class against the rest."""
    if block.columns.empty:
        return np.zeros(0)
    block, y = _sample(block, y)
    ranks, best = block.rank().to_numpy(float), np.zeros(block.shape[1])
    n_known = (~np.isnan(ranks)).sum(axis=0)
    for own in (ranks[y == label] for label in y.unique()):
        n = (~np.isnan(own)).sum(axis=0)
        auc = (np.nansum(own, axis=0) - n * (n + 1) / 2) / (n * (n_known - n)).clip(1)
        enough = (np.minimum(n, n_known - n) >= 5) & (n_known >= 20)
        best = np.maximum(best, np.where(enough, np.maximum(auc, 1 - auc), 0))
    return best


def perfect(block: pd.DataFrame, y: pd.Series) -> list[str]:
    """The columns in which one class lies wholly above or below the rest, among 100 or more."""
    block, y = _sample(block, y)
    values, apart = block.to_numpy(), np.zeros(block.shape[1], bool)
    for label in y.unique():
        own, rest = values[y == label], values[y != label]
        if min(len(own), len(rest)) >= 5 and len(y) >= 100:
            apart |= np.fmin.reduce(own) > np.fmax.reduce(rest)
            apart |= np.fmax.reduce(own) < np.fmin.reduce(rest)
    return list(block.columns[apart][separation(block.loc[:, apart], y) == 1])


def _sample(block: pd.DataFrame, y: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Some hundreds of the rows that have a label."""
    block = block.iloc[:: 1 + len(block) // (10 * _ROWS_SCREENED)]
    rows = np.flatnonzero((y := y.reindex(block.index)).notna())
    rows = rows[:: 1 + len(rows) // _ROWS_SCREENED]
    return block.iloc[rows], y.iloc[rows]


def _restates(values: Array, classes: Array) -> bool:
    """Whether the column has one value in each class, and not the same one in all."""
    known = ~np.isnan(values) & (classes >= 0)
    # A class of one has a single value in any column, so it is no evidence.
    known[known] = np.bincount(classes[known])[classes[known]] > 1
    by_class = pd.Series(values[known]).groupby(classes[known])
    enough = known.sum() >= _FEWEST_SUBJECTS
    return bool(enough and by_class.nunique().max() == 1 and by_class.first().nunique() > 1)
