"""One look for every figure. A figure is a row of small panels, which wraps on a phone."""

import re
import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from cycler import cycler
from matplotlib import colors, rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.evidence import Sample, Scores
from mlslib.evaluation.methods import METHODS
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.prose import power_label, provenance
from mlslib.evaluation.results import Results

WIDTH = 3.7  # inches: one column of a journal page
INK, MUTED, FAINT = "#222222", "#666666", "#e4e4e4"
# Okabe and Ito's palette, which survives the common forms of colour blindness.
BLUE, SKY, GREEN, ORANGE = "#0072b2", "#56b4e9", "#009e73", "#e69f00"
VERMILION, PURPLE, GREY = "#d55e00", "#cc79a7", "#707070"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, GREY, INK)
SEQUENTIAL = "viridis"

_FAMILIES = {
    "plain": (GREY, "Features side by side"),
    "imputation": (BLUE, "Fills the gaps first"),
    "fusion": (GREEN, "Merges complete modalities"),
    "incomplete": (PURPLE, "Made for incomplete data"),
    "deep": (ORANGE, "Has several layers"),
}
PROPOSED = {"CMLS": VERMILION, "IMLS": VERMILION, "hLRR": "#8f3500", "Fusion": "#882255"}
# These are drawn as curves side by side, where shades of one hue would merge.
_OWN = PROPOSED | {"Logistic": SKY, "RBF SVM": "#332288", "Forest": "#117733"}
_OWN |= {"Boosting": "#999933", "CatBoost": "#44aa99", "Average": GREY}


def panel(
    title: str,
    source: Scores | Cohort | str,
    profile: Profile | None = None,
    height: float = 2.6,
    width: float = WIDTH,
    **layout: Any,
) -> tuple[Figure, Any]:
    """A figure and its axes, under a title and a line that says where the numbers come from.

    Parameters
    ----------
    title : str
        The heading.
    source : Results, Cohort or str
        What the second line names.
    profile : Profile or None
        Named in that line too, if the source is a cohort.
    height, width : float
        In inches, without the two lines.
    **layout
        Passed to ``Figure.subplots``, such as ``ncols=2``.

    Examples
    --------
    >>> figure, ax = panel("Tau by age", "our clinic, 2026")
    >>> figure.get_label()
    'Tau by age (our clinic, 2026)'
    """
    _apply_style()
    origin = origin_of(source, profile)
    heading, note = textwrap.fill(title, int(12 * width)), textwrap.fill(origin, int(17.5 * width))
    rows = 0.18 * (heading.count("\n") + 1), 0.13 * (note.count("\n") + 1) * bool(note)
    total = height + sum(rows) + 0.08
    figure = Figure(figsize=(width, total))
    figure.set_label(f"{title} ({origin})" if origin else title)
    figure.set_layout_engine("constrained", rect=(0, 0, 1, height / total))
    figure.text(0.015, 1 - 0.05 / total, heading, va="top", weight="bold", size=9.5)
    figure.text(0.015, 1 - (0.06 + rows[0]) / total, note, va="top", size=7, color=MUTED)
    return figure, figure.subplots(**layout)


def origin_of(source: Scores | Cohort | str, profile: Profile | None = None) -> str:
    """Where some numbers come from, in a line."""
    if isinstance(source, Results):
        return provenance(source.cohort, source.experiment.profile)
    if isinstance(source, Sample):
        return source.origin
    return source if isinstance(source, str) else provenance(source, profile)


def marked(name: str) -> str:
    """A method's name, with a double dagger if it is simpler here than in its source."""
    row = METHODS.get(_method(name))
    return f"{name} ‡" if row and row.reduced else name


