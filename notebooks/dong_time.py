# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Run time
#
# **How much slower is hLRR than the other methods, and where does its time go?**

# %% [markdown]
# The paper reports that hLRR is slower than six of its rivals, because of the time spent on hypergraphs. Those are statements about
# the authors' MATLAB programs. We can time only our own, so this page gives no verdict.
#
# ## The experiment

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each cohort's first
methods = ["Zero", "KNN-mean", "EM", "SVD", "iMSF-1", "iMSF-2", "ScoreComp"]
methods += ["DMKL", "CH-CNMF", "DSAE", "LR", "Attf", "hLRR"]
added = []
seed = 0
missing = 0.5  # the share who lose each modality but the first, in a cohort without gaps
profile = "quick"
out = "build"

# %% [markdown]
# In a `timed` experiment the build fits one method at a time, on one thread, with nothing else running. We report the median of three folds.

# %% tags=["experiment"]
from mlslib.evaluation import Experiment, with_gaps
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
first_tasks = [
    t
    for each in chapter.cohorts
    for t in chapter.by_task([with_gaps(each, missing)], "dong", task)[:1]
]
experiments = chapter.plan(
    "dong.timing",
    [
        Experiment(t, chapter.methods(methods, t.modalities), chapter.profile, seed, 3, timed=True)
        for t in first_tasks
    ],
)

# %% [markdown]
# (dong-table7)=
# ## Table 7: seconds for one outer fold
#
# *Tuning* is the search for the best settings on the inner folds, so it grows with the number of settings that are tried. *Fitting* is one fresh fit to the training subjects at the chosen settings. *Prediction* scores the fold's test subjects.

# %%
from math import prod

import pandas as pd

from mlslib.evaluation.prose import provenance


def times(result):
    table = pd.DataFrame(
        {name: result.seconds(name).median(skipna=False) for name in result.methods}
    ).T
    table.columns = ["Tuning (s)", "Fitting (s)", "Prediction (s)"]
    grids = [folds[0].grid.values() for folds in result.folds.values()]
    table.insert(0, "Settings", [prod(map(len, grid)) for grid in grids])
    return table.rename_axis("Method")


results = chapter.run(experiments)
for k, result in enumerate(results, 1):
    caption = f"{result.title}, {provenance(result.cohort, chapter.profile)}."
    chapter.table(f"dong-table7-{k}", times(result).round(3), caption)

# %% [markdown]
# ## hLRR by stage
#
# One fit builds each group's hypergraph, solves for its representation, and trains its SVM. In the stage called *coding*, it prepares to find the mixtures of new subjects.
# The [method chapter](dong_method.ipynb) describes these stages.

# %%
stages = {
    result: result.stage_seconds("hLRR").median()
    for result in results
    if "hLRR" in result.methods and "hLRR" not in result.failures()
}
shares = pd.DataFrame({result.label: own / own.sum() for result, own in stages.items()})
chapter.table(
    "dong-stages", shares.map("{:.0%}".format).rename_axis("Stage"), "The share of one fit's time."
)

# %% tags=["answer"]
fitting = {result: times(result)["Fitting (s)"] for result in stages}
chapter.answer(
    *(
        f"On {result.label}, one hLRR fit takes {own['hLRR']:.2f} s, against a median of "
        f"{own.drop('hLRR').median():.3f} s for the others. Its slowest stage is the "
        f"{shares[result.label].idxmax()}, with {shares[result.label].max():.0%} of the time."
        for result, own in fitting.items()
        if len(own) > 1
    )
)
