"""hLRR within one availability group: from its subjects' features to what its SVM sees."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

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


class Recipe(NamedTuple):
    """The parameters of ``HLRR`` that shape a representation."""

    lam: float
    beta: float
    gamma: float
    gamma_scale: str
    low_rank: bool
    features: str
    hypergraph: str
    n_neighbors: int
    max_subjects: int | None
    solver: str
    tol: float | None
    max_iter: int
    random_state: Any

    @property
    def nearest(self) -> int | None:
        """The number of neighbours in a hyperedge, or None if sparse codes choose them."""
        return self.n_neighbors if self.hypergraph == "knn" else None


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
        incidence = hyperedges(self.coder.dictionary, self.n_neighbors, points)
        codes, converged = self.coder.code(points, incidence)
        warn_unless(converged, "hLRR's coding of new subjects", "Use less extreme penalties.")
        return self.gain * (self.coder.dictionary @ codes if self.denoised else codes).T


@dataclass(frozen=True)
class Representation:
    """The members' SVM features, and what it takes to give newcomers theirs.

    ``pending`` holds the arguments of the coder, which is built late since tuning seldom needs it.
    """

    features: Array
    partial: GroupEncoder
    pending: tuple[Array, Array, Array, Penalties] | None = None
    n_iter: int = 0

    @cached_property
    def encoder(self) -> GroupEncoder:
        """The complete encoder."""
        if self.pending is None:
            return self.partial
        return replace(self.partial, coder=Coder.fit(*self.pending))


class Dictionary(NamedTuple):
    """The positions of the members who represent a group, their hypergraph and their problem."""

    chosen: Array
    incidence: Array
    problem: HLRRProblem


class GroupLearner:
    """Learns a group's representations, sharing its hypergraph and starting each from the last."""

    def __init__(self, views: Views, group: Group, stopwatch: Stopwatch) -> None:
        self.members, self.views = group.members, views.take(group.members)
        self.stopwatch = stopwatch
        values = self.views.X[:, views.columns(group.modalities)]
        varies = np.ptp(values, axis=0) > 0
        self.width = max(int(varies.sum()), 1)
        # One length for everyone: scaling each subject apart would erase a narrow block's signal.
        length = float(np.sqrt(values[:, varies].var(axis=0).sum())) or 1.0
        centre = np.where(varies, values.mean(axis=0), values[0])
        self.scaling = GroupEncoder(group.modalities, centre, length)
        self.points = self.scaling.points(self.views)
        self._prepared: dict[tuple[Any, ...], Dictionary] = {}
        self._last: dict[HLRRProblem, HLRRSolution] = {}

    def penalties(self, recipe: Recipe) -> Penalties:
        """‖x‖₁ grows as the root of the number of features, so by default γ is divided by that."""
        if recipe.gamma_scale == "group":
            gamma = recipe.gamma / self.width**0.5
        else:
            # The solver's E is that of the standardised features, divided by the group's length.
            gamma = recipe.gamma * self.scaling.length
        return Penalties(float(recipe.lam), float(recipe.beta), gamma, float(recipe.low_rank))

    def dictionary(self, recipe: Recipe) -> Dictionary:
        """Everyone, or a random subset of a large group."""
        key = (recipe.nearest, recipe.max_subjects, recipe.random_state)
        if key not in self._prepared:
            order = check_random_state(recipe.random_state).permutation(len(self.members))
            chosen = np.sort(order[: recipe.max_subjects])
            X = np.ascontiguousarray(self.points[:, chosen])
            with self.stopwatch.stage("hypergraph"):
                incidence = hyperedges(X, recipe.nearest)
                problem = HLRRProblem(X, hypergraph_laplacian(incidence))
            self._prepared[key] = Dictionary(chosen, incidence, problem)
        return self._prepared[key]

    def solve(self, recipe: Recipe) -> HLRRSolution:
        """Z and E for the dictionary's subjects."""
        problem = self.dictionary(recipe).problem
        with self.stopwatch.stage("representation"):
            solution = solve_problem(
                problem,
                self.penalties(recipe),
                recipe.solver,
                recipe.tol or _TOL[recipe.solver],
                recipe.max_iter,
                start=self._last.get(problem),
            )
        warn_unless(solution.convergence.converged, "hLRR")
        self._last = {problem: solution}
        return solution

    def represent(self, recipe: Recipe) -> Representation:
        """Every member's features, with unit total variance so that one cost suits all groups."""
        if recipe.features == "raw":
            return Representation(self.points.T, self.scaling)
        (chosen, incidence, problem), solution = self.dictionary(recipe), self.solve(recipe)
        denoised, n_iter = recipe.features == "denoised", solution.convergence.n_iter
        learned = (problem.X - solution.E if denoised else solution.Z).T
        spread = float(learned.var(axis=0).sum())
        if spread < 1e-20:
            return Representation(0 * self.points.T, replace(self.scaling, gain=0.0), None, n_iter)
        gain = spread**-0.5
        found = Representation(
            np.empty((len(self.members), learned.shape[1])),
            replace(self.scaling, n_neighbors=recipe.nearest, denoised=denoised, gain=gain),
            (problem.X, incidence, solution.Z, self.penalties(recipe)),
            n_iter,
        )
        found.features[chosen] = gain * learned
        if len(rest := np.setdiff1d(np.arange(len(self.members)), chosen)):
            with self.stopwatch.stage("coding"):
                found.features[rest] = found.encoder.encode(self.views.take(rest))
        return found


def hyperedges(X: Array, n_neighbors: int | None, new: Array | None = None) -> Array:
    """The incidence matrix of the subjects in the columns of X, or of newcomers among them."""
    if n_neighbors is not None:
        return neighbour_hyperedges(X, n_neighbors, new)
    incidence, converged = sparse_hyperedges(X, new)
    warn_unless(converged, "hLRR's sparse hypergraph", "Use hypergraph='knn'.")
    return incidence
