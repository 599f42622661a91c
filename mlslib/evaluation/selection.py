"""Which features a method selects, across folds."""

from collections.abc import Sequence

import pandas as pd

from mlslib.evaluation.results import Results

TOP = 10


def selection_frequency(results: Results, method: str, columns: Sequence[str]) -> pd.DataFrame:
    """Features by the share of folds that select them, with mean absolute weight breaking ties."""
    weights = results.weights(method)[list(columns)].abs()
    table = pd.DataFrame({"frequency": (weights > 0).mean(), "weight": weights.mean()})
    return table[table["frequency"] > 0].sort_values(["frequency", "weight"], ascending=False)


def planted_share(results: Results, method: str, columns: Sequence[str]) -> pd.Series:
    """For each fold, the share of the ten largest weights that are on planted features.

    Empty places count as misses, and a failed fold is NaN.
    """
    weights = results.weights(method)[list(columns)].abs()
    top = (weights.rank(axis=1, ascending=False, method="first") <= TOP) & (weights > 0)
    hits = top.loc[:, top.columns.isin(results.cohort.planted)].sum(axis=1)
    return (hits / min(TOP, len(columns))).mask(weights.isna().any(axis=1))
