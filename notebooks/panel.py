# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A panel of real cohorts
#
# **Do the papers' methods lead on real patients?**

# %% [markdown]
# One cohort cannot tell apart methods that differ by a point or two, and a simulation shows only what we built into it. So both papers' comparisons were run
# on eleven public cohorts of patients, each with two or more kinds of measurement. They were chosen before the run. None is ADNI. Three concern dementia, and the rest
# other diseases.
#
# **This page shows stored results.** `long_runs/evidence.py` made them by running the chapters' own cells, with five folds, on each cohort's first task.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
metric = "AUC"  # or any of the seven, or "adjusted AUC"
profile = "quick"
out = "build"

# %% [markdown]
# ## The cohorts
#
# Zhou's comparisons use a cohort's first two modalities, and Dong's use all of them. In a cohort where nobody lacks a modality, the experiments on incomplete data
# remove each modality but the first from half of the subjects.
#
# Two cohorts need a remark. In `bader`, patients and controls differ in which tests they had, so a method can score by reading the gaps. In `abide` we leave out ten subjects
# whose brain volumes are impossible.
#
# | Cohort | Its question | Source |
# |---|---|---|
# | craig-schapiro | Cognitive impairment, from spinal fluid | {cite:t}`craig2011` |
# | bader | Alzheimer's disease, from spinal fluid | {cite:t}`bader2020` |
# | darwin | Alzheimer's disease, from handwriting | {cite:t}`cilia2022` |
# | abide | Autism, from MRI | {cite:t}`dimartino2014` |
# | breast | A tumour's subtype, from three kinds of omics | {cite:t}`singh2019` |
# | parkinson-speech | Parkinson's disease, from the voice | `pd_speech` in the R package `modeldata` |
# | stroke | Stroke, from plaque imaging | `ischemic_stroke` in `modeldata` |
# | liver-cancer | Recurrence | `hepatoCellular` in `asaur` |
# | cholangitis | Death in follow-up | `pbc` in `survival` |
# | breast-cancer | Malignancy, from cell nuclei | The Wisconsin data in scikit-learn |
# | mortality | Death in follow-up | `nhefs` in `causaldata` |

# %% tags=["experiment"]
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out)
DEMENTIA = ["craig-schapiro", "bader", "darwin"]
COMPARISONS = {
    "CMLS": ("zhou.complete", "ORI"),
    "IMLS": ("zhou.incomplete", "Zero"),
    "hLRR": ("dong.comparison", "Zero"),
}

# %%
sizes = chapter.stored("panel_cohorts").set_index("Cohort")
chapter.table(
    "panel-cohorts", sizes, "Subjects, those in the positive class, and those with every modality."
)

# %% [markdown]
# (panel-leads)=
# ## Each cohort, and all together
#
# Each paper's method is set against the mean of that paper's rivals, and against the plainest of them: a linear SVM, with the mean for anything missing.
# A cohort's interval comes from its folds. The pooled intervals take the *cohort* as their unit, so they describe the average over cohorts of this kind.

# %%
from mlslib.evaluation.evidence import Sample
from mlslib.evaluation.statistics import corrected_mean

panel_rows = chapter.stored("panel")


def leads(method, others):
    """A method's lead over the mean of others: on each cohort, and then pooled."""
    rows = panel_rows[panel_rows["design"] == COMPARISONS[method][0]]
    folds = rows.pivot(index=["unit", "fold"], columns="method", values=metric)
    gaps = folds[method] - folds[others or folds.columns.drop(method)].mean(axis=1, skipna=False)
    each = {name: corrected_mean(gaps[name], test_to_train=1 / 4) for name in rows["unit"].unique()}
    means = gaps.groupby("unit").mean()
    dementia = {name: each.pop(name) for name in DEMENTIA if name in each}
    pooled = {"Dementia cohorts": means[list(dementia)], "All cohorts": means}
    first, last = ({name: corrected_mean(own, 0.0)} for name, own in pooled.items())
    return dementia | first | each | last


# %%
from mlslib.plotting import panel, plot_intervals
from mlslib.plotting.style import INK, VERMILION


