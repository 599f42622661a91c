"""From intervals to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mlslib.evaluation.statistics import Effect

# The gain that a claim is taken to promise when its paper names none.
DEFAULT_GAIN = 0.02
NOT_TESTED = "not tested"


class Verdict(StrEnum):
    """From the most damaging to a claim to the least."""

    NOT_SUPPORTED = "not supported"
    INCONCLUSIVE = "inconclusive"
    SMALLER = "smaller than claimed"
    SUPPORTED = "supported"


@dataclass(frozen=True)
class Finding:
    """One comparison behind a claim: a measured effect, and the gain that was claimed."""

    label: str
    effect: Effect
    claimed: float = DEFAULT_GAIN

    @property
    def verdict(self) -> Verdict:
        """Supported above zero, not supported below the claimed gain, smaller if both."""
        above, below = self.effect.low > 0, self.effect.high < self.claimed
        if above:
            return Verdict.SMALLER if below else Verdict.SUPPORTED
        return Verdict.NOT_SUPPORTED if below else Verdict.INCONCLUSIVE


def weakest(findings: Sequence[Finding]) -> Finding:
    """The finding that decides a claim. A claim needs all of its comparisons to hold."""

    def strength(finding: Finding) -> tuple[int, float]:
        shortfall = np.nan_to_num(finding.effect.estimate - finding.claimed, nan=-np.inf)
        return list(Verdict).index(finding.verdict), float(shortfall)

    return min(findings, key=strength)
