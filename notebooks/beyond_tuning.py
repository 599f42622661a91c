# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Is the tuning fair?
#
# **Does the way in which this book tunes the methods hold any of them back?**

# %% [markdown]
# ## The rule
#
# Nearly every [method](methods.md) has settings, such as the strength of a penalty, that must be chosen from the data. That is *tuning*, and a comparison is only fair if it serves every method equally well. Each method in this book is tuned in two steps, on the same inner folds.
#
# 1. **Choose the settings.** Those with the highest mean area under the ROC curve (AUC) win. AUC asks only whether
#    patients score above controls, so it does not matter where a method puts its zero.
# 2. **Choose the threshold.** A logistic curve, fitted to the winner's held-out scores, turns each score into a probability. For accuracy (ACC), a subject is called a patient if
#    that probability is above one half. For balanced accuracy (BAC), sensitivity and specificity, it must be above the share of patients in the training set.
#
# We chose this rule and the grids of settings on other draws of the simulation than those below.
#
# ## The experiment

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
added = []
seeds = list(range(201, 213))
recompute = False  # True fits everything, which takes about 13 minutes on one core
profile = "quick"
out = "build"

# %% [markdown]
# Each method is compared with itself at its default settings. Those for complete data are also tuned
# in one step, for balanced accuracy at their own threshold, to show what the rule avoids. hLRR also
# gets a far wider grid. The other grids are those of the `quick` profile, which are the thinnest.

# %% tags=["experiment"]
from sklearn.base import clone

from mlslib import HLRR, HLRRCV, IMLS
from mlslib.evaluation import build

COMPLETE = ["CMLS", "ORI", "PCA", "Lasso", "FeatConcat", "CCA", "MLAN", "DMF", "MDCR", "SAE"]
INCOMPLETE = ["IMLS", "hLRR", "Zero", "Clip", "KNN", "KNN-mean", "EM", "SVD", "Attf", "LR"]
INCOMPLETE += ["iMSF-R", "iMSF-L", "ScoreComp", "MSC", "DAIMC", "iMVWL", "CH-CNMF", "DSAE", "DMKL"]
INCOMPLETE += ["Logistic", "RBF SVM", "Forest", "Boosting"]
WIDE = {"lams": (0.001, 0.1, 1.0), "betas": (1, 10, 100, 1000), "gammas": (1.5, 3, 6, 20, 100)}


def variants(names, modalities):
    own = {"CMLS": IMLS(modalities), "IMLS": IMLS(modalities), "hLRR": HLRR(modalities)}
    models = {}
    for name, tuned in build(names, modalities, "quick").items():
        models[name] = tuned
        models[f"{name} (defaults)"] = own.get(name) or tuned.estimator
        if name in COMPLETE:
            one_step = {"scoring": "balanced_accuracy", "threshold": None}
            models[f"{name} (one step)"] = clone(tuned).set_params(**one_step)
    return models | ({"hLRR (wide)": HLRRCV(modalities, **WIDE)} if "hLRR" in names else {})


# %% [markdown]
# Each seed draws a cohort of the papers' size, and a test set three times as large. The draws take each
# paper's three tasks in turn. Unless `recompute` is set, only three methods on the first draw are fitted
# here, as a check on the stored results.

# %% tags=["experiment"]
from mlslib.cohort import simulate
from mlslib.evaluation import Experiment
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
seed_of = {}
for seed in seeds if recompute else seeds[:1] if chapter.is_default else []:
    draw = simulate(seed, test_scale=3)
    cases = [(draw.select(draw.pair).complete(), "zhou", COMPLETE if recompute else COMPLETE[:3])]
    cases += [(draw, "dong", INCOMPLETE)] if recompute else []
    for subjects, paper, names in cases:
        task = subjects.by_task(paper)[seed % 3]
        seed_of[Experiment(task, variants(names, task.modalities))] = seed
experiments = chapter.plan("tuning.draws", seed_of)

# %%
import pandas as pd

from mlslib.evaluation.evidence import Sample

METRICS = ["AUC", "ACC", "BAC"]
fitted = pd.DataFrame(
    {"seed": seed_of[result.experiment], "method": name}
    | dict(result.means().loc[name, METRICS].round(5))
    | {"kappa": fold.params.get("kappa") if name in ("CMLS", "IMLS") else None}
    for result in chapter.run(experiments)
    for name, (fold,) in result.folds.items()
)
if recompute:
    chapter.keep("tuning", fitted)
rows = fitted if recompute else chapter.stored("tuning")
origin = f"simulated · {rows['seed'].nunique()} draws" + ("" if recompute else " · stored results")
sample = Sample.of(rows, "seed", "", origin)

