# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Taking hLRR apart
#
# **Which part of hLRR earns its accuracy, and does it withstand noise?**

# %% [markdown]
# An *ablation* removes one part of a method, to see what that part was worth. The paper credits the [low-rank term](dong_method.ipynb) with removing noise, and the hypergraph with capturing relations among subjects. It has
# no experiment on either, so these are ours.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs NC", or None for each of Dong's tasks
added = []
seed = 0
missing = 0.5  # the share who lose each modality but the first, in a cohort without gaps
corrupted = 0.05  # the share of cells that get a gross error
profile = "quick"
out = "build"

# %% [markdown]
# ## Removing one part at a time
#
# Removing a part changes which settings are best, so every variant is tuned afresh. To save time they use one repeat of the folds, and a smaller grid where the profile has one.
#
# - **No hypergraph** sets $\beta = 0$. The hypergraph also keeps the weights small, and without it a lower $\gamma$ works best, so this variant searches lower values.
# - **No low-rank term** drops the nuclear norm $\|Z\|_*$ from the objective.
# - **No representation** gives each group's SVM the features themselves. Only the groups and the vote are left.

# %% tags=["experiment"]
from mlslib import HLRR
from mlslib.cohort import impose_errors
from mlslib.evaluation import Experiment, build, with_gaps
from mlslib.evaluation.methods import with_svm
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
tasks = chapter.by_task([with_gaps(each, missing) for each in chapter.cohorts], "dong", task)
smaller = chapter.profile.pick("quick", "quick", "standard")


def hlrr(t, **changes):
    return build("hLRR", t.modalities, smaller)["hLRR"].set_params(**changes)


def one_repeat(t, estimators):
    return Experiment(t, estimators, chapter.profile, seed, n_folds=chapter.profile.outer)


def removals(t):
    return {
        "hLRR": hlrr(t),
        "hLRR (no hypergraph)": hlrr(t, betas=(0.0,), gammas=(1.0, 1.5, 2.25)),
        "hLRR (no low-rank term)": hlrr(t, low_rank=False),
        "hLRR (no representation)": with_svm(HLRR(t.modalities, features="raw")),
    }


parts = chapter.plan("hlrr.ablation", [one_repeat(t, removals(t)) for t in tasks])

# %%
from mlslib.evaluation import tables
from mlslib.plotting import comparison_figure, differences_figure

means = tables.means_table(chapter.run(parts))
on_parts = chapter.evidence("hlrr.ablation")
worth = {
    part: ("hLRR", f"hLRR (no {part})")
    for part in ("hypergraph", "low-rank term", "representation")
}
chapter.figure(
    "dong-ablation",
    [differences_figure(s, worth) for source in on_parts for s in source.overall],
    "The whole method minus the method without each part, with 95% intervals. To the right of "
    "zero, the part helps. The grey band is ±1 point.",
)
chapter.table("dong-ablation", means, "Mean accuracy and AUC (%) in this build", folded=True)

# %% [markdown]
# ## Is our reading of the paper to blame?
#
# Two choices of ours could hold hLRR back, so each is tried the other way. The yardstick is *Zero*, a linear SVM on all the features
# side by side, with the training mean for anything missing.
#
# - **Transductive.** We score a new subject alone, which is *inductive*. Here the test subjects join the
#   training subjects, without labels, before $Z$ is learned. That may be what the paper did, but a patient's
#   score then depends on who else is tested.
# - **SVMs on $XZ$.** We take "the new representation" to be $Z$, which has one feature for each training
#   subject. Here it is the denoised data instead.

# %% tags=["experiment"]
from mlslib.models.hlrr.transductive import TransductiveHLRR


def other_readings(t):
    return {
        "hLRR": hlrr(t),
        "hLRR (transductive)": TransductiveHLRR(**hlrr(t).get_params()),
        "hLRR (SVMs on XZ)": hlrr(t, features="denoised"),
        **build("Zero", t.modalities),
    }


readings = chapter.plan("hlrr.readings", [one_repeat(t, other_readings(t)) for t in tasks])

# %%
over_svm = {
    "inductive (ours)": ("hLRR", "Zero"),
    "transductive": ("hLRR (transductive)", "Zero"),
    "SVMs on XZ": ("hLRR (SVMs on XZ)", "Zero"),
}
chapter.figure(
    "dong-readings",
    [differences_figure(result, over_svm) for result in chapter.run(readings)],
    "Each reading of hLRR minus the linear SVM, on the same folds, with 95% intervals. The grey "
    "band is ±1 point.",
)

# %% [markdown]
# ## Does it remove noise?
#
# In real data we do not know which values are wrong, so we spoil some ourselves: a share of the cells move up or down by five standard deviations. A few large errors are just the
# kind that hLRR's error term is designed for, so this test favours the method.
#
# If it works, the matrix of errors $E$ should be large in the spoilt cells,
# and subtracting it should bring the data nearer to the original. The simplest rival is *clipping*, which pulls any value beyond two standard deviations back to that limit.

# %%
import numpy as np
import pandas as pd

from mlslib.models.hlrr.one_group import one_group
from mlslib.solvers import solve_hlrr


