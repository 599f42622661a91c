"""Keep BLAS on one thread in loops of small steps.

NumPy and SciPy each bring a BLAS with threads of its own. When calls alternate between the two, the
idle threads of one spin on the cores that the other needs, and a fit can take many times as long.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """A context, or with ``@one_thread()`` a decorator."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
