"""Figures particular to Zhou 2020: the parameter planes, and the shape of the objective."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from mlslib._common import Array
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.prose import where
from mlslib.evaluation.results import Results
from mlslib.evaluation.zhou_experiments import PLANES, SOLVERS, sweep_points
from mlslib.plotting.style import MUTED, SEQUENTIAL, log_ticks, panel

_SYMBOLS = {
    "lam": "log₁₀ λ",
    "beta": "log₁₀ β",
    "gamma": "log₁₀ γ",
    "n_classifiers": "C",
    "n_components": "h",
}


def plane(results: Results, solver: str, names: tuple[str, str]) -> pd.DataFrame:
    """Mean accuracy, with the first parameter down and the second across."""
    accuracy = results.table("ACC").mean(skipna=False)
    points = sweep_points(results.experiment.profile)
    cells = {p.values: accuracy[p.name] for p in points if (p.solver, p.plane) == (solver, names)}
    return pd.Series(cells).unstack()


def planes_figure(results: Results, solver: str) -> Figure:
    """Accuracy over each pair of parameters. Both solvers share a task's colour scale."""
    accuracy = 100 * results.table("ACC").mean(skipna=False)
    title = f"{results.task.name}: {SOLVERS[solver]}"
    figure, axes = panel(title, results, height=3.1, nrows=2, ncols=2)
    for ax, names in zip(axes.flat, PLANES, strict=True):
        table = 100 * plane(results, solver, names)
        image = _heatmap(ax, table, accuracy.quantile(0.02), accuracy.max())
        ax.set_ylabel(_SYMBOLS[names[0]], labelpad=1)
        ax.set_xlabel(_SYMBOLS[names[1]], labelpad=1)
    figure.colorbar(image, ax=axes, label="ACC (%)", shrink=0.7, aspect=30, pad=0.02)
    return figure


def spread_table(all_results: list[Results]) -> pd.DataFrame:
    """How many points of accuracy separate the best cell from the worst."""
    rows: dict[str, dict[str, float]] = {}
    for results in all_results:
        row = rows[where(results)] = {}
        for solver, label in SOLVERS.items():
            planes = [plane(results, solver, names).to_numpy() for names in PLANES]
            row[f"λ, β, γ: {label}"] = 100 * np.ptp(planes[:3])
            row[f"C: {label}"] = 100 * np.ptp(planes[3], axis=0).max()
            row[f"h: {label}"] = 100 * np.ptp(planes[3], axis=1).max()
    return pd.DataFrame(rows).T.round(1).rename_axis("Task")


def curves_figure(task: Cohort, curves: Mapping[str, pd.Series]) -> Figure:
    """F(s) for several settings, with each one's lowest point marked."""
    figure, ax = panel(f"The objective along s: {task.tasks[0].name}", task)
    for label, curve in curves.items():
        (line,) = ax.loglog(curve, label=label)
        ax.plot(curve.idxmin(), curve.min(), "o", color=line.get_color(), markersize=4)
    ax.axhline(1, color=MUTED, linewidth=0.8, linestyle=":")
    ax.set(xlabel="Classifier length s", ylabel="F(s) / null model", ylim=(None, 3))
    return _finish(figure, ax)


def histories_figure(task: Cohort, histories: Mapping[str, Array]) -> Figure:
    """How far above the minimum the ALM is at each iteration."""
    figure, ax = panel(f"The ALM's progress: {task.tasks[0].name}", task)
    for label, excess in histories.items():
        (line,) = ax.loglog(np.arange(1, len(excess) + 1), excess, label=label)
        ax.plot(len(excess), excess[-1], "s", color=line.get_color(), markersize=4)
    ax.set(xlabel="Iteration", ylabel="Objective / minimum − 1")
    return _finish(figure, ax)


def gaps_table(gaps: pd.DataFrame) -> pd.DataFrame:
    """``solver_gaps``, in words fit for a page."""
    excess = zip(gaps["least excess"], gaps["most excess"], strict=True)
    columns = {
        "Minimum": gaps["minimum"].map("{:.1f}".format),
        "ALM above it": [f"{least:.1%} to {most:.1%}" for least, most in excess],
        "Classifiers' correlation": gaps["correlation"].map("{:.4f}".format),
        "H's first direction": gaps["first direction"].map("{:.1%}".format),
    }
    return pd.DataFrame(columns).rename_axis("Setting")


def _heatmap(ax: Axes, table: pd.DataFrame, low: float, high: float) -> AxesImage:
    image = ax.imshow(table, SEQUENTIAL, vmin=low, vmax=high, origin="lower", aspect="auto")
    for axis, values in ((ax.xaxis, table.columns), (ax.yaxis, table.index)):
        shown = range(0, len(values), 1 if len(values) <= 6 else 3)
        labels = values if values[0] >= 1 else np.log10(values)
        axis.set_ticks(shown, [f"{labels[k]:.0f}".replace("-", "−") for k in shown], size=7)
    ax.tick_params(length=0, pad=2)
    ax.spines[:].set_visible(False)
    return image


def _finish(figure: Figure, ax: Axes) -> Figure:
    log_ticks(ax.xaxis)
    log_ticks(ax.yaxis)
    ax.legend()
    return figure
