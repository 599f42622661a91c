"""Scores on independent units, such as fresh draws or cohorts, and what a claim is judged on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import pandas as pd

from mlslib.evaluation.metrics import METRICS
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, corrected_mean


@dataclass(frozen=True, eq=False)
class Sample:
    """Each method's metrics on independent units. It answers the questions that ``Results`` does.

    Attributes
    ----------
    title, origin : str
        What was asked, and where the numbers come from.
    tables : dict
        For each metric, units × methods.

    Examples
    --------
    >>> auc = pd.DataFrame({"new": [0.82, 0.85, 0.79], "old": [0.80, 0.82, 0.78]})
    >>> Sample("AD vs NC", "three draws", {"AUC": auc}).difference("new", "old", "AUC").points()
    '+2.0 (−0.5 to +4.5)'
    """

    title: str
    origin: str
    tables: Mapping[str, pd.DataFrame]

    @classmethod
    def of(cls, rows: pd.DataFrame, unit: str, title: str, origin: str) -> Self:
        """From rows with a ``method``, a unit and metrics. A unit's rows are averaged.

        If any of them failed, and so is NaN, the unit's value is NaN too.
        """
        metrics = [name for name in METRICS if name in rows]
        means = rows.groupby([unit, "method"], sort=False)[metrics].mean()
        failed = rows[metrics].isna().groupby([rows[unit], rows["method"]], sort=False).any()
        wide, order = means.mask(failed).unstack(), rows["method"].unique()
        return cls(title, origin, {metric: wide[metric][order] for metric in metrics})

    def __len__(self) -> int:
        return len(next(iter(self.tables.values())))

    @property
    def methods(self) -> list[str]:
        """The names of the methods."""
        return list(next(iter(self.tables.values())))

    @property
    def label(self) -> str:
        """The title, as a sentence or a table's heading names the sample."""
        return self.title

    def table(self, metric: str) -> pd.DataFrame:
        """Units × methods."""
        return self.tables[metric]

    def means(self) -> pd.DataFrame:
        """Methods × metrics."""
        return pd.DataFrame({name: table.mean(skipna=False) for name, table in self.tables.items()})

    def interval(self, method: str, metric: str) -> Effect:
        """A method's mean, with Student's interval over the units."""
        return corrected_mean(self.table(metric)[method], 0.0)

    def difference(self, method: str, other: str, metric: str) -> Effect:
        """How far one method is above another, paired by unit."""
        return self.contrast([method], [other], metric)

    def contrast(self, methods: Sequence[str], others: Sequence[str], metric: str) -> Effect:
        """How far the mean of some methods is above the mean of others, paired by unit."""
        above, below = (self.table(metric)[list(side)].to_numpy() for side in (methods, others))
        return corrected_mean(above.mean(axis=1) - below.mean(axis=1), 0.0)


Scores: TypeAlias = Results | Sample


@dataclass(frozen=True)
class Evidence:
    """One experiment's scores from one source: a panel of cohorts, fresh draws, or one cohort.

    Attributes
    ----------
    name : str
        The source as a sentence names it, such as ``11 real cohorts``.
    overall : list
        What a general claim is judged on: one sample that pools the tasks, or else each task.
    tasks : dict
        The scores of each task, for a claim about one of them.
    simulated : bool
    """

    name: str
    overall: Sequence[Scores]
    tasks: Mapping[str, Scores]
    simulated: bool = False

    @classmethod
    def of_cohort(cls, all_results: Sequence[Results]) -> Self:
        """One cohort's cross-validations. Its tasks share subjects, so they are not pooled."""
        cohort = all_results[0].cohort
        return cls(cohort.name, all_results, {r.title: r for r in all_results}, cohort.simulated)

    def about(self, task: str | None) -> Sequence[Scores]:
        """The scores that bear on one task, or on the general claim if ``task`` is None."""
        if task is None:
            return self.overall
        return [self.tasks[task]] if task in self.tasks else []
