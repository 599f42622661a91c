"""The comparisons of Dong 2021, section 4."""

from dataclasses import replace

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment, per_task, with_gaps
from mlslib.evaluation.methods import build_all
from mlslib.evaluation.profiles import Profile


def comparison(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Tables 4-6 and 8, and Figs. 2 and 6: every method, on all subjects and modalities."""
    return [
        Experiment(task, build_all("dong", task.modalities, profile), profile)
        for task in per_task(with_gaps(cohort), "dong")
    ]


def timing(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Table 7: the first task, one method at a time."""
    return [replace(comparison(cohort, profile)[0], n_folds=3, timed=True)]
