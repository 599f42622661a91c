"""Run a notebook through papermill, and make the result fit to publish."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.exceptions import PapermillExecutionError

from mlslib._common import atomic

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class BuildError(RuntimeError):
    """A notebook or the book failed to build."""


class _ThisInterpreter(AsyncKernelManager):
    """Ignores installed kernels, and avoids the races for TCP ports between parallel notebooks."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        if os.name == "posix":
            self._sockets = tempfile.TemporaryDirectory()
            self.transport, self.ip = "ipc", str(Path(self._sockets.name) / "kernel")


def run_notebook(source: Path, target: Path, parameters: Mapping[str, Any], key: str) -> None:
    """Execute a jupytext file into ``target``, unless that was built with the same ``key``."""
    if target.exists() and nbformat.read(target, 4).metadata.get("mlslib") == key:
        return
    notebook = jupytext.read(source)
    notebook.metadata["kernelspec"] = _KERNEL
    with tempfile.TemporaryDirectory() as folder:
        prepared = Path(folder) / target.name
        nbformat.write(notebook, prepared)
        # Papermill would only warn, and run with the default.
        if unknown := set(parameters) - set(papermill.inspect_notebook(prepared)):
            raise BuildError(f"{source.name} has no parameter {sorted(unknown)}.")
        try:
            executed = papermill.execute_notebook(
                prepared,
                None,
                dict(parameters),
                progress_bar=False,
                kernel_manager_class=_ThisInterpreter,
                # A kernel logs the signal that shuts it down as an error.
                extra_arguments=["--log-level=CRITICAL"],
            )
        except PapermillExecutionError as error:
            raise BuildError(f"{source.name} failed:\n{error}") from None
    if any(cell.cell_type == "code" and not cell.execution_count for cell in executed.cells):
        raise BuildError(f"{source.name} stopped before its last cell.")
    with atomic(target) as scratch:
        nbformat.write(_for_publication(executed, key), scratch)


def _for_publication(notebook: NotebookNode, key: str) -> NotebookNode:
    """Fold the code away. Drop parameters, metadata and printed text: they can hold paths."""
    language = notebook.metadata.language_info
    notebook.metadata = {"kernelspec": _KERNEL, "language_info": language, "mlslib": key}
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.tags]
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags}
        if cell.cell_type == "code":
            cell.outputs = [shown for shown in cell.outputs if shown.output_type == "display_data"]
            cell.metadata.tags.append("hide-input" if cell.outputs else "remove-cell")
            for shown in cell.outputs:
                if "alt" in shown.metadata:
                    cell.metadata["mystnb"] = {"image": {"alt": shown.metadata.pop("alt")}}
    return notebook
