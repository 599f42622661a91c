"""From probabilities to decisions: the rule that a user asks for, and its thresholds."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from mlslib._common import Array, InputError, listing
from mlslib.models.limits import POSITIVE, Limit

UNCERTAIN = "uncertain"
SHARE = Limit(lambda v: POSITIVE.allows(v) and v < 1, "above 0 and below 1, such as 0.9")
# In log odds. Equal scores at a threshold fall on the side that meets its target.
_NUDGE = 1e-9
_LEAST = 1e-15


@dataclass(frozen=True)
class DecisionRule:
    """What a model's decisions aim at. With no argument, every class's errors weigh the same.

    Attributes
    ----------
    sensitivity, specificity : float or None
        The share of the positive class to find, or of the negative class to clear. Together they
        give a rule-out and a rule-in threshold, with ``"uncertain"`` between them.
    cost_ratio : float or None
        How many false alarms are as bad as one miss. 1 gives the most probable class.

    Examples
    --------
    >>> from mlslib import DecisionRule
    >>> print(DecisionRule(sensitivity=0.9))
    a sensitivity of 90%
    """

    sensitivity: float | None = None
    specificity: float | None = None
    cost_ratio: float | None = None

    def __post_init__(self) -> None:
        for name in ("sensitivity", "specificity"):
            if getattr(self, name) is not None:
                SHARE.check(f"The {name}", getattr(self, name))
        POSITIVE.check("The cost ratio", 1 if self.cost_ratio is None else self.cost_ratio)
        if self.cost_ratio and self.needs_scores:
            raise InputError("Give a cost ratio, or a sensitivity or specificity, but not both.")

    def __str__(self) -> str:
        aims = {"sensitivity": self.sensitivity, "specificity": self.specificity}
        if asked := [f"a {name} of {100 * aim:g}%" for name, aim in aims.items() if aim]:
            return "ruling out at {} and ruling in at {}".format(*asked) if asked[1:] else asked[0]
        if self.cost_ratio in (None, 1):
            return "the most probable class" if self.cost_ratio else "the best balanced accuracy"
        return f"the least cost, when a miss costs {self.cost_ratio:g} times a false alarm"

    @property
    def needs_scores(self) -> bool:
        """Whether the thresholds are quantiles of held-out scores."""
        return bool(self.sensitivity or self.specificity)

    def check(self, classes: Array, positive: object) -> None:
        """Refuse a rule that does not suit these ``classes``, of which one may be ``positive``."""
        if positive is None and (self.needs_scores or self.cost_ratio not in (None, 1)):
            raise InputError(
                f"Aiming at {self} needs one positive and one negative class, but the classes "
                f"are {listing(classes, 20)}. Choose a task with --task, or keep the default rule."
            )
        if self.sensitivity and self.specificity and UNCERTAIN in list(classes):
            raise InputError(f"A class is called {UNCERTAIN!r}, as the middle band is. Rename it.")


@dataclass(frozen=True)
class Decision:
    """A rule as fitted to one population.

    Balanced accuracy is highest for the class with the largest p_k / share_k. A cost ratio c puts
    the threshold at 1/(1 + c). For a sensitivity s, it is the quantile 1 − s of the n held-out
    positives, at rank (n + 1)(1 − s), which a new positive exceeds with probability s.

    Attributes
    ----------
    positive : int or None
        The position of the positive class, if there is one.
    shares : ndarray
        The share of each class that the probabilities assume.
    thresholds : tuple
        The positive class's probability up to which it is ruled out, and above which it is ruled
        in. They are empty without a positive class.
    """

    rule: DecisionRule
    positive: int | None
    shares: Array
    thresholds: tuple[float, ...] = ()

    @classmethod
    def fit(
        cls, rule: DecisionRule, positive: int | None, shares: Array, chances: Array, labels: Array
    ) -> Self:
        """Set the thresholds. Only some rules read the held-out probabilities and their labels."""
        if positive is None:
            return cls(rule, positive, shares)
        cuts = [-np.log(rule.cost_ratio) if rule.cost_ratio else logit(shares[positive])]
        if rule.needs_scores:
            scored = ~np.isnan(chances[:, positive])
            odds, ill = log_odds(chances[scored, positive]), labels[scored] == positive
            cuts = [_passed_by(odds[ill], rule.sensitivity)] if rule.sensitivity else []
            cuts += [-_passed_by(-odds[~ill], rule.specificity)] if rule.specificity else []
        if cuts[0] > cuts[-1]:  # One threshold meets both aims, so nobody need be uncertain.
            cuts = [np.mean(cuts)]
        return cls(rule, positive, shares, (float(expit(cuts[0])), float(expit(cuts[-1]))))

    def at(self, shares: Array) -> "Decision":
        """The same rule where the classes have these shares. Only a cost's threshold stays put."""
        cuts = self.thresholds
        if self.positive is not None and not self.rule.cost_ratio:
            shift = logit(shares[self.positive]) - logit(self.shares[self.positive])
            cuts = tuple(expit(logit(np.array(cuts)) + shift).tolist())
        return Decision(self.rule, self.positive, shares, cuts)

    def apply(self, chances: Array) -> Array:
        """Class numbers, or −1 for uncertain, from probabilities along the last axis."""
        if self.positive is None:
            return self._weighted(chances).argmax(axis=-1)
        p, (low, high) = chances[..., self.positive], self.thresholds
        return np.select([p > high, p <= low], [self.positive, 1 - self.positive], -1)

    def margin(self, chances: Array) -> Array:
        """How far each decision is from changing, in log odds; negative if it is uncertain."""
        if self.positive is None:
            return np.diff(np.sort(np.log(self._weighted(chances).clip(_LEAST))))[:, -1]
        odds, (low, high) = log_odds(chances[:, self.positive]), logit(np.array(self.thresholds))
        return np.maximum(odds - high, low - odds)

    def _weighted(self, chances: Array) -> Array:
        return chances if self.rule.cost_ratio else chances / self.shares


def describe(decision: Decision | None, classes: Array) -> str:
    """How a model with these classes decides, in a sentence."""
    if decision is None or decision.rule.cost_ratio == 1:
        return "The decision is the most probable class."
    if decision.positive is None:
        how = "the class whose probability is highest in proportion to its share"
    else:
        low, high = (f"{100 * cut:.3g}%" for cut in decision.thresholds)
        how = f"{classes[decision.positive]} when its probability is above {high}"
        how += f", and {UNCERTAIN} from there down to {low}" * (low != high)
    return f"The decision is {how}. This aims at {decision.rule}."


def log_odds(p: Array) -> Array:
    """Finite, also where a probability has been rounded to 0 or 1."""
    return logit(p.clip(_LEAST, 1 - _LEAST))


def _passed_by(scores: Array, share: float) -> float:
    """The threshold that this share of new scores is expected to exceed."""
    if share > (most := len(scores) / (len(scores) + 1)):
        message = (
            f"A class of {len(scores)} is too small to set a threshold for {100 * share:g}%. "
            f"Expect about {most:.1%}."
        )
        warnings.warn(message, UserWarning, stacklevel=2)
    return float(np.quantile(scores, 1 - share, method="weibull")) - _NUDGE
