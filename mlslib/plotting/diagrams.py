"""Boxes and arrows, for drawing how a method works."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from mlslib.plotting.style import INK, MUTED, panel

Point = tuple[float, float]


def canvas(title: str, height: float) -> tuple[Figure, Axes]:
    """A blank panel, 100 units wide and 100 high."""
    figure, ax = panel(title, "", height=height)
    ax.set(xlim=(0, 100), ylim=(0, 100))
    ax.set_axis_off()
    return figure, ax


def box(ax: Axes, centre: Point, size: Point, text: str, ink: str, absent: bool = False) -> None:
    """A tinted, labelled box; a dashed outline if what it stands for is absent."""
    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    fill, line = ((ink, 0.0), "--") if absent else ((ink, 0.16), "-")
    shape = "round,pad=0,rounding_size=1.2"
    ax.add_patch(FancyBboxPatch(corner, *size, shape, fc=fill, ec=ink, ls=line, lw=0.9))
    ax.text(*centre, text, ha="center", va="center", color=MUTED if absent else INK, size=8)


def arrow(ax: Axes, start: Point, end: Point, label: str = "") -> None:
    """An arrow, with a label beside its middle."""
    style = {"arrowstyle": "-|>", "color": MUTED, "lw": 0.9, "shrinkA": 1, "shrinkB": 1}
    ax.annotate("", end, start, arrowprops=style)
    side = 1 if start[0] >= end[0] else -1
    middle = (start[0] + end[0]) / 2 + 4 * side, (start[1] + end[1]) / 2 - 1
    ax.text(*middle, label, ha="left" if side > 0 else "right", va="center", size=8)
