# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # CMLS's parameters
#
# **Which of CMLS's five parameters matter?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import zhou_experiments as zhou
from mlslib.publish.chapter import Chapter
from mlslib.report import zhou_figures

chapter = Chapter(cohort, profile, out)
results = chapter.results(zhou.parameters)
spread = zhou_figures.spread_table(results)
if results:
    most = spread.max()
    chapter.answer(
        *(
            f"{start}, the choice of λ, β and γ moves accuracy by up to {most[f'λ, β, γ: {solver}']:.1f} points, "
            f"C by up to {most[f'C: {solver}']:.1f}, and h by up to {most[f'h: {solver}']:.1f}."
            for start, solver in (
                ("At the optimum", "optimum"),
                ("With the published solver", "ALM"),
            )
        )
    )

# %% [markdown]
# (zhou-fig9)=
# ## Figure 9: two parameters at a time
#
# The other parameters stay at $\lambda = \beta = 0.1$, $\gamma = 1$ and $C = h = 40$, inside the ranges
# that the paper recommends. At the optimum the predictor depends only on $\lambda\beta$ and
# $\lambda\gamma^2/C$, so $h$ cannot matter; with the ALM, it changes the random start and where the
# iterations stop. Large flat areas are settings that select nothing and predict the larger class.

# %%
chapter.figure(
    "zhou-fig9",
    [zhou_figures.planes_figure(r, solver) for r in results for solver in zhou.SOLVERS],
    f"Held-out accuracy of CMLS at fixed settings, over {chapter.profile.sweep_folds} of the outer folds. "
    "The best cell of a plane is partly luck, so read the broad pattern.",
)
chapter.table(
    "zhou-parameter-spread", spread, "Points of accuracy between the best and the worst value."
)

# %% [markdown]
# ## The claims

# %%
chapter.claims("zhou_parameters")
