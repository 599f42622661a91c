# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # This build against the reference
#
# **Did this build get the same numbers as ours?**

# %% [markdown]
# ## What moved
#
# Every build compares each method's mean accuracy, balanced accuracy and AUC, in every experiment, with
# the stored results for the same profile and data. `mlslib reproduce --check` fails on drift, or if a verdict changes.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
added = []
profile = "quick"
out = "build"

# %% tags=["summary"]
import pandas as pd

from mlslib.publish import summary as limits
from mlslib.publish.reproduce import Build

build = Build(cohort, profile, out, added)
chapter, summary = build.setting, build.summary()
reference = summary.reference()
chapter.say(
    "Another processor rounds differently, which can tip the choice between two nearly tied "
    f"settings. So a result has drifted only if it moves by more than {100 * limits.TOLERANCE:g} "
    f"points and by more than {limits.TOLERANCE_IN_SUBJECTS} test subjects, if the results of one "
    f"experiment move by more than {100 * limits.MEAN_TOLERANCE:g} points on average, or if it "
    "appears, vanishes or starts to fail."
)

# %%
if reference:
    drift = summary.drift(reference)
    moved = drift[drift["moved"] > 1e-4]  # the stored numbers are rounded
    table = moved.set_index("method")[["cohort", "design", "task"]].assign(
        move=100 * moved["moved"].values
    )
    table = table.rename(columns={"design": "experiment"}).rename(columns=str.capitalize)
    chapter.table("drift", table.rename_axis("Method").head(15), "The largest moves, in points.")
    changed = summary.changed_verdicts(reference)
    chapter.table("drift-verdicts", changed.set_index("claim"), "Verdicts that changed.")

# %% [markdown]
# ## Versions, seeds, data and hardware
#
# Each fold is fitted on one thread from fixed seeds, so the number of cores changes no score beyond
# its last digits.

# %%
from mlslib.evaluation.prose import join

builds = {"This build": summary} | ({"Reference": reference} if reference else {})
made = {
    name: {
        **own.environment["versions"],
        "commit": own.environment.get("commit") or "not built from a clone",
        "date": own.environment.get("date"),
        "hardware": own.environment["hardware"],
        "folds": "{outer} × {repeats}, {inner} inner".format(**own.environment["profile"]),
        "seed": join(own.environment["seeds"]),
        **{f"data: {name}": found for name, found in own.environment["data"].items()},
    }
    for name, own in builds.items()
}
chapter.table(
    "environment",
    pd.DataFrame(made).rename_axis("Item"),
    "The data hashes cover features and labels.",
)

# %% [markdown]
# ## Run times

# %%
seconds = {
    name: own.metrics.groupby("design")["seconds"].sum().round() for name, own in builds.items()
}
chapter.table(
    "run-times",
    pd.DataFrame(seconds).rename_axis("Experiment"),
    "Seconds of fitting, summed over folds, when each result was first computed. Experiments that "
    "share a fit each count it.",
    folded=True,
)

# %% tags=["answer"]
if not reference:
    chapter.answer(
        "No reference is stored for these data and this profile, so nothing is compared."
    )
elif limits.has_drifted(drift):
    cause = (
        f"{drift['drifted'].sum()} moved beyond the tolerance"
        if drift["drifted"].any()
        else "those of one experiment moved too far on average"
    )
    chapter.answer(
        f"No. Of {len(drift):,} results, {len(moved):,} differ from the reference, and {cause}."
    )
elif len(changed):
    chapter.answer(
        f"Not quite. The numbers agree within the tolerance, but {len(changed)} of the verdicts changed."
    )
else:
    chapter.answer(
        f"Yes. Of {len(drift):,} results, {len(drift) - len(moved):,} equal the reference, and none moved beyond the tolerance."
    )
