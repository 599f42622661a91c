"""Find features that are the diagnosis or the ID under another name."""

import numpy as np
import pandas as pd

from mlslib._common import Array

# With fewer subjects, a real measurement can match by chance.
_FEWEST_SUBJECTS = 12
_ROWS_SCREENED = 200


def disguised(block: pd.DataFrame, y: pd.Series) -> dict[str, str]:
    """The columns that only restate the diagnosis or the subject's ID, with the reason."""
    head = block.iloc[:_ROWS_SCREENED]
    ordered = np.sort(head.to_numpy(), axis=0)
    n_distinct = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
    classes = pd.factorize(y.reindex(block.index))[0]
    found = {
        column: "restates the diagnosis"
        for column in block.columns[n_distinct <= classes.max(initial=0) + 1]
        if _restates(block[column].to_numpy(), classes)
    }
    if len(head) >= _FEWEST_SUBJECTS:
        digits = pd.to_numeric(head.index.str.extract(r"(\d+)\D*$", expand=False)).to_numpy(float)
        is_id = (head.to_numpy() == digits[:, None]).all(axis=0)
        found |= dict.fromkeys(block.columns[is_id], "repeats the subject's ID")
    return found


def _restates(values: Array, classes: Array) -> bool:
    """Whether the column has one value in each class, and not the same one in all."""
    known = ~np.isnan(values) & (classes >= 0)
    by_class = pd.Series(values[known]).groupby(classes[known])
    enough = known.sum() >= _FEWEST_SUBJECTS and (by_class.size() > 1).all()
    return bool(enough and by_class.nunique().max() == 1 and by_class.first().nunique() > 1)
