"""Drawings of Zhou's method. They show no data."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from mlslib.plotting.style import BLUE, GREEN, GREY, INK, MUTED, ORANGE, VERMILION, panel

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


def framework() -> Figure:
    """Modalities, latent space, classifiers and their mean."""
    figure, ax = canvas("As published", 3.1)
    for x, name, ink, projection in ((24, "MRI", BLUE, "V₁"), (76, "PET", GREEN, "V₂")):
        box(ax, (x, 92), (40, 13), f"{name} regions", ink)
        arrow(ax, (x, 85), (50 + (x - 50) / 3, 71), f"sparse {projection}")
    box(ax, (50, 64), (62, 13), "one latent space H\nh dimensions", VERMILION)
    for x, name in ((17, "w₁, b₁"), (43, "w₂, b₂"), (83, "C-th")):
        arrow(ax, (50 + (x - 50) / 2, 57), (x, 43))
        box(ax, (x, 36), (22, 13), f"SVM\n{name}", ORANGE)
        arrow(ax, (x, 29), (50 + (x - 50) / 3, 15))
    ax.text(63, 36, "…", ha="center", va="center")
    box(ax, (50, 8), (62, 13), "mean score → diagnosis", GREY)
    return figure


def reduced_framework() -> Figure:
    """The same model at its optimum."""
    figure, ax = canvas("At the optimum", 3.1)
    for x, name, ink, k in ((21, "MRI", BLUE, "₁"), (79, "PET", GREEN, "₂")):
        box(ax, (x, 92), (38, 13), f"{name} regions", ink)
        arrow(ax, (x, 85), (x, 64), f"sparse v{k}")
        box(ax, (x, 57), (30, 13), f"one score p{k}", ink)
        arrow(ax, (x, 50), (50 + (x - 50) / 3, 15))
    ax.annotate("", (63, 57), (37, 57), arrowprops={"arrowstyle": "<|-|>", "color": VERMILION})
    ax.text(50, 54, "pushed\nto agree", ha="center", va="top", color=VERMILION, size=8)
    box(ax, (50, 8), (62, 13), "mean score → diagnosis", GREY)
    return figure


def who_is_used(keeps_incomplete: bool) -> Figure:
    """Which subjects reach the latent space under CMLS, or under IMLS."""
    title = "IMLS uses what each subject has" if keeps_incomplete else "CMLS needs both modalities"
    figure, ax = canvas(title, 1.7)
    subjects = ((True, True), (True, True), (True, False), (False, True))
    for y, has in zip((87, 62, 37, 12), subjects, strict=True):
        for x, name, ink, present in zip((11, 34), ("MRI", "PET"), (BLUE, GREEN), has, strict=True):
            box(ax, (x, y), (20, 19), name if present else "missing", ink, absent=not present)
        if keeps_incomplete or all(has):
            arrow(ax, (46, y), (62, y))
            used = " and ".join(name for name, on in zip(("V₁", "V₂"), has, strict=True) if on)
            box(ax, (81, y), (36, 19), f"h from {used}", VERMILION)
        else:
            box(ax, (81, y), (36, 19), "left out", GREY, absent=True)
    return figure
