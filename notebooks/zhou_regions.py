# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Selected regions
#
# **Which regions does CMLS select, and are they the right ones?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import zhou_experiments as zhou
from mlslib.plotting import regions
from mlslib.publish.chapter import Chapter

chapter = Chapter(cohort, profile, out)
results = chapter.results(zhou.complete, quiet=True)
chapter.answer(*regions.findings(results))
chapter.note(
    *chapter.evidence.reasons([zhou.complete]),
    *(
        f"{each.name} names no brain atlas, so its features are charted but not drawn."
        for each in chapter.cohorts
        if not each.atlas
    ),
)

# %% [markdown]
# Features are ranked by the share of outer folds in which CMLS gives them a weight, and ties go to the
# larger mean weight. In a simulation, a star marks a region where disease was planted. A region without
# disease can still earn a weight, because it helps to cancel the noise in one with it.
#
# The paper's 93-region template is in no package that we found, so the simulation uses AAL-90.
#
# (zhou-fig10)=
# ## Figure 10: the first modality

# %%
chapter.figure(
    "zhou-fig10",
    [panel for r in results for panel in regions.region_panels(r, 0)],
    "The ten most often selected features of the first modality.",
)

# %% [markdown]
# (zhou-fig11)=
# ## Figure 11: the second modality

# %%
chapter.figure(
    "zhou-fig11",
    [panel for r in results for panel in regions.region_panels(r, 1)],
    "The ten most often selected features of the second modality.",
)
chapter.table(
    "zhou-recovery",
    regions.recovery(results),
    "Planted regions among the top ten, in simulated data.",
)

# %% [markdown]
# ## The claim
#
# Only a simulation knows which regions the disease alters, so only it can test this.

# %%
chapter.claims("zhou_regions")
