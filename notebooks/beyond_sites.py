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
added = []
profile = "quick"
out = "build"

# %% tags=["experiment"]
from mlslib.audit import run as study
from mlslib.publish import audit_figures as show
from mlslib.publish.chapter import Chapter

chapter = Chapter(cohort, profile, out, added)
show.plan(chapter, study.SITE_AUDIT, study.ADJUSTMENT, study.NEW_SITES, study.VISITS)

# %%
audit, adjustment, new_sites, visits = (
    show.own(chapter, analysis) + show.stored(chapter, analysis)
    for analysis in (study.SITE_AUDIT, study.ADJUSTMENT, study.NEW_SITES, study.VISITS)
)
show.headline(chapter, audit + adjustment + new_sites + visits)

# %% [markdown]
# (study-site-audit)=
# ## Does the site predict the diagnosis?
#
# Scanners and laboratories leave their mark on the features. If sites also differ in their share of
# patients, a model can score well by recognising the site. This audit guesses the diagnosis from the site
# alone.

# %%
show.details(chapter, audit)

# %% [markdown]
# (study-adjustment)=
# ## Adjusting inside the folds
#
# For each feature $j$, least squares on the training subjects who have it fits the covariates $c$ and
# a mean for each site:
#
# $$x_{ij} = \mu_j + (c_i - \bar c)^\top \beta_j + \gamma_{\mathrm{site}(i),j} + \varepsilon_{ij}.$$
#
# The two middle terms are subtracted from training and test subjects alike. A missing covariate, or a site
# that training did not see, is left unadjusted. Differences in spread between sites remain.
#
# The regression leaves the diagnosis out. Where site or age goes with the diagnosis, it therefore removes
# part of the disease's signal too, and accuracy errs low. Protecting the diagnosis
# (`keep_diagnosis=True`) errs the other way: with many features, a model can then read a site's share of
# patients from adjusted values that are pure noise.

# %%
chapter.figure(
    "study-adjustment",
    show.changes(adjustment, "adjustment", "Gain from adjusting"),
    "Adjusted minus unadjusted, in AUC and accuracy (ACC), with 95% intervals. The folds mix the sites.",
)
show.details(chapter, adjustment)

# %% [markdown]
# (study-sites)=
# ## Leaving one site out
#
# Folds that mix the sites estimate accuracy for a new subject at a known site. Holding out a whole site
# estimates it for a new clinic, here on each cohort's first task. The held-out site's effect cannot be
# learned, so it stays in. A shift of all its scores leaves its AUC alone but can spoil its accuracy. A
# site with one class has no AUC, and is shown as undefined.

# %%
chapter.figure(
    "study-sites",
    show.held_out_sites(new_sites),
    "The AUC at each held-out site, and the weighted mean, with 95% intervals. The line is chance.",
)
show.details(chapter, new_sites, folded=["sites"])

# %% [markdown]
# (study-visits)=
# ## Repeated visits
#
# Two visits of one person resemble each other, so a model that trains on one can recognise the other. When
# a study file names the person behind each row, all of a person's visits stay in one fold, for tuning and
# for testing. For such a cohort, the table also shows what splitting them would have reported.

# %%
show.details(chapter, visits)
