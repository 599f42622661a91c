"""Figures, tables and sentences from the aggregates that ``benchmark.summarise`` makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mlslib.evaluation.benchmark import FUSION, ORDINARY, REFERENCE, share_removed
from mlslib.evaluation.prose import count, join
from mlslib.evaluation.results import Results
from mlslib.evaluation.statistics import Effect, corrected_mean
from mlslib.plotting import comparison as figures
from mlslib.plotting.style import colour, panel

# The goals, in AUC: the lead over the best ordinary classifier, and the most to trail by anywhere.
MARGIN, SHORTFALL = 0.015, 0.03
_LINES: dict[str, dict[str, Any]] = {
    FUSION: {"lw": 1.9, "marker": "D", "ms": 3.5, "zorder": 3},
    "IMLS": {"ls": (0, (4, 1.5))},
    "hLRR": {"ls": (0, (1, 1))},
}


@dataclass(frozen=True)
class Standing:
    """Where Fusion stands over some cases, each a cohort at one share.

    ``rival`` is the ordinary classifier with the highest mean AUC, and ``margin`` Fusion's lead
    over it, with cohorts as the independent units. ``behind`` is, for each case, the AUC of the
    best method minus Fusion's.
    """

    auc: pd.Series
    ranks: pd.Series
    rival: str
    margin: Effect
    behind: pd.Series

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Standing":
        """Summarise rows in which no method failed."""
        auc = _by_case(table)
        if auc.isna().any(axis=None):
            raise ValueError("A method failed in the benchmark, so the methods cannot be ranked.")
        rival = str(auc[list(ORDINARY)].mean().idxmax())
        leads = (auc[FUSION] - auc[rival]).groupby("cohort").mean()
        ranks = auc.rank(axis=1, ascending=False).mean()
        behind = auc.max(axis=1) - auc[FUSION]
        return cls(auc.mean(), ranks, rival, corrected_mean(leads, 0.0), behind)

    @property
    def goals(self) -> dict[str, tuple[str, bool]]:
        """For each goal, what was measured and whether it is met."""
        cohort, share = self.behind.idxmax()
        worst = f"{100 * self.behind.max():.1f} behind ({cohort}, {share:.0%} missing)"
        other = self.ranks.drop(FUSION)
        return {
            f"{100 * MARGIN:.1f} points above the best ordinary classifier": (
                f"{self.margin.points()} over {self.rival}",
                self.margin.estimate >= MARGIN,
            ),
            "first in mean rank": (
                f"{self.ranks[FUSION]:.2f}, against {other.min():.2f} for {other.idxmin()}",
                self.ranks[FUSION] < other.min(),
            ),
            f"nowhere more than {100 * SHORTFALL:.0f} points behind the best": (
                worst if self.behind.any() else "never behind",
                self.behind.max() <= SHORTFALL,
            ),
        }


def stored() -> dict[str, pd.DataFrame]:
    """The stored reference results, for the ``development`` and the ``held-out`` cohorts."""
    return dict(list(pd.read_csv(REFERENCE).groupby("role", sort=False)))


def finding(role: str, table: pd.DataFrame) -> str:
    """How Fusion does on the stored cohorts of one role."""
    found = Standing.of(table)
    best, far = int((found.behind == 0).sum()), int((found.behind > SHORTFALL).sum())
    return (
        f"On the {table['cohort'].nunique()} {role} cohorts (stored results), Fusion's mean AUC is "
        f"{100 * found.auc[FUSION]:.1f}%. Its lead over the best ordinary classifier, "
        f"{found.rival}, is {found.margin.points()} points. {found.ranks.idxmin()} is first in "
        f"mean rank. Fusion is best in {count(best, len(found.behind), 'case')}, "
        f"and more than {100 * SHORTFALL:.0f} points behind the best in {far or 'none'}."
    )


def live_finding(all_results: Sequence[Results]) -> str:
    """Fusion against the best other method, in each of this build's experiments."""
    parts = []
    for results in all_results:
        auc = results.means()["AUC"].drop(FUSION).dropna()
        if len(auc):
            lead = results.difference(FUSION, str(auc.idxmax()), "AUC")
            parts.append(f"{lead.points()} over {auc.idxmax()} for {case(results)}")
    opening = "In this build, Fusion's lead in AUC over the best other method, in points, is"
    return f"{opening} {join(parts)}." if parts else ""


def case(results: Results) -> str:
    """The cohort, and how much was removed."""
    share = share_removed(results.cohort)
    return f"{results.cohort.name} " + (f"with {share:.0%} removed" if share else "as it is")


