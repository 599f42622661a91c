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
# Zhou's first experiment leaves missing scans aside, and asks whether the latent space is a good way to merge two modalities. CMLS faces eight [rivals](methods.md). ORI is a linear SVM on the original
# features side by side. PCA and Lasso first reduce those features, and the other five first learn a joint representation of the two modalities.
#
# Every chapter is a notebook that you can run and edit. Its first cell holds what people most often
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
# Only the subjects who have both MRI and PET take part. In a cohort without those scans, the two modalities named as its `pair` play their parts. Each *task* is a question with two
# answers, such as "AD vs MCI", and uses only the subjects with one of those two diagnoses.

# %% tags=["experiment"]
from mlslib.evaluation import Experiment
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
complete = [each.select(each.pair).complete() for each in chapter.cohorts]
tasks = chapter.by_task(complete, "zhou", task)

# %% [markdown]
# An `Experiment` is a *nested cross-validation*. The subjects are dealt into *outer folds*, and each fold is scored by a model that was trained on the others. Those training subjects are dealt again, into *inner folds*,
# on which each method chooses its settings. So no subject ever helps to build the model that scores them.
#
# All methods get the same folds, so luck in the deal favours none of them. The `profile` sets the number of folds, and the `seed` sets the deal.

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
# Do not compare two methods by whether their intervals overlap. Some folds are harder than others for every method, and that widens all the intervals. The tables below subtract one method from another
# within each fold, which removes that shared variation. Holm's correction allows for having made several comparisons. The last table shows the *grid* of settings that each method chose from: if
# the lowest or highest value nearly always wins, the grid may be too narrow.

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
