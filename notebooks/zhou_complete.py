# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Complete data
#
# **When every subject has both modalities, does CMLS beat the other methods?**

# %% [markdown]
# ## The experiment
#
# Every chapter is a notebook that you can run and edit. The first cell holds what people most often
# change. `added` takes further methods, such as `"mypackage.module:MyClass"`, which join the figure but
# take no part in the paper's claims.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each of Zhou's tasks
methods = ["ORI", "PCA", "Lasso", "CCA", "MLAN", "DMF", "MDCR", "SAE", "CMLS"]
added = []
seed = 0
profile = "quick"
out = "build"

# %% [markdown]
# Zhou compares the methods on the subjects who have both MRI and PET. In another cohort, its `pair` of
# modalities plays those parts. Each task is a two-class question, and keeps the subjects on its two sides.

# %% tags=["experiment"]
from mlslib.evaluation import Experiment
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
complete = [each.select(each.pair).complete() for each in chapter.cohorts]
tasks = chapter.by_task(complete, "zhou", task)

# %% [markdown]
# An `Experiment` is a nested cross-validation. All its [methods](methods.md) are tested on the same outer
# folds and tuned on the same inner ones, so luck in the split favours none of them. The profile sets the
# number of folds, and the seed deals the subjects to them.

# %% tags=["experiment"]
experiments = chapter.plan(
    "zhou.complete",
    [Experiment(t, chapter.methods(methods, t.modalities), chapter.profile, seed) for t in tasks],
)

# %%
from mlslib.evaluation import tables

chapter.table("zhou-complete-plan", tables.plan_table(experiments), "One experiment for each task.")
results = chapter.run(experiments)

# %% [markdown]
# (zhou-fig3)=
# ## Figure 3: all methods on complete subjects

# %%
from mlslib.plotting import comparison_figure, differences_figure

chapter.figure(
    "zhou-fig3",
    [comparison_figure(result) for result in results],
    "Accuracy (ACC) and area under the ROC curve (AUC) on complete subjects: the mean over folds "
    "and its 95% interval. The dotted line is the accuracy of always naming the larger class.",
)

# %% [markdown]
# Those intervals include the variation between folds that all methods share. Differences on the same
# folds are more precise.

# %%
for metric in ("ACC", "AUC"):
    chapter.table(
        f"zhou-complete-{metric}",
        tables.pairwise_table(results, "CMLS", metric),
        f"CMLS minus each method in {metric} points; * marks p < 0.05 after Holm's correction",
        folded=True,
    )
chapter.table("zhou-complete-grids", tables.grid_table(results), "The grids", folded=True)

# %% [markdown]
# CMLS is tuned along a [path](zhou_reduction.ipynb) on which $\kappa$ sets how strongly the modalities must
# agree. Its lowest value all but switches that term off, which leaves the mean of one sparse SVM for
# each modality.

# %%
folds = [fold for result in results for fold in result.folds.get("CMLS", []) if fold.params]
lowest = sum(fold.params["kappa"] == min(fold.grid["kappa"]) for fold in folds)
chapter.say(f"Tuning chose the lowest κ in {lowest} of {len(folds)} folds." if folds else "")

# %% [markdown]
# (zhou-complete-claims)=
# ## The claims
#
# A few hundred subjects cannot separate methods that differ by a point or two. So the cells above were
# also run on a [panel of real cohorts](panel.ipynb) and on fresh draws of the simulation, and the
# [verdicts](claims.ipynb) rest on those stored results. If you edit the experiment or bring your own
# cohort, they rest on the folds above.

# %%
evidence = chapter.evidence("zhou.complete")
chapter.figure(
    "zhou-complete-evidence",
    [differences_figure(s, "CMLS") for source in evidence for s in source.overall],
    "CMLS minus each method, with 95% intervals. To the right of zero, CMLS is ahead. "
    "The grey band is ±1 point.",
)

# %%
from mlslib.evaluation import method_names
from mlslib.evaluation.claims import Claim, above, beats

rivals = [name for name in method_names(methods) if name != "CMLS"]
verdicts = chapter.judge(
    "zhou-complete-claims",
    evidence,
    Claim("Z1", "4.2", "On complete data, CMLS beats every other method.", beats("CMLS", rivals)),
    Claim("Z2", "4.2", "CMLS beats Lasso.", beats("CMLS", ["Lasso"])),
    Claim(
        "Z3",
        "4.2",
        "CMLS beats the multi-view methods MLAN, DMF and MDCR.",
        beats("CMLS", ["MLAN", "DMF", "MDCR"]),
    ),
    Claim(
        "Z4",
        "4.2",
        "Among the comparison methods, CCA has a relatively good AUC.",
        above(["CCA"], rivals, "the mean of the rest", ["AUC"]),
        aside=True,
    ),
    Claim(
        "Z5",
        "4.2",
        "The other comparison methods do better than SAE.",
        above(set(rivals) - {"SAE"}, ["SAE"], "SAE"),
        aside=True,
    ),
)

# %% [markdown]
# The last cell of each chapter writes the answer that stands at the top of its page.

# %% tags=["answer"]
from mlslib.evaluation.answers import who_leads

chapter.answer(*who_leads(evidence, "CMLS", rivals))
