"""What a notebook calls to declare its experiments, run them, and judge claims on the results."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.claims import Claim, Verdict, judge
from mlslib.evaluation.evidence import Evidence
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.methods import build, find_methods
from mlslib.evaluation.profiles import get_profile
from mlslib.evaluation.prose import caveats, join
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store
from mlslib.grouping import Modalities
from mlslib.outputs import write_csv
from mlslib.publish.page import Link, Page
from mlslib.publish.stored import declaration, is_stored, stored_evidence
from mlslib.publish.summary import DEFAULT_COHORTS, REFERENCE, VERDICTS
from mlslib.readers.load import built_in_name, load_cohort

Source = str | Cohort


class Chapter(Page):
    """One notebook's cohorts, profile, output folder and experiments.

    Parameters
    ----------
    cohort : str, Cohort or a sequence of them
        What ``load_cohort`` takes, or returns.
    profile : str
        ``quick``, ``standard`` or ``paper``, which sets the folds and the grids.
    out : str
        Fitted folds are kept in ``out/results``, or in the folder that ``MLSLIB_STORE`` names.
    added : sequence of str
        Methods that join every comparison, as ``build`` names them.

    Attributes
    ----------
    is_default : bool
        Whether the cohorts are the book's own.
    designs : dict
        The experiments that were planned under each name.

    Examples
    --------
    >>> from mlslib.evaluation import Experiment
    >>> chapter = Chapter("craig-schapiro", "quick", "build")
    >>> (cohort,) = chapter.cohorts
    >>> experiment = Experiment(cohort, chapter.methods(["Zero", "IMLS"], cohort.modalities))
    >>> len(chapter.plan("mine", [experiment]))
    1
    """

    def __init__(
        self,
        cohort: Source | Sequence[Source],
        profile: str,
        out: str | Path,
        added: str | Sequence[str] = (),
    ) -> None:
        super().__init__(out)
        sources = [cohort] if isinstance(cohort, Source) else list(cohort)
        self.cohorts = [s if isinstance(s, Cohort) else load_cohort(s) for s in sources]
        self.is_default = are_default(sources)
        self.profile, self.store = get_profile(profile), Store.under(self.out)
        self.designs: dict[str, list[Experiment]] = {}
        self.left_out: list[str] = []
        self._added = find_methods(added)
        self._extras: list[Any] = []
        self._results: dict[Experiment, Results] = {}

    def having(self, condition: Callable[[Cohort], object], otherwise: str) -> list[Cohort]:
        """The cohorts that meet a ``condition``. The page gives ``otherwise`` for the others."""
        self.left_out += [_left_out(c, otherwise) for c in self.cohorts if not condition(c)]
        return [cohort for cohort in self.cohorts if condition(cohort)]

    def by_task(
        self, cohorts: Iterable[Cohort], paper: str | None, task: str | None
    ) -> list[Cohort]:
        """The ``cohorts``, each cut down to each task of a ``paper``, or to the one ``task``."""
        known = dict.fromkeys(t.name for c in self.cohorts for t in c.tasks)
        if task is not None and task not in known:
            raise InputError(f"Unknown task {listing([task])}; there are {listing(known, 20)}.")
        found = [(cohort, cohort.by_task(paper, task)) for cohort in cohorts]
        reason = "It defines no such task; a study file can name one."
        self.left_out += [_left_out(cohort, reason) for cohort, tasks in found if not tasks]
        return [each for _, tasks in found for each in tasks]

    def methods(self, names: str | Iterable[str], modalities: Modalities) -> dict[str, Any]:
        """``build`` for these ``names`` and ``modalities``, followed by the ``added`` methods."""
        models = build(names, modalities, self.profile)
        for row in self._added:
            if row.name not in models:
                models[row.name] = row.build(modalities, self.profile)
                self._extras.append(models[row.name])
        return models

    @property
    def added(self) -> set[int]:
        """The ids of the estimators that ``methods`` added."""
        return set(map(id, self._extras))

    def plan(self, design: str, experiments: Iterable[Experiment]) -> list[Experiment]:
        """Declare ``experiments`` under the name ``design``, and return those that can run."""
        planned = list(experiments)
        self.left_out += [_left_out(e.cohort, e.obstacle) for e in planned if e.obstacle]
        self.designs[design] = [experiment for experiment in planned if not experiment.obstacle]
        return self.designs[design]

    def run(self, experiments: Sequence[Experiment]) -> list[Results]:
        """Fit the ``experiments``, or load them. Say what was left out, failed or hit a cap."""
        new = [experiment for experiment in experiments if experiment not in self._results]
        fitted = evaluate(new, self.store)
        self._results.update(zip(new, fitted, strict=True))
        self.note(*dict.fromkeys(self.left_out), *caveats(fitted))
        self.left_out = []
        if moved := [r.label for r in fitted if not self.is_default and r.leading != "AUC"]:
            self.note(
                f"For {join(moved)}, the AUC changes once subjects are weighted so that site, "
                "covariates and gaps say nothing about the class. The figures show the plain AUC, "
                "as the papers do. The answer and the verdicts use the adjusted one."
            )
        return [self._results[experiment] for experiment in experiments]

    def stored(self, name: str) -> pd.DataFrame:
        """The stored results of the long experiment with this ``name``."""
        return pd.read_csv(REFERENCE / f"{name}.csv")

    def keep(self, name: str, table: pd.DataFrame) -> None:
        """Save a long experiment's ``table`` in ``out/summary``, as ``stored`` reads a ``name``."""
        write_csv(table, self._output(f"summary/{name}.csv"), index=False)

    def elsewhere(self, design: str) -> list[Evidence]:
        """The stored results of a ``design`` on real cohorts and on fresh draws, in that order.

        There are none on other cohorts than the book's, or once the experiment has been edited.
        """
        if self.is_default and is_stored(design, declaration(self.designs[design], self.added)):
            return stored_evidence(design)
        return []

    def evidence(self, design: str) -> list[Evidence]:
        """The stored results of a ``design`` if they apply, and otherwise this page's own."""
        if stored := self.elsewhere(design):
            return stored
        by_cohort: dict[str, list[Results]] = {}
        for results in self.run(self.designs[design]):
            by_cohort.setdefault(results.cohort.name, []).append(results)
        own = [Evidence.of_cohort(found) for found in by_cohort.values()]
        return sorted(own, key=lambda evidence: evidence.simulated)

    def judge(
        self, anchor: str, evidence: Sequence[Evidence], *claims: Claim
    ) -> dict[str, Verdict]:
        """Show and return verdicts on ``claims``. ``anchor`` labels the page's ``evidence``."""
        rows = [
            (c.key, c.section, c.statement, c.aside, *map(str, judge(c, evidence)), "", anchor)
            for c in claims
        ]
        verdicts = pd.DataFrame(rows, columns=VERDICTS)
        caption = (
            "The verdicts. Differences are in percentage points, with 95% intervals. "
            "“Level with” a rival means not clearly ahead of it or behind it."
        )
        self.table(f"claims-{claims[0].key}", verdict_table(verdicts), caption)
        self._report(verdicts=verdicts.to_dict("records"))
        return {row.claim: Verdict(row.verdict) for row in verdicts.itertuples()}


def are_default(sources: Sequence[Source]) -> bool:
    """Whether these name the book's own cohorts."""
    names = [built_in_name(source) if isinstance(source, str) else None for source in sources]
    return tuple(names) == DEFAULT_COHORTS


def verdict_table(verdicts: pd.DataFrame, brief: bool = False) -> pd.DataFrame:
    """Claims with their verdicts, and the evidence: in full, or as a link to its page."""
    rows = []
    for row in verdicts.itertuples():
        title = f"{row.claim} (§{row.section}{', an aside' * row.aside}). {row.statement}"
        link = Link(row.decided_by or "See why", f"{row.page}.html#{row.anchor}")
        rows.append((title, row.verdict, link if brief else row.evidence))
    return pd.DataFrame(rows, columns=["Claim", "Verdict", "Evidence"]).set_index("Claim")


def _left_out(cohort: Cohort, reason: str) -> str:
    return f"Left out for {cohort.name}. {reason}"
