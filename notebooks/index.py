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
profile = "quick"
out = "build"

# %%
from mlslib.evaluation.experiment import with_gaps
from mlslib.publish.chapter import Chapter
from mlslib.publish.summary import Summary, verdicts
from mlslib.report import describe
from mlslib.report.claims import tables

chapter = Chapter(cohort, profile, out)
builds = {f"this build, {profile}": verdicts(chapter.evidence)}
stored = Summary.reference("standard", chapter.cohorts)
if stored and profile == "quick":
    builds = {"stored, standard": stored.verdicts, **builds}
chapter.answer(*(line for name, found in builds.items() for line in tables.tally(found, name)))
chapter.figure(
    "problem",
    [describe.availability_figure(with_gaps(each)) for each in chapter.cohorts],
    "The problem: whole modalities are missing. Where a cohort has no gaps, the experiments impose them.",
)

# %% [markdown]
# ## The verdicts
#
# A claim is *supported* when every comparison behind it is clearly above zero, and *not supported* when
# one is clearly below the gain that was claimed. [The claims](claims.ipynb) gives the rules, effects and
# intervals.

# %%
for paper, caption in (("zhou", "Zhou 2020: CMLS and IMLS"), ("dong", "Dong 2021: hLRR")):
    chapter.table(f"verdicts-{paper}", tables.at_a_glance(builds, paper), caption)

# %% [markdown]
# ### What this says about ADNI
#
# Both papers used features that their authors extracted from ADNI, which cannot be shared. We found
# no code for either, and we do not have their result numbers.
#
# - **The mathematics holds for any data.** [What Zhou's objective reduces to](zhou_reduction.ipynb)
#   is true on ADNI too.
# - **A real cohort shows whether a claim carries over** to other subjects and measurements. A claim
#   can fail here and still hold in the paper's setting.
# - **Simulated results are no evidence about ADNI.** They show how the methods behave when the truth is
#   known.
# - **Some verdicts rest on our reading.** [Departures](report/departures.md) lists each gap in the
#   papers and how we filled it.
#
# With access to ADNI, you can [build this book on it](manual/adni.md).
#
# ## Run it
#
# ```bash
# make book                          # writes build/html/index.html
# make book COHORT=my/study.toml     # the same book on your own cohort
# ```
#
# The [manual](manual/python.md) shows how to use the classifiers. This is research software, not a
# medical device.
