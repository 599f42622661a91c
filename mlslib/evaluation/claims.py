"""Claims, and the rule that turns their comparisons into a verdict."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

import numpy as np
from scipy.special import ndtri

from mlslib.evaluation.evidence import Evidence, Scores
from mlslib.evaluation.prose import count, join
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, holm

# The chance of a false "holds" or "reversed", shared among a claim's sources of evidence.
ERROR_RATE = 0.05
# A difference whose whole interval lies within this of zero is none to speak of.
NEGLIGIBLE = 0.01
CEILING = "Ceiling"
_POWER = 0.8


class Verdict(StrEnum):
    """What the evidence says of a claim."""

    HOLDS = "holds"
    IN_PART = "holds in part"
    SMALLER = "smaller than claimed"
    REVERSED = "reversed"
    NO_DIFFERENCE = "no difference to speak of"
    UNRESOLVED = "unresolved"
    UNTESTABLE = "cannot be tested here"


@dataclass(frozen=True)
class Comparison:
    """One measured difference, which is positive if it goes the way that the claim says.

    Attributes
    ----------
    rival, measure : str
        What it is against, and what was measured.
    margin : float
        The lead that the paper names, if it names one.
    headroom : float
        The lead that the best possible classifier would have.
    is_rank : bool
        A difference of mean ranks, whose p-value already allows for all pairs of methods.
    """

    rival: str
    measure: str
    effect: Effect
    margin: float = 0.0
    headroom: float = np.inf
    is_rank: bool = False

    @property
    def is_negligible(self) -> bool:
        """Whether the whole interval lies within ±1 point."""
        return not self.is_rank and self.effect.low > -NEGLIGIBLE and self.effect.high < NEGLIGIBLE

    def __str__(self) -> str:
        return self.effect.text(form="+.1f") if self.is_rank else self.effect.points()


Test: TypeAlias = Callable[[Evidence], Iterable[Comparison]]


@dataclass(frozen=True)
class Claim:
    """A paper's statement in our words, and how to test it.

    Attributes
    ----------
    key, section, statement : str
        A short name such as ``Z1``, the section of the paper, and the claim as a sentence.
    test : callable or None
        Yields the comparisons that some evidence offers, or nothing if it cannot test the claim.
    aside : bool
        The paper says this in passing.
    of_equality : bool
        The claim is that the differences are small, not that they are positive.
    settled : (Verdict, str) or None
        A verdict that needs no data, such as a proof's, with its reason.

    Examples
    --------
    >>> claim = Claim("Z2", "4.2", "CMLS beats Lasso.", beats("CMLS", ["Lasso"]))
    """

    key: str
    section: str
    statement: str
    test: Test | None = None
    aside: bool = False
    of_equality: bool = False
    settled: tuple[Verdict, str] | None = None


def beats(
    method: str,
    rivals: Iterable[str],
    metrics: Sequence[str] = ("ACC", "AUC"),
    task: str | None = None,
    margin: float = 0.0,
) -> Test:
    """The test that a method is above each rival in each metric: in general, or on one task.

    Parameters
    ----------
    method, rivals : str; sequence of str
        Names as in the experiment.
    metrics : sequence of str
        Each rival in each metric is one comparison.
    task : str or None
        None makes the claim general.
    margin : float
        The lead that the paper reports, as a fraction.

    Examples
    --------
    >>> test = beats("hLRR", ["Zero", "EM"], ["ACC"], task="AD vs NC", margin=0.03)
    """
    others = [name for name in rivals if name != method]

    def test(evidence: Evidence) -> Iterator[Comparison]:
        relevant = [scores for scores in evidence.about(task) if method in scores.methods]
        for scores in relevant:
            for metric in _deciding(scores, metrics):
                means = scores.table(metric).mean(skipna=False)
                measure = metric if len(relevant) == 1 else f"{metric}, {scores.title}"
                for rival in (name for name in others if name in scores.methods):
                    lead = scores.difference(method, rival, metric)
                    yield Comparison(
                        rival, measure, lead, margin, means.get(CEILING, 1) - means[rival]
                    )

    return test


def above(
    methods: Iterable[str],
    others: Iterable[str],
    name: str,
    metrics: Sequence[str] = ("ACC", "AUC"),
    task: str | None = None,
) -> Test:
    """The test that the mean of some methods is above the mean of others.

    Parameters
    ----------
    methods, others, name : sequence of str; sequence of str; str
        The two sides, and what a sentence calls the second.
    metrics, task : sequence of str; str or None
        As for ``beats``.

    Examples
    --------
    >>> test = above(["CCA"], ["PCA", "Lasso"], "the mean of the rest", ["AUC"])
    """
    upper = list(methods)
    lower = [other for other in others if other not in upper]

    def test(evidence: Evidence) -> Iterator[Comparison]:
        for scores in (relevant := evidence.about(task)):
            sides = [[m for m in side if m in scores.methods] for side in (upper, lower)]
            for metric in _deciding(scores, metrics) if all(sides) else ():
                alone = len(relevant) == 1 and task is None
                measure = metric if alone else f"{metric}, {scores.title}"
                yield Comparison(name, measure, scores.contrast(sides[0], sides[1], metric))

    return test


def _deciding(scores: Scores, metrics: Sequence[str]) -> list[str]:
    """Where a cohort's sites or gaps move the AUC, the adjusted AUC takes its place."""
    auc = scores.leading if isinstance(scores, Results) else "AUC"
    return [auc if metric == "AUC" else metric for metric in metrics]


