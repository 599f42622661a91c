# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Against ordinary classifiers
#
# **On real data with modalities missing, does anything beat a well-tuned ordinary classifier?**

# %% [markdown]
# ## The methods
#
# Most people who have a table with gaps do something simple. They fill each gap with the column's mean,
# and tune a classifier from scikit-learn. A method that was made for incomplete data has to beat that to
# be worth learning. Our four **ordinary classifiers** work in this way: logistic regression, an
# {term}`SVM` with a curved (RBF) boundary, a random forest and gradient boosting. **IMLS** and **hLRR** are
# the papers' methods.
#
# **Fusion** is `FusionClassifier`, this library's default. No one kind of classifier suits every cohort,
# so it fits four, which we call *learners*:
#
# | Learner | What it is good at |
# |---|---|
# | Ridge regression, with a {term}`penalty` for each modality | Many features that each say a little |
# | Elastic net, a close relative of the {term}`lasso` | A few features that say a lot |
# | A forest of randomised trees | Curved effects, and features that act together |
# | Boosted trees, which mostly try the features that pass a screening | A few thresholds among thousands of features |
#
# Each learner is fitted once to all modalities together, and once to each modality alone. Write $x$ for a subject's features, $x_m$ for those of modality $m$, $f_k$ for
# the score of learner $k$ on everything, and $g_{km}$ for its score on modality $m$. A subject who has the
# set of modalities $P$ gets the log odds
#
# $$
# \begin{aligned}
# b &+ \sum_k u_{Pk} \, f_k(x) \\
#   &+ \sum_k v_{Pk} \sum_{m \in P} g_{km}(x_m).
# \end{aligned}
# $$
#
# Here $b$ reflects how common the disease was in training, and the weights $u, v \ge 0$ say how far to
# trust each learner. They are fitted to scores of subjects whom the learners had not seen, so a learner
# earns nothing by memorising. In a small cohort, or with a rare class, they stay near fixed starting
# values.
#
# Fusion is built not to learn from *which* modalities are missing, because that often tells only the
# {term}`site`. Nothing stops the ordinary classifiers from doing so.
#
# ## The experiment

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each cohort's first
methods = ["Fusion", "IMLS", "hLRR", "Logistic", "RBF SVM", "Forest", "Boosting"]
added = []
seed = 0
shares = [0.0, 0.5]  # of the subjects, who lose each modality but the first
profile = "quick"
out = "build"

# %% [markdown]
# We make the gaps ourselves, so that we can choose how many there are. Each modality but the first is
# removed from a random share of the subjects who have it, in training and test {term}`folds <fold>` alike.
# Every method then faces the same folds, and is tuned on the training subjects only. Simulated cohorts are
# left to the [map of worlds](worlds.ipynb).

# %% tags=["experiment"]
from mlslib.cohort import impose_gaps
from mlslib.evaluation import Experiment
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
real = [each for each in chapter.cohorts if not each.simulated]
cases = [
    (impose_gaps(t, share), share)
    for each in real
    for t in chapter.by_task([each], None, task)[:1]
    for share in (shares if len(t.modalities) > 1 else [0.0])
]


one_repeat = chapter.profile.outer
removed = {
    Experiment(t, chapter.methods(methods, t.modalities), chapter.profile, seed, one_repeat): share
    for t, share in cases
}
experiments = chapter.plan("ordinary.missing_shares", removed)

# %%
import pandas as pd

from mlslib.evaluation import tables
from mlslib.plotting import comparison_figure

results = {
    f"{r.cohort.name}, {removed[r.experiment]:.0%} removed": r for r in chapter.run(experiments)
}
chapter.figure(
    "ordinary-build",
    [comparison_figure(r, metrics=("AUC", "BAC"), title=case) for case, r in results.items()],
    "AUC and balanced accuracy (BAC): the mean over folds and its 95% interval.",
)
leads = {case: tables.leads(r, "Fusion", "AUC")["text"] for case, r in results.items()}
chapter.table(
    "ordinary-build",
    pd.DataFrame(leads).rename_axis("Fusion minus"),
    "Leads in AUC points, with 95% intervals; * marks p < 0.05 after Holm's correction.",
)
chapter.table("ordinary-grids", tables.grid_table(list(results.values())), "The grids", folded=True)

