# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The data
#
# **Who is in each cohort, and what is missing?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.publish.chapter import Chapter
from mlslib.report import describe

chapter = Chapter(cohort, profile, out)
chapter.answer(*map(describe.summary, chapter.cohorts))
chapter.say(*map(describe.credit, chapter.cohorts))

# %% [markdown]
# (zhou-table1)=
# ## Zhou's Table 1: demographics

# %%
for k, each in enumerate(chapter.cohorts, 1):
    chapter.table(
        f"zhou-table1-{k}",
        describe.demographics(each),
        f"{each.name}: the classes of Zhou's tasks, as counts or mean ± standard deviation.",
    )

# %% [markdown]
# (dong-table1)=
# ## Dong's Table 1: modalities

# %%
for k, each in enumerate(chapter.cohorts, 1):
    chapter.table(
        f"dong-table1-{k}",
        describe.modality_counts(each),
        f"{each.name}: features, and subjects in each class.",
    )

# %% [markdown]
# ## Who has what
#
# A modality is absent when all of its cells are missing. Stray gaps inside a present one are filled
# with the training mean. Where a cohort has no gaps, the experiments on incomplete data remove each
# modality but the first from a random half of the subjects, and their figures say so.

# %%
from mlslib.evaluation.experiment import with_gaps

gapped = [with_gaps(each) for each in chapter.cohorts]
chapter.figure(
    "availability",
    map(describe.availability_figure, gapped),
    "Availability in the experiments on incomplete data. The numbers count the subjects with each pattern.",
)
for k, each in enumerate(gapped, 1):
    chapter.table(
        f"groups-{k}", describe.group_counts(each), f"{each.name}: availability groups", folded=True
    )

# %% [markdown]
# ## Where the classes differ

# %%
chapter.figure(
    "effects",
    map(describe.effects_figure, chapter.cohorts),
    "The features with the largest standardised differences, with 95% intervals. Picking the largest overstates them.",
)

# %% [markdown]
# ## The built-in cohorts
#
# ### `craig-schapiro`: real
#
# {cite:t}`craig2011` measured proteins in the spinal fluid of controls and of people with mild cognitive
# impairment. The table comes from {cite:t}`kuhn2013` through the R package `modeldata` (MIT licence), and its
# values are transformed, not in clinical units. The protein panel plays MRI's part, and the core CSF
# markers play PET's. Age, sex and APOE alleles are the third modality.
#
# ### `simulated`: the shape of ADNI-1
#
# Class sizes, demographics and PET counts follow the two papers, and the CSF counts follow
# {cite:t}`shaw2009`. MRI and PET each have the 90 cerebral regions of the AAL atlas {cite:p}`aal2002`.
# Everything else is an assumption:
#
# | Part | Assumption |
# |---|---|
# | Severity | One hidden value per subject, seen by each modality with its own noise. Its mean is 0 in NC, 0.3 in stable MCI, 0.75 in progressive MCI and 1 in AD. |
# | Subtypes | 70% typical, 15% mainly limbic and 15% sparing the hippocampus. |
# | MRI | AD lowers the hippocampus by 1.6 standard deviations, and the amygdala and the middle and inferior temporal gyri by 1.2. |
# | PET | AD lowers the posterior cingulate, angular gyrus and precuneus by 1.4. |
# | CSF | Log-normal; low amyloid and high tau, with the two taus correlated at about 0.9. |
# | Noise | Shared by subject, scanner, lobe and left-right pair, with an outlier in 0.2% of regional values. |
# | Gaps | At random within each class, and independent between PET and CSF. |
#
# The noise was set so that a plain linear SVM gets about 90% for AD against NC and 70–75% on the harder
# tasks, and was fixed before any of the papers' methods ran on it. The signal is sparse and nearly
# linear, which suits some methods more than others.
