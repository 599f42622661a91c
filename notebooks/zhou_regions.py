# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Selected regions
#
# **Which regions does CMLS select, and are they the right ones?**

# %% [markdown]
# ## The experiment
#
# CMLS gives most regions a weight of zero, and the rest are said to be *selected*. The paper fits it many times, and ranks the regions by how often they are selected.
#
# Counted in the obvious way, many regions reach 100%, for two reasons. The training sets of ordinary folds share most of their subjects, so they
# agree even about noise. And a model that is tuned for accuracy keeps dozens of weak features. So we fit CMLS to random *halves* of the complete subjects, which overlap much less, and count only a fit's `top` largest weights
# in each modality.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each of Zhou's tasks
top = 10
seed = 0
profile = "quick"
out = "build"

# %% tags=["experiment"]
from dataclasses import replace

from mlslib.evaluation import Experiment, build
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)
halves = replace(chapter.profile, outer=2, repeats=chapter.profile.pick(10, 25, 50))
complete = chapter.by_task([c.select(c.pair).complete() for c in chapter.cohorts], "zhou", task)
experiments = chapter.plan(
    "zhou.regions",
    [Experiment(t, build("CMLS", t.modalities, chapter.profile), halves, seed) for t in complete],
)

# %% [markdown]
# `weights` has a row for each fit and a column for each feature. Ties in frequency go to the larger mean weight.

# %%
import pandas as pd


def is_selected(result, modality):
    """Fits × features: true for a fit's largest weights in a modality."""
    size = result.weights("CMLS")[result.cohort.modalities[modality]].abs()
    return (size.rank(axis=1, ascending=False, method="first") <= top) & (size > 0)


def frequencies(result, modality):
    """The most often selected features, with the percentage of fits that select them."""
    often = 100 * is_selected(result, modality).mean()
    table = pd.DataFrame({"often": often, "size": result.weights("CMLS")[often.index].abs().mean()})
    return table[often > 0].sort_values(["often", "size"], ascending=False)["often"].head(top)


results = chapter.run(experiments)

# %% [markdown]
# (zhou-fig10)=
# ## Figure 10: regions selected from the first modality
#
# In a simulation, a star marks a region where we planted the disease. A region without disease can still earn a weight,
# because subtracting it cancels noise that it shares with a diseased one.
#
# The paper's template of 93 regions is in no package that we found, so the
# simulation uses the 90 regions of the AAL atlas {cite:p}`aal2002`. A cohort with FreeSurfer's regions is drawn on the atlas of {cite:t}`desikan2006`, and one that names no atlas gets no picture of the brain.

# %%
from mlslib.plotting import panel, plot_brain, plot_features


def draw(position):
    label = "Fits that select it (%)"
    for result in (r for r in results if position < len(r.cohort.pair)):
        modality = result.cohort.pair[position]
        often, title = frequencies(result, modality), f"{result.title}: {modality}"
        figure, ax = panel(title, result, height=0.55 + 0.16 * max(len(often), 3))
        plot_features(often, result.cohort, ax=ax).set(xlim=(0, 100), xlabel=label)
        yield figure
        if result.cohort.atlas and often.index.isin(result.cohort.regions).any():
            figure, ax = panel(title, result, height=2.15)
            plot_brain(often, result.cohort, label, 100, ax)
            yield figure


chapter.figure("zhou-fig10", draw(0), "The most often selected features of the first modality.")

# %% [markdown]
# (zhou-fig11)=
# ## Figure 11: regions selected from the second modality

# %%
chapter.figure("zhou-fig11", draw(1), "The most often selected features of the second modality.")

# %% [markdown]
# (zhou-region-claims)=
# ## The claim
#
# The paper finds that its regions agree with earlier studies. Only in a simulation do we know which regions the disease really alters, so we
# test the claim on ten fresh draws. We take it to mean that a single fit has *more than half* of the altered regions
# among its ten largest weights. Choosing ten of the 90 regions by chance would find one in nine of them.

# %% tags=["experiment"]
from mlslib.cohort import simulate

draws = [simulate(seed=k) for k in range(1, 11)] if chapter.is_default else []
planted = chapter.plan(
    "zhou.planted",
    [
        Experiment(t, build("CMLS", t.modalities), seed=seed, n_folds=1)
        for draw in draws
        for t in draw.select(draw.pair).complete().by_task("zhou", task)
    ],
)

# %%
from mlslib.evaluation.claims import Claim, beats
from mlslib.evaluation.evidence import Evidence, Sample

rows = []
for k, result in enumerate(chapter.run(planted)):
    for modality in result.cohort.pair:
        selected = is_selected(result, modality).iloc[0]
        share = selected[selected.index.isin(result.cohort.planted)].mean()
        rows.append((k * len(draws) // len(planted), result.title, modality, share))
found = pd.DataFrame(rows, columns=["draw", "Task", "Modality", "share"])

evidence = []
if draws:
    by_draw = pd.DataFrame(
        {"CMLS": found.groupby("draw")["share"].mean(), "the bar of one half": 0.5}
    )
    sample = Sample("Planted regions", "simulated data", {"the share found": by_draw})
    evidence = [Evidence(f"{len(draws)} simulated cohorts", [sample], {}, simulated=True)]
    recovery = found.pivot_table("share", "Task", "Modality", sort=False).map("{:.0%}".format)
    chapter.table("zhou-recovery", recovery, "Planted regions among a fit's largest weights.")

verdicts = chapter.judge(
    "zhou-region-claims",
    evidence,
    Claim(
        "Z16",
        "4.6",
        "The top selected regions are those that the disease alters.",
        beats("CMLS", ["the bar of one half"], ["the share found"]),
    ),
)

# %% tags=["answer"]
from mlslib.evaluation.prose import join

sentences = [
    f"For {result.label}, the features of {modality} that are most often selected are {join(leaders)}."
    for result in results
    for modality in result.cohort.pair[:1]
    if not result.cohort.planted and len(leaders := frequencies(result, modality).index[:3])
]
if draws:
    share = found["share"].mean()
    sentences.insert(
        0,
        f"Read a list of selected regions as hints, not as proof. In simulation, a fit's {top} largest "
        f"weights in a modality hold {share:.0%} of the regions that the disease alters.",
    )
chapter.answer(*sentences)
