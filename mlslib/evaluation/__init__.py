"""Nested cross-validation, its result store, and the statistics on top."""

from mlslib.evaluation.experiment import Experiment, with_gaps
from mlslib.evaluation.methods import METHODS, build, method_names
from mlslib.evaluation.results import Results
from mlslib.evaluation.runner import evaluate
from mlslib.evaluation.store import Store

__all__ = [
    "METHODS",
    "Experiment",
    "Results",
    "Store",
    "build",
    "evaluate",
    "method_names",
    "with_gaps",
]
