"""Allowed values for estimator parameters, checked when fitting."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

from mlslib._common import InputError


class Limit(NamedTuple):
    """A test of a parameter's value, and what it asks for in words."""

    allows: Callable[[Any], bool]
    wanted: str

    def check(self, name: str, value: Any) -> None:
        """Raise an error that names the parameter, unless the value is allowed."""
        if not self.allows(value):
            raise InputError(f"{name} must be {self.wanted}, not {value!r}.")


def _finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


POSITIVE = Limit(lambda v: _finite(v) and v > 0, "a positive number")
NON_NEGATIVE = Limit(lambda v: _finite(v) and v >= 0, "zero or a positive number")
FRACTION = Limit(lambda v: _finite(v) and 0 <= v <= 1, "a number from 0 to 1")
COUNT = Limit(lambda v: isinstance(v, Integral) and int(v) >= 1, "a whole number, at least 1")


def one_of(*options: str) -> Limit:
    """One of these strings."""
    return Limit(lambda v: isinstance(v, str) and v in options, " or ".join(map(repr, options)))


def optional(limit: Limit) -> Limit:
    """``None``, or a value within the limit."""
    return Limit(lambda v: v is None or limit.allows(v), f"None or {limit.wanted}")


def each(limit: Limit) -> Limit:
    """A non-empty sequence of values within the limit."""
    return Limit(
        lambda v: hasattr(v, "__len__") and len(v) > 0 and all(map(limit.allows, v)),
        f"a non-empty list in which each entry is {limit.wanted}",
    )