# %% [markdown]
# (ordinary-stored)=
# ## On more cohorts: stored results
#
# One cohort settles little, because its intervals are wider than the differences between good methods.
# So `long_runs/ordinary.py` ran the cells above on more cohorts, with four shares. **The rest of this page
# reads its results, and was not computed in this build.** That run adds three rivals:
#
# - **Sparse logistic** is logistic regression with a tuned lasso penalty.
# - **Average** is the mean score of that and the four ordinary classifiers, after each score is divided by
#   its spread. It shows whether Fusion does more than any mixture would.
# - **CatBoost** is a widely used boosting library, at its default settings. It takes minutes on a wide
#   table, so it ran on the held-out cohorts only.
#
# Open dementia cohorts are few, so most of these are other public tables, not all of them medical. We split
# them into modalities by the kind of measurement, and `long_runs/public_tables.py` gives each one's source.
#
# The cohorts have two roles. We looked at the *development* cohorts while we designed Fusion, so they
# flatter it, as training subjects flatter a classifier. The *held-out* cohorts were chosen by their
# descriptions, and scored once, after the design was fixed. They are of the kinds that Fusion found hard: four are
# omics tables with a single modality, and five are small cohorts in which one class is uncommon.

# %%
stored = chapter.stored("ordinary")
sizes = stored.drop_duplicates("cohort").set_index("cohort")[
    ["role", "subjects", "positive", "features"]
]
chapter.table(
    "ordinary-cohorts",
    sizes.rename(columns=str.capitalize).rename_axis("Cohort"),
    "The cohorts, with the features in each modality",
    folded=True,
)
auc = stored.pivot(index=["role", "cohort", "share"], columns="method", values="AUC")
sets = {"Held-out": auc.loc["held-out"], "All": auc.droplevel("role").dropna(axis=1)}

# %% [markdown]
# ### Who is ahead?
#
# We average each method's {term}`AUC` over the shares, and subtract it from Fusion's. That gives one lead
# for each cohort. The interval treats these leads as a sample, so it says how much the mean could change on
# other cohorts of the same kind. A {term}`point` is 0.01 of AUC.

# %%
from mlslib.evaluation.statistics import corrected_mean
from mlslib.plotting import colour, panel
from mlslib.plotting.style import label_rows


def leads_over(table):
    """Fusion's mean lead over each rival, from the closest rival to the furthest."""
    means = table.groupby("cohort").mean()
    rivals = means.drop(columns="Fusion").mean().sort_values(ascending=False).index
    return {rival: corrected_mean(means["Fusion"] - means[rival], 0.0) for rival in rivals}


def draw_leads(name):
    count = sets[name].index.get_level_values("cohort").nunique()
    figure, ax = panel(f"{name} cohorts ({count})", "real data · stored results", height=2.4)
    for row, (rival, lead) in enumerate(ahead[name].items()):
        ax.plot([100 * lead.low, 100 * lead.high], [row, row], c=colour(rival))
        ax.plot(100 * lead.estimate, row, "o", c=colour(rival))
    label_rows(ax, ahead[name])
    ax.axvline(0, c="black", lw=0.8)
    ax.set_xlabel("Fusion's lead (AUC points)")
    return figure


ahead = {name: leads_over(table) for name, table in sets.items()}
chapter.figure(
    "ordinary-ahead",
    map(draw_leads, sets),
    "Fusion's mean lead over each rival, with a 95% interval. Right of the line, Fusion is better.",
)

# %% [markdown]
# Three goals were set before the held-out cohorts were chosen. Fusion should lead the best single rival by
# 2 points, and the average by 1. And on no cohort, at no share, should any method be more than 3 points
# ahead of it. A goal counts as met on its estimate, whatever the interval.

# %%
best_single = {name: next(r for r in found if r != "Average") for name, found in ahead.items()}
behind = {name: table.max(axis=1) - table["Fusion"] for name, table in sets.items()}


def goals(name):
    single, average = ahead[name][best_single[name]], ahead[name]["Average"]
    worst, word = behind[name].max(), {True: "Met", False: "Missed"}
    return {
        "2 above any single rival": f"{word[single.estimate >= 0.02]}: {100 * single.estimate:+.1f}",
        "1 above the average": f"{word[average.estimate >= 0.01]}: {100 * average.estimate:+.1f}",
        "Never 3 behind": f"{word[worst <= 0.03]}: {100 * worst:.1f}",
    }


judged = pd.DataFrame({name: goals(name) for name in sets}).replace("-", "−", regex=True)
chapter.table("ordinary-goals", judged.rename_axis("Goal"), "The goals, in AUC points.")

# %% [markdown]
# A mean over so few cohorts can rest on one of them, so we look again without Fusion's best cohort.

# %%
means = sets["Held-out"].groupby("cohort").mean()
kindest = (means["Fusion"] - means["Average"]).idxmax()
without = leads_over(sets["Held-out"].drop(kindest))
rival = best_single["Held-out"]
chapter.say(
    f"Without {kindest}, the held-out lead is {without[rival].points()} points over {rival}, and "
    f"{without['Average'].points()} over the average."
)

