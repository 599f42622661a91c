"""Print what a saved model's safeguards cost, for the manual's page on saved models.

    python long_runs/safeguards.py

It takes about a minute, and downloads four cohorts unless ``MLSLIB_DATA`` holds them.
"""

import warnings
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

from mlslib import FusionClassifier, load_cohort, shipped
from mlslib.grouping import balanced_folds
from mlslib.models.adjust import UnadjustedWarning

COHORTS = ("craig-schapiro", "bader", "abide", "darwin", "breast")
FEW = 40


def refused(recipe, train, test):
    """How many of the tested rows a model of the training rows would not score."""
    model = recipe.fit(train, next_test=False)
    return (model.withheld(recipe.X.iloc[test]) != "").sum()


def refusals(cohort, folds):
    """In each fold, at each held-out site, and after training on only a few subjects."""
    recipe, rng = shipped(cohort, method="imls"), np.random.default_rng(0)
    sites = cohort.subjects[cohort.site].to_numpy() if cohort.site else []
    by_site = [(np.flatnonzero(sites != s), np.flatnonzero(sites == s)) for s in set(sites)]
    few = [(np.sort(rng.permutation(train)[:FEW]), test) for train, test in folds]
    return [
        sum(refused(recipe, *split) for split in splits) if splits else ""
        for splits in (folds, by_site, few)
    ]


def mean_auc(cohort, folds):
    """Fusion's, in percent, for the positive side of the first task against everybody else."""
    X, y = cohort.X, cohort.is_labelled(cohort.tasks[0].positive)
    fits = [FusionClassifier(cohort.modalities).fit(X.iloc[rows], y[rows]) for rows, _ in folds]
    aucs = [
        roc_auc_score(y[test], fit.decision_function(X.iloc[test]))
        for fit, (_, test) in zip(fits, folds, strict=True)
    ]
    return f"{100 * np.mean(aucs):.1f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", UnadjustedWarning)  # forty subjects cannot span twenty sites
    print("| Cohort | Subjects | Refused: by fold | by site | few | AUC | AUC without pooling |")
    for name in COHORTS:
        cohort = load_cohort(f"builtin:{name}")
        folds = list(balanced_folds(cohort.y.to_numpy(), cohort.availability.to_numpy(), 5, 0))
        row = [f"`{name}`", f"{len(cohort):,}", *refusals(cohort, folds), mean_auc(cohort, folds)]
        with patch("mlslib.models.fusion.estimator.pooled", lambda X, _: X):
            print("|", " | ".join(map(str, [*row, mean_auc(cohort, folds)])), "|", flush=True)
