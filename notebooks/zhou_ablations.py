# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Ablations
#
# **Do the latent space and the ensemble each add accuracy?**

# %% [markdown]
# An *ablation* removes one part of a method, to see what that part was worth. The paper makes two: it removes the latent space, and it replaces the *ensemble* of many classifiers with a single one.
#
# We make each of them twice: with the published solver (ALM), and at the true minimum of the same objective, which we call the *optimum*. The paper does not say how fast the ALM's penalty grows, so
# where that solver stops is partly our choice. The claims are therefore judged at the optimum.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each of Zhou's tasks
seed = 0
missing = 0.5  # the share who lose the second modality, in a cohort without gaps
profile = "quick"
out = "build"

# %% [markdown]
# The model has $h = 40$ latent dimensions and `size` classifiers, and we tune its sparsity $\gamma$. Four times as many classifiers [need twice the $\gamma$](zhou_reduction.ipynb) to give the same model. So the grid is
# scaled by the square root of `size`, and one classifier and forty get the same range of models to choose from. The `paper` profile searches the published grid instead.

# %% tags=["experiment"]
from mlslib import IMLS
from mlslib.evaluation import Experiment, with_gaps
from mlslib.evaluation.methods import powers
from mlslib.models.tuning import Tuned
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)
SOLVERS = {"optimum": "exact", "ALM": "alm"}


def retuned(modalities, solver, size):
    gammas = [units * size**0.5 for units in (5, 1.5, 0.5, 0.15)]
    published = dict.fromkeys(("lam", "beta", "gamma"), powers(-6, 3)[::-1])
    grid = chapter.profile.pick({"gamma": gammas[:3]}, {"gamma": gammas}, published)
    model = IMLS(modalities, lam=1.0, beta=1.0, n_components=40, n_classifiers=size, solver=solver)
    return Tuned(model, grid)


# %% [markdown]
# (zhou-fig7)=
# ## Figure 7: without the latent space
#
# FeatConcat trains the same forty classifiers directly on the features of both modalities, side by side. At its optimum it
# is one ordinary linear SVM. Without the projections it also has no way to drop regions, so a difference here may be due to CMLS's selection of features as much as to its latent space.


# %% tags=["experiment"]
def with_and_without(modalities):
    at_optimum, by_alm = (chapter.methods("FeatConcat", modalities)["FeatConcat"] for _ in SOLVERS)
    by_alm.set_params(estimator__solver="alm")
    if chapter.profile.name == "quick":  # the ALM is slow, so it gets the middle of the grid
        by_alm.set_params(grid={"lam": powers(0, 2)[::-1]})
    return {
        "CMLS (optimum)": retuned(modalities, "exact", 40),
        "FeatConcat (optimum)": at_optimum,
        "CMLS (ALM)": retuned(modalities, "alm", 40),
        "FeatConcat (ALM)": by_alm,
    }


complete = chapter.by_task([c.select(c.pair).complete() for c in chapter.cohorts], "zhou", task)
latent = chapter.plan(
    "zhou.latent_ablation",
    [Experiment(t, with_and_without(t.modalities), chapter.profile, seed) for t in complete],
)

# %%
from mlslib.plotting import comparison_figure, differences_figure

chapter.figure(
    "zhou-fig7",
    [comparison_figure(result) for result in chapter.run(latent)],
    "CMLS and FeatConcat by each solver: the mean over folds and its 95% interval. The dotted line "
    "is the accuracy of always naming the larger class.",
)

# %% [markdown]
# (zhou-fig8)=
# ## Figure 8: without the ensemble
#
# CMLS_s and IMLS_s have a single classifier in place of forty. At the optimum, changing the number of classifiers has the same effect as
# [changing the penalties](zhou_reduction.ipynb), so the comparison needs care.
#
# - The rows marked *fixed* keep $\lambda = \beta = 0.1$ and $\gamma = 1$ for both sizes. A difference there only shows that one size suits those values better.
# - The other rows tune $\gamma$ afresh for each size, which is the fair test. Any difference that remains for the ALM comes from where that solver stops.


