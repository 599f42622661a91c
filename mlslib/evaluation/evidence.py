"""The results of any design on some cohorts, fitted on demand and loaded once."""

from collections.abc import Iterable, Sequence
from itertools import product

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Design, Experiment, NotApplicable
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store


class Evidence:
    """Cohorts, a profile and a store."""

    def __init__(self, cohorts: Sequence[Cohort], profile: Profile, store: Store | None) -> None:
        self.cohorts, self.profile, self.store = cohorts, profile, store
        self._plans: dict[tuple[Design, Cohort], tuple[list[Experiment], list[str]]] = {}
        self._results: dict[Experiment, Results] = {}

    def plan(self, design: Design, cohort: Cohort) -> tuple[list[Experiment], list[str]]:
        """The experiments that can run, and a sentence on each reason why others cannot."""
        if (design, cohort) not in self._plans:
            try:
                experiments = design(cohort, self.profile)
                reasons = [e.obstacle for e in experiments if e.obstacle]
            except NotApplicable as reason:
                experiments, reasons = [], [str(reason)]
            self._plans[design, cohort] = (
                [experiment for experiment in experiments if not experiment.obstacle],
                [f"Left out for {cohort.name}. {reason}" for reason in reasons],
            )
        return self._plans[design, cohort]

    def experiments(
        self, designs: Iterable[Design], cohort: Cohort | None = None
    ) -> list[Experiment]:
        """What can run, for one cohort or for all."""
        pairs = product(designs, self.cohorts if cohort is None else [cohort])
        return [experiment for pair in pairs for experiment in self.plan(*pair)[0]]

    def reasons(self, designs: Iterable[Design]) -> list[str]:
        """Why some experiments cannot run."""
        pairs = product(designs, self.cohorts)
        return list(dict.fromkeys(reason for pair in pairs for reason in self.plan(*pair)[1]))

    def fit(
        self, experiments: Sequence[Experiment], n_jobs: int = -1, scheduler: str | None = None
    ) -> list[Results]:
        """Fit or load experiments in one pool."""
        new = [experiment for experiment in experiments if experiment not in self._results]
        self._results.update(
            zip(new, evaluate(new, self.store, n_jobs, scheduler=scheduler), strict=True)
        )
        return [self._results[experiment] for experiment in experiments]

    def results(self, design: Design, cohort: Cohort | None = None) -> list[Results]:
        """A design's results, for one cohort or for all."""
        return self.fit(self.experiments([design], cohort))
