"""What an analysis is, what it returns, and the pieces that several designs share."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array, Split
from mlslib.audit.cells import Cell
from mlslib.cohort.adjusting import adjusted, adjusting_columns
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.balance import people
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import METHODS, Method
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.prose import provenance
from mlslib.evaluation.results import Results

COLUMNS = ["cohort", "source", *Cell._fields, "method"]


@dataclass(frozen=True)
class Exhibit:
    """One table of an audit, and what it shows. ``heading`` names its rows."""

    table: str
    title: str
    heading: str
    caption: str
    conclusions: Sequence[str] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Audit:
    """What some analyses of one cohort found. It holds aggregates only.

    Attributes
    ----------
    frame : DataFrame
        A row for each ``Cell``, with its ``cohort``, its ``source`` and its ``method``.
    exhibits : list of Exhibit
    notes : list of str
        What was left out and why, and what failed.
    """

    frame: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    exhibits: list[Exhibit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The cohort, as a sentence names it."""
        return str(self.frame["cohort"].iloc[0])

    @property
    def method(self) -> str:
        """The method that the first analysis used."""
        return str(self.frame["method"].iloc[0])

    @property
    def conclusions(self) -> list[str]:
        """The conclusions of all exhibits."""
        return [sentence for exhibit in self.exhibits for sentence in exhibit.conclusions]

    @property
    def warnings(self) -> list[str]:
        """What a reader must not miss."""
        return [sentence for exhibit in self.exhibits for sentence in exhibit.warnings]

    def cells(self, table: str, measure: str | None = None) -> list[Cell]:
        """A table's cells, or those of one of its measures."""
        own = self.frame.loc[self.frame["table"] == table, list(Cell._fields)]
        found = map(Cell._make, own.itertuples(index=False))
        return [cell for cell in found if measure in (None, cell.measure)]

    def table(self, exhibit: Exhibit) -> pd.DataFrame:
        """An exhibit's cells as text. A star marks p < 0.05 after Holm's correction."""
        rows: dict[tuple[str, str], dict[str, str]] = {}
        for cell in self.cells(exhibit.table):
            star = " *" * bool(cell.kind != "p" and cell.p < ERROR_RATE)
            rows.setdefault((cell.task, cell.row), {})[cell.measure] = cell.text() + star
        frame, heading = pd.DataFrame(list(rows.values())).fillna(""), exhibit.heading
        if len({task for task, name in rows if task not in ("", name)}) > 1:
            return frame.set_axis(pd.MultiIndex.from_tuples(list(rows), names=["Task", heading]))
        return frame.set_axis(pd.Index([name for _, name in rows], name=heading))

    def tables(self) -> Iterator[tuple[str, pd.DataFrame, str]]:
        """For each exhibit: a label that is fit for a file name, the table, and its caption."""
        for own in self.exhibits:
            label = "-".join(["audit", own.table, *re.findall(r"\w+", self.name)])[:100]
            yield label, self.table(own), f"{own.title}: {self.name}. {own.caption}"


