# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Diagnosis from incomplete data

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.report.chapter import Chapter

chapter = Chapter(cohort, profile, out)
chapter.say(f"This book was built on {len(chapter.cohorts)} cohort(s).")
