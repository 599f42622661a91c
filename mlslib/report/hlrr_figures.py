"""Figures of hLRR's convergence, its parameters and its denoising."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation import hlrr_experiments as hlrr
from mlslib.evaluation.hlrr_probes import CLIP, TARGET, Trace
from mlslib.evaluation.results import Results
from mlslib.plotting.style import BLUE, FAINT, GREEN, MUTED, SKY, VERMILION, log_ticks, panel

# The optimum is itself only known to about this.
_FLOOR = 1e-5


def convergence_figure(cohort: Cohort, traces: Mapping[str, Trace]) -> Figure:
    """The excess over the optimum against iterations, and against time."""
    figure, axes = panel("Distance from the optimum", cohort, height=2.7, ncols=2, sharey=True)
    lines = zip(traces.items(), (VERMILION, BLUE, GREEN, SKY), ("-", "-", "--", ":"), strict=True)
    for (name, trace), ink, dashes in lines:
        steps, excess = np.arange(1, len(trace.excess) + 1), trace.excess.clip(min=_FLOOR / 10)
        axes[0].loglog(steps, excess, dashes, color=ink, label=name)
        axes[1].loglog(steps * trace.seconds_per_iteration, excess, dashes, color=ink)
    for ax, label in zip(axes, ("Iterations", "CPU seconds"), strict=True):
        ax.axhline(TARGET, color=MUTED, linewidth=0.7, zorder=0)
        ax.set(xlabel=label, ylim=(_FLOOR, 3))
        log_ticks(ax.xaxis)
        log_ticks(ax.yaxis)
    axes[0].set_ylabel("Objective / optimum − 1")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def sweep_figure(results: Results, name: str) -> Figure:
    """Accuracy and AUC along one parameter, over the range that the paper recommends."""
    values = hlrr.sweep_values(name, results.experiment.profile)
    figure, ax = panel(results.task.name, results, height=1.9)
    ax.axvspan(hlrr.RECOMMENDED[0], hlrr.RECOMMENDED[-1], color=FAINT, alpha=0.6, linewidth=0)
    ax.axvline(hlrr.CENTRE[name], color=MUTED, linewidth=0.7, linestyle=":")
    for metric, ink, style in (("AUC", VERMILION, "o-"), ("ACC", BLUE, "s--")):
        effects = [results.interval(hlrr.sweep_name(name, value), metric) for value in values]
        mean, low, high = 100 * np.clip([[e.estimate, e.low, e.high] for e in effects], 0, 1).T
        ax.semilogx(values, mean, style, color=ink, markersize=3.5, label=metric)
        ax.fill_between(values, low, high, color=ink, alpha=0.15, linewidth=0)
    ax.set(xlabel=hlrr.SYMBOLS[name], ylabel="Held out (%)", ylim=(40, 100))
    log_ticks(ax.xaxis)
    ax.legend(loc="lower center", ncols=2, handlelength=1.6, borderaxespad=0)
    return figure


def denoising_figure(cohort: Cohort, table: pd.DataFrame) -> Figure:
    """How well E finds and removes planted errors, beside clipping. Bands span the draws."""
    title = f"Gross errors in {next(iter(cohort.modalities))}"
    figure, axes = panel(title, cohort, height=2.4, ncols=2)
    labels = {"found": "Errors found (share)", "left": "Squared error left (share)"}
    for ax, (measure, label) in zip(axes, labels.items(), strict=True):
        spread = table.groupby("gamma")[measure].agg(["mean", "min", "max"])
        ax.semilogx(spread["mean"], "o-", color=VERMILION, markersize=3.5, label="hLRR")
        ax.fill_between(
            spread.index, spread["min"], spread["max"], color=VERMILION, alpha=0.2, lw=0
        )
        clipped = table[measure][table["gamma"].isna()].mean()
        ax.axhline(clipped, color=BLUE, linestyle="--", label=f"clipping at {CLIP:g} SD")
        ax.set(xlabel="γ", ylabel=label)
        log_ticks(ax.xaxis)
    axes[1].set_ylim(bottom=0)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
