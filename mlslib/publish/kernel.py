"""Run notebooks through papermill, one after another in each of a few kernels."""

import os
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import papermill
from joblib import effective_n_jobs
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Kernel(AsyncKernelManager):
    """This interpreter, whatever kernels are installed. It starts when it is first needed.

    Notebooks share its imports, which take longer than most of them do, but none of their names.
    """

    def __init__(self) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self._clients: list[Any] = []
        if os.name == "posix":  # parallel kernels would race for TCP ports
            # A socket's path holds only about 100 bytes, which a long TMPDIR would use up.
            is_short = len(os.fsencode(tempfile.gettempdir())) < 70
            self._sockets = tempfile.TemporaryDirectory(dir=None if is_short else "/tmp")
            self.transport, self.ip = "ipc", str(Path(self._sockets.name) / "kernel")

    def client(self, **settings: Any) -> Any:
        """Papermill asks for one with each notebook, and leaves it open."""
        self._clients.append(super().client(**settings))
        return self._clients[-1]

    def execute(self, notebook: NotebookNode, parameters: Mapping[str, Any]) -> NotebookNode:
        """The notebook with its outputs. Raises papermill's error if a cell fails."""
        if not self.has_kernel:
            # A kernel logs the signal that shuts it down as an error.
            quiet = ["--log-level=CRITICAL", "--HistoryManager.enabled=False"]
            run_sync(self.start_kernel)(env=os.environ | _ONE_THREAD, extra_arguments=quiet)
        notebook.cells.insert(0, new_code_cell("%reset -f"))
        try:
            executed = papermill.execute_notebook(
                notebook, None, dict(parameters), progress_bar=False, km=self
            )
        finally:
            while self._clients:
                self._clients.pop().stop_channels()
        del executed.cells[0]
        return executed


def in_kernels(jobs: Sequence[Callable[[Kernel], Any]], n_jobs: int = 1) -> list[Any]:
    """What each job returns, when it is called with whichever kernel is free."""
    waiting, results = deque(enumerate(jobs)), [None] * len(jobs)

    def work(_: int) -> None:
        kernel = Kernel()
        try:
            for k, job in iter(take, None):
                results[k] = job(kernel)
        finally:
            waiting.clear()
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)

    def take() -> Any:
        with suppress(IndexError):
            return waiting.popleft()
        return None

    # On Windows, ZeroMQ starts a thread of its own, and says so at length.
    warnings.filterwarnings("ignore", "Proactor event loop")
    n_kernels = effective_n_jobs(n_jobs)
    with ThreadPoolExecutor(n_kernels) as pool:
        try:
            list(pool.map(work, range(n_kernels)))
        finally:
            waiting.clear()  # after Ctrl-C, no further notebook starts
    return results
