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
# the cohort again. We call each set of assumptions a *world*, and each cohort made from it a *draw*. Everything on this page is simulated: it shows how the methods behave under stated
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
# Eight worlds each change one thing about it, which the [table under the map](#what-it-teaches) puts into words. The last two are built on one paper's own assumptions, so
# that its method ought to win there.
#
# - **Zhou** assumes that a few features of each modality measure one latent state. In that world all
#   modalities show the same severity, and the other features are independent noise, so a sparse
#   projection is the right model.
# - **Dong** assumes that the data are of low rank but for a few large errors. That is, a few shared patterns explain nearly all the variation between subjects. In that world 95% of the
#   noise comes from fewer than 20 such patterns, the disease is spread over all regions, and 5% of the values are wrong.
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
# data have each missing modality filled in first, as their page describes. That is not what they were designed for, and
# [another chapter](zhou_complete.ipynb) tests them on complete data.

# %% tags=["experiment"]
from mlslib.cohort import Task, simulate
from mlslib.evaluation import METHODS, Experiment, build
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
question = Task("AD vs MCI", positive=("AD",), negative=("MCI",))
names = [name for name in METHODS if name not in ("CMLS", "ORI", "iMSF-1", "iMSF-2")]
joining = [name for name in chapter.methods([], None) if name not in names]
origin = {}


def trial(label, world, draw, methods):
    """One draw of a world. The reader's added methods join the others."""
    setting = {"seed": draw, "scale": scales.get(label, 1), "world": world, "test_scale": 3}
    subjects = simulate(**setting).for_task(question)
    extra = chapter.methods([], subjects.modalities)
    models = build(methods, subjects.modalities, "quick") | {name: extra[name] for name in joining}
    experiment = Experiment(subjects, models)
    origin[experiment] = label, setting
    return experiment


# %% [markdown]
# Unless `recompute` is set, the page shows stored results, and fits only a slice of them again as a
# check: IMLS on the first draw of each world, and four more methods on the smallest. Added methods are
# fitted to every draw, in a build on the default cohorts.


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
        if joining or to_fit(label, draw)
    ],
)

# %% [markdown]
# The **ceiling** is the best score that any classifier could have, known as the Bayes score. It is worked out exactly from the world's own equations for the modalities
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
    chapter.keep("worlds", rows.query("method not in @joining").reset_index())
else:
    rows = chapter.stored("worlds").set_index(["world", "draw", "method"])
if experiments and not recompute:
    fresh = scored(experiments)
    ours = fresh.query("method not in @joining")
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
    "order of their mean gap. A frame marks those that are not clearly behind the leader, after Holm's "
    "correction. The last row is the typical half-width of the 95% interval between the leader and the "
    "next five methods. A cross marks a method that failed on a draw.",
)

# %% [markdown]
# (worlds-lessons)=
# ## What it teaches
#
# Look your data up in this table. The leader was picked on these same draws, so a method that is level
# with it is as good a choice. Added methods take no part in the text below.

# %%
from mlslib.evaluation.prose import count, join

samples = by_world(rows.query("method not in @joining").reset_index())
ranks = {label: standings(sample) for label, sample in samples.items()}
when = {
    "ADNI-shaped": "Seven structures change, and half lack PET or CSF",
    "Sparse signal": "One structure changes in each scan",
    "Dense signal": "Every region changes a little",
    "Private signal": "Among those with one diagnosis, each modality varies independently",
    "Opposite subtypes": "In 30% of subjects the scans change the other way",
    "Gross errors": "5% of regional values are off by 5 SD",
    "80% missing": "Only a fifth have PET, and a fifth CSF",
    "Gaps by severity": "Sicker subjects more often lack PET and CSF",
    "Few subjects": "There are about 145 subjects",
    "Zhou's assumptions": "A few features measure one state, amid independent noise",
    "Dong's assumptions": "The data are of low rank, with gross errors",
}
advice = {
    label: {
        "Use this when": when.get(label, ""),
        "Leader": ranked.index[0],
        "Not clearly behind": join(ranked.index[1:][ranked["level"].iloc[1:]]) or "none",
        "Ceiling's lead": samples[label].difference("Ceiling", ranked.index[0], "AUC").points(),
    }
    for label, ranked in ranks.items()
}
advice = pd.DataFrame(advice).T.rename_axis("World")
chapter.table("worlds-advice", advice, "Which method to use, by AUC, with 95% intervals in points.")

