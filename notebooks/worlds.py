# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # When each method wins
#
# **Which method suits data like yours?**

# %% [markdown]
# ## The worlds
#
# One cohort cannot say why a method wins. A simulation can, because we can change one thing and draw
# the cohort again. Everything on this page is simulated: it shows how the methods behave under stated
# assumptions, and the [panel](panel.ipynb) shows whether that carries over to real cohorts.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
added = []  # further methods, such as "mypackage.module:MyClass", which join the map
draws = list(range(1, 11))
recompute = False  # True fits everything, which takes about half an hour on one core
profile = "quick"
out = "build"

# %% [markdown]
# A `World` holds the simulator's settings, and its defaults give the [ADNI-shaped cohort](data.ipynb).
# Eight worlds each change one thing about it. The last two are built on one paper's own assumptions, so
# that its method ought to win there.
#
# - **Zhou** assumes that a few features of each modality measure one latent state. In that world all
#   modalities show the same severity, and the other features are independent noise, so a sparse
#   projection is the right model.
# - **Dong** assumes that the data are of low rank but for a few large errors. In that world 95% of the
#   noise lies in 20 directions, the disease is spread over all regions, and 5% of the values are wrong.
#
# The worlds were fixed before any of the papers' methods was scored on them. The sparse and dense effects
# were sized so that the best possible AUC stays near that of the ADNI-shaped world.

# %% tags=["experiment"]
from mlslib.cohort import World
from mlslib.cohort.aal import LOBES

# Every structure changes a little. The signs alternate, or the change would look like head size.
everywhere = {structure: 0.4 * (-1) ** k for k, structure in enumerate(LOBES)}
dense = {"mri": everywhere, "pet": everywhere}
errors = {"gross_errors": 0.05, "error_size": 5}
worlds = {
    "ADNI-shaped": World(),
    "Sparse signal": World(mri={"Hippocampus": 2.0}, pet={"Precuneus": 2.0}),
    "Dense signal": World(**dense),
    "Private signal": World(shared_spread=0, private_spread=0.278),
    "Opposite subtypes": World(subtypes=((0.7, 1, 1), (0.3, -1, -1))),
    "Gross errors": World(**errors),
    "80% missing": World(missing=0.8),
    "Gaps by severity": World(gaps="severity"),
    "Few subjects": World(),
    "Zhou's assumptions": World(
        shared_spread=0.278, private_spread=0, noise={"own": 1}, gross_errors=0
    ),
    "Dong's assumptions": World(
        **dense, **errors, noise={"subject": 0.2, "scanner": 0.05, "lobe": 0.7, "own": 0.05}
    ),
}
scales = {"Few subjects": 0.25}

# %% [markdown]
# ## The experiment
#
# The task is AD against MCI, which is of middling difficulty. Each draw has the papers' 579 subjects to
# train on (a quarter of them in *Few subjects*), and 1,737 independent ones to test on. Draws are
# independent, so they are the unit of every interval.
#
# Every [method](methods.md) takes part, [tuned in the same way](beyond_tuning.ipynb) on the `quick`
# profile's grids. Where the papers have two names for one estimator it appears once: IMLS is also CMLS,
# Zero is also ORI, and iMSF-L and iMSF-R are also iMSF-1 and iMSF-2. Methods that were made for complete
# data see the training mean in place of a missing modality, which is not their own ground: see
# [complete data](zhou_complete.ipynb) for that.

# %% tags=["experiment"]
from mlslib.cohort import Task, simulate
from mlslib.evaluation import METHODS, Experiment, build
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
question = Task("AD vs MCI", positive=("AD",), negative=("MCI",))
names = [name for name in METHODS if name not in ("CMLS", "ORI", "iMSF-1", "iMSF-2")]
origin = {}


def trial(label, world, draw, methods):
    """One draw of a world. The reader's added methods join the others."""
    setting = {"seed": draw, "scale": scales.get(label, 1), "world": world, "test_scale": 3}
    subjects = simulate(**setting).for_task(question)
    models = build(methods, subjects.modalities, "quick") | chapter.methods([], subjects.modalities)
    experiment = Experiment(subjects, models)
    origin[experiment] = label, setting
    return experiment


# %% [markdown]
# Unless `recompute` is set, the page shows stored results, and fits only a slice of them again as a
# check: IMLS on the first draw of each world, and four more methods on the smallest. Added methods are
# fitted to every draw.

# %% tags=["experiment"]
def to_fit(label, draw):
    if recompute:
        return names
    more = ["hLRR", "Fusion", "Zero", "Clip"] if label == "Few subjects" else []
    return ["IMLS", *more] if draw == draws[0] else []


fitting = draws if recompute or chapter.is_default else []
experiments = chapter.plan(
    "worlds.map",
    [
        trial(label, world, draw, to_fit(label, draw))
        for draw in fitting
        for label, world in worlds.items()
        if added or to_fit(label, draw)
    ],
)

# %% [markdown]
# The **ceiling** is the Bayes score, worked out exactly from the world's own equations for the modalities
# that each subject has. It is told each scanner's offset and sees the values before any gross error, so no
# method can quite reach it. It takes no evidence from the gaps themselves.

# %%
import numpy as np
import pandas as pd

from mlslib.cohort import ceiling
from mlslib.evaluation.metrics import seven_metrics


def scored(experiments):
    """One row for each world, draw and method, and one for the ceiling."""
    tables = {}
    for results in chapter.run(experiments):
        label, setting = origin[results.experiment]
        _, test = results.experiment.splits[0]
        y, best = results.experiment.y[test], ceiling(question, **setting).to_numpy()[test]
        table = tables[label, setting["seed"]] = results.means()
        table.loc["Ceiling"] = seven_metrics(y, best, accuracy_cutoff=np.log(1 / y.mean() - 1))
    return pd.concat(tables, names=["world", "draw", "method"]).round(4)


if recompute:
    rows = scored(experiments)
    chapter.keep("worlds", rows.query("method in @names or method == 'Ceiling'").reset_index())
else:
    rows = chapter.stored("worlds").set_index(["world", "draw", "method"])
if experiments and not recompute:
    fresh = scored(experiments)
    ours = fresh.query("method in @names or method == 'Ceiling'")
    # Another processor's rounding can tip a near tie in tuning, which moves a score a little.
    moved = (ours["AUC"] - rows["AUC"].reindex(ours.index)).abs().fillna(1)
    agree = moved.mean() < 0.002 and moved.max() < 0.03
    chapter.say(chapter.finding("The slice agrees with the stored results.", agree))
    chapter.warn("" if agree else "The stored results below are not this experiment's: recompute.")
    rows = pd.concat([rows, fresh.drop(ours.index)])

# %% [markdown]
# (worlds-map)=
# ## The map

# %%
from mlslib.plotting.map import by_world, map_figure, standings

chapter.figure(
    "worlds-map",
    [map_figure(rows.reset_index(), stored=not recompute)],
    "AUC points behind the leading method in each simulated world; darker is better. Methods are in "
    "order of their median gap. A frame marks those that are not clearly behind the leader, after Holm's "
    "correction. The last row is the typical half-width of the 95% interval between the leader and the "
    "next five methods. A cross marks a method that failed on a draw.",
)
