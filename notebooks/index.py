# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Diagnosis from incomplete data
#
# In studies of dementia, almost everyone has an MRI scan, but only about half have a PET scan or a sample of spinal fluid. Two papers propose classifiers that use whatever each subject has:
# the latent-space models CMLS and IMLS of {cite:t}`zhou2020`, and the low-rank model hLRR of {cite:t}`dong2021`. This book tests when they work.
# It scores a method by its {term}`AUC`, which is 50% for guessing and 100% for a perfect classifier. Brackets after a number give its 95% {term}`confidence interval`.
#
# **These are not the papers' data.** Both used the Alzheimer's Disease Neuroimaging Initiative (ADNI), whose data cannot be shared. We use other real cohorts and simulations, so a claim can fail
# here and still hold there.

# %% tags=["parameters", "hide-input"]
cohort = ["simulated", "craig-schapiro"]
added = []
profile = "quick"
out = "build"

# %% tags=["summary", "hide-input"]
from mlslib.plotting.map import by_world, map_figure, standings
from mlslib.publish.reproduce import Build
from mlslib.publish.stored import stored_evidence

build = Build(cohort, profile, out, added)
chapter, verdicts = build.setting, build.summary().verdicts.set_index("claim")
worlds = chapter.stored("worlds")
chapter.figure(
    "map",
    [map_figure(worlds, stored=False)],
    "Each column is a simulated world, and each row a method. The number is how far the method is "
    "behind that world's best, in points of AUC. The area under the ROC curve (AUC) is the chance, "
    "in percent, that a method ranks a patient above a control. The ceiling is the best AUC that "
    "any classifier could reach, and the last row is the typical margin of error.",
)

# %% tags=["answer", "hide-input"]
import pandas as pd

from mlslib.evaluation.answers import by_verdict


def findings():
    """Our reading of the evidence. Each sentence is shown only while its condition holds."""
    designs = ("zhou.complete", "zhou.incomplete", "dong.comparison", "hlrr.corrupted")
    real, drawn = ({d: stored_evidence(d)[k].overall[0] for d in designs} for k in (0, 1))
    imls = real["zhou.incomplete"].difference("IMLS", "Zero", "AUC")
    hlrr = real["dong.comparison"].difference("hLRR", "Zero", "AUC")
    yield chapter.finding(
        "A plain linear classifier, with the mean in every gap, is hard to beat. On "
        f"{len(real['dong.comparison'])} real cohorts, IMLS differs from it by {imls.points()} "
        f"points of AUC, and hLRR by {hlrr.points()}.",
        max(imls.high, hlrr.high) < 0.03,
    )
    simulated, carried = (
        own["zhou.complete"].difference("CMLS", "ORI", "AUC") for own in (drawn, real)
    )
    yield chapter.finding(
        "On subjects with both scans, CMLS beats all its rivals in our simulation of ADNI, as Zhou "
        f"reports. It leads the plain classifier by {100 * simulated.estimate:.1f} points there, but "
        "not clearly on the real cohorts.",
        verdicts.loc["Z1", "verdict"] == "holds" and carried.low < 0 < simulated.low,
    )
    yield (
        "On any data, CMLS and IMLS at their optimum are one sparse linear classifier. Their "
        "ensemble and the size of their latent space add nothing."
    )
    gain, over_clip = (
        real["hlrr.corrupted"].difference("hLRR", o, "AUC") for o in ("Zero", "Clip")
    )
    yield chapter.finding(
        "hLRR withstands gross errors, as Dong says. With errors planted in the real cohorts, it "
        f"leads the plain classifier by {100 * gain.estimate:.1f} points. Clipping the outliers does "
        "about as well.",
        verdicts.loc["D16", "verdict"] == "holds" and abs(over_clip.estimate) < 0.01,
    )
    behind = pd.DataFrame(
        {name: standings(own)["behind"] for name, own in by_world(worlds).items()}
    )
    worst = behind.max(axis=1, skipna=False).sort_values()
    yield chapter.finding(
        "No method wins everywhere. If you do not know what your data are like, use Fusion, this "
        f"book's own method: in {behind.shape[1]} simulated worlds it is never more than "
        f"{100 * worst['Fusion']:.1f} points behind the best.",
        worst.index[0] == "Fusion" and behind.idxmin().nunique() > 1,
    )


# On other cohorts, or once an experiment is edited, only computed sentences are shown.
as_published = all(
    "real cohorts" in verdicts.loc[key, "evidence"] for key in ("Z1", "Z8", "D8", "D16")
)
if chapter.is_default and as_published:
    chapter.answer(*findings(), title="What we found")
else:
    chapter.answer(*by_verdict(verdicts.reset_index()), title="What this build found")

# %% [markdown]
# ## Where to go next
#
# | To | Read |
# |---|---|
# | Get a model and a report from a spreadsheet | [Getting started](manual/getting-started.md), and then [your own cohort](manual/own-cohort.md) or [ADNI](manual/adni.md) |
# | Choose a method for your data | [When each method wins](worlds.ipynb), and [the real cohorts](panel.ipynb) |
# | See which of the papers' claims hold | [The claims](claims.ipynb), each with a link to its evidence |
# | Understand the methods | [CMLS and IMLS](zhou_method.ipynb), [what they reduce to](zhou_reduction.ipynb), and [hLRR](dong_method.ipynb) |
# | Fit a model in Python, or try your own method | The tutorials on [fitting](tutorial_fit.ipynb) and on [adding a method](tutorial_method.ipynb) |
# | Look something up | The [glossary](glossary.md), the [other methods in the map](methods.md), or the [list of figures and tables](figures.md) |
#
# We found no code for either paper, and we do not have their result numbers. The book implements both, with every method that they were compared with, and redraws each
# figure and table. [Departures](report/departures.md) lists each gap in the papers and how we filled it.
#
# ## Run it
#
# In a clone of the project, one command [installs](manual/install.md) what the book needs and rebuilds it.
#
# ```bash
# make book                          # writes build/html/index.html
# make book COHORT=my/study.toml     # the same book on your own cohort
# ```
#
# This is research software, not a medical device.
