"""Every experiment in the book, so that a build can fit them all in one pool."""

from collections.abc import Sequence

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation import zhou_experiments as zhou
from mlslib.evaluation.experiment import Design, Experiment, NotApplicable
from mlslib.evaluation.profiles import Profile

DESIGNS: tuple[Design, ...] = (
    zhou.complete,
    zhou.single,
    zhou.incomplete,
    zhou.first_modality,
    zhou.latent_ablation,
    zhou.complete_ensemble,
    zhou.incomplete_ensemble,
    zhou.parameters,
)


def plan(
    cohort: Cohort, profile: Profile, designs: Sequence[Design] = DESIGNS
) -> tuple[list[Experiment], list[str]]:
    """The experiments that can run on a cohort, and the reasons why the others cannot."""
    experiments, reasons = [], []
    for design in designs:
        try:
            experiments += design(cohort, profile)
        except NotApplicable as reason:
            reasons.append(str(reason))
    reasons += [experiment.obstacle for experiment in experiments if experiment.obstacle]
    runnable = [experiment for experiment in experiments if not experiment.obstacle]
    return runnable, list(dict.fromkeys(reasons))
