"""The experiments of Zhou 2020, section 4. Each function lists one figure's experiments."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

from mlslib.baselines.concat import FeatConcatEnsemble
from mlslib.cohort.cohort import Cohort
from mlslib.evaluation.experiment import Experiment, NotApplicable, per_task, with_gaps
from mlslib.evaluation.methods import build_all, imls, powers
from mlslib.evaluation.profiles import Profile
from mlslib.evaluation.results import Results
from mlslib.grouping import Modalities
from mlslib.models.imls.estimator import IMLS
from mlslib.models.tuning import Tuned

SOLVERS = {"exact": "optimum", "alm": "ALM"}
# The middle of the ranges that section 4.5 recommends.
CENTRE = {"lam": 0.1, "beta": 0.1, "gamma": 1.0, "n_classifiers": 40, "n_components": 40}
PLANES = (("lam", "beta"), ("lam", "gamma"), ("beta", "gamma"), ("n_classifiers", "n_components"))


class SweepPoint(NamedTuple):
    """One cell of Fig. 9: two parameters set, and the rest at ``CENTRE``."""

    solver: str
    plane: tuple[str, str]
    values: tuple[float, ...]

    @property
    def name(self) -> str:
        """The cell's name in the results."""
        return f"{self.solver} {self.plane[0]}={self.values[0]} {self.plane[1]}={self.values[1]}"

    @property
    def setting(self) -> dict[str, Any]:
        """All of the estimator's parameters."""
        return {**CENTRE, **dict(zip(self.plane, self.values, strict=True)), "solver": self.solver}


def complete_tasks(cohort: Cohort) -> list[Cohort]:
    """Each task, on the subjects who have both of the pair's modalities."""
    return per_task(cohort.select(cohort.pair).complete(), "zhou")


def incomplete_tasks(cohort: Cohort) -> list[Cohort]:
    """Each task, on everyone who has either."""
    return per_task(with_gaps(cohort.select(cohort.pair)), "zhou")


def complete(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 3."""
    return [
        Experiment(task, build_all("complete", task.modalities, profile), profile)
        for task in complete_tasks(cohort)
    ]


def single(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 4, on the folds of Fig. 3."""
    _need_pair(cohort)
    return [
        Experiment(task, _on_each("single", task, task.pair, profile), profile)
        for task in complete_tasks(cohort)
    ]


def incomplete(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 5."""
    _need_pair(cohort)
    return [
        Experiment(task, build_all("incomplete", task.modalities, profile), profile)
        for task in incomplete_tasks(cohort)
    ]


def first_modality(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 6: everyone's first modality alone, against methods that also use the partial second."""
    _need_pair(cohort)
    first = cohort.pair[0]
    tasks = [task.take(task.availability[first].to_numpy()) for task in incomplete_tasks(cohort)]
    return [
        Experiment(
            task,
            {
                **_on_each("first", task, [first], profile),
                on("IMLS", first): imls({first: task.modalities[first]}, profile),
                **build_all("first+", task.modalities, profile),
                "Zero": build_all("incomplete", task.modalities, profile)["Zero"],
            },
            profile,
        )
        for task in tasks
    ]


def latent_ablation(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 7: CMLS against the same ensemble on concatenated features, by each solver."""

    def estimators(modalities: Modalities) -> dict[str, Any]:
        found = {}
        for solver, label in SOLVERS.items():
            concat = FeatConcatEnsemble(modalities, n_classifiers=40, solver=solver, growth=1.1)
            few = profile.name == "quick" and solver == "alm"
            lams = (
                powers(0, 2) if few else profile.pick(powers(-2, 3), powers(-1, 2), powers(-6, 3))
            )
            found[on("CMLS", label)] = _retuned(modalities, solver, 40, profile)
            found[on("FeatConcat", label)] = Tuned(concat, {"lam": lams[::-1]})
        return found

    return [Experiment(t, estimators(t.modalities), profile) for t in complete_tasks(cohort)]


def complete_ensemble(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 8, left: forty classifiers against one."""
    return [_ensemble("CMLS", task, profile) for task in complete_tasks(cohort)]


def incomplete_ensemble(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 8, right."""
    _need_pair(cohort)
    return [_ensemble("IMLS", task, profile) for task in incomplete_tasks(cohort)]


def sweep_points(profile: Profile) -> list[SweepPoint]:
    """The cells of Fig. 9."""
    weights = profile.pick([1e-6, 1e-3, 0.1, 1.0, 10.0, 1e3], powers(-6, 3), powers(-6, 3))
    sizes = profile.pick((10, 40, 80), range(10, 81, 10), range(10, 81, 10))
    return [
        SweepPoint(solver, plane, values)
        for solver, plane in product(SOLVERS, PLANES)
        for values in product(*[sizes if "n_components" in plane else weights] * 2)
    ]


def parameters(cohort: Cohort, profile: Profile) -> list[Experiment]:
    """Fig. 9: CMLS at fixed settings."""
    return [
        Experiment(
            task,
            {point.name: IMLS(task.modalities, **point.setting) for point in sweep_points(profile)},
            profile,
            n_folds=profile.sweep_folds,
        )
        for task in complete_tasks(cohort)
    ]


def on(method: str, variant: str) -> str:
    """The name of a method on one modality, or with one solver."""
    return f"{method} ({variant})"


def variants(names: Iterable[str], variant: str) -> list[str]:
    """The names that ``on`` made for one modality or solver."""
    return [name for name in names if name == on(name.split(" (")[0], variant)]


def alone(results: Results, modality: str) -> Results:
    """The part of Fig. 4 that uses one modality, under the methods' plain names."""
    names = variants(results.folds, modality)
    return Results(results.experiment, {name.split(" (")[0]: results.folds[name] for name in names})


def _need_pair(cohort: Cohort) -> None:
    if len(cohort.pair) < 2:
        raise NotApplicable("It has one modality, and this experiment needs two.")


def _on_each(
    comparison: str, task: Cohort, modalities: Sequence[str], profile: Profile
) -> dict[str, Any]:
    return {
        on(name, modality): model
        for modality in modalities
        for name, model in build_all(
            comparison, {modality: task.modalities[modality]}, profile
        ).items()
    }


def _retuned(modalities: Modalities, solver: str, n_classifiers: int, profile: Profile) -> Tuned:
    """Eq. 8 with γ tuned in units of √C, so that every C searches the same range of sparsity."""
    published = dict.fromkeys(("lam", "beta", "gamma"), powers(-6, 3)[::-1])
    gammas = [units * n_classifiers**0.5 for units in (5, 1.5, 0.5, 0.15)]
    grid = profile.pick({"gamma": gammas[:3]}, {"gamma": gammas}, published)
    model = IMLS(modalities, 1.0, 1.0, n_components=40, n_classifiers=n_classifiers, solver=solver)
    return Tuned(model, grid)


def _ensemble(name: str, task: Cohort, profile: Profile) -> Experiment:
    estimators: dict[str, Any] = {}
    for (solver, label), (suffix, size) in product(SOLVERS.items(), (("", 40), ("_s", 1))):
        setting: dict[str, Any] = {**CENTRE, "n_classifiers": size, "solver": solver}
        estimators[on(name + suffix, label)] = _retuned(task.modalities, solver, size, profile)
        estimators[on(name + suffix, f"{label}, fixed")] = IMLS(task.modalities, **setting)
    return Experiment(task, estimators, profile)
