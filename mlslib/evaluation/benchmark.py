"""The benchmark: Fusion, the papers' methods and ordinary classifiers, as modalities go missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import bundled
from mlslib.baselines.ordinary import ordinary_classifiers
from mlslib.cohort.cohort import Cohort
from mlslib.cohort.gaps import impose_gaps
from mlslib.evaluation.experiment import Experiment, NotApplicable
from mlslib.evaluation.hlrr_experiments import hlrr_method
from mlslib.evaluation.methods import imls
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results
from mlslib.grouping import Modalities
from mlslib.models.fusion.estimator import FusionClassifier

FUSION = "Fusion"
ORDINARY = tuple(ordinary_classifiers(None))
SHARES = (0.0, 0.25, 0.5, 0.75)
REFERENCE = bundled("data") / "reference" / "benchmark.csv"


def contenders(modalities: Modalities, profile: Profile) -> dict[str, Any]:
    """Every method by name. The benchmark is judged by AUC, so its rivals are tuned for AUC."""
    papers = {"IMLS": imls(modalities, profile), "hLRR": hlrr_method(modalities, profile)}
    for model in papers.values():
        model.set_params(scoring="roc_auc", class_weight="balanced")
    fusion = FusionClassifier(modalities, class_weight="balanced")
    return {FUSION: fusion, **papers, **ordinary_classifiers(modalities)}


def at_shares(
    cohort: Cohort, profile: Profile, shares: Sequence[float] = SHARES, n_folds: int | None = None
) -> list[Experiment]:
    """The first task, with each modality but the first removed from these shares of subjects."""
    task = cohort.for_task(cohort.tasks[0])
    estimators = contenders(task.modalities, profile)
    return [
        Experiment(impose_gaps(task, share), estimators, profile, n_folds=n_folds)
        for share in (shares if len(task.modalities) > 1 else [0.0])
    ]


def missing_shares(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """The chapter's design. Only ``paper`` has all four shares, and repeats the folds."""
    if cohort.simulated:
        raise NotApplicable("The benchmark is for real data.")
    if not cohort.tasks:
        raise NotApplicable("It defines no task; a study file can name one.")
    if profile.name == "paper":
        return at_shares(cohort, profile)
    return at_shares(cohort, profile, (0.0, 0.5), profile.outer)


def share_removed(cohort: Cohort) -> float:
    """The share of subjects who lost each thinned modality, to the nearest twentieth."""
    return round(20 * max(cohort.imposed_gaps.values(), default=0.0)) / 20


def summarise(all_results: Sequence[Results]) -> pd.DataFrame:
    """One row of aggregates for each cohort, share and method; NaN if any fold failed.

    ``lead`` is Fusion's AUC minus the method's, paired by fold. Intervals are 95%.
    """
    rows = []
    for results in all_results:
        cohort, means = results.cohort, results.means()
        for method in results.folds:
            auc, lead = results.interval(method, "AUC"), results.difference(FUSION, method, "AUC")
            rows.append(
                {
                    "cohort": cohort.name,
                    "profile": results.experiment.profile.name,
                    "subjects": len(cohort),
                    "positive": int(np.sum(results.experiment.y)),
                    "features": " + ".join(str(len(m)) for m in cohort.modalities.values()),
                    "share": share_removed(cohort),
                    "method": method,
                    "BAC": means.loc[method, "BAC"],
                    **{"AUC": auc.estimate, "AUC_low": auc.low, "AUC_high": auc.high},
                    **{"lead": lead.estimate, "lead_low": lead.low, "lead_high": lead.high},
                }
            )
    return pd.DataFrame(rows)
