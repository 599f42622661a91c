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
# **Does the pattern of missing modalities alone predict the diagnosis or the site? And how far can a
# prediction be trusted for each pattern?**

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
# Modalities are seldom missing at random. One clinic may take cerebrospinal fluid only from patients,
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
# The verdict comes from a test on the table of counts, with one row for each person. The default cohorts
# have no gaps that a clinic made. The `bader` cohort has, so a default build adds its stored results.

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
# Each person counts once, however many visits or repeats there are. The intervals are Wilson's for
# accuracy and Newcombe's for AUC. They cover the choice of test subjects, and take the fitted models as
# given. Patterns hold different people, so the distance between two of them is not the worth of a
# modality: {ref}`audit-gains` measures that.

# %%
chapter.figure(
    "audit-patterns",
    audit_figures(by_pattern, ["patterns"], {"AUC": "AUC (%)", "ACC": "Accuracy (%)"}),
    "AUC and accuracy for everyone and within each pattern, with 95% intervals.",
)

# %% [markdown]
# (audit-calibration)=
# ## Calibration for each pattern
#
# Of the subjects who are given a probability of 80%, four in five should be positive, whichever
# modalities they have. The figure sorts a pattern's subjects into bins by their probability, and sets
# each bin's share of positives against it.

# %%
from mlslib.plotting import panel
from mlslib.plotting.style import FAINT, INK, shorten


def reliability(cells):
    rows = list(cells.groupby("row", sort=False))
    rows = (rows[1:] or rows)[:4]  # everyone's curve comes first
    shape = {"nrows": (len(rows) + 1) // 2, "ncols": min(len(rows), 2), "squeeze": False}
    task, source = cells.iloc[0][["task", "source"]]
    figure, axes = panel(task, source, None, 0.2 + 1.6 * shape["nrows"], **shape)
    for ax, (pattern, own) in zip(axes.flat, rows, strict=False):
        predicted = 100 * own.query("measure == 'Predicted'")["estimate"]
        observed = 100 * own.query("measure == 'Observed'")[["estimate", "low", "high"]]
        ax.plot([0, 100], [0, 100], color=FAINT)
        ax.vlines(predicted, observed["low"], observed["high"], color=INK, linewidth=0.9)
        ax.plot(predicted, observed["estimate"], "o-", color=INK, markersize=3.5, linewidth=0.7)
        ax.set(title=shorten(pattern, 24), xlabel="Predicted (%)", ylabel="Observed (%)")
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
# The table tests two ways to miss: a mean prediction that differs from the observed share, and a slope
# of the outcome on the predicted log odds that differs from one. Below one, the model is too sure.
# Fusion assumes the same share of patients in every pattern, because a clinic's habits do not carry
# over to the next. Where the gaps follow the diagnosis, expect the means to differ.

# %%
for audit in by_pattern:
    for table in audit.tables():
        chapter.table(*table)

# %% tags=["answer"]
warnings = [sentence for audit in audits for sentence in audit.warnings]
calm = [sentence for audit in audits for sentence in audit.conclusions]
if warnings:
    lead = "Yes, the gaps can give the diagnosis or the site away, so audit them before you trust a model."
else:
    lead = "The gaps are not shown to give anything away here." if calm else ""
areas = [[c for c in a.cells("patterns", "AUC")[1:] if not c.status] for a in by_pattern]
if any(one.low > other.high for own in areas for one in own for other in own):
    advice = "Accuracy depends on the pattern, so quote each subject that of their own."
else:
    advice = "Whether accuracy depends on the pattern cannot be told here." * any(areas)
chapter.answer(
    " ".join([lead, *warnings]).strip(),
    " ".join(calm),
    advice,
    *(" ".join(audit.conclusions + audit.warnings) for audit in by_pattern),
)