# %% [markdown]
# The plainest rival is Zero, a linear SVM with the mean in every gap. "Clearly" follows the
# [rule of the verdicts](claims.ipynb), with Holm's correction over the worlds.

# %%
from mlslib.evaluation.claims import Comparison, directions


def lead(method, rival, label):
    return samples[label].difference(method, rival, "AUC")


def signs(method, rival):
    """For each world: 1 if the method is clearly ahead, -1 if clearly behind, and otherwise 0."""
    leads = [Comparison(rival, label, lead(method, rival, label)) for label in samples]
    return pd.Series(directions(leads), list(samples))


def against(method, rival):
    found = signs(method, rival)
    ahead, behind = (join(found.index[found == side]) or "no world" for side in (1, -1))
    return f"{method} is clearly ahead of {rival} in {ahead}, and clearly behind it in {behind}."


pairs = [("IMLS", "Zero"), ("hLRR", "Zero"), ("hLRR", "Clip"), ("Fusion", "Zero")]
chapter.say(*(against(*pair) for pair in pairs))
leads = {f"{a} − {b}": {label: lead(a, b, label).points() for label in samples} for a, b in pairs}
leads = pd.DataFrame(leads).rename_axis("World")
chapter.table("worlds-leads", leads, "Differences in AUC points, with 95% intervals.")

# %% [markdown]
# The answer at the top of the page and the two remarks below are our reading. Each has a condition beside it, and `mlslib reproduce --check` fails
# if the results stop meeting one.

# %%
behind = pd.DataFrame({label: ranked["behind"] for label, ranked in ranks.items()})
worst = behind.max(axis=1, skipna=False).sort_values()
over_zero = {method: signs(method, "Zero") for method in ("IMLS", "hLRR", "Forest")}
adni, sparse, errant, mixed = "ADNI-shaped", "Sparse signal", "Gross errors", "Opposite subtypes"
zhou, dong, telling = "Zhou's assumptions", "Dong's assumptions", "Gaps by severity"
plain = lead(ranks[adni].index[0], "Zero", adni)
shortfall = {label: lead("Ceiling", "hLRR", label).estimate for label in (adni, telling)}

