"""Plots of cohorts and results. Each ``plot_`` function draws on ``ax`` and returns it.

They need Matplotlib, and ``plot_brain`` also nilearn. The ``book`` extra installs both.
"""

from mlslib.plotting.cohorts import plot_availability, plot_features
from mlslib.plotting.comparison import (
    comparison_figure,
    differences_figure,
    plot_comparison,
    plot_differences,
    plot_intervals,
    plot_ranks,
)
from mlslib.plotting.curves import plot_heatmap, plot_roc, plot_sweep
from mlslib.plotting.map import plot_map
from mlslib.plotting.regions import plot_brain
from mlslib.plotting.style import colour, panel

__all__ = [
    "colour",
    "comparison_figure",
    "differences_figure",
    "panel",
    "plot_availability",
    "plot_brain",
    "plot_comparison",
    "plot_differences",
    "plot_features",
    "plot_heatmap",
    "plot_intervals",
    "plot_map",
    "plot_ranks",
    "plot_roc",
    "plot_sweep",
]
