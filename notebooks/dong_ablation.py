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
# **Which part of hLRR earns its accuracy, and does the whole beat a linear SVM?**
#
# The paper has no such experiment. It credits the low-rank term with removing noise, and the hypergraph
# with capturing relations among subjects.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation import hlrr_probes as probes
from mlslib.evaluation import prose, tables
from mlslib.plotting import comparison as figures
from mlslib.publish.chapter import Chapter
from mlslib.report import hlrr_figures
from mlslib.report import hlrr_findings as findings

chapter = Chapter(cohort, profile, out)
versus = chapter.results(hlrr.against_svm)
parts = chapter.results(hlrr.ablation, quiet=True)
readings = chapter.results(hlrr.readings, quiet=True)
noisy = chapter.results(hlrr.corrupted, quiet=True)
chapter.note(*prose.caveats(parts + readings + noisy))
chapter.answer(
    findings.change(versus, "Using hLRR instead of a linear SVM", hlrr.FULL, hlrr.SVM),
    *findings.removals(parts),
    findings.change(
        noisy, "With gross errors planted in the data, removing the representation", hlrr.RAW
    ),
)
folds = f"The mean over the first repeat's {chapter.profile.outer} folds, and its 95% interval."
metrics = ("BAC", "AUC")

# %% [markdown]
# ## Against a linear SVM
#
# The SVM sees all the features side by side, with the training mean for anything missing. It is *Zero* in
# the paper's tables. Both methods are tuned on the same inner folds and tested on the same outer ones.

# %%
chapter.say(findings.against_svm(versus))
chapter.table(
    "dong-against-svm",
    tables.means_table(versus).T.rename_axis("Task"),
    "Mean accuracy / AUC, in percent.",
)

# %% [markdown]
# ## Removing one part at a time
#
# - **No hypergraph** sets $\beta = 0$.
# - **No low-rank term** drops $\|Z\|_*$.
# - **No representation** gives each group's SVM the features themselves, and keeps the groups and the vote.
#
# Each variant is tuned afresh; without the hypergraph the useful $\gamma$ is lower, and so is its grid.
# A dot to the left of zero means that the part was helping.

# %%
chapter.figure(
    "dong-ablation",
    [figures.differences(r, findings.REMOVALS, metrics) for r in parts],
    f"Each variant minus the whole method, in balanced accuracy and AUC. {folds}",
)
chapter.table(
    "dong-ablation", tables.means_table(parts), "Mean accuracy / AUC, in percent", folded=True
)

# %% [markdown]
# ## Is our reading of the paper to blame?
#
# Three choices of ours could hold hLRR back, so each is tried the other way.
#
# - **Transductive.** We score a new subject alone, which is *inductive*. Here the test subjects join the
#   training subjects, without labels, before $Z$ is learned. That may be what the paper did, but a patient's
#   score then depends on who else is tested.
# - **SVMs on $XZ$.** We take "the new representation" to be $Z$, which has one feature for each training
#   subject. Here it is the denoised data instead.
# - **Both balanced.** With unequal classes, a strongly regularised SVM predicts the larger class, so tuning
#   on balanced accuracy favours high costs. Here both hLRR and the linear SVM weight the classes equally.

# %%
chapter.figure(
    "dong-readings",
    [figures.differences(r, findings.READINGS, metrics) for r in readings],
    f"Each reading of hLRR minus the linear SVM. {folds}",
)
chapter.say(
    findings.change(readings, "Against our reading, transductive scoring", hlrr.TRANSDUCTIVE),
    findings.change(readings, "Classifying XZ", hlrr.DENOISED),
    findings.change(readings, "Balancing hLRR's classes", hlrr.BALANCED),
    findings.change(readings, "Balancing the linear SVM's", hlrr.BALANCED_SVM, hlrr.SVM),
    *map(findings.blame, readings),
)
chapter.table(
    "dong-readings", tables.means_table(readings), "Mean accuracy / AUC, in percent", folded=True
)

# %% [markdown]
# ## Does it remove noise?
#
# Real noise is unknown, so we plant some. If the claim holds, $E$ should be large in the corrupted cells,
# and $XZ$ should be nearer to the original data than the corrupted $X$ is. Doing nothing leaves all of the
# squared error. Sparse, gross errors are the kind that $\|E\|_1$ is designed for, so this test favours the method.

# %%
samples = [probes.sample(source, 250) for source in chapter.cohorts]
cleaned = [(sample, table) for sample in samples if not (table := probes.denoising(sample)).empty]
planted = f"{hlrr.CORRUPTED_SHARE:.0%} of the cells are moved up or down by {hlrr.CORRUPTION_SIZE:g} standard deviations."
chapter.figure(
    "dong-denoising",
    [hlrr_figures.denoising_figure(*item) for item in cleaned],
    f"{planted} A cell is found if it is among the equally many with the largest correction. Lines are means over several draws of those cells, and bands span the draws.",
)
chapter.say(*(findings.denoising(*item) for item in cleaned))

# %% [markdown]
# Cleaner data matter if they classify better. Below, every modality of each cohort's first task is corrupted
# in the same way, in training and test subjects alike.

# %%
chapter.figure(
    "dong-corrupted",
    [
        figures.comparison(r, metrics=metrics, title=f"{r.task.name}, with planted errors")
        for r in noisy
    ],
    f"{planted} {folds}",
)
chapter.say(
    prose.lead(
        "On corrupted data, the representation changes AUC",
        {prose.where(r): r.difference(hlrr.FULL, hlrr.RAW, "AUC") for r in noisy},
    )
)
chapter.table(
    "dong-ablation-grids",
    tables.grid_table(parts + readings),
    "The grids, and how often an edge won",
    folded=True,
)
