"""What a claim is, and the comparisons that many claims share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from mlslib.evaluation.experiment import Design
from mlslib.evaluation.results import Results
from mlslib.report.verdict import DEFAULT_GAIN, Finding, Verdict, weakest

# Gives a design's results for one cohort: one for each task that could run.
Source: TypeAlias = Callable[[Design], list[Results]]
Findings: TypeAlias = Iterator[Finding]
BOTH = ("ACC", "AUC")


@dataclass(frozen=True)
class Claim:
    """A statement in our words, where the paper makes it, and the page that shows the evidence.

    ``test`` yields every comparison that must hold, and nothing if the cohort cannot test it.
    """

    key: str
    section: str
    page: str
    statement: str
    test: Callable[[Source], Findings]


def beats(
    all_results: Iterable[Results],
    method: str,
    others: Sequence[str] | None = None,
    metrics: Sequence[str] = BOTH,
    gain: float = DEFAULT_GAIN,
) -> Findings:
    """One method is above each of the others, by default all, in every task and metric."""
    for results in all_results:
        for other in others or [name for name in results.folds if name != method]:
            for metric in metrics:
                label = f"{method} − {other}, {metric}, {results.task.name}"
                yield Finding(label, results.difference(method, other, metric), gain)


def above_rest(
    all_results: Iterable[Results],
    method: str,
    ignoring: str,
    metrics: Sequence[str],
    below: bool = False,
) -> Findings:
    """One comparison method is above, or below, the mean of the other comparison methods."""
    for results in all_results:
        rest = [name for name in results.folds if name not in (method, ignoring)]
        sides = (rest, [method]) if below else ([method], rest)
        label = f"the rest − {method}" if below else f"{method} − the rest"
        for metric in metrics:
            effect = results.contrast(*sides, metric)
            yield Finding(f"{label}, {metric}, {results.task.name}", effect)


def verdict_table(claims: Iterable[Claim], get: Source) -> pd.DataFrame:
    """For each claim that can be tested: its verdict, and the comparison that decides it."""
    rows = []
    for claim in claims:
        if findings := list(claim.test(get)):
            worst = weakest(findings)
            held = sum(finding.verdict == Verdict.SUPPORTED for finding in findings)
            effect = worst.effect.estimate, worst.effect.low, worst.effect.high, worst.claimed
            rows.append((claim.key, str(worst.verdict), worst.label, *effect, held, len(findings)))
    columns = "claim verdict comparison estimate low high claimed held comparisons"
    return pd.DataFrame(rows, columns=columns.split())