def live_figure(results: Results) -> Figure:
    """Every method's AUC and balanced accuracy in one experiment."""
    title = f"{results.task.name}, {share_removed(results.cohort):.0%} removed"
    return figures.comparison(results, metrics=("AUC", "BAC"), title=title)


def goals_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Goals × roles, and all cohorts together."""
    everything = {**tables, "together": pd.concat(tables.values())}
    columns = {
        role.capitalize(): {
            goal.capitalize(): f"{'Met' if met else 'Missed'}: {measured}"
            for goal, (measured, met) in Standing.of(table).goals.items()
        }
        for role, table in everything.items()
    }
    return pd.DataFrame(columns).rename_axis("Goal")


def methods_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each method's mean AUC, balanced accuracy and rank, for each role."""
    columns = {}
    for role, table in tables.items():
        found, accuracy = Standing.of(table), _by_case(table, "BAC").mean()
        columns[f"AUC, {role}"] = (100 * found.auc).map("{:.1f}".format)
        columns[f"BAC, {role}"] = (100 * accuracy).map("{:.1f}".format)
        columns[f"Rank, {role}"] = found.ranks.map("{:.2f}".format)
    return pd.DataFrame(columns).rename_axis("Method")


def cohorts_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each cohort's role and size."""
    first = pd.concat(tables.values()).drop_duplicates("cohort").set_index("cohort")
    sizes = first[["role", "subjects", "positive", "features"]]
    return sizes.rename(columns=str.capitalize).rename_axis("Cohort")


def leads_table(table: pd.DataFrame) -> pd.DataFrame:
    """Cohorts × shares: Fusion's lead over the best other method, which hindsight picks."""
    others = table[table["method"] != FUSION]
    best = others.loc[others.groupby(["cohort", "share"], sort=False)["AUC"].idxmax()]
    cells: dict[str, dict[str, str]] = {}
    for row in best.itertuples():
        lead = Effect(row.lead, row.lead_low, row.lead_high, np.nan).points()
        cells.setdefault(f"{row.share:.0%}", {})[row.cohort] = f"{lead}, {row.method}"
    return pd.DataFrame(cells).rename_axis("Cohort")


def mean_figure(role: str, table: pd.DataFrame) -> Figure:
    """Mean AUC against the share removed, and below it each method's distance from Fusion."""
    title = f"{table['cohort'].nunique()} {role} cohorts"
    figure, (top, bottom) = panel(title, _origin(table), height=4.3, nrows=2, sharex=True)
    auc = 100 * _by_case(table)
    _curves(top, auc.groupby("share").mean())
    top.set(xlabel="", ylabel="Mean AUC (%)")
    gaps = auc.sub(auc[FUSION], axis=0)
    _curves(bottom, gaps.groupby("share").mean())
    rival = Standing.of(table).rival
    band = {share: corrected_mean(gap, 0.0) for share, gap in gaps[rival].groupby("share")}
    low, high = zip(*((effect.low, effect.high) for effect in band.values()), strict=True)
    bottom.fill_between(
        100 * np.array(list(band)), low, high, color=colour(rival), alpha=0.15, lw=0
    )
    bottom.set_ylabel("Minus Fusion (points)")
    top.legend(loc="lower center", bbox_to_anchor=(0.45, 1), ncols=4, fontsize=7, columnspacing=1)
    return figure


def cohort_figures(table: pd.DataFrame) -> list[Figure]:
    """AUC against the share removed for each cohort, with an interval around Fusion's."""
    panels = []
    for cohort, rows in table.groupby("cohort", sort=False):
        figure, ax = panel(str(cohort), _origin(rows), height=1.9, width=2.45)
        ours = 100 * rows.loc[rows["method"] == FUSION, ["share", "AUC_low", "AUC_high"]].clip(0, 1)
        ax.fill_between(*ours.to_numpy().T, color=colour(FUSION), alpha=0.1, linewidth=0)
        _curves(ax, 100 * _by_case(rows).droplevel("cohort"))
        ax.set_ylabel("AUC (%)")
        panels.append(figure)
    return panels


def _by_case(table: pd.DataFrame, metric: str = "AUC") -> pd.DataFrame:
    wide = table.pivot(index=["cohort", "share"], columns="method", values=metric)
    return wide[table["method"].unique()]


def _origin(table: pd.DataFrame) -> str:
    return f"stored {join(table['profile'].unique())} results · gaps imposed"


def _curves(ax: Axes, by_share: pd.DataFrame) -> None:
    shares = 100 * by_share.index.to_numpy()
    for method, values in by_share.items():
        ax.plot(shares, values, color=colour(method), label=method, **_LINES.get(method, {}))
    ax.set(xticks=shares, xlabel="Modalities removed (%)")
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.grid(axis="y")
