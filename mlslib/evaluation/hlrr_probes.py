"""Inside one group of hLRR: how its solvers converge, and what its error term finds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mlslib._common import Array
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.hlrr_experiments import gross_errors
from mlslib.grouping import Group
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.hlrr.group import GroupLearner, Stopwatch
from mlslib.models.views import Scaler, Views
from mlslib.solvers.hlrr.problem import HLRRProblem, HLRRSolution, Penalties
from mlslib.solvers.hlrr.solve import solve_problem

# The relative excess over the optimum that counts as solved.
TARGET = 1e-3
GAMMAS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
CLIP = 2.0
# The fast solver's tightest tolerance in single precision, and one that never stops the other.
_TRACE_TOL = {"fast": 5e-4, "published": 1e-9}


def sample(cohort: Cohort, most: int) -> Cohort:
    """The first modality of up to ``most`` subjects, drawn at random from those who have it."""
    only = cohort.select([next(iter(cohort.modalities))])
    return only.take(np.sort(np.random.default_rng(0).permutation(len(only))[:most]))


def standardised(cohort: Cohort) -> Array:
    """A sample's subjects × features, with stray gaps at the mean."""
    values = cohort.X.to_numpy(dtype=float)
    return Scaler.fit(values, {"all": np.arange(values.shape[1])}).transform(values).X


def one_group(block: Array) -> GroupLearner:
    """A learner for subjects × features, prepared exactly as ``HLRR`` prepares a group."""
    views = Views(block, np.ones((len(block), 1), dtype=bool), np.array([0, block.shape[1]]))
    return GroupLearner(views, Group((0,), np.arange(len(block))), Stopwatch())


@dataclass(frozen=True)
class Trace:
    """The objective's relative excess over the optimum after each iteration."""

    excess: Array
    seconds_per_iteration: float = np.nan

    @property
    def n_iter(self) -> int | None:
        """The first iteration within ``TARGET``, if any is."""
        within = np.flatnonzero(self.excess <= TARGET)
        return int(within[0]) + 1 if len(within) else None

    @property
    def seconds(self) -> float:
        """The time to reach ``TARGET``, or NaN."""
        return (self.n_iter or np.nan) * self.seconds_per_iteration


class Course:
    """One problem on which to race the solvers. A long run of the fast one gives its optimum."""

    def __init__(self, block: Array, model: HLRR) -> None:
        learner = one_group(block)
        self.problem = learner.dictionary(model.recipe()).problem
        self.penalties: Penalties = learner.penalties(model.recipe())
        best = solve_problem(self.problem, self.penalties, "fast", tol=1e-6, max_iter=100)
        self.optimum = self.problem.objective(best.Z, self.penalties)

    def run(self, solver: str, n_iter: int, mu: float = 1.0, record: bool = False) -> HLRRSolution:
        """Start cold, with nothing factorised."""
        fresh = HLRRProblem(self.problem.X, self.problem.laplacian)
        tol = _TRACE_TOL[solver]
        return solve_problem(fresh, self.penalties, solver, tol, n_iter, mu=mu, record=record)

    def trace(self, solver: str, n_iter: int, mu: float = 1.0) -> Trace:
        """Record the objective. That takes time, so a second, shorter run is the one timed."""
        history = self.run(solver, n_iter, mu, record=True).convergence.history
        with threadpool_limits(1):
            start = time.process_time()
            done = self.run(solver, min(n_iter, 20), mu).convergence.n_iter
            seconds = (time.process_time() - start) / max(done, 1)
        return Trace(history / self.optimum - 1 if self.optimum else 0 * history, seconds)


def solver_traces(cohort: Cohort, mus: Sequence[float] = (1.0, 3.0, 10.0)) -> dict[str, Trace]:
    """Both solvers on a sample at the default penalties, the published one for each μ."""
    course = Course(standardised(cohort), HLRR())
    published = {f"published, μ = {mu:g}": course.trace("published", 180, mu) for mu in mus}
    return {"fast": course.trace("fast", 40), **published}


def denoising(cohort: Cohort, n_draws: int = 5) -> pd.DataFrame:
    """Put gross errors in known cells of a sample, and see what each remedy makes of them.

    There is one row for each draw and remedy: a value of ``gamma``, or NaN for clipping every cell
    at ``CLIP`` standard deviations. ``left`` is the remedy's squared distance from the clean data,
    as a share of the errors'. With k errors, ``found`` is their share of its k most suspect cells.
    """
    clean, rows = standardised(cohort), []
    for draw in range(n_draws):
        errors = gross_errors(clean.shape, draw)
        if errors.all() or not errors.any():
            continue
        noisy = clean + errors
        learner, centred = one_group(noisy), noisy - noisy.mean(axis=0)
        for gamma in GAMMAS:
            removed = learner.scaling.length * learner.solve(HLRR(gamma=gamma).recipe()).E.T
            rows.append((draw, gamma, *_judge(errors, removed, np.abs(removed))))
        bound = CLIP * noisy.std(axis=0)
        removed = centred - centred.clip(-bound, bound)
        rows.append((draw, np.nan, *_judge(errors, removed, np.abs(centred))))
    return pd.DataFrame(rows, columns=["draw", "gamma", "left", "found"])


def _judge(errors: Array, removed: Array, suspicion: Array) -> tuple[float, float]:
    left = np.sum((errors - removed) ** 2) / np.sum(errors**2)
    suspects = np.argsort(-suspicion, axis=None)[: np.count_nonzero(errors)]
    return float(left), float(np.mean(errors.ravel()[suspects] != 0))
