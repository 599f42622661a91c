"""Encoders that several baselines share. Each codes a subject from the modalities they have."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import Encoder, Learned
from mlslib.baselines.solvers.nonnegative import nonnegative_code
from mlslib.grouping import exact_groups
from mlslib.models.views import Scaler, Views


@dataclass(frozen=True)
class Concatenation:
    """The scaled features side by side."""

    def encode(self, views: Views) -> Array:
        """Absent modalities are already zero."""
        return views.X


@dataclass(frozen=True)
class Projection:
    """The codes x·weights."""

    weights: Array

    def encode(self, views: Views) -> Array:
        """Absent modalities are zero, and add nothing."""
        return views.X @ self.weights


@dataclass(frozen=True)
class RidgeCoder:
    """The code a minimises ‖x − basis·a‖² + ridge·‖a‖² over the features that are present."""

    basis: Array
    ridge: float

    def encode(self, views: Views) -> Array:
        """Subjects × basis vectors."""
        penalty = self.ridge * np.eye(self.basis.shape[1])
        return _code(views, self.basis, lambda gram, c: np.linalg.solve(gram + penalty, c.T).T)


@dataclass(frozen=True)
class NonNegativeCoder:
    """The code v ≥ 0 minimises ‖x − basis·v‖² + cost·Σv over the features that are present."""

    basis: Array
    cost: float = 0.0

    def encode(self, views: Views) -> Array:
        """Subjects × basis vectors."""
        return _code(views, self.basis, lambda gram, c: nonnegative_code(gram, c - self.cost / 2))


@dataclass(frozen=True)
class Standardised:
    """Another encoder's codes, scaled to zero mean and unit variance on the training subjects."""

    inner: Encoder
    scaler: Scaler

    def encode(self, views: Views) -> Array:
        """Subjects × codes."""
        return self.scaler.transform(self.inner.encode(views)).X


def coded(encoder: Encoder, views: Views) -> Learned:
    """An encoder with the codes that it gives its training subjects."""
    return encoder, encoder.encode(views)


def standardised(encoder: Encoder, codes: Array) -> Learned:
    """Put a factorisation's codes, whose scale is arbitrary, on the scale of the SVM's costs."""
    scaler = Scaler.fit(codes, {"codes": np.arange(codes.shape[1])})
    # A code that barely varies holds only the solver's rounding, which must not be magnified.
    scaler = replace(scaler, gain=scaler.gain * (scaler.gain * np.nanmax(np.abs(codes)) < 1e5))
    return Standardised(encoder, scaler), scaler.transform(codes).X


def _code(views: Views, basis: Array, solve: Callable[[Array, Array], Array]) -> Array:
    codes = np.zeros((len(views), basis.shape[1]))
    for group in exact_groups(views.observed):
        columns = views.columns(group.modalities)
        part = basis[columns]
        codes[group.members] = solve(part.T @ part, views.X[group.members][:, columns] @ part)
    return codes
