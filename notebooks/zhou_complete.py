# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Complete data
#
# **When every subject has both modalities, does CMLS beat the other methods?**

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
results = chapter.results(zhou.complete)
chapter.answer(*prose.standings(results, "CMLS"))

# %% [markdown]
# (zhou-fig3)=
# ## Figure 3: all methods on complete subjects
#
# Only subjects with both modalities take part. Every [method](methods.md) sees the same folds and is
# tuned on the same inner folds. CMLS is solved to its optimum and tuned along its path.

# %%
chapter.figure(
    "zhou-fig3",
    map(figures.comparison, results),
    "Accuracy and AUC on complete subjects: the mean over folds and its 95% interval.",
)

# %% [markdown]
# Those intervals include the variation between folds that all methods share. Differences on the same
# folds are more precise.

# %%
for metric in ("ACC", "AUC"):
    chapter.table(
        f"zhou-complete-{metric}",
        tables.pairwise_table(results, "CMLS", metric),
        f"CMLS minus each method in {metric} points, with 95% intervals; * marks p < 0.05 after Holm's correction",
        folded=metric == "ACC",
    )
chapter.table(
    "zhou-complete-grids",
    tables.grid_table(results),
    "The grids, and how often an edge won",
    folded=True,
)

# %% [markdown]
# ## The claims

# %%
chapter.claims("zhou_complete")
