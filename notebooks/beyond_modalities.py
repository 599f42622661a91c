# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What each modality is worth
#
# **How much does one more kind of test improve a diagnosis? Should people who lack a test be left out of
# training? And which features would a second study find again?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for every task
method = "IMLS"  # a row of the table of methods, or "mypackage.module:MyClass"
added = []  # for comparisons between methods, of which this page has none
missing = 0.5  # the share of a complete cohort that loses each modality but the first
seed = 0
profile = "quick"
out = "build"

# %% [markdown]
# One model answers all three questions. IMLS suits them because it is quick, takes any set of
# modalities and selects features. [The report on your own cohort](manual/report.md) asks the first two with the
# same code, about the model that you would save.
#
# `model` is a name and a function that builds an estimator. To try
# other settings, replace it by something like
# `Method("Mine", "added", lambda m, _: IMLSCV(m, kappas=(10.0,)))`.

# %% tags=["experiment"]
from mlslib.audit import GAINS, INCOMPLETE, STABILITY
from mlslib.evaluation.methods import find_methods
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
tasks = chapter.by_task(chapter.cohorts, None, task)
(model,) = find_methods(method)

# %% [markdown]
# (audit-gains)=
# ## Adding a modality
#
# People who had a PET scan may differ from those who had none, so comparing the two groups says little
# about PET. Each experiment here takes the people who have all the modalities that it names, and fits
# the model with and without one of them on the same folds. A modality is added to the first one alone,
# and to all the others: one that repeats what another says can help in the first case and not in the
# second.

# %% tags=["experiment"]
experiments, skipped = GAINS.plan(tasks, model, chapter.profile, seed)
experiments = chapter.plan("audit.gains", experiments)

# %%
from mlslib.evaluation.tables import plan_table

chapter.table("audit-gains-plan", plan_table(experiments), "The experiments", folded=True)
chapter.note(*skipped)
results = chapter.run(experiments)
gains = [GAINS.audit(each, results) for each in chapter.cohorts]

# %% [markdown]
# Gains are measured in the {ref}`adjusted AUC <audit-adjusted-auc>`, so a modality earns nothing by
# revealing the site. Without sites, covariates or gaps, that is the ordinary area under the ROC curve
# (AUC). We call a gain *clear* if p < 0.05 after Holm's correction, which allows for the number of
# comparisons in its task. One that is not clear may still matter; the interval shows how large it could be.

# %%
from mlslib.audit.paired import AUC_GAIN
from mlslib.plotting.audits import audit_figures

chapter.figure(
    "audit-gains",
    audit_figures(gains, ["gains"], {AUC_GAIN: "Gain in adjusted AUC (points)"}, 0),
    "The gain from adding a modality, with a 95% interval. Each row uses only the people who have "
    "its modalities; the table counts them.",
)
for audit in gains:
    for table in audit.tables():
        chapter.table(*table, folded=True)

# %% [markdown]
# (audit-incomplete)=
# ## Keeping incomplete subjects
#
# The usual remedy for gaps is to analyse complete subjects only. Both models below are tested on the
# same complete subjects. One is trained on the other complete subjects, and the second on all the
# incomplete ones as well. A complete cohort is given gaps at random first.

# %% tags=["experiment"]
from mlslib.evaluation import with_gaps

gapped = [with_gaps(each, missing) for each in chapter.cohorts]
pairs, skipped = INCOMPLETE.plan(chapter.by_task(gapped, None, task), model, chapter.profile, seed)
pairs = chapter.plan("audit.incomplete", pairs)

# %%
chapter.note(*skipped)
results = chapter.run(pairs)
kept = [INCOMPLETE.audit(each, results) for each in gapped]
measures = {AUC_GAIN: "Gain in adjusted AUC (points)"}
chapter.figure(
    "audit-incomplete",
    audit_figures(kept, ["incomplete"], measures, 0, "Gain from keeping incomplete subjects"),
    "The adjusted AUC when incomplete subjects are kept, minus that when they are discarded, with its "
    "95% interval.",
)
for audit in kept:
    for table in audit.tables():
        chapter.table(*table, folded=True)

