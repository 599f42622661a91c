"""Keep BLAS on one thread in loops of small steps.

NumPy and SciPy each bring a BLAS with threads of its own. When calls alternate between the two, the
idle threads of one spin on the cores that the other needs, and a fit can take many times as long.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
T = TypeVar("T")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread(function: Callable[P, T]) -> Callable[P, T]:
    """A decorator. threadpoolctl's own holds loaded libraries, which cannot be identified."""

    @wraps(function)
    def limited(*args: P.args, **kwargs: P.kwargs) -> T:
        with _controller().limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited
