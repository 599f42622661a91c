# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sites, covariates and visits
#
# **Does the model find the disease or the clinic, and does it work at a site that it has never seen?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs NC", or None for every task
method = "IMLS"  # a row of the table of methods, or "mypackage.module:MyClass"
added = []  # for comparisons between methods, of which this page has none
seed = 0
profile = "quick"
out = "build"

# %% [markdown]
# ## The cohorts
#
# Scanners and laboratories leave their mark on the features. If sites also differ in their share of
# patients, a model can score well by recognising the site.
#
# The book's own cohorts name no sites, so this page invents two in which the truth is known. Each has
# four clinics, where 10% to 90% of the people are patients, and sees everyone twice. Each clinic
# shifts every feature. In the cohort called *planted disease*, the disease changes five features. In
# *pure noise*, it changes nothing. On your own cohort, the page analyses that instead.

# %% tags=["experiment"]
import numpy as np
import pandas as pd

from mlslib.cohort import Cohort, Task


def four_clinics(name, effect, n=240):
    rng = np.random.default_rng(seed)
    site = np.arange(n) % 4
    ill = rng.random(n) < np.array([0.1, 0.3, 0.7, 0.9])[site]
    values = rng.normal(size=(n, 30)) + rng.normal(size=(4, 30))[site]
    values[:, :5] += effect * ill[:, None]
    person = np.arange(n).repeat(2)
    X = pd.DataFrame(values[person] + rng.normal(0, 0.3, (2 * n, 30))).add_prefix("region ")
    y = pd.Series(np.where(ill, "AD", "NC")[person])
    subjects = pd.DataFrame({"clinic": [f"Clinic {k + 1}" for k in site[person]], "person": person})
    roles = {"subjects": subjects, "site": "clinic", "group": "person", "simulated": True}
    return Cohort(name, X, y, {"mri": list(X)}, (Task("AD vs NC", ("AD",), ("NC",)),), **roles)


# %% [markdown]
# `model` is a name and a function that builds an estimator. To try other settings, replace it by
# something like `Method("Mine", "added", lambda m, _: IMLSCV(m, kappas=(10.0,)))`. Each of the four
# analyses turns it into experiments, which the sections below explain.

# %% tags=["experiment"]
from mlslib.audit import ADJUSTMENT, NEW_SITES, SITES, VISITS
from mlslib.evaluation.methods import find_methods
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
invented = [four_clinics("pure noise", effect=0), four_clinics("planted disease", effect=0.8)]
cohorts = invented if chapter.is_default else chapter.cohorts
tasks = chapter.by_task(cohorts, None, task)
(model,) = find_methods(method)

analyses = {"sites": SITES, "adjustment": ADJUSTMENT, "new_sites": NEW_SITES, "visits": VISITS}
experiments, skipped = {}, []
for name, analysis in analyses.items():
    planned, reasons = analysis.plan(tasks, model, chapter.profile, seed)
    experiments[name] = chapter.plan(f"audit.{name}", planned)
    skipped += reasons

# %% [markdown]
# Two real cohorts join the invented ones, from stored results for Fusion, the model that
# [the report](manual/report.md) describes. `bader` has proteins in the spinal fluid of people with and without
# Alzheimer's disease {cite:p}`bader2020`. `abide` has MRI of people with and without autism, from 20 sites
# {cite:p}`dimartino2014`, and is adjusted for age too.

# %%
from mlslib.evaluation.tables import plan_table

planned = [experiment for own in experiments.values() for experiment in own]
chapter.table("audit-sites-plan", plan_table(planned), "The experiments", folded=True)
chapter.run(planned)
stored = [chapter.stored(f"audit_{name}") for name in ("bader", "abide") if chapter.is_default]
audits = {}
for name, analysis in analyses.items():
    results = chapter.run(experiments[name])
    audits[name] = [analysis.audit(each, results) for each in cohorts]
    audits[name] += [analysis.restored(frame) for frame in stored if analysis is not VISITS]
chapter.note(*skipped, *(note for audit in audits["sites"] for note in audit.notes))

# %% [markdown]
# (audit-sites)=
# ## Does the site predict the diagnosis?
#
# The first experiment throws every measurement away, and guesses the diagnosis by the share of
# patients at the subject's site in the training fold.

# %%
from mlslib.plotting.audits import audit_figures


def show_tables(name, folded=True):
    for audit in audits[name]:
        for table in audit.tables():
            chapter.table(*table, folded=folded)


chapter.figure(
    "audit-sites",
    audit_figures(audits["sites"], ["site-audit"], {"AUC": "AUC (%)"}, 50, "From the site alone"),
    "The cross-validated area under the ROC curve (AUC) of a guess from the site, with its 95% "
    "interval. The line is chance.",
)
show_tables("sites")

