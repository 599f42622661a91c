# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The claims
#
# **Which of the papers' statements hold?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
added = []
profile = "quick"
out = "build"

# %% tags=["summary"]
from mlslib.publish.chapter import verdict_table
from mlslib.publish.reproduce import Build

build = Build(cohort, profile, out, added)
chapter, verdicts = build.setting, build.summary().verdicts
chapter.table("claims", verdict_table(verdicts, brief=True), "Every claim.")
