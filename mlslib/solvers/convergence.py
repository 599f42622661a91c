"""The record that every iterative solver returns."""

from dataclasses import dataclass

from mlslib._common import Array


@dataclass(frozen=True)
class Convergence:
    """How a solver ended.

    Attributes
    ----------
    converged : bool
        False when the solver stopped at its iteration cap.
    n_iter : int
        The number of steps taken.
    residual : float
        The final value of the solver's stopping measure.
    history : ndarray
        The objective at each step that the solver recorded.

    Examples
    --------
    >>> from mlslib import IMLS
    >>> IMLS(gamma=1).fit([[0], [1], [2], [3], [4], [5]], list("aaabbb")).convergence_.converged
    True
    """

    converged: bool
    n_iter: int
    residual: float
    history: Array
