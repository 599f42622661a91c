"""An experiment's out-of-fold predictions, and what follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from mlslib._common import Array
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.balance import overlap_weights, people
from mlslib.evaluation.experiment import Experiment, Multiclass
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.metrics import (
    ADJUSTED_AUC,
    METRICS,
    ordered_pairs,
    sampling_variance,
    seven_metrics,
)
from mlslib.evaluation.statistics import Effect, bounded_difference, bounded_mean, corrected_mean

# Two AUCs that are closer than this tell the same story.
_ALIKE = 0.01


@dataclass(frozen=True, eq=False)
class Results:
    """Each method's folds. A failed fold makes its method's means NaN; it is never dropped.

    Attributes
    ----------
    experiment : Experiment
        What was run.
    folds : dict
        For each method, its result on each outer fold.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.evaluation import Experiment, build, evaluate
    >>> cohort = load_cohort("craig-schapiro")
    >>> (results,) = evaluate([Experiment(cohort, build("Zero", cohort.modalities))], n_jobs=1)
    >>> results.interval("Zero", "AUC").low > 0.5
    True
    """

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

    @property
    def leading(self) -> str:
        """The AUC that should decide: the adjusted one, if it differs by a point for any method."""
        plain, adjusted = (self.table(name).mean(skipna=False) for name in ("AUC", ADJUSTED_AUC))
        return "AUC" if ((plain - adjusted).abs() < _ALIKE)[plain.notna()].all() else ADJUSTED_AUC

    @cached_property
    def balance(self) -> Array:
        """Each row's weight in the adjusted AUC. All are zero if the classes do not overlap."""
        return overlap_weights(self.cohort, self.experiment.y)

    def by_task(self) -> list["Results"]:
        """Two-class results for each task that a model of every diagnosis answers."""
        e, found = self.experiment, []
        if not isinstance(e, Multiclass):
            return [self]
        for task in e.cohort.tasks:
            side = np.isin(np.unique(e.cohort.y), task.positive)
            own = vars(replace(e, cohort=e.cohort.for_task(task), custom_splits=e.splits))
            folds = {name: [_one_side(f, side) for f in fits] for name, fits in self.folds.items()}
            found.append(Results(Experiment(**own), folds))
        return found

    def table(self, metric: str) -> pd.DataFrame:
        """Folds × methods, for a ``metric``: one of the seven, or ``adjusted AUC``.

        The adjusted AUC pools the weighted pairs of all folds. A fold's entry is that pooled value
        plus the fold's pull on it, so the entries average to it, but can leave the range.
        """
        return self._adjusted if metric == ADJUSTED_AUC else self._tables[metric]

    def means(self) -> pd.DataFrame:
        """Methods × the seven metrics."""
        return pd.DataFrame({metric: self.table(metric).mean(skipna=False) for metric in METRICS})

    def interval(self, method: str, metric: str) -> Effect:
        """A ``method``'s mean ``metric``. Its interval allows for overlap and for few people."""
        sizes = self._sizes(metric, [method])
        folds = corrected_mean(self.table(metric)[method], self._overlap)
        return bounded_mean(folds, lambda theta: sampling_variance(metric, theta, *sizes))

    def difference(self, method: str, other: str, metric: str) -> Effect:
        """How far one ``method`` is above an ``other`` in a ``metric``, paired by fold."""
        return self.contrast([method], [other], metric)

    def contrast(self, methods: Sequence[str], others: Sequence[str], metric: str) -> Effect:
        """How far the mean ``metric`` of some ``methods`` is above that of ``others``, by fold."""
        above, below = (self.table(metric)[list(side)].to_numpy() for side in (methods, others))
        gaps, sizes = above.mean(axis=1) - below.mean(axis=1), self._sizes(metric, methods)
        # Methods that agree on everyone here could disagree on the next person, by as much as one
        # person counts, unless they also rank everyone alike. In tiny folds that too can be luck,
        # so different scores count as at least one swap of neighbours.
        one = 4 * sampling_variance(metric, 0.5, *sizes)
        first, second = (self._ranks[list(side)].mean(axis=1) for side in (methods, others))
        differ = not np.allclose(self._scores(methods).mean(0), self._scores(others).mean(0))
        swap = differ * 2 * len(gaps) ** 2 / len(first) ** 3
        least = min(one**2, 4 * one * max(float(((first - second) ** 2).mean()), swap))
        if metric not in ("AUC", ADJUSTED_AUC):
            # To differ by δ, they must disagree on at least that share of the people.
            least += sampling_variance(metric, abs(gaps.mean()), *sizes)
        return bounded_difference(gaps, self._overlap, least)

    def failures(self) -> dict[str, list[str]]:
        """The error of each failed fold, for the methods that have any."""
        errors = {name: [f.error for f in folds if f.error] for name, folds in self.folds.items()}
        return {name: found for name, found in errors.items() if found}

    def predictions(self, method: str) -> pd.DataFrame:
        """One row for each test subject of each fold: ``row``, ``fold``, ``y`` and ``score``.

        There is a ``probability`` too if the ``method`` gives one.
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
        """Folds × features, for a ``method`` that stores weights. NaN where a fold failed."""
        columns = self.experiment.X.columns
        missing = np.full(len(columns), np.nan)
        weights = [fold.arrays.get("weights", missing) for fold in self.folds[method]]
        return pd.DataFrame(weights, columns=columns)[self.cohort.X.columns]

    def seconds(self, method: str) -> pd.DataFrame:
        """Folds × ``tune``, ``fit`` and ``predict`` of a ``method``. NaN where a fold failed."""
        rows = [fold.seconds for fold in self.folds[method]]
        return pd.DataFrame(rows, columns=["tune", "fit", "predict"], dtype=float)

    def stage_seconds(self, method: str) -> pd.DataFrame:
        """Folds × the stages of a ``method`` that times its own, as ``seconds_<stage>``."""
        table = pd.DataFrame([fold.arrays for fold in self.folds[method]]).filter(like="seconds_")
        return table.astype(float).rename(columns=lambda name: name.removeprefix("seconds_"))

    def _sizes(self, metric: str, methods: Sequence[str]) -> tuple[float, float, float]:
        """Kish's effective numbers of people in class 1 and in 0, and the share called positive."""
        rows = np.concatenate([test for _, test in self.experiment.splits])
        weight = self.balance[rows] if metric == ADJUSTED_AUC else np.ones(len(rows))
        person, y = people(self.cohort)[rows], self.experiment.y[rows]
        totals = (np.bincount(person, weight * (y == side)) for side in (1, 0))
        m, n = (own.sum() ** 2 / max(own @ own, 1e-300) for own in totals)
        return m, n, float((self._scores(methods) > 0).mean())

    def _scores(self, methods: Sequence[str]) -> Array:
        """Methods × predictions."""
        return np.array([np.concatenate([f.scores for f in self.folds[name]]) for name in methods])

    @cached_property
    def _overlap(self) -> float:
        """What to add to 1/k in the variance. Repeats bring no new people, so k is one repeat's.

        Counting every fold of ten folds repeated three times, 95% intervals cover 90% on noise.
        """
        tests = [test for _, test in self.experiment.splits]
        repeats = np.bincount(np.concatenate(tests)).max()
        return float(self.test_to_train + (repeats - 1) / len(tests))

    @cached_property
    def _ranks(self) -> pd.DataFrame:
        """Predictions × methods: where each score stands in its fold, from 0 to 1."""
        folds = zip(*self.folds.values(), strict=True)
        parts = [rankdata([fold.scores for fold in own], axis=1) for own in folds]
        return pd.DataFrame(np.vstack([p.T / p.shape[1] for p in parts]), columns=list(self.folds))

    @cached_property
    def _adjusted(self) -> pd.DataFrame:
        y, tests, table = self.experiment.y, [test for _, test in self.experiment.splits], {}
        for name, folds in self.folds.items():
            own = zip(tests, folds, strict=True)
            right, pairs = np.transpose(
                [ordered_pairs(y[t], f.scores, self.balance[t]) for t, f in own]
            )
            with np.errstate(invalid="ignore"):  # no pairs
                pooled = right.sum() / pairs.sum()
                table[name] = pooled + (right - pooled * pairs) / pairs.mean()
        return pd.DataFrame(table)

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        truths = [self.experiment.y[test] for _, test in self.experiment.splits]
        rows = {
            name: [
                seven_metrics(y, fold.scores, float(fold.arrays.get("accuracy_cutoff", 0)))
                for y, fold in zip(truths, folds, strict=True)
            ]
            for name, folds in self.folds.items()
        }
        return {
            metric: pd.DataFrame({name: [row[metric] for row in own] for name, own in rows.items()})
            for metric in METRICS
        }


def _one_side(fold: Fold, side: Array) -> Fold:
    """A fold of several classes, as the evidence for some of them against the others."""
    if fold.error:
        return fold
    if fold.scores.shape[1:] != side.shape:
        return Fold(np.full(len(fold.scores), np.nan), error="A class is absent from training.")
    if "probability" not in fold.arrays:
        lead = fold.scores[:, side].max(axis=1) - fold.scores[:, ~side].max(axis=1)
        return replace(fold, scores=lead, arrays={})
    chance = fold.arrays["probability"][:, side].sum(axis=1)
    return replace(fold, scores=chance - 0.5, arrays={"probability": chance})
