# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Seven metrics and ROC curves
#
# **With three incomplete modalities, does hLRR beat the other methods by the margins reported?**

# %% [markdown]
# ## The experiment
#
# Dong compares hLRR with eleven other [methods](methods.md), on subjects who have any mixture of MRI, PET and CSF. Zero, KNN-mean, EM, SVD and Attf fill in the missing values before they classify. The two versions of iMSF fit one model for each
# combination of modalities. DMKL, CH-CNMF and DSAE learn a new description of the subjects, and LR is a plain linear model.
#
# KNN-mean and DSAE are this paper's versions of the KNN and SAE in Zhou's. The paper describes iMSF-2 in two different ways: first as iMSF with a squared loss, and later as a method in two stages. The claims use the first
# reading. We show the second too, under the name ScoreComp.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs NC", or None for each of Dong's tasks
methods = ["Zero", "KNN-mean", "EM", "SVD", "iMSF-1", "iMSF-2", "ScoreComp"]
methods += ["DMKL", "CH-CNMF", "DSAE", "LR", "Attf", "hLRR"]
added = []
seed = 0
missing = 0.5  # the share who lose each modality but the first, in a cohort without gaps
profile = "quick"
out = "build"

# %% [markdown]
# Every subject and every modality takes part. All the methods share the outer folds, and tune on the same inner ones.

# %% tags=["experiment"]
from mlslib.evaluation import Experiment, with_gaps
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
gapped = [with_gaps(each, missing) for each in chapter.cohorts]
experiments = chapter.plan(
    "dong.comparison",
    [
        Experiment(t, chapter.methods(methods, t.modalities), chapter.profile, seed)
        for t in chapter.by_task(gapped, "dong", task)
    ],
)

# %%
from mlslib.evaluation import tables
from mlslib.plotting import comparison_figure, differences_figure

chapter.table("dong-plan", tables.plan_table(experiments), "One experiment for each task.")
results = chapter.run(experiments)
chapter.figure(
    "dong-overview",
    [comparison_figure(result) for result in results],
    "Accuracy and AUC on all subjects: the mean over folds and its 95% interval. The dotted line "
    "is the accuracy of always naming the larger class.",
)

# %% [markdown]
# (dong-table4)=
# (dong-table5)=
# (dong-table6)=
# ## Tables 4 to 6: seven metrics for each task
#
# The first class that a task names is the *positive* one, which we call the patients here.
#
# | Metric | What it measures |
# |---|---|
# | Accuracy (ACC) | The share of all subjects who are classified correctly |
# | Sensitivity (SEN) | The share of patients who are found |
# | Specificity (SPE) | The share of controls who are cleared |
# | Balanced accuracy (BAC) | The mean of sensitivity and specificity |
# | Positive predictive value (PPV) | Of those who are called patients, the share who are |
# | Negative predictive value (NPV) | Of those who are called controls, the share who are |
# | Area under the ROC curve (AUC) | The chance that a patient gets a higher score than a control |
#
# All but the last need a *threshold*: the score above which a subject is called a patient. Each method chooses two on its inner folds, one for accuracy and one for the other five metrics.
# A predictive value is undefined if a method never predicts that class in some fold.

# %%
from mlslib.evaluation.prose import provenance

NUMBERS = {"AD vs NC": 4, "AD vs MCI": 5, "MCI vs NC": 6}
for k, result in enumerate(results, 1):
    number = NUMBERS.get(result.title)
    chapter.table(
        f"dong-table{number or '-other'}-{k}",
        tables.metric_table(result),
        (f"Table {number}: " if number else "")
        + f"{result.title}, {provenance(result.cohort, chapter.profile)}. "
        "Mean ± standard deviation over folds (%). The best mean of each column is in bold.",
        ours="hLRR",
    )

# %% [markdown]
# (dong-fig2)=
# ## Figure 2: ROC curves
#
# A receiver operating characteristic (ROC) curve shows every threshold at once. As the threshold falls, more patients are found (upwards) and more controls are wrongly flagged (to the right). A better method lies nearer to the top left corner.
#
# hLRR decides by a majority vote, which has no threshold to move. For its curve we use the mean of its SVMs' scores, with the sign of the majority.

# %%
from mlslib.plotting import panel, plot_roc


def draw(result):
    figure, ax = panel(result.title, result, height=3.3)
    plot_roc(result, highlight="hLRR", ax=ax)
    return figure


chapter.figure(
    "dong-fig2",
    map(draw, results),
    "ROC curves averaged over folds. The band is the 95% interval of hLRR's sensitivity.",
)
for metric in ("ACC", "AUC"):
    chapter.table(
        f"dong-{metric}",
        tables.pairwise_table(results, "hLRR", metric),
        f"hLRR minus each method in {metric} points; * marks p < 0.05 after Holm's correction",
        folded=True,
    )
