# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which test next
#
# **Both papers make do without the scans that a person lacks. Who should be sent for one after all,
# and how much is lost by testing only them?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for the first task
start = []  # the modalities that everyone has at first; by default the first one
costs = {}  # what the others cost, such as {"csf": 3}; by default 1 each
added = []  # for comparisons between methods, of which this page has none
seed = 0
profile = "quick"
out = "build"

# %% [markdown]
# ## The chance that a test changes the decision
#
# A test is of use only to someone whose decision it could change. The model that `mlslib fit` saves
# can say how likely that is, without keeping anybody's data. During training, it scores held-out
# subjects twice: from some modalities, which gives the evidence $e$ in {term}`log odds`, and again with one
# more test, which gives $e'$. Within each class, it takes the pair to be normally distributed, and
# keeps the means and the covariance. For a new subject,
#
# $$
# P(\text{change} \mid e) = \sum_k P(\text{class } k \mid e)\,
# P(e' \text{ gives another decision} \mid e, \text{class } k).
# $$
#
# The absent {term}`modality` with the highest chance is the subject's *next test*. Noise can change a
# decision too, so a modality is named only if it told the classes apart any further in training.
#
# We fit that model in each {term}`fold` of one cohort, the last of those named above.

# %% tags=["experiment"]
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
several = chapter.having(lambda each: len(each.modalities) > 1, "It has only one modality.")
studies = chapter.by_task(several[-1:], None, task)[:1]

# %%
import numpy as np
import pandas as pd

from mlslib.audit.next_test import SOME, NextTest, check_plan, what_if
from mlslib.evaluation.shipped import shipped
from mlslib.grouping import balanced_folds, most_folds

result, models = NextTest("There is no further test to order here."), []
for study in studies:
    first = check_plan(list(study.modalities), start, costs)
    has, y = study.availability.to_numpy(), study.is_labelled(study.tasks[0].positive)
    if most_folds(y, has[:, :1], study.groups) < 10:
        result = NextTest("A class is too small to say who needs a further test.")
        break
    recipe, rows = shipped(study, study.tasks[0]), []
    for train, test in balanced_folds(y, has, chapter.profile.inner, seed, study.groups):
        models.append(recipe.fit(train))
        rows.append(what_if(models[-1], recipe.X.iloc[test], recipe.y[test], first, costs))
    result = NextTest.of(pd.concat(rows), study.subjects.get(study.group))
chapter.note(*chapter.left_out)

# %% [markdown]
# A saved model answers with `model.next_test(new_subjects)`, and `mlslib predict` writes the answer
# for [each subject](manual/decisions.md#the-next-test). The figure shows what the first fold's model
# would say for any present probability.

# %%
from mlslib.models.steps import model_modalities
from mlslib.plotting import panel


def outlook_figure(model):
    names, decision = np.array(list(model_modalities(model, used=True))), model.decision
    p = np.linspace(0.005, 0.995, 199)
    both = np.column_stack([1 - p, p] if decision.positive else [p, 1 - p])
    chances = model.outlook.chances(both, np.tile(np.isin(names, first), (len(p), 1)), decision)
    figure, ax = panel(f"Starting from {' + '.join(first)}", study)
    for name, chance in pd.DataFrame(chances, columns=names).dropna(axis=1).items():
        ax.plot(100 * p, 100 * chance, label=f"adding {name}")
    ax.axvline(100 * decision.thresholds[0], color="grey", linestyle=":", label="threshold")
    ax.set(xlabel=f"Present probability of {recipe.positive} (%)", xlim=(0, 100), ylim=(0, None))
    ax.set_ylabel("Chance of another decision (%)")
    ax.legend()
    return figure


chapter.figure(
    "next-test-outlook",
    [outlook_figure(model) for model in models[:1] if model.outlook],
    "The stated chance that a test changes the decision. It can differ between the two sides of "
    "the threshold, which a rule of testing the most uncertain ignores.",
)

