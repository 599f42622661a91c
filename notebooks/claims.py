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
# **Which of the papers' statements hold on these cohorts?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.publish.chapter import Chapter
from mlslib.publish.summary import Summary, verdicts
from mlslib.report.claims import tables

chapter = Chapter(cohort, profile, out)
found = verdicts(chapter.evidence)
chapter.answer(*tables.tally(found, f"this build, {profile}"))

# %% [markdown]
# ## The rules
#
# Each testable statement in the papers' results is a list of comparisons: one for every method, metric and task that it
# covers. A comparison is a mean difference over shared folds, with a 95% interval that allows for their
# overlap {cite:p}`nadeau2003`. The claimed gain is the paper's, or 2 points where it names none.
#
# | Verdict | The interval is |
# |---|---|
# | supported | above zero, and reaches the claimed gain |
# | smaller than claimed | above zero, but wholly below the claimed gain |
# | not supported | wholly below the claimed gain, and not above zero |
# | inconclusive | wide enough to hold both zero and the claimed gain |
#
# A claim needs all of its comparisons, so its weakest one decides, and support needs no correction for
# multiplicity. The reverse is not protected: among many comparisons, one can fall short by chance, so read
# *not supported* together with the count of those that hold. A failed fold, or a single fold, gives no
# interval and so is inconclusive.
#
# On a cohort without MRI and PET, its first and second modality stand in for them. On one without ADNI's
# tasks, Dong's claims about a task are tested on the cohort's own.
#
# ## This build

# %%
for paper, name in (("Z", "Zhou 2020"), ("D", "Dong 2021")):
    chapter.table(
        f"claims-{paper}",
        tables.in_detail(found[found["claim"].str.startswith(paper)]),
        f"{name}, {profile} profile. Effects are in percentage points, with 95% intervals.",
    )
stored = Summary.reference("standard", chapter.cohorts)
if stored and profile == "quick":
    chapter.table(
        "claims-stored",
        tables.in_detail(stored.verdicts),
        "The same from the stored standard profile",
        folded=True,
    )
