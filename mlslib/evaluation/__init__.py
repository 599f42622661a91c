"""Nested cross-validation, its result store, and the statistics on top."""

from mlslib.evaluation.experiment import Experiment
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store

__all__ = ["Experiment", "Results", "Store", "evaluate"]
