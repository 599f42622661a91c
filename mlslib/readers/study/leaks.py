"""Find features that are a label, the ID or the row number under another name."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mlslib._common import Array

# With fewer subjects, a real measurement can match by chance.
_FEWEST_SUBJECTS = 12
_ROWS_SCREENED = 200


def disguised(block: pd.DataFrame, labels: Iterable[pd.Series]) -> dict[str, str]:
    """The columns that restate one of the labels or the ID, or count the rows, with the reason."""
    head = block.iloc[:_ROWS_SCREENED]
    values = head.to_numpy()
    n_distinct = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    found = {}
    for y in labels:
        classes, names = pd.factorize(y.reindex(block.index))
        # Subjects without this label may have a code of their own.
        for column in block.columns[n_distinct <= len(names) + 1]:
            if _restates(block[column].to_numpy(), classes):
                found[column] = "restates the diagnosis"
    if len(head) >= _FEWEST_SUBJECTS:
        # Tables are often sorted by diagnosis, which a row number would then give away.
        counts = (n_distinct == len(head)) & ((np.diff(values, axis=0) == 1).mean(axis=0) > 0.5)
        found |= dict.fromkeys(block.columns[counts], "numbers the rows")
        digits = pd.to_numeric(head.index.str.extract(r"(\d+)\D*$", expand=False)).to_numpy(float)
        is_id = (values == digits[:, None]).all(axis=0)
        found |= dict.fromkeys(block.columns[is_id], "repeats the subject's ID")
    return found


def _restates(values: Array, classes: Array) -> bool:
    """Whether the column has one value in each class, and not the same one in all."""
    known = ~np.isnan(values) & (classes >= 0)
    # A class of one has a single value in any column, so it is no evidence.
    known[known] = np.bincount(classes[known])[classes[known]] > 1
    by_class = pd.Series(values[known]).groupby(classes[known])
    enough = known.sum() >= _FEWEST_SUBJECTS
    return bool(enough and by_class.nunique().max() == 1 and by_class.first().nunique() > 1)
