"""ROC, calibration and decision curves from which no single person can be read.

A curve has a point only where ten or more people lie between it and the next. All three use the
same thresholds, so that comparing them isolates nobody either.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from mlslib.audit.cells import Cell, Row, rate, weights
from mlslib.audit.statistics import net_benefit
from mlslib.evaluation.disclosure import SMALLEST_GROUP

_RISKS = np.r_[0.001, 0.002, 0.005, np.arange(1, 100) / 100, 0.995, 0.998, 0.999]
_MOST_BINS, _USUAL_BIN = 10, 20


def thresholds(
    found: pd.DataFrame, fewest: float = SMALLEST_GROUP, among: Iterable[float] = _RISKS
) -> list[float]:
    """Risks that have enough people between any two of them, and beyond the outermost.

    They also keep that far from the rule's own thresholds, whose results are shown elsewhere.
    """
    weight, kept = weights(found), []
    taken = [0, weight.sum()]
    if fewest == SMALLEST_GROUP and "positive" in found:
        taken += [weight @ found["positive"], weight @ ~found["negative"]]
    for risk in among:
        above = weight @ (found["probability"] >= risk)
        if np.abs(above - np.array(taken)).min() >= fewest - 1e-9:
            taken.append(above)
            kept.append(risk)
    return kept


def threshold_curve(row: Row, found: pd.DataFrame, rule: Sequence[float] = ()) -> Iterator[Cell]:
    """Sensitivity, specificity and net benefit when everyone from a given risk up is positive.

    The model's own calls are a point too, at the lower and the upper threshold of its ``rule``.
    """
    y, weight = found["y"].to_numpy(), weights(found)
    points = {risk: found["probability"] >= risk for risk in [0.0, *thresholds(found)]}
    if len(rule):
        points |= {round(rule[0], 3): ~found["negative"], round(rule[1], 3): found["positive"]}
    for risk in sorted(risk for risk in points if risk < 1):
        called = points[risk].to_numpy()
        yield row.cell("Threshold", "percent", risk)
        yield row.cell("Sensitivity", "percent", np.average(called, weights=weight * y))
        yield row.cell("Specificity", "percent", np.average(~called, weights=weight * (1 - y)))
        yield row.cell("Net benefit", "number", net_benefit(y, called, risk, weight))


def reliability(row: Row, found: pd.DataFrame) -> Iterator[Cell]:
    """The mean prediction and the observed share, in bins from low to high."""
    n = found["person"].nunique()
    fewest = max(SMALLEST_GROUP, min(_USUAL_BIN, n // 4), n // _MOST_BINS)
    edges = thresholds(found, fewest, thresholds(found))
    for _, part in found.groupby(np.digitize(found["probability"], edges)):
        observed = rate(row, "Observed", part, part["y"])
        predicted = np.average(part["probability"], weights=weights(part))
        yield row.unless(observed.status, observed.status).cell("Predicted", "percent", predicted)
        yield observed
