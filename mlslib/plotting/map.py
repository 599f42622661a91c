"""A map of which method leads in which setting."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mlslib.evaluation.claims import CEILING, Comparison, directions
from mlslib.evaluation.evidence import Sample
from mlslib.evaluation.methods import METHODS
from mlslib.plotting.style import INK, MUTED, axes_or_new, marked, panel, shorten

# One hue, so that lightness alone carries the order. The steps lie between the printed integers.
_SHADES = ListedColormap(["#5fb0e0", "#9acdec", "#c6e3f5", "#e8f3fa", "#ffffff"])
_STEPS = BoundaryNorm([0, 0.5, 1.5, 2.5, 4.5, 100], _SHADES.N)


def by_world(rows: pd.DataFrame) -> dict[str, Sample]:
    """Each world's draws, from rows with a ``world``, a ``draw``, a ``method`` and metrics."""
    worlds = rows.groupby("world", sort=False)
    return {str(name): Sample.of(own, "draw", str(name), "simulated data") for name, own in worlds}


def standings(sample: Sample, metric: str = "AUC") -> pd.DataFrame:
    """The methods from best to worst, without the ceiling. One that ever failed comes last, as NaN.

    The columns are the ``mean``, how far it is ``behind`` the leader's, the ``margin`` of that gap
    (half of its paired 95% interval), and whether the method is ``level`` with the leader: not
    clearly behind it by the rule of the verdicts, which allows for the number of methods.
    """
    means = sample.means()[metric].drop(CEILING, errors="ignore").sort_values(ascending=False)
    gaps = [sample.difference(means.index[0], name, metric) for name in means.index]
    signs = directions([Comparison("", metric, gap) for gap in gaps[1:]])
    return means.to_frame("mean").assign(
        behind=[gap.estimate for gap in gaps],
        margin=[gap.high - gap.estimate for gap in gaps],
        level=means.notna() & (np.r_[0, signs] == 0),
    )


def plot_map(samples: Mapping[str, Sample], metric: str = "AUC", ax: Axes | None = None) -> Axes:
    """Methods × settings: the points by which each method trails that setting's leader.

    A frame marks those that are level with it (see ``standings``). Above are the ceiling, if the
    samples have one, and the leader's score. Below is the median margin of the next five methods.

    Parameters
    ----------
    samples : dict
        For each setting's name, the methods' scores on independent draws.
    metric : str
        The one to compare, such as ``AUC``.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlslib.evaluation.evidence import Sample
    >>> auc = pd.DataFrame({"IMLS": [0.82, 0.85, 0.79], "Zero": [0.80, 0.82, 0.78]})
    >>> ax = plot_map({"My world": Sample("", "", {"AUC": auc})})
    """
    ax = axes_or_new(ax)
    tables = pd.concat({name: standings(own, metric) for name, own in samples.items()}, axis=1)
    behind, level = (tables.xs(name, axis=1, level=1) for name in ("behind", "level"))
    behind = 100 * behind.loc[behind.mean(axis=1).sort_values().index]
    ax.pcolormesh(behind, cmap=_SHADES, norm=_STEPS, edgecolors="white", linewidth=1)
    for (row, column), gap in np.ndenumerate(behind):
        text = "×" if np.isnan(gap) else f"{gap:.0f}"
        ax.text(column + 0.5, row + 0.55, text, ha="center", va="center", size=7, color=INK)
    for row, column in np.argwhere(level.loc[behind.index].eq(True)):
        ax.add_patch(Rectangle((column + 0.09, row + 0.11), 0.82, 0.78, fill=False, ec=INK, lw=0.6))
    for column, (name, own) in enumerate(samples.items()):
        ranked = 100 * tables[name].sort_values("behind").astype(float)
        ends = {-1.7: 100 * own.means()[metric].get(CEILING, np.nan), -0.7: ranked["mean"].max()}
        texts = {row: f"{value:.0f}" for row, value in ends.items()}
        texts[len(behind) + 0.8] = f"{ranked['margin'].iloc[1:6].median():.1f}"
        for row, text in texts.items():
            shown = text.replace("nan", "–")
            ax.text(column + 0.5, row, shown, ha="center", va="center", size=6.5, color=MUTED)
    _label(ax, list(behind.index), list(samples), metric)
    return ax


def map_figure(rows: pd.DataFrame, stored: bool = True) -> Figure:
    """The titled map of the simulated worlds, from the rows that ``by_world`` takes."""
    origin = f"{rows['draw'].nunique()} draws of each world{' · stored results' * stored}"
    note = (
        f"Simulated data · {origin}. Find the column most like your data. Numbers are AUC points "
        "behind its leader; a frame means not clearly behind. ‡ Simpler than in its source."
    )
    height = 1.7 + 0.145 * rows["method"].nunique()
    figure, ax = panel("When each method wins", note, height=height)
    plot_map(by_world(rows), ax=ax)
    return figure


def _label(ax: Axes, methods: list[str], settings: list[str], metric: str) -> None:
    rows = [-1.7, -0.7, *np.arange(len(methods)) + 0.5, len(methods) + 0.8]
    names = [CEILING, f"Best {metric}", *(marked(shorten(name)) for name in methods), "95%: ±"]
    for label, name in zip(ax.set_yticks(rows, names, parse_math=False), names, strict=True):
        is_proposed = name in METHODS and METHODS[name].family == "proposed"
        label.label1.set(weight="bold" if is_proposed else "normal")
    ax.xaxis.tick_top()
    columns = np.arange(len(settings)) + 0.5
    slant: dict = {"rotation": 65, "ha": "left", "va": "center", "rotation_mode": "anchor"}
    ax.set_xticks(columns, [shorten(name) for name in settings], parse_math=False, **slant)
    ax.set_ylim(len(methods) + 1.3, -2.3)
    ax.tick_params(length=0, pad=2)
    ax.spines[:].set_visible(False)
