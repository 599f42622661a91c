"""Fit folds in other processes: this machine's, or a Dask cluster's, which needs no shared disk."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cached_property, lru_cache
from pkgutil import resolve_name
from threading import Lock
from typing import Any, TypeAlias

import cloudpickle
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from joblib.externals.loky.process_executor import TerminatedWorkerError

from mlslib._common import InputError
from mlslib.evaluation.fold import Fold, run_fold, time_fold
from mlslib.identity import CACHED_FUNCTION, Identifier, Identity, library_name
from mlslib.solvers.kernel import refresh

# A fold changes process-wide warning and thread settings, so a process fits one at a time.
_ONE_AT_A_TIME = Lock()
_confirmed: set[str] = set()


class Mishap(Enum):
    """Why a worker gave no fold. When it dies, the fault may be another fold's."""

    DIED = 1
    OTHER_CODE = 2


Outcome: TypeAlias = tuple[str, Fold | Mishap]


def fold_identity(estimator: Any, identify: Identifier) -> Identity:
    """The estimator with everything that fitting it to a fold can run."""
    return identify((time_fold, run_fold, estimator))


class Task:
    """One fold on its way to a worker, which fits it only if it has the code of the key."""

    def __init__(self, key: str, code: str, arguments: tuple[Any, ...], timed: bool) -> None:
        self.key, self.code, self.timed, self.data = key, code, timed, arguments[1:]
        # Pickled apart, so that an estimator that cannot make the journey breaks no pool.
        with io.BytesIO() as stream:
            with suppress(Exception):
                _Pickler(stream).dump(arguments[0])
            self.estimator = stream.getvalue()

    def __call__(self) -> Outcome:
        with _ONE_AT_A_TIME:
            try:
                estimator = cloudpickle.loads(self.estimator)
                if self.code not in _confirmed:
                    found = fold_identity(estimator, identify := Identifier())
                    if found.code != self.code:
                        return self.key, Mishap.OTHER_CODE
                    refresh(found.caches, identify)
                    _confirmed.add(self.code)
            except Exception:  # whatever importing the user's module raises here
                return self.key, Mishap.OTHER_CODE
            return self.key, (time_fold if self.timed else run_fold)(estimator, *self.data)


class _Pickler(cloudpickle.Pickler):
    """Also sends a notebook's cached functions and properties, and a library's objects by name."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, cached_property):
            return cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, CACHED_FUNCTION) and thing.__module__ == "__main__":
            return lru_cache(**thing.cache_parameters()), (thing.__wrapped__,)
        if name := library_name(thing):
            return resolve_name, (name,)
        return super().reducer_override(thing)


def on_cores(tasks: Iterable[Task], n_jobs: int) -> Iterator[Outcome]:
    """Run tasks in joblib's pool. A death takes the whole pool with it, so a new one goes on."""
    waiting, running = iter(tasks), set()

    def calls() -> Iterator[Any]:
        for task in waiting:
            running.add(task.key)
            yield delayed(task.__call__)()

    while True:
        # Batches of one lose the least when killed; no memory maps leave data in /tmp.
        pool = Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        with warnings.catch_warnings(), suppress(TerminatedWorkerError):
            # joblib replaces a worker that has grown, as compiling makes it, and loses nothing.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            for key, outcome in pool(calls()):
                running.remove(key)
                yield key, outcome
            return
        while running:
            yield running.pop(), Mishap.DIED


def restart_cores() -> None:
    """End the pool's workers, which keep each module as they first imported it."""
    get_reusable_executor(reuse=True).shutdown()


def on_cluster(tasks: Iterable[Task], address: str) -> Iterator[Outcome]:
    """Run tasks on Dask. Each is tied to one worker, or a deadly one would kill four in turn."""
    try:
        import dask
        from distributed import Client, wait
    except ModuleNotFoundError:
        raise InputError(
            "A scheduler needs Dask: install mlslib with its 'cluster' extra."
        ) from None

    waiting = iter(tasks)
    task = next(waiting, None)
    running: dict[str, tuple[str, Any]] = {}
    # A cluster made in this process would dismiss a worker that it finds restarting once more.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patience, Client(address) as client:
        while task or running:
            workers = client.nthreads()
            for worker, (key, future) in list(running.items()):
                if outcome := _outcome(future, worker in workers):
                    del running[worker]
                    yield key, outcome
            for worker in workers:
                if task and worker not in running:
                    running[worker] = task.key, client.submit(task, workers=[worker], pure=False)
                    task = next(waiting, None)
            with suppress(TimeoutError):
                if running:
                    wait([future for _, future in running.values()], 1, "FIRST_COMPLETED")
                elif task:
                    _await_workers(client)


def _outcome(future: Any, is_alive: bool) -> Fold | Mishap | None:
    from distributed import KilledWorker

    if not is_alive:
        future.cancel()
        return Mishap.DIED
    try:
        return future.result(timeout=5)[1] if future.done() else None
    except TimeoutError:  # its worker has just died, as the next look will show
        return None
    except KilledWorker:
        return Mishap.DIED


def _await_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        warnings.warn("The cluster has no workers. The run waits for one.", stacklevel=1)
