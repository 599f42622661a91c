"""Cohorts: subjects, their modalities and labels, and the built-in ones."""

from mlslib.cohort.cohort import Cohort, Task
from mlslib.cohort.gaps import impose_gaps
from mlslib.cohort.simulator import simulate

__all__ = ["Cohort", "Task", "impose_gaps", "simulate"]
