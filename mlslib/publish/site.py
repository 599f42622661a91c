"""Turn the book's pages and the executed notebooks into HTML."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from mlslib._common import bundled
from mlslib.outputs import check_tree, replace_tree
from mlslib.publish.notebooks import BuildError, Notebook
from mlslib.publish.page import COMMAND


def check_destination(html: Path) -> None:
    """Refuse, before any long work, a folder in which a new book would replace someone's file."""
    book = bundled("book")
    pages = [path.relative_to(book).with_suffix("").as_posix() for path in book.rglob("*.md")]
    pages += [*(notebook.name for notebook in Notebook.all()), "search", "genindex"]
    check_tree(html, COMMAND, [f"{page}.html" for page in pages])


def build_site(notebooks: Sequence[Path], html: Path) -> None:
    """Build from clean, and replace the previous book only once the new one is whole.

    The figures and tables that lie beside ``html`` are copied into it, for readers to download.
    """
    with tempfile.TemporaryDirectory(prefix=".building-", dir=html.parent) as folder:
        source = Path(
            shutil.copytree(bundled("book"), Path(folder) / "book", copy_function=shutil.copyfile)
        )
        for path in [source, *source.rglob("*/")]:
            path.chmod(0o755)  # the installed copy may be read-only
        for notebook in notebooks:
            shutil.copyfile(notebook, source / notebook.name)
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
        run = subprocess.run(
            [*command, "build", "-W", "--keep-going", "-q", source],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        )
        built = source / "_build" / "html"
        pages = [built / f"{notebook.stem}.html" for notebook in notebooks]
        if run.returncode or not all(page.exists() for page in pages):
            raise BuildError(f"jupyter-book failed:\n{run.stderr[-4000:]}")
        for notebook in notebooks:
            for shown in json.loads(notebook.read_bytes())["metadata"]["mlslib"].get("shown", ()):
                (built / shown["file"]).parent.mkdir(exist_ok=True)
                shutil.copyfile(html.parent / shown["file"], built / shown["file"])
        replace_tree(html, COMMAND, built)
