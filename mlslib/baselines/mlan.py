"""Multi-view learning with adaptive neighbours."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlslib._common import Array
from mlslib.baselines.base import baseline, limited
from mlslib.baselines.filled import FilledClassifier
from mlslib.baselines.solvers.graphs import nearest, squared_distances
from mlslib.baselines.solvers.nonnegative import project_simplex
from mlslib.models.base import Rule
from mlslib.models.limits import COUNT, NON_NEGATIVE
from mlslib.models.views import Target, Views


def neighbours(training: Views, count: int, views: Views | None = None) -> tuple[Array, Array]:
    """The nearest training subjects to these subjects, or to each other, by the mean distance.

    Returns their rows, subjects × neighbours, and such an array of distances for each view.
    """
    pairs = zip((training if views is None else views).blocks, training.blocks, strict=True)
    distances = np.stack([squared_distances(ours, theirs) for ours, theirs in pairs])
    members = nearest(distances.mean(axis=0), count, skip_self=views is None)
    return members, np.take_along_axis(distances, members[None], axis=2)


@dataclass(frozen=True)
class AdaptiveGraph:
    """The training subjects' neighbour weights S, the view weights w, α and the objective."""

    similarity: Array
    view_weights: Array
    alpha: float
    history: Array


def learn_graph(members: Array, near: Array, y: Array, lam: float, n_iter: int) -> AdaptiveGraph:
    """Alternate between w and S. The last neighbour only sets the scale of the others' weights."""
    count = max(members.shape[1] - 1, 1)
    distances = np.ascontiguousarray(near[..., :count])
    gaps = near[..., -1:] - distances
    S = np.maximum(gaps.mean(axis=0), 1e-10)
    S /= S.sum(axis=1, keepdims=True)
    lengths = np.sqrt(np.tensordot(distances, S, 2) + 1e-10)
    weighted = np.sort(np.tensordot(0.5 / lengths, near, 1), axis=1)
    alpha = max(0.5 * (weighted[:, -1:] - weighted).sum(axis=1).mean(), 1e-10)
    # One-hot labels are at squared distance 2 when they differ.
    discord = 2 * lam * (y[members[:, :count]] != y[:, None])
    history = [np.inf]
    for _ in range(n_iter):
        S = project_simplex((np.tensordot(0.5 / lengths, distances, 1) + discord) / (-2 * alpha))
        lengths = np.sqrt(np.tensordot(distances, S, 2) + 1e-10)
        history.append(lengths.sum() + np.vdot(alpha * S + discord, S))
        if history[-2] - history[-1] <= 1e-8 * history[-1]:
            break
    return AdaptiveGraph(S, 0.5 / lengths, alpha, np.array(history[1:]))


@dataclass(frozen=True)
class AdaptiveVote:
    """Joins a new subject to the graph as its one unlabelled node."""

    training: Views
    y: Array
    graph: AdaptiveGraph
    lam: float
    n_neighbors: int
    n_iter: int

    def score(self, views: Views) -> Array:
        """F₊ − F₋, after alternating between the subject's label F and their neighbour weights."""
        members, near = neighbours(self.training, self.n_neighbors, views)
        scale = 0.5 / self.graph.alpha
        closeness = -scale * np.tensordot(self.graph.view_weights, near, 1)
        labels, vote = self.y[members], np.zeros((len(views), 1))
        for _ in range(self.n_iter):
            # With F₊ + F₋ = 1, ‖F − F_j‖² is a constant minus vote·y_j.
            S = project_simplex(closeness + scale * self.lam * vote * labels)
            last, vote = vote, (S * labels).sum(axis=1, keepdims=True)
            if np.abs(vote - last).max() < 1e-13:
                break
        # Unanimous votes must tie exactly, or rounding would rank them.
        return vote[:, 0].round(10)


@baseline
class MLAN(FilledClassifier):
    """Learn a neighbour graph and the modalities' weights, and spread the labels along it.

    With each row of S on the simplex over a subject's k nearest neighbours, minimises
    Σ_m √(Σ_ij D^m_ij S_ij) + α‖S‖² + λ Σ_ij S_ij‖f_i − f_j‖², where D^m holds squared distances and
    f the one-hot labels (Nie et al. 2018). A new subject is the only unlabelled node, so their
    score is a weighted vote of their neighbours.

    Parameters
    ----------
    $modalities
    lam : float
        λ. Larger values favour neighbours who agree.
    n_neighbors : int
        The number k of neighbours that each subject has in the graph.
    $n_iter
    """

    lam: float = limited(0.0, NON_NEGATIVE)
    n_neighbors: int = limited(9, COUNT)
    n_iter: int = limited(30, COUNT)
    _along = ("lam",)

    def _fit_path(self, views: Views, target: Target, models: Sequence[Self]) -> Iterable[Rule]:
        members, near = neighbours(views, self.n_neighbors + 1)
        for model in models:
            graph = learn_graph(members, near, target.y, model.lam, self.n_iter)
            yield AdaptiveVote(views, target.y, graph, model.lam, self.n_neighbors, self.n_iter)
