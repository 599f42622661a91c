"""Time to come within 0.1% of hLRR's optimum, by solver: `python benchmarks/hlrr_solvers.py`.

The published solver gets the best of several values of μ. Each solver is first traced to find how
many iterations it needs, and then timed for just those, from a cold start and with its set-up.
"""

import argparse
from functools import partial

from threadpoolctl import threadpool_limits
from timing import race

from mlslib.cohort.simulator import simulate
from mlslib.evaluation.hlrr_probes import Course, sample, standardised
from mlslib.models.hlrr.estimator import HLRR

# The defaults, and the middle of the range that the paper recommends.
SETTINGS = ({}, {"lam": 0.1, "beta": 1.0, "gamma": 1.0})
MUS = (3.0, 10.0, 5.0, 2.0, 1.0, 0.5)
MOST_ITERATIONS = 300


def best_mu(course):
    """The μ that needs fewest iterations, and how many. A run ends once it cannot win."""
    best = None, MOST_ITERATIONS
    for mu in MUS:
        if n_iter := course.trace("published", best[1], mu).n_iter:
            best = mu, n_iter
    if best[0] is None:
        raise SystemExit(f"No μ reaches the target in {MOST_ITERATIONS} iterations.")
    return best


def compare(n_subjects, setting, rounds):
    model = HLRR(**setting)
    course = Course(standardised(sample(simulate(), n_subjects)), model)
    fast, (mu, published) = course.trace("fast", 30).n_iter, best_mu(course)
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
    parser.add_argument("--subjects", type=int, nargs="+", default=[370, 557])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Subjects | λ, β, γ | Best μ | Published (iterations) | Fast (iterations) | Ratio |")
    print("|---|---|---|---|---|---|")
    with threadpool_limits(1):
        for size in arguments.subjects:
            for chosen in SETTINGS:
                compare(size, chosen, arguments.rounds)
