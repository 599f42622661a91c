"""An audit's cells as figures. The book's chapters and the report both draw with these."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mlslib.audit.analysis import Audit
from mlslib.evaluation.prose import SIZE
from mlslib.plotting.comparison import plot_intervals
from mlslib.plotting.style import BLUE, FAINT, GREY, INK, MUTED, VERMILION, panel


def audit_figures(
    audits: Iterable[Audit],
    tables: Sequence[str],
    measures: Mapping[str, str],
    reference: float | None = None,
    title: str | None = None,
    topic: str = "",
) -> Iterator[Figure]:
    """The rows of some tables, with a column for each measure under the label that it maps to.

    There is a figure for each task, or one for each audit if a ``title`` is given. A ``topic``
    goes before the task's name.
    """
    for audit in audits:
        frame = audit.frame.query("table in @tables and measure in @measures")
        for name, own in frame.assign(task=title or frame["task"]).groupby("task", sort=False):
            # Several tasks have no one size.
            source = own["source"].iloc[0]
            source = source if own["source"].nunique() == 1 else re.sub(f" · {SIZE}", "", source)
            layout = {"ncols": len(measures), "sharey": True, "sharex": True, "squeeze": False}
            height = 0.7 + 0.2 * own["row"].nunique()
            figure, axes = panel(f"{topic}{name}", source, None, height, **layout)
            for ax, (measure, label) in zip(axes[0], measures.items(), strict=True):
                cells = [cell for table in tables for cell in Audit(own).cells(table, measure)]
                effects = {cell.row: cell.status or cell.effect for cell in cells}
                plot_intervals(effects, ax, reference=reference).set_xlabel(label)
            yield figure


def _series(cells: pd.DataFrame, measure: str, field: str = "estimate") -> np.ndarray:
    return cells.loc[cells["measure"] == measure, field].to_numpy(dtype=float)


def _lines(cells: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict]]:
    """The model's curve, and then the reference's, each with its style."""
    styles: tuple[dict, dict]
    styles = {"color": VERMILION, "lw": 1.6, "zorder": 3}, {"color": BLUE, "ls": "--"}
    for (name, own), style in zip(cells.groupby("row", sort=False), styles, strict=False):
        yield own, style | {"label": name}


def plot_reliability(cells: pd.DataFrame, ax: Axes) -> Axes:
    """Each bin's observed share, with its interval, against its mean prediction."""
    predicted = 100 * _series(cells, "Predicted")
    share, low, high = (100 * _series(cells, "Observed", f) for f in ("estimate", "low", "high"))
    ax.plot([0, 100], [0, 100], ":", color=GREY, linewidth=0.9)
    ax.vlines(predicted, low, high, color=VERMILION, linewidth=0.9)
    ax.plot(predicted, share, "o-", color=VERMILION, markersize=3.5, linewidth=0.7)
    ax.set(xlabel="Predicted risk (%)", ylabel="Observed (%)", xlim=(-2, 102), ylim=(-2, 102))
    return ax


def plot_discrimination(cells: pd.DataFrame, result: pd.DataFrame, ax: Axes) -> Axes:
    """ROC curves, and the sensitivity and specificity of the ``result`` with their intervals."""
    ax.plot([0, 100], [0, 100], ":", color=GREY, linewidth=0.9)
    for own, style in _lines(cells):
        found, cleared = (100 * _series(own, name) for name in ("Sensitivity", "Specificity"))
        ax.plot([*(100 - cleared), 0], [*found, 0], **style)
    point = 100 * result.set_index("measure")[["estimate", "low", "high"]].astype(float)
    if "Uncertain" not in point.index:  # then the two belong to different thresholds
        x, y = 100 - point.loc["Specificity"].to_numpy(), point.loc["Sensitivity"].to_numpy()
        ax.plot([*x[1:], np.nan, x[0], x[0]], [y[0], y[0], np.nan, *y[1:]], c=INK, lw=0.8, zorder=4)
        ax.plot(x[0], y[0], "o", color=INK, zorder=4, label="The decision rule")
    ax.set(xlabel="100 − specificity (%)", ylabel="Sensitivity (%)", xlim=(-2, 102), ylim=(-2, 102))
    ax.legend(loc="lower right")
    return ax


def plot_net_benefit(cells: pd.DataFrame, ax: Axes) -> Axes:
    """Decision curves, against acting for everyone and for nobody."""
    for own, style in _lines(cells):
        risk, found, cleared = (
            _series(own, m) for m in ("Threshold", "Sensitivity", "Specificity")
        )
        share, t = _series(own, "Net benefit")[0], np.union1d(risk, np.arange(0, risk[-1], 0.01))
        # The rates are interpolated, since the worth of a false alarm is known at every threshold.
        alarms, known = (
            (1 - share) * np.interp(t, risk, 1 - cleared) * t / (1 - t),
            np.isin(t, risk),
        )
        # Near 100% a fraction of one alarm would sink the curve, so none costs more than both ends.
        most, k = alarms[known], np.searchsorted(risk, t)
        benefit = share * np.interp(t, risk, found) - alarms.clip(0, np.fmax(most[k], most[k - 1]))
        ax.plot(100 * t, 100 * benefit, marker=".", markevery=known & (len(risk) < 25), **style)
    share, risks = 100 * share, np.arange(100)
    ax.plot(risks, 100 * (share - risks) / (100 - risks), c=MUTED, lw=0.9, label="Act for everyone")
    ax.axhline(0, color=GREY, linestyle=":", linewidth=0.9, label="Act for nobody")
    ax.set(xlim=(0, 100), ylim=(-0.12 * share, 1.35 * share))
    ax.set(xlabel="Risk from which one would act (%)", ylabel="Net benefit per 100 people")
    ax.legend(loc="upper right", ncols=2, borderaxespad=0)
    return ax


def plot_flow(counts: Mapping[str, str], ax: Axes) -> Axes:
    """A flow chart from the first step to the last, with those between leaving on the right."""
    box = {"boxstyle": "round,pad=0.5", "linewidth": 0.7, "edgecolor": MUTED}
    last = len(counts) - 1
    ax.annotate(
        "", (0.17, last - 0.36), (0.17, 0), arrowprops={"arrowstyle": "-|>", "color": MUTED}
    )
    for k, (step, count) in enumerate(counts.items()):
        if k in (0, last):
            ax.text(0.17, k, f"{step}\n{count}", ha="center", va="center", bbox=box | {"fc": FAINT})
        else:
            ax.plot([0.17, 0.38], [k, k], color=MUTED, linewidth=0.9)
            words = f"{textwrap.fill(step, 36, max_lines=2)}\n{count}"
            ax.text(0.38, k, words, va="center", bbox=box | {"fc": "white"})
    ax.set(xlim=(0, 1), ylim=(last + 0.5, -0.5))
    ax.set_axis_off()
    return ax
