# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The claims
#
# **Which of the papers' statements hold?**

# %% [markdown]
# We list each paper's claims in our own words, and number them Z1, Z2 and so on for Zhou, and D1, D2 and so on for Dong. The sign § gives the section of the paper that makes the claim. Each is judged in the chapter that holds its experiment, by [one rule](#the-rule).
#
# **No verdict is about the papers' own data**,
# which we do not have. A claim can fail on other subjects and still hold on ADNI.

# %% tags=["parameters"]
cohort = ["simulated", "craig-schapiro"]
added = []
runs = 1000
seed = 0
profile = "quick"
out = "build"

# %% tags=["summary"]
from mlslib.publish.chapter import verdict_table
from mlslib.publish.reproduce import Build

build = Build(cohort, profile, out, added)
chapter, verdicts = build.setting, build.summary().verdicts
verdicts = verdicts.sort_values("claim", key=lambda keys: keys.str[1:].astype(int), kind="stable")

# %% [markdown]
# (claims-zhou)=
# ## Zhou 2020: CMLS and IMLS


# %%
def show(paper, initial):
    own = verdicts[verdicts["claim"].str.startswith(initial)]
    main, asides = (verdict_table(own[own["aside"] == flag], brief=True) for flag in (False, True))
    chapter.table(f"claims-{paper}", main, "The main claims. Each link leads to the evidence.")
    chapter.table(f"asides-{paper}", asides, "What the paper says in passing", folded=True)


show("zhou", "Z")

# %% [markdown]
# (claims-dong)=
# ## Dong 2021: hLRR
#
# The paper's two statements on [run time](dong_time.ipynb), D9 and D10, concern its authors' programs, and get no verdict.

# %%
show("dong", "D")

# %% [markdown]
# (claims-rule)=
# ## The rule
#
# One fixed rule turns the results into verdicts, so that we cannot favour the claims that we like.
#
# **First, a claim becomes a list of comparisons.** "CMLS beats every other method" means one comparison for each rival and each metric that the paper names. We ask for no more than the paper says. The exception is Z16, which names no rival, so its chapter sets a bar.
#
# **Second, each comparison is measured** on every kind of evidence that can test it. There are four, from the strongest down:
#
# | Evidence | What counts as one observation | It is used for |
# |---|---|---|
# | A proof | | What is true of any data |
# | The [real cohorts](panel.ipynb) | A cohort | General claims, which name none of ADNI's tasks |
# | Fresh draws of the [simulation](data.ipynb), each at the papers' size and scored on a large new test set | A draw. For a general claim, its three tasks are averaged. | Every claim that it can test |
# | Cross-validation of one cohort, with intervals that allow for overlapping folds {cite:p}`nadeau2003`. Repeating the folds does not narrow them. | A fold | Your own cohort, or an experiment that you have edited |
#
# The real cohorts and the draws take too long to fit in every build, so their results are stored. They were made with the `quick` profile's grids, whichever profile you build. [Wider grids](beyond_tuning.ipynb) gain hLRR nothing.
#
# **Third, we ask whether each difference is clear.** It must pass two checks.
#
# 1. It is unlikely to be luck. Its p-value gets the correction of {cite:t}`holm1979` for the claim's other comparisons. It must then be below 0.05, divided by the number of kinds of evidence that can test the claim.
# 2. It may be large enough to matter: its 95% interval does not lie wholly within ±1 percentage point.
#
# The intervals that the book prints are plain, uncorrected ones. So an interval can exclude zero while its comparison is still not clear.
#
# **Last, the comparisons give a verdict.** The strongest evidence that gives any verdict but "unresolved" decides. So wherever the simulation decides a general claim, the real cohorts could not tell.
#
# | Verdict | It means |
# |---|---|
# | holds | The method is clearly ahead in every comparison. |
# | holds in part | It is clearly ahead in some, and the rest have their whole interval within ±1 point. |
# | smaller than claimed | It is clearly ahead in every comparison, but an interval lies wholly below the lead that the paper reports. |
# | reversed | It is clearly behind in at least one comparison. The chapter says in how many. |
# | no difference to speak of | Every interval lies within ±1 point. |
# | unresolved | None of these. The chapter gives the smallest lead that would have been detected four times in five. |
# | cannot be tested here | The data lack the task, or no classifier could lead by as much as the paper reports. |
#
# A few claims say that two things are *alike*. Such a claim holds if every interval lies within ±1 point, and is reversed if a clear difference lies wholly outside that. Nemenyi's test of ranks can reverse such a claim, but cannot confirm it. A fit that failed gives no interval, and so
# resolves nothing.
#
# (claims-errors)=
# ## How often is the rule wrong?
#
# We can measure that, by giving the rule cases in which we know the truth. We take the stored differences between a paper's method and each rival, in accuracy and in AUC, and subtract their means. What is left is realistic noise with
# no true lead. Each run draws as many cohorts from that noise as we really have, flips the sign of a random half, and adds a lead of our choosing.

