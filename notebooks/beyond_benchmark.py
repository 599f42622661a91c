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

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
import pandas as pd

from mlslib.evaluation import prose, tables
from mlslib.evaluation.benchmark import FUSION, missing_shares
from mlslib.publish.chapter import Chapter
from mlslib.report import benchmark

chapter = Chapter(cohort, profile, out)
stored = benchmark.stored()
results = chapter.results(missing_shares, quiet=True)
chapter.answer(
    *(benchmark.finding(role, stored[role]) for role in ("held-out", "development")),
    benchmark.live_finding(results),
)
chapter.note(*chapter.evidence.reasons([missing_shares]), *prose.caveats(results))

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
# Every method has the same outer and inner folds, and weighs the classes equally. AUC decides this
# comparison, so Fusion's rivals are tuned for AUC here, not for balanced accuracy as elsewhere in the book.
# That ignores their threshold, so the balanced accuracies below can understate them.
# Each modality but the first is removed from a random share of the subjects who have it, in training and
# test folds alike.
#
# (benchmark-build)=
# ## In this build

# %%
chapter.figure(
    "benchmark-build",
    map(benchmark.live_figure, results),
    "AUC and balanced accuracy (BAC): the mean over folds and its 95% interval.",
)
leads = {benchmark.case(r): tables.pairwise_table([r], FUSION, "AUC").iloc[:, 0] for r in results}
chapter.table(
    "benchmark-build",
    pd.DataFrame(leads),
    "Fusion minus each method in AUC points, with 95% intervals; * marks p < 0.05 after Holm's correction",
)
chapter.table(
    "benchmark-grids",
    tables.grid_table(results),
    "The grids, and how often an edge won",
    folded=True,
)

# %% [markdown]
# (benchmark-stored)=
# ## On more cohorts: stored results
#
# **The rest of this page was not computed in this build.** It shows `data/reference/benchmark.csv`, which
# `python benchmarks/fusion.py` writes.
#
# Open dementia cohorts are few, so most of these are other public tables, not all of them medical, split
# into modalities by the kind of measurement. `benchmarks/fusion_tables.py` gives each one's source and split.
# Fusion was designed on the *development* cohorts, which therefore flatter it. The *held-out* cohorts were
# named beforehand, and first run when the design was fixed.

# %%
chapter.table(
    "benchmark-cohorts",
    benchmark.cohorts_table(stored),
    "The cohorts, with the features in each modality",
    folded=True,
)
chapter.figure(
    "benchmark-mean",
    (benchmark.mean_figure(role, table) for role, table in stored.items()),
    "Stored results: AUC as modalities go missing. The band is the 95% interval, over cohorts, for the best ordinary classifier's distance from Fusion.",
)
chapter.table(
    "benchmark-methods",
    benchmark.methods_table(stored),
    "Stored results: means over cohorts and shares. AUC and BAC are in percent; rank 1 has the highest AUC.",
)

# %% [markdown]
# Three goals were set before Fusion was designed. A goal counts as met on its estimate; the interval says
# how far other cohorts could differ.

# %%
chapter.table(
    "benchmark-goals", benchmark.goals_table(stored), "Stored results: the goals, in AUC points"
)

# %% [markdown]
# ### Each cohort
#
# One cohort settles little: its intervals are wide, and the best of several rivals, picked afterwards, owes
# part of its score to luck.

# %%
for role, table in stored.items():
    chapter.figure(
        f"benchmark-{role}",
        benchmark.cohort_figures(table),
        f"Stored results for the {role} cohorts, in the colours above. The band is Fusion's 95% interval.",
    )
    chapter.table(
        f"benchmark-{role}",
        benchmark.leads_table(table),
        f"Stored results: Fusion's lead in AUC points over the best other method on each {role} cohort, by the share removed",
        folded=True,
    )
