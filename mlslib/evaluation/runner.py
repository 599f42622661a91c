"""Run experiments on all cores, fitting only what the store does not have."""

import sys
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from joblib import effective_n_jobs
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from mlslib._common import Array, InputError, Split
from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.fingerprint import digest, table_digest
from mlslib.evaluation.fold import Fold, run_fold, time_fold
from mlslib.evaluation.results import Results
from mlslib.evaluation.store import Store
from mlslib.evaluation.workers import (
    Mishap,
    Task,
    fold_identity,
    on_cluster,
    on_cores,
    restart_cores,
)
from mlslib.identity import Identifier, Unidentified
from mlslib.solvers.kernel import refresh


class Job(NamedTuple):
    """One method on one outer fold of an experiment."""

    experiment: Experiment
    method: str
    fold: int

    @property
    def estimator(self) -> Any:
        """The method's estimator."""
        return self.experiment.estimators[self.method]

    @property
    def arguments(self) -> tuple[Any, pd.DataFrame, Array, Split, list[Split], Array | None]:
        """What ``run_fold`` takes."""
        e = self.experiment
        split, inner = e.splits[self.fold], e.inner_splits[self.fold]
        return self.estimator, e.X, e.y, split, inner, e.persons


def evaluate(
    experiments: Sequence[Experiment],
    store: Store | None = None,
    n_jobs: int = -1,
    progress: bool = True,
    scheduler: str | None = None,
) -> list[Results]:
    """Run experiments, and return the results of each.

    Each fold is stored as it finishes, so an interrupted run resumes. A fold that raises, or that
    kills its worker, is returned as failed, and tried again next time.

    Parameters
    ----------
    experiments : sequence of Experiment
        A fold that several share is fitted once.
    store : Store or None
        Where folds are kept between runs.
    n_jobs : int
        The number of processes; −1 is one for each core.
    progress : bool
        Show progress on standard error.
    scheduler : str or None
        The address of a Dask scheduler to use instead of this machine's cores.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.evaluation import Experiment, build, evaluate
    >>> cohort = load_cohort("craig-schapiro")
    >>> (results,) = evaluate([Experiment(cohort, build("Zero", cohort.modalities))], n_jobs=1)
    >>> results.methods
    ['Zero']
    """
    identify = Identifier()
    keys = [job_keys(experiment, identify) for experiment in experiments]
    jobs = distinct_jobs(experiments, keys)
    folds = {key: fold for key in jobs if store and (fold := store.get(key))}
    waiting = {key: job for key, job in jobs.items() if key not in folds}
    codes = _codes(waiting, identify)
    finished = _run(waiting, codes, n_jobs, scheduler)
    for key, fold in _with_progress(finished, len(waiting)) if progress and waiting else finished:
        folds[key] = fold
        if store and key in codes and not fold.error:
            store.put(key, fold)
    return [
        Results(experiment, {name: [folds[key] for key in own] for name, own in table.items()})
        for experiment, table in zip(experiments, keys, strict=True)
    ]


def job_keys(experiment: Experiment, identify: Identifier | None = None) -> dict[str, list[str]]:
    """For each method, the store's key for each fold: one never seen, if its code is unknown."""
    identify = identify or Identifier()
    data = digest(
        table_digest(experiment.X),
        experiment.y,
        "" if experiment.persons is None else experiment.persons,
        str(experiment.timed),
    )
    folds = [
        digest(data, *outer, *(rows for split in inner for rows in split))
        for outer, inner in zip(experiment.splits, experiment.inner_splits, strict=True)
    ]
    methods = {}
    for name, estimator in experiment.estimators.items():
        try:
            methods[name] = fold_identity(estimator, identify).whole
        except Unidentified:
            methods[name] = uuid.uuid4().hex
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


def _codes(jobs: Mapping[str, Job], identify: Identifier) -> dict[str, str]:
    """The hash of the code of each job that has one. Its caches are brought up to date."""
    by_estimator: dict[int, str] = {}
    caches: dict[Any, None] = {}
    for job in {id(job.estimator): job for job in jobs.values()}.values():
        try:
            identity = fold_identity(job.estimator, identify)
        except Unidentified as reason:
            warnings.warn(
                f"The code of {job.method} cannot be identified ({reason}), so it is fitted in "
                "this process, and its folds are not stored.",
                stacklevel=3,
            )
        else:
            caches.update(dict.fromkeys(identity.caches))
            by_estimator[id(job.estimator)] = identity.code
    refresh(caches, identify)
    return {key: code for key, job in jobs.items() if (code := by_estimator.get(id(job.estimator)))}


def _run(
    jobs: Mapping[str, Job], codes: Mapping[str, str], n_jobs: int, scheduler: str | None
) -> Iterator[tuple[str, Fold]]:
    """Fit each job in a worker that has its code, or else here."""
    left = dict(jobs)
    shared = [key for key in codes if not jobs[key].experiment.timed]
    if scheduler and shared:
        yield from _in_workers(partial(on_cluster, address=scheduler), shared, left, codes)
        if refused := [key for key in shared if key in left]:
            raise InputError(
                f"A worker has another version of the code of {jobs[refused[0]].method} or of a "
                "library, or cannot load it. Install the same code there, and restart the workers."
            )
    for is_retry in (False, True):
        if effective_n_jobs(n_jobs) > 1 and (keys := [key for key in left if key in codes]):
            if is_retry:
                restart_cores()
            yield from _in_workers(partial(on_cores, n_jobs=n_jobs), keys, left, codes)
    for key, job in left.items():
        yield key, (time_fold if job.experiment.timed else run_fold)(*job.arguments)


def _in_workers(
    send: Any, keys: Sequence[str], left: dict[str, Job], codes: Mapping[str, str]
) -> Iterator[tuple[str, Fold]]:
    """Fit jobs, and take them off ``left``. One that was running at a death is tried alone."""
    timed = {key for key in keys if left[key].experiment.timed}
    batches = [[key for key in keys if key not in timed], *([k] for k in keys if k in timed)]
    for batch in filter(None, batches):
        for key, outcome in send(Task(k, codes[k], left[k].arguments, k in timed) for k in batch):
            if outcome is Mishap.DIED and len(batch) > 1:
                batches.append([key])
            elif outcome is Mishap.DIED:
                job = left.pop(key)
                error = f"{job.method} killed its worker: it crashed, or ran out of memory."
                yield key, Fold.failed(job.experiment.splits[job.fold], error)
            elif outcome is not Mishap.OTHER_CODE:
                del left[key]
                yield key, outcome


def _with_progress(finished: Iterable[tuple[str, Fold]], total: int) -> Iterator[tuple[str, Fold]]:
    """A bar in a terminal, and a line for each tenth in a log."""
    console = Console(file=sys.stderr, force_jupyter=False)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        for done, item in enumerate(bar.track(finished, total, description="Fitting"), 1):
            yield item
            if not console.is_terminal and 10 * done // total > 10 * (done - 1) // total:
                console.print(f"Fitted {done} of {total} folds", highlight=False)