# %% [markdown]
# (audit-adjustment)=
# ## Adjusting the features
#
# One remedy is to take each site's mark out of the features, along with the effects of *covariates* such
# as age. Within each training fold, each feature $j$ of subject $i$ is fitted by
#
# $$x_{ij} = \mu_j + \delta_{y_i j} + (c_i - \bar c)^\top \beta_j + \gamma_{s_i j}
# + \sigma_{s_i j}\,\varepsilon_{ij}.$$
#
# Here $\mu$ is the mean, $\delta$ the effect of the diagnosis $y$, and $\beta$ that of the covariates
# $c$, whose mean is $\bar c$. Site $s$ shifts the feature by $\gamma$, and stretches the rest, $\varepsilon$, by $\sigma$. The
# covariates' effect, the shift and the stretching are undone in training and test subjects alike. The
# effect of the diagnosis stays in. It is learned only from people who are alike in site and
# covariates, so a clinic full of patients does not lose its disease.
#
# Removing an effect that is not there would write the site into the feature. So every effect is
# shrunk towards zero, the more so the smaller the site, and a site with fewer than five people gets
# none. Ratings, counts and columns with a pile of equal values are left alone, because a tree can see
# the smallest shift in them.
#
# (audit-adjusted-auc)=
# ## The adjusted AUC
#
# No adjustment is perfect, so the evaluation does not rely on one. A logistic regression estimates
# each person's chance $e$ of being a patient from the site, the covariates and the gaps. The *adjusted
# AUC* then gives a patient the weight $1 - e$ and a control the weight $e$. So a patient from a clinic
# full of patients counts little, and a control from there counts much. These are *overlap weights*
# {cite:p}`li2018`. Under them the two classes are alike in all that the
# regression saw, so recognising the site earns nothing. People who have no counterpart in the other
# class hardly count, which widens the interval. The weights cannot balance a confounder that the study
# does not name.

# %%
measures = {"AUC": "AUC (%)", "Adjusted AUC": "Adjusted\nAUC (%)"}
chapter.figure(
    "audit-adjustment",
    audit_figures(audits["adjustment"], ["adjustment-auc"], measures, 50),
    "The plain and the adjusted AUC of the same model, on the features as measured and on adjusted "
    "ones, with 95% intervals. The folds mix the sites. The line is chance.",
)
show_tables("adjustment")

# %% [markdown]
# (audit-new-sites)=
# ## Leaving one site out
#
# Folds that mix the sites estimate accuracy for a new subject at a known site. Holding out a whole site
# estimates it for a new clinic, here on each cohort's first task. The held-out site's effect cannot be
# learned, so it stays in. A shift of all its scores leaves its AUC alone, but can spoil its decisions. To
# see those, run `mlslib evaluate` with `--hold-out site=NAME`. A site with one class has no AUC.

# %%
from mlslib.audit.adjustment import CORRECTED, RAW

measures = {
    f"AUC, {RAW}": "AUC (%), features\nas measured",
    f"AUC, {CORRECTED}": "AUC (%), features\nadjusted",
}
chapter.figure(
    "audit-new-sites",
    audit_figures(audits["new_sites"], ["sites", "site-summary"], measures, 50),
    "The AUC at each held-out site, and the weighted mean, with 95% intervals. The line is chance.",
)
show_tables("new_sites")

# %% [markdown]
# (audit-visits)=
# ## Repeated visits
#
# Two visits of one person resemble each other, so a model that trains on one can recognise the other.
# All of a person's visits therefore stay in one fold, for tuning and for testing. The table also shows
# what splitting them would have reported.

# %%
show_tables("visits", folded=False)


# %% tags=["answer"]
from mlslib.evaluation.prose import join


def first(name, table, *measures):
    """Each cohort's name, and the first cell of each measure."""
    own = [audit for audit in audits[name] if audit.exhibits]
    return [(audit.name, *(audit.cells(table, each)[0] for each in measures)) for audit in own]


guessed = first("sites", "site-audit", "AUC", "p")
tied = [name for name, _, test in guessed if test.p < 0.05]
free = [name for name, _, test in guessed if test.p >= 0.05]
if any(audit.warnings for audit in audits["sites"]):
    lead = (
        "A model can find the clinic instead of the disease. So name the site in the study file, "
        "and report the adjusted AUC and the AUC at held-out sites."
    )
elif guessed:
    lead = (
        "The site is not shown to predict the diagnosis, so there is little to gain by finding it."
    )
else:
    lead = "This cannot be told here, for want of two or more named sites with enough subjects."
falls = [
    (plain.estimate - adjusted.estimate, name, plain, adjusted)
    for name, plain, adjusted in first("adjustment", "adjustment-auc", "AUC", "Adjusted AUC")
    if not adjusted.status
]
held_out = first("new_sites", "site-summary", f"AUC, {CORRECTED}")
abroad = [f"{area.estimate:.0%} in {name}" for name, area in held_out if not area.status]
chapter.answer(
    lead,
    *(
        f"In {name}, the disease cannot be told from the site, the covariates and the gaps."
        for name, adjusted in first("adjustment", "adjustment-auc", "Adjusted AUC")
        if adjusted.status == "undefined"
    ),
    f"The site alone predicts the diagnosis in {join(tied)}. " * bool(tied)
    + f"It is not shown to in {join(free)}. " * bool(tied and free)
    + "".join(
        f"In {name}, the AUC falls from {plain.estimate:.0%} to {adjusted.estimate:.0%} once the "
        "site earns no credit."
        for fall, name, plain, adjusted in sorted(falls)[-1:]
        if fall > 0.01
    ),
    f"At a site that the model has never seen, the mean AUC is {join(abroad)}." * bool(abroad),
)
