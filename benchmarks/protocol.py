"""Zhou's whole protocol for CMLS and IMLS: `python benchmarks/protocol.py`.

Ten repeats of ten folds, with ten inner folds, on the three simulated tasks. The path of the
`paper` profile stands in for the grid. The cost of the literal grid is estimated from a sample of
its settings, fitted by the ALM.
"""

import time
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from mlslib import IMLS, load_cohort
from mlslib.evaluation import Experiment, evaluate
from mlslib.evaluation.methods import imls
from mlslib.evaluation.profiles import PROFILES

PAPER = PROFILES["paper"]
N_SAMPLED = 20
# Ten values of each of three penalties, and eight of each of two sizes.
N_PUBLISHED = 10**3 * 8**2


def alm_seconds(experiment):
    """The mean time of one inner fit, over random settings of the published grid."""
    rng = np.random.default_rng(0)
    rows = experiment.splits[0][0][experiment.inner_splits[0][0][0]]
    start = time.process_time()
    for _ in range(N_SAMPLED):
        setting = *10.0 ** rng.integers(-6, 4, 3), *10 * rng.integers(1, 9, 2)
        model = IMLS(experiment.cohort.modalities, *setting, solver="alm")
        model.fit(experiment.X.iloc[rows], experiment.y[rows])
    return (time.process_time() - start) / N_SAMPLED


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cohort = load_cohort("simulated").select(["mri", "pet"])
    experiments = [
        Experiment(task, {name: imls(task.modalities, PAPER)}, PAPER)
        for name, subjects in (("CMLS", cohort.complete()), ("IMLS", cohort))
        for task in subjects.by_task("zhou")
    ]
    with threadpool_limits(1):
        start = time.process_time()
        for results in evaluate(experiments, n_jobs=1):
            ((name, folds),) = results.folds.items()
            acc, auc = 100 * results.means().loc[name, ["ACC", "AUC"]]
            converged = sum(fold.converged for fold in folds)
            print(
                f"{name} {results.task.name:13} ACC {acc:.1f} AUC {auc:.1f}, {converged} converged"
            )
        print(f"Along the path: {time.process_time() - start:.0f} s")
        fits = PAPER.outer * PAPER.repeats * PAPER.inner * N_PUBLISHED
        days = sum(fits * alm_seconds(experiment) for experiment in experiments) / 86_400
        print(f"The grid by ALM: {fits * len(experiments):,} fits, about {days:.0f} days")