def denoising(first, draw):
    """For each γ, and for clipping: the share of errors found, and of their square that is left."""
    clean, noisy = first.X, impose_errors(first, corrupted, seed=draw).X
    errors = ((noisy - clean) / noisy.std(ddof=0)).fillna(0).to_numpy().T
    group = one_group(noisy)
    values = group.length * group.X
    remedies = {np.nan: (values - values.clip(-2, 2), abs(values))}
    for gamma in (0.5, 1, 2, 4, 8, 16, 32):
        solution = solve_hlrr(group.X, group.laplacian, 0.1, 10, gamma / group.length, tol=0.03)
        remedies[gamma] = group.length * solution.E, abs(solution.E)
    for gamma, (removed, suspicion) in remedies.items() if errors.any() else ():
        suspects = np.argsort(-suspicion, axis=None)[: np.count_nonzero(errors)]
        left = ((errors - removed) ** 2).sum() / (errors**2).sum()
        yield {"gamma": gamma, "found": (errors.ravel()[suspects] != 0).mean(), "left": left}


firsts = [each.select(list(each.modalities)[:1]) for each in chapter.cohorts]
samples = [f.take(np.random.default_rng(seed).permutation(len(f))[:250]) for f in firsts]
cleaned = {s: pd.DataFrame(row for k in range(3) for row in denoising(s, k)) for s in samples}

# %%
from mlslib.plotting import panel
from mlslib.plotting.style import BLUE, VERMILION, log_ticks


def draw(sample, table):
    figure, axes = panel(f"Gross errors in {sample.pair[0]}", sample, height=2.4, ncols=2)
    labels = {"found": "Errors found (share)", "left": "Squared error left (share)"}
    for ax, (measure, label) in zip(axes, labels.items(), strict=True):
        spread = table.groupby("gamma")[measure].agg(["mean", "min", "max"])
        ax.semilogx(spread["mean"], "o-", color=VERMILION, markersize=3.5, label="hLRR")
        ax.fill_between(spread.index, spread["min"], spread["max"], fc=VERMILION, alpha=0.2)
        ax.axhline(table[measure][table["gamma"].isna()].mean(), c=BLUE, ls="--", label="clipping")
        ax.set(xlabel="γ", ylabel=label)
        log_ticks(ax.xaxis)
    axes[1].set_ylim(bottom=0)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


chapter.figure(
    "dong-denoising",
    [draw(sample, table) for sample, table in cleaned.items() if len(table)],
    "Each method names as many suspect cells as we spoilt. The left plot shows the share that it "
    "gets right, and the right plot how much of the error remains after its correction. Lines are "
    "means over three choices of the spoilt cells, and bands span them. The default γ is 4.",
)

# %% [markdown]
# Cleaner data matter if they classify better. So every modality is corrupted in the same way, in training and test subjects alike.
# *Clip* is the linear SVM after clipping outliers. It is not among the paper's rivals, but it is what most analysts would try first.

# %% tags=["experiment"]


def under_noise(t):
    kept = ("hLRR", "hLRR (no representation)")
    return {name: removals(t)[name] for name in kept} | chapter.methods(
        ["Zero", "Clip"], t.modalities
    )


noisy = chapter.plan(
    "hlrr.corrupted", [one_repeat(impose_errors(t, corrupted), under_noise(t)) for t in tasks]
)

# %%
chapter.figure(
    "dong-corrupted",
    [comparison_figure(r, title=f"{r.title}, with planted errors") for r in chapter.run(noisy)],
    "Accuracy and AUC on corrupted data: the mean over folds and its 95% interval. The dotted "
    "line is the accuracy of always naming the larger class.",
)
grids = tables.grid_table(chapter.run(parts + readings))
chapter.table("dong-ablation-grids", grids, "The grids", folded=True)

# %% [markdown]
# (dong-ablation-claims)=
# ## The claims
#
# The paper offers the removal of noise and the hypergraph as the likely reasons for hLRR's lead. The [verdicts](claims.ipynb) rest on stored results of the experiments above, unless you have edited them or brought your own cohort.

# %%
from mlslib.evaluation.claims import Claim, beats

on_noise = chapter.evidence("hlrr.corrupted")
chapter.figure(
    "dong-corrupted-evidence",
    [differences_figure(s, "hLRR") for source in on_noise for s in source.overall],
    "hLRR minus each method on corrupted data, with 95% intervals. The grey band is ±1 point.",
)
chapter.judge(
    "dong-ablation-claims",
    on_noise,
    Claim(
        "D16",
        "4.3",
        "hLRR's representation protects it from noise.",
        beats("hLRR", ["hLRR (no representation)", "Zero"]),
    ),
)
chapter.judge(
    "dong-ablation-claims",
    on_parts,
    Claim("D17", "4.3", "The hypergraph improves hLRR.", beats("hLRR", ["hLRR (no hypergraph)"])),
)

# %% tags=["answer"]
from mlslib.evaluation.answers import what_changes

chapter.answer(
    *(what_changes(on_parts, f"The {part}", *pair) for part, pair in worth.items()),
    what_changes(on_noise, "Under gross errors, hLRR in place of a linear SVM", "hLRR", "Zero"),
    what_changes(on_noise, "With those errors, hLRR in place of clipping", "hLRR", "Clip"),
)
