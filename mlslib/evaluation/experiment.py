"""An experiment: some estimators, one task, and the folds that they all share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, Split
from mlslib.cohort.cohort import Cohort, Task
from mlslib.cohort.gaps import impose_gaps
from mlslib.evaluation.balance import people
from mlslib.evaluation.disclosure import count_text
from mlslib.evaluation.profiles import PROFILES, Profile
from mlslib.grouping import balanced_folds, most_folds


class NotApplicable(InputError):
    """An experiment cannot run on a cohort. The message is a sentence fit for the book."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """Repeated nested cross-validation of several estimators on the same folds.

    Attributes
    ----------
    cohort : Cohort
        With a single task, as ``Cohort.for_task`` returns it.
    estimators : dict
        Any scikit-learn classifiers, by name. A parameter called ``cv``, also inside a pipeline,
        receives the inner folds.
    profile : Profile
        The numbers of outer folds, repeats and inner folds.
    seed : int
        Seeds the folds.
    n_folds : int or None
        Use only the first few of the profile's outer folds.
    custom_splits : list of (train, test) or None
        Row numbers that replace the profile's outer folds.
    extra_columns : tuple of str
        Columns of ``cohort.subjects`` to append to X, for an adjusting step to consume.
    timed : bool
        Fit one method at a time, with nothing else running, so that the times can be compared.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.evaluation import Experiment, build
    >>> cohort = load_cohort("craig-schapiro")
    >>> len(Experiment(cohort, build("Zero", cohort.modalities)).splits)
    5
    """

    cohort: Cohort
    estimators: Mapping[str, Any]
    profile: Profile = PROFILES["quick"]
    seed: int = 0
    n_folds: int | None = None
    custom_splits: Sequence[Split] | None = None
    extra_columns: tuple[str, ...] = ()
    timed: bool = False

    def __post_init__(self) -> None:
        if len(self.cohort.tasks) != 1:
            raise InputError("An experiment has one task: pass cohort.for_task(task).")
        if not (self.cohort.is_labelled(self.task.negative) ^ self.y.astype(bool)).all():
            raise InputError(
                f"Each subject must be on one side of {self.task.name}: pass cohort.for_task(task)."
            )

    @property
    def task(self) -> Task:
        """The question that the experiment asks."""
        return self.cohort.tasks[0]

    @cached_property
    def X(self) -> pd.DataFrame:
        """What the estimators see. Without subject IDs, so that no error message can hold one."""
        extra = self.cohort.subjects[list(self.extra_columns)]
        return pd.concat([self.cohort.X, extra], axis=1).reset_index(drop=True)

    @cached_property
    def y(self) -> Array:
        """One for the task's positive class, and zero for its negative one."""
        return self.cohort.is_labelled(self.task.positive).astype(int)

    @cached_property
    def observed(self) -> Array:
        """Subjects × modalities."""
        return self.cohort.availability.to_numpy()

    @cached_property
    def persons(self) -> Array | None:
        """Numbers in place of IDs, which must reach no worker; None without repeated visits."""
        return None if self.cohort.group is None else people(self.cohort)

    @cached_property
    def obstacle(self) -> str | None:
        """Why the experiment cannot run, if it cannot."""
        sides = self._classes()
        name = min(sides, key=lambda side: sides[side].sum())
        if not sides[name].any():
            return f"{self.task.name} has only one class here: no subject is {name}."
        size = most_folds(self.y, self.observed, self.cohort.groups)
        if self.custom_splits is None and size < self.profile.outer:
            return (
                f"Class {name} of {self.task.name} is too small for {self.profile.outer} folds: "
                f"it has {count_text(size)} subjects here, and each fold needs one."
            )
        return None

    @cached_property
    def splits(self) -> list[Split]:
        """The outer folds, one repeat after another."""
        if self.obstacle:
            raise NotApplicable(self.obstacle)
        if self.custom_splits is not None:
            return list(self.custom_splits)[: self.n_folds]
        if self.cohort.held_out:
            tested = self.cohort.subjects[self.cohort.held_out].to_numpy(dtype=bool)
            return [(np.flatnonzero(~tested), np.flatnonzero(tested))]
        seeds = np.random.SeedSequence(self.seed).generate_state(self.profile.repeats)
        layout = self.y, self.observed, self.profile.outer
        repeats = [balanced_folds(*layout, int(seed), self.cohort.groups) for seed in seeds]
        return [split for repeat in repeats for split in repeat][: self.n_folds]

    @cached_property
    def inner_splits(self) -> list[list[Split]]:
        """For each outer fold, the tuning folds as positions within its training rows."""
        return [self._inner(train) for train, _ in self.splits]

    def _classes(self) -> dict[str, Array]:
        return {"/".join(self.task.positive): self.y, "/".join(self.task.negative): 1 - self.y}

    def _inner(self, train: Array) -> list[Split]:
        groups = None if self.cohort.groups is None else self.cohort.groups[train]
        y, observed = self.y[train], self.observed[train]
        n_folds = max(2, min(self.profile.inner, most_folds(y, observed, groups)))
        return balanced_folds(y, observed, n_folds, self.seed, groups)


class Multiclass(Experiment):
    """An experiment whose estimators learn every diagnosis at once.

    Each of the cohort's tasks splits all the diagnoses in two, and ``Results.by_task`` judges the
    same fits on each.
    """

    def __post_init__(self) -> None:
        """Any number of tasks will do."""

    @property
    def task(self) -> Task:
        """It has a name, but no sides."""
        return Task("all diagnoses", (), ())

    @cached_property
    def y(self) -> Array:
        """The diagnoses, numbered in the order of their names."""
        return pd.factorize(self.cohort.y, sort=True)[0]

    def _classes(self) -> dict[str, Array]:
        names = dict.fromkeys(self.cohort.tasks[0].positive + self.cohort.tasks[0].negative)
        return {name: (self.cohort.y == name).to_numpy() for name in names}


def with_gaps(cohort: Cohort, share: float = 0.5) -> Cohort:
    """A cohort with gaps, for experiments on incomplete data.

    Parameters
    ----------
    cohort : Cohort
        It is returned as it is if anybody lacks a modality.
    share : float
        Otherwise this share of the subjects loses each modality but the first.

    Examples
    --------
    >>> from mlslib import load_cohort
    >>> from mlslib.evaluation import with_gaps
    >>> with_gaps(load_cohort("craig-schapiro")).availability.sum().tolist()
    [333, 167, 167]
    """
    return impose_gaps(cohort, share) if cohort.availability.all(axis=None) else cohort
