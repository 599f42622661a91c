"""Run experiments on all cores, fitting only what the store does not have."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from mlslib._common import Array, Split
from mlslib.evaluation.cluster import on_cluster
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fingerprint import digest, estimator_digest, table_digest
from mlslib.evaluation.fold import Fold, run_fold
from mlslib.evaluation.results import Results
from mlslib.evaluation.store import Store


class Job(NamedTuple):
    """One method on one outer fold of an experiment."""

    experiment: Experiment
    method: str
    fold: int

    @property
    def arguments(self) -> tuple[Any, pd.DataFrame, Array, Split, list[Split]]:
        """What ``run_fold`` takes."""
        e = self.experiment
        return e.estimators[self.method], e.X, e.y, e.splits[self.fold], e.inner_splits[self.fold]


def evaluate(
    experiments: Sequence[Experiment],
    store: Store | None = None,
    n_jobs: int = -1,
    progress: bool = True,
    scheduler: str | None = None,
) -> list[Results]:
    """Run experiments, and return the results of each.

    Each fold is stored as it finishes, so an interrupted run resumes. A fold that raises is
    returned as failed, and tried again next time. ``scheduler`` is the address of a Dask
    scheduler to use instead of this machine's cores.
    """
    keys = [job_keys(experiment) for experiment in experiments]
    jobs = distinct_jobs(experiments, keys)
    folds = {key: fold for key in jobs if store and (fold := store.get(key))}
    waiting = {key: job for key, job in jobs.items() if key not in folds}
    finished = _run(waiting, n_jobs, scheduler)
    for key, fold in _with_progress(finished, len(waiting)) if progress and waiting else finished:
        folds[key] = fold
        if store and not fold.error:
            store.put(key, fold)
    return [
        Results(experiment, {name: [folds[key] for key in own] for name, own in table.items()})
        for experiment, table in zip(experiments, keys, strict=True)
    ]


def job_keys(experiment: Experiment) -> dict[str, list[str]]:
    """For each method, the store's key for each fold."""
    data = digest(table_digest(experiment.X), experiment.y, str(experiment.timed))
    folds = [
        digest(data, *outer, *(rows for split in inner for rows in split))
        for outer, inner in zip(experiment.splits, experiment.inner_splits, strict=True)
    ]
    methods = {name: estimator_digest(model) for name, model in experiment.estimators.items()}
    return {name: [digest(method, fold) for fold in folds] for name, method in methods.items()}


def distinct_jobs(
    experiments: Sequence[Experiment], keys: Sequence[Mapping[str, Sequence[str]]]
) -> dict[str, Job]:
    """Each job once, however many experiments share it."""
    return {
        key: Job(experiment, method, fold)
        for experiment, table in zip(experiments, keys, strict=True)
        for method, own in table.items()
        for fold, key in enumerate(own)
    }


def _run(jobs: Mapping[str, Job], n_jobs: int, scheduler: str | None) -> Iterator[tuple[str, Fold]]:
    shared = {key: job for key, job in jobs.items() if not job.experiment.timed}
    if shared and scheduler:
        yield from on_cluster(((key, job.arguments) for key, job in shared.items()), scheduler)
    elif shared:
        # Batches of one lose the least when killed; no memory maps leave data in /tmp.
        pool = Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        with warnings.catch_warnings():
            # joblib replaces a worker that has grown, as compiling makes it, and loses nothing.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            yield from pool(delayed(_keyed)(key, *job.arguments) for key, job in shared.items())
    for key, job in jobs.items():
        if job.experiment.timed:
            estimator, X, y, (train, test), _ = job.arguments
            if job.fold == 0:  # a small untimed fit pays for loading compiled code
                run_fold(estimator, X, y, (train[:: max(len(train) // 60, 1)], test), 2)
            yield key, run_fold(*job.arguments, timed=True)


def _keyed(key: str, *arguments: Any) -> tuple[str, Fold]:
    return key, run_fold(*arguments)


def _with_progress(finished: Iterable[tuple[str, Fold]], total: int) -> Iterator[tuple[str, Fold]]:
    """A bar in a terminal, and a line for each tenth in a log."""
    console = Console(file=sys.stderr, force_jupyter=False)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        for done, item in enumerate(bar.track(finished, total, description="Fitting"), 1):
            yield item
            if not console.is_terminal and 10 * done // total > 10 * (done - 1) // total:
                console.print(f"Fitted {done} of {total} folds", highlight=False)
