"""An audit's cells as forest plots."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from matplotlib.figure import Figure

from mlslib.audit.analysis import Audit
from mlslib.plotting.comparison import plot_intervals
from mlslib.plotting.style import panel


def audit_figures(
    audits: Iterable[Audit],
    tables: Sequence[str],
    measures: Mapping[str, str],
    reference: float | None = None,
    title: str | None = None,
) -> Iterator[Figure]:
    """The rows of some tables, with a column for each measure under the label that it maps to.

    There is a figure for each task, or one for each audit if a ``title`` is given.
    """
    for audit in audits:
        frame = audit.frame.query("table in @tables and measure in @measures")
        for name, own in frame.assign(task=title or frame["task"]).groupby("task", sort=False):
            # Several tasks have no one size.
            source = own["source"].iloc[0]
            source = source if own["source"].nunique() == 1 else re.sub(r" · n = \d+", "", source)
            layout = {"ncols": len(measures), "sharey": True, "sharex": True, "squeeze": False}
            figure, axes = panel(name, source, None, 0.7 + 0.2 * own["row"].nunique(), **layout)
            for ax, (measure, label) in zip(axes[0], measures.items(), strict=True):
                cells = [cell for table in tables for cell in Audit(own).cells(table, measure)]
                effects = {cell.row: cell.status or cell.effect for cell in cells}
                plot_intervals(effects, ax, reference=reference).set_xlabel(label)
            yield figure
