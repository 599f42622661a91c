"""Figures and tables of Dong's comparisons: ROC curves, ranks and run times."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from mlslib._common import Array
from mlslib.evaluation.prose import percent, where
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Ranking, corrected_mean, friedman_nemenyi, holm
from mlslib.plotting.style import FAINT, MUTED, VERMILION, colour, panel

_FALSE_POSITIVES = np.linspace(0, 1, 101)
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))


def roc_figure(results: Results) -> Figure:
    """Each method's ROC curve, averaged over folds, with an interval around hLRR's."""
    figure, ax = panel(results.task.name, results, height=3.3)
    ax.plot([0, 1], [0, 1], color=FAINT)
    auc = results.means()["AUC"].drop(list(results.failures()))
    for method, dashes in zip(auc.index, cycle(_DASHES)):
        curves, ink = _roc_curves(results, method), colour(method)
        ours = ink == VERMILION
        style = {"lw": 1.8, "zorder": 3} if ours else {"lw": 0.9, "ls": dashes}
        label = f"{method} {100 * auc[method]:.1f}"
        ax.plot(np.r_[0, _FALSE_POSITIVES], np.r_[0, curves.mean(0)], c=ink, label=label, **style)
        if ours:
            band = [corrected_mean(column, results.test_to_train) for column in curves.T]
            low, high = np.clip([[e.low for e in band], [e.high for e in band]], 0, 1)
            ax.fill_between(_FALSE_POSITIVES, low, high, color=ink, alpha=0.12, linewidth=0)
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.01, 1), ylim=(0, 1.01))
    ax.legend(
        loc="lower right",
        ncols=2,
        fontsize=6.5,
        columnspacing=0.8,
        title="AUC (%)",
        title_fontsize=7,
    )
    return figure


def ranking(results: Results) -> Ranking:
    """Friedman and Nemenyi on accuracy, with folds as blocks, for the methods that never failed."""
    return friedman_nemenyi(results.table("ACC").drop(columns=list(results.failures())))


def ranks_figure(results: Results) -> Figure:
    """Mean ranks, each with a bar one critical difference long."""
    found = ranking(results)
    ranks, half = found.mean_ranks.sort_values(), found.critical_difference / 2
    figure, ax = panel(results.task.name, results, height=0.55 + 0.19 * len(ranks))
    if "hLRR" in ranks:
        ax.axvspan(ranks["hLRR"] - half, ranks["hLRR"] + half, color=VERMILION, alpha=0.1, lw=0)
    for row, (method, rank) in enumerate(ranks.items()):
        ax.errorbar(rank, row, xerr=half, fmt="o", color=colour(method), markersize=4)
    ax.set_yticks(range(len(ranks)), ranks.index)
    ax.invert_yaxis()
    ax.set_xlabel(f"Mean rank (1 is best); critical difference {2 * half:.1f}")
    ax.tick_params(axis="y", length=0, color=MUTED)
    return figure


def ranks_table(results: Results) -> pd.DataFrame:
    """Each method's mean rank, and what the published and the corrected test say against hLRR."""
    found = ranking(results)
    ranks = found.mean_ranks.reindex(list(results.folds)).sort_values()
    gaps = {name: results.difference("hLRR", name, "ACC") for name in ranks.index.drop("hLRR")}
    adjusted = pd.Series(holm([gap.p for gap in gaps.values()]), index=list(gaps))
    apart = (ranks - ranks["hLRR"]).abs().drop("hLRR").dropna() > found.critical_difference
    columns = {
        "Mean rank": ranks.map("{:.2f}".format).replace("nan", "failed"),
        "Nemenyi": apart.map({True: "differs", False: "no difference"}),
        "hLRR's lead (points)": pd.Series({name: gap.points() for name, gap in gaps.items()}),
        "Corrected p": adjusted.dropna().map("{:.3f}".format),
    }
    return pd.DataFrame(columns, index=ranks.index).rename_axis("Method")


def time_table(results: Results) -> pd.DataFrame:
    """Median seconds for one outer fold, and the number of settings that tuning tried."""
    rows = {}
    for method, folds in results.folds.items():
        tune, fit, predict = results.seconds(method).median(skipna=False)
        n_settings = int(np.prod([len(values) for values in folds[0].grid.values()]))
        rows[method] = (n_settings, tune, fit, predict)
    columns = ["Settings", "Tuning (s)", "Fitting (s)", "Prediction (s)"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return table.round(3).rename_axis("Method")


def stage_table(results: Results) -> pd.DataFrame:
    """Median seconds in each stage, and its share."""
    median = results.stage_seconds("hLRR").median(skipna=False)
    columns = {"Seconds": median.round(3), "Share": (median / median.sum()).map(percent)}
    return pd.DataFrame(columns).rename_axis("Stage")


def time_finding(results: Results) -> str:
    """hLRR's fit against the others', and its slowest stage."""
    fit = time_table(results)["Fitting (s)"]
    if "hLRR" in results.failures():
        return f"hLRR failed on {where(results)}."
    stages = results.stage_seconds("hLRR").median()
    return (
        f"On {where(results)}, one hLRR fit takes {fit['hLRR']:.2f} s, against a median of "
        f"{fit.drop('hLRR').median():.3f} s for the others. Its slowest stage is the "
        f"{stages.idxmax()}, with {percent(stages.max() / stages.sum(), 0)} of the time."
    )


def ranks_finding(results: Results) -> str:
    """hLRR's place, and how many methods differ from it by each test."""
    if "hLRR" in results.failures():
        return f"hLRR failed on {where(results)}."
    table, found = ranks_table(results), ranking(results)
    ranks = found.mean_ranks
    corrected = (table["Corrected p"].astype(float) < 0.05).sum()
    return (
        f"On {where(results)}, Friedman's p is {found.p:.2g}. hLRR is in place "
        f"{ranks.rank(method='min')['hLRR']:.0f} of {len(ranks)}, "
        f"and differs from {(table['Nemenyi'] == 'differs').sum() or 'none'} of the others by "
        f"Nemenyi's test, and from {corrected or 'none'} by the corrected one."
    )


def _roc_curves(results: Results, method: str) -> Array:
    """Folds × sensitivities. Each fold's scores have their own scale, so they are not pooled."""
    curves = []
    for (_, test), fold in zip(results.experiment.splits, results.folds[method], strict=True):
        false_positives, true_positives, _ = roc_curve(results.experiment.y[test], fold.scores)
        curves.append(np.interp(_FALSE_POSITIVES, false_positives, true_positives))
    return np.array(curves)
