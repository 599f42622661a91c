# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One modality or two
#
# **How much does the second modality add, and does CMLS still lead without it?**

# %% [markdown]
# A second scan costs money and time, so it should earn its place. Zhou tests that in two ways: on the subjects who have both scans, and on everybody.
#
# In the paper the *first* modality is MRI and the *second* is PET. In another cohort they are the two that are named as its `pair`.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each of Zhou's tasks
methods = ["ORI", "PCA", "Lasso", "DMF", "SAE", "CMLS"]
added = []
seed = 0
missing = 0.5  # the share who lose the second modality, in a cohort without gaps
profile = "quick"
out = "build"

# %% [markdown]
# An estimator uses only the columns that its `modalities` name. So one experiment can hold the same method
# on each modality alone and on both, all on the same folds. A name such as "CMLS (first)" means that method on the first modality alone.

# %% tags=["experiment"]
from mlslib.evaluation import Experiment, method_names, with_gaps
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
paired = chapter.having(lambda each: len(each.pair) == 2, "This experiment needs two modalities.")
ROLES = ("first", "second")


def alone(names, t, role):
    """The methods on one modality of a task, under names such as "PCA (first)"."""
    modality = t.pair[ROLES.index(role)]
    models = chapter.methods(names, {modality: t.modalities[modality]})
    return {f"{name} ({role})": model for name, model in models.items()}


# %% [markdown]
# (zhou-fig4)=
# ## Figure 4: each modality alone, on complete subjects
#
# These are the complete subjects and the folds of {ref}`Figure 3 <zhou-fig3>`, so the fits on both modalities
# are shared with that chapter. With one modality there is nothing to agree with, and CMLS is a linear SVM with an
# $\ell_1$ penalty, which sets many of its weights to zero.

# %% tags=["experiment"]
complete = chapter.by_task([each.select(each.pair).complete() for each in paired], "zhou", task)
single = chapter.plan(
    "zhou.single",
    [
        Experiment(
            t,
            alone(methods, t, "first")
            | alone(methods, t, "second")
            | chapter.methods(methods, t.modalities),
            chapter.profile,
            seed,
        )
        for t in complete
    ],
)

# %%
from mlslib.plotting import comparison_figure, differences_figure

chapter.figure(
    "zhou-fig4",
    [
        comparison_figure(
            result,
            [name for name in result.methods if name.endswith(f"({role})")],
            title=f"{result.title}: {modality}",
        )
        for result in chapter.run(single)
        for role, modality in zip(ROLES, result.cohort.pair, strict=True)
    ],
    "Accuracy and AUC from one modality: the mean over folds and its 95% interval. The dotted "
    "line is the accuracy of always naming the larger class.",
)

# %% [markdown]
# (zhou-fig6)=
# ## Figure 6: one modality or two, on all subjects
#
# Now every subject with the first modality takes part. The methods marked *first* use it alone, and the others
# also use the second modality where it exists. We add IMLS on the first modality, and Zero, so that the same
# method can be compared with and without the second.

# %% tags=["experiment"]
gapped = [with_gaps(each.select(each.pair), missing) for each in paired]
everyone = [
    t.take(t.availability[t.pair[0]].to_numpy()) for t in chapter.by_task(gapped, "zhou", task)
]
first_only = [name for name in method_names(methods) if name in ("ORI", "PCA", "Lasso", "SAE")]
partial = chapter.plan(
    "zhou.first_modality",
    [
        Experiment(
            t,
            alone([*first_only, "IMLS"], t, "first")
            | chapter.methods(["MSC", "IMLS", "Zero"], t.modalities),
            chapter.profile,
            seed,
        )
        for t in everyone
    ],
)

# %%
from mlslib.evaluation import tables

chapter.figure(
    "zhou-fig6",
    [comparison_figure(result) for result in chapter.run(partial)],
    "Accuracy and AUC on all subjects: the mean over folds and its 95% interval. The dotted line "
    "is the accuracy of always naming the larger class.",
)
grids = tables.grid_table(chapter.run(single + partial))
chapter.table("zhou-single-grids", grids, "The grids", folded=True)

# %% [markdown]
# (zhou-single-claims)=
# ## The claims on complete subjects
#
# The [verdicts](claims.ipynb) rest on stored results of this same experiment: on eleven
# [real cohorts](panel.ipynb), and on fresh draws of the simulation. If you edit the experiment or bring your own cohort, they rest on the folds above instead.

# %%
from mlslib.evaluation.claims import Claim, above, all_of, beats

names = method_names(methods)
on_complete = chapter.evidence("zhou.single")
both = {f"{name}, over {role}": (name, f"{name} ({role})") for name in names for role in ROLES}
chapter.figure(
    "zhou-single-evidence",
    [differences_figure(s, both) for source in on_complete for s in source.overall],
    "Each method on both modalities minus the same method on one, with 95% intervals. "
    "The grey band is ±1 point.",
)
chapter.judge(
    "zhou-single-claims",
    on_complete,
    Claim(
        "Z6",
        "4.2",
        "On one modality, CMLS still beats the others.",
        all_of(*(beats(f"CMLS ({r})", [f"{name} ({r})" for name in names]) for r in ROLES)),
    ),
    Claim(
        "Z7",
        "4.2",
        "Every method does better with two modalities than with one.",
        all_of(*(beats(name, [f"{name} ({r})" for r in ROLES]) for name in names)),
    ),
)

# %% [markdown]
# (zhou-partial-claims)=
# ## The claims on all subjects
#
# The paper itself finds no lead in AUC on one of its three tasks, so the first claim below is tested on accuracy alone.

# %%
on_everyone = chapter.evidence("zhou.first_modality")
others = [f"{name} (first)" for name in first_only]
chapter.figure(
    "zhou-partial-evidence",
    [differences_figure(s, "IMLS") for source in on_everyone for s in source.overall],
    "IMLS minus each method, with 95% intervals. The grey band is ±1 point.",
)
chapter.judge(
    "zhou-partial-claims",
    on_everyone,
    Claim(
        "Z10",
        "4.3",
        "IMLS is more accurate than MSC and the methods that use the first modality alone.",
        beats("IMLS", [*others, "MSC"], ["ACC"]),
    ),
    Claim(
        "Z11",
        "4.3",
        "Adding the second modality, for those who have it, beats the first alone.",
        all_of(beats("IMLS", ["IMLS (first)"]), beats("Zero", ["ORI (first)"])),
    ),
    Claim(
        "Z17",
        "4.3",
        "MSC does better than the methods that use the first modality alone.",
        above(["MSC"], others, "their mean"),
        aside=True,
    ),
)

# %% tags=["answer"]
from mlslib.evaluation.answers import what_changes, who_leads

chapter.answer(
    what_changes(
        on_everyone, "Giving IMLS the second modality where it exists", "IMLS", "IMLS (first)"
    ),
    *who_leads(on_complete, "CMLS (first)", [f"{name} (first)" for name in names]),
)
