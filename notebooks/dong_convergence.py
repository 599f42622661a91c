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

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import hlrr_probes as probes
from mlslib.publish.chapter import Chapter
from mlslib.report import hlrr_figures, hlrr_findings

chapter = Chapter(cohort, profile, out)
samples = [probes.sample(source, 150) for source in chapter.cohorts]
traces = {sample: probes.solver_traces(sample) for sample in samples}
chapter.answer(*(hlrr_findings.convergence(*item) for item in traces.items()))

# %% [markdown]
# ## Two routes
#
# The problem {eq}`hlrr` is convex, so the solver decides only the wait.
#
# The **published** solver replaces the quadratic terms by their tangent. Its step must then shrink with
# $\|X\|_2^2$, which grows with the number of subjects, and every step costs a singular value decomposition.
# Its pace also depends on the penalty $\mu$.
#
# The **fast** solver is Douglas–Rachford splitting, and linearises nothing.
#
# - Each term gets its own copy of $Z$, and each copy has an exact update.
# - Sparsity and the error term are cheap to update but slow to settle. They take several steps for each
#   step of the nuclear norm and the hypergraph, which are cubic in the number of subjects.
# - Each copy's penalty follows the ratio of its multiplier to its variable, so there is no $\mu$ to choose.
# - Singular values come from the Gram matrix, in single precision unless the tolerance is tight.
#
# ## The race
#
# Both solvers get the first modality of up to 150 subjects, at the default penalties. The objective is
# measured at a feasible point, with $Z \ge 0$ and $E = X - XZ$. The optimum is taken from a longer run of the
# fast solver in double precision; the test suite checks both solvers against CVXPY.

# %%
chapter.figure(
    "dong-convergence",
    [hlrr_figures.convergence_figure(*item) for item in traces.items()],
    "The objective's excess over the optimum. The horizontal line is 0.1%.",
)
chapter.table(
    "dong-convergence",
    hlrr_findings.convergence_table(traces),
    "To come within 0.1% of the optimum. Seconds are iterations times the mean time of one, in this build.",
)

# %% [markdown]
# The manual's speed page times both solvers on groups of the paper's size.
