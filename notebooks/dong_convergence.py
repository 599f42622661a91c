# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Convergence
#
# **Do hLRR's two solvers reach the same optimum, and how soon?**

# %% [markdown]
# ## Two routes
#
# hLRR's {ref}`objective <hlrr-objective>` is *convex*, which means that it has no false minimum in which a solver could get stuck. Any correct solver reaches the same value in the end, so the choice decides only how long we wait.
#
# The **published** solver, as [we reconstructed it](dong_method.ipynb), replaces the squared terms with a straight-line approximation at each step. That is safe only for short steps, and the steps must shorten as the
# number of subjects grows. Each one costs a singular value decomposition, and the pace also depends on a penalty $\mu$ that the user must choose.
#
# The **fast** solver splits the problem instead.
#
# - The low-rank and hypergraph terms each get their own copy of $Z$, which can be updated exactly. The copies are then drawn together.
# - The updates for sparsity and for the errors are cheap, but slow to settle. So they take several steps for each
#   step of the low-rank and hypergraph terms, whose cost grows with the cube of the number of subjects.
# - Early iterations shrink the singular values only roughly, which is several times cheaper. The solver stops only after an exact step.
# - The solver adjusts its own penalties as it goes, so there is no $\mu$ to choose.
#
# ## The race

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
n_subjects = 150
profile = "quick"
out = "build"

# %% [markdown]
# Both solvers get the first modality of some of a cohort's subjects, at hLRR's default penalties. Until a solver finishes, its $Z$ and $E$ need not add up to the data. So we measure the objective after setting any
# negative weight to zero, with $E = X - XZ$. We take the optimum from a much longer run of the
# fast solver. The test suite checks both solvers against CVXPY, an independent package for convex problems.

# %%
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mlslib.models.hlrr.one_group import one_group
from mlslib.publish import Chapter
from mlslib.solvers import solve_hlrr

chapter = Chapter(cohort, profile, out)
RUNNERS = {"fast": {"solver": "fast", "tol": 5e-4, "max_iter": 40}} | {
    f"published, μ = {mu}": {"solver": "published", "tol": 1e-9, "max_iter": 180, "mu": mu}
    for mu in (1, 3, 10)
}


def race(group):
    """For each solver, the objective's excess over the optimum, indexed by CPU seconds."""
    problem = group.X, group.laplacian, 0.1, 10.0, 4.0 / group.length
    optimum = solve_hlrr(*problem, tol=1e-6, max_iter=100, record=True).convergence.history[-1]
    traces = {}
    for name, options in RUNNERS.items():
        history = solve_hlrr(*problem, **options, record=True).convergence.history
        start = time.process_time()  # recording takes time, so a second, shorter run is timed
        n_iter = solve_hlrr(*problem, **options | {"max_iter": 20}).convergence.n_iter
        each = (time.process_time() - start) / max(n_iter, 1)
        traces[name] = pd.Series(
            history / (optimum or 1) - 1, each * np.arange(1, len(history) + 1)
        )
    return traces


firsts = [each.select(list(each.modalities)[:1]) for each in chapter.cohorts]
with threadpool_limits(1):
    races = {first: race(one_group(first.X, most=n_subjects)) for first in firsts}

# %%
from mlslib.plotting import panel
from mlslib.plotting.style import BLUE, GREEN, MUTED, SKY, VERMILION, log_ticks

TARGET = 1e-3


def draw(first, traces):
    source = f"{first.name} · {min(n_subjects, len(first))} subjects"
    figure, (left, right) = panel(
        "Distance from the optimum", source, None, 2.7, ncols=2, sharey=True
    )
    inks, dashes = (VERMILION, BLUE, GREEN, SKY), ("-", "-", "--", ":")
    for (name, excess), ink, dash in zip(traces.items(), inks, dashes, strict=True):
        left.loglog(np.arange(len(excess)) + 1, excess.clip(1e-6), dash, color=ink, label=name)
        right.loglog(excess.clip(1e-6), dash, color=ink)
    for ax, label in ((left, "Iterations"), (right, "CPU seconds")):
        ax.axhline(TARGET, color=MUTED, linewidth=0.7, zorder=0)
        ax.set(xlabel=label, ylim=(1e-5, 3))
        log_ticks(ax.xaxis, ax.yaxis)
    left.set_ylabel("Objective / optimum − 1")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


chapter.figure(
    "dong-convergence",
    [draw(*item) for item in races.items()],
    "The objective's excess over the optimum. The horizontal line is 0.1%.",
)


# %%
def arrival(excess):
    """The first iteration within the target, and its time."""
    within = np.flatnonzero(excess <= TARGET)
    return (within[0] + 1, excess.index[within[0]]) if len(within) else (np.nan, np.nan)


arrivals = pd.DataFrame(
    [
        (first.name, name, *arrival(excess))
        for first, own in races.items()
        for name, excess in own.items()
    ],
    columns=["Cohort", "Solver", "Iterations", "CPU seconds"],
)
chapter.table(
    "dong-convergence",
    arrivals.set_index("Cohort"),
    "To come within 0.1% of the optimum, in this build. A dash marks a run that ended first.",
)

# %% [markdown]
# The manual's [speed page](manual/speed.md) times both solvers on groups of the paper's size.


# %% tags=["answer"]
def finding(name, own):
    fast, published = own.iloc[0], own.iloc[1:].dropna().sort_values("Iterations")
    if np.isnan(fast["Iterations"]):
        return f"On the {name} cohort, the fast solver is not within 0.1% of the optimum when its run ends."
    start = f"On the {name} cohort, the fast solver is within 0.1% of the optimum at iteration {fast['Iterations']:.0f}."
    if published.empty:
        return f"{start} The published one does not come that close before its run ends, at any μ tried."
    return f"{start} The published one, at its best μ, gets there at iteration {published['Iterations'].iloc[0]:.0f}."


chapter.answer(*(finding(*item) for item in arrivals.groupby("Cohort", sort=False)))
