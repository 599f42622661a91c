"""The fitted hLRR model: one SVM for each group, and their majority vote."""

from dataclasses import dataclass

import numpy as np

from mlslib._common import Array
from mlslib.grouping import having
from mlslib.models.hlrr.group import GroupEncoder
from mlslib.models.linear import Hyperplane
from mlslib.models.views import Target, Views


class Tally:
    """A running count of votes and margins, for scores of any shape."""

    def __init__(self, *shape: int) -> None:
        self.votes, self.voters = np.zeros((2, *shape), dtype=np.int16)
        self.margins = np.zeros(shape)

    def add(self, where: Array | tuple[Array | int, ...], margins: Array) -> None:
        """Count one group's margins for the entries that it scores."""
        self.votes[where] += np.sign(margins).astype(np.int16)
        self.voters[where] += 1
        self.margins[where] += margins

    def scores(self, prior: float | Array) -> Array:
        """The majority's sign times the size of the mean margin.

        The share of votes would rank a marginal subject with one vote above a clear one with six
        of seven. The mean margin settles a tie, and a subject whom nobody scored gets ``prior``.
        """
        mean = self.margins / np.maximum(self.voters, 1)
        decided = np.where(self.votes == 0, mean, np.sign(self.votes) * np.abs(mean))
        return np.where(self.voters > 0, decided, prior)


def prior_score(target: Target) -> float:
    """The margin of an SVM that has no features."""
    return float(np.average(target.y, weights=target.weight))


@dataclass(frozen=True)
class Voter:
    """One group's SVM on its representation."""

    encoder: GroupEncoder
    svm: Hyperplane


@dataclass(frozen=True)
class Vote:
    """Every group whose modalities a subject has scores them, and the majority decides.

    ``diagnostics`` has the seconds of each stage, tuning included, and each voting group's size
    and solver iterations.
    """

    voters: tuple[Voter, ...]
    prior: float
    diagnostics: dict[str, Array]

    def score(self, views: Views) -> Array:
        """One score for each subject, with the sign of the vote."""
        tally = Tally(len(views))
        for voter in self.voters:
            rows = having(views.observed, voter.encoder.modalities)
            tally.add(rows, voter.svm.margin(voter.encoder.encode(views.take(rows))))
        return tally.scores(self.prior)
