# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the gaps give away
#
# **Can the diagnosis be guessed just from which tests a person had? And is the model as good for people
# who had fewer tests?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs MCI", or None for every task
method = "Fusion"  # a row of the table of methods, or "mypackage.module:MyClass"
added = []  # for comparisons between methods, of which this page has none
missing = 0.5  # the share of a complete cohort that loses each modality but the first
seed = 0
profile = "quick"
out = "build"

# %% [markdown]
# (audit-gaps)=
# ## The gaps alone
#
# A {term}`modality` is seldom missing at random. One clinic may take spinal fluid only from patients,
# and another may have no PET scanner. A model can then learn who was measured instead of what was
# found, and fail where the habits differ.
#
# So the first experiment throws every measurement away, and keeps only which modalities each subject
# has: the subject's *pattern*. It guesses the diagnosis by the share of patients with the same pattern
# in the training fold. Only a cohort's own gaps are worth asking about.

# %% tags=["experiment"]
from mlslib.audit import GAPS, PATTERNS
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
tasks = chapter.by_task(chapter.cohorts, None, task)
guesses, skipped = GAPS.plan(tasks, None, chapter.profile, seed)
guesses = chapter.plan("audit.gaps", guesses)

# %% [markdown]
# A statistical test then asks whether pattern and diagnosis go together more than chance allows. The
# book's default cohorts have no gaps that a clinic made. The real `bader` cohort has, so a default build
# adds its stored results.

# %%
from mlslib.plotting.audits import audit_figures

results = chapter.run(guesses)
audits = [GAPS.audit(each, results) for each in chapter.cohorts]
if chapter.is_default:
    audits.append(GAPS.restored(chapter.stored("audit_bader")))
chapter.note(*skipped, *audits[-1].notes)
chapter.figure(
    "audit-gaps",
    audit_figures(audits, ["gaps"], {"AUC": "AUC (%)"}, 50, "Diagnosis from the gaps alone"),
    "The cross-validated area under the ROC curve (AUC) of a guess from the pattern, with its 95% "
    "interval. The line is chance.",
)
for audit in audits:
    chapter.note(*audit.warnings)
    for table in audit.tables():
        chapter.table(*table, folded=True)

# %% [markdown]
# A test that finds nothing does not prove that the gaps are random, and this one does not see single
# missing cells. The {ref}`adjusted AUC <audit-adjusted-auc>` gives no credit for either kind of gap,
# whatever the test says.
#
# (audit-patterns)=
# ## Accuracy for each pattern
#
# An overall figure mixes people who had every test with people who had one. Here one model is trained
# on everyone, and its out-of-fold predictions are divided by pattern. A complete cohort is given gaps at
# random first. The model is costly, so only each cohort's first task is analysed.
#
# `model` is a name and a function that builds an estimator. To try other settings, replace it by
# something like `Method("Mine", "added", lambda m, _: FusionClassifier(m, learn_from_gaps=True))`.

# %% tags=["experiment"]
from mlslib.evaluation import with_gaps
from mlslib.evaluation.methods import find_methods

(model,) = find_methods(method)
gapped = [with_gaps(each, missing) for each in chapter.cohorts]
experiments, skipped = PATTERNS.plan(
    chapter.by_task(gapped, None, task), model, chapter.profile, seed
)
experiments = chapter.plan("audit.patterns", experiments)

# %%
from mlslib.evaluation.tables import plan_table

chapter.table("audit-patterns-plan", plan_table(experiments), "One experiment for each cohort.")
chapter.note(*skipped)
results = chapter.run(experiments)
by_pattern = [PATTERNS.audit(each, results) for each in gapped]

# %% [markdown]
# Each person counts once, however many visits there are. The patterns hold different people, so the
# distance between two of them is not the worth of a modality: {ref}`audit-gains` measures that.
# [The report on your own cohort](manual/report.md) uses the same code to divide its predictions by sex, age and
# site as well.

# %%
chapter.figure(
    "audit-patterns",
    audit_figures(by_pattern, ["patterns"], {"AUC": "AUC (%)"}, 50),
    "The AUC within each pattern, with its 95% interval. The line is chance.",
)

# %% [markdown]
# (audit-calibration)=
# ## Calibration for each pattern
#
# Of the subjects who are given a probability of 80%, four in five should be patients, whichever
# modalities they have. Such probabilities are called *calibrated*. The figure sorts a pattern's subjects into bins by their probability, and sets
# each bin's share of positives against it.

# %%
from mlslib.plotting import panel
from mlslib.plotting.audits import plot_reliability
from mlslib.plotting.style import shorten


def reliability(cells):
    rows = list(cells.groupby("row", sort=False))[:4]
    shape = {"nrows": (len(rows) + 1) // 2, "ncols": min(len(rows), 2), "squeeze": False}
    task, source = cells.iloc[0][["task", "source"]]
    figure, axes = panel(task, source, None, 0.2 + 1.6 * shape["nrows"], **shape)
    for ax, (pattern, own) in zip(axes.flat, rows, strict=False):
        plot_reliability(own, ax).set_title(shorten(pattern, 24))
    for ax in axes.flat[len(rows) :]:
        ax.set_visible(False)
    return figure


curves = [audit.frame.query("table == 'reliability'") for audit in by_pattern]
chapter.figure(
    "audit-calibration",
    [reliability(cells) for cells in curves if len(cells)],
    "The observed share of positives, with its 95% interval, against the mean prediction, for the "
    "commonest patterns. Calibrated probabilities follow the diagonal.",
)

# %% [markdown]
# The table's last column compares a pattern's mean prediction with its real share of patients. Fusion
# assumes the same share in every pattern, because one clinic's habits do not carry over to the next. So
# where the gaps follow the diagnosis, expect the two to differ.

# %%
for audit in by_pattern:
    chapter.note(*audit.warnings)
    for table in audit.tables():
        chapter.table(*table)

# %% tags=["answer"]
from mlslib.evaluation.prose import join

tests = [(a, cell) for a in audits for cell in a.cells("gaps", "p") if cell.task]
tied = {a.name: (a, cell.task) for a, cell in reversed(tests) if cell.p < 0.05}
guesses = [
    f"{area.estimate:.0%} in {name}"
    for name, (a, task) in tied.items()
    for area in a.cells("gaps", "AUC")
    if area.task == task
]
if guesses:
    lead = (
        "Yes, the gaps can give the diagnosis away. Knowing only which tests a person had gives an "
        f"AUC of {join(guesses)}, where chance gives 50%. Check this before you trust a model."
    )
else:
    lead = "The gaps are not shown to give the diagnosis away here." * bool(tests)
areas = [[c for c in a.cells("patterns", "AUC") if not c.status] for a in by_pattern]
unequal = [
    a.conclusions[0]
    for a, own in zip(by_pattern, areas, strict=True)
    if any(cell.p < 0.05 for cell in own)
]
if unequal:
    advice = f"Accuracy depends on the pattern, so report it for each. {unequal[0]}"
else:
    advice = "Whether accuracy depends on the pattern cannot be told here." * any(areas)
chapter.answer(lead, advice)
