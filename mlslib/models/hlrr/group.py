"""hLRR within one availability group: from its subjects' features to what its SVM sees."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from mlslib._common import Array
from mlslib.grouping import Group
from mlslib.models.base import warn_unless
from mlslib.models.views import Views
from mlslib.solvers.hlrr.coding import Coder
from mlslib.solvers.hlrr.hypergraph import (
    hypergraph_laplacian,
    neighbour_hyperedges,
    sparse_hyperedges,
)
from mlslib.solvers.hlrr.problem import HLRRProblem, HLRRSolution, Penalties
from mlslib.solvers.hlrr.solve import solve_problem

if TYPE_CHECKING:
    from mlslib.models.hlrr.estimator import HLRR

STAGES = ("hypergraph", "representation", "coding", "svm")
# The two solvers measure their residuals differently. These give about the same accuracy.
_TOL = {"fast": 3e-2, "published": 3e-3}


class Stopwatch:
    """Seconds spent in each stage."""

    def __init__(self) -> None:
        self.seconds = dict.fromkeys(STAGES, 0.0)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Add the time inside the block to a stage."""
        start = time.perf_counter()
        yield
        self.seconds[name] += time.perf_counter() - start


@dataclass(frozen=True)
class GroupEncoder:
    """Turns subjects who have a group's modalities into its SVM's features.

    A subject is centred and divided by ``length``. With a coder they become their code, or the
    denoised features that the code rebuilds. The result is multiplied by ``gain``.
    ``n_neighbors`` is None for a sparse-representation hypergraph.
    """

    modalities: tuple[int, ...]
    centre: Array
    length: float
    coder: Coder | None = None
    n_neighbors: int | None = None
    denoised: bool = False
    gain: float = 1.0

    def points(self, views: Views) -> Array:
        """Features × subjects, as the solver sees them."""
        return ((views.X[:, views.columns(self.modalities)] - self.centre) / self.length).T

    def encode(self, views: Views) -> Array:
        """Subjects × features. No row depends on the others."""
        points = self.points(views)
        if self.coder is None:
            return self.gain * points.T
        return self.coded(
            self.coder, points, hyperedges(self.coder.dictionary, self.n_neighbors, points)
        )

    def coded(self, coder: Coder, points: Array, incidence: Array) -> Array:
        """The features of newcomers whose hyperedges are known."""
        codes, converged = coder.code(points, incidence)
        warn_unless(converged, "hLRR's coding of new subjects", "Use less extreme penalties.")
        return self.gain * (coder.dictionary @ codes if self.denoised else codes).T


class Representation(NamedTuple):
    """The members' SVM features. The encoder is built on demand, as tuning seldom needs it."""

    features: Array
    encoder: Callable[[], GroupEncoder]
    n_iter: int = 0


class Dictionary(NamedTuple):
    """The positions of the members who represent a group and of the rest, with their hyperedges."""

    chosen: Array
    incidence: Array
    rest: Array
    joined: Array
    problem: HLRRProblem


