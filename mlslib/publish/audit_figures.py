"""Figures of study findings, and how a chapter shows them. All are drawn from the records."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mlslib.audit.experiments import ADJUSTED, UNADJUSTED
from mlslib.audit.measures import ACC_GAIN, AUC_GAIN, EVERYONE, STABLE
from mlslib.audit.run import STORED, Analysis, planned, stored_findings, study_findings
from mlslib.audit.tables import Findings, cells
from mlslib.plotting.style import BLUE, FAINT, INK, MUTED, ORANGE, panel
from mlslib.publish.chapter import Chapter
from mlslib.readers.load import BUILT_IN

_MOST_CURVES = 6
_LABEL_WIDTH = 26


def plan(chapter: Chapter, *analyses: Analysis) -> None:
    """Declare the experiments of some analyses."""
    for analysis in analyses:
        found = [e for c in chapter.cohorts for e in planned(analysis, c, chapter.profile)[0]]
        chapter.plan(f"study.{analysis.design.__name__}", found)


def own(chapter: Chapter, analysis: Analysis) -> list[Findings]:
    """An analysis of each of the chapter's cohorts."""
    return [
        study_findings(cohort, chapter.profile, chapter.store, analyses=[analysis])
        for cohort in chapter.cohorts
    ]


def stored(chapter: Chapter, analysis: Analysis) -> list[Findings]:
    """The stored results of an analysis, except for cohorts that the chapter runs itself.

    A book on a user's cohort gets none: a warning about other data could pass for one about theirs.
    """
    running = {cohort.name for cohort in chapter.cohorts}
    if not running <= set(BUILT_IN):
        return []
    names = [name for name, kept in STORED.items() if analysis in kept and name not in running]
    return [stored_findings(name, analysis) for name in names]


def headline(chapter: Chapter, findings: Sequence[Findings]) -> None:
    """Open a chapter with its warnings, its conclusions, and what was left out."""
    chapter.warn(*(warning for found in findings for warning in found.warnings))
    chapter.answer(*(sentence for found in findings for sentence in found.conclusions))
    # Reasons come from each analysis in turn; a cohort's read better as one paragraph.
    paragraphs: dict[str, str] = {}
    for note in dict.fromkeys(note for found in findings for note in found.notes):
        prefixes = (f"Left out for {cohort.name}." for cohort in chapter.cohorts)
        start = next((prefix for prefix in prefixes if note.startswith(prefix)), note)
        paragraphs[start] = paragraphs.get(
            start, start.replace("Left out", "Parts are left out", 1)
        ) + note.removeprefix(start)
    chapter.note(*paragraphs.values())


def details(chapter: Chapter, findings: Sequence[Findings], folded: Iterable[str] = ()) -> None:
    """Show the tables, some behind their captions."""
    for found in findings:
        for table in found.tables:
            name = found.records["cohort"].iloc[0]
            label = "-".join(["study", table.label, *re.findall(r"\w+", name)])[:100]
            caption = f"{table.title}: {name}. {table.caption}"
            chapter.table(label, table.frame, caption, folded=table.label in folded)


def guesses(findings: Sequence[Findings], table: str, title: str) -> Iterator[Figure]:
    """The AUC of a guess from the pattern or the site, against chance."""
    for found in findings:
        if len(records := _of(found, table).query("measure == 'AUC'")):
            yield _forest(records, title, {"AUC": "AUC (%)"}, 50)


def patterns(findings: Sequence[Findings]) -> Iterator[Figure]:
    """AUC and accuracy within each pattern."""
    for task, records in _by_task(findings, "patterns"):
        yield _forest(records, task, {"AUC": "AUC (%)", "ACC": "Accuracy (%)"})


def gains(findings: Sequence[Findings]) -> Iterator[Figure]:
    """What each modality adds, for each task."""
    for task, records in _by_task(findings, "gains"):
        yield _forest(records, task, {AUC_GAIN: "Gain in AUC (points)"}, 0)


def changes(findings: Sequence[Findings], table: str, title: str) -> Iterator[Figure]:
    """Paired differences, with one row for each task."""
    for found in findings:
        if len(records := _of(found, table)):
            yield _forest(records, title, {AUC_GAIN: "AUC (points)", ACC_GAIN: "ACC (points)"}, 0)


def held_out_sites(findings: Sequence[Findings]) -> Iterator[Figure]:
    """The AUC at each held-out site, and the mean."""
    measures = {f"{name} AUC": f"AUC (%)\n{name.lower()}" for name in (UNADJUSTED, ADJUSTED)}
    for task, records in _by_task(findings, "site-summary", "sites"):
        yield _forest(records, task, measures, 50)


