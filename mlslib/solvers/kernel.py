"""Compile hot loops, and never run machine code made from other source than is loaded.

Numba builds a kernel's callees and constants into it, but watches only the kernel's own file.
"""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import is_jitted

from mlslib.identity import Identifier


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit``, with its result kept on disk under the identity of all that went into it.

    Parameters
    ----------
    **options
        Those of ``numba.njit``.

    Examples
    --------
    >>> from mlslib.solvers.kernel import kernel
    >>> kernel(fastmath=True)(lambda x: x * x)(3.0)
    9.0
    """
    options.setdefault("no_cfunc_wrapper", True)  # an entry point from C, which costs compiling

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = njit(**options)(function)
        if is_jitted(compiled):
            with suppress(RuntimeError):  # no folder is writable, so each process compiles
                vars(compiled)["_cache"] = _Cache(compiled)
        return compiled

    return decorate


def refresh(caches: Iterable[Any], identify: Identifier) -> None:
    """Renew kernels and cached functions, users' too, that may hold what earlier code gave."""
    for each in caches:
        now = identify(each).code
        is_unused = isinstance(getattr(each, "_cache", None), _Cache) and not each.signatures
        if not is_unused and getattr(each, "made_from", None) != now:
            (each.recompile if is_jitted(each) else each.cache_clear)()
            each.made_from = now


class _Announcer(event.Listener):
    """Logs once that a kernel of ours is being compiled. Loading one from disk is no such event."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].__module__).startswith("mlslib.") and not self.has_spoken:
            self.has_spoken = True
            logging.getLogger("mlslib").info(
                "Compiling numerical routines for their first use. This takes a few seconds."
            )

    def on_end(self, ended: Any) -> None:
        """Nothing is left to say."""


event.register("numba:compile", _Announcer())


class _Cache(FunctionCache):
    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Not at import, when the callees further down the file do not exist yet.
        code = Identifier()(self._compiled).code
        if not self._compiled.signatures:
            self._compiled.made_from = code
        name = f"{self._impl.filename_base}-{code[:12]}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, code)
        return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next process's time
            super().save_overload(sig, data)

    def flush(self) -> None:
        """Nothing on disk is ever out of date."""
