"""Aggregate descriptions of a cohort."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.prose import join, percent
from mlslib.grouping import exact_groups, overlapping_groups
from mlslib.plotting.style import FAINT, MUTED, SERIES, panel

# A mean over fewer subjects than this says too much about each of them.
SMALLEST_CELL = 5
_MOST_LEVELS = 6
_MOST_PATTERNS = 8


def summary(cohort: Cohort) -> str:
    """One sentence on size and completeness."""
    blocks = join(f"{name} ({len(columns)})" for name, columns in cohort.modalities.items())
    complete = percent(cohort.availability.all(axis=1).mean(), 0)
    return (
        f"The {cohort.name} cohort has {len(cohort)} subjects, with features from {blocks}; "
        f"{complete} of them have every modality."
    )


def credit(cohort: Cohort) -> str:
    """Whose data these are and on what terms, if the cohort says."""
    terms = f" Licence: {cohort.licence}." if cohort.licence else ""
    return f"{cohort.name}: {cohort.credit.rstrip('.')}.{terms}" if cohort.credit else terms.strip()


def demographics(cohort: Cohort) -> pd.DataFrame:
    """Zhou's Table 1: the classes of that paper's tasks, described."""
    sides = [side for task in cohort.tasks_of("zhou") for side in (task.negative, task.positive)]
    rows = {}
    for label in dict.fromkeys(label for side in sides for label in side):
        people = cohort.subjects[cohort.is_labelled([label])]
        cells = {
            name: _describe(people[name], cohort.subjects[name]) for name in cohort.demographics
        }
        rows[label] = {"Subjects": len(people), **cells}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Class")


def modality_counts(cohort: Cohort) -> pd.DataFrame:
    """Dong's Table 1: each modality's features, and its subjects in each class."""
    counts = cohort.availability.groupby(cohort.y).sum().T
    widths = pd.Series({name: len(block) for name, block in cohort.modalities.items()})
    table = pd.concat([widths.rename("Features"), counts, counts.sum(axis=1).rename("All")], axis=1)
    return table.rename_axis("Modality")


def group_counts(cohort: Cohort) -> pd.DataFrame:
    """For each set of modalities, who has exactly it and who has at least it."""
    observed, names = cohort.availability.to_numpy(), np.array(list(cohort.modalities))
    exact = {group.modalities: len(group.members) for group in exact_groups(observed)}
    rows = {
        " + ".join(names[list(group.modalities)]): (
            exact.get(group.modalities, 0),
            len(group.members),
        )
        for group in overlapping_groups(observed)
    }
    table = pd.DataFrame.from_dict(
        rows, orient="index", columns=["Exactly these", "At least these"]
    )
    return table.rename_axis("Modalities")


def availability_figure(cohort: Cohort) -> Figure:
    """One band for each modality, filled where subjects have it; subjects sorted by pattern."""
    groups = exact_groups(cohort.availability.to_numpy())
    height = 0.6 + 0.3 * len(cohort.modalities)
    figure, ax = panel("Who has which modality", cohort, height=height)
    edges = np.cumsum([0] + [len(group.members) for group in groups])
    for m in range(len(cohort.modalities)):
        fills = [SERIES[m % len(SERIES)] if m in g.modalities else FAINT for g in groups]
        ax.barh(m, np.diff(edges), 0.8, edges[:-1], color=fills, edgecolor="white", linewidth=0.8)
    for start, group in zip(edges, groups, strict=False):
        if len(group.members) > len(cohort) / (2 * _MOST_PATTERNS):
            size = len(group.members)
            ax.text(start + size / 2, -0.5, size, ha="center", va="bottom", color=MUTED, size=7.5)
    ax.set_yticks(range(len(cohort.modalities)), list(cohort.modalities))
    ax.set(ylim=(len(cohort.modalities) - 0.5, -1), xlim=(0, len(cohort)))
    ax.set_xlabel("Subjects (grey: missing)")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return figure


def effects_figure(cohort: Cohort, n_features: int = 12) -> Figure:
    """The features that differ most in the first task: Cohen's d and its 95% interval."""
    task = cohort.tasks[0]
    a, b = (cohort.X[cohort.is_labelled(side)] for side in (task.positive, task.negative))
    d = (a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2)
    d = d[np.isfinite(d) & (np.minimum(a.count(), b.count()) >= SMALLEST_CELL)]
    top = d[d.abs().nlargest(n_features).index]
    error = np.sqrt(1 / a.count() + 1 / b.count() + d**2 / (2 * (a.count() + b.count())))[top.index]
    figure, ax = panel(f"Largest differences, {task.name}", cohort, height=2.6)
    for m, (name, columns) in enumerate(cohort.modalities.items()):
        if (rows := np.flatnonzero(top.index.isin(columns))).size:
            style = {"fmt": "o", "ms": 4, "color": SERIES[m % len(SERIES)], "label": name}
            ax.errorbar(top.iloc[rows], rows, xerr=1.96 * error.iloc[rows], **style)
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.set_yticks(range(len(top)), [shorten(name, cohort) for name in top.index])
    ax.set_xlabel("Cohen's d")
    ax.invert_yaxis()
    if len(top):
        figure.legend(loc="outside lower center", ncols=3, handletextpad=0.3)
    return figure


def shorten(name: str, cohort: Cohort | None = None, most: int = 24) -> str:
    """A feature name that fits beside a plot: its region if it has one, or else both its ends."""
    if len(name) > most and cohort and name in cohort.regions:
        name = f"{name.split('_')[0]}_{cohort.regions[name]}"
    return name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}"


def _describe(values: pd.Series, everyone: pd.Series) -> str:
    if values.count() < SMALLEST_CELL:
        return "too few"
    levels = sorted(everyone.dropna().unique(), key=str)
    if pd.api.types.is_numeric_dtype(values) and len(levels) > 2:
        return f"{values.mean():.1f} ± {values.std():.1f}"
    if len(levels) > _MOST_LEVELS:
        return f"{values.nunique()} categories"
    return ", ".join(f"{(values == level).sum()} {level}" for level in levels)
