"""Cohorts: subjects, their modalities and labels, and where they come from."""

from mlslib.cohort.cohort import Cohort, Task
from mlslib.cohort.gaps import impose_gaps
from mlslib.cohort.load import load_cohort
from mlslib.cohort.simulator import simulate

__all__ = ["Cohort", "Task", "impose_gaps", "load_cohort", "simulate"]
