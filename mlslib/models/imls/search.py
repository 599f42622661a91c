"""The search behind ``IMLSCV``: every fold's paths at once, each ended when it stops helping."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlslib._common import Array, Split
from mlslib.models.base import ModalClassifier, Setting, Sweep, warn_unless
from mlslib.models.imls.latent import LatentRule, solver_data, warn_if_empty
from mlslib.models.views import Target, Views
from mlslib.solvers.convergence import Convergence
from mlslib.solvers.imls.design import Design
from mlslib.solvers.imls.exact import lift
from mlslib.solvers.imls.newton import begin, solve
from mlslib.solvers.imls.objective import IMLSSolution
from mlslib.solvers.imls.path import ReducedProblem
from mlslib.solvers.threads import one_thread

# With no signal at all, any α gives v = 0. This, times κ, then stands in for the largest.
_LEAST_ALPHA = 1e-9
# A path has turned when α has about halved without a gain in AUC. But AUC can stall among the
# first few features, so the loss must also fall slowly: per halving, by this share of its fall yet.
_PATIENCE, _GAIN, _LEVEL = 1.99, 1e-4, 0.3
# A later point overturns that if it gains this much AUC, and cuts the loss by this share plus
# this many subjects' worth.
_CLEAR_GAIN, _CLEAR_SHARE, _CLEAR_SUBJECTS = 0.03, 0.05, 10
# Folds that walk together. Leave-one-out would otherwise hold subjects × subjects many times over.
_MOST_FOLDS = 50


class PathPoint(ModalClassifier):
    """The reduced problem at one κ and one α, given as a share of the α that zeroes v."""

    def __init__(
        self,
        kappa: float = 1.0,
        alpha_ratio: float = 0.1,
        early_stopping: bool = False,
        tol: float = 1e-6,
        max_iter: int = 200,
    ) -> None:
        self.kappa = kappa
        self.alpha_ratio = alpha_ratio
        self.early_stopping = early_stopping
        self.tol = tol
        self.max_iter = max_iter

    def _fit_binary(self, views: Views, target: Target, design: Design | None = None) -> LatentRule:
        problem = ReducedProblem(solver_data(views, target), design)
        top = max(problem.alpha_max(self.kappa), _LEAST_ALPHA * self.kappa)
        alpha = top * self.alpha_ratio
        alphas = problem.approach(alpha, top)
        path = problem.path(self.kappa, alphas, tol=self.tol, max_iter=self.max_iter)
        warn_unless(bool(path.converged.all()), "IMLSCV")
        coef, intercept = path.coef[-1], float(path.intercept[-1])
        lam = problem.stationary_lam(self.kappa, alpha, coef, intercept)
        record = bool(path.converged[-1]), int(path.n_iter.sum()), float(path.residual[-1])
        solution = IMLSSolution(
            *lift(coef, intercept, problem.latent(self.kappa, coef, intercept), 1.0, 1, 1),
            objective=float(path.objective[-1]) + lam / 2,
            convergence=Convergence(*record, path.objective),
        )
        rule = LatentRule.of(solution, (lam, self.kappa, alpha))
        return warn_if_empty(rule, "No feature differs between the classes.")

    @one_thread
    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        design = Design(solver_data(views, targets[0]))
        points = [(setting["kappa"], setting["alpha_ratio"]) for setting in settings]
        walker = self if len(splits) <= _MOST_FOLDS else self._whole()
        by_fold: list[tuple[Array, ...]] = []
        for first in range(0, len(splits), _MOST_FOLDS):
            found = dict(walker._walk(design, targets, points, splits[first : first + _MOST_FOLDS]))
            by_fold += zip(*(found[point] for point in points if point in found), strict=True)
        tried = [own for own, point in zip(settings, points, strict=True) if point in found]
        return Sweep(
            [np.array(fold) for fold in by_fold],
            lambda k: [self._with(tried[k])._fit_binary(views, each, design) for each in targets],
            tried,
        )

    def _whole(self) -> "PathPoint":
        return self._with({"early_stopping": False})

    def _walk(
        self,
        design: Design,
        targets: Sequence[Target],
        points: Sequence[tuple[float, float]],
        splits: Sequence[Split],
    ) -> Iterator[tuple[tuple[float, float], list[Array]]]:
        """Yield each (κ, α ratio) that is reached, with each fold's held-out subjects × targets."""
        kappas, ratios = (sorted(set(values), reverse=True) for values in zip(*points, strict=True))
        n, width = design.U.shape
        weights = [design.weight * np.bincount(train, minlength=n) for train, _ in splits]
        everyone = begin(design, weights, [target.y for target in targets], kappas)
        top = {it: max(np.abs(it.gradient[:-1]).max(), _LEAST_ALPHA * it.kappa) for it in everyone}
        tests = [test for _, test in splits for _ in targets]
        signs = [target.y[test] for _, test in splits for target in targets]
        paths = {kappa: everyone[at :: len(kappas)] for at, kappa in enumerate(kappas)}
        history: dict[float, list[tuple[float, float, float]]] = {kappa: [] for kappa in kappas}
        for ratio in ratios:
            if not (live := [it for kappa in kappas for it in paths[kappa]]):
                break
            solve(design, live, [ratio * top[it] for it in live], self.tol, self.max_iter)
            warn_unless(all(it.has_converged(self.tol, self.max_iter) for it in live), "IMLSCV")
            for kappa in list(kappas):
                scores = [it.score[test] for it, test in zip(paths[kappa], tests, strict=True)]
                firsts = range(0, len(scores), len(targets))
                yield (kappa, ratio), [np.transpose(scores[k : k + len(targets)]) for k in firsts]
                history[kappa].append((ratio, *_auc_and_loss(scores, signs)))
                if self.early_stopping and has_turned(*np.transpose(history[kappa])):
                    kappas.remove(kappa)
        best = min(paths, key=lambda kappa: min(loss for *_, loss in history[kappa]))
        ratio, path = history[best][-1][0], paths[best]
        # The difference of two correlated features enters long after a path has turned, so look
        # ahead on the best one. In wide data that is costly, and noise enters first.
        while ratio > ratios[-1] and width <= n:
            ratio = max(ratio / 3, ratios[-1])
            solve(design, path, [ratio * top[it] for it in path], self.tol, self.max_iter)
            scores = [it.score[test] for it, test in zip(path, tests, strict=True)]
            if _is_clear_gain(*_auc_and_loss(scores, signs), np.vstack([*history.values()]), n):
                yield from self._whole()._walk(design, targets, points, splits)
                return


