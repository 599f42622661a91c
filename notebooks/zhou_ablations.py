# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ablations
#
# **Do the latent space and the ensemble each add accuracy?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import prose, tables
from mlslib.evaluation import zhou_experiments as zhou
from mlslib.plotting import comparison as figures
from mlslib.publish.chapter import Chapter

chapter = Chapter(cohort, profile, out)
latent = chapter.results(zhou.latent_ablation)
ensembles = {
    "CMLS": chapter.results(zhou.complete_ensemble),
    "IMLS": chapter.results(zhou.incomplete_ensemble),
}
chapter.answer(
    prose.how_often(
        "With the published solver, the latent space",
        [r.difference("CMLS (ALM)", "FeatConcat (ALM)", "AUC") for r in latent],
    ),
    prose.how_often(
        "Against one classifier, with both retuned, the ensemble",
        [
            r.difference(f"{name} (ALM)", f"{name}_s (ALM)", "AUC")
            for name, found in ensembles.items()
            for r in found
        ],
    ),
)

# %% [markdown]
# Each comparison is made twice: with the published algorithm (ALM), and at the *optimum* of the same
# objective.
#
# (zhou-fig7)=
# ## Figure 7: without the latent space
#
# FeatConcat+ensemble trains the same forty classifiers on the concatenated features. At its optimum it
# is one ordinary linear SVM. It also loses CMLS's feature selection, so a difference here is as much
# about sparsity as about the latent space.

# %%
chapter.figure(
    "zhou-fig7",
    map(figures.comparison, latent),
    "CMLS and FeatConcat+ensemble by each solver: the mean over folds and its 95% interval.",
)
pairs = {label: (f"CMLS ({label})", f"FeatConcat ({label})") for label in zhou.SOLVERS.values()}
chapter.figure(
    "zhou-fig7-differences",
    [figures.differences(r, pairs) for r in latent],
    "CMLS minus FeatConcat+ensemble on the same folds.",
)

# %% [markdown]
# (zhou-fig8)=
# ## Figure 8: without the ensemble
#
# CMLS_s and IMLS_s have one classifier in place of forty. At the optimum, $C$ only
# [rescales the penalties](zhou_reduction.ipynb). The *fixed* rows keep $\lambda = \beta = 0.1$ and
# $\gamma = 1$, so they measure a change of regularisation. The other rows retune $\gamma$, which
# is the fair test. Below the `paper` profile its grid is in units of $\sqrt C$, so at the optimum one
# classifier and forty solve the same problems, and any difference for the ALM comes from the algorithm.

# %%
variants = ["ALM", "optimum", "ALM, fixed", "optimum, fixed"]
chapter.figure(
    "zhou-fig8",
    [
        figures.differences(
            r,
            {v: (f"{name} ({v})", f"{name}_s ({v})") for v in variants},
            title=f"{r.task.name}: {name} − {name}_s",
        )
        for name, found in ensembles.items()
        for r in found
    ],
    "Forty classifiers minus one, on the same folds, with 95% intervals.",
)
everything = latent + ensembles["CMLS"] + ensembles["IMLS"]
chapter.table(
    "zhou-ablation-means",
    tables.means_table(everything),
    "Mean accuracy / AUC (%) of every variant",
    folded=True,
)
chapter.table(
    "zhou-ablation-grids",
    tables.grid_table(everything),
    "The grids, and how often an edge won",
    folded=True,
)

# %% [markdown]
# ## The claims

# %%
chapter.claims("zhou_ablations")