if not recompute:
    chapter.note("The figures on this page show stored results, which this build did not compute.")
if not recompute and len(fitted):
    again, before = (table.set_index(["seed", "method"])[METRICS] for table in (fitted, rows))
    moved = (again - before.reindex(again.index)).abs()
    agree = f"The {len(again)} fits that it repeated agree with them to half a point."
    chapter.say(chapter.finding(agree, (moved < 0.005).all(axis=None)))

# %% [markdown]
# (tuning-defaults)=
# ## Against the defaults
#
# Tuning picks from noisy estimates, so it can lose a little to a default that happens to suit these
# data. A method that lost much would be handicapped in every comparison of this book. The intervals
# are not adjusted for the number of methods, so one or two may miss zero by chance.

# %%
from mlslib.plotting import differences_figure


def against(variant, names):
    return {name: (name, f"{name} ({variant})") for name in names}


chapter.figure(
    "tuning-defaults",
    [
        differences_figure(sample, against("defaults", names), ("AUC", "ACC"), title)
        for title, names in (("Complete data", COMPLETE), ("Incomplete data", INCOMPLETE))
    ],
    "Each method tuned, minus the same method at its defaults, with 95% intervals. To the right of "
    "zero, tuning helps. The grey band is ±1 point.",
)

# %% [markdown]
# (tuning-one-step)=
# ## Against tuning in one step
#
# The common way is to tune for balanced accuracy directly, at whatever threshold the method itself gives. But when one class is larger, a strong penalty makes a method name that class too often, even if it ranks the subjects well. Tuning then rejects the very settings
# that rank best, and this hurts some methods more than others.

# %%
chapter.figure(
    "tuning-one-step",
    [differences_figure(sample, against("one step", COMPLETE), ("AUC", "BAC"), "Complete data")],
    "This book's rule, minus tuning for balanced accuracy at the method's own threshold, with 95% "
    "intervals.",
)

# %% [markdown]
# (tuning-grids)=
# ## The grids of the papers' methods
#
# Dong searches 3,375 combinations of hLRR's three penalties. The `quick` profile tries two and the
# `standard` one six, with $\lambda$ fixed. The wide grid above has 60, and includes those six.

# %%
wide = {metric: sample.difference("hLRR (wide)", "hLRR", metric) for metric in METRICS}
chapter.table(
    "tuning-wide",
    pd.Series({m: e.points() for m, e in wide.items()}, name="Gain")
    .rename_axis("Metric")
    .to_frame(),
    "What hLRR gains from the wide grid over the quick one, in points, with 95% intervals.",
)

# %% [markdown]
# CMLS and IMLS choose among three values of $\kappa$, which sets how strongly the modalities must agree.
# The lowest all but switches that term off, and leaves the mean of one sparse SVM for each modality.

# %%
chosen = rows.dropna(subset="kappa")
counts = pd.crosstab(chosen["method"], chosen["kappa"]).rename_axis(index="Method", columns=None)
chapter.table(
    "tuning-kappa",
    counts.rename(columns="κ = {:g}".format),
    "The draws in which each κ was chosen.",
)

# %% tags=["answer"]
gains = {m: sample.difference(m, f"{m} (defaults)", "AUC") for m in COMPLETE + INCOMPLETE}
worst = min(gains, key=lambda m: gains[m].estimate)
behind = [f"{m} at {gain.points()}" for m, gain in gains.items() if gain.high < 0]
steps = {m: sample.difference(m, f"{m} (one step)", "AUC") for m in COMPLETE}
least, most = (pick(steps, key=lambda m: steps[m].estimate) for pick in (min, max))
chapter.answer(
    chapter.finding(
        "Very little: on average, tuning costs no method a whole AUC point.",
        gains[worst].estimate > -0.01,
    )
    + f" On {len(sample)} simulated cohorts, the 95% interval of its gain over the default settings "
    f"lies above zero for {sum(gain.low > 0 for gain in gains.values())} of {len(gains)} methods. It "
    f"lies below zero for {' and '.join(behind) or 'none'}.",
    "Tune for AUC first, and choose the threshold "
    f"afterwards: against tuning in one step, that adds from {steps[least].points()} points for {least} to "
    f"{steps[most].points()} for {most}.",
    chapter.finding("hLRR's thin grid makes no difference to speak of.", wide["AUC"].high < 0.01)
    + f" A grid thirty times as large changes its AUC by {wide['AUC'].points()} points.",
    f"In {counts.loc['CMLS'].iloc[0]} of {len(sample)} draws, CMLS chooses the setting that hardly "
    "asks its modalities to agree.",
)