chapter.table("dong-grids", tables.grid_table(results), "The grids", folded=True)

# %% [markdown]
# (dong-results-claims)=
# ## The claims
#
# The [verdicts](claims.ipynb) rest on stored results of this same experiment: on eleven
# [real cohorts](panel.ipynb), and on fresh draws of the simulation. If you edit the experiment or bring your own cohort, they rest on the folds above instead.
#
# A simulation also has a *ceiling*: the score of a classifier that knows how the data were made. No method can lead a rival by more than the ceiling does. Where the paper reports a larger lead than that, these data cannot test it.

# %%
evidence = chapter.evidence("dong.comparison")
chapter.figure(
    "dong-evidence",
    [differences_figure(s, "hLRR") for source in evidence for s in source.overall],
    "hLRR minus each method, with 95% intervals. To the right of zero, hLRR is ahead. "
    "The grey band is ±1 point.",
)

# %% [markdown]
# Two claims are general, and any cohort can test them. The rest name one of the tasks in ADNI, and most of those also name a *margin*, which is the size of the lead.

# %%
from mlslib.evaluation import method_names
from mlslib.evaluation.claims import Claim, all_of, beats

rivals = [name for name in method_names(methods) if name not in ("hLRR", "ScoreComp")]
general = chapter.judge(
    "dong-results-claims",
    evidence,
    Claim("D8", "4.3", "hLRR has the best ROC curve.", beats("hLRR", rivals, ["AUC"])),
    Claim(
        "D14",
        "4.3",
        "hLRR makes fewer false negatives and fewer false positives than the others.",
        beats("hLRR", rivals, ["SEN", "SPE"]),
    ),
)

# %%
from mlslib.evaluation.claims import Comparison, Verdict
from mlslib.evaluation.statistics import unpaired_difference


def on_ad(others, metrics, margin=0.0):
    return beats("hLRR", others, metrics, "AD vs NC", margin)


def is_hardest(source):
    """Only real subjects can say this: in a simulation, we set how hard each task is."""
    for easier in [] if source.simulated else ["AD vs NC", "AD vs MCI"]:
        if len(pair := source.about(easier) + source.about("MCI vs NC")) == 2:
            a, b = (r.table("ACC").filter([*rivals, "hLRR"]).mean(axis=1) for r in pair)
            yield Comparison(easier, "ACC", unpaired_difference(a, b, pair[0].test_to_train))


specific = chapter.judge(
    "dong-results-claims",
    evidence,
    Claim(
        "D1",
        "4.3",
        "AD vs NC: hLRR is about 3 points more accurate than imputation.",
        on_ad(["Zero", "KNN-mean", "EM", "SVD"], ["ACC"], 0.03),
    ),
    Claim(
        "D2",
        "4.3",
        "AD vs NC: hLRR's AUC is about 7 points above iMSF's.",
        on_ad(["iMSF-1", "iMSF-2"], ["AUC"], 0.07),
    ),
    Claim(
        "D3",
        "4.3",
        "AD vs NC: hLRR is about 3 to 8 points more accurate than the rest.",
        all_of(
            on_ad(["DMKL", "DSAE"], ["ACC"], 0.03),
            on_ad(["Attf"], ["ACC"], 0.07),
            on_ad(["LR", "CH-CNMF"], ["ACC"], 0.08),
        ),
    ),
    Claim(
        "D4",
        "4.3",
        "AD vs NC: hLRR has the best specificity, positive predictive value and AUC.",
        on_ad(rivals, ["SPE", "PPV", "AUC"]),
    ),
    Claim(
        "D5",
        "4.3",
        "AD vs MCI: hLRR is about 9 points more accurate than the others.",
        beats("hLRR", rivals, ["ACC"], "AD vs MCI", 0.09),
    ),
    Claim(
        "D6",
        "4.3",
        "MCI vs NC: hLRR leads by at least 10 points in accuracy and AUC.",
        beats("hLRR", rivals, ["ACC", "AUC"], "MCI vs NC", 0.10),
    ),
    Claim("D7", "4.3", "MCI vs NC is the hardest of the three tasks.", is_hardest, aside=True),
)

# %% tags=["answer"]
from mlslib.evaluation.answers import who_leads
from mlslib.evaluation.prose import join

beyond = [key for key in ("D1", "D2", "D3", "D5", "D6") if specific[key] == Verdict.UNTESTABLE]
chapter.answer(
    *who_leads(evidence, "hLRR", rivals),
    f"These data cannot test the sizes of lead that the paper reports (claims {join(beyond)})."
    if beyond
    else "",
)
