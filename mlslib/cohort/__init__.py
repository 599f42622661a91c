"""Cohorts: subjects, their modalities and labels, and the built-in ones."""

from mlslib.cohort.bayes import ceiling
from mlslib.cohort.cohort import Cohort, Task
from mlslib.cohort.gaps import impose_errors, impose_gaps
from mlslib.cohort.simulator import simulate
from mlslib.cohort.world import World

__all__ = ["Cohort", "Task", "World", "ceiling", "impose_errors", "impose_gaps", "simulate"]
