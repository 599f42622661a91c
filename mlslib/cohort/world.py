"""The simulator's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mlslib._common import InputError, listing
from mlslib.cohort.aal import LOBES

_MRI = {"Hippocampus": 1.6, "Amygdala": 1.2, "Temporal_Mid": 1.2, "Temporal_Inf": 1.2}
_PET = {"Cingulum_Post": 1.4, "Angular": 1.4, "Precuneus": 1.4}
_NOISE = {"subject": 0.15, "scanner": 0.05, "lobe": 0.15, "pair": 0.35, "own": 0.3}


@dataclass(frozen=True, kw_only=True)
class World:
    """How disease, noise and gaps arise in a simulated cohort. The defaults are shaped on ADNI-1.

    A subject's severity is their stage's (0 for NC, 1 for AD) plus a deviation that all modalities
    share, and each modality adds a private one. A feature is effect × severity + noise.

    Attributes
    ----------
    mri, pet : dict
        How far AD lowers each structure of ``aal.LOBES``, on both sides, in standard deviations
        within a class. A negative effect raises it, and other structures carry no signal.
        ``World().mri`` and ``World().pet`` show the defaults.
    csf : tuple
        How far AD raises the logarithms of amyloid, tau and p-tau, in the same unit.
    shared_spread, private_spread : float
        The standard deviations of the two deviations in severity.
    subtypes : tuple of (share, limbic, other)
        Each subtype's share of subjects, and its factors on the limbic and the other regions'
        effects. The defaults are typical, limbic-predominant and hippocampal-sparing disease.
    noise : dict
        Shares of a region's noise variance: common to the ``subject``'s whole scan, due to one of
        12 scanners (``scanner``), common to a ``lobe`` or to a left and right ``pair``, and its
        ``own``. ``World().noise`` shows the default.
    gross_errors, error_size : float
        The share of MRI and PET values that are wrong, and by how many standard deviations.
    missing : float or None
        The share of subjects without PET, and the share without CSF. None takes ADNI-1's counts,
        which are about a half. Everyone has MRI.
    gaps : {"random", "site", "severity"}
        Who lacks a modality: anyone, everyone at some MRI scanners, or more often the more ill.

    Examples
    --------
    >>> from mlslib.cohort import World
    >>> World(mri={"Hippocampus": 2.0}, missing=0.8).gross_errors
    0.002
    """

    mri: Mapping[str, float] = field(default_factory=_MRI.copy)
    pet: Mapping[str, float] = field(default_factory=_PET.copy)
    csf: tuple[float, float, float] = (-1.3, 1.1, 1.1)
    shared_spread: float = 0.22
    private_spread: float = 0.17
    subtypes: tuple[tuple[float, ...], ...] = ((0.7, 1, 1), (0.15, 1.35, 0.65), (0.15, 0.65, 1.35))
    noise: Mapping[str, float] = field(default_factory=_NOISE.copy)
    gross_errors: float = 0.002
    error_size: float = 4.0
    missing: float | None = None
    gaps: Literal["random", "site", "severity"] = "random"

    def __post_init__(self) -> None:
        share, size = (lambda v: 0 <= v <= 1), (lambda v: 0 <= v < np.inf)
        mix = lambda v: min(v) >= 0 and np.isclose(sum(v), 1)  # noqa: E731
        # Beyond this, the spread of severity alone would exceed a feature's unit variance.
        fits = lambda v: all(effect**2 * self.spread < 1 for effect in v)  # noqa: E731
        effects = "effects smaller than 1 / √(shared_spread² + private_spread²)"
        regional = (
            lambda v: v.keys() <= LOBES.keys() and fits(v.values()),
            f"a dict from structures ({listing(LOBES, 45)}) to {effects}",
        )
        rules = {
            **dict.fromkeys(("shared_spread", "private_spread", "error_size"), (size, "0 or more")),
            **dict.fromkeys(("mri", "pet"), regional),
            "csf": (lambda v: len(v) == 3 and fits(v), f"three {effects}"),
            "subtypes": (
                lambda v: mix([share for share, _, _ in v]) and np.isfinite(v).all(),
                "rows of (share, limbic, other) whose shares add up to 1",
            ),
            "noise": (
                lambda v: v.keys() <= _NOISE.keys() and mix(v.values()) and v.get("own", 0) > 0,
                f"a dict of shares for {listing(_NOISE)} that add up to 1, with 'own' above 0",
            ),
            "gross_errors": (share, "between 0 and 1"),
            "missing": (lambda v: v is None or share(v), "between 0 and 1, or None"),
            "gaps": (lambda v: v in ("random", "site", "severity"), "random, site or severity"),
        }
        for name, (holds, expected) in rules.items():
            try:
                valid = bool(holds(getattr(self, name)))
            except (AttributeError, TypeError, ValueError):
                valid = False
            if not valid:
                raise InputError(
                    f"A world's {name} must be {expected}, not {getattr(self, name)!r}."
                )

    @property
    def spread(self) -> float:
        """The variance, within a stage, of the severity that one modality shows."""
        return self.shared_spread**2 + self.private_spread**2


ADNI_SHAPED = World()
