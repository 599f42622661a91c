"""Standard streams that cannot stop a command before it has written its results."""

import codecs
import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "±": "+/-", "×": "x", "≥": ">=", "≤": "<="})


def _spell(error: Any) -> tuple[str, int]:
    lacking = error.object[error.start : error.end].translate(_LOOKALIKES)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error("mlslib", _spell)


def encodable(text: str, stream: Any) -> str:
    """The text with whatever the stream's encoding lacks spelled in ASCII."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, "mlslib").decode(encoding)


@contextmanager
def sturdy_streams() -> Iterator[None]:
    """Print in any encoding, outlive a closed pipe, and report a full disk only at the end."""
    out: Any = sys.stdout and _Sturdy(sys.stdout)
    err: Any = sys.stderr and _Sturdy(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err):
        yield
    # Windows reports a closed pipe as an invalid argument.
    if out and out.error and out.error.errno not in (errno.EPIPE, errno.EINVAL):
        raise OSError(f"The command finished, but could not print: {out.error.strerror}.")


class _Sturdy:
    buffer = None  # or click would write past us

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if not isinstance(text, str):  # click asks in this way whether we take bytes
            raise TypeError("write() takes text")
        self._try(self._stream.write, encodable(text, self._stream))
        self.flush()
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[..., Any], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.error = error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