# %% tags=["experiment"]
def forty_and_one(name, modalities):
    models = {}
    for label, solver in SOLVERS.items():
        for suffix, size in (("", 40), ("_s", 1)):
            models[f"{name}{suffix} ({label})"] = retuned(modalities, solver, size)
            models[f"{name}{suffix} ({label}, fixed)"] = IMLS(
                modalities, 0.1, 0.1, 1.0, n_components=40, n_classifiers=size, solver=solver
            )
    return models


paired = chapter.having(lambda each: len(each.pair) == 2, "IMLS's part needs two modalities.")
gapped = chapter.by_task([with_gaps(c.select(c.pair), missing) for c in paired], "zhou", task)
ensembles = {
    name: chapter.plan(
        design,
        [Experiment(t, forty_and_one(name, t.modalities), chapter.profile, seed) for t in tasks],
    )
    for name, design, tasks in [
        ("CMLS", "zhou.complete_ensemble", complete),
        ("IMLS", "zhou.incomplete_ensemble", gapped),
    ]
}

# %%
from mlslib.evaluation import tables

variants = ["ALM", "optimum", "ALM, fixed", "optimum, fixed"]
chapter.figure(
    "zhou-fig8",
    [
        differences_figure(
            result,
            {v: (f"{name} ({v})", f"{name}_s ({v})") for v in variants},
            title=f"{result.title}: {name} − {name}_s",
        )
        for name, planned in ensembles.items()
        for result in chapter.run(planned)
    ],
    "The model with forty classifiers minus the model with a single one, on the same folds, with "
    "95% intervals. The grey band is ±1 point.",
)
everything = chapter.run(latent + ensembles["CMLS"] + ensembles["IMLS"])
parts = {"Figure 7": latent} | {f"Figure 8, {name}": own for name, own in ensembles.items()}
for k, (part, planned) in enumerate(parts.items(), 1):
    means = tables.means_table(chapter.run(planned))
    caption = f"Mean accuracy and AUC (%) behind {part}"
    chapter.table(f"zhou-ablation-means-{k}", means, caption, folded=True)
chapter.table("zhou-ablation-grids", tables.grid_table(everything), "The grids", folded=True)

# %% [markdown]
# (zhou-ablation-claims)=
# ## The claims
#
# The ensemble needs no experiment, since the [proof](zhou_reduction.ipynb) holds for any data. For the latent space, the stored results on the real cohorts
# leave out the ALM, which is too slow on thousands of features.

# %%
from mlslib.evaluation.claims import Claim, Verdict, beats

evidence = chapter.evidence("zhou.latent_ablation")
pairs = {label: (f"CMLS ({label})", f"FeatConcat ({label})") for label in SOLVERS}
chapter.figure(
    "zhou-fig7-differences",
    [differences_figure(s, pairs) for source in evidence for s in source.overall],
    "CMLS minus FeatConcat by each solver, with 95% intervals. The grey band is ±1 point.",
)
proof = "By proof: at the optimum the classifiers are identical, so one does all that forty do."
verdicts = chapter.judge(
    "zhou-ablation-claims",
    evidence,
    Claim(
        "Z12",
        "4.4",
        "The latent space beats concatenation.",
        beats("CMLS (optimum)", ["FeatConcat (optimum)"]),
    ),
    Claim(
        "Z13",
        "4.4",
        "An ensemble beats a single classifier.",
        settled=(Verdict.NO_DIFFERENCE, proof),
    ),
)

# %% tags=["answer"]
from mlslib.evaluation.answers import what_changes

chapter.answer(
    what_changes(
        evidence, "The latent space, with the feature selection that it brings,", *pairs["optimum"]
    ),
    "The ensemble makes no difference: at the optimum, its classifiers are identical.",
)
