# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # CMLS's parameters
#
# **Which of CMLS's five parameters matter?**

# %% [markdown]
# ## The experiment

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for each of Zhou's tasks
seed = 0
profile = "quick"
out = "build"

# %% [markdown]
# CMLS has [three penalties](zhou_method.ipynb): $\lambda$ on the classifiers, $\beta$ on disagreement between the modalities, and $\gamma$ on the number of regions. It also has two sizes: the number of classifiers $C$, and of latent dimensions $h$.
#
# As in the paper, two of them vary at a time, over the paper's ranges. The others stay at `CENTRE`, which lies inside the ranges that
# the paper recommends. Nothing is tuned, and each setting is fitted by both solvers.

# %% tags=["experiment"]
from itertools import product

from mlslib import IMLS
from mlslib.evaluation import Experiment
from mlslib.evaluation.methods import powers
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)
CENTRE = {"lam": 0.1, "beta": 0.1, "gamma": 1.0, "n_classifiers": 40, "n_components": 40}
PLANES = [("lam", "beta"), ("lam", "gamma"), ("beta", "gamma"), ("n_classifiers", "n_components")]
weights = chapter.profile.pick([1e-6, 1e-3, 0.1, 1.0, 10.0, 1e3], powers(-6, 3), powers(-6, 3))
sizes = chapter.profile.pick((10, 40, 80), range(10, 81, 10), range(10, 81, 10))

settings = {
    f"{solver} {down}={a} {across}={b}": {**CENTRE, down: a, across: b, "solver": solver}
    for solver, (down, across) in product(("exact", "alm"), PLANES)
    for a, b in product(sizes if down == "n_classifiers" else weights, repeat=2)
}

# %% [markdown]
# A sweep over many settings is costly, and one cohort's folds are too small to draw a smooth picture. So for the simulation, the book shows stored results
# of this same experiment on fresh draws, each with a large test set and the `quick` profile's settings. Every other cohort is fitted now. If you edit the sweep, set `as_stored` to `False` to see your change.

# %% tags=["experiment"]
as_stored = chapter.is_default and (task, seed) == (None, 0)
fitted_now = [each for each in chapter.cohorts if not (as_stored and each.simulated)]
complete = chapter.by_task([c.select(c.pair).complete() for c in fitted_now], "zhou", task)
experiments = chapter.plan(
    "zhou.parameters",
    [
        Experiment(
            t,
            {name: IMLS(t.modalities, **setting) for name, setting in settings.items()},
            chapter.profile,
            seed,
            n_folds=chapter.profile.sweep_folds,
        )
        for t in complete
    ],
)

# %%
results = chapter.run(experiments)
evidence = chapter.evidence("zhou.parameters")
shown = [s for source in chapter.elsewhere("zhou.parameters") for s in source.tasks.values()]
shown += results

# %% [markdown]
# (zhou-fig9)=
# ## Figure 9: two parameters at a time
#
# Each small square is one setting, and brighter is more accurate. Large flat areas are settings at which the penalties are so strong that no feature is kept, and the model always names the larger class.
#
# At the optimum, the model [depends only](zhou_reduction.ipynb) on $\lambda\beta$ and $\lambda\gamma^2/C$, so $h$ cannot matter. With the
# ALM it can, because it changes the random start and the point at which the iterations stop.

# %%
import numpy as np
import pandas as pd

from mlslib.plotting import panel, plot_heatmap

SOLVERS = {"exact": "optimum", "alm": "ALM"}
AXES = dict(zip(CENTRE, ["log₁₀ λ", "log₁₀ β", "log₁₀ γ", "C", "h"], strict=True))


def plane(scores, solver, down, across):
    """Mean accuracy in percent, with one parameter down and another across."""
    values = sizes if down == "n_classifiers" else weights
    accuracy = 100 * scores.means()["ACC"]
    values = [v for v in values if f"{solver} {down}={v} {across}={v}" in accuracy]
    cells = [[accuracy[f"{solver} {down}={a} {across}={b}"] for b in values] for a in values]
    ticks = values if down == "n_classifiers" else np.log10(values)
    return pd.DataFrame(cells, pd.Index(ticks, name=AXES[down]), pd.Index(ticks, name=AXES[across]))