class GroupLearner:
    """Learns a group's representations, sharing its hypergraph and starting each from the last."""

    def __init__(self, views: Views, group: Group, stopwatch: Stopwatch) -> None:
        self.stopwatch, members = stopwatch, views.take(group.members)
        values = members.X[:, views.columns(group.modalities)]
        varies = np.ptp(values, axis=0) > 0
        self.width = max(int(varies.sum()), 1)
        # One length for everyone: scaling each subject apart would erase a narrow block's signal.
        length = float(np.sqrt(values[:, varies].var(axis=0).sum())) or 1.0
        centre = np.where(varies, values.mean(axis=0), values[0])
        self.scaling = GroupEncoder(group.modalities, centre, length)
        self.points = self.scaling.points(members)
        self._prepared: dict[tuple[Any, ...], Dictionary] = {}
        self._last: tuple[HLRRProblem | None, float, HLRRSolution | None] = None, 0.0, None

    def penalties(self, model: "HLRR") -> Penalties:
        """‖x‖₁ grows as the root of the number of features, so by default γ is divided by that."""
        if model.gamma_scale == "group":
            gamma = model.gamma / self.width**0.5
        else:
            # The solver's E is that of the standardised features, divided by the group's length.
            gamma = model.gamma * self.scaling.length
        return Penalties(*map(float, (model.lam, model.beta, gamma, model.low_rank)))

    def dictionary(self, model: "HLRR") -> Dictionary:
        """Everyone, or a random subset of a large group."""
        key = (_nearest(model), model.max_subjects, model.random_state)
        if key not in self._prepared:
            order = check_random_state(model.random_state).permutation(self.points.shape[1])
            chosen, rest = map(np.sort, np.split(order, [model.max_subjects or len(order)]))
            X = np.ascontiguousarray(self.points[:, chosen])
            with self.stopwatch.stage("hypergraph"):
                incidence = hyperedges(X, key[0])
                joined = hyperedges(X, key[0], self.points[:, rest]) if len(rest) else rest
                problem = HLRRProblem(X, hypergraph_laplacian(incidence))
            self._prepared[key] = Dictionary(chosen, incidence, rest, joined, problem)
        return self._prepared[key]

    def solve(self, model: "HLRR") -> HLRRSolution:
        """Z and E for the dictionary's subjects."""
        problem, (solved, gamma, last) = self.dictionary(model).problem, self._last
        # Z grows with γ, and a Z that is far too large is a worse start than zero.
        start = last if solved is problem and model.gamma >= gamma else None
        options = model.solver, model.tol or _TOL[model.solver], model.max_iter
        with self.stopwatch.stage("representation"):
            solution = solve_problem(problem, self.penalties(model), *options, start=start)
        warn_unless(solution.convergence.converged, "hLRR")
        self._last = problem, model.gamma, solution
        return solution

    def represent(self, model: "HLRR") -> Representation:
        """Every member's features, with unit total variance so that one cost suits all groups.

        Single precision is ample for codes, which the solver leaves about 2% from their optimum.
        """
        scaling, penalties = self.scaling, self.penalties(model)
        if model.features == "raw":
            return Representation(self.points.T, lambda: scaling)
        chosen, incidence, rest, joined, problem = self.dictionary(model)
        solution, denoised, X = self.solve(model), model.features == "denoised", problem.X
        Z, n_iter = solution.Z.astype(np.float32), solution.convergence.n_iter
        learned = (X - solution.E if denoised else Z).T
        if (spread := float(learned.var(axis=0).sum())) < 1e-20:
            return Representation(0 * self.points.T, lambda: replace(scaling, gain=0.0), n_iter)
        bare = replace(scaling, n_neighbors=_nearest(model), denoised=denoised, gain=spread**-0.5)
        coder = cache(lambda: Coder.fit(X, incidence, Z, penalties))
        features = np.empty((self.points.shape[1], learned.shape[1]), np.float32)
        features[chosen] = bare.gain * learned
        if len(rest):
            with self.stopwatch.stage("coding"):
                features[rest] = bare.coded(coder(), self.points[:, rest].astype(Z.dtype), joined)
        return Representation(features, lambda: replace(bare, coder=coder()), n_iter)


def _nearest(model: "HLRR") -> int | None:
    """The number of neighbours in a hyperedge, or None if sparse codes choose them."""
    return model.n_neighbors if model.hypergraph == "knn" else None


def hyperedges(X: Array, n_neighbors: int | None, new: Array | None = None) -> Array:
    """The incidence matrix of the subjects in the columns of X, or of newcomers among them."""
    if n_neighbors is not None:
        return neighbour_hyperedges(X, n_neighbors, new)
    incidence, converged = sparse_hyperedges(X, new)
    warn_unless(converged, "hLRR's sparse hypergraph", "Use hypergraph='knn'.")
    return incidence
