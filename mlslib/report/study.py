"""What a study needs to know about its cohort, as tables and sentences. It loads no plotting."""

from dataclasses import dataclass, field

import pandas as pd

from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.store import Store


@dataclass(frozen=True, eq=False)
class Table:
    """A table to print or export, with its index. ``label`` is fit for a file name."""

    label: str
    title: str
    frame: pd.DataFrame
    caption: str = ""
    conclusions: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Findings:
    """Tables; ``warnings`` that a reader must not miss; ``notes`` on what was left out, and why."""

    tables: list[Table] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def study_findings(
    cohort: Cohort,
    profile: Profile,
    store: Store | None = None,
    permutations: int = 0,
    *,
    task: Task | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    progress: bool = True,
) -> Findings:
    """Run every analysis that applies to a cohort, on one task: by default its first."""
    return Findings(notes=["The study analyses are not implemented yet."])
