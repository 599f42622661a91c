# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the gaps give away
#
# **Does the pattern of missing modalities alone predict the diagnosis or the site? And how far can a
# prediction be trusted for each pattern?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
added = []
profile = "quick"
out = "build"

# %% tags=["experiment"]
from mlslib.audit import run as study
from mlslib.publish import audit_figures as show
from mlslib.publish.chapter import Chapter

chapter = Chapter(cohort, profile, out, added)
show.plan(chapter, study.AUDIT, study.PATTERNS)

# %%
audit = show.own(chapter, study.AUDIT) + show.stored(chapter, study.AUDIT)
patterns = show.own(chapter, study.PATTERNS)
show.headline(chapter, audit + patterns)

# %% [markdown]
# (study-audit)=
# ## The audit
#
# Modalities are seldom missing at random. One clinic may take CSF only from patients, and another may
# have no PET scanner. A model can then learn who was measured instead of what was found, and fail where
# the habits differ.
#
# The audit throws every measurement away and keeps only which modalities each subject has. From that it
# guesses the diagnosis, by the share of patients with the same pattern in the training fold. The verdict
# comes from a Monte Carlo test on the table of counts, with one row for each person. A test that finds
# nothing does not prove that the gaps are random.
#
# Very small groups are pooled or withheld. Totals elsewhere in the book can still narrow a withheld count
# down, so check the tables against your data agreement before sharing them.

# %%
chapter.figure(
    "study-audit",
    show.guesses(audit, "audit", "Diagnosis from the gaps alone"),
    "The cross-validated AUC of a guess from the pattern, with its 95% interval. The line is chance.",
)
show.details(chapter, audit, folded=["audit-diagnosis", "audit-sites"])

# %% [markdown]
# (study-patterns)=
# ## Accuracy for each pattern
#
# An overall figure mixes people who had every test with people who had one. Here `FusionClassifier` is
# trained on everyone, and its out-of-fold predictions are divided by pattern. It is the costly model, so
# only each cohort's first task is analysed.
#
# Each person counts once, however many visits or repeats there are. The intervals are Wilson's for
# accuracy and Newcombe's for AUC. They cover the choice of test subjects, and take the fitted models as
# given. Patterns hold different people, so a gap between two of them is not the worth of a modality:
# {ref}`study-gains` measures that.

# %%
chapter.figure(
    "study-patterns",
    show.patterns(patterns),
    "AUC and accuracy for everyone and within each pattern, with 95% intervals.",
)

# %% [markdown]
# (study-calibration)=
# ## Calibration for each pattern
#
# Of the subjects who are given a probability of 80%, four in five should be positive, whichever
# modalities they have. The table tests two ways to miss: a mean prediction that differs from the observed
# share, and a slope of the outcome on the predicted log odds that differs from one. Below one, the model
# is too sure. The model assumes the same prevalence in every pattern, so where the audit finds that gaps
# follow the diagnosis, expect the means to differ.

# %%
chapter.figure(
    "study-calibration",
    show.reliability(patterns),
    "The observed share of positives, with its 95% interval, against the mean prediction in bins of equal size. Calibrated probabilities follow the diagonal. Small patterns have no curve.",
)
show.details(chapter, patterns)