# %% [markdown]
# ### As modalities go missing
#
# A method for incomplete data should lose less than the others as the gaps grow. The curves average over
# the cohorts that have more than one modality. Some cohorts are easy for every method and others are hard,
# which says nothing about who is better. So each band comes from a method's distance to the mean of all
# methods on the same cohort.

# %%
ORDINARY = ("Logistic", "RBF SVM", "Forest", "Boosting")
LINES = {
    "Fusion": "-D",
    "Average": "-.",
    "IMLS": "--",
    "hLRR": ":",
    "Forest": "-.",
    "Boosting": "--",
}
with_gaps = sets["All"].groupby("cohort").filter(lambda rows: len(rows) > 1)
distance = with_gaps.sub(with_gaps.mean(axis=1), axis=0).groupby("share")
half = distance.agg(lambda values: corrected_mean(values, 0.0).high - values.mean())


def draw_curves(title, mean, low, high, **size):
    """A curve for each column of ``mean``, and a band for each column of ``low``."""
    figure, ax = panel(title, "real data · gaps imposed · stored results", **size)
    x = 100 * mean.index
    for method, values in mean.items():
        ax.plot(x, 100 * values, LINES.get(method, "-"), c=colour(method), label=method)
    for method in low:
        ax.fill_between(x, 100 * low[method], 100 * high[method], fc=colour(method), alpha=0.14)
    ax.set(xticks=x, xlabel="Modalities removed (%)", ylabel="AUC (%)")
    ax.grid(axis="y")
    return figure


figures = []
for title, rivals in {
    "Against ordinary classifiers": ORDINARY,
    "Against IMLS, hLRR and the average": ("IMLS", "hLRR", "Average"),
}.items():
    mean = with_gaps[["Fusion", *rivals]].groupby("share").mean()
    figures.append(draw_curves(title, mean, mean - half[mean.columns], mean + half, height=3))
    figures[-1].legend(loc="outside lower center", ncols=3)
limits = [limit for figure in figures for limit in figure.axes[0].get_ylim()]
for figure in figures:
    figure.axes[0].set_ylim(min(limits), max(limits))
chapter.figure("ordinary-mean", figures, "Mean AUC as modalities go missing, with 95% bands.")

# %% [markdown]
# ### Each cohort
#
# Here the band is the interval of Fusion's own AUC, and the other curves mostly lie inside it. Read the
# table with the same care: the best of several rivals, picked afterwards, owes part of its score to luck.

# %%
from mlslib.evaluation.statistics import Effect


def draw_cohort(name):
    own = stored[stored["cohort"] == name].pivot(index="share", columns="method")
    curves = own["AUC"][["Fusion", *ORDINARY, "IMLS", "hLRR", "Average"]]
    band = own["low"][["Fusion"]], own["high"]
    return draw_curves(name, curves, *band, height=1.9, width=2.45)


chapter.figure(
    "ordinary-cohorts",
    map(draw_cohort, with_gaps.index.unique("cohort")),
    "AUC on each cohort with several modalities, in the colours above, with Fusion's 95% band.",
)
others = stored[stored["method"] != "Fusion"]
best = others.loc[others.groupby(["cohort", "share"])["AUC"].idxmax()]
best["Fusion's lead"] = [
    Effect(r.lead, r.lead_low, r.lead_high, 1).points() for r in best.itertuples()
]
best = best.assign(Removed=best["share"].map("{:.0%}".format), Best=best["method"])
chapter.table(
    "ordinary-leads",
    best.set_index("cohort").rename_axis("Cohort")[["Removed", "Best", "Fusion's lead"]],
    "Fusion's lead in AUC points over the best other method, by the share removed",
    folded=True,
)


# %% tags=["answer"]
def summary(name):
    rival, count = best_single[name], behind[name].index.get_level_values("cohort").nunique()
    return count, (
        f"{ahead[name][rival].points()} points against the best single rival, {rival}, and "
        f"{ahead[name]['Average'].points()} against the average of five ordinary classifiers"
    )


(n_new, on_new), (n_all, on_all) = summary("Held-out"), summary("All")
verdict = (
    "Yes: use Fusion." if ahead["Held-out"][best_single["Held-out"]].low > 0 else "Not clearly."
)
chapter.answer(
    f"{verdict} On {n_new} real cohorts that played no part in its design, Fusion's lead in AUC is "
    f"{on_new}. At its worst there, it is {100 * behind['Held-out'].max():.1f} points behind the "
    "best method.",
    f"On all {n_all} cohorts, which include those that it was designed on, the lead is {on_all}.",
)
