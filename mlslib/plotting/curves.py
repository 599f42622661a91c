"""Accuracy along a threshold, along one setting, or over two."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from mlslib._common import Array
from mlslib.evaluation.evidence import Scores
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import corrected_mean
from mlslib.plotting.style import (
    BLUE,
    FAINT,
    SEQUENTIAL,
    VERMILION,
    axes_or_new,
    colour,
    log_ticks,
    marked,
)

_FALSE_POSITIVES = np.linspace(0, 1, 101)
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))


def plot_roc(results: Results, highlight: str | None = None, ax: Axes | None = None) -> Axes:
    """Each method's ROC curve, averaged over folds.

    Parameters
    ----------
    results : Results
        What ``evaluate`` gave for one experiment.
    highlight : str or None
        A method to draw in bold, with a 95% band.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.evaluation import Experiment, build, evaluate
    >>> cohort = load_cohort("craig-schapiro")
    >>> (results,) = evaluate([Experiment(cohort, build("Zero", cohort.modalities))], n_jobs=1)
    >>> from mlslib.plotting import panel, plot_roc
    >>> ax = plot_roc(results, "Zero", panel("ROC curves", results)[1])
    """
    ax = axes_or_new(ax)
    ax.plot([0, 1], [0, 1], color=FAINT)
    auc = results.means()["AUC"].dropna()
    for method, dashes in zip(auc.index, cycle(_DASHES)):
        curves, ink = _sensitivities(results, method), colour(method)
        style = {"lw": 1.8, "zorder": 3} if method == highlight else {"lw": 0.9, "ls": dashes}
        label = f"{marked(method)} {100 * auc[method]:.1f}"
        ax.plot(np.r_[0, _FALSE_POSITIVES], np.r_[0, curves.mean(0)], c=ink, label=label, **style)
        if method == highlight:
            band = [corrected_mean(column, results.test_to_train) for column in curves.T]
            low, high = np.clip([[e.low for e in band], [e.high for e in band]], 0, 1)
            ax.fill_between(_FALSE_POSITIVES, low, high, color=ink, alpha=0.12, linewidth=0)
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(-0.01, 1), ylim=(0, 1.01))
    small = {"fontsize": 6.5, "title_fontsize": 7, "columnspacing": 0.8}
    ax.legend(loc="lower right", ncols=2, title="AUC (%)", **small)
    return ax


def plot_sweep(
    scores: Scores,
    points: Mapping[float, str],
    metrics: Sequence[str] = ("AUC", "ACC"),
    ax: Axes | None = None,
) -> Axes:
    """Metrics along a logarithmic axis.

    Parameters
    ----------
    scores : Results
        With a method for each value of a setting.
    points : dict
        The method's name at each value.
    metrics : sequence of str
        Each gets a line, with its 95% band.

    Examples
    --------
    >>> from mlslib import IMLS, load_cohort
    >>> from mlslib.evaluation import Experiment, evaluate
    >>> from mlslib.plotting import panel, plot_sweep
    >>> cohort, points = load_cohort("craig-schapiro"), {0.1: "weak", 10: "strong"}
    >>> models = {name: IMLS(cohort.modalities, beta=beta) for beta, name in points.items()}
    >>> (results,) = evaluate([Experiment(cohort, models)], n_jobs=1)
    >>> ax = plot_sweep(results, points, ax=panel("The penalty", results)[1])
    """
    ax = axes_or_new(ax)
    for metric, (ink, style) in zip(metrics, cycle([(VERMILION, "o-"), (BLUE, "s--")])):
        effects = [scores.interval(name, metric) for name in points.values()]
        mean, low, high = 100 * np.clip([[e.estimate, e.low, e.high] for e in effects], 0, 1).T
        ax.semilogx(list(points), mean, style, color=ink, markersize=3.5, label=metric)
        ax.fill_between(list(points), low, high, color=ink, alpha=0.15, linewidth=0)
    ax.set_ylabel("Held out (%)")
    log_ticks(ax.xaxis)
    ax.legend(loc="lower center", ncols=2, handlelength=1.6, borderaxespad=0)
    return ax


def plot_heatmap(
    table: pd.DataFrame, limits: tuple[float, float] | None = None, ax: Axes | None = None
) -> Axes:
    """A table of numbers as colours.

    Parameters
    ----------
    table : DataFrame
        With numbers for labels. Its first row is drawn at the bottom.
    limits : (float, float) or None
        The values at the ends of the colour scale.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlslib.plotting import panel, plot_heatmap
    >>> ax = plot_heatmap(pd.DataFrame([[70, 80], [75, 90]]), ax=panel("Accuracy", "made up")[1])
    """
    ax = axes_or_new(ax)
    ax.imshow(table, SEQUENTIAL, clim=limits, origin="lower", aspect="auto")
    for axis, values in ((ax.xaxis, table.columns), (ax.yaxis, table.index)):
        shown = range(0, len(values), 1 if len(values) <= 6 else 3)
        axis.set_ticks(shown, [f"{values[k]:g}".replace("-", "−") for k in shown], size=7)
        axis.set_label_text(values.name or "")
        axis.labelpad = 1
    ax.tick_params(length=0, pad=2)
    ax.spines[:].set_visible(False)
    return ax


def _sensitivities(results: Results, method: str) -> Array:
    """Folds × sensitivities. Each fold's scores have their own scale, so they are not pooled."""
    curves = []
    for _, fold in results.predictions(method).groupby("fold"):
        false_positives, true_positives, _ = roc_curve(fold["y"], fold["score"])
        curves.append(np.interp(_FALSE_POSITIVES, false_positives, true_positives))
    return np.array(curves)
