"""Type aliases, the input error and file helpers that every layer shares."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Split: TypeAlias = tuple[Array, Array]


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and is all that a command prints.

    Examples
    --------
    >>> issubclass(InputError, ValueError)  # so ``except ValueError`` catches it too
    True
    """


def listing(items: Iterable[object], most: int = 5) -> str:
    """Quote the first few items for an error message."""
    names = (item.as_posix() if isinstance(item, Path) else item for item in items)  # not a\\b
    quoted = [repr(name if isinstance(name, int) else str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def bundled(folder: str) -> Path:
    """Locate ``book``, ``notebooks`` or ``data``: inside a wheel, or at the root of a checkout."""
    package = Path(__file__).parent
    return (package / "_bundled" if (package / "_bundled").is_dir() else package.parent) / folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces ``path`` only once it is completely written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
