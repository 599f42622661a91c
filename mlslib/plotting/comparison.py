"""Estimates with their intervals, one to a row."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mlslib.evaluation.claims import NEGLIGIBLE
from mlslib.evaluation.evidence import Scores
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, Ranking
from mlslib.plotting.style import (
    FAINT,
    INK,
    MUTED,
    VERMILION,
    axes_or_new,
    colour,
    label_rows,
    marked,
    origin_of,
    panel,
)

Pairs = Mapping[str, tuple[str, str]]


def plot_intervals(
    effects: Mapping[str, Effect | str],
    ax: Axes | None = None,
    colours: Sequence[str] | None = None,
    reference: float | None = None,
    scale: float = 100,
    limits: tuple[float, float] = (-np.inf, np.inf),
) -> Axes:
    """A forest plot: a dot and its interval for each name.

    Parameters
    ----------
    effects : dict
        An ``Effect`` for each row, or a few words on why it has none.
    colours : sequence of str or None
        One for each row.
    reference : float or None
        Where to draw a vertical line, after scaling.
    scale : float
        By default, fractions are drawn as percentages.
    limits : (float, float)
        Intervals are cut off here, before scaling.
    """
    ax = axes_or_new(ax)
    if reference is not None:
        ax.axvline(reference, color=MUTED, linewidth=0.8)
    inks = colours or [INK] * len(effects)
    for row, (effect, ink) in enumerate(zip(effects.values(), inks, strict=True)):
        if isinstance(effect, str) or np.isnan(effect.estimate):
            words, where = effect if isinstance(effect, str) else "failed", ax.get_yaxis_transform()
            ax.text(0.5, row, words, transform=where, ha="center", va="center", color=MUTED)
            continue
        ends = scale * np.clip([effect.low, effect.high], *limits)
        ax.plot(ends, [row, row], color=ink, linewidth=1.3, solid_capstyle="butt")
        marker = "D" if ink == VERMILION else "o"
        ax.plot(scale * effect.estimate, row, marker, color=ink, markersize=4.5)
    label_rows(ax, effects)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return ax


def plot_comparison(
    scores: Scores,
    metric: str = "AUC",
    methods: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each method's mean and 95% interval. For accuracy, a dotted line marks the larger class.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.evaluation import Experiment, build, evaluate
    >>> cohort = load_cohort("craig-schapiro")
    >>> experiment = Experiment(cohort, build(["Zero", "PCA"], cohort.modalities))
    >>> (results,) = evaluate([experiment], n_jobs=1, progress=False)
    >>> figure, ax = panel("Two methods", results)
    >>> plot_comparison(results, "AUC", ax=ax).get_xlabel()
    'AUC (%)'
    """
    names = scores.methods if methods is None else list(methods)
    effects = {marked(name): scores.interval(name, metric) for name in names}
    ax = plot_intervals(effects, ax, [colour(name) for name in names], limits=(0, 1))
    if metric == "ACC" and isinstance(scores, Results):
        share = scores.experiment.y.mean()
        ax.axvline(100 * max(share, 1 - share), color=MUTED, linewidth=0.9, linestyle=":")
    ax.set_xlabel(f"{metric} (%)")
    return ax


def plot_differences(
    scores: Scores, pairs: Pairs, metric: str = "AUC", ax: Axes | None = None
) -> Axes:
    """Paired differences, the first method minus the second, over a band of ±1 point."""
    effects = {marked(label): scores.difference(*pair, metric) for label, pair in pairs.items()}
    ax = plot_intervals(effects, ax, [colour(label) for label in pairs], reference=0)
    ax.axvspan(-100 * NEGLIGIBLE, 100 * NEGLIGIBLE, color=FAINT, alpha=0.6, lw=0, zorder=0)
    ax.set_xlabel(f"{metric} (points)")
    return ax


def plot_ranks(ranking: Ranking, highlight: str | None = None, ax: Axes | None = None) -> Axes:
    """Mean ranks, each with a bar one critical difference long: methods differ if those miss."""
    ranks, half = ranking.mean_ranks.sort_values(), ranking.critical_difference / 2
    bars = {marked(name): Effect(r, r - half, r + half, np.nan) for name, r in ranks.items()}
    ax = plot_intervals(bars, ax, [colour(name) for name in ranks.index], scale=1)
    if highlight in ranks:
        ax.axvspan(
            ranks[highlight] - half, ranks[highlight] + half, color=VERMILION, alpha=0.1, lw=0
        )
    ax.set_xlabel(f"Mean rank (1 is best); critical difference {2 * half:.1f}")
    return ax


def comparison_figure(
    scores: Scores,
    methods: Iterable[str] | None = None,
    metrics: Sequence[str] = ("ACC", "AUC"),
    title: str | None = None,
) -> Figure:
    """A titled figure with ``plot_comparison`` for each metric."""
    names = scores.methods if methods is None else list(methods)
    figure, axes = _columns(scores, title, names, len(metrics))
    for ax, metric in zip(axes, metrics, strict=True):
        plot_comparison(scores, metric, names, ax)
    return figure


def differences_figure(
    scores: Scores,
    pairs: Pairs | str,
    metrics: Sequence[str] = ("ACC", "AUC"),
    title: str | None = None,
) -> Figure:
    """A titled figure with ``plot_differences`` for each metric.

    ``pairs`` labels each pair of methods, or names one method to set against all the others.
    """
    if isinstance(pairs, str):
        pairs = {other: (pairs, other) for other in scores.methods if other != pairs}
    present = {label: pair for label, pair in pairs.items() if set(pair) <= set(scores.methods)}
    figure, axes = _columns(scores, title, list(present), len(metrics))
    for ax, metric in zip(axes, metrics, strict=True):
        plot_differences(scores, present, metric, ax)
    return figure


def _columns(scores: Scores, title: str | None, rows: list[str], n: int) -> tuple[Figure, list]:
    key = " · ‡ simpler than in its source" * any(marked(name) != name for name in rows)
    height, layout = 0.58 + 0.2 * len(rows), {"ncols": n, "sharey": True, "squeeze": False}
    figure, axes = panel(title or scores.title, origin_of(scores) + key, None, height, **layout)
    return figure, list(axes[0])
