"""The mathematics: arrays in, a result with its convergence record out."""

from mlslib.solvers.convergence import Convergence
from mlslib.solvers.hlrr.solve import solve_hlrr
from mlslib.solvers.imls.alm import solve_imls_alm
from mlslib.solvers.imls.exact import solve_imls_exact
from mlslib.solvers.imls.objective import IMLSData

__all__ = [
    "Convergence",
    "IMLSData",
    "solve_hlrr",
    "solve_imls_alm",
    "solve_imls_exact",
]
