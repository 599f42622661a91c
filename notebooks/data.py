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

# %% [markdown]
# Both papers study three diagnoses: normal controls (NC), people with mild cognitive impairment (MCI), and people with Alzheimer's disease (AD). MCI is called *progressive*
# (pMCI) if it later became AD, and *stable* (sMCI) if it did not.
#
# A *modality* is one kind of test, and its *features* are the numbers that it gives. The papers use three. Magnetic resonance imaging (MRI) gives the volume of grey matter in each brain region. Positron emission tomography (PET) gives
# each region's use of glucose. Cerebrospinal fluid (CSF) gives the levels of the proteins amyloid and tau. A *cohort* is a set of subjects with their features and diagnoses.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
missing = 0.5  # the share who lose each modality but the first, in a cohort without gaps
profile = "quick"
out = "build"

# %%
import numpy as np
import pandas as pd

from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)
chapter.say(
    *(f"{each.name}: {each.credit.rstrip('.')}." for each in chapter.cohorts if each.credit),
    *(f"The licence of {each.name}: {each.licence}." for each in chapter.cohorts if each.licence),
)

# %% [markdown]
# (zhou-table1)=
# ## Zhou's Table 1: demographics of each class
#
# The book may be shared, so a count below five is withheld, and so is any measure of a group below ten.
# {term}`MMSE` is a short test of memory and thinking, and {term}`APOE` is a gene that affects the risk of AD.

# %%
from mlslib.evaluation.disclosure import SMALLEST_GROUP, count_text


def described(values, classes):
    """Columns with a cell for each class: a mean and standard deviation, or each category's count."""
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > 6:
        groups = [values[rows].dropna() for rows in classes]
        cells = [
            f"{g.mean():.1f} ± {g.std():.1f}" if len(g) >= SMALLEST_GROUP else "too few"
            for g in groups
        ]
        return {values.name: cells}
    levels = sorted(values.dropna().unique(), key=str)
    if len(levels) > 6:
        return {values.name: "many categories"}
    counts = count_text([[(values[rows] == level).sum() for level in levels] for rows in classes])
    return {f"{values.name}: {level}": counts[:, k] for k, level in enumerate(levels)}


for k, each in enumerate(chapter.cohorts, 1):
    labels = list(
        dict.fromkeys(name for t in each.tasks_of("zhou") for name in t.negative + t.positive)
    )
    classes = [each.is_labelled([label]) for label in labels]
    columns = {}
    for name in each.demographics if labels else ():
        columns |= described(each.subjects[name], classes)
    table = pd.DataFrame(
        {"Subjects": count_text([rows.sum() for rows in classes]), **columns}, labels
    )
    caption = f"{each.name}: the classes of Zhou's tasks, as counts or mean ± standard deviation."
    chapter.table(f"zhou-table1-{k}", table.rename_axis("Class"), caption)

# %% [markdown]
# (dong-table1)=
# ## Dong's Table 1: subjects and features in each modality
#
# Dong counts 393 subjects with MCI, and Zhou 362. Zhou counts only those who are stable or progressive, so we take the other
# 31 to be neither. The simulation has all 393, and each paper's tasks take their own share of them.

# %%
for k, each in enumerate(chapter.cohorts, 1):
    counts = each.availability.groupby(each.y).sum().T
    table = pd.DataFrame(count_text(counts), counts.index, counts.columns)
    table.insert(0, "Features", [len(columns) for columns in each.modalities.values()], True)
    caption = f"{each.name}: features, and subjects in each class."
    chapter.table(f"dong-table1-{k}", table.rename_axis("Modality"), caption)

# %% [markdown]
# ## Who has what
#
# A modality is absent when all of its cells are missing. Stray gaps inside a present one are filled
# with the training mean. Where a cohort has no gaps, the experiments on incomplete data remove each
# modality but the first from a random share of the subjects, and their figures say so.

# %%
from mlslib.evaluation import with_gaps
from mlslib.grouping import pattern_names
from mlslib.plotting import panel, plot_availability, plot_features


def draw_availability(each):
    figure, ax = panel("Who has which modality", each, height=0.6 + 0.3 * len(each.modalities))
    plot_availability(each, ax)
    return figure


gapped = [with_gaps(each, missing) for each in chapter.cohorts]
chapter.figure(
    "availability",
    map(draw_availability, gapped),
    "Availability in the experiments on incomplete data. The numbers count the subjects with each pattern.",
)
for k, each in enumerate(gapped, 1):
    sizes = pd.Series(pattern_names(each.availability)).value_counts()
    table = pd.DataFrame({"Subjects": count_text(sizes)}, sizes.index.rename("Modalities"))
    chapter.table(f"groups-{k}", table, f"{each.name}: subjects with each pattern", folded=True)

# %% [markdown]
# ## Where the classes differ
#
# Cohen's $d$ is the difference between two classes' means, in standard deviations.


# %%
def draw_effects(t):
    (task,) = t.tasks
    a, b = (t.X[t.is_labelled(side)] for side in (task.positive, task.negative))
    d = (a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2)
    d = d[np.isfinite(d) & (np.minimum(a.count(), b.count()) >= SMALLEST_GROUP)]
    error = np.sqrt(1 / a.count() + 1 / b.count() + d**2 / (2 * (a.count() + b.count())))
    figure, ax = panel(f"Largest differences, {task.name}", t)
    plot_features(d[d.abs().nlargest(12).index], t, 1.96 * error, ax).set_xlabel("Cohen's d")
    if len(d):
        figure.legend(loc="outside lower center", ncols=3)
    return figure


chapter.figure(
    "effects",
    [draw_effects(t) for each in chapter.cohorts for t in each.by_task()[:1]],
    "The features with the largest standardised differences, with 95% intervals. Picking the "
    "largest overstates them. In a simulation, a star marks a feature that carries the disease.",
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
# The [map of worlds](worlds.ipynb) changes these assumptions one at a time.

# %% tags=["answer"]
from mlslib.evaluation.prose import join

chapter.answer(
    *(
        f"The {each.name} cohort has {len(each)} subjects, with features from "
        f"{join(f'{name} ({len(columns)})' for name, columns in each.modalities.items())}; "
        f"{each.availability.all(axis=1).mean():.0%} of them have every modality."
        for each in chapter.cohorts
    )
)
