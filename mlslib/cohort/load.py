"""Find a cohort by name."""

from collections.abc import Callable
from os import PathLike

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.cohort.craig_schapiro import craig_schapiro
from mlslib.cohort.simulator import simulate

BUILT_IN: dict[str, Callable[[], Cohort]] = {
    "simulated": simulate,
    "craig-schapiro": craig_schapiro,
}


def load_cohort(source: str | PathLike[str]) -> Cohort:
    """Load ``"craig-schapiro"`` (real, bundled) or ``"simulated"`` (the shape of ADNI-1)."""
    if source not in BUILT_IN:
        raise InputError(f"Unknown cohort {str(source)!r}; choose from {listing(BUILT_IN)}.")
    return BUILT_IN[str(source)]()
