"""Time to come within 0.1% of hLRR's optimum, by solver: `python benchmarks/hlrr_solvers.py`.

The published solver gets the best of several values of μ. Each solver is first traced to find how
many iterations it needs, and then timed for just those, from a cold start and with its set-up.
"""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits
from timing import race

from mlslib.cohort.simulator import simulate
from mlslib.models.hlrr.estimator import HLRR
from mlslib.models.hlrr.one_group import one_group
from mlslib.solvers.hlrr.problem import HLRRProblem, Penalties
from mlslib.solvers.hlrr.solve import solve_problem

# The defaults, and the middle of the range that the paper recommends.
SETTINGS = ({}, {"lam": 0.1, "beta": 1.0, "gamma": 1.0})
MUS = (3.0, 10.0, 5.0, 2.0, 1.0, 0.5)
MOST_ITERATIONS = 300
TOLERANCES = {"fast": 5e-4, "published": 1e-9}


class Course:
    """One problem on which to race the solvers. A long run of the fast one gives its optimum."""

    def __init__(self, n_subjects, model):
        cohort = simulate()
        self.group = one_group(cohort.X[cohort.modalities["mri"]], n_subjects)
        self.penalties = Penalties(model.lam, model.beta, model.gamma / self.group.length)
        problem = HLRRProblem(self.group.X, self.group.laplacian)
        best = solve_problem(problem, self.penalties, "fast", tol=1e-6, max_iter=100)
        self.optimum = problem.objective(best.Z, self.penalties)

    def run(self, solver, n_iter, mu=1.0, record=False):
        """Start cold, at a tolerance that stops neither solver early."""
        problem, tol = HLRRProblem(self.group.X, self.group.laplacian), TOLERANCES[solver]
        return solve_problem(problem, self.penalties, solver, tol, n_iter, mu=mu, record=record)

    def arrival(self, solver, n_iter, mu=1.0):
        """The first iteration within 0.1% of the optimum, if any is."""
        history = self.run(solver, n_iter, mu, record=True).convergence.history
        within = np.flatnonzero(history <= 1.001 * self.optimum)
        return int(within[0]) + 1 if len(within) else None


def best_mu(course):
    """The μ that needs fewest iterations, and how many. A run ends once it cannot win."""
    best = None, MOST_ITERATIONS
    for mu in MUS:
        if n_iter := course.arrival("published", best[1], mu):
            best = mu, n_iter
    if best[0] is None:
        raise SystemExit(f"No μ reaches the target in {MOST_ITERATIONS} iterations.")
    return best


def compare(n_subjects, setting, rounds):
    model = HLRR(**setting)
    course = Course(n_subjects, model)
    fast, (mu, published) = course.arrival("fast", 30), best_mu(course)
    contenders = {
        "fast": partial(course.run, "fast", fast),
        "published": partial(course.run, "published", published, mu),
    }
    seconds = race(contenders, rounds)
    print(
        f"| {n_subjects} | {model.lam:g}, {model.beta:g}, {model.gamma:g} | {mu:g} "
        f"| {seconds['published']:.2f} s ({published}) | {seconds['fast']:.3f} s ({fast}) "
        f"| {seconds['published'] / seconds['fast']:.0f}× |",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, nargs="+", default=[370])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Subjects | λ, β, γ | Best μ | Published (iterations) | Fast (iterations) | Ratio |")
    print("|---|---|---|---|---|---|")
    with threadpool_limits(1):
        for size in arguments.subjects:
            for chosen in SETTINGS:
                compare(size, chosen, arguments.rounds)
