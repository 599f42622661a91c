# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Incomplete data
#
# **When many subjects lack the second modality, does IMLS beat imputation and the other methods made
# for incomplete data?**

# %% [markdown]
# ## The experiment
#
# This is the situation that IMLS was made for. Its rivals are of two kinds. Zero and KNN *impute*: they fill each gap, with the training mean or with the values of similar subjects, and then fit an SVM. The other [methods](methods.md) learn from the
# incomplete table directly.
#
# Several of those were published as *transductive*, which means that they see the features of all the test
# subjects while they learn. A clinic meets its patients one at a time, so here every method scores each test subject alone.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each of Zhou's tasks
methods = ["Zero", "KNN", "iMSF-R", "iMSF-L", "MSC", "DAIMC", "iMVWL", "IMLS"]
added = []
seed = 0
missing = 0.5  # the share who lose the second modality, in a cohort without gaps
profile = "quick"
out = "build"

# %% [markdown]
# Everyone with either modality takes part. A cohort with real gaps keeps them. In one without, a random
# share of the subjects lose the second modality, and every figure says so.

# %% tags=["experiment"]
from mlslib.evaluation import Experiment, with_gaps
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
paired = chapter.having(lambda each: len(each.pair) == 2, "This experiment needs two modalities.")
gapped = [with_gaps(each.select(each.pair), missing) for each in paired]
experiments = chapter.plan(
    "zhou.incomplete",
    [
        Experiment(t, chapter.methods(methods, t.modalities), chapter.profile, seed)
        for t in chapter.by_task(gapped, "zhou", task)
    ],
)

# %%
from mlslib.evaluation import tables

chapter.table("zhou-incomplete-plan", tables.plan_table(experiments), "One experiment per task.")
results = chapter.run(experiments)

# %% [markdown]
# (zhou-fig5)=
# ## Figure 5: all methods on all subjects

# %%
from mlslib.plotting import comparison_figure, differences_figure

chapter.figure(
    "zhou-fig5",
    [comparison_figure(result) for result in results],
    "Accuracy and AUC on all subjects: the mean over folds and its 95% interval. The dotted line "
    "is the accuracy of always naming the larger class.",
)
for metric in ("ACC", "AUC"):
    chapter.table(
        f"zhou-incomplete-{metric}",
        tables.pairwise_table(results, "IMLS", metric),
        f"IMLS minus each method in {metric} points; * marks p < 0.05 after Holm's correction",
        folded=True,
    )
chapter.table("zhou-incomplete-grids", tables.grid_table(results), "The grids", folded=True)

# %% [markdown]
# (zhou-incomplete-claims)=
# ## The claims
#
# The [verdicts](claims.ipynb) rest on stored results of this same experiment: on eleven
# [real cohorts](panel.ipynb), and on fresh draws of the simulation. If you edit the experiment or bring your own cohort, they rest on the folds above instead.

# %%
evidence = chapter.evidence("zhou.incomplete")
chapter.figure(
    "zhou-incomplete-evidence",
    [differences_figure(s, "IMLS") for source in evidence for s in source.overall],
    "IMLS minus each method, with 95% intervals. To the right of zero, IMLS is ahead. "
    "The grey band is ±1 point.",
)

# %%
from mlslib.evaluation import method_names
from mlslib.evaluation.claims import Claim, above, beats

rivals = [name for name in method_names(methods) if name != "IMLS"]
verdicts = chapter.judge(
    "zhou-incomplete-claims",
    evidence,
    Claim("Z8", "4.3", "On incomplete data, IMLS beats every other method.", beats("IMLS", rivals)),
    Claim(
        "Z9",
        "4.3",
        "Among the comparison methods, MSC has a relatively good AUC.",
        above(["MSC"], rivals, "the mean of the rest", ["AUC"]),
        aside=True,
    ),
    Claim(
        "Z18",
        "4.3",
        "Among the comparison methods, DAIMC does relatively well.",
        above(["DAIMC"], rivals, "the mean of the rest"),
        aside=True,
    ),
)

# %% tags=["answer"]
from mlslib.evaluation.answers import who_leads

chapter.answer(*who_leads(evidence, "IMLS", rivals))
