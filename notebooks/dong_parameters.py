# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # hLRR's parameters
#
# **Is hLRR insensitive to $\lambda$, $\beta$ and $\gamma$ between 0.1 and 10?**

# %% [markdown]
# ## The experiment

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs NC", or None for each of Dong's tasks
seed = 0
missing = 0.5  # the share who lose each modality but the first, in a cohort without gaps
profile = "quick"
out = "build"

# %% [markdown]
# The {ref}`objective <hlrr-objective>` has three penalties: $\lambda$ makes the mixtures sparse, $\beta$ makes similar subjects' mixtures alike, and $\gamma$ is the price of calling something an error.
# One of them varies at a time. The others stay at `CENTRE`, the point of the paper's range that is nearest to hLRR's defaults. The SVMs are tuned afresh at every point.
#
# The meaning of $\gamma$ depends on the scale of the features, which the paper does not give. Elsewhere in the book we rescale it for
# each group. On this page it applies to plain standardised features, as a reader of the paper would assume, so that the paper's range
# can be read off our axis.

# %% tags=["experiment"]
from mlslib import HLRR
from mlslib.evaluation import Experiment, with_gaps
from mlslib.evaluation.methods import powers, with_svm
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)
SYMBOLS = {"lam": "λ", "beta": "β", "gamma": "γ"}
CENTRE = {"lam": 0.1, "beta": 10.0, "gamma": 0.1}
RECOMMENDED = (0.1, 1.0, 10.0)
beyond = chapter.profile.pick(
    (1e-3, 1e-2, 1e2, 1e3), (1e-7, 1e-3, 1e-2, 1e2, 1e3, 1e7), powers(-7, 7)
)
points = {
    name: {v: f"hLRR ({symbol} = {v:g})" for v in sorted({*beyond, *RECOMMENDED})}
    for name, symbol in SYMBOLS.items()
}


def sweep(modalities):
    return {
        label: with_svm(HLRR(modalities, gamma_scale="standardised", **{**CENTRE, name: value}))
        for name in SYMBOLS
        for value, label in points[name].items()
    }


# %% [markdown]
# A sweep over many settings is costly, and one cohort's folds are too small to draw a smooth picture. So for the simulation, the book shows stored results
# of this same experiment on fresh draws, each with a large test set and the `quick` profile's settings. Every other cohort is fitted now. If you edit the sweep, set `as_stored` to `False` to see your change.

# %% tags=["experiment"]
as_stored = chapter.is_default and (task, seed, missing) == (None, 0, 0.5)
fitted_now = [each for each in chapter.cohorts if not (as_stored and each.simulated)]
tasks = chapter.by_task([with_gaps(each, missing) for each in fitted_now], "dong", task)
experiments = chapter.plan(
    "hlrr.parameters",
    [
        Experiment(t, sweep(t.modalities), chapter.profile, seed, chapter.profile.sweep_folds)
        for t in tasks
    ],
)

# %%
results = chapter.run(experiments)
evidence = chapter.evidence("hlrr.parameters")
shown = [s for source in chapter.elsewhere("hlrr.parameters") for s in source.tasks.values()]
shown += results

# %%
from mlslib.plotting import panel, plot_sweep
from mlslib.plotting.style import FAINT


def draw(scores, name):
    figure, ax = panel(scores.title, scores, height=1.9)
    ax.axvspan(RECOMMENDED[0], RECOMMENDED[-1], color=FAINT, alpha=0.6, linewidth=0)
    scored = {value: label for value, label in points[name].items() if label in scores.methods}
    plot_sweep(scores, scored, ax=ax).set(xlabel=SYMBOLS[name], ylim=(40, 100))
    return figure


def show(label, name):
    caption = f"Accuracy and AUC against {SYMBOLS[name]}, with 95% intervals. The range that the paper recommends is shaded."
    chapter.figure(label, (draw(scores, name) for scores in shown), caption)


# %% [markdown]
# (dong-fig3)=
# ## Figure 3: the effect of sparsity, λ
#
# Once $\lambda$ outweighs $\gamma$, it is cheaper to call all of a subject's values errors than to give them a mixture, and every weight in $Z$ becomes zero. The curve then falls. Where it falls depends on our `CENTRE`, since a
# larger $\gamma$ would move the fall to the right.
#
# With $Z = 0$, a group's SVM knows only how many patients and controls the group has. The AUC can still differ from 50%, because patients and controls may differ in which
# modalities they have.

# %%
show("dong-fig3", "lam")

# %% [markdown]
# (dong-fig4)=
# ## Figure 4: the effect of the hypergraph, β
#
# This term does two things. It draws the mixtures of similar subjects together. And because it squares the weights, it prefers many small weights to one large one, which stops a subject from being described by themselves alone.

# %%
show("dong-fig4", "beta")

# %% [markdown]
# (dong-fig5)=
# ## Figure 5: the effect of the price of errors, γ
#
# A small $\gamma$ makes errors cheap, so everything is called an error and $Z = 0$ again. A large one forbids errors, so the mixtures must reproduce the noise
# as well. In a group with many features, only the subject themselves can do that, and $Z$ moves towards the identity matrix.

# %%
show("dong-fig5", "gamma")

# %% [markdown]
# (dong-parameter-claims)=
# ## The claims

# %%
from itertools import combinations

from mlslib.evaluation.claims import Claim, above, all_of, beats

inside = {name: [points[name][value] for value in RECOMMENDED] for name in SYMBOLS}
verdicts = chapter.judge(
    "dong-parameter-claims",
    evidence,
    Claim(
        "D11",
        "4.5",
        "λ, β and γ do best between 0.1 and 10.",
        all_of(
            *(
                above(inside[name], points[name].values(), f"{symbol} outside", ["ACC"])
                for name, symbol in SYMBOLS.items()
            )
        ),
    ),
    Claim(
        "D12",
        "4.5",
        "Between 0.1 and 10, accuracy hardly depends on λ, β and γ.",
        all_of(
            *(beats(a, [b], ["ACC"]) for own in inside.values() for a, b in combinations(own, 2))
        ),
        of_equality=True,
    ),
)

# %% tags=["answer"]
import numpy as np

from mlslib.evaluation.prose import join

ranges = {
    symbol: max(
        (100 * np.ptp(s.means()["AUC"][inside[name]].values) for s in shown), default=np.nan
    )
    for name, symbol in SYMBOLS.items()
}
chapter.answer(
    *(
        f"Between 0.1 and 10, {symbol} moves AUC by up to {most:.1f} points: "
        + ("tune it." if most > 1 else "any value there will do.")
        for symbol, most in ranges.items()
        if np.isfinite(most)
    ),
    f"The parameters that do not vary stay at {join(f'{SYMBOLS[k]} = {v:g}' for k, v in CENTRE.items())}. "
    "The effect of λ depends on that choice, since a λ far above γ empties the representation.",
)
