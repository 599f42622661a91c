"""The global minimum of Eq. 8, through its reduction to a sparse linear model.

At an optimum the C classifiers are one vector of length s, and the latent space has rank one, so

    F(s) = λC²s²/2 + G(s),   G(s) = C · (the reduced problem at κ = β/(Cs²), α = γ/(Cs)).

G never rises with s. F can have several local minima, and the null model s → 0 can win.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from mlslib._common import Array
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.imls.objective import IMLSData, IMLSSolution, imls_objective
from mlslib.solvers.imls.path import ReducedProblem

_SCAN_STEP = 0.4  # in log s
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class ProfilePoint:
    """The best model whose classifier has length s = exp(log_s), with F and dF/d(log s) there."""

    log_s: float
    kappa: float
    coef: Array
    intercept: float
    G: float
    F: float
    slope: float
    n_iter: int
    residual: float
    converged: bool


class ObjectiveProfile:
    """F as a function of log s. Each evaluation starts from the nearest earlier one."""

    def __init__(
        self,
        data: IMLSData,
        lam: float,
        beta: float,
        gamma: float,
        n_classifiers: int,
        tol: float = 1e-6,
        max_iter: int = 200,
    ) -> None:
        self.problem = ReducedProblem(data)
        self.lam, self.beta, self.gamma, self.C = lam, beta, gamma, n_classifiers
        self.tol, self.max_iter = tol, max_iter
        self.points: dict[float, ProfilePoint] = {}
        self.null_intercept = float(np.average(data.y, weights=data.weight))
        self.null_value = self.C * float(data.weight @ (data.y - self.null_intercept) ** 2)

    def __call__(self, log_s: float) -> ProfilePoint:
        if log_s not in self.points:
            self.points[log_s] = self._solve(log_s)
        return self.points[log_s]

    @property
    def best(self) -> ProfilePoint:
        """The lowest point so far."""
        return min(self.points.values(), key=lambda point: point.F)

    def _solve(self, log_s: float) -> ProfilePoint:
        s, C = float(np.exp(log_s)), self.C
        kappa, alpha = self.beta / (C * s**2), self.gamma / (C * s)
        if self.points:
            near = self.points[min(self.points, key=lambda other: abs(other - log_s))]
            alphas, start = np.array([alpha]), np.append(near.coef, near.intercept)
        else:
            alphas, start = self.problem.approach(alpha, self.problem.alpha_max(kappa)), None
        path = self.problem.path(kappa, alphas, start, self.tol, self.max_iter)
        coef, intercept = path.coef[-1], float(path.intercept[-1])
        G, ridge = C * float(path.objective[-1]), self.lam * (C * s) ** 2
        # By the envelope theorem, v and b can be held fixed in the derivative.
        slope = ridge - C * self.problem.stationary_lam(kappa, alpha, coef, intercept)
        record = int(path.n_iter.sum()), float(path.residual[-1]), bool(path.converged[-1])
        return ProfilePoint(log_s, kappa, coef, intercept, G, G + ridge / 2, slope, *record)


def solve_imls_exact(
    data: IMLSData,
    lam: float,
    beta: float,
    gamma: float,
    n_components: int = 1,
    n_classifiers: int = 1,
    tol: float = 1e-6,
    max_iter: int = 200,
) -> IMLSSolution:
    """Find the global minimum of Eq. 8 in Zhou 2020.

    Parameters
    ----------
    data : IMLSData
        The subjects and their classes.
    lam, beta, gamma : float
        The penalties on the classifiers, on disagreement between modalities, and on features.
    n_components, n_classifiers : int
        The size h of the latent space, and the number C of classifiers.
    tol, max_iter
        For each convex problem along the search: the KKT residual relative to the ℓ1 weight, and
        the most Newton steps.

    Examples
    --------
    >>> import numpy as np
    >>> from mlslib.solvers import IMLSData, solve_imls_exact
    >>> y = np.array([1, 1, -1, -1])
    >>> data = IMLSData(np.c_[2.0 * y], np.ones((4, 1), bool), np.array([0, 1]), y, np.ones(4))
    >>> solve_imls_exact(data, lam=1, beta=1, gamma=1).convergence.converged
    True
    """
    profile = ObjectiveProfile(data, lam, beta, gamma, n_classifiers, tol, max_iter)
    _refine(profile, _scan(profile))
    best, points = profile.best, list(profile.points.values())
    if profile.null_value > best.F:
        latent = profile.problem.latent(best.kappa, best.coef, best.intercept)
        reduced = best.coef, best.intercept, latent, float(np.exp(best.log_s))
    else:
        reduced = 0 * best.coef, profile.null_intercept, 0 * data.y, 0.0
    V, H, W, b = lift(*reduced, n_components, n_classifiers)
    convergence = Convergence(
        converged=all(point.converged for point in points),
        n_iter=sum(point.n_iter for point in points),
        residual=best.residual,
        history=np.minimum.accumulate([profile.null_value] + [point.F for point in points]),
    )
    return IMLSSolution(V, H, W, b, imls_objective(data, V, H, W, b, lam, beta, gamma), convergence)


def lift(
    coef: Array, intercept: float, latent: Array, s: float, n_components: int, n_classifiers: int
) -> tuple[Array, Array, Array, Array]:
    """V = v uᵀ/s, H = latent uᵀ/s and w_c = s·u. Any unit u serves; this one is the diagonal."""
    u = np.full(n_components, n_components**-0.5)
    V, H = np.outer(coef, u / (s or 1)), np.outer(latent, u / (s or 1))
    return V, H, np.outer(s * u, np.ones(n_classifiers)), np.full(n_classifiers, intercept)


def _scan(profile: ObjectiveProfile) -> list[ProfilePoint]:
    """Walk s down from where the ridge term alone exceeds the null model.

    Stop once G alone reaches the best value so far, because no smaller s can then win.
    """
    log_s = 0.5 * np.log(2 * profile.null_value / (profile.lam * profile.C**2))
    scanned = [profile(log_s)]
    while (1 - _NEGLIGIBLE) * min(profile.best.F, profile.null_value) > scanned[-1].G:
        scanned.append(profile(scanned[-1].log_s - _SCAN_STEP))
    return scanned


def _refine(profile: ObjectiveProfile, scanned: list[ProfilePoint]) -> None:
    """Find the local minimum between each pair of neighbours whose slopes enclose one."""
    for high, low in zip(scanned, scanned[1:], strict=False):
        floor = (low.F - low.G) + high.G
        if low.slope < 0 < high.slope and floor < profile.best.F:
            brentq(lambda log_s: profile(log_s).slope, low.log_s, high.log_s, xtol=1e-8)