def all_of(*tests: Test) -> Test:
    """The test that several things hold together."""
    return lambda evidence: [found for test in tests for found in test(evidence)]


def directions(comparisons: Sequence[Comparison], alpha: float = ERROR_RATE) -> list[int]:
    """For each comparison: +1 if it is clearly ahead, −1 if clearly behind, and otherwise 0.

    "Clearly" is p < alpha after Holm's correction, with an interval that is not within ±1 point.
    """
    adjusted = holm([found.effect.p for found in comparisons])
    return [
        int(np.sign(found.effect.estimate))
        if (found.effect.p if found.is_rank else p) < alpha and not found.is_negligible
        else 0
        for found, p in zip(comparisons, adjusted, strict=True)
    ]


def decide(
    comparisons: Sequence[Comparison], alpha: float = ERROR_RATE, of_equality: bool = False
) -> Verdict:
    """The verdict of one source of evidence.

    A claim holds if every comparison is clearly ahead, and is reversed if any is clearly behind.
    A claim of equality holds if every interval lies within ±1 point, and is reversed if a clear
    difference lies wholly outside that.

    Examples
    --------
    >>> lead = Comparison("Lasso", "AUC", Effect(0.03, 0.02, 0.04, 0.001))
    >>> tie = Comparison("PCA", "AUC", Effect(0.0, -0.02, 0.02, 1.0))
    >>> str(decide([lead])), str(decide([lead, tie]))
    ('holds', 'unresolved')
    """
    signs = list(zip(comparisons, directions(comparisons, alpha), strict=True))
    if of_equality:
        if any(s and min(abs(c.effect.low), abs(c.effect.high)) > NEGLIGIBLE for c, s in signs):
            return Verdict.REVERSED
        return Verdict.HOLDS if all(c.is_negligible for c in comparisons) else Verdict.UNRESOLVED
    if any(found.margin and found.margin > found.headroom for found in comparisons):
        return Verdict.UNTESTABLE
    if any(sign < 0 for _, sign in signs):
        return Verdict.REVERSED
    if all(sign > 0 for _, sign in signs):
        short = any(found.effect.high < found.margin for found in comparisons)
        return Verdict.SMALLER if short else Verdict.HOLDS
    if all(sign > 0 or found.is_negligible for found, sign in signs):
        return Verdict.IN_PART if any(sign for _, sign in signs) else Verdict.NO_DIFFERENCE
    return Verdict.UNRESOLVED


def strongest(
    tested: Sequence[Sequence[Comparison]], of_equality: bool = False
) -> tuple[Verdict, int | None]:
    """The verdict of the first source that resolves a claim, and that source's position.

    ``tested`` has each source's comparisons, from the strongest kind of evidence to the weakest.
    The error rate is divided equally among them.
    """
    for k, found in enumerate(tested):
        if (verdict := decide(found, ERROR_RATE / len(tested), of_equality)) != Verdict.UNRESOLVED:
            return verdict, k
    return Verdict.UNRESOLVED, None


