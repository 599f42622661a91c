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
    PROPOSED,
    VERMILION,
    axes_or_new,
    colour,
    label_rows,
    marked,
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

    Examples
    --------
    >>> from mlslib.evaluation.statistics import Effect
    >>> ax = plot_intervals({"PET": Effect(0.04, 0.01, 0.07, 0.02), "CSF": "too few"}, reference=0)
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
        marker = "D" if ink in PROPOSED.values() else "o"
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

    Parameters
    ----------
    scores : Results
        What ``evaluate`` returned for one experiment.
    metric : str
        One of ``ACC``, ``SEN``, ``SPE``, ``BAC``, ``PPV``, ``NPV`` and ``AUC``.
    methods : sequence of str or None
        Those to show, in order. None shows all.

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
    """Paired differences, the first method minus the second, over a band of ±1 point.

    Parameters
    ----------
    scores : Results
        What ``evaluate`` returned for one experiment.
    metric : str
        As for ``plot_comparison``.
    pairs : dict
        For each row's label, the names of two methods.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlslib.evaluation.evidence import Sample
    >>> auc = pd.DataFrame({"IMLS": [0.82, 0.85, 0.79], "Zero": [0.80, 0.82, 0.78]})
    >>> ax = plot_differences(Sample("", "", {"AUC": auc}), {"IMLS's lead": ("IMLS", "Zero")})
    """
    effects = {marked(label): scores.difference(*pair, metric) for label, pair in pairs.items()}
    ax = plot_intervals(effects, ax, [colour(label) for label in pairs], reference=0)
    ax.axvspan(-100 * NEGLIGIBLE, 100 * NEGLIGIBLE, color=FAINT, alpha=0.6, lw=0, zorder=0)
    ax.set_xlabel(f"{metric} (points)")
    return ax


def plot_ranks(ranking: Ranking, highlight: str | None = None, ax: Axes | None = None) -> Axes:
    """Mean ranks, each with a bar one critical difference long: methods differ if those miss.

    Parameters
    ----------
    ranking : Ranking
        What ``friedman_nemenyi`` returned.
    highlight : str or None
        A method whose bar is shaded across all the rows.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlslib.evaluation.statistics import friedman_nemenyi
    >>> auc = pd.DataFrame({"IMLS": [0.82, 0.85], "Zero": [0.80, 0.82], "KNN": [0.81, 0.79]})
    >>> ax = plot_ranks(friedman_nemenyi(auc), highlight="IMLS")
    """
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
    """A titled figure with ``plot_comparison`` for each metric.

    Parameters
    ----------
    scores : Results
        What ``evaluate`` returned for one experiment.
    methods : sequence of str or None
        As for ``plot_comparison``.
    metrics : sequence of str
        Each gets a column.
    title : str or None
        None names the task.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlslib.evaluation.evidence import Sample
    >>> auc = pd.DataFrame({"IMLS": [0.82, 0.85, 0.79], "Zero": [0.80, 0.82, 0.78]})
    >>> figure = comparison_figure(Sample("AD vs NC", "draws", {"AUC": auc}), metrics=["AUC"])
    """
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

    Parameters
    ----------
    scores : Results
        What ``evaluate`` returned for one experiment.
    metrics, title : sequence of str; str or None
        As for ``comparison_figure``.
    pairs : dict or str
        A label for each pair of methods, or one method to set against all the others.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlslib.evaluation.evidence import Sample
    >>> auc = pd.DataFrame({"IMLS": [0.82, 0.85, 0.79], "Zero": [0.80, 0.82, 0.78]})
    >>> figure = differences_figure(Sample("AD vs NC", "draws", {"AUC": auc}), "IMLS", ["AUC"])
    """
    if isinstance(pairs, str):
        pairs = {other: (pairs, other) for other in scores.methods if other != pairs}
    present = {label: pair for label, pair in pairs.items() if set(pair) <= set(scores.methods)}
    figure, axes = _columns(scores, title, list(present), len(metrics))
    for ax, metric in zip(axes, metrics, strict=True):
        plot_differences(scores, present, metric, ax)
    return figure


def _columns(scores: Scores, title: str | None, rows: list[str], n: int) -> tuple[Figure, list]:
    height, layout = 0.58 + 0.2 * len(rows), {"ncols": n, "sharey": True, "squeeze": False}
    figure, axes = panel(title or scores.title, scores, None, height, **layout)
    return figure, list(axes[0])
