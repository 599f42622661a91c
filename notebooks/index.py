# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Diagnosis from incomplete data
#
# **Do two published methods for diagnosing dementia from incomplete scans do what their papers say?**
#
# In dementia studies almost everyone has an MRI scan, but only about half have PET or a spinal-fluid
# (CSF) sample. Most classifiers must discard those subjects or invent their values. {cite:t}`zhou2020`
# propose CMLS and IMLS, and {cite:t}`dong2021` propose hLRR, to use whatever each subject has. This book
# implements all three and every method that they were compared with, redraws every figure and table,
# and tests each claim.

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
