"""A command overwrites only a file that it wrote and that nobody has changed since.

Each folder of outputs has a hidden list with a receipt for each: checksum, command and name.
A receipt is appended before its file appears, so processes need no lock, and whatever an
interrupted one leaves is still its own.
"""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from mlslib._common import InputError, atomic, listing

RECEIPTS = ".mlslib-written"
# Version 0.1 listed a book's files here, by name alone, after it had written them.
_NAMES = ".mlslib-files"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")


@dataclass(frozen=True)
class Output:
    """A file that a command is going to write."""

    path: Path
    command: str

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a scratch path, which then takes the file's place if the rule still allows it."""
        target = self.path.resolve()
        try:
            with atomic(target) as scratch:
                yield scratch
                check([self.path], self.command)
                _record(target.parent, [_receipt(scratch, self.command, target.name)])
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror or error}.") from None


def write_csv(table: pd.DataFrame, to: Output | Path, index: bool = True) -> None:
    """Write with an apostrophe before text that a spreadsheet would run.

    Commands give an ``Output``. A bare path, as for the stored references, is always replaced.
    """
    flat = table.reset_index() if index else table
    safe = flat.apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else c.map(_as_text))
    with to.writing() if isinstance(to, Output) else atomic(to) as scratch:
        safe.to_csv(scratch, index=False, header=[_as_text(str(name)) for name in flat.columns])


def check(paths: Iterable[Path], command: str) -> None:
    """Refuse, unless the command may write every one of these files."""
    targets = {path: path.resolve() for path in paths}
    for folder, shown in {target.parent: path for path, target in targets.items()}.items():
        refuse_unwritable(folder, shown)
    _refuse([p for p, t in targets.items() if not _is_free(t.parent, t.name, command)], command)


def check_tree(folder: Path, command: str, names: Iterable[str]) -> None:
    """Refuse, unless ``replace_tree`` may write these names and those that it wrote last time."""
    refuse_unwritable(folder, folder)
    listed = {line.partition(f" {command} ")[2] for line in _lines(folder / RECEIPTS)}
    listed.update(map(_quoted, _lines(folder / _NAMES)))
    at_stake = {*names, *(name for name in _files(folder) if _quoted(name) in listed)}
    _refuse([folder / name for name in at_stake if not _is_free(folder, name, command)], command)


def replace_tree(folder: Path, command: str, new: Path) -> None:
    """Move the files under ``new`` into a folder, in place of the command's earlier ones."""
    receipts = {name: _receipt(new / name, command, name) for name in _files(new)}
    check_tree(folder, command, receipts)
    obsolete = [n for n in _files(folder) - set(receipts) if _is_ours(folder, n, command)]
    _record(folder, receipts.values())
    for name in receipts:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(new / name, folder / name)
    for name in (*obsolete, _NAMES):
        (folder / name).unlink(missing_ok=True)
    with atomic(folder / RECEIPTS) as scratch:
        scratch.write_text("\n".join(sorted(receipts.values())), "ascii")


def refuse_unwritable(folder: Path, shown: Path) -> None:
    """Try to write in the folder or, if it is yet to be made, in its nearest parent."""
    existing = next(parent for parent in (folder, *folder.parents) if parent.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
        if (folder / RECEIPTS).exists():
            (folder / RECEIPTS).open("ab").close()
    except OSError as error:
        raise InputError(f"{shown} cannot be written: {error.strerror}.") from None


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _refuse(paths: list[Path], command: str) -> None:
    if not paths:
        return
    folders = listing(sorted({path.parent for path in paths}))
    many = f"{len(paths)} files in {folders}, such as {listing([min(paths)])},"
    raise InputError(
        f"{many if len(paths) > 4 else listing(sorted(paths))} could be lost: mlslib {command} "
        "replaces only what it is on record as having written, unchanged. Choose another --out, "
        f"or move {'them' if paths[1:] else 'it'} away."
    )


def _is_free(folder: Path, name: str, command: str) -> bool:
    path = folder / name
    if not path.exists():
        return not path.is_symlink()
    is_empty = path.is_file() and not path.stat().st_size and not path.is_symlink()
    return is_empty or _is_ours(folder, name, command)


def _is_ours(folder: Path, name: str, command: str) -> bool:
    path = folder / name
    if path.is_symlink() or not path.is_file() or not path.stat().st_mode & 0o222:
        return False
    # The file is read before the list, since another process writes them in the other order.
    if _receipt(path, command, name) in _lines(folder / RECEIPTS):
        return True
    names = folder / _NAMES
    return name in _lines(names) and path.stat().st_mtime_ns <= names.stat().st_mtime_ns


def _receipt(content: Path, command: str, name: str) -> str:
    with content.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {command} {_quoted(name)}"


def _record(folder: Path, receipts: Iterable[str]) -> None:
    new = sorted(set(receipts) - set(_lines(folder / RECEIPTS)))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / RECEIPTS).open("ab") as file:
        # Each starts its own line, whatever a full disk left of the one before.
        file.write("".join(f"\n{receipt}" for receipt in new).encode())


def _lines(path: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return path.read_text("utf-8", "replace").splitlines()
    return []


def _quoted(name: str) -> str:
    return quote(name, errors="surrogateescape")


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
