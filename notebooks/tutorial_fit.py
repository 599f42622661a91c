# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Fit the three models
#
# **How do I fit IMLS, hLRR and Fusion to a cohort, and see what they learned?**

# %% [markdown]
# ## Load a cohort
#
# `craig-schapiro` comes with the library. It is a real study of spinal fluid in people with and without cognitive impairment.
# Nobody in it lacks a test, so we remove the two smaller modalities from half of the subjects, as happens in a clinic.

# %% tags=["parameters"]
source = "builtin:craig-schapiro"  # or a study file of your own, with two diagnoses
seed = 0
missing = 0.5
profile = "quick"
out = "build"

# %%
from mlslib import load_cohort
from mlslib.cohort import impose_gaps
from mlslib.plotting import panel, plot_availability
from mlslib.publish import Chapter

cohort = impose_gaps(load_cohort(source), share=missing, seed=seed)

chapter = Chapter(cohort, profile, out)  # puts figures and tables on this page
figure, ax = panel("Who has which modality", cohort, height=1.5)
plot_availability(cohort, ax)
chapter.figure(
    "tutorial-availability", [figure], "The numbers count the subjects with each pattern."
)

# %% [markdown]
# `cohort.X` is one table, with a row for each subject and NaN for anything missing. `cohort.modalities` says which columns
# belong together. We set a quarter of the subjects aside, since a model always looks good on those that it was fitted to.

# %%
from sklearn.model_selection import train_test_split

X_train, X_test, y_train, y_test = train_test_split(
    cohort.X, cohort.y, test_size=0.25, stratify=cohort.y, random_state=seed
)

# %% [markdown]
# ## Fit
#
# All three are scikit-learn classifiers. They scale the features, cope with the gaps, and tune themselves on the training subjects.

# %%
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from mlslib import HLRRCV, IMLSCV, FusionClassifier

imls = IMLSCV(cohort.modalities).fit(X_train, y_train)
hlrr = HLRRCV(cohort.modalities).fit(X_train, y_train)
fusion = FusionClassifier(cohort.modalities).fit(X_train, y_train)

scores = {
    name: {
        "AUC": roc_auc_score(y_test, model.decision_function(X_test)),
        "Balanced accuracy": balanced_accuracy_score(y_test, model.predict(X_test)),
    }
    for name, model in {"IMLS": imls, "hLRR": hlrr, "Fusion": fusion}.items()
}
table = pd.DataFrame(scores).T.round(2).rename_axis("Model")
chapter.table("tutorial-scores", table, f"On the {len(X_test)} subjects who were set aside.")

# %% [markdown]
# One small test set cannot rank the models. The [next tutorial](tutorial_method.ipynb) shows how to compare them properly.
#
# ## IMLS names its features
#
# IMLS is a sparse linear model, so most of its weights are zero. A weight is the change in the score for one standard deviation of a feature.

# %%
from mlslib.plotting import plot_features

largest = imls.weights_[imls.selected_features_[:10]]
figure, ax = panel("IMLS's largest weights", cohort)
plot_features(largest, cohort, ax=ax).set_xlabel(f"Weight towards {imls.classes_[1]}")
figure.legend(loc="outside lower center", ncols=3)
kept = f"It keeps {len(imls.selected_features_)} of the {cohort.X.shape[1]} features."
chapter.figure("tutorial-weights", [figure], kept)

# %% [markdown]
# ## hLRR votes
#
# hLRR fits one SVM for each set of modalities, on everyone who has at least that set. A new subject gets a vote from each set that they have.

# %%
from mlslib.grouping import having, pattern_name

has = cohort.availability.loc[X_train.index].to_numpy()
sets = [voter.encoder.modalities for voter in hlrr.rules_[0].voters]
voters = pd.DataFrame(
    {"Training subjects": [len(having(has, own)) for own in sets]},
    pd.Index([pattern_name(list(cohort.modalities), own) for own in sets], name="Voter"),
)
chosen = ", ".join(f"{name} = {value:g}" for name, value in hlrr.best_params_.items())
chapter.table("tutorial-voters", voters, f"Tuning chose {chosen}.")

# %% [markdown]
# ## Fusion weighs each modality
#
# Fusion gives probabilities, and `contributions` splits each subject's {term}`log odds` among their modalities. An absent modality adds nothing.
# We average over the subjects who have each one.

# %%
parts = fusion.contributions(X_test).where(cohort.availability.loc[X_test.index])
by_class = parts.groupby(y_test).mean().T.round(2).rename_axis("Modality")
chapter.table(
    "tutorial-contributions",
    by_class,
    f"The mean push towards {fusion.classes_[1]}, in log odds, for the test subjects of each class.",
)

# %% [markdown]
# To keep a model, see [saved models](manual/saved-models.md). To read your own spreadsheets, see [your own cohort](manual/own-cohort.md).
