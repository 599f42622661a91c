"""A build's aggregate results, and their comparison with the stored reference."""

import json
import os
import platform
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mlslib._common import atomic, bundled
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.evidence import Evidence
from mlslib.evaluation.export import write_csv
from mlslib.evaluation.fingerprint import NUMERICAL_LIBRARIES, digest, table_digest
from mlslib.evaluation.plan import DESIGNS, design_name
from mlslib.report.claims import CLAIMS
from mlslib.report.claims.claim import verdict_table

KEY = ["cohort", "design", "experiment", "task", "method"]
COMPARED = ["ACC", "BAC", "AUC"]
# Another processor rounds differently, which can tip the choice between two nearly tied settings
# in a fold. That moves a few means a little; a change of code moves many, or one a lot.
TOLERANCE = 0.03
TOLERANCE_IN_SUBJECTS = 3
MEAN_TOLERANCE = 0.002


@dataclass(frozen=True)
class Summary:
    """Mean metrics for every method of every experiment, the verdicts, and how they were made."""

    metrics: pd.DataFrame
    verdicts: pd.DataFrame
    environment: dict[str, Any]

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        """Summarise every experiment in the book."""
        evidence.fit(evidence.experiments(DESIGNS))
        return cls(_metrics(evidence), verdicts(evidence), _environment(evidence))

    @classmethod
    def reference(cls, profile: str, cohorts: list[Cohort]) -> Self | None:
        """The stored summary for a profile, cut to those cohorts whose data it was made from."""
        folder = bundled("data") / "reference" / profile
        if not folder.is_dir():
            return None
        environment = json.loads((folder / "environment.json").read_bytes())
        same = [c.name for c in cohorts if environment["data"].get(c.name) == data_digest(c)]
        tables = [pd.read_csv(folder / f"{name}.csv") for name in ("metrics", "verdicts")]
        metrics, found = (table[table["cohort"].isin(same)] for table in tables)
        return cls(metrics, found, environment) if same else None

    def save(self, folder: Path) -> None:
        """Write the files that ``reference`` reads."""
        write_csv(self.metrics.round(4), folder / "metrics.csv", index=False)
        write_csv(self.verdicts.round(4), folder / "verdicts.csv", index=False)
        with atomic(folder / "environment.json") as scratch:
            scratch.write_text(json.dumps(self.environment, indent=2) + "\n", "ascii")

    def drift(self, reference: "Summary") -> pd.DataFrame:
        """For each row, the largest move in a metric and whether it is beyond the tolerance.

        A row that only one side has, or that failed on only one side, has moved without limit.
        """
        ours = self.metrics[self.metrics["cohort"].isin(reference.metrics["cohort"])]
        both = ours.merge(reference.metrics, "outer", KEY, suffixes=("", " before"), indicator=True)
        now, before = (
            both[[name + end for name in COMPARED]].to_numpy() for end in ("", " before")
        )
        moves = np.where(np.isnan(now) & np.isnan(before), 0, np.abs(now - before))
        moved = np.where(both["_merge"] == "both", np.nan_to_num(moves, nan=np.inf).max(1), np.inf)
        allowed = np.fmax(TOLERANCE, TOLERANCE_IN_SUBJECTS / both["tested"])
        table = both[[*KEY, "AUC", "AUC before"]].assign(moved=moved, drifted=moved > allowed)
        return table.sort_values("moved", ascending=False, ignore_index=True)


def has_drifted(drift: pd.DataFrame) -> bool:
    """Whether any row is beyond its tolerance, or the rows of any design are on average."""
    mean_moves = drift.groupby("design")["moved"].mean()
    return bool(drift["drifted"].any() or (mean_moves > MEAN_TOLERANCE).any())


def verdicts(evidence: Evidence, page: str | None = None) -> pd.DataFrame:
    """One row for each cohort and each claim; by default all, or else those of one page."""
    claims = [claim for claim in CLAIMS if page in (None, claim.page)]
    tables = [
        verdict_table(claims, partial(evidence.results, cohort=cohort)).assign(cohort=cohort.name)
        for cohort in evidence.cohorts
    ]
    return pd.concat(tables, ignore_index=True)


def data_digest(cohort: Cohort) -> str:
    """A hash of features and labels, in single precision so that every processor agrees."""
    return digest(table_digest(cohort.X.astype("float32")), table_digest(cohort.y.to_frame()))[:16]


def _metrics(evidence: Evidence) -> pd.DataFrame:
    tables = []
    for cohort in evidence.cohorts:
        for design in DESIGNS:
            for number, results in enumerate(evidence.results(design, cohort)):
                table = results.means()[COMPARED].rename_axis("method").reset_index()
                key = cohort.name, design_name(design), number, results.task.name
                table[KEY[:-1]] = key
                table["tested"] = sum(len(test) for _, test in results.experiment.splits)
                table["seconds"] = [
                    round(sum(sum(fold.seconds.values()) for fold in folds), 1)
                    for folds in results.folds.values()
                ]
                tables.append(table[[*KEY, *COMPARED, "tested", "seconds"]])
    return pd.concat(tables, ignore_index=True)


def _environment(evidence: Evidence) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("mlslib", *NUMERICAL_LIBRARIES, "pandas")}
    return {
        "profile": asdict(evidence.profile),
        "seeds": sorted({experiment.seed for experiment in evidence.experiments(DESIGNS)}),
        "data": {cohort.name: data_digest(cohort) for cohort in evidence.cohorts},
        "versions": {"python": platform.python_version(), **libraries},
        "hardware": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    }
