"""The report's figures. They are drawn from an audit's cells, so they can show nothing else."""

import re
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from mlslib.audit.adjustment import CORRECTED, RAW
from mlslib.audit.analysis import Audit
from mlslib.audit.markers import PUSH
from mlslib.audit.next_test import NextTest
from mlslib.audit.paired import AUC_GAIN
from mlslib.audit.trial import Trial
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.prose import SIZE
from mlslib.evaluation.statistics import Effect
from mlslib.plotting import audits
from mlslib.plotting.cohorts import plot_features
from mlslib.plotting.comparison import plot_intervals
from mlslib.plotting.next_test import plot_chances, plot_next_test
from mlslib.plotting.regions import plot_regions
from mlslib.plotting.style import label_rows, panel

Named = Iterator[tuple[str, Figure]]


def figures(trial: Trial, audit: Audit, next_test: NextTest | None) -> Named:
    """Each figure under the name of its kind. A kind has a figure for each task."""
    source = audit.frame["source"].iloc[0]
    steps = {
        c.row: f"n = {c.text()}".replace("= <", "< ").replace("= w", "w")
        for c in audit.cells("flow")
    }
    figure, ax = panel("Flow of participants", source, None, 0.65 * len(steps))
    audits.plot_flow(steps, ax)
    yield "flow", figure
    yield from _curves(audit, source)
    yield from _subgroups(audit, source)
    yield from _forests(audit, trial)
    yield from _markers(trial, audit, source)
    source = re.sub(SIZE, "people with every modality", source)
    if next_test and len(next_test.curve):
        figure, ax = panel("How many people need a further test", source)
        plot_next_test(next_test, ax)
        yield "next-test", figure
    if next_test and len(next_test.calibration):
        figure, ax = panel("How often a test changes the decision", source)
        plot_chances(next_test, ax)
        yield "next-test", figure


def _curves(audit: Audit, source: str) -> Named:
    for task, cells in audit.frame.groupby("task", sort=False):
        own = dict(list(cells.groupby("table")))
        if "curves" in own:
            figure, ax = panel(f"ROC curve: {task}", source, None, 3.1)
            audits.plot_discrimination(own["curves"], own["result"], ax)
            yield "roc", figure
            figure, ax = panel(f"Calibration: {task}", source, None, 3.1)
            audits.plot_reliability(own["reliability"], ax)
            yield "calibration", figure
            figure, ax = panel(f"Decision curve: {task}", source)
            audits.plot_net_benefit(own["curves"], ax)
            yield "decision-curve", figure


def _subgroups(audit: Audit, source: str) -> Named:
    """A forest plot for each task, with each column's name as a heading above its groups."""
    for overall in audit.cells("result", "AUC") if audit.cells("subgroups") else []:
        rows: dict[str, Effect | str] = {}
        for cell in (cell for cell in audit.cells("subgroups", "AUC") if cell.task == overall.task):
            rows |= {cell.row.partition(": ")[0]: "", cell.row: cell.status or cell.effect}
        figure, ax = panel(f"Subgroups: {overall.task}", source, None, 0.6 + 0.16 * len(rows))
        plot_intervals(rows, ax, reference=100 * overall.estimate).set_xlabel("AUC (%)")
        label_rows(ax, [name.split(": ", 1)[-1] for name in rows])
        for label, name in zip(ax.get_yticklabels(), rows, strict=True):
            label.set_fontweight("normal" if ": " in name else "bold")
        yield "subgroups", figure


def _forests(audit: Audit, trial: Trial) -> Named:
    sites = f"AUC, {CORRECTED if trial.adjusted_for else RAW}"
    gain = {AUC_GAIN: "Gain in adjusted AUC (points)"}
    for figure in audits.audit_figures([audit], ["gains"], gain, 0, topic="Modalities: "):
        yield "modalities", figure
    tables, topic = ["sites", "site-summary"], "Held-out sites: "
    for figure in audits.audit_figures([audit], tables, {sites: "AUC (%)"}, 50, topic=topic):
        yield "new-sites", figure


def _markers(trial: Trial, audit: Audit, source: str) -> Named:
    pushes = pd.Series({cell.row: cell.estimate for cell in audit.cells("markers", PUSH)})
    if pushes.empty:
        return
    clear = pushes.index.isin([c.row for c in audit.cells("markers") if c.p < ERROR_RATE])
    figure, ax = panel(
        "The markers that move the predictions", source, None, 0.9 + 0.17 * len(pushes)
    )
    plot_features(pushes, trial.cohort, ax=ax).set_xlabel("Mean push on the log odds")
    if ax.containers:
        ax.legend(loc="lower right", handlelength=1)
    for bar in ax.patches:
        bar.set_alpha(1 if clear[round(bar.get_center()[1])] else 0.3)
    yield "markers", figure
    placed = pushes[clear & pushes.index.isin(list(trial.cohort.regions))]
    if trial.cohort.atlas and len(placed):
        figure, ax = panel("Where the confirmed markers lie", source, None, 2.9)
        plot_regions(placed, trial.cohort, ax)
        yield "brain", figure
