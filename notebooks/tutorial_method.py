# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Add a method of your own
#
# **How do I write a new method, and compare it fairly with the tuned baselines?**

# %% [markdown]
# ## Write it
#
# Our example is *shrunken centroids*. It weighs each feature by the difference between the two classes' means, and shrinks the small
# differences to zero. Each mean uses the subjects who have that modality, so nothing is imputed.

# %% tags=["parameters"]
source = "builtin:craig-schapiro"  # or a study file of your own
methods = ["Zero", "KNN", "IMLS", "Fusion"]
added = []
seed = 0
missing = 0.5
profile = "quick"
out = "build"

# %% [markdown]
# A subclass of `ModalClassifier` inherits the checks on its input, the scaling, and the handling of several classes. It writes one function,
# `_fit_binary`, which gets standardised features in `views.X`, a `views.mask` that is true where a subject has the modality, and
# labels of ±1 in `target.y`. It returns anything with a `score` function.

# %% tags=["experiment"]
from dataclasses import dataclass

import numpy as np

from mlslib.models.base import ModalClassifier


@dataclass(frozen=True)
class Weights:
    values: np.ndarray

    def score(self, views):
        return views.X @ self.values


class Centroids(ModalClassifier):
    grid = {"shrink": (0.0, 0.1, 0.2, 0.4, 0.6)}

    def __init__(self, modalities=None, shrink=0.2):
        self.modalities = modalities
        self.shrink = shrink

    def _fit_binary(self, views, target):
        ill, well = (
            views.X[rows].sum(axis=0) / views.mask[rows].sum(axis=0).clip(min=1)
            for rows in (target.y > 0, target.y < 0)
        )
        return Weights(np.sign(ill - well) * (abs(ill - well) - self.shrink).clip(min=0))


# %% [markdown]
# ## Compare it
#
# A tuned method against an untuned one is no fair test. `Tuned` searches a grid by the same rule as every other method, and
# `Experiment` gives them all the same outer and inner folds.

# %% tags=["experiment"]
from mlslib.evaluation import Experiment, with_gaps
from mlslib.models.tuning import Tuned
from mlslib.publish import Chapter

chapter = Chapter(source, profile, out, added)
task = with_gaps(chapter.cohorts[0], missing).by_task()[0]
ours = {"Centroids": Tuned(Centroids(task.modalities), Centroids.grid)}
estimators = chapter.methods(methods, task.modalities) | ours
experiments = chapter.plan("tutorial.method", [Experiment(task, estimators, chapter.profile, seed)])

# %%
from mlslib.plotting import comparison_figure, differences_figure

(results,) = chapter.run(experiments)
chapter.figure(
    "tutorial-comparison",
    [
        comparison_figure(results, metrics=("BAC", "AUC")),
        differences_figure(results, "Centroids", ("BAC", "AUC"), title="Centroids minus each"),
    ],
    "Balanced accuracy (BAC) and AUC with 95% intervals: each method, and then the differences on "
    "the same folds. The grey band is ±1 point.",
)

# %% [markdown]
# Results are stored by the code that made them. Change a line of the class and run the cells again, and only Centroids is fitted anew.
#
# ## Put it in every comparison
#
# Save the class and its imports as `centroids.py` in the current folder, or in any installed package. The commands tune it over its `grid`.
#
# ```bash
# mlslib evaluate craig-schapiro --method centroids:Centroids
# mlslib reproduce --method centroids:Centroids
# ```
#
# It then appears in each figure that compares methods, and the papers' claims are judged without it. Any scikit-learn classifier
# works too, such as `--method sklearn.svm:SVC`. If it cannot take NaN, it gets standardised features with the mean in each gap.

# %% tags=["answer"]
from mlslib.evaluation import method_names
from mlslib.evaluation.answers import who_leads

chapter.answer(
    "Write one class, and pass it to an Experiment beside the others.",
    *who_leads(chapter.evidence("tutorial.method"), "Centroids", method_names(methods)),
)
