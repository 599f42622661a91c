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
from mlslib.evaluation.experiment import Experiment, Multiclass
from mlslib.evaluation.methods import METHODS, Method
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.evaluation.prose import provenance
from mlslib.evaluation.results import Results

COLUMNS = ["cohort", "source", *Cell._fields, "method"]


@dataclass(frozen=True)
class Exhibit:
    """One table of an audit, and what it shows. ``heading`` names its rows.

    A ``turned`` table is shown with its measures as rows.
    """

    table: str
    title: str
    heading: str
    caption: str
    conclusions: Sequence[str] = ()
    warnings: Sequence[str] = ()
    turned: bool = False


@dataclass(frozen=True, eq=False)
class Audit:
    """What some analyses of one cohort found. It holds aggregates only.

    Attributes
    ----------
    frame : DataFrame
        A row for each ``Cell``, with its ``cohort``, its ``source`` and its ``method``.
    exhibits : list of Exhibit
        The tables that are meant for reading, with their conclusions and warnings.
    notes : list of str
        What was left out and why, and what failed.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.audit import GAPS, audit_study
    >>> found = audit_study(load_cohort("simulated"), analyses=[GAPS], n_jobs=1, progress=False)
    >>> found.table(found.exhibits[1]).index.name
    'Pattern'
    """

    frame: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    exhibits: list[Exhibit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: Sequence["Audit"]) -> "Audit":
        """Several ``parts`` as one audit."""
        frames = [part.frame for part in parts if len(part.frame)] or [cls().frame]
        exhibits = [exhibit for part in parts for exhibit in part.exhibits]
        notes = dict.fromkeys(note for part in parts for note in part.notes)
        return cls(pd.concat(frames, ignore_index=True), exhibits, list(notes))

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
        """The cells of a ``table``, or those of one ``measure`` in it."""
        own = self.frame.loc[self.frame["table"] == table, list(Cell._fields)]
        found = map(Cell._make, own.itertuples(index=False))
        return [cell for cell in found if measure in (None, cell.measure)]

    def table(self, exhibit: Exhibit) -> pd.DataFrame:
        """The cells of an ``exhibit`` as text. A star marks p < 0.05 after Holm's correction."""
        rows: dict[tuple[str, str], dict[str, str]] = {}
        for cell in self.cells(exhibit.table):
            star = " *" * bool(cell.kind != "p" and cell.p < ERROR_RATE)
            rows.setdefault((cell.task, cell.row), {})[cell.measure] = cell.text() + star
        frame, heading = pd.DataFrame(list(rows.values())).fillna(""), exhibit.heading
        if exhibit.turned:
            return frame.set_axis([name for _, name in rows]).T.rename_axis(heading)
        if len({task for task, name in rows if task not in ("", name)}) > 1:
            return frame.set_axis(pd.MultiIndex.from_tuples(list(rows), names=["Task", heading]))
        return frame.set_axis(pd.Index([name for _, name in rows], name=heading))

    def tables(self) -> Iterator[tuple[str, pd.DataFrame, str]]:
        """For each exhibit: a label that is fit for a file name, the table, and its caption."""
        for own in self.exhibits:
            label = "-".join(["audit", own.table, *re.findall(r"\w+", self.name)])[:100]
            yield label, self.table(own), f"{own.title}: {self.name}. {own.caption}"


@dataclass(frozen=True)
class Setup:
    """How the experiments of an analysis are fitted."""

    method: Method
    profile: Profile
    seed: int = 0
    adjust: bool = True

    def build(self, modalities: Mapping[str, list[str]]) -> Any:
        """The method, as every comparison builds it."""
        return self.method.build(modalities, self.profile)

    def experiment(
        self, task: Cohort, others: Mapping[str, Any] | None = None, **options: Any
    ) -> Experiment:
        """The method and any other models. Several tasks share one model of every diagnosis."""
        models = {self.method.name: self.build(task.modalities), **(others or {})}
        if self.adjust:
            models = {name: adjusted(model, task) for name, model in models.items()}
            options["extra_columns"] = adjusting_columns(task)
        kind = Multiclass if len(task.tasks) > 1 else Experiment
        return kind(task, models, self.profile, self.seed, **options)


