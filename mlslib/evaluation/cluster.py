"""Run folds on a Dask cluster. Results return to this process, so workers need no shared disk."""

from collections.abc import Iterable, Iterator
from itertools import islice
from threading import Lock
from typing import Any

from mlslib._common import InputError
from mlslib.evaluation.fingerprint import estimator_code_digest
from mlslib.evaluation.fold import Fold, run_fold

_QUEUED_PER_WORKER = 4
# A fold changes process-wide warning and thread settings, so a process fits one at a time.
_ONE_AT_A_TIME = Lock()


def on_cluster(
    jobs: Iterable[tuple[str, tuple[Any, ...]]], address: str
) -> Iterator[tuple[str, Fold]]:
    """Yield each key with its fold, for keys and ``run_fold``'s arguments.

    Each task carries its own data, so that the scheduler can rerun it when a worker dies.
    """
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError:
        raise InputError(
            "A scheduler needs Dask: install mlslib with its 'cluster' extra."
        ) from None

    with Client(address) as client:
        waiting, running = iter(jobs), as_completed()
        while True:
            room = _QUEUED_PER_WORKER * max(len(client.nthreads()), 1) - running.count()
            for key, arguments in islice(waiting, max(room, 0)):
                task = _Task(key, arguments)
                running.add(client.submit(task, key=f"fold-{key}"))
            if running.is_empty():
                return
            yield next(running).result()


class _Task:
    """One fold. It refuses to run under other code than its key stands for."""

    def __init__(self, key: str, arguments: tuple[Any, ...]) -> None:
        self.key, self.arguments, self.code = key, arguments, estimator_code_digest(arguments[0])

    def __call__(self) -> tuple[str, Fold]:
        if estimator_code_digest(self.arguments[0]) != self.code:
            raise InputError("A worker has another version of mlslib or of a numerical library.")
        with _ONE_AT_A_TIME:
            return self.key, run_fold(*self.arguments)
