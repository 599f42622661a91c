"""How much work an evaluation does."""

from dataclasses import dataclass
from typing import TypeVar

from mlslib._common import InputError, listing

T = TypeVar("T")


@dataclass(frozen=True)
class Profile:
    """Outer folds, their repeats, inner folds, and how many outer folds a parameter sweep uses."""

    name: str
    outer: int
    repeats: int
    inner: int
    sweep_folds: int

    def pick(self, quick: T, standard: T, paper: T) -> T:
        """The argument that belongs to this profile."""
        return {"quick": quick, "standard": standard, "paper": paper}[self.name]


PROFILES = {
    "quick": Profile("quick", outer=5, repeats=1, inner=3, sweep_folds=5),
    "standard": Profile("standard", outer=10, repeats=3, inner=5, sweep_folds=5),
    "paper": Profile("paper", outer=10, repeats=10, inner=10, sweep_folds=10),
}


def get_profile(name: str | Profile) -> Profile:
    """Look a profile up by name."""
    if isinstance(name, Profile):
        return name
    if name not in PROFILES:
        raise InputError(f"Unknown profile {name!r}; choose from {listing(PROFILES)}.")
    return PROFILES[name]
