# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Friedman and Nemenyi
#
# **Do the methods differ by more than chance, and which differ from hLRR?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import dong_experiments as dong
from mlslib.evaluation import prose
from mlslib.publish.chapter import Chapter
from mlslib.report import dong_figures

chapter = Chapter(cohort, profile, out)
results = chapter.results(dong.comparison, quiet=True)
chapter.answer(*map(dong_figures.ranks_finding, results))
chapter.note(*chapter.evidence.reasons([dong.comparison]))

# %% [markdown]
# Friedman's test ranks the methods within each of several independent data sets, and Nemenyi's says how
# far apart two mean ranks must be {cite:p}`demsar2006`. The paper applies them to one task, so we take the
# folds as the data sets, and rank by accuracy.
#
# Folds are not independent: any two share most of their training subjects, and repeats reuse the test
# subjects. Adding repeats shrinks the critical difference without adding a single subject. So the tables
# also give the corrected test of {cite:t}`nadeau2003`, with Holm's adjustment, and the verdict rests on that.
#
# (dong-fig6)=
# ## Figure 6: mean ranks

# %%
chapter.figure(
    "dong-fig6",
    map(dong_figures.ranks_figure, results),
    "Each bar is one critical difference long. By Nemenyi's test, a method differs from hLRR if its bar misses the shaded band.",
)

# %% [markdown]
# (dong-table8)=
# ## Table 8: the published test beside the corrected one

# %%
for k, r in enumerate(results, 1):
    found = dong_figures.ranking(r)
    chapter.table(
        f"dong-table8-{k}",
        dong_figures.ranks_table(r),
        f"{r.task.name}, {prose.provenance(r.cohort, chapter.profile)}. Friedman's χ² = {found.statistic:.1f}, p = {found.p:.2g}.",
        folded=k > 1,
    )

# %% [markdown]
# ## The claims

# %%
chapter.claims("dong_ranks")
