"""The mathematics: arrays in, a result with its convergence record out."""

from mlslib.solvers.convergence import Convergence
from mlslib.solvers.svm import svm_path

__all__ = ["Convergence", "svm_path"]