usual = chapter.finding(
    "On simulated data shaped like ADNI, there is little to gain: the best method is only "
    f"{plain.points()} AUC points ahead of a linear SVM with the mean in every gap.",
    plain.high < 0.02,
)
selection = chapter.finding(
    "Use a method that selects features when few regions carry the disease. There IMLS gains "
    f"{lead('IMLS', 'Zero', sparse).points()} points on the linear SVM, and MSC "
    f"{lead('MSC', 'Zero', sparse).points()}.",
    over_zero["IMLS"][sparse] > 0 and signs("MSC", "Zero")[sparse] > 0,
)
robustness = chapter.finding(
    "When some values are grossly wrong, use a method that resists them. hLRR gains "
    f"{lead('hLRR', 'Zero', errant).points()} points on the linear SVM, simply clipping the outliers "
    f"{lead('Clip', 'Zero', errant).points()}, and Fusion {lead('Fusion', 'Zero', errant).points()}. If the data are also of low rank, as Dong assumes, hLRR "
    "is clearly the best of all. In the ADNI-shaped world the linear SVM leads it by "
    f"{lead('Zero', 'hLRR', adni).points()}.",
    over_zero["hLRR"][errant] > 0 > over_zero["hLRR"][adni]
    and min(signs(method, "Zero")[errant] for method in ("Clip", "Fusion")) > 0
    and list(ranks[dong].query("level").index) == ["hLRR"],
)
subtypes = chapter.finding(
    "Use trees when patients change in opposite ways. A random forest then gains "
    f"{lead('Forest', 'Zero', mixed).points()} points on the linear SVM, and "
    f"{lead('Forest', 'IMLS', mixed).points()} on IMLS, whose ensemble is still a linear rule.",
    over_zero["Forest"][mixed] > 0 and signs("Forest", "IMLS")[mixed] > 0,
)
unknown = chapter.finding(
    f"Use Fusion when you do not know your world. It is never more than {100 * worst['Fusion']:.1f} "
    f"points behind the leader, and every other method is somewhere {100 * worst.iloc[1]:.1f} or more "
    "behind. It is this book's own method, so weigh that against the panel of real cohorts.",
    worst.index[0] == "Fusion",
)
own_ground = chapter.finding(
    "The world built on Zhou's assumptions does not single out IMLS. Its lead over the linear SVM is "
    f"{lead('IMLS', 'Zero', zhou).points()} points. That world leaves little to win: the ceiling's lead "
    f"is {lead('Ceiling', 'Zero', zhou).points()}.",
    over_zero["IMLS"][zhou] <= 0 and lead("Ceiling", "Zero", zhou).high < 0.03,
)
leak = chapter.finding(
    "Distrust a lead when the gaps depend on illness. There hLRR comes within "
    f"{100 * shortfall[telling]:.1f} points of a ceiling that ignores the gaps, against "
    f"{100 * shortfall[adni]:.1f} when they are random. That suggests that it reads who was scanned, "
    "which need not carry over to another clinic.",
    over_zero["hLRR"][telling] > 0 and shortfall[telling] < shortfall[adni] - 0.01,
)
chapter.say(own_ground, leak)

# %% [markdown]
# ## How far to trust it

# %%
margins = 100 * pd.Series({label: own["margin"].iloc[1:6].median() for label, own in ranks.items()})
failed = rows.index[rows["AUC"].isna()].unique("method")
chapter.say(
    "Between a world's leader and the next five methods, the 95% interval is typically "
    f"±{margins.median():.1f} AUC points. It is within ±1 in "
    f"{count((margins <= 1).sum(), len(margins), 'world')}, and widest in {margins.idxmax()}, at "
    f"±{margins.max():.1f}.",
    chapter.finding(
        "No method reaches the ceiling in any world where the gaps are random.",
        all(lead("Ceiling", own.index[0], k).low > 0 for k, own in ranks.items() if k != telling),
    ),
    f"{join(failed)} failed on at least one draw." if len(failed) else "No fit failed.",
)
means = pd.concat({label: 100 * own.means() for label, own in samples.items()}, names=["World"])
chapter.table("worlds-metrics", means.round(1), "All seven metrics, in percent", folded=True)

# %% [markdown]
# The map has limits. It has no world without gaps, and none in which whole sites lack a test.
# The map covers one task, and features that are normal apart from their errors. The
# disease acts linearly within each subtype, which suits linear methods. Every grid is the thinnest one,
# and the five methods marked ‡ are [simpler than their sources](report/departures.md).
#
# ## Try a world of your own
#
# Edit the world, the methods or the number of draws. `help(World)` lists every setting. In this example,
# whole sites lack PET or CSF, and amyloid is the only CSF marker that changes.

# %% tags=["experiment"]
mine = World(missing=0.7, gaps="site", csf=(-1.3, 0, 0))
own = [trial("Your world", mine, draw, ["IMLS", "Zero", "Clip"]) for draw in range(101, 105)]
own = chapter.plan("worlds.own", own if chapter.is_default else [])

# %%
from mlslib.plotting import differences_figure

yours = by_world(scored(own).reset_index()) if own else {}
chapter.figure(
    "worlds-own",
    [differences_figure(sample, "IMLS") for sample in yours.values()],
    "IMLS minus each method and the ceiling, with 95% intervals over the draws.",
)

# %% tags=["answer"]
chapter.answer(usual, selection, robustness, subtypes, unknown)