def _is_clear_gain(auc: float, loss: float, history: Array, n_subjects: int) -> bool:
    """Whether a point beats every row (α, AUC, loss) by more than chance would."""
    cut = _CLEAR_SHARE + _CLEAR_SUBJECTS / n_subjects
    return bool(auc > history[:, 1].max() + _CLEAR_GAIN and loss < (1 - cut) * history[:, 2].min())


def has_turned(alphas: Array, auc: Array, loss: Array) -> bool:
    """Whether a path, given by its falling α and its held-out results so far, can be ended."""
    earlier = alphas >= _PATIENCE * alphas[-1]
    if not earlier.any():
        return False
    fall = (loss[-2] - loss[-1]) / np.log2(alphas[-2] / alphas[-1])
    return bool(auc.max() <= auc[earlier].max() + _GAIN and fall <= _LEVEL * (loss[0] - loss[-1]))


def _auc_and_loss(scores: Sequence[Array], signs: Sequence[Array]) -> tuple[float, float]:
    """The AUC within folds, or NaN if none has both classes; and the total squared hinge."""
    wins, pairs = 0.0, 0
    for score, y in zip(scores, signs, strict=True):
        low, high = np.sort(score[y < 0]), np.sort(score[y > 0])
        wins += (low.searchsorted(high) + low.searchsorted(high, "right")).sum() / 2
        pairs += len(low) * len(high)
    hinge = np.maximum(1 - np.concatenate(signs) * np.concatenate(scores), 0)
    return wins / pairs if pairs else np.nan, hinge @ hinge
