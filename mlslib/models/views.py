"""The form in which every method sees data: scaled modality blocks and ±1 targets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlslib._common import Array
from mlslib.grouping import observed_modalities

_FEWEST_VALUES = 5


@dataclass(frozen=True)
class Views:
    """Scaled features, with the modalities side by side.

    Attributes
    ----------
    X : ndarray of shape (n_subjects, n_features)
        Zero where a modality is absent. Stray gaps hold the training mean.
    observed : ndarray of shape (n_subjects, n_modalities)
    bounds : ndarray of shape (n_modalities + 1,)
        Modality ``m`` is columns ``bounds[m]:bounds[m + 1]``.
    """

    X: Array
    observed: Array
    bounds: Array

    def __len__(self) -> int:
        return len(self.X)

    @property
    def blocks(self) -> list[Array]:
        """One subjects × features array for each modality."""
        return np.split(self.X, self.bounds[1:-1], axis=1)

    @property
    def mask(self) -> Array:
        """The shape of ``X``: true where the cell's modality is present."""
        return self.observed.repeat(np.diff(self.bounds), axis=1)

    def columns(self, modalities: Iterable[int]) -> Array:
        """The column numbers of these modalities."""
        spans = [np.arange(self.bounds[m], self.bounds[m + 1]) for m in modalities]
        return np.concatenate(spans) if spans else np.arange(0)

    def take(self, rows: Array) -> "Views":
        """These subjects."""
        return Views(self.X[rows], self.observed[rows], self.bounds)

    def select(self, modalities: Iterable[int]) -> "Views":
        """These modalities."""
        kept = list(modalities)
        bounds = np.append(0, np.cumsum(np.diff(self.bounds)[kept]))
        return Views(self.X[:, self.columns(kept)], self.observed[:, kept], bounds)


@dataclass(frozen=True)
class Target:
    """A two-class problem: each subject's side as ±1, and the weight of their loss."""

    y: Array
    weight: Array

    def take(self, rows: Array) -> "Target":
        """These subjects."""
        return Target(self.y[rows], self.weight[rows])


@dataclass(frozen=True)
class Scaler:
    """Turns a table into views with statistics of the observed training values.

    A cell becomes (x − centre) · gain, and a stray gap counts as x = mean. Modalities that no
    training subject has are left out.
    """

    modalities: tuple[str, ...]
    columns: Array
    bounds: Array
    mean: Array
    centre: Array
    gain: Array

    @classmethod
    def fit(cls, X: Array, positions: Mapping[str, Array], standardize: bool = True) -> Self:
        """Learn the statistics. ``X`` has NaN for anything missing."""
        seen = np.isfinite(X).sum(axis=0) > 0
        kept = {name: columns for name, columns in positions.items() if seen[columns].any()}
        columns = np.concatenate([np.arange(0), *kept.values()])
        bounds = np.cumsum([0, *map(len, kept.values())])
        count, mean, spread = _moments(X.take(columns, axis=1))
        if not standardize:
            return cls(tuple(kept), columns, bounds, mean, 0 * mean, np.ones_like(mean))
        # Constant and hardly observed columns are silenced: dividing by a spread that is only
        # rounding or luck would blow new values up.
        varies = (spread > 1e-12 * np.abs(mean)) & (count >= min(_FEWEST_VALUES, len(X) / 2))
        gain = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return cls(tuple(kept), columns, bounds, mean, mean, gain)

    def transform(self, X: Array) -> Views:
        """Scale a table with the same columns as the training one."""
        scaled = np.ascontiguousarray(X.take(self.columns, axis=1))
        missing = np.isnan(scaled)
        positions = np.split(np.arange(len(self.columns)), self.bounds[1:-1])
        views = Views(scaled, observed_modalities(missing, positions), self.bounds)
        np.copyto(scaled, self.mean, where=missing)
        scaled -= self.centre
        scaled *= self.gain
        scaled *= views.mask
        return views


def _moments(X: Array) -> tuple[Array, Array, Array]:
    """Each column's count, mean and standard deviation, without NaN. Overwrites ``X``."""
    missing = np.isnan(X)
    count = np.maximum(len(X) - missing.sum(axis=0), 1)
    np.copyto(X, 0, where=missing)
    mean = X.sum(axis=0) / count
    X -= mean
    np.copyto(X, 0, where=missing)
    return count, mean, np.sqrt(np.einsum("ij,ij->j", X, X) / count)