def draw(scores, solver):
    figure, axes = panel(f"{scores.title}: {SOLVERS[solver]}", scores, height=3.1, nrows=2, ncols=2)
    limits = 100 * scores.means()["ACC"].quantile([0.02, 1])
    for ax, names in zip(axes.flat, PLANES, strict=True):
        plot_heatmap(plane(scores, solver, *names), tuple(limits), ax)
    figure.colorbar(ax.images[0], ax=axes, label="ACC (%)", shrink=0.7, aspect=30, pad=0.02)
    return figure


chapter.figure(
    "zhou-fig9",
    (draw(scores, solver) for scores in shown for solver in SOLVERS),
    "Held-out accuracy of CMLS at fixed settings. Both solvers share a task's colour scale.",
)

# %% [markdown]
# How many points of accuracy separate the best value from the worst?


# %%
def spreads(scores, solver):
    *by_weights, by_sizes = (plane(scores, solver, *names).to_numpy() for names in PLANES)
    found = np.ptp(by_weights), np.ptp(by_sizes, axis=0).max(), np.ptp(by_sizes, axis=1).max()
    return pd.Series(found, [f"{name}: {SOLVERS[solver]}" for name in ("λ, β, γ", "C", "h")])


spread = pd.DataFrame({s.label: pd.concat(spreads(s, solver) for solver in SOLVERS) for s in shown})
chapter.table(
    "zhou-parameter-spread",
    spread.round(1).rename_axis("Parameters"),
    "Points of accuracy between the best and the worst value.",
)

# %% [markdown]
# (zhou-parameter-claims)=
# ## The claims
#
# The paper recommends ranges of $\lambda$, $\beta$ and $\gamma$ for each of its three tasks. We take the settings of the first three plots, at the optimum, and compare the mean accuracy of those inside a task's ranges
# with that of the rest.

# %%
from mlslib.evaluation.claims import Claim, Verdict, above, all_of

RECOMMENDED = {
    "MCI vs NC": lambda s: 1e-3 <= s["lam"] <= 0.1 and 1e-3 <= s["beta"] <= 0.1 and s["gamma"] >= 1,
    "AD vs MCI": lambda s: 0.01 <= s["lam"] <= 1 and s["beta"] >= 0.1 and s["gamma"] >= 1,
    "pMCI vs sMCI": lambda s: 0.01 <= s["lam"] <= 1 and s["gamma"] >= 1,
}
cells = [name for name in settings if name.startswith(("exact lam", "exact beta"))]
inside_is_better = [
    above([c for c in cells if inside(settings[c])], cells, "the other settings", ["ACC"], name)
    for name, inside in RECOMMENDED.items()
]
proof = "By proof: at the optimum h has no effect, and C only rescales γ."
verdicts = chapter.judge(
    "zhou-parameter-claims",
    evidence,
    Claim(
        "Z14",
        "4.5",
        "On each task, accuracy is better within the recommended ranges of λ, β and γ.",
        all_of(*inside_is_better),
    ),
    Claim(
        "Z15",
        "4.5",
        "With the penalties tuned, accuracy is better with C from 30 to 60 and h from 40 to 50.",
        settled=(Verdict.NO_DIFFERENCE, proof),
    ),
)

# %% tags=["answer"]
if shown:
    most = spread.max(axis=1)
    chapter.answer(
        f"Tune the three penalties, and leave the two sizes alone. At the optimum, λ, β and γ move accuracy "
        f"by up to {most['λ, β, γ: optimum']:.1f} points. The number of classifiers C only rescales "
        f"γ, and at a fixed γ it moves accuracy by up to {most['C: optimum']:.1f}. The latent size h moves it by "
        f"{most['h: optimum']:.1f}."
    )