# %% [markdown]
# (audit-features)=
# ## Stable features
#
# A feature is worth reporting only if another sample would pick it too. Ordinary folds cannot show that:
# they share most of their training subjects, so they agree even about noise. Here each cohort's first
# task is split into two halves many times, and the model is tuned and fitted on every half.
#
# A fit keeps many weak features, so only its largest weights count as *leading*. A feature is *stable* if
# it leads in four fits out of five. The number of leaders is set so that about one feature at most would
# be stable by chance {cite:p}`meinshausen2010`.

# %% tags=["experiment"]
halves, skipped = STABILITY.plan(tasks, model, chapter.profile, seed)
halves = chapter.plan("audit.stability", halves)

# %%
chapter.note(*skipped)
results = chapter.run(halves)
stable = [STABILITY.audit(each, results) for each in chapter.cohorts]

# %% [markdown]
# The list is cautious. Features that carry the same signal take turns, so each can miss the threshold.
# A feature can also be stable because it cancels another's noise, with no link to the disease of its
# own.

# %%
from mlslib.audit.stability import STABLE
from mlslib.plotting import panel
from mlslib.plotting.style import BLUE, INK, ORANGE, label_rows


def bars(audit):
    leading, weights = (audit.cells("features", name) for name in ("Leading", "Mean weight"))
    source = audit.frame["source"].iloc[0]
    figure, ax = panel(leading[0].task, source, None, 0.8 + 0.17 * len(leading))
    for sign, ink, label in ((1, ORANGE, "positive weight"), (-1, BLUE, "negative")):
        rows = [k for k, cell in enumerate(weights) if sign * cell.estimate > 0]
        if rows:
            ax.barh(rows, [100 * leading[k].estimate for k in rows], 0.7, color=ink, label=label)
    ax.legend(loc="lower right", bbox_to_anchor=(1.04, 0.98), ncols=2, handlelength=1)
    ax.axvline(100 * STABLE, color=INK, linewidth=0.8, linestyle="--")
    label_rows(ax, [cell.row for cell in leading])
    ax.set(xlim=(0, 100), xlabel="Fits in which it leads (%)")
    return figure


chapter.figure(
    "audit-features",
    [bars(audit) for audit in stable if audit.cells("features")],
    "How often a feature is among a fit's largest weights, with the same sign. The dashed line is "
    "the threshold for a stable feature. A positive weight points to the class that the title "
    "names first.",
)
for audit in stable:
    chapter.note(*audit.conclusions, *audit.warnings)
    for table in audit.tables():
        chapter.table(*table, folded=True)

# %% [markdown]
# ## Is it better than chance at all?
#
# A permutation test redoes the whole procedure, folds and tuning included, with the diagnoses shuffled
# among people who are alike in site, covariates and gaps. Each shuffle costs one cross-validation, so
# it runs only on request:
#
# ```
# mlslib evaluate study.toml --permutations 199
# ```


# %% tags=["answer"]
def clear(audits, table):
    """The gains that survive Holm's correction, from the largest down."""
    found = [(c.estimate, c, a.name) for a in audits for c in a.cells(table, AUC_GAIN)]
    return [(cell, name) for _, cell, name in sorted(found, reverse=True) if cell.p < 0.05]


helping = [(cell, name) for cell, name in clear(gains, "gains") if cell.estimate > 0]
n_tried = sum(len(audit.cells("gains", AUC_GAIN)) for audit in gains)
if helping:
    best, name = helping[0]
    adding = (
        f"A modality clearly helps in {len(helping)} of {n_tried} comparisons. The largest gain is "
        f"{100 * best.estimate:.0f} points of AUC, for {best.row} ({best.task} in {name})."
    )
else:
    adding = "No modality is shown to add to the others here." * bool(n_tried)
if any(cell.estimate < 0 for cell, _ in clear(kept, "incomplete")):
    keeping = "Find out how the incomplete subjects differ before keeping them, for they do harm."
elif clear(kept, "incomplete"):
    keeping = "Keep the incomplete subjects: they improve the predictions for the complete ones."
else:
    keeping = (
        "Keep the incomplete subjects, so that the model serves them too. Whether that also helps "
        "the complete ones cannot be told here."
    )
shares = [
    f"{found.text()} of {total.text()} in {audit.name}"
    for audit in stable
    for found, total in zip(
        *(audit.cells("stability", m) for m in ("Stable", "Features")), strict=True
    )
    if not found.status
]
chapter.answer(
    adding,
    keeping * any(audit.exhibits for audit in kept),
    f"Report only the features that are chosen again and again: {', '.join(shares)}."
    * bool(shares),
)
