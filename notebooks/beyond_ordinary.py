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
# **Fusion** is `FusionClassifier`, this library's default. It fits four learners to all modalities
# together, and to each alone: ridge regression with a penalty for each modality, a lasso, a forest and
# boosted trees. With $f_k$ for learner $k$ on everything and $g_{km}$ for it on modality $m$, a subject who
# has the modalities $P$ gets the log odds
#
# $$
# \begin{aligned}
# b &+ \sum_k u_{Pk} \, f_k(x) \\
#   &+ \sum_k v_{Pk} \sum_{m \in P} g_{km}(x_m).
# \end{aligned}
# $$
#
# The weights $u, v \ge 0$ are fitted to out-of-fold scores, and shrunk towards equal. Fusion is built not
# to learn from which modalities are missing, because that often tells only the site.
#
# **IMLS** and **hLRR** are the papers' methods. The **ordinary classifiers** are scikit-learn's logistic
# regression, RBF SVM, random forest and gradient boosting, on standardised features with gaps filled by the
# training mean. Nothing stops these from learning from gaps.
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
# Each modality but the first is removed from a random share of the subjects who have it, in training and
# test folds alike. Simulated cohorts are left to the [map of worlds](worlds.ipynb).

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
# **The rest of this page was not computed in this build.** `long_runs/ordinary.py` ran the cells above on more cohorts, with four shares.
#
# Open dementia cohorts are few, so most of these are other public tables, not all of them medical, split
# into modalities by the kind of measurement. `long_runs/public_tables.py` gives each one's source and split.
# Fusion was designed on the *development* cohorts, which therefore flatter it. The *held-out* cohorts were
# named beforehand, and first run when the design was fixed.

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
auc = auc[stored["method"].unique()]
by_role = {role: auc.loc[role] for role in ("development", "held-out")}

# %%
from mlslib.plotting import colour, panel

LINES = {"Fusion": "-D", "IMLS": "--", "hLRR": ":", "Forest": "-.", "Boosting": "--"}


def draw(title, table, **size):
    figure, ax = panel(title, "real data · gaps imposed · stored results", **size)
    for method, values in (100 * table.groupby("share").mean()).items():
        ax.plot(100 * values.index, values, LINES.get(method, "-"), c=colour(method), label=method)
    ax.set(xticks=100 * values.index, xlabel="Modalities removed (%)", ylabel="AUC (%)")
    ax.grid(axis="y")
    return figure


means = [draw(f"The {role} cohorts", table, height=3) for role, table in by_role.items()]
for figure in means:
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1)
chapter.figure("ordinary-mean", means, "Mean AUC as modalities go missing.")

# %% [markdown]
# Three goals were set before Fusion was designed. A goal counts as met on its estimate. The interval takes the cohort as its unit, and
# says how far other cohorts could differ.

# %%
from mlslib.evaluation.statistics import corrected_mean


def standing(table):
    rival = table[["Logistic", "RBF SVM", "Forest", "Boosting"]].mean(skipna=False).idxmax()
    lead = corrected_mean((table["Fusion"] - table[rival]).groupby("cohort").mean(), 0.0)
    ranks = table.rank(axis=1, ascending=False).mean()
    return rival, lead, ranks, table.max(axis=1) - table["Fusion"]


def goals(table):
    rival, lead, ranks, behind = standing(table)
    second, word = ranks.drop("Fusion"), {True: "Met", False: "Missed"}
    return {
        "1.5 points above the best ordinary classifier": f"{word[lead.estimate >= 0.015]}: {lead.points()} over {rival}",
        "First in mean rank": f"{word[ranks.idxmin() == 'Fusion']}: {ranks['Fusion']:.2f}, against {second.min():.2f} for {second.idxmin()}",
        "Nowhere more than 3 points behind the best": f"{word[behind.max() <= 0.03]}: {100 * behind.max():.1f} behind on {behind.idxmax()[0]}",
    }


everything = by_role | {"together": auc.droplevel("role")}
judged = pd.DataFrame({role.capitalize(): goals(table) for role, table in everything.items()})
chapter.table("ordinary-goals", judged.rename_axis("Goal"), "The goals, in AUC points.")

# %% [markdown]
# ### Each cohort
#
# One cohort settles little: its intervals are wide, and the best of several rivals, picked afterwards, owes
# part of its score to luck.

# %%
from mlslib.evaluation.statistics import Effect

chapter.figure(
    "ordinary-cohorts",
    (draw(name, own, height=1.9, width=2.45) for name, own in auc.groupby("cohort", sort=False)),
    "AUC on each cohort, in the colours above.",
)
others = stored[stored["method"] != "Fusion"]
best = others.loc[others.groupby(["cohort", "share"])["AUC"].idxmax()]
best["text"] = [
    f"{Effect(r.lead, r.lead_low, r.lead_high, 1).points()}, {r.method}" for r in best.itertuples()
]
chapter.table(
    "ordinary-leads",
    best.pivot(index="cohort", columns="share", values="text").rename(columns="{:.0%}".format),
    "Fusion's lead in AUC points over the best other method, by the share removed",
    folded=True,
)

# %% tags=["answer"]
rival, lead, ranks, behind = standing(by_role["held-out"])
verdict = "Yes: use Fusion." if lead.low > 0 else "Not clearly."
chapter.answer(
    f"{verdict} On {behind.index.get_level_values('cohort').nunique()} real cohorts that played no "
    f"part in its design, Fusion's AUC leads that of the best ordinary classifier, {rival}, by "
    f"{lead.points()} points. {ranks.idxmin()} is first in mean rank. At its worst, Fusion is "
    f"{100 * behind.max():.1f} points behind the best method."
)
