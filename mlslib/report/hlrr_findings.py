"""Sentences and tables computed from hLRR's experiments."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation.hlrr_probes import CLIP, TARGET, Trace
from mlslib.evaluation.prose import count, how_often, join, lead, percent, where
from mlslib.evaluation.results import Results

# A shortfall in AUC large enough to make us question our reading of the paper.
SUSPICIOUS = 0.03
REMOVALS = {
    "no hypergraph": (hlrr.NO_GRAPH, hlrr.FULL),
    "no low-rank term": (hlrr.NO_LOW_RANK, hlrr.FULL),
    "no representation": (hlrr.RAW, hlrr.FULL),
}
READINGS = {
    "inductive (ours)": (hlrr.FULL, hlrr.SVM),
    "transductive": (hlrr.TRANSDUCTIVE, hlrr.SVM),
    "SVMs on XZ": (hlrr.DENOISED, hlrr.SVM),
    "both balanced": (hlrr.BALANCED, hlrr.BALANCED_SVM),
}


def change(
    all_results: Sequence[Results], subject: str, variant: str, base: str = hlrr.FULL
) -> str:
    """What one variant does to AUC, over all tasks."""
    return how_often(subject, [r.difference(variant, base, "AUC") for r in all_results])


def removals(all_results: Sequence[Results]) -> list[str]:
    """What each part of the method earns."""
    return [
        change(all_results, f"Removing the {label.removeprefix('no ')}", *pair)
        for label, pair in REMOVALS.items()
    ]


def against_svm(all_results: Sequence[Results]) -> str:
    """Tuned hLRR beside a linear SVM, and where it trails by enough to need explaining."""
    gaps = {where(r): r.difference(hlrr.FULL, hlrr.SVM, "AUC") for r in all_results}
    if not gaps:
        return ""
    behind = [name for name, gap in gaps.items() if gap.estimate < -SUSPICIOUS]
    return (
        f"{lead('The AUC of tuned hLRR differs from that of a linear SVM', gaps)} It trails by "
        f"more than {100 * SUSPICIOUS:g} points in {join(behind) or count(0, len(gaps), 'task')}."
    )


def blame(results: Results) -> str:
    """Where our reading trails the SVM by much, which other readings do not."""
    gaps = {name: results.difference(*pair, "AUC").estimate for name, pair in READINGS.items()}
    ours = gaps.pop(next(iter(READINGS)))
    if not ours < -SUSPICIOUS:
        return ""
    closing = [f"“{name}”" for name, gap in gaps.items() if gap >= -SUSPICIOUS]
    start = f"On {where(results)}, our reading trails the SVM by {-100 * ours:.1f} points of AUC."
    if not closing:
        return f"{start} No other reading comes within {100 * SUSPICIOUS:g}."
    return f"{start} The gap falls to {100 * SUSPICIOUS:g} or less with {join(closing, 'or')}."


def convergence_table(traces: Mapping[Cohort, Mapping[str, Trace]]) -> pd.DataFrame:
    """What each solver takes to reach the target."""
    rows = [
        (cohort.name, name, trace.n_iter or f"over {len(trace.excess)}", trace.seconds)
        for cohort, own in traces.items()
        for name, trace in own.items()
    ]
    columns = ["Cohort", "Solver", "Iterations", "CPU seconds"]
    return pd.DataFrame(rows, columns=columns).set_index("Cohort")


def convergence(cohort: Cohort, traces: Mapping[str, Trace]) -> str:
    """The fast solver against the published one at its best μ."""
    fast, *published = traces.values()
    goal = f"within {percent(TARGET)} of the optimum"
    if fast.n_iter is None:
        return (
            f"On {cohort.name}, the fast solver is not {goal} after {len(fast.excess)} iterations."
        )
    start = f"On {cohort.name}, the fast solver is {goal} at iteration {fast.n_iter}."
    if not (arrived := [trace for trace in published if trace.n_iter]):
        return f"{start} The published one is not after {len(published[0].excess)}, at any μ tried."
    best = min(arrived, key=lambda trace: trace.n_iter or 0)
    ratio = f", and {best.seconds / fast.seconds:.0f} times as long" if fast.seconds else ""
    return f"{start} The published one, at its best μ, takes {best.n_iter} iterations{ratio}."


def sensitivity_table(all_results: Sequence[Results]) -> pd.DataFrame:
    """For each parameter: the value with the best AUC, and AUC's range across [0.1, 10]."""
    rows: dict[str, dict[str, float]] = {}
    for results in all_results:
        auc, row = results.means()["AUC"], rows.setdefault(where(results), {})
        for name, symbol in hlrr.SYMBOLS.items():
            values = hlrr.sweep_values(name, results.experiment.profile)
            along = pd.Series({value: auc[hlrr.sweep_name(name, value)] for value in values})
            row[f"Best {symbol}"] = np.nan if along.isna().any() else float(along.idxmax())
            row[f"Range over {symbol}"] = round(
                100 * np.ptp(along[list(hlrr.RECOMMENDED)].values), 1
            )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Task")


def sensitivity(all_results: Sequence[Results]) -> list[str]:
    """One sentence for each parameter."""
    table, (low, *_, high) = sensitivity_table(all_results), hlrr.RECOMMENDED
    return [
        f"Between {low:g} and {high:g}, {symbol} moves AUC by up to "
        f"{table[f'Range over {symbol}'].max():.1f} points. Its best value lies in that range in "
        f"{count(int(table[f'Best {symbol}'].between(low, high).sum()), len(table), 'task')}."
        for symbol in hlrr.SYMBOLS.values()
        if all_results
    ]


def denoising(cohort: Cohort, table: pd.DataFrame) -> str:
    """How much of the planted error hLRR removes, at its default γ and at its best."""
    means, clipped = table.groupby("gamma").mean(), table[table["gamma"].isna()].mean()
    default, best = hlrr.CENTRE["gamma"], means["left"].idxmin()

    def outcome(row: pd.Series) -> str:
        return f"finds {percent(row['found'], 0)} and leaves {percent(row['left'], 0)}"

    at_best = "" if best == default else f" At its best γ, {best:g}, it {outcome(means.loc[best])}."
    return (
        f"On {cohort.name}, hLRR at the default γ = {default:g} finds "
        f"{percent(means['found'][default], 0)} of the corrupted cells and leaves "
        f"{percent(means['left'][default], 0)} of the squared error.{at_best} Clipping every cell "
        f"at {CLIP:g} standard deviations {outcome(clipped)}."
    )
