"""An experiment's out-of-fold predictions, and what follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.metrics import METRICS, seven_metrics
from mlslib.evaluation.statistics import Effect, corrected_mean


@dataclass(frozen=True, eq=False)
class Results:
    """Each method's folds. A failed fold makes its method's means NaN; it is never dropped."""

    experiment: Experiment
    folds: dict[str, list[Fold]]

    @property
    def cohort(self) -> Cohort:
        """The subjects that the experiment used."""
        return self.experiment.cohort

    @property
    def task(self) -> Task:
        """The experiment's task."""
        return self.experiment.task

    @property
    def methods(self) -> list[str]:
        """The names of the estimators."""
        return list(self.folds)

    @property
    def title(self) -> str:
        """The task's name."""
        return self.task.name

    @property
    def label(self) -> str:
        """The task and the cohort, as a sentence or a table's heading names them."""
        return f"{self.task.name} ({self.cohort.name})"

    @cached_property
    def test_to_train(self) -> float:
        """The mean size of a test fold over that of a training fold."""
        train, test = np.mean(
            [[len(rows) for rows in split] for split in self.experiment.splits], 0
        )
        return float(test / train)

    def table(self, metric: str) -> pd.DataFrame:
        """Folds × methods, for one of the seven metrics."""
        return self._tables[metric]

    def means(self) -> pd.DataFrame:
        """Methods × the seven metrics."""
        return pd.DataFrame({metric: self.table(metric).mean(skipna=False) for metric in METRICS})

    def interval(self, method: str, metric: str) -> Effect:
        """A method's mean, with an interval that allows for overlapping folds."""
        return corrected_mean(self.table(metric)[method], self.test_to_train)

    def difference(self, method: str, other: str, metric: str) -> Effect:
        """How far one method is above another, paired by fold."""
        return self.contrast([method], [other], metric)

    def contrast(self, methods: Sequence[str], others: Sequence[str], metric: str) -> Effect:
        """How far the mean of some methods is above the mean of others, paired by fold."""
        above, below = (self.table(metric)[list(side)].to_numpy() for side in (methods, others))
        return corrected_mean(above.mean(axis=1) - below.mean(axis=1), self.test_to_train)

    def failures(self) -> dict[str, list[str]]:
        """The error of each failed fold, for the methods that have any."""
        errors = {name: [f.error for f in folds if f.error] for name, folds in self.folds.items()}
        return {name: found for name, found in errors.items() if found}

    def predictions(self, method: str) -> pd.DataFrame:
        """One row for each test subject of each fold: ``row``, ``fold``, ``y`` and ``score``.

        There is a ``probability`` too if the method gives one.
        """
        parts = []
        for k, (_, test) in enumerate(self.experiment.splits):
            fold = self.folds[method][k]
            part = {"row": test, "fold": k, "y": self.experiment.y[test], "score": fold.scores}
            if "probability" in fold.arrays:
                part["probability"] = fold.arrays["probability"]
            parts.append(pd.DataFrame(part))
        return pd.concat(parts, ignore_index=True)

    def weights(self, method: str) -> pd.DataFrame:
        """Folds × features, for a method that stores feature weights. NaN where a fold failed."""
        columns = self.experiment.X.columns
        missing = np.full(len(columns), np.nan)
        weights = [fold.arrays.get("weights", missing) for fold in self.folds[method]]
        return pd.DataFrame(weights, columns=columns)[self.cohort.X.columns]

    def seconds(self, method: str) -> pd.DataFrame:
        """Folds × ``tune``, ``fit`` and ``predict``. NaN where a fold failed."""
        rows = [fold.seconds for fold in self.folds[method]]
        return pd.DataFrame(rows, columns=["tune", "fit", "predict"], dtype=float)

    def stage_seconds(self, method: str) -> pd.DataFrame:
        """Folds × the stages of a method that times its own, as ``seconds_<stage>``."""
        table = pd.DataFrame([fold.arrays for fold in self.folds[method]]).filter(like="seconds_")
        return table.astype(float).rename(columns=lambda name: name.removeprefix("seconds_"))

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        truths = [self.experiment.y[test] for _, test in self.experiment.splits]
        rows = {
            name: [seven_metrics(y, fold.scores) for y, fold in zip(truths, folds, strict=True)]
            for name, folds in self.folds.items()
        }
        return {
            metric: pd.DataFrame({name: [row[metric] for row in own] for name, own in rows.items()})
            for metric in METRICS
        }
