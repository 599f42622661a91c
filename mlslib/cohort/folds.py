"""Folds that balance diagnosis and availability, and keep a subject's visits together."""

import numpy as np
import pandas as pd

from mlslib._common import Array, Split
from mlslib.cohort.availability import pattern_codes


def balanced_folds(
    y: Array, observed: Array, n_folds: int, seed: int | None, groups: Array | None = None
) -> list[Split]:
    """Deal subjects to folds in order of class and then pattern, at random within each.

    Rows that share a value in ``groups`` are one subject, and stay together.
    """
    subject, label, pattern = _subjects(y, observed, groups)
    shuffle = np.random.default_rng(seed).permutation(len(label))
    order = np.lexsort((shuffle, np.bincount(subject), pattern, label))
    fold = np.argsort(order)[subject] % n_folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def most_folds(y: Array, observed: Array, groups: Array | None = None) -> int:
    """The largest number of folds for which every test fold has every class."""
    label = _subjects(y, observed, groups)[1]
    return int(np.bincount(label, minlength=len(np.unique(y))).min())


def _subjects(y: Array, observed: Array, groups: Array | None) -> tuple[Array, Array, Array]:
    """Each row's subject, and each subject's class and pattern."""
    label = np.unique(y, return_inverse=True)[1]
    pattern = pattern_codes(observed)
    if groups is None:
        return np.arange(len(y)), label, pattern
    subject = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    # A subject whose diagnosis changes counts towards the rarer class, which most needs spreading.
    by_rarity = np.argsort(np.bincount(label)[label], kind="stable")
    first = by_rarity[np.unique(subject[by_rarity], return_index=True)[1]]
    return subject, label[first], pattern[first]
