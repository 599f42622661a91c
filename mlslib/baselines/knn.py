"""Nearest-neighbour imputation, followed by an SVM."""

from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import Learned, RepresentationSVM, baseline, limited
from mlslib.baselines.coding import coded
from mlslib.baselines.solvers.graphs import nearest
from mlslib.grouping import having
from mlslib.models.limits import COUNT, one_of
from mlslib.models.views import Views

_BATCH = 512


@dataclass(frozen=True)
class NeighbourFill:
    """Fills an absent modality from the nearest training subjects who have it.

    This is scikit-learn's ``KNNImputer`` with one search for each modality, not each column.
    """

    donors: Views
    n_neighbors: int = 5
    weights: str = "uniform"

    def encode(self, views: Views) -> Array:
        """The features with every absent modality filled in."""
        filled = views.X.copy()
        incomplete = np.flatnonzero(~views.observed.all(axis=1))
        for start in range(0, len(incomplete), _BATCH):
            rows = incomplete[start : start + _BATCH]
            distances = self._distances(views.take(rows))
            for m, block in enumerate(self.donors.blocks):
                needy, donors = ~views.observed[rows, m], having(self.donors.observed, [m])
                if needy.any() and len(donors):
                    average = self._average(distances[needy][:, donors], block[donors])
                    filled[np.ix_(rows[needy], views.columns([m]))] = average
        return filled

    def _distances(self, views: Views) -> Array:
        """Mean squared difference over shared modalities; infinite when none is shared."""
        ours, theirs = views.observed.astype(float), self.donors.observed.astype(float)
        # Absent cells are zero, so they drop out of the products by themselves.
        total = _lengths(views) @ theirs.T + ours @ _lengths(self.donors).T
        total = np.maximum(total - 2 * views.X @ self.donors.X.T, 0)
        width = (ours * np.diff(views.bounds)) @ theirs.T
        return np.divide(total, width, out=np.full_like(total, np.inf), where=width > 0)

    def _average(self, distances: Array, values: Array) -> Array:
        members = nearest(distances, self.n_neighbors)
        near = np.sqrt(np.take_along_axis(distances, members, axis=1))
        weight = np.isfinite(near) if self.weights == "uniform" else 1 / np.maximum(near, 1e-6)
        total = weight.sum(axis=1, keepdims=True)
        return np.einsum("ik,ikd->id", weight, values[members]) / np.where(total > 0, total, 1)


def _lengths(views: Views) -> Array:
    """Subjects × modalities: the squared length of each block."""
    return np.column_stack([np.einsum("ij,ij->i", block, block) for block in views.blocks])


@baseline
class KNN(RepresentationSVM):
    """Fill each absent modality with the mean of the k nearest subjects, then fit a linear SVM.

    The fitted model contains the training subjects.

    Parameters
    ----------
    $modalities
    n_neighbors : int
        The number k of nearest subjects.
    weights : {"uniform", "distance"}
        Dong 2021 takes the plain mean, and Zhou 2020 a weighted one.
    $C
    """

    n_neighbors: int = limited(5, COUNT)
    weights: str = limited("uniform", one_of("uniform", "distance"))
    C: float = 0.01

    def _represent(self, views: Views) -> Learned:
        return coded(NeighbourFill(views, self.n_neighbors, self.weights), views)
