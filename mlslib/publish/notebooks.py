"""Collect a notebook's experiments, run it through papermill, and make it fit to publish."""

import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import jupytext
import nbformat
from nbformat import NotebookNode
from papermill.exceptions import PapermillExecutionError

from mlslib._common import InputError, bundled
from mlslib.outputs import Output
from mlslib.publish.kernel import Kernel
from mlslib.publish.page import COMMAND

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class BuildError(RuntimeError):
    """A notebook or the book failed to build."""


class Notebook:
    """A jupytext file. Its cells can carry these tags:

    ``parameters``
        Papermill's: the values that a build or a reader may override.
    ``experiment``
        Declares experiments and fits nothing. A build runs these cells first, for all notebooks.
    ``answer``
        Its output is shown at the top of the page.
    ``summary``
        Reads every other notebook's results, so this notebook runs after them.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.name, self.text = path, path.stem, path.read_text("utf-8")
        self.cells = jupytext.reads(self.text, "py:percent").cells

    @classmethod
    def all(cls) -> list[Self]:
        """The book's notebooks."""
        return [cls(path) for path in sorted(bundled("notebooks").glob("*.py"))]

    def tagged(self, tag: str) -> list[str]:
        """The code of the cells with a tag."""
        return [cell.source for cell in self.cells if tag in cell.metadata.get("tags", ())]

    @property
    def defaults(self) -> dict[str, Any]:
        """The parameters, with their default values."""
        values: dict[str, Any] = {}
        exec("\n".join(self.tagged("parameters")), {}, values)
        return values

    def taking(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a build's parameters that this notebook has."""
        return {name: parameters[name] for name in self.defaults if name in parameters}

    def declare(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Run the ``experiment`` cells in this process, and return the names that they define."""
        names = {"__name__": "__main__", **self.defaults, **self.taking(parameters)}
        try:
            for code in self.tagged("experiment"):
                exec(compile(code, self.path.name, "exec", dont_inherit=True), names)
        except InputError:
            raise
        except Exception as error:
            raise BuildError(f"{self.path.name} failed:\n{traceback.format_exc(-3)}") from error
        return names

    def run(
        self,
        target: Path,
        parameters: Mapping[str, Any],
        key: str,
        shown: Mapping[str, Any],
        kernel: Kernel,
    ) -> dict[str, Any]:
        """Execute into ``target``, unless that was built with the same ``key`` and lost no file.

        ``shown`` are the parameters as a reader may see them. Returns what the notebook reported.
        """
        if target.exists() and target.stat().st_size:
            earlier = nbformat.read(target, 4).metadata.get("mlslib")
            if isinstance(earlier, dict) and earlier.get("key") == key:
                files = [Path(parameters["out"], name) for name in earlier.get("files", ())]
                if all(file.exists() for file in files):
                    return earlier
        changed = {k: v for k, v in self.taking(shown).items() if v != self.defaults[k]}
        executed = _for_publication(self._execute(self.taking(parameters), kernel), key, changed)
        with Output(target, COMMAND).writing() as scratch:
            nbformat.write(executed, scratch)
        return executed.metadata.mlslib

    def _execute(self, parameters: dict[str, Any], kernel: Kernel) -> NotebookNode:
        notebook = jupytext.reads(self.text, "py:percent")
        notebook.metadata["kernelspec"] = _KERNEL
        try:
            executed = kernel.execute(notebook, parameters)
        except PapermillExecutionError as error:
            raise BuildError(f"{self.path.name} failed:\n{error}") from None
        if any(cell.cell_type == "code" and not cell.execution_count for cell in executed.cells):
            raise BuildError(f"{self.path.name} stopped before its last cell.")
        return executed


def _for_publication(notebook: NotebookNode, key: str, changed: Mapping[str, Any]) -> NotebookNode:
    """Drop metadata, printed text and the injected parameters: they can hold paths."""
    reported: dict[str, Any] = {"key": key}
    cells, answers = [], []
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags}
        if "injected-parameters" in cell.metadata.tags:
            lines = [f"{name} = {value!r}" for name, value in changed.items()]
            cell.source = "\n".join(["# In this build", *lines]) if lines else ""
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = _visible(cell, reported), None
        if "answer" in cell.metadata.tags and cell.outputs:
            # The book drops a cell that has no source.
            source, hidden = "# The cell tagged answer wrote this.", {"tags": ["remove-input"]}
            top = nbformat.v4.new_code_cell(source, metadata=hidden, id="answer")
            top.outputs, cell.outputs = cell.outputs, []
            answers.append(top)
        if cell.source:
            cells.append(cell)
    notebook.cells = [*cells[:1], *answers, *cells[1:]]
    language = notebook.metadata.language_info
    notebook.metadata = {"kernelspec": _KERNEL, "language_info": language, "mlslib": reported}
    return notebook


def _visible(cell: NotebookNode, reported: dict[str, Any]) -> list[NotebookNode]:
    """What a cell displayed for the reader. What it told the build goes into ``reported``."""
    outputs = []
    for shown in cell.outputs:
        if shown.output_type == "display_data" and "mlslib" in shown.metadata:
            for kind, items in shown.metadata.mlslib.items():
                reported.setdefault(kind, []).extend(items)
        elif shown.output_type == "display_data":
            outputs.append(shown)
    return outputs