def reliability(findings: Sequence[Findings]) -> Iterator[Figure]:
    """Observed against predicted shares, for the commonest patterns."""
    for task, records in _by_task(findings, "reliability"):
        names = list(dict.fromkeys(records["row"]))
        # Everyone's curve comes first, and is drawn only where it fills the grid.
        names = names[len(names) > 1 and len(names) % 2 :][:_MOST_CURVES]
        shape = {"nrows": (len(names) + 1) // 2, "ncols": min(len(names), 2), "squeeze": False}
        height = 0.4 + 1.5 * ((len(names) + 1) // 2)
        figure, axes = panel(task, _source(records), None, height, sharey=True, **shape)
        for ax, name in zip(axes.flat, names, strict=False):
            _curve(ax, records[records["row"] == name])
            ax.set_title(_short(name))
        for ax in axes.flat[len(names) :]:
            ax.set_visible(False)
        figure.get_axes()[0].set_yticks([0, 50, 100])
        for ax in axes[:, 0]:
            ax.set_ylabel("Observed (%)")
        for ax in axes.flat[max(len(names) - 2, 0) : len(names)]:
            ax.set_xlabel("Predicted (%)")
        yield figure


def features(findings: Sequence[Findings]) -> Iterator[Figure]:
    """How often each feature leads, coloured by the sign of its weight."""
    for task, records in _by_task(findings, "features"):
        leading, weight = (cells(records, "features", m) for m in ("Leading", "Mean weight"))
        figure, ax = panel(task, _source(records), None, 0.8 + 0.17 * len(leading))
        rows, shares = np.arange(len(leading)), np.array([100 * c.estimate for c in leading])
        raises = np.array([cell.estimate > 0 for cell in weight])
        for side, ink, label in ((raises, ORANGE, "positive weight"), (~raises, BLUE, "negative")):
            if side.any():
                ax.barh(rows[side], shares[side], 0.7, color=ink, label=label)
        ax.axvline(100 * STABLE, color=INK, linewidth=0.8, linestyle="--")
        _label_rows(ax, [cell.row for cell in leading])
        ax.set(xlim=(0, 100), xlabel="Fits in which it leads (%)")
        ax.legend(loc="lower right", bbox_to_anchor=(1.04, 0.98), ncols=2, handlelength=1)
        yield figure


def _of(found: Findings, *tables: str) -> pd.DataFrame:
    return found.records[found.records["table"].isin(tables)]


def _by_task(findings: Sequence[Findings], *tables: str) -> Iterator[tuple[str, pd.DataFrame]]:
    for found in findings:
        for task, records in _of(found, *tables).groupby("task", sort=False):
            yield str(task), records


def _source(records: pd.DataFrame) -> str:
    """The line under a title. Several tasks have no one size, so that is left out."""
    sources = records["source"]
    return sources.iloc[0] if sources.nunique() == 1 else re.sub(r" · n = \d+", "", sources.iloc[0])


def _forest(
    records: pd.DataFrame, title: str, measures: Mapping[str, str], reference: float | None = None
) -> Figure:
    """A dot and an interval for each row and measure, or the reason why there is none."""
    names = list(dict.fromkeys(records["row"]))
    layout = {"ncols": len(measures), "sharey": True, "sharex": True, "squeeze": False}
    figure, axes = panel(title, _source(records), None, 0.65 + 0.2 * len(names), **layout)
    for ax, (measure, label) in zip(axes[0], measures.items(), strict=True):
        if reference is not None:
            ax.axvline(reference, color=MUTED, linewidth=0.8)
        for cell in records[records["measure"] == measure].itertuples():
            row = names.index(cell.row)
            if cell.status:
                where = {"transform": ax.get_yaxis_transform(), "ha": "center", "va": "center"}
                ax.text(0.5, row, cell.status, color=MUTED, backgroundcolor="white", **where)
                continue
            ink = BLUE if cell.row == EVERYONE or cell.table == "site-summary" else INK
            ax.plot([100 * cell.low, 100 * cell.high], [row, row], color=ink, linewidth=1.3)
            ax.plot(100 * cell.estimate, row, "o", color=ink, markersize=4)
        _label_rows(ax, names)
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=True))
        ax.set_xlabel(label)
    return figure


def _curve(ax: Axes, records: pd.DataFrame) -> None:
    predicted, observed = (
        100 * records.loc[records["measure"] == measure, ["estimate", "low", "high"]].to_numpy()
        for measure in ("Predicted", "Observed")
    )
    ax.plot([0, 100], [0, 100], color=FAINT, linewidth=1.5, zorder=0)
    ax.vlines(predicted[:, 0], observed[:, 1], observed[:, 2], color=INK, linewidth=0.9)
    ax.plot(predicted[:, 0], observed[:, 0], "o-", color=INK, markersize=3.5, linewidth=0.7)
    ax.set(xlim=(-4, 104), ylim=(-4, 104), xticks=[0, 50, 100])


def _label_rows(ax: Axes, names: Sequence[str]) -> None:
    ax.set_yticks(range(len(names)), [_short(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="x")
    ax.set_axisbelow(True)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def _short(name: str) -> str:
    """A long name would squeeze the plot away. Its ends say the most; the table has all of it."""
    return name if len(name) <= _LABEL_WIDTH + 4 else f"{name[: _LABEL_WIDTH - 8]}…{name[-10:]}"
