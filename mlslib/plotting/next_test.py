"""What testing some people gains, and whether the stated chances come true."""

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import beta

from mlslib.audit.next_test import NextTest
from mlslib.plotting.style import BLUE, GREY, MUTED, VERMILION, axes_or_new

_LINES = (VERMILION, "-", 1.8), (BLUE, "--", 1.2), (GREY, ":", 1.2)


def plot_next_test(result: NextTest, ax: Axes | None = None) -> Axes:
    """Balanced accuracy against the share tested, or against the mean cost if tests have costs."""
    ax, priced = axes_or_new(ax), not np.allclose(result.cost.T, result.cost.index)
    for (name, curve), (ink, dashes, width) in zip(result.curve.items(), _LINES, strict=True):
        x = result.cost[name] if priced else 100 * curve.index
        ax.plot(x, 100 * curve, dashes, color=ink, linewidth=width, label=name)
    # The bar keeps a gain that is only noise from filling the panel.
    base, (_, low, high) = 100 * result.effects.iloc[0, 0], 100 * result.effects.iloc[1]
    ax.plot([max(x)] * 2, [base + low, base + high], "_-", color=MUTED, linewidth=0.8)
    ax.set_xlabel("Mean cost of tests for each person" if priced else "People tested (%)")
    ax.set_ylabel("Balanced accuracy (%)")
    ax.legend(title="Tested first", title_fontsize=7.5, alignment="left")
    return ax


def plot_chances(result: NextTest, ax: Axes | None = None) -> Axes:
    """How often the decision changed against its stated chance, with Jeffreys 95% intervals."""
    ax, (n, stated, changed) = axes_or_new(ax), result.calibration.to_numpy(dtype=float).T
    low, high = beta.interval(0.95, n * changed + 0.5, n * (1 - changed) + 0.5)
    ax.axline((0, 0), slope=1, color=GREY, linestyle=":")
    ax.vlines(100 * stated, 100 * low, 100 * high, color=VERMILION, linewidth=0.8)
    ax.plot(100 * stated, 100 * changed, "o", color=VERMILION, clip_on=False)
    top = 100 * np.max([*high, *stated, 0.5]) + 3
    ax.set(xlabel="Stated chance (%)", ylabel="Decision changed (%)", xlim=(0, top), ylim=(0, top))
    return ax
