"""The plots that many chapters share."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect
from mlslib.plotting.style import INK, MUTED, VERMILION, colour, panel


def comparison(
    results: Results,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] = ("ACC", "AUC"),
    title: str | None = None,
) -> Figure:
    """Each method's mean and corrected 95% interval, one column for each metric."""
    methods = list(results.folds if methods is None else methods)
    height = 0.55 + 0.2 * len(methods)
    layout = {"ncols": len(metrics), "sharey": True, "squeeze": False}
    figure, axes = panel(title or results.task.name, results, None, height, **layout)
    for ax, metric in zip(axes[0], metrics, strict=True):
        effects = {name: results.interval(name, metric) for name in methods}
        intervals(ax, effects, [colour(name) for name in methods], limits=(0, 1))
        ax.set_xlabel(f"{metric} (%)")
    return figure


def differences(
    results: Results,
    pairs: Mapping[str, tuple[str, str]],
    metrics: Sequence[str] = ("ACC", "AUC"),
    title: str | None = None,
) -> Figure:
    """Paired differences, first method minus second, against a line at zero."""
    height = 0.6 + 0.24 * len(pairs)
    layout = {"ncols": len(metrics), "sharey": True, "squeeze": False}
    figure, axes = panel(title or results.task.name, results, None, height, **layout)
    for ax, metric in zip(axes[0], metrics, strict=True):
        effects = {label: results.difference(*pair, metric) for label, pair in pairs.items()}
        ax.axvline(0, color=MUTED, linewidth=0.8)
        intervals(ax, effects, [INK] * len(pairs))
        ax.set_xlabel(f"{metric} (points)")
    return figure


def intervals(
    ax: Axes,
    effects: Mapping[str, Effect],
    colours: Sequence[str],
    limits: tuple[float, float] = (-np.inf, np.inf),
) -> None:
    """One labelled row for each effect: a dot and its interval, in percent."""
    for row, (effect, ink) in enumerate(zip(effects.values(), colours, strict=True)):
        if np.isnan(effect.estimate):
            where = ax.get_yaxis_transform()
            ax.text(0.5, row, "failed", transform=where, ha="center", va="center", color=MUTED)
            continue
        ends = 100 * np.clip([effect.low, effect.high], *limits)
        ax.plot(ends, [row, row], color=ink, linewidth=1.3, solid_capstyle="butt")
        marker = "D" if ink == VERMILION else "o"
        ax.plot(100 * effect.estimate, row, marker, color=ink, markersize=4.5)
    ax.set_yticks(range(len(effects)), list(effects))
    ax.set_ylim(len(effects) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.grid(axis="x")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
