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

# %% [markdown]
# With twelve methods there are 66 pairs, and some would differ by luck alone. The paper guards against that with two tests {cite:p}`demsar2006`. Both begin by ranking the methods, from 1 for the best, within each of several independent data sets.
#
# - **Friedman's test** asks whether the mean ranks differ at all by more than chance would make them.
# - **Nemenyi's test** then says how far apart two mean ranks must be for those two methods to differ. That distance is the *critical difference*.
#
# ## The experiment
#
# It is the experiment of [Tables 4 to 6](dong_results.ipynb), with the paper's twelve methods, so nothing needs to be fitted again.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
task = None  # a name such as "AD vs NC", or None for each of Dong's tasks
methods = ["Zero", "KNN-mean", "EM", "SVD", "iMSF-1", "iMSF-2"]
methods += ["DMKL", "CH-CNMF", "DSAE", "LR", "Attf", "hLRR"]
added = []
seed = 0
missing = 0.5  # the share who lose each modality but the first, in a cohort without gaps
profile = "quick"
out = "build"

# %% tags=["experiment"]
from mlslib.evaluation import Experiment, with_gaps
from mlslib.publish import Chapter

chapter = Chapter(cohort, profile, out, added)
tasks = chapter.by_task([with_gaps(each, missing) for each in chapter.cohorts], "dong", task)
experiments = chapter.plan(
    "dong.ranks",
    [Experiment(t, chapter.methods(methods, t.modalities), chapter.profile, seed) for t in tasks],
)

# %% [markdown]
# (dong-fig6)=
# ## Figure 6: mean ranks
#
# The paper applies both tests to one task of one cohort, so we take the folds as the data sets, and rank by accuracy. A method
# with a failed fold cannot be ranked, and the tests need three that can.

# %%
from mlslib.evaluation.statistics import friedman_nemenyi
from mlslib.plotting import panel, plot_ranks


def rankings(all_scores, names=None):
    accuracies = {s: s.table("ACC").filter(names or s.methods).dropna(axis=1) for s in all_scores}
    return {s: friedman_nemenyi(table) for s, table in accuracies.items() if table.shape[1] > 2}


def draw(scores, ranking):
    figure, ax = panel(scores.title, scores, height=0.55 + 0.19 * len(ranking.mean_ranks))
    plot_ranks(ranking, highlight="hLRR", ax=ax)
    return figure


over_folds = rankings(chapter.run(experiments))
chapter.figure(
    "dong-fig6",
    [draw(*item) for item in over_folds.items()],
    "Each bar is one critical difference long. By Nemenyi's test, a method differs from hLRR if "
    "its bar misses the shaded band.",
)

# %% [markdown]
# (dong-table8)=
# ## Table 8: Friedman's test beside a corrected one
#
# Both tests assume that the data sets are independent, and folds are not: any two share most of their training subjects. If the cross-validation is repeated, the test
# subjects are reused as well, so the critical difference shrinks although not one subject has been added. The tests then find differences too readily.
#
# So the tables also give the test of {cite:t}`nadeau2003`, which allows for the overlap. Its p-values have Holm's correction for the number of comparisons, and a star marks one below 0.05.

# %%
import pandas as pd

from mlslib.evaluation import tables


def ranks_table(result, ranking):
    ranks, leads = ranking.mean_ranks.sort_values(), tables.leads(result, "hLRR", "ACC")
    apart = (ranks - ranks["hLRR"]).abs().drop("hLRR") > ranking.critical_difference
    columns = {
        "Mean rank": ranks.map("{:.2f}".format),
        "Nemenyi": apart.map({True: "differs", False: "not shown to differ"}),
        "hLRR's lead (points)": leads["text"],
        "Corrected p": leads["p"].map("{:.3f}".format),
    }
    return pd.DataFrame(columns, index=ranks.index).rename_axis("Method")


for k, (result, ranking) in enumerate(over_folds.items(), 1):
    if "hLRR" in ranking.mean_ranks:
        caption = f"{result.label}. Friedman's χ² = {ranking.statistic:.1f}, p = {ranking.p:.2g}."
        chapter.table(f"dong-table8-{k}", ranks_table(result, ranking), caption, folded=k > 1)

# %% [markdown]
# (dong-rank-claims)=
# ## The claims
#
# Separate cohorts and fresh draws *are* independent, so on them the two tests hold as published. The paper's claims are about AD against NC.

# %%
from mlslib.evaluation import method_names

evidence, names = chapter.evidence("dong.ranks"), method_names(methods)
blocks = {s: source for source in evidence for s in source.about("AD vs NC") or source.overall}
strongest = rankings(blocks, names)
chapter.figure(
    "dong-ranks-evidence",
    [draw(*item) for item in strongest.items() if item[0] not in over_folds],
    "Mean ranks in accuracy, with each cohort as one data set.",
)

# %%
from mlslib.evaluation.claims import Claim, Comparison


def by_nemenyi(rivals):
    def test(source):
        for ranking in rankings(source.about("AD vs NC"), names).values():
            for rival in (
                name for name in rivals if {"hLRR", name} <= set(ranking.mean_ranks.index)
            ):
                yield Comparison(rival, "Mean rank", ranking.lead("hLRR", rival), is_rank=True)

    return test


verdicts = chapter.judge(
    "dong-rank-claims",
    evidence,
    Claim(
        "D13",
        "4.6",
        "AD vs NC: by Nemenyi's test, hLRR ranks well ahead of Zero, SVD, iMSF, CH-CNMF and LR.",
        by_nemenyi(["Zero", "SVD", "iMSF-1", "iMSF-2", "CH-CNMF", "LR"]),
    ),
    Claim(
        "D15",
        "4.6",
        "AD vs NC: by the same test, hLRR ranks much like Attf, DMKL, the autoencoder, KNN and EM.",
        by_nemenyi(["Attf", "DMKL", "DSAE", "KNN-mean", "EM"]),
        of_equality=True,
    ),
)

# %% tags=["answer"]
from mlslib.evaluation.claims import standing


def finding(scores, ranking):
    ranks, name = ranking.mean_ranks, blocks[scores].name
    leads = {other: ranking.lead("hLRR", other) for other in ranks.index.drop("hLRR")}
    signs = {other: (lead.low > 0) - (lead.high < 0) for other, lead in leads.items()}
    differ = "differ" if ranking.p < 0.05 else "cannot be told apart"
    return (
        f"On {name}{'' if scores.title == name else f' ({scores.title})'}, the methods {differ} "
        f"(Friedman's p = {ranking.p:.2g}). hLRR is in place {ranks.rank(method='min')['hLRR']:.0f} "
        f"of {len(ranks)}. By Nemenyi's test it is {standing(signs.items())}."
    )


chapter.answer(*(finding(s, r) for s, r in strongest.items() if "hLRR" in r.mean_ranks))