# %% [markdown]
# (next-test-curve)=
# ## Testing some people
#
# Held-out people who have every modality are first scored from the starting ones alone. They then get
# their next test one after another, in three orders: by the stated chance, by how near their score is
# to the {term}`threshold`, and at random. A person gets the same test in all three, so only the order
# differs. With costs, the first order is by chance divided by cost.

# %%
from mlslib.plotting.next_test import plot_chances, plot_next_test

figures = []
for title, plot, table in (
    ("What testing gains", plot_next_test, result.curve),
    ("Whether the chances come true", plot_chances, result.calibration),
):
    if not table.empty:
        figure, ax = panel(title, study, chapter.profile)
        plot(result, ax)
        figures.append(figure)
chapter.figure(
    "next-test-curve",
    figures,
    "Balanced accuracy as more people are tested, with a 95% interval for the gain from testing "
    "everyone; and how often decisions changed, against the chance that was stated.",
)
chapter.table("next-test-gains", result.summary, "The gains, in percentage points")

# %% [markdown]
# (next-test-cohorts)=
# ## On other cohorts
#
# One cohort says little, since a few people decide its curve. `long_runs/next_test.py` repeats the
# analysis on real cohorts, in five folds, starting from each modality alone and from all but one. We call
# the starting modalities a *start*, and one cohort with one start a *case*. The method was designed on
# the *development* cohorts. The *report* cohorts were named beforehand, and the answer rests on them.
# Several cohorts are public tables from other fields than dementia, and Fusion itself was developed on both
# kinds. A test *clearly helps* if the 95% interval of the gain from testing everyone lies above
# zero.
#
# The aim was that testing 40% of people should give 90% of that gain. Whether any method can do so
# depends on the start: if it says nothing, nobody can be singled out, and 40% of the tests give 40% of
# the gain. So starts are also split at a balanced accuracy of 70%, which the development cohorts
# suggested. The column *In theory* is what the best order would give if the scores were normally
# distributed and exactly calibrated, with the same accuracies before and after. Real scores can do
# better, as when a start errs mostly on one side of the threshold.

# %%
cases = chapter.stored("next_test")
clear = cases.query("role != 'shuffled' and low > 0")
STORED = "real cohorts · stored results"
SUBSETS = {
    "every start": "base > 0",
    "the first modality": "default",
    "a start of 70% or more": "base >= 0.7",
    "a weaker start": "base < 0.7",
}


def kept(own, order):
    """The share of the gain, with each case counting by the size of its gain."""
    return own[order].sum() / own["gain"][own[order].notna()].sum()


ORDERS = {"Likeliest to change": "chosen", "Most uncertain": "doubtful", "In theory": "ideal"}
pooled = {
    f"{role.capitalize()}, from {name}": {"Cases": len(own), "Cohorts": own["cohort"].nunique()}
    | {label: f"{kept(own, order):.0%}" for label, order in ORDERS.items()}
    for role in ("report", "development")
    for name, condition in SUBSETS.items()
    if len(own := clear.query(f"role == '{role}' and {condition}"))
}
chapter.table(
    "next-test-pooled",
    pd.DataFrame(pooled).T.rename_axis("Cohorts and start"),
    f"The share of the gain from testing {SOME:.0%} of people, where a test clearly helps. A "
    f"random choice gives {SOME:.0%}. A start is judged by its balanced accuracy.",
)

# %%
bins = chapter.stored("next_test_chances").query("role == 'report'")
totals = bins[["stated", "changed"]].mul(bins["people"], axis=0).groupby(bins["Chance"]).sum()
chances = totals.div(bins.groupby("Chance")["people"].sum(), axis=0).sort_values("stated")

shares, ax = panel("Weak starts need more tests", STORED)
for role, marker in (("report", "o"), ("development", "x")):
    own = clear[clear["role"] == role]
    ax.plot(100 * own["base"], 100 * own["chosen"] / own["gain"], marker, label=role, alpha=0.8)