@dataclass(frozen=True)
class Analysis:
    """One question about a study.

    Attributes
    ----------
    name : str
    design : callable
        From a task, a method, a profile and a seed to experiments, or to reasons for their absence.
    measure : callable
        From the cohort and those experiments' results to cells.
    describe : callable
        From the cells alone to exhibits, so stored cells get the same words as fresh ones.
    method : str
        The row of the table of methods that it uses unless it is given another.
    every_task : bool
        Costly analyses cover only each cohort's first task.
    """

    name: str
    design: Callable[[Cohort, Method, Profile, int], Iterable[Experiment | str]]
    measure: Callable[[Cohort, Sequence[Results]], Iterable[Cell]]
    describe: Callable[[Audit], Iterable[Exhibit]]
    method: str = "IMLS"
    every_task: bool = True

    def plan(
        self, tasks: Sequence[Cohort], method: Method | None, profile: Profile, seed: int = 0
    ) -> tuple[list[Experiment], list[str]]:
        """The experiments that can run on these tasks, and the reasons why others cannot."""
        experiments, reasons = [], []
        first = {task.name: task for task in reversed(tasks)}
        for task in (task for task in tasks if self.every_task or task is first[task.name]):
            for item in self.design(task, method or METHODS[self.method], profile, seed):
                if isinstance(item, Experiment) and not item.obstacle:
                    experiments.append(item)
                else:
                    reason = item if isinstance(item, str) else item.obstacle
                    reasons.append(f"{self.name}: left out for {task.name}. {reason}")
        return experiments, list(dict.fromkeys(reasons))

    def audit(self, cohort: Cohort, all_results: Iterable[Results]) -> Audit:
        """What the results of the planned experiments say. Those of other cohorts are ignored."""
        own = [results for results in all_results if results.cohort.name == cohort.name]
        return (
            self._worded(Audit(framed(self.measure(cohort, own), cohort, own))) if own else Audit()
        )

    def restored(self, stored: pd.DataFrame) -> Audit:
        """The audit from stored frames, whose further columns are ``analysis`` and ``note``."""
        own = stored[stored["analysis"] == self.name].astype({"status": object})
        own = own.fillna({"task": "", "status": ""})
        return self._worded(Audit(own[COLUMNS], notes=list(own["note"].dropna())))

    def _worded(self, audit: Audit) -> Audit:
        return replace(audit, exhibits=[e for e in self.describe(audit) if audit.cells(e.table)])


def framed(cells: Iterable[Cell], cohort: Cohort, all_results: Sequence[Results]) -> pd.DataFrame:
    """Cells with the cohort as sentences name it, the line that figures carry, and the method."""
    frame, first = pd.DataFrame(list(cells)), all_results[0]
    profile, name = first.experiment.profile, cohort.name
    sources = {r.task.name: provenance(cohort.for_task(r.task), profile) for r in all_results}
    if cohort.simulated:
        name = "the simulated cohort" if name == "simulated" else f"{name} (simulated)"
    name += " (gaps imposed)" * bool(cohort.imposed_gaps)
    source = frame["task"].map({"": provenance(cohort, profile), **sources})
    return frame.assign(cohort=name, source=source, method=first.methods[0])[COLUMNS]


def adjusted_experiment(
    task: Cohort, models: Mapping[str, Any], profile: Profile, seed: int = 0, **options: Any
) -> Experiment:
    """An experiment whose models are adjusted for the site and the covariates, if there are any."""
    pipelines = {name: adjusted(model, task) for name, model in models.items()}
    columns = adjusting_columns(task)
    return Experiment(task, pipelines, profile, seed, extra_columns=columns, **options)


def with_method(
    task: Cohort, method: Method, profile: Profile, seed: int, **options: Any
) -> Experiment:
    """``adjusted_experiment`` for one method, built as in every comparison."""
    models = {method.name: method.build(task.modalities, profile)}
    return adjusted_experiment(task, models, profile, seed, **options)


def holding_out(cohort: Cohort, test: Array) -> Split:
    """Train on everyone else: no visit of a tested person stays in."""
    person = people(cohort)
    return np.flatnonzero(~np.isin(person, person[test])), test


def site_names(cohort: Cohort) -> pd.Series:
    """Each row's site as text, or NaN."""
    if cohort.site is None:
        return pd.Series(np.nan, cohort.X.index, object)
    return cohort.subjects[cohort.site].astype(object).map(str, na_action="ignore")


def site_codes(cohort: Cohort) -> Array:
    """Sites numbered in the order of their names; −1 where the site is unknown."""
    return pd.factorize(site_names(cohort), sort=True)[0]


def lacks_sites(cohort: Cohort) -> str:
    """Why sites cannot be compared, or nothing if they can."""
    if cohort.site is None:
        return "It names no site column."
    return "Its subjects come from one site." * (site_names(cohort).nunique() < 2)
