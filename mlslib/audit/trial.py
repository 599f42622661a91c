"""The model that ``mlslib fit`` saves, scored on people whom it was not fitted to."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from mlslib._common import Array, InputError, Split, listing
from mlslib.audit.analysis import Audit, Exhibit, framed, holding_out
from mlslib.audit.cells import Cell
from mlslib.cohort.cohort import PROGRESSION, Cohort, Task
from mlslib.evaluation.balance import people
from mlslib.evaluation.disclosure import SMALLEST_CELL
from mlslib.evaluation.experiment import Experiment, Multiclass
from mlslib.evaluation.fold import Fold
from mlslib.evaluation.profiles import Profile, get_profile
from mlslib.evaluation.results import Results
from mlslib.evaluation.shipped import Recipe
from mlslib.models.anonymity import FEWEST, shares
from mlslib.models.decision import UNCERTAIN
from mlslib.models.steps import steps_of
from mlslib.saved.matching import match_columns, true_classes
from mlslib.saved.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Trial:
    """Fitted models, and the people on whom each is tested. It holds subjects' data.

    Make one with ``cross_validated``, ``held_out`` or ``validated``.

    Attributes
    ----------
    source : Cohort
        Everyone who was read.
    cohort : Cohort
        Those who were scored, with their class as ``y``. Each task splits the classes in two: at
        each stage if they are ordered, and otherwise each class against the rest.
    X : DataFrame
        Their values, in the model's columns.
    models : list of Predictor
        One for each fold.
    splits : list of (train, test)
        The rows of ``cohort`` in each fold.
    profile : Profile or None
        The cross-validation; ``None`` if one fixed model is tested.
    training : Cohort or None
        The people who trained that model, if they are known.
    refused : Cohort or None
        Those whom the model would not score.
    design : str
        Who was held out, in words.
    remarks : tuple of str
        Warnings from fitting, and from matching columns. They can name subjects.

    Examples
    --------
    >>> from mlslib import load_cohort, shipped
    >>> from mlslib.audit import Trial
    >>> cohort = load_cohort("craig-schapiro")
    >>> trial = Trial.held_out(shipped(cohort), range(100))
    >>> len(trial.training), len(trial.cohort)
    (233, 100)
    """

    source: Cohort
    cohort: Cohort
    X: pd.DataFrame
    models: list[Predictor]
    splits: list[Split]
    profile: Profile | None = None
    training: Cohort | None = None
    refused: Cohort | None = None
    design: str = ""
    remarks: tuple[str, ...] = ()

    @classmethod
    def cross_validated(
        cls, recipe: Recipe, profile: Profile | str = "quick", seed: int = 0, n_jobs: int = -1
    ) -> Self:
        """Fit a ``recipe`` to each fold that ``profile`` and ``seed`` give, on ``n_jobs`` cores."""
        experiment = _folds(recipe, get_profile(profile), seed)
        fits = Parallel(n_jobs, max_nbytes=None)(
            delayed(_fit)(recipe, train, k < experiment.profile.outer)
            for k, (train, _) in enumerate(experiment.splits)
        )
        X, models = recipe.X, [model for model, _ in fits]
        splits = [
            (train, _passed(model, X, test))
            for model, (train, test) in zip(models, experiment.splits, strict=True)
        ]
        remarks = next((tuple(own) for _, own in fits if own), ())
        trial = cls(recipe.cohort, experiment.cohort, X, models, splits, experiment.profile)
        return replace(trial, remarks=remarks)._scored_only()

    @classmethod
    def held_out(cls, recipe: Recipe, rows: Iterable[int]) -> Self:
        """Fit a ``recipe`` to everyone but the people in some ``rows``, and test it on those."""
        train, test = holding_out(recipe.cohort, np.array(list(rows), dtype=int))
        sizes = pd.Series(people(recipe.cohort)[train]).groupby(recipe.y[train]).nunique()
        if len(classes := set(recipe.y[test])) < 2:
            found = f"only {listing(classes)}" if classes else "none of the model's classes"
            raise InputError(f"The held-out subjects have {found}. A test needs two classes.")
        if small := [name for name in np.unique(recipe.y) if sizes.get(name, 0) < FEWEST]:
            raise InputError(f"Too few subjects with {listing(small)} are left to train on.")
        model, remarks = _fit(recipe, train, True)
        trial = cls.validated(model, recipe.cohort.take(test))
        training = _classified(recipe.cohort, recipe.y, recipe.positive).take(train)
        return replace(
            trial, source=recipe.cohort, training=training, remarks=(*remarks, *trial.remarks)
        )

    @classmethod
    def validated(cls, model: Predictor, cohort: Cohort) -> Self:
        """Test a fitted ``model`` on a labelled ``cohort``, which must match it."""
        y, (X, remarks) = true_classes(model, cohort), match_columns(model, cohort)
        if not model.has_probabilities:
            raise InputError("This model gives no probabilities. Models from mlslib fit always do.")
        if others := sorted(set(cohort.y[y.isna()])):
            remarks.append(f"The model has no class for {listing(others)}, so they are left out.")
        why = model.withheld(X[y.notna()]).replace("", None)
        remarks += [f"{why.count()} not scored, most often as: {text}." for text in why.mode()[:1]]
        # The other classes' shares and intervals would give a tiny class's size away.
        sizes = pd.Series(people(cohort), y.index)[why.index[why.isna()]].groupby(y).nunique()
        if small := listing(sizes.index[sizes < SMALLEST_CELL]):
            remarks.append(f"Under {SMALLEST_CELL} people have {small}, so they are left out.")
        known = y.notna().to_numpy() & ~y.isin(sizes.index[sizes < SMALLEST_CELL]).to_numpy()
        rows = _passed(model, X[known], np.arange(known.sum()))
        if y[known].iloc[rows].nunique() < 2:
            raise InputError(f"Too few subjects can be scored in two classes. {' '.join(remarks)}")
        at = model.decision.positive if model.decision else None
        positive = None if at is None else model.classes_[at]
        tested = _classified(cohort.take(known), y[known].to_numpy(), positive)
        trial = cls(cohort, tested, X[known], [model], [(rows, rows)], remarks=tuple(remarks))
        return trial._scored_only()

    @property
    def method(self) -> str:
        """The name of the model's method."""
        return self.models[0].method or "The model"

    @property
    def classes(self) -> list[str]:
        """The classes of the tested people. Ordered ones run from the mildest."""
        tasks = self.cohort.tasks
        sides = {name: sum(name in t.positive for t in tasks) for name in np.unique(self.cohort.y)}
        return sorted(sides, key=sides.__getitem__)

    @property
    def is_ordered(self) -> bool:
        """Whether there are several classes, and they are stages."""
        return 1 < len(self.cohort.tasks) < len(self.classes)

    @property
    def adjusted_for(self) -> tuple[str, ...]:
        """The site and covariates whose effects the model removes."""
        adjuster = steps_of(self.models[0])[0]
        return tuple(adjuster.adjustment_.columns) if adjuster else ()

    @cached_property
    def scored(self) -> pd.DataFrame:
        """Each prediction's ``row``, ``fold``, ``person``, true class and decision."""
        parts = [
            pd.DataFrame({"row": test, "fold": k, "decision": model.predict(X).astype(str)})
            for k, (model, X, test) in enumerate(self.folds())
        ]
        found = pd.concat(parts, ignore_index=True)
        person, truth = people(self.cohort)[found["row"]], self.cohort.y.to_numpy()[found["row"]]
        return found.assign(person=person, weight=shares(person), truth=truth)

    def folds(self, repeats: bool = True) -> Iterator[tuple[Predictor, pd.DataFrame, Array]]:
        """Each model, with its test values and rows. Without ``repeats``, everyone comes once."""
        most = None if repeats or not self.profile else self.profile.outer
        for model, (_, test) in zip(self.models[:most], self.splits, strict=False):
            yield model, self.X.iloc[test], test

    def predictions(self, task: Task) -> pd.DataFrame:
        """``scored``, with the outcome, the probability and the call for one ``task``."""
        found, chance = self.scored, self._chances[list(task.positive)].sum(axis=1)
        positive, is_sure = found["decision"].isin(task.positive), found["decision"] != UNCERTAIN
        return found.assign(
            y=found["truth"].isin(task.positive).astype(int),
            probability=chance,
            score=chance,
            positive=positive,
            negative=is_sure & ~positive,
        )

    def results(self, task: Task, scores: dict[str, pd.Series]) -> Results:
        """Named ``scores`` for the rows of ``scored``, as an experiment on one ``task``."""
        experiment = Experiment(self.cohort.for_task(task), {}, custom_splits=self.splits)
        folds = {
            name: [Fold(own.to_numpy()) for _, own in values.groupby(self.scored["fold"])]
            for name, values in scores.items()
        }
        return Results(experiment, folds)

    def audit(self, *items: Cell | Exhibit) -> Audit:
        """Cells and exhibits, given as ``items``, as an audit of the tested people."""
        cells = [item for item in items if isinstance(item, Cell)]
        exhibits = [item for item in items if isinstance(item, Exhibit)]
        frame = framed(cells, self.cohort, self.profile, self.method)
        return Audit(frame, [own for own in exhibits if own.table in set(frame["table"])])

    def _scored_only(self) -> Self:
        """Every table must be of the same people, or their difference would describe the rest."""
        kept = np.isin(np.arange(len(self.X)), np.concatenate([test for _, test in self.splits]))
        at, refused = np.cumsum(kept) - 1, self.cohort.take(~kept)
        splits = [(at[train[kept[train]]], at[test]) for train, test in self.splits]
        if any(not len(test) for _, test in splits):
            raise InputError("In one fold, the model could score nobody. Check the values' units.")
        scored = self.cohort.take(kept)
        return replace(self, cohort=scored, X=self.X[kept], splits=splits, refused=refused)

    @cached_property
    def _chances(self) -> pd.DataFrame:
        chances = np.vstack([model.predict_proba(X) for model, X, _ in self.folds()])
        return pd.DataFrame(chances, columns=self.models[0].classes_.astype(str))


