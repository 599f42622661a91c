"""The table of methods: what each is called, how it is built, and where it is compared.

The comparisons are Zhou's on ``complete`` data, on a ``single`` modality, on ``incomplete`` data,
on everyone's ``first`` modality and on that ``first+`` whatever else they have, and ``dong``'s.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mlslib.baselines.knn import KNN
from mlslib.baselines.lasso import Lasso
from mlslib.baselines.pca import PCA
from mlslib.baselines.zero import Zero
from mlslib.cohort.modalities import Modalities
from mlslib.evaluation.profiles import Profile
from mlslib.models.base import ModalClassifier
from mlslib.models.imls_cv import IMLSCV
from mlslib.models.linear import COSTS
from mlslib.models.tuning import Tuned


@dataclass(frozen=True)
class Method:
    """One row of the table. ``family`` sets the hue of its colour in every figure."""

    name: str
    family: str
    comparisons: str
    build: Callable[[Modalities, Profile], Any]


def build_all(comparison: str, modalities: Modalities, profile: Profile) -> dict[str, Any]:
    """The estimators of one comparison by name, in the table's order."""
    rows = [method for method in METHODS if comparison in method.comparisons.split()]
    return {method.name: method.build(modalities, profile) for method in rows}


def powers(low: int, high: int, step: int = 1) -> list[float]:
    """Powers of ten, both ends included."""
    return [10.0**power for power in range(low, high + 1, step)]


def with_svm(estimator: ModalClassifier, **grid: Sequence[Any]) -> Tuned:
    """Tune over a grid, and over the final SVM's cost."""
    return Tuned(estimator, {**grid, "C": COSTS})


def imls(modalities: Modalities, _: Profile) -> IMLSCV:
    """CMLS and IMLS at their optimum, tuned like every other method."""
    return IMLSCV(modalities, scoring="balanced_accuracy")


# Families: proposed, plain, imputation, fusion, incomplete (learners for incomplete data), deep.
METHODS = (
    Method("ORI", "plain", "complete single first", lambda m, _: with_svm(Zero(m))),
    Method(
        "PCA",
        "plain",
        "complete single first",
        lambda m, _: with_svm(PCA(m), variance=(0.3, 0.5, 0.7, 0.8, 0.9, 0.95)),
    ),
    Method(
        "Lasso",
        "plain",
        "complete single first",
        # Zhou's decades, and the half steps where the selection changes most.
        lambda m, _: with_svm(Lasso(m), lam=sorted([*powers(-4, 2), 3, 30], reverse=True)),
    ),
    Method("Zero", "imputation", "incomplete dong", lambda m, _: with_svm(Zero(m))),
    Method(
        "KNN",
        "imputation",
        "incomplete",
        lambda m, _: with_svm(KNN(m, weights="distance"), n_neighbors=(5, 10, 15, 20, 25)),
    ),
    Method(
        "KNN",
        "imputation",
        "dong",
        lambda m, _: with_svm(KNN(m), n_neighbors=(3, 5, 7, 9, 11, 15, 20)),
    ),
    Method("CMLS", "proposed", "complete single", imls),
    Method("IMLS", "proposed", "incomplete first+", imls),
)