@cache
def colour(method: str) -> str:
    """A method's colour, which is the same in every figure.

    Parameters
    ----------
    method : str
        A rival has its family's hue, in a shade of its own. Variants such as ``PCA (first)``
        share it, and a method that is not the library's is black.

    Examples
    --------
    >>> colour("IMLS") == colour("IMLS (first)") != colour("Zero")
    True
    """
    name = _method(method)
    if name in _OWN or name not in METHODS:
        return _OWN.get(name, INK)
    family = METHODS[name].family
    relatives = [row.name for row in METHODS.values() if row.family == family]
    shift = np.linspace(-0.3, 0.35, len(relatives) + 2)[1 + relatives.index(name)]
    rgb = np.array(colors.to_rgb(_FAMILIES[family][0]))
    return colors.to_hex(tuple(rgb + shift * (rgb if shift < 0 else 1 - rgb)))


def key_figures(figures: Iterable[Figure]) -> list[Figure]:
    """A key to the hues and the ‡ of the methods in some figures, if they need one."""
    labels: list[str] = []
    for ax in (ax for figure in figures for ax in figure.axes):
        inks = {colors.to_hex(line.get_color()) for line in ax.lines}
        texts = [text.get_text() for text in ax.get_yticklabels()] + ax.get_legend_handles_labels()[
            1
        ]
        labels += [text for text in texts if colour(text) in inks]
    present = {METHODS[name].family for name in map(_method, labels) if name in METHODS}
    entries = {words: ink for family, (ink, words) in _FAMILIES.items() if family in present}
    if "‡" in "".join(labels):
        entries["‡ Simpler than in its source"] = "none"
    if len(entries) < 2:
        return []
    key = Figure(figsize=(WIDTH, 0.15 + 0.16 * -(-len(entries) // 2)))
    key.set_label(f"Key to the colours: {'; '.join(entries)}")
    dots = [Line2D([], [], color=ink, marker="o", linestyle="") for ink in entries.values()]
    key.legend(dots, entries, loc="center left", ncols=2, columnspacing=0.6, handletextpad=0)
    return [key]


def _method(label: str) -> str:
    """The method behind a label such as ``CMLS_s (ALM)``, ``PCA, over first`` or ``Zero 96.9``."""
    return re.split(r" [(‡\d]|,|_s\b", label)[0]


def axes_or_new(ax: Axes | None) -> Axes:
    """These axes, or else pyplot's current ones."""
    if ax is not None:
        return ax
    from matplotlib import pyplot  # it picks a backend, which a figure of our own does not need

    return pyplot.gca()


def label_rows(ax: Axes, names: Iterable[str]) -> None:
    """Name the rows of a horizontal plot, from the top down. Users' text stays text."""
    labels = [shorten(str(name)) for name in names]
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.grid(axis="x")
    ax.set_axisbelow(True)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def shorten(name: str, most: int = 30) -> str:
    """A long name would squeeze a plot away. Its ends say the most."""
    return name if len(name) <= most else f"{name[: most - 11]}…{name[-10:]}"


def log_ticks(*axes: Axis) -> None:
    """Label logarithmic axes. Matplotlib's own labels need mathtext, which is off."""
    for axis in axes:
        axis.set_major_formatter(ticker.FuncFormatter(power_label))
        axis.set_minor_formatter(ticker.NullFormatter())


@cache
def _apply_style() -> None:
    rcParams.update(
        {
            # Users' column names and labels can contain dollar signs.
            "text.parse_math": False,
            "axes.prop_cycle": cycler(color=SERIES),
            "lines.linewidth": 1.2,
            "lines.markersize": 4.8,
            "grid.linewidth": 0.8,
            "font.size": 8,
            "axes.labelsize": 8,
            "axes.titlesize": 8.5,
            "xtick.labelsize": 7.5,
            "ytick.labelsize": 7.5,
            "legend.fontsize": 7.5,
            "legend.frameon": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.7,
            "xtick.major.size": 2.5,
            "ytick.major.size": 2.5,
            "xtick.major.width": 0.7,
            "ytick.major.width": 0.7,
            "grid.color": FAINT,
            "pdf.fonttype": 42,
        }
    )
