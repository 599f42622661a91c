# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Incomplete data
#
# **When many subjects lack the second modality, does IMLS beat imputation and the other methods made
# for incomplete data?**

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
results = chapter.results(zhou.incomplete)
chapter.answer(*prose.standings(results, "IMLS"))

# %% [markdown]
# (zhou-fig5)=
# ## Figure 5: all methods on all subjects
#
# Zero and KNN fill the gaps and then fit an SVM. The other [methods](methods.md) learn from the
# incomplete table directly. Several were published as transductive; here each scores a held-out
# subject without seeing the other test subjects.

# %%
chapter.figure(
    "zhou-fig5",
    map(figures.comparison, results),
    "Accuracy and AUC on all subjects: the mean over folds and its 95% interval.",
)
for metric in ("ACC", "AUC"):
    chapter.table(
        f"zhou-incomplete-{metric}",
        tables.pairwise_table(results, "IMLS", metric),
        f"IMLS minus each method in {metric} points, with 95% intervals; * marks p < 0.05 after Holm's correction",
        folded=metric == "ACC",
    )
chapter.table(
    "zhou-incomplete-grids",
    tables.grid_table(results),
    "The grids, and how often an edge won",
    folded=True,
)

# %% [markdown]
# ## The claims

# %%
chapter.claims("zhou_incomplete")
