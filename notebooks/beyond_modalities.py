# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What each modality is worth
#
# **What does a modality add for the same subjects? Are incomplete subjects worth keeping? Which
# features would be found again?**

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
show.plan(chapter, study.GAINS, study.INCOMPLETE, study.STABILITY)

# %%
gains = show.own(chapter, study.GAINS)
incomplete = show.own(chapter, study.INCOMPLETE)
stable = show.own(chapter, study.STABILITY)
show.headline(chapter, gains + incomplete + stable)

# %% [markdown]
# (study-gains)=
# ## Adding a modality
#
# People who had a PET scan may differ from those who had none, so comparing the two groups says little
# about PET. Each comparison here takes the people who have all the modalities that it names, and fits IMLS
# with and without one of them on the same folds. A modality is added to the first one alone, and to all
# the others: one that repeats what another says can help in the first case and not in the second.
#
# A change is called clear if p < 0.05 after Holm's correction within its task. One that is not clear may
# still matter; the interval shows how large it could be.

# %%
chapter.figure(
    "study-gains",
    show.gains(gains),
    "The gain in AUC from adding a modality, with a 95% interval that allows for overlapping folds. Each row uses only the people who have its modalities; the table counts them.",
)
show.details(chapter, gains, folded=["gains"])

# %% [markdown]
# (study-incomplete)=
# ## Keeping incomplete subjects
#
# The usual remedy for gaps is to analyse complete subjects only. Both models below are tested on the same
# complete subjects. One is trained on the other complete subjects, and the second on all the incomplete
# ones as well. Discarding has a further cost that this comparison leaves out: the study then says nothing
# about anyone with a gap.

# %%
chapter.figure(
    "study-incomplete",
    show.changes(incomplete, "incomplete", "Gain from keeping incomplete subjects"),
    "Keeping minus discarding, in AUC and accuracy (ACC), with 95% intervals.",
)
show.details(chapter, incomplete)

# %% [markdown]
# (study-features)=
# ## Stable features
#
# Ordinary folds share most of their training subjects, so they agree even about noise. Here each cohort's
# first task is split into two halves many times, and IMLS is tuned and fitted on every half. A fit tuned
# for accuracy keeps many weak features, so only its largest weights count as *leading*. Their number is
# set so that at most about one feature would be stable by chance, if the irrelevant ones were
# interchangeable (the bound of Meinshausen and Bühlmann, 2010).
#
# The list is cautious. Features that carry the same signal take turns, so each can miss the threshold.
# A feature can also be stable because it cancels another's noise, with no link to the disease of its own.

# %%
chapter.figure(
    "study-features",
    show.features(stable),
    "How often a feature is among a fit's largest weights, with the same sign. The dashed line is the threshold for a stable feature. A positive weight points to the class that the title names first.",
)
show.details(chapter, stable, folded=["features"])

# %% [markdown]
# ## Is it better than chance at all?
#
# A permutation test redoes the whole procedure, folds and tuning included, with the diagnoses shuffled
# among people who have the same site and pattern. Each shuffle costs one cross-validation, so it runs only
# on request:
#
# ```
# mlslib evaluate study.toml --permutations 199
# ```
