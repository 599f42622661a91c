"""The table of methods: what each is called, how it is built, and where it is compared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mlslib.baselines.knn import KNN
from mlslib.baselines.zero import Zero
from mlslib.cohort.modalities import Modalities
from mlslib.evaluation.profiles import Profile
from mlslib.models.base import ModalClassifier
from mlslib.models.linear import COSTS
from mlslib.models.tuning import Tuned


@dataclass(frozen=True)
class Method:
    """One row of the table."""

    name: str
    build: Callable[[Modalities, Profile], Any]
    comparisons: tuple[str, ...]


def tuned(estimator: ModalClassifier, **grid: Any) -> Tuned:
    """Tune over a grid, and over the SVM's cost."""
    return Tuned(estimator, {**grid, "C": COSTS})


METHODS = (
    Method("Zero", lambda m, _: tuned(Zero(m)), ("incomplete", "dong")),
    Method("KNN", lambda m, _: tuned(KNN(m), n_neighbors=(3, 5, 7, 9, 11, 15, 20)), ("dong",)),
)