def _folds(recipe: Recipe, profile: Profile, seed: int) -> Experiment:
    """An experiment without estimators, which has the recipe's classes and folds."""
    cohort = _classified(recipe.cohort, recipe.y, recipe.positive)
    return (Multiclass if len(cohort.tasks) > 1 else Experiment)(cohort, {}, profile, seed)


def _fit(recipe: Recipe, rows: Array, next_test: bool) -> tuple[Predictor, list[str]]:
    """A model and its warnings, which a worker would otherwise print by itself."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        return recipe.fit(rows, next_test), [str(warning.message) for warning in caught]


def _passed(model: Predictor, X: pd.DataFrame, rows: Array) -> Array:
    """The rows that a model agrees to score together. Some objections rest on the whole batch."""
    while len(rows) and not (fine := model.withheld(X.iloc[rows]).to_numpy() == "").all():
        rows = rows[fine]
    return rows


def _classified(cohort: Cohort, y: Array, positive: str | None) -> Cohort:
    """The cohort with a model's classes in place of its diagnoses, and the tasks they give."""
    labels = pd.Series(y, cohort.y.index).astype(str)
    classes = sorted(set(labels))
    # Each of the study's tasks that these people can answer, in terms of the classes.
    asked = {}
    for task in reversed(cohort.tasks):
        mild, severe = (set(labels[cohort.is_labelled(s)]) for s in (task.negative, task.positive))
        if mild and severe and not mild & severe:
            asked[(*sorted(mild), *sorted(severe))] = task.name
    order = sorted(classes, key=lambda c: (c == positive, sum(key[-1] == c for key in asked)))
    if len(order) == 2 or set(asked) == set(combinations(order, 2)):
        sides = [(tuple(order[k:]), tuple(order[:k])) for k in range(1, len(order))]
        names = [f"{' + '.join(severe)} vs {' + '.join(mild)}" for severe, mild in sides]
        names = [asked.get(tuple(order), names[0])] if len(order) == 2 else names
    else:
        sides = [((c,), tuple(other for other in classes if other != c)) for c in classes]
        names = [f"{c} vs rest" for c in classes]
    tasks = tuple(Task(name, *own) for name, own in zip(names, sides, strict=True))
    subjects = cohort.subjects.drop(columns=PROGRESSION, errors="ignore")
    return replace(cohort, y=labels, subjects=subjects, tasks=tasks)
