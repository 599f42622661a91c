"""Damage a cohort on purpose: remove whole modalities, or corrupt single cells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlslib._common import InputError
from mlslib.cohort.cohort import Cohort


def impose_gaps(
    cohort: Cohort, share: float = 0.5, modalities: Sequence[str] | None = None, seed: int = 0
) -> Cohort:
    """Remove each modality from a random ``share`` of the subjects who have it.

    The draws ignore the diagnosis and each other. Nobody loses their last modality, so thinning
    all of them removes somewhat less than ``share``.

    Parameters
    ----------
    cohort : Cohort
        It is left as it is.
    share : float
        The share of subjects, from 0 to 1, who lose each modality.
    modalities : list of str or None
        Those to thin. None is every modality but the first.
    seed : int
        With one seed, a larger share extends a smaller one.

    Examples
    --------
    >>> from mlslib.cohort import impose_gaps, simulate
    >>> impose_gaps(simulate(), share=0.5, modalities=["csf"]).availability.sum().to_dict()
    {'mri': 805, 'pet': 379, 'csf': 205}
    """
    if not 0 <= share <= 1:
        raise InputError(f"The share to remove must be between 0 and 1, not {share}.")
    names = list(cohort.modalities)
    thinned = names[1:] if modalities is None else list(cohort.select(modalities).modalities)
    observed = cohort.availability.to_numpy()
    draws = np.where(observed, np.random.default_rng(seed).random(observed.shape), np.inf)
    ranks = draws.argsort(axis=0).argsort(axis=0)
    removed = (ranks < np.round(share * observed.sum(axis=0))) & np.isin(names, thinned)
    emptied = np.flatnonzero(~(observed & ~removed).any(axis=1))
    removed[emptied, np.where(observed, draws, -1)[emptied].argmax(axis=1)] = False

    X = cohort.X.astype(float)
    gaps = dict(cohort.imposed_gaps)
    for name, rows, had in zip(names, removed.T, observed.T, strict=True):
        if rows.any():
            X.loc[rows, cohort.modalities[name]] = np.nan
            gaps[name] = float(1 - (1 - gaps.get(name, 0)) * (1 - rows.sum() / had.sum()))
    return replace(cohort, X=X, imposed_gaps=gaps)


def impose_errors(cohort: Cohort, share: float = 0.05, size: float = 5.0, seed: int = 0) -> Cohort:
    """Move a random ``share`` of the cells up or down.

    Parameters
    ----------
    cohort : Cohort
        It is left as it is.
    share : float
        Each cell's chance of being moved.
    size : float
        How far it moves, in standard deviations of its column.
    seed : int
        Fixes the cells and the directions.

    Examples
    --------
    >>> from mlslib.cohort import impose_errors, simulate
    >>> cohort = simulate().complete()
    >>> print(round((impose_errors(cohort, share=0.1).X != cohort.X).mean(axis=None), 2))
    0.1
    """
    if not 0 <= share <= 1:
        raise InputError(f"The share to corrupt must be between 0 and 1, not {share}.")
    X, rng = cohort.X.astype(float), np.random.default_rng(seed)
    errors = size * rng.choice([-1, 1], X.shape) * (rng.random(X.shape) < share)
    return replace(cohort, X=X + X.std().fillna(0).to_numpy() * errors)
