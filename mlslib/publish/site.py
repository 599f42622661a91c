"""Turn the book's pages and the executed notebooks into HTML."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from mlslib._common import InputError, bundled
from mlslib.publish.notebooks import BuildError

# Lists the files of a book, so that its successor replaces those and no others.
_MANIFEST = ".mlslib-files"


def check_destination(html: Path) -> None:
    """Refuse a folder of someone else's files, before any long work."""
    if (
        html.exists()
        and not (html / _MANIFEST).exists()
        and (html.is_file() or any(html.iterdir()))
    ):
        raise InputError(f"{html} exists and is not a book of ours. Choose another --out.")


def build_site(notebooks: Sequence[Path], html: Path) -> None:
    """Build from clean, and replace the previous book only once the new one is whole."""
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
            [*command, "build", "-W", "--keep-going", "-q", source], capture_output=True, text=True
        )
        built = source / "_build" / "html"
        pages = [built / f"{notebook.stem}.html" for notebook in notebooks]
        if run.returncode or not all(page.exists() for page in pages):
            raise BuildError(f"jupyter-book failed:\n{run.stderr[-4000:]}")
        _replace(html, built, Path(folder) / "previous")


def _replace(html: Path, built: Path, previous: Path) -> None:
    (built / _MANIFEST).write_text("\n".join(sorted({*_files(built), _MANIFEST})), "utf-8")
    if html.exists():
        check_destination(html)
        ours = (html / _MANIFEST).read_text("utf-8").split("\n") if _files(html) else []
        for name in _files(html) - set(ours):
            (built / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(html / name, built / name, follow_symlinks=False)
        html.rename(previous)
    built.rename(html)


def _files(folder: Path) -> set[str]:
    paths = [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]
    return {path.relative_to(folder).as_posix() for path in paths}
