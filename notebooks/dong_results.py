# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Seven metrics and ROC curves
#
# **With three incomplete modalities, does hLRR beat the other methods by the margins reported?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import dong_experiments as dong
from mlslib.evaluation import prose, tables
from mlslib.plotting import comparison as figures
from mlslib.publish.chapter import Chapter
from mlslib.report import dong_figures

chapter = Chapter(cohort, profile, out)
results = chapter.results(dong.comparison)
chapter.answer(*prose.standings(results, "hLRR"))
chapter.figure(
    "dong-overview",
    map(figures.comparison, results),
    "Accuracy and AUC on all subjects: the mean over folds and its 95% interval.",
)

# %% [markdown]
# The paper describes iMSF-2 in two ways, so both are here: iMSF-2 is the square-loss iMSF, and
# ScoreComp the two-stage method. Every [method](methods.md) has its SVM's cost tuned.
#
# The tables give accuracy, sensitivity, specificity, balanced accuracy, positive and negative predictive
# value, and AUC. The first class named is the positive one. A predictive value is undefined if a method
# never predicts that class in some fold.


# %%
def show(label, *names):
    found = [r for r in results if r.task.name in names]
    for k, r in enumerate(found, 1):
        source = prose.provenance(r.cohort, chapter.profile)
        chapter.table(
            f"{label}-{k}",
            tables.metric_table(r),
            f"{r.task.name}, {source}. Mean ± standard deviation over folds (%).",
        )
    if not found:
        chapter.say("No cohort in this build has such a task.")


# %% [markdown]
# (dong-table4)=
# ## Table 4: AD vs NC

# %%
show("dong-table4", "AD vs NC")

# %% [markdown]
# (dong-table5)=
# ## Table 5: AD vs MCI

# %%
show("dong-table5", "AD vs MCI")

# %% [markdown]
# (dong-table6)=
# ## Table 6: MCI vs NC

# %%
show("dong-table6", "MCI vs NC")

# %% [markdown]
# ## Other tasks

# %%
show("dong-table-other", *({r.task.name for r in results} - {"AD vs NC", "AD vs MCI", "MCI vs NC"}))

# %% [markdown]
# (dong-fig2)=
# ## Figure 2: ROC curves
#
# hLRR decides by a majority vote. For its curve, the score is the vote's sign times the size of the mean
# margin.

# %%
chapter.figure(
    "dong-fig2",
    map(dong_figures.roc_figure, results),
    "ROC curves averaged over folds. The band is the 95% interval of hLRR's sensitivity.",
)
for metric in ("ACC", "AUC"):
    chapter.table(
        f"dong-{metric}",
        tables.pairwise_table(results, "hLRR", metric),
        f"hLRR minus each method in {metric} points, with 95% intervals; * marks p < 0.05 after Holm's correction",
        folded=metric == "ACC",
    )
chapter.table(
    "dong-grids", tables.grid_table(results), "The grids, and how often an edge won", folded=True
)

# %% [markdown]
# ## The claims

# %%
chapter.claims("dong_results")
