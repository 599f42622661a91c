"""A build's aggregate results, and their comparison with the stored reference."""

import json
import os
import platform
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mlslib._common import bundled
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.fingerprint import NUMERICAL_LIBRARIES, digest, table_digest
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results
from mlslib.outputs import Output, write_csv
from mlslib.publish.page import COMMAND

DEFAULT_COHORTS = ("simulated", "craig-schapiro")
REFERENCE = bundled("data") / "reference"
VERDICTS = "claim section statement aside verdict decided_by evidence page anchor".split()  # noqa: SIM905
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
    def load(cls, folder: Path) -> Self:
        """Read what ``save`` wrote. The copy in JSON keeps users' text as it was."""
        environment = json.loads((folder / "environment.json").read_bytes())
        verdicts = pd.DataFrame(
            json.loads((folder / "verdicts.json").read_bytes()), columns=VERDICTS
        )
        text = dict.fromkeys(["cohort", "design", "task", "method"], str)
        metrics = pd.read_csv(folder / "metrics.csv", dtype=text)
        return cls(metrics, verdicts, environment)

    @classmethod
    def stored(cls, profile: str) -> Self | None:
        """The whole reference of a profile, if there is one."""
        return cls.load(REFERENCE / profile) if (REFERENCE / profile).is_dir() else None

    def reference(self) -> Self | None:
        """The stored summary for this profile, cut to the cohorts whose data are the same."""
        stored, data = self.stored(self.environment["profile"]["name"]), self.environment["data"]
        if stored is None:
            return None
        same = [name for name in data if stored.environment["data"].get(name) == data[name]]
        if same == list(stored.environment["data"]) == list(data):
            return stored
        # Only a default build reruns the slices of stored results, or takes verdicts from those.
        rows = stored.metrics["cohort"].isin(same) & stored.metrics["design"].isin(
            self.metrics["design"]
        )
        return (
            type(self)(stored.metrics[rows], stored.verdicts[:0], stored.environment)
            if same
            else None
        )

    def save(self, folder: Path) -> None:
        """Write the metrics, the verdicts and the environment."""
        write_csv(self.metrics.round(4), Output(folder / "metrics.csv", COMMAND), index=False)
        write_csv(self.verdicts, Output(folder / "verdicts.csv", COMMAND), index=False)
        documents = {"verdicts": self.verdicts.to_dict("records"), "environment": self.environment}
        for name, document in documents.items():
            with Output(folder / f"{name}.json", COMMAND).writing() as scratch:
                scratch.write_text(json.dumps(document, indent=2) + "\n", "ascii")

    def drift(self, reference: "Summary") -> pd.DataFrame:
        """For each row, the largest move in a metric and whether it is beyond the tolerance.

        A row that only one side has, or that failed on only one side, has moved without limit.
        """
        ours = self.metrics[self.metrics["cohort"].isin(reference.metrics["cohort"])]
        ours = ours[~ours.get("added", pd.Series(False, ours.index))]
        both = ours.merge(reference.metrics, "outer", KEY, suffixes=("", " before"), indicator=True)
        now, before = (
            both[[name + end for name in COMPARED]].to_numpy() for end in ("", " before")
        )
        moves = np.where(np.isnan(now) & np.isnan(before), 0, np.abs(now - before))
        moved = np.where(both["_merge"] == "both", np.nan_to_num(moves, nan=np.inf).max(1), np.inf)
        allowed = np.fmax(TOLERANCE, TOLERANCE_IN_SUBJECTS / both["tested"])
        table = both[[*KEY, "AUC", "AUC before"]].assign(moved=moved, drifted=moved > allowed)
        return table.sort_values("moved", ascending=False, ignore_index=True)

    def changed_verdicts(self, reference: "Summary") -> pd.DataFrame:
        """The claims whose verdict is not the reference's: ``verdict`` and ``verdict before``."""
        both = self.verdicts.merge(reference.verdicts, on="claim", suffixes=("", " before"))
        return both.loc[
            both["verdict"] != both["verdict before"], ["claim", "verdict", "verdict before"]
        ]


def has_drifted(drift: pd.DataFrame) -> bool:
    """Whether any row is beyond its tolerance, or the rows of any design are on average."""
    mean_moves = drift.groupby("design")["moved"].mean()
    return bool(drift["drifted"].any() or (mean_moves > MEAN_TOLERANCE).any())


def data_digest(cohort: Cohort) -> str:
    """A hash of features and labels, in single precision so that every processor agrees."""
    return digest(table_digest(cohort.X.astype("float32")), table_digest(cohort.y.to_frame()))[:16]


def metric_rows(design: str, all_results: Iterable[Results], added: set[int]) -> list[pd.DataFrame]:
    """A table for each experiment of a design. ``added`` are the ids of the user's estimators."""
    tables: list[pd.DataFrame] = []
    names: list[str] = []
    for results in all_results:
        table = results.means()[COMPARED].rename_axis("method").reset_index()
        table[KEY[:-1]] = (
            results.cohort.name,
            design,
            names.count(results.cohort.name),
            results.title,
        )
        table["tested"] = sum(len(test) for _, test in results.experiment.splits)
        table["seconds"] = [round(results.seconds(m).sum(axis=None), 1) for m in results.methods]
        table["added"] = [id(model) in added for model in results.experiment.estimators.values()]
        tables.append(table[[*KEY, *COMPARED, "tested", "seconds", "added"]])
        names.append(results.cohort.name)
    return tables


def environment(cohorts: Sequence[Cohort], profile: Profile, seeds: set[int]) -> dict[str, Any]:
    """How a build was made."""
    libraries = {name: version(name) for name in ("mlslib", *NUMERICAL_LIBRARIES, "pandas")}
    return {
        "profile": asdict(profile),
        "seeds": sorted(seeds),
        "data": {cohort.name: data_digest(cohort) for cohort in cohorts},
        "versions": {"python": platform.python_version(), **libraries},
        "hardware": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "commit": _commit(),
        "date": date.today().isoformat(),
    }


def _commit() -> str:
    """The commit of the clone that is running, or nothing for an installed copy."""
    root = bundled("book").parent
    if not (root / ".git").exists() or not shutil.which("git"):
        return ""
    describe = ["git", "describe", "--always", "--exclude=*", "--dirty= with changes"]
    return subprocess.run(describe, cwd=root, capture_output=True, text=True).stdout.strip()
