"""One look for every figure. A figure is a row of small panels, which wraps on a phone."""

import textwrap
from functools import cache
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib import colors, rcParams, ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.benchmark import ORDINARY
from mlslib.evaluation.methods import METHODS
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.prose import provenance
from mlslib.evaluation.results import Results

WIDTH = 3.7  # inches: one column of a journal page
INK, MUTED, FAINT = "#222222", "#666666", "#e4e4e4"
# Okabe and Ito's palette, which survives the common forms of colour blindness.
BLUE, SKY, GREEN, ORANGE = "#0072b2", "#56b4e9", "#009e73", "#e69f00"
VERMILION, PURPLE, GREY = "#d55e00", "#cc79a7", "#707070"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, GREY, INK)
SEQUENTIAL = "viridis"

_FAMILIES = {
    "proposed": VERMILION,
    "plain": GREY,
    "imputation": BLUE,
    "fusion": GREEN,
    "incomplete": PURPLE,
    "deep": ORANGE,
}
_OTHERS = dict(zip(ORDINARY, (BLUE, SKY, GREEN, ORANGE), strict=True))
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def panel(
    title: str,
    source: Results | Cohort | str,
    profile: Profile | None = None,
    height: float = 2.6,
    width: float = WIDTH,
    **layout: Any,
) -> tuple[Figure, Any]:
    """A figure and its axes, under a title and a line that says where the numbers come from.

    ``layout`` goes to ``Figure.subplots``.
    """
    _apply_style()
    if isinstance(source, Results):
        profile, source = source.experiment.profile, source.cohort
    origin = source if isinstance(source, str) else provenance(source, profile)
    heading, note = textwrap.fill(title, int(12 * width)), textwrap.fill(origin, int(17.5 * width))
    rows = 0.18 * (heading.count("\n") + 1), 0.13 * (note.count("\n") + 1) * bool(note)
    total = height + sum(rows) + 0.08
    figure = Figure(figsize=(width, total))
    figure.set_layout_engine("constrained", rect=(0, 0, 1, height / total))
    figure.text(0.015, 1 - 0.05 / total, heading, va="top", weight="bold", size=9.5)
    figure.text(0.015, 1 - (0.06 + rows[0]) / total, note, va="top", size=7, color=MUTED)
    return figure, figure.subplots(**layout)


@cache
def colour(method: str) -> str:
    """A method's colour: its family's hue, in a shade of its own. Variants share it."""
    name = method.split(" (")[0].removesuffix("_s")
    family = next((row.family for row in METHODS if row.name == name), None)
    if family is None or family == "proposed":
        return _FAMILIES[family] if family else _OTHERS.get(name, INK)
    relatives = list(dict.fromkeys(row.name for row in METHODS if row.family == family))
    shift = np.linspace(-0.3, 0.35, len(relatives) + 2)[1 + relatives.index(name)]
    rgb = np.array(colors.to_rgb(_FAMILIES[family]))
    return colors.to_hex(tuple(rgb + shift * (rgb if shift < 0 else 1 - rgb)))


def power_label(value: float, _: object = None) -> str:
    """0.1, 1 and 10 as they are, and more distant powers of ten as 10⁻³."""
    exponent = np.log10(value) if value > 0 else 0.5
    if abs(exponent) < 1.5 or not np.isclose(exponent, round(exponent)):
        return f"{value:g}"
    return "10" + str(round(exponent)).translate(_SUPERSCRIPTS)


def log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis. Matplotlib's own labels need mathtext, which is off."""
    axis.set_major_formatter(ticker.FuncFormatter(power_label))
    axis.set_minor_formatter(ticker.NullFormatter())


@cache
def _apply_style() -> None:
    sns.set_theme("paper", "ticks", palette=list(SERIES), font="DejaVu Sans")
    rcParams.update(
        {
            # Users' column names and labels can contain dollar signs.
            "text.parse_math": False,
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
