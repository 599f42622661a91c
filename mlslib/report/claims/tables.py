"""The verdicts, laid out for reading."""

from collections.abc import Mapping

import pandas as pd

from mlslib.evaluation.prose import join
from mlslib.evaluation.statistics import Effect
from mlslib.report.claims import CLAIMS
from mlslib.report.verdict import NOT_TESTED, Verdict


def at_a_glance(builds: Mapping[str, pd.DataFrame], paper: str) -> pd.DataFrame:
    """Claims of ``"zhou"`` or ``"dong"`` down; across, each cohort under each named build."""
    claims = [claim for claim in CLAIMS if claim.page.startswith(paper)]
    columns = {
        f"{cohort}, {build}": rows.set_index("claim")["verdict"]
        for build, table in builds.items()
        for cohort, rows in table.groupby("cohort", sort=False)
    }
    table = pd.DataFrame(columns, index=[claim.key for claim in claims]).fillna(NOT_TESTED)
    table.index = pd.Index([f"{claim.key}. {claim.statement}" for claim in claims], name="Claim")
    return table


def in_detail(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Each claim and cohort, with the effect and interval of the comparison that decides it."""
    rows = []
    for claim in CLAIMS:
        title = f"{claim.key} (§{claim.section}). {claim.statement}"
        for row in verdicts[verdicts["claim"] == claim.key].itertuples():
            effect = Effect(row.estimate, row.low, row.high, float("nan")).points()
            evidence = (
                f"{row.cohort}: {row.held} of {row.comparisons} hold. Weakest: {row.comparison}, "
                f"{effect} against a claimed {100 * row.claimed:g}."
            )
            rows.append((title, row.verdict, evidence))
            title = ""
    return pd.DataFrame(rows, columns=["Claim", "Verdict", "Comparisons"]).set_index("Claim")


def tally(verdicts: pd.DataFrame, build: str) -> list[str]:
    """One sentence for each cohort."""
    sentences = []
    for cohort, rows in verdicts.groupby("cohort", sort=False):
        counts = {verdict: (rows["verdict"] == verdict).sum() for verdict in reversed(Verdict)}
        parts = join(f"{n} {verdict}" for verdict, n in counts.items() if n)
        sentences.append(f"On {cohort} ({build}), {len(rows)} claims could be tested: {parts}.")
    return sentences
