"""Pictures of hLRR's parts. They show single subjects, so they always use simulated data."""

from functools import cached_property

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull

from mlslib._common import Array
from mlslib.cohort.simulator import simulate
from mlslib.evaluation.hlrr_probes import one_group
from mlslib.evaluation.prose import percent
from mlslib.grouping import exact_groups, overlapping_groups
from mlslib.models.hlrr.estimator import HLRR
from mlslib.plotting.diagrams import arrow, box, canvas
from mlslib.plotting.style import BLUE, GREEN, GREY, INK, ORANGE, SERIES, VERMILION, panel

# A cell's error counts when it exceeds this many standard deviations.
_NOTICEABLE = 0.1


def framework() -> Figure:
    """Groups, representations, SVMs and the vote."""
    figure, ax = canvas("Three steps", 3.1)
    box(ax, (50, 94), (92, 10), "subjects with some of MRI, PET and CSF", GREY)
    for x, name in ((15, "all three"), (45, "MRI + PET"), (85, "CSF")):
        arrow(ax, (x, 89), (x, 81))
        box(ax, (x, 75), (27, 11), name, BLUE)
        arrow(ax, (x, 69), (x, 61))
        box(ax, (x, 52), (27, 17), "hypergraph L\nX = XZ + E", VERMILION)
        arrow(ax, (x, 43), (x, 35))
        box(ax, (x, 29), (27, 11), "SVM on Z", ORANGE)
        arrow(ax, (x, 23), (50 + (x - 50) / 2, 13))
    for y in (75, 52, 29):
        ax.text(65, y, "…", ha="center", va="center")
    box(ax, (50, 7), (62, 11), "majority vote → diagnosis", GREEN)
    return figure


def groups_figure() -> Figure:
    """One bar for each group, over the subjects sorted by what they have."""
    cohort = simulate()
    observed, names = cohort.availability.to_numpy(), [m.upper() for m in cohort.modalities]
    figure, ax = panel("The groups overlap", cohort, height=2.9)
    patterns, groups = exact_groups(observed), overlapping_groups(observed)
    sizes = np.array([len(pattern.members) for pattern in patterns])
    for row, group in enumerate(groups):
        inside = [set(group.modalities) <= set(pattern.modalities) for pattern in patterns]
        starts = (np.cumsum(sizes) - sizes)[inside]
        ax.barh(row, sizes[inside], 0.7, starts, color=BLUE, edgecolor="white", linewidth=0.8)
    labels = [f"{' + '.join(names[m] for m in g.modalities)} ({len(g.members)})" for g in groups]
    ax.set_yticks(range(len(groups)), labels)
    ax.set(xlabel="Subjects, sorted by what they have", xlim=(0, len(cohort)))
    ax.invert_yaxis()
    return figure


def hypergraph_figures(n_subjects: int = 30) -> list[Figure]:
    """A few hyperedges in a plane of two CSF markers, and the whole incidence matrix."""
    markers = np.log(simulate().X[["csf_abeta42", "csf_tau"]].dropna().to_numpy()[:n_subjects])
    points = (markers - markers.mean(axis=0)) / markers.std(axis=0)
    angle = np.arctan2(*points.T)
    points = points[np.argsort(angle)]
    incidence = one_group(points).dictionary(HLRR().recipe()).incidence
    source = f"simulated data · n = {n_subjects}"
    plane, ax = panel("Five hyperedges", source)
    matrix, grid = panel("The incidence matrix H", source)
    grid.imshow(incidence, cmap="Greys", vmax=1.6)
    ax.scatter(*points.T, s=9, color=INK, zorder=3)
    for edge, ink in zip(range(0, n_subjects, n_subjects // 5), SERIES, strict=False):
        outline = _outline(points[incidence[:, edge]])
        ax.add_patch(Polygon(outline, facecolor=(ink, 0.2), edgecolor=ink, linewidth=0.9))
        ax.scatter(*points[edge], s=45, color=ink, edgecolor=INK, linewidth=0.6, zorder=4)
        members = np.flatnonzero(incidence[:, edge])
        grid.scatter(np.full(len(members), edge), members, s=16, marker="s", color=ink)
    ax.set(xlabel="Amyloid (standardised)", ylabel="Tau (standardised)")
    grid.set(xlabel="Hyperedge", ylabel="Subject")
    return [plane, matrix]


def _outline(points: Array, margin: float = 0.13) -> Array:
    turn = np.linspace(0, 2 * np.pi, 24)
    padded = (points[:, None] + margin * np.column_stack([np.cos(turn), np.sin(turn)])).reshape(
        -1, 2
    )
    return padded[ConvexHull(padded).vertices]


class Decomposition:
    """Z and E at the default penalties, for the MRI of some controls and as many patients."""

    def __init__(self, per_class: int = 100) -> None:
        cohort, self.per_class = simulate(), per_class
        rows = np.concatenate([np.flatnonzero(cohort.y == y)[:per_class] for y in ("NC", "AD")])
        values = cohort.X[cohort.modalities["mri"]].to_numpy()[rows]
        learner = one_group((values - values.mean(axis=0)) / values.std(axis=0))
        solution = learner.solve(HLRR(tol=1e-3).recipe())
        self.Z, self.E = solution.Z, learner.scaling.length * solution.E

    @cached_property
    def others(self) -> Array:
        """Z without each subject's weight on themselves."""
        return self.Z - np.diag(self.Z.diagonal())

    def figures(self) -> list[Figure]:
        """Both matrices, with the classes apart."""
        top = np.quantile(self.others, 0.995)
        return [
            self._matrix("The representation Z", self.Z, "Represented by", "Blues", 0, top),
            self._matrix("The error E, in standard deviations", self.E, "Region", "RdBu_r", -2, 2),
        ]

    def summary(self) -> str:
        """What the pictures show, in numbers."""
        n, values = self.per_class, np.linalg.svd(self.Z, compute_uv=False)
        within = (self.others[:n, :n].sum() + self.others[n:, n:].sum()) / self.others.sum()
        rank = np.searchsorted(np.cumsum(values), 0.9 * values.sum()) + 1
        return (
            f"Here {percent((self.Z > 0).mean(), 0)} of Z is above zero, and {rank} of its {2 * n} "
            f"singular values make up 90% of its nuclear norm. Of the weight that subjects give to "
            f"others, {percent(within, 0)} stays within their diagnosis, where chance would give "
            f"half. In E, {percent((np.abs(self.E) > _NOTICEABLE).mean(), 0)} of the cells exceed "
            f"{_NOTICEABLE} standard deviations."
        )

    def _matrix(self, title: str, values: Array, rows: str, cmap: str, *limits: float) -> Figure:
        n = self.per_class
        figure, ax = panel(title, f"simulated data · MRI · n = {2 * n}", height=2.9)
        image = ax.imshow(values, cmap, aspect="auto", interpolation="nearest", clim=limits)
        figure.colorbar(image, extend="both" if limits[0] else "max", shrink=0.8)
        ax.axvline(n - 0.5, color=INK, linewidth=0.6)
        ax.set_xticks([n / 2, 1.5 * n], ["NC", "AD"])
        ax.set(xlabel="Subject", ylabel=rows)
        if values is self.Z:
            ax.axhline(n - 0.5, color=INK, linewidth=0.6)
            ax.set_yticks([n / 2, 1.5 * n], ["NC", "AD"])
        return figure