def draw(method):
    origin = "real data · gaps imposed where needed · stored results"
    figure, axes = panel(f"{method}'s lead", origin, height=3.2, ncols=2, sharey=True)
    rivals = {"its rivals' mean": None, "a linear SVM": [COMPARISONS[method][1]]}
    for ax, (name, others) in zip(axes, rivals.items(), strict=True):
        effects = leads(method, others)
        inks = [VERMILION if row.endswith("cohorts") else INK for row in effects]
        plot_intervals(effects, ax, inks, reference=0).set_xlabel(f"{metric} points over\n{name}")
    return figure


chapter.figure(
    "panel-leads",
    map(draw, COMPARISONS),
    "Leads with 95% intervals: CMLS on complete subjects, and IMLS and hLRR on all. The dementia "
    "cohorts come first. A diamond pools cohorts.",
)

# %% [markdown]
# ## Every method on every cohort

# %%
for method, (design, _) in COMPARISONS.items():
    sample = Sample.of(panel_rows[panel_rows["design"] == design], "unit", "", "")
    table = 100 * sample.table(metric).reindex(sizes.index).dropna(how="all")
    table.loc["Mean"] = table.mean(skipna=False)
    caption = f"The comparison with {method}: mean {metric} (%) over five folds"
    table = table.T.rename_axis(index="Method", columns=None).map("{:.1f}".format)
    for k, part in enumerate((table.iloc[:, :6], table.iloc[:, 6:]), 1):
        chapter.table(f"panel-{design}-{k}", part, f"{caption}, part {k}", True, ours=method)

# %% [markdown]
# ## Are the stored results still current?
#
# Stored results could go out of date when the code changes. So each default build fits a *slice* of them again: a few methods of each comparison, on one real cohort and on the first draw of the simulation.

# %% tags=["experiment"]
from mlslib.cohort import simulate
from mlslib.evaluation import Experiment, build, with_gaps
from mlslib.publish.stored import TEST_SCALE

slices = {}
if chapter.is_default:
    draw_1 = simulate(seed=1, test_scale=TEST_SCALE)
    for kind, unit, whole in [
        ("panel", "craig-schapiro", chapter.cohorts[1]),
        ("draws", "1", draw_1),
    ]:
        pair = whole.select(whole.pair)
        for design, subjects, names in [
            ("zhou.complete", pair.complete(), ["CMLS", "ORI", "Lasso"]),
            ("zhou.incomplete", with_gaps(pair), ["IMLS", "Zero", "MSC"]),
            ("dong.comparison", with_gaps(whole), ["hLRR", "Zero", "EM", "iMSF-1", "DMKL"]),
        ]:
            t = subjects.by_task(design[:4])[0]
            experiment = Experiment(t, build(names, t.modalities))
            (slices[kind, design, unit],) = chapter.plan(f"{kind}.{design}", [experiment])

# %%
from mlslib.publish.stored import stored_rows

moves = []
for (kind, *key), results in zip(slices, chapter.run(list(slices.values())), strict=True):
    rows = stored_rows(kind).groupby(["design", "unit", "task"]).get_group((*key, results.title))
    before = rows.groupby("method")["AUC"].mean()
    moves += list(100 * (results.means()["AUC"] - before[results.methods]).abs())
if moves:
    same = f"All {len(moves)} AUCs of the slice are within a point of the stored ones."
    chapter.say(
        chapter.finding(same, all(move < 1 for move in moves)),
        f"The largest difference is {max(moves):.2f}.",
    )

# %% tags=["answer"]
from mlslib.evaluation.claims import Comparison, directions

over_svm = {method: leads(method, [svm])["All cohorts"] for method, (_, svm) in COMPARISONS.items()}
in_dementia = {m: leads(m, [svm])["Dementia cohorts"] for m, (_, svm) in COMPARISONS.items()}
signs = directions([Comparison("", metric, lead) for lead in over_svm.values()])
WORDS = {1: "is better than", -1: "is worse than", 0: "is not clearly different from"}
chapter.answer(
    *(
        f"{method} {WORDS[sign]} a linear SVM, at {lead.points()} points of {metric}. Against the "
        f"mean of its paper's rivals, it stands at {leads(method, None)['All cohorts'].points()}. "
        f"On the dementia cohorts alone, its lead over the SVM is {in_dementia[method].points()}."
        for (method, lead), sign in zip(over_svm.items(), signs, strict=True)
    ),
    "These conclusions allow for our having tested three methods. The 95% intervals do not, so one "
    "can exclude zero without the difference being clear.",
)
