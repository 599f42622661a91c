# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Run time
#
# **How much slower is hLRR than the other methods, and where does its time go?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import dong_experiments as dong
from mlslib.evaluation import prose
from mlslib.publish.chapter import Chapter
from mlslib.report import dong_figures

chapter = Chapter(cohort, profile, out)
results = chapter.results(dong.timing)
chapter.answer(*map(dong_figures.time_finding, results))

# %% [markdown]
# (dong-table7)=
# ## Table 7: seconds for one outer fold
#
# Each method is timed alone, on one thread, and the table gives the median of three folds. *Fitting* is a
# fresh fit at the chosen settings. *Tuning* depends on the size of the grid, which the profile sets. These
# are our implementations, so the times say little about the authors' MATLAB code.

# %%
for k, r in enumerate(results, 1):
    chapter.table(
        f"dong-table7-{k}",
        dong_figures.time_table(r),
        f"{r.task.name}, {prose.provenance(r.cohort, chapter.profile)}.",
    )

# %% [markdown]
# ## hLRR by stage

# %%
for k, r in enumerate(results, 1):
    chapter.table(
        f"dong-stages-{k}",
        dong_figures.stage_table(r),
        f"One fit of all groups on {prose.where(r)}.",
    )

# %% [markdown]
# ## The claims

# %%
chapter.claims("dong_time")