@dataclass(frozen=True)
class Analysis:
    """One question about a study.

    Attributes
    ----------
    name : str
        Names it in notes and in stored results.
    design : callable
        From a task and a ``Setup`` to experiments, or to reasons for their absence.
    measure : callable
        From the cohort and those experiments' results to cells.
    describe : callable
        From the cells alone to exhibits, so stored cells get the same words as fresh ones.
    every_task : bool
        Costly analyses fit only each cohort's first task.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.audit import SITES
    >>> SITES.plan(load_cohort("craig-schapiro").by_task(), None, "quick")
    ([], ['Audit of sites: left out for craig-schapiro. It names no site column.'])
    """

    name: str
    design: Callable[[Cohort, Setup], Iterable[Experiment | str]]
    measure: Callable[[Cohort, Sequence[Results]], Iterable[Cell]]
    describe: Callable[[Audit], Iterable[Exhibit]]
    every_task: bool = True

    def plan(
        self,
        tasks: Sequence[Cohort],
        method: Method | None,
        profile: Profile | str,
        seed: int = 0,
        adjust: bool = True,
    ) -> tuple[list[Experiment], list[str]]:
        """The experiments that can run on these ``tasks``, and the reasons why others cannot.

        ``method``, ``profile``, ``seed`` and ``adjust`` are as for ``audit_study``.
        """
        experiments, reasons = [], []
        setup = Setup(method or METHODS["Fusion"], get_profile(profile), seed, adjust)
        first = {task.name: task for task in reversed(tasks)}
        for task in (task for task in tasks if self.every_task or task is first[task.name]):
            for item in self.design(task, setup):
                if isinstance(item, Experiment) and not item.obstacle:
                    experiments.append(item)
                else:
                    reason = item if isinstance(item, str) else item.obstacle
                    reasons.append(f"{self.name}: left out for {task.name}. {reason}")
        return experiments, list(dict.fromkeys(reasons))

    def audit(self, cohort: Cohort, all_results: Iterable[Results]) -> Audit:
        """What ``all_results`` say about one ``cohort``. Those of other cohorts are ignored."""
        views = [r.by_task() for r in all_results if r.cohort.name == cohort.name]
        if not (own := [results for task in zip(*views, strict=True) for results in task]):
            return Audit()
        cells, profile = self.measure(cohort, own), own[0].experiment.profile
        return self._worded(Audit(framed(cells, cohort, profile, own[0].methods[0])))

    def restored(self, stored: pd.DataFrame) -> Audit:
        """The audit from ``stored`` cells, whose further columns are ``analysis`` and ``note``."""
        own = stored[stored["analysis"] == self.name].astype({"status": object})
        own = own.fillna({"task": "", "status": ""})
        return self._worded(Audit(own[COLUMNS], notes=list(own["note"].dropna())))

    def _worded(self, audit: Audit) -> Audit:
        return replace(audit, exhibits=[e for e in self.describe(audit) if audit.cells(e.table)])


def framed(
    cells: Iterable[Cell], cohort: Cohort, profile: Profile | None, method: str
) -> pd.DataFrame:
    """Cells with the cohort as sentences name it, the line that figures carry, and the method."""
    frame, name = pd.DataFrame(list(cells), columns=Cell._fields), cohort.name
    sources = {task.tasks[0].name: provenance(task, profile) for task in cohort.by_task()}
    if cohort.simulated:
        name = "the simulated cohort" if name == "simulated" else f"{name} (simulated)"
    name += " (gaps imposed)" * bool(cohort.imposed_gaps)
    source = [sources.get(task, provenance(cohort, profile)) for task in frame["task"]]
    return frame.assign(cohort=name, source=source, method=method)[COLUMNS]


def in_pairs(all_results: Sequence[Results]) -> Iterator[tuple[Results, Results]]:
    """The results of a design that has two experiments for each task."""
    return zip(all_results[::2], all_results[1::2], strict=True)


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