# %%
import numpy as np

from mlslib.evaluation.claims import Comparison, strongest
from mlslib.evaluation.statistics import t_effect
from mlslib.publish.stored import stored_evidence

rng = np.random.default_rng(seed)


def noise(source, method):
    """Units × comparisons, centred."""
    (sample,) = source.overall
    tables = [
        sample.table(m).drop(columns=["Ceiling", "ScoreComp"], errors="ignore")
        for m in ("ACC", "AUC")
    ]
    gaps = np.hstack([table.drop(columns=method).rsub(table[method], axis=0) for table in tables])
    return (gaps - gaps.mean(axis=0)) * np.sqrt(len(gaps) / (len(gaps) - 1))


def comparisons(residuals, leads):
    n = len(residuals)
    gaps = leads + residuals[rng.integers(n, size=n)] * rng.choice([-1, 1], (n, 1))
    errors = gaps.std(axis=0, ddof=1) / np.sqrt(n)
    return [
        Comparison("", "", t_effect(*own, n - 1))
        for own in zip(gaps.mean(axis=0), errors, strict=True)
    ]


# %% [markdown]
# We try the hardest kind of claim, that a method beats *every* rival, in four cases. In the first there is no true difference, so both *holds* and *reversed* are errors. In the second, a single tie makes the claim false, which is where a wrong *holds*
# is likeliest. In the last two the claim is true, and the rule should say so.

# %%
import pandas as pd

CASES = {
    "No difference": lambda k: np.zeros(k),
    "Level in one comparison, 10 points ahead in the rest": lambda k: 0.1 * (np.arange(k) > 0),
    "2 points ahead in all": lambda k: np.full(k, 0.02),
    "2 points ahead in all, on the draws alone": lambda k: np.full(k, 0.02),
}
rates = {}
for method, design in [
    ("CMLS", "zhou.complete"),
    ("IMLS", "zhou.incomplete"),
    ("hLRR", "dong.comparison"),
]:
    sources = [noise(source, method) for source in stored_evidence(design)]
    for case, leads in CASES.items():
        used = sources[-1:] if case.endswith("alone") else sources
        found = [
            strongest([comparisons(own, leads(own.shape[1])) for own in used])[0]
            for _ in range(runs)
        ]
        rates[case, method] = {name: found.count(name) / runs for name in ("holds", "reversed")}

rates = pd.DataFrame(rates).T.rename_axis(["The truth", "Method"]).reindex(list(CASES), level=0)
chapter.table(
    "claims-errors",
    rates.map("{:.1%}".format).rename(columns="Says {}".format),
    f"How often the rule gives each verdict, over {runs:,} runs.",
)

# %%
wrong, power = (
    rates.loc[list(CASES)[:2]].sum(axis=1).max(),
    rates.loc[list(CASES)[-1], "holds"].min(),
)
chapter.say(
    f"Where a claim is false only because of a tie, the rule says holds or reversed in at most "
    f"{wrong:.1%} of the runs. The draws confirm a lead of two points in at least {power:.0%}.",
    chapter.finding(
        "That meets our aims of at most 5% and at least 80%.", wrong <= 0.05 and power >= 0.8
    ),
)

# %% tags=["answer"]
from mlslib.evaluation.answers import by_verdict

with_panel = verdicts[verdicts["evidence"].str.contains("real cohorts") & ~verdicts["aside"]]
chapter.answer(
    *by_verdict(verdicts),
    f"The real cohorts bear on {len(with_panel)} of the main claims, but settle none. "
    "So these verdicts say how the methods behave in a simulation of ADNI."
    if len(with_panel) and not with_panel["decided_by"].str.contains("real").any()
    else "",
)
