# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # One modality or two
#
# **How much does the second modality add, and does CMLS still lead without it?**

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
profile = "quick"
out = "build"

# %%
from mlslib.evaluation import prose, tables
from mlslib.evaluation import zhou_experiments as zhou
from mlslib.plotting import comparison as figures
from mlslib.publish.chapter import Chapter

chapter = Chapter(cohort, profile, out)
single = chapter.results(zhou.single)
partial = chapter.results(zhou.first_modality)
chapter.answer(
    prose.lead(
        "Using the second modality where it exists changes IMLS's AUC",
        {
            prose.where(r): r.difference("IMLS", zhou.on("IMLS", r.cohort.pair[0]), "AUC")
            for r in partial
        },
    ),
    *prose.standings(
        [zhou.alone(r, m) for r in single for m in r.cohort.pair], "CMLS", "one-modality case"
    ),
)

# %% [markdown]
# (zhou-fig4)=
# ## Figure 4: each modality alone
#
# These are the complete subjects and the folds of {ref}`Figure 3 <zhou-fig3>`. With one modality there
# is nothing to agree with, and CMLS is a linear SVM with an $\ell_1$ penalty.

# %%
chapter.figure(
    "zhou-fig4",
    [
        figures.comparison(zhou.alone(r, m), title=f"{r.task.name}: {m}")
        for r in single
        for m in r.cohort.pair
    ],
    "Accuracy and AUC from one modality: the mean over folds and its 95% interval.",
)

# %% [markdown]
# (zhou-fig6)=
# ## Figure 6: everyone's first modality
#
# Here every subject with the first modality takes part. The methods that name it in brackets use it
# alone, and the others also use the second modality where it exists. We add IMLS on the first modality,
# and Zero, so that the same method can be compared with and without the second.

# %%
chapter.figure(
    "zhou-fig6",
    map(figures.comparison, partial),
    "Accuracy and AUC on all subjects: the mean over folds and its 95% interval.",
)
chapter.table(
    "zhou-single-grids",
    tables.grid_table(single + partial),
    "The grids, and how often an edge won",
    folded=True,
)

# %% [markdown]
# ## The claims

# %%
chapter.claims("zhou_single")
