"""The cohort and its classification tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.grouping import column_positions, observed_modalities, refuse_infinite

PROGRESSION = "progression"
# A note that starts with this is printed by every command that reads the cohort.
WARNING = "Warning: "


@dataclass(frozen=True)
class Task:
    """A two-class question. The positive class is the more severe one.

    Attributes
    ----------
    name : str
        Shown in tables and figures.
    positive, negative : tuple of str
        The labels on each side: diagnoses, or values of the ``progression`` column.
    papers : tuple of str
        Whose experiments use the task.

    Examples
    --------
    >>> from mlslib import Task, load_cohort
    >>> len(load_cohort("simulated").for_task(Task("Impaired vs NC", ("MCI", "AD"), ("NC",))))
    805
    """

    name: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    papers: tuple[str, ...] = ("zhou", "dong")


# Zhou 2020 keeps only the MCI subjects who are stable or progressive; Dong 2021 keeps all.
ADNI_TASKS = (
    Task("AD vs NC", ("AD",), ("NC",), ("dong",)),
    Task("AD vs MCI", ("AD",), ("MCI",), ("dong",)),
    Task("MCI vs NC", ("MCI",), ("NC",), ("dong",)),
    Task("MCI vs NC", ("sMCI", "pMCI"), ("NC",), ("zhou",)),
    Task("AD vs MCI", ("AD",), ("sMCI", "pMCI"), ("zhou",)),
    Task("pMCI vs sMCI", ("pMCI",), ("sMCI",), ("zhou",)),
)


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Subjects with their features, diagnoses and description.

    Attributes
    ----------
    name : str
        Shown in figures, so never a path.
    X : DataFrame
        Subjects × features, indexed by subject, with NaN for anything missing.
    y : Series
        The baseline diagnosis, as strings.
    modalities : dict
        Each modality's column names. The book uses the first where the papers use MRI.
    tasks : tuple of Task
        The questions that can be asked of it.
    subjects : DataFrame
        Columns that are not features: ``progression``, demographics, site, covariates.
    demographics, covariates : tuple of str
        Columns of ``subjects`` to describe the classes by, and to adjust for.
    site, group : str or None
        Columns of ``subjects``: the site, and the person when rows are repeated visits.
    held_out : str or None
        A true-or-false column of ``subjects``. Experiments then test on the subjects that it marks
        and train on the rest, in place of cross-validation.
    pair : tuple of str
        The modalities for Zhou's experiments; by default the first two.
    atlas : str or None
        ``"aal"`` or ``"desikan"``.
    regions : dict
        The atlas region that a column measures.
    planted : tuple of str
        In a simulation, the columns that carry the disease.
    simulated : bool
        Whether the data are invented, which every figure then says.
    imposed_gaps : dict
        The share of subjects from whom a modality was removed on purpose.
    notes : tuple of str
        What was read and who was excluded. They can name subjects and files, so they stay out of
        the book.
    excluded : dict
        Why each subject who was in the files is not in the cohort. It stays out of the book too.
    credit, licence : str
        Whose data these are, and on what terms.

    Examples
    --------
    >>> import pandas as pd
    >>> from mlslib import Cohort
    >>> X = pd.DataFrame({"volume": [3.1, 2.4], "tau": [None, 410]})
    >>> Cohort("clinic", X, pd.Series(["NC", "AD"]), {"mri": ["volume"], "csf": ["tau"]}).complete()
    Cohort('clinic', 1 subjects, features {mri: 1, csf: 1})
    """

    name: str
    X: pd.DataFrame
    y: pd.Series
    modalities: dict[str, list[str]]
    tasks: tuple[Task, ...] = ()
    subjects: pd.DataFrame = field(default_factory=pd.DataFrame)
    demographics: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    site: str | None = None
    group: str | None = None
    pair: tuple[str, ...] = ()
    atlas: str | None = None
    regions: Mapping[str, str] = field(default_factory=dict)
    planted: tuple[str, ...] = ()
    simulated: bool = False
    imposed_gaps: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    excluded: Mapping[str, str] = field(default_factory=dict)
    credit: str = ""
    licence: str = ""
    held_out: str | None = None

    def __post_init__(self) -> None:
        if self.subjects.columns.empty:
            object.__setattr__(self, "subjects", pd.DataFrame(index=self.X.index))
        if not self.pair:
            object.__setattr__(self, "pair", tuple(self.modalities)[:2])
        if not (self.y.index.equals(self.X.index) and self.subjects.index.equals(self.X.index)):
            raise InputError("X, y and subjects must list the same subjects in the same order.")
        column_positions(self.modalities, self.X.shape[1], list(self.X.columns))
        self._refuse_unknown(self.pair)
        refuse_infinite(self.X.to_numpy(dtype=float), self.X.index, self.X.columns)

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(columns)}" for name, columns in self.modalities.items())
        return f"Cohort({self.name!r}, {len(self)} subjects, features {{{sizes}}})"

    @property
    def availability(self) -> pd.DataFrame:
        """Subjects × modalities: true where the subject has the modality."""
        positions = [self.X.columns.get_indexer(columns) for columns in self.modalities.values()]
        observed = observed_modalities(self.X.isna().to_numpy(), positions)
        return pd.DataFrame(observed, index=self.X.index, columns=list(self.modalities))

    @property
    def groups(self) -> Array | None:
        """The person behind each row, when rows are repeated visits."""
        return None if self.group is None else self.subjects[self.group].to_numpy()

    @property
    def warnings(self) -> list[str]:
        """The notes that every command prints."""
        return [note.removeprefix(WARNING) for note in self.notes if note.startswith(WARNING)]

    @property
    def distinct_tasks(self) -> list[Task]:
        """One task for each name. Where the papers define a task differently, the first counts."""
        names = [task.name for task in self.tasks]
        return [self.tasks[names.index(name)] for name in dict.fromkeys(names)]

    def tasks_of(self, paper: str) -> list[Task]:
        """The tasks of one ``paper``, which is ``"zhou"`` or ``"dong"``."""
        return [task for task in self.tasks if paper in task.papers]

    def take(self, rows: Array) -> Self:
        """The subjects in these ``rows``, given as positions or as a mask."""
        return replace(
            self, X=self.X.iloc[rows], y=self.y.iloc[rows], subjects=self.subjects.iloc[rows]
        )

    def select(self, modalities: Sequence[str]) -> Self:
        """Only these ``modalities``, and the subjects who have at least one of them."""
        self._refuse_unknown(modalities)
        kept = {name: self.modalities[name] for name in modalities}
        columns = [column for block in kept.values() for column in block]
        gaps = {name: share for name, share in self.imposed_gaps.items() if name in kept}
        pair = self.pair if set(self.pair) <= set(kept) else ()
        narrow = replace(self, X=self.X[columns], modalities=kept, pair=pair, imposed_gaps=gaps)
        return narrow.take(narrow.availability.any(axis=1).to_numpy())

    def by_task(self, paper: str | None = None, name: str | None = None) -> list[Self]:
        """The cohort cut down to each of its tasks: those of one ``paper``, or of one ``name``."""
        tasks = self.distinct_tasks if paper is None else self.tasks_of(paper)
        return [self.for_task(task) for task in tasks if name in (None, task.name)]

    def complete(self) -> Self:
        """The subjects who have every modality."""
        return self.take(self.availability.all(axis=1).to_numpy())

    def for_task(self, task: Task) -> Self:
        """The subjects on either side of a ``task``, which becomes the only task."""
        rows = self.is_labelled(task.positive) | self.is_labelled(task.negative)
        return replace(self.take(rows), tasks=(task,))

    def is_labelled(self, labels: Sequence[str]) -> Array:
        """True where the diagnosis or the progression is one of these ``labels``."""
        found = self.y.isin(labels).to_numpy()
        if PROGRESSION in self.subjects:
            found = found | self.subjects[PROGRESSION].isin(labels).to_numpy()
        return np.asarray(found, dtype=bool)

    def _refuse_unknown(self, modalities: Sequence[str]) -> None:
        unknown = [name for name in modalities if name not in self.modalities]
        if unknown:
            raise InputError(
                f"Unknown modality {listing(unknown)}; "
                f"the cohort has {listing(self.modalities, 20)}."
            )
