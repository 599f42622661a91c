# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # This build against the reference
#
# **Did this build get the same numbers as ours?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.publish import drift
from mlslib.publish.chapter import Chapter
from mlslib.publish.summary import Summary

chapter = Chapter(cohort, profile, out)
summary = Summary.of(chapter.evidence)
reference = Summary.reference(profile, chapter.cohorts)
chapter.answer(drift.finding(summary, reference))

# %% [markdown]
# ## What moved
#
# Every build compares each method's mean accuracy, balanced accuracy and AUC, in every experiment, with
# the stored results for the same profile and data. `mlslib reproduce --check` fails on drift.

# %%
chapter.say(drift.RULE)
if reference:
    chapter.table("drift", drift.moves_table(summary, reference), "The largest moves, in points.")
    chapter.table(
        "drift-verdicts",
        drift.changed_verdicts(summary, reference),
        "Verdicts that changed. Those on run time depend on the machine.",
    )

# %% [markdown]
# ## Versions, seeds, data and hardware
#
# Each fold is fitted on one thread from fixed seeds, so the number of cores changes no score beyond
# its last digits.

# %%
chapter.table(
    "environment",
    drift.environment_table(summary, reference),
    "The data hashes cover features and labels.",
)

# %% [markdown]
# ## Run times

# %%
chapter.table(
    "run-times",
    drift.times_table(summary, reference),
    "Seconds of fitting, summed over folds, when each result was first computed. Experiments that share a fit each count it.",
)