def judge(claim: Claim, sources: Sequence[Evidence]) -> tuple[Verdict, str, str]:
    """A claim's verdict, the name of the source that decided it, and what every source showed."""
    if claim.settled:
        return claim.settled[0], "", claim.settled[1]
    tested = {s.name: found for s in sources if claim.test and (found := list(claim.test(s)))}
    if not tested:
        return Verdict.UNTESTABLE, "", "It needs subjects, a task or a method that these data lack."
    verdict, k = strongest(list(tested.values()), claim.of_equality)
    decided_by, alpha = "" if k is None else list(tested)[k], ERROR_RATE / len(tested)
    shown = [
        f"On {name}{' (this decides)' * (name == decided_by and len(tested) > 1)}, "
        + (_largest if claim.of_equality else describe)(found, alpha)
        for name, found in tested.items()
    ]
    return verdict, decided_by, "\n".join(shown)


def describe(comparisons: Sequence[Comparison], alpha: float = ERROR_RATE) -> str:
    """For each measure, who is behind, level and ahead; and what could not have been seen."""
    signs = directions(comparisons, alpha)
    parts = []
    for measure in dict.fromkeys(found.measure for found in comparisons):
        own = [(c, s) for c, s in zip(comparisons, signs, strict=True) if c.measure == measure]
        if len(own) <= 3:
            leads = join(f"{found} against {found.rival}" for found, _ in own)
            parts.append(f"the lead in {measure} is {leads}")
        else:
            parts.append(f"in {measure} it is {standing([(c.rival, sign) for c, sign in own])}")
    if len(parts) > 3 and not any(signs):
        parts = [f"none of {len(signs)} comparisons shows a clear difference"]
    sentences = ["; ".join(parts) + "."]
    if beyond := [c for c in comparisons if c.margin and c.margin > c.headroom]:
        worst = min(beyond, key=lambda found: found.headroom - found.margin)
        sentences.append(
            f"No classifier could lead {worst.rival} by {100 * worst.margin:.0f} points: the most "
            f"is {100 * max(worst.headroom, 0):.1f}."
        )
    open_ = [c for c, s in zip(comparisons, signs, strict=True) if not (s or c.is_negligible)]
    if any(np.isnan(found.effect.low) for found in open_):
        sentences.append("A fit failed, or there is only one fold, so an interval is missing.")
    elif open_ and not open_[0].is_rank:
        sizes = sorted(detectable(found.effect, alpha / len(comparisons)) for found in open_)
        span = " to ".join(dict.fromkeys(f"{100 * size:.1f}" for size in (sizes[0], sizes[-1])))
        sentences.append(f"A lead under {span} points could have been missed.")
    return " ".join(sentences)


def _largest(comparisons: Sequence[Comparison], alpha: float) -> str:
    """For a claim of equality: how many differences are clear, and the largest."""
    most = max(comparisons, key=lambda found: np.nan_to_num(abs(found.effect.estimate)))
    clear = count(sum(map(abs, directions(comparisons, alpha))), len(comparisons), "comparison")
    return f"{most.measure} clearly differs in {clear}. The largest gap is {most}, to {most.rival}."


def standing(signs: Collection[tuple[str, int]], most: int = 3) -> str:
    """``ahead of 5 rivals, level with 2 (PCA and CCA) and behind 1 (Lasso)``."""
    parts: list[str] = []
    for words, wanted in (("ahead of", 1), ("level with", 0), ("behind", -1)):
        names = [name for name, sign in signs if sign == wanted]
        named = f" ({join(names)})" if 0 < len(names) <= most else ""
        noun = "" if parts else " rival" + "s" * (len(names) != 1)
        parts.append(f"{words} {len(names) or ('none' if parts else 'no')}{noun}{named}")
    return join(parts)


def detectable(effect: Effect, alpha: float) -> float:
    """The smallest true difference that a test at this level finds 80% of the time, roughly."""
    error = (effect.high - effect.low) / 2 / ndtri(0.975)
    return float(error * (ndtri(1 - alpha / 2) + ndtri(_POWER)))
