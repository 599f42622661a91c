"""Distances, nearest neighbours and heat-kernel graphs."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlslib._common import Array

_MEDIAN_SAMPLE = 2000


def squared_distances(rows: Array, reference: Array) -> Array:
    """Rows × reference rows."""
    distances = -2 * (rows @ reference.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", reference, reference)
    return np.maximum(distances, 0, out=distances)


def median_distance(X: Array) -> float:
    """The median distance between rows that differ, or 1 when none do. Many rows are sampled."""
    X = X[:: -(-len(X) // _MEDIAN_SAMPLE)]
    distances = squared_distances(X, X)[np.triu_indices(len(X), 1)]
    apart = distances[distances > 1e-12]
    return float(np.sqrt(np.median(apart))) if len(apart) else 1.0


def nearest(distances: Array, count: int, skip_self: bool = False) -> Array:
    """The columns of each row's ``count`` smallest distances, nearest first.

    With ``skip_self`` the matrix is square and no row is its own neighbour.
    """
    # Rounding makes ties fall the same way whatever the batch does to the last digits.
    rounded = distances.round(8)
    if skip_self:
        np.fill_diagonal(rounded, np.inf)
    count = min(count, rounded.shape[1] - skip_self)
    # Sort only those within each row's cut-off. A tie goes to the earlier column.
    cutoff = np.partition(rounded, count - 1, axis=1)[:, count - 1, None]
    rows, columns = np.nonzero(rounded <= cutoff)
    ranked = columns[np.lexsort((rounded[rows, columns], rows))]
    return ranked[np.searchsorted(rows, np.arange(len(rounded)))[:, None] + np.arange(count)]


@dataclass(frozen=True)
class HeatKernel:
    """Links a subject to their nearest reference subjects with weight exp(−d² / 2·width²)."""

    reference: Array
    n_neighbors: int
    width: float

    def links(self, rows: Array | None = None) -> sparse.csr_array:
        """Rows × reference subjects. By default, each reference subject's links to the others."""
        distances = squared_distances(self.reference if rows is None else rows, self.reference)
        columns = nearest(distances, self.n_neighbors, skip_self=rows is None)
        weights = np.exp(-np.take_along_axis(distances, columns, axis=1) / (2 * self.width**2))
        starts = columns.shape[1] * np.arange(len(columns) + 1)
        return sparse.csr_array((weights.ravel(), columns.ravel(), starts), shape=distances.shape)

    def affinity(self) -> sparse.csr_array:
        """The symmetric graph: two subjects are linked when either is a neighbour of the other."""
        links = self.links()
        return links.maximum(links.T)
