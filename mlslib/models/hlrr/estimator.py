"""hLRR: a low-rank representation and an SVM for each availability group, and a vote."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlslib._common import Array, Split
from mlslib.grouping import Group, Modalities, overlapping_groups
from mlslib.models.base import ClassWeight, ModalClassifier, Rule, Setting, Sweep
from mlslib.models.hlrr.group import GroupLearner, Representation, Stopwatch
from mlslib.models.hlrr.vote import Tally, Vote, Voter, prior_score
from mlslib.models.limits import COUNT, NON_NEGATIVE, POSITIVE, Limit, one_of, optional
from mlslib.models.linear import fit_svm
from mlslib.models.tuning import shared_settings, sweep_costs
from mlslib.models.views import Target, Views
from mlslib.solvers.hlrr.solve import SOLVERS

MAX_SUBJECTS = 800
# Every vote counts the same, so a group too small to learn from must not get one.
SMALLEST_GROUP = 10
# A sweep keeps up to this many numbers of its representations, to spare the final fit.
_MOST_KEPT = 20_000_000

Learned = list[tuple[Group, Representation]]


@dataclass(eq=False, repr=False)
class HLRR(ModalClassifier):
    """High-order Laplacian regularised low-rank representation (Dong et al. 2021).

    Subjects who have at least a set of modalities form a group. With a group's D features in the
    rows of X and the Laplacian L of a hypergraph over its subjects, the representation Z solves

        minimise ‖Z‖_* + λ‖Z‖₁ + β tr(Z L Zᵀ) + (γ/√D)‖E‖₁  subject to  X = XZ + E, Z ≥ 0.

    X is centred and scaled to unit mean squared length. Each group trains a linear SVM on the
    columns of Z. A new subject is coded against the training subjects of every group whose
    modalities they have, and those groups vote. The fitted model contains training rows.

    Parameters
    ----------
    lam : float
        Weight of sparsity: a larger value describes each subject by fewer others.
    beta : float
        Weight of the hypergraph. Zero removes it.
    gamma : float
        Weight of the error. Dividing it by √D lets one value suit narrow and wide groups. Below
        about 0.5 nearly everything counts as error, and Z vanishes.
    C : float
        The SVMs' cost, on features whose variances sum to one.
    features : {"codes", "denoised", "raw"}
        What the SVMs see: Z as in the paper, XZ, or X with no representation at all.
    low_rank : bool
        False removes ‖Z‖_*.
    hypergraph : {"sparse", "knn"}
        A hyperedge holds a subject and those who represent them sparsely, or those nearest.
    n_neighbors : int
        For ``hypergraph="knn"``.
    max_subjects : int or None
        The problem is cubic in a group's size. A larger group learns Z on a random subset of this
        size and codes the rest against it. Its SVM still trains on everyone.
    solver : {"fast", "published"}
        Our splitting method, or the paper's linearised ADM. They reach the same optimum.
    tol : float or None
        The solver's relative residual. The default leaves the objective about 0.2% above the
        optimum in a wide group and 1% in a narrow one, which is ample for classification.
    max_iter : int
        The most iterations for one group. Reaching it gives a warning.
    random_state : int or None
        Seeds the subset.
    gamma_scale : {"group", "standardised"}
        With ``"standardised"``, the error term is γ‖E‖₁ on the standardised features as they are,
        which is the plainest reading of the paper. That γ is about 1/D of the default scale's.

    Attributes
    ----------
    rules_ : list of Vote
        The groups' encoders and SVMs.
    n_iter_ : int
        The most iterations that any group took.

    Examples
    --------
    >>> from mlslib import HLRR, load_cohort
    >>> cohort = load_cohort("craig-schapiro")
    >>> model = HLRR(cohort.modalities).fit(cohort.X[:100], cohort.y[:100])
    >>> len(model.rules_[0].voters)
    7
    """

    modalities: Modalities = None
    lam: float = 0.1
    beta: float = 10.0
    gamma: float = 4.0
    C: float = 1.0
    features: str = "codes"
    low_rank: bool = True
    hypergraph: str = "sparse"
    n_neighbors: int = 10
    max_subjects: int | None = MAX_SUBJECTS
    solver: str = "fast"
    tol: float | None = None
    max_iter: int = 1000
    class_weight: ClassWeight = None
    standardize: bool = True
    random_state: Any = 0
    gamma_scale: str = "group"

    _limits = {
        "lam": NON_NEGATIVE,
        "beta": NON_NEGATIVE,
        "gamma": POSITIVE,
        "gamma_scale": one_of("group", "standardised"),
        "C": POSITIVE,
        "features": one_of("codes", "denoised", "raw"),
        "low_rank": Limit(lambda value: isinstance(value, bool | np.bool_), "True or False"),
        "hypergraph": one_of("sparse", "knn"),
        "n_neighbors": COUNT,
        "max_subjects": optional(Limit(lambda v: COUNT.allows(v) and v > 1, "a count above 1")),
        "solver": one_of(*SOLVERS),
        "tol": optional(POSITIVE),
        "max_iter": COUNT,
    }

    @property
    def n_iter_(self) -> int:
        """The most iterations that any group took."""
        return max(int(rule.diagnostics["n_iter"].max(initial=0)) for rule in self.rules_)

    def _fit(self, views: Views, targets: Sequence[Target]) -> list[Rule]:
        stopwatch = Stopwatch()
        return self._elect(self._learn(views, targets, stopwatch), targets, stopwatch)

    def _learn(self, views: Views, targets: Sequence[Target], stopwatch: Stopwatch) -> Learned:
        return [
            (group, GroupLearner(views, group, stopwatch).represent(self))
            for group in voting_groups(views, targets)
        ]

    def _elect(
        self, learned: Learned, targets: Sequence[Target], stopwatch: Stopwatch
    ) -> list[Rule]:
        """Put an SVM on each representation. All the targets share the representations."""
        with stopwatch.stage("coding"):
            encoders = [representation.encoder() for _, representation in learned]
        if not any(encoder.gain for encoder in encoders):
            warnings.warn(_NOTHING_LEARNED, UserWarning, stacklevel=4)
        with stopwatch.stage("svm"):
            panels = [
                tuple(
                    Voter(encoder, fit_svm(found.features, target.take(group.members), self.C))
                    for (group, found), encoder in zip(learned, encoders, strict=True)
                    if _has_both_sides(target, group.members)
                )
                for target in targets
            ]
        diagnostics = {f"seconds_{name}": np.array(t) for name, t in stopwatch.seconds.items()}
        diagnostics["group_sizes"] = np.array([len(group.members) for group, _ in learned])
        diagnostics["n_iter"] = np.array([found.n_iter for _, found in learned])
        return [
            Vote(voters, prior_score(target), diagnostics)
            for voters, target in zip(panels, targets, strict=True)
        ]

    def _sweep(
        self,
        views: Views,
        targets: Sequence[Target],
        settings: Sequence[Setting],
        splits: Sequence[Split],
    ) -> Sweep:
        """No labels go into a representation, so all folds and costs share it."""
        candidates = [self._with(setting) for setting in settings]
        shared = [positions for _, positions in shared_settings(settings, "C")]
        groups, stopwatch = voting_groups(views, targets), Stopwatch()
        tallies = [Tally(len(settings), len(test), len(targets)) for _, test in splits]
        keep = 2 * len(shared) * sum(len(group.members) ** 2 for group in groups) <= _MOST_KEPT
        kept: dict[int, Learned] = {}
        for group in groups:
            learner = GroupLearner(views, group, stopwatch)
            for positions in shared:
                found = learner.represent(candidates[positions[0]])
                costs = {k: candidates[k].C for k in positions}
                with stopwatch.stage("svm"):
                    _cast(tallies, splits, targets, group.members, found.features, costs)
                for k in positions if keep or len(shared) == 1 else ():
                    kept.setdefault(k, []).append((group, found))

        def refit(k: int) -> list[Rule]:
            learned = kept.get(k) or candidates[k]._learn(views, targets, stopwatch)
            return candidates[k]._elect(learned, targets, stopwatch)

        scores = [
            tally.scores(np.array([prior_score(target.take(train)) for target in targets]))
            for tally, (train, _) in zip(tallies, splits, strict=True)
        ]
        return Sweep(scores, refit)


_NOTHING_LEARNED = (
    "hLRR found no representation in any group, so every score ignores the features. Raise gamma "
    "or lower lam, and check that some modality varies and is present in both classes."
)


def voting_groups(views: Views, targets: Sequence[Target]) -> list[Group]:
    """The overlapping groups that are large enough and have more than one class."""
    groups = [
        group
        for group in overlapping_groups(views.observed)
        if any(_has_both_sides(target, group.members) for target in targets)
    ]
    # In a tiny cohort the largest groups vote all the same.
    smallest = min(SMALLEST_GROUP, max((len(group.members) for group in groups), default=0))
    return [group for group in groups if len(group.members) >= smallest]


def _has_both_sides(target: Target, rows: Array) -> bool:
    return bool((target.y[rows] > 0).any() and (target.y[rows] < 0).any())


def _cast(
    tallies: Sequence[Tally],
    splits: Sequence[Split],
    targets: Sequence[Target],
    members: Array,
    features: Array,
    costs: dict[int, float],
) -> None:
    """Add one group's votes to each split's tally. ``costs`` goes by the settings' positions."""
    local = np.full(len(targets[0].y), -1)
    local[members] = np.arange(len(members))
    inside = [(local[a][local[a] >= 0], local[b][local[b] >= 0]) for a, b in splits]
    for t, target in enumerate(each.take(members) for each in targets):
        usable = [k for k, (train, _) in enumerate(inside) if _has_both_sides(target, train)]
        margins = sweep_costs(features, [target], [*costs.values()], [inside[k] for k in usable])
        for k, found in zip(usable, margins, strict=True):
            scored = np.flatnonzero(local[splits[k][1]] >= 0)
            tallies[k].add((np.array([*costs])[:, None], scored, t), found[..., 0])
