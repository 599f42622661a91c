"""Who has which modality, and a number for each of a cohort's features."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.disclosure import count_text
from mlslib.grouping import exact_groups
from mlslib.plotting.style import BLUE, FAINT, GREEN, MUTED, ORANGE, SERIES, axes_or_new, label_rows

# A pattern with less than this share of the subjects has no room for its count.
_NARROWEST = 1 / 16
_USUAL = {"mri": BLUE, "pet": ORANGE, "csf": GREEN}


def modality_colour(cohort: Cohort, modality: str) -> str:
    """MRI, PET and CSF keep their colours in every cohort. Other modalities take those left."""
    own = [name for name in cohort.modalities if name not in _USUAL]
    spare = [ink for ink in SERIES if ink not in _USUAL.values()]
    return _USUAL.get(modality) or spare[own.index(modality) % len(spare)]


def plot_availability(cohort: Cohort, ax: Axes | None = None) -> Axes:
    """One band for each modality, filled where subjects have it; subjects sorted by pattern.

    Parameters
    ----------
    cohort : Cohort
        Its subjects are counted above the bands, wherever a count may be shown.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> ax = plot_availability(load_cohort("simulated"))
    """
    ax = axes_or_new(ax)
    groups = exact_groups(cohort.availability.to_numpy())
    sizes = np.array([len(group.members) for group in groups])
    starts = np.cumsum(sizes) - sizes
    for m, name in enumerate(cohort.modalities):
        fills = [modality_colour(cohort, name) if m in g.modalities else FAINT for g in groups]
        ax.barh(m, sizes, 0.8, starts, color=fills, edgecolor="white", linewidth=0.8)
    for start, size, text in zip(starts, sizes, count_text(sizes), strict=True):
        if size > _NARROWEST * len(cohort) and text.isdigit():
            ax.text(start + size / 2, -0.5, size, ha="center", va="bottom", color=MUTED, size=7.5)
    label_rows(ax, cohort.modalities)
    ax.grid(False)
    ax.set(ylim=(len(cohort.modalities) - 0.5, -1), xlim=(0, len(cohort)))
    ax.set_xlabel("Subjects (grey: missing)")
    return ax


def plot_features(
    values: pd.Series, cohort: Cohort, errors: pd.Series | None = None, ax: Axes | None = None
) -> Axes:
    """A bar for each feature, in its modality's colour. A star marks a simulation's planted ones.

    Parameters
    ----------
    values : Series
        The bars' lengths, indexed by feature.
    errors : Series or None
        The half-widths of their intervals.
    cohort : Cohort
        Says which modality each feature belongs to.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> ax = plot_features(cohort.X.std().nlargest(5), cohort)
    """
    ax = axes_or_new(ax)
    for name, columns in cohort.modalities.items():
        if (rows := np.flatnonzero(values.index.isin(columns))).size:
            spread = None if errors is None else errors[values.index[rows]]
            ink = modality_colour(cohort, name)
            ax.barh(
                rows,
                values.iloc[rows],
                0.7,
                xerr=spread,
                label=name,
                color=ink,
                error_kw={"lw": 0.8},
            )
    ax.axvline(0, color=MUTED, linewidth=0.8)
    label_rows(ax, [_label(feature, cohort) for feature in values.index])
    if values.empty:
        ax.text(0.5, 0.5, "none", transform=ax.transAxes, ha="center", color=MUTED)
    return ax


def _label(feature: str, cohort: Cohort) -> str:
    is_long = len(feature) > 24 and feature in cohort.regions
    name = f"{feature.split('_')[0]}_{cohort.regions[feature]}" if is_long else feature
    return name + " ★" * (feature in cohort.planted)