for level, name in ((90, "aim"), (100 * SOME, "at random")):
    ax.axhline(level, color="grey", linestyle=":")
    ax.text(1, level, name, transform=ax.get_yaxis_transform(), ha="right", va="bottom", size=7)
ax.set(xlabel="Balanced accuracy at the start (%)", ylabel=f"Gain kept by testing {SOME:.0%} (%)")
ax.set_ylim(bottom=0)
ax.legend(loc="lower right")

truth, ax = panel("The chances, in the report cohorts", STORED)
ax.axline((0, 0), slope=1, color="grey", linestyle=":")
ax.scatter(100 * bins["stated"], 100 * bins["changed"], bins["people"] / 15, "silver", lw=0)
ax.plot(100 * chances["stated"], 100 * chances["changed"], "o-", label="pooled")
ax.set(xlabel="Stated chance (%)", ylabel="Decision changed (%)")
ax.legend(loc="upper left")

chapter.figure(
    "next-test-cohorts",
    [shares, truth],
    "Each case in which a test clearly helps; a share above 100% means that the remaining tests "
    "did harm. Beside it, each grey dot is one range of chances in one case, sized by its people.",
)
points = 100 * clear.set_index(["cohort", "start"])[["base", "gain", "chosen", "doubtful"]]
names = ["At the start", "Gain from everyone", "Likeliest 40%", "Most uncertain 40%"]
chapter.table(
    "next-test-cases",
    points.round(1).set_axis(names, axis=1).rename_axis(["Cohort", "Start"]),
    "Each case's balanced accuracy and gains, in points",
    folded=True,
)

# %% [markdown]
# ## Limits
#
# A change need not be for the better, so the likeliest changes are not always the most useful.
# The chances are learned from people who had the test. If a clinic gave it only to the puzzling ones,
# they may not hold for the rest. The model looks one test ahead, and weighs neither discomfort nor
# delay unless these are in the costs. The starting scores come from the model for all modalities, and
# a model built for the start alone could leave less to gain. No patient's care was guided by this.

# %% tags=["answer"]
report, shuffled = clear.query("role == 'report'"), cases.query("role == 'shuffled'")
strong, weak = report.query("base >= 0.7"), report.query("base < 0.7")
share, miss = kept(report, "chosen"), (chances["stated"] - chances["changed"]).abs().max()
lead = (report["chosen"] - report["doubtful"]).groupby(report["cohort"]).sum().round(3)
chapter.answer(
    f"In {report['cohort'].nunique()} real cohorts where a test clearly helps, testing the "
    f"{SOME:.0%} whose decision is likeliest to change gave {share:.0%} of the gain from testing "
    f"everyone, which {'meets' if share >= 0.9 else 'falls short of'} the aim of 90%. Testing the "
    f"most uncertain gave {kept(report, 'doubtful'):.0%}; it did worse in {(lead > 0).sum()} of the "
    f"cohorts and better in {(lead < 0).sum()}.",
    chapter.finding(
        "So the model's stated chance of a change is no better than plain uncertainty at choosing "
        "whom to test. But it also says which test to order, and how likely that is to matter.",
        share <= kept(report, "doubtful") + 0.03,
    ),
    "We also split the cases by the tests that everyone had at the start. The share of the gain "
    f"was {kept(strong, 'chosen'):.0%} where they gave a balanced accuracy of 70% or more, and "
    f"{kept(weak, 'chosen'):.0%} where they gave less.",
    f"Pooled, the stated chances were within {100 * miss:.1f} points of how often decisions "
    f"changed. With shuffled labels, a test seemed to help in {(shuffled['low'] > 0).sum()} of "
    f"{len(shuffled)} cases.",
    " ".join([*(f"This build used {study.name}." for study in studies), result.finding]),
)
