"""``mlslib fit`` and ``mlslib recalibrate``, which each write a model."""

from pathlib import Path
from typing import Any

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.adjusting import adjusting_columns
from mlslib.commands.cohorts import choose_tasks, introduce, read
from mlslib.commands.outputs import output
from mlslib.commands.terminal import say, show, warn, working
from mlslib.evaluation.shipped import Recipe, shipped
from mlslib.models.decision import DecisionRule
from mlslib.models.steps import steps_of
from mlslib.saved.file import load_model, save_model
from mlslib.saved.matching import unused_modalities
from mlslib.saved.predictor import Predictor
from mlslib.saved.recalibration import class_shares
from mlslib.saved.scoring import guarded

HOLD_TRAINING_ROWS = ("hLRR", "KNN")
_FEW = 10


def fit(
    source: str, out: Path, method: str, task: str | None, adjust: bool, rule: DecisionRule
) -> None:
    """Fit and save a model, and say what it holds."""
    target = output(out, "fit", source)
    cohort = read(source)
    introduce(cohort)
    chosen = None if task is None else choose_tasks(cohort, [task])[0]
    recipe = shipped(cohort, chosen, method, adjust, rule)
    with working(f"Fitting {recipe.method.name}"), target.writing() as scratch:
        save_model(predictor := recipe.fit(), scratch)
    _report(predictor, recipe)
    say()
    say(f"Wrote {out}. mlslib evaluate measures how well it does on unseen subjects.")
    for remark in unused_modalities(predictor):
        warn(remark)
    if small := [name for name, count in predictor.counts.items() if count < _FEW]:
        warn(f"Fewer than {_FEW} subjects are {listing(small, 20)}, so the model is unreliable.")
    if predictor.calibration and predictor.calibration.slope == 0:
        warn("Out-of-fold scores showed no signal, so everyone gets the same probabilities.")
    _warn_of_rows(predictor, out)


def recalibrate(path: Path, source: str | None, out: Path, prevalence: Any) -> None:
    """Save a copy of a model for another population."""
    target = output(out, "recalibrate", source)
    model = guarded(load_model(path))
    if target.path.exists() and target.path.samefile(path):
        raise InputError(f"{out} is the model to recalibrate. Choose another --out.")
    cohort = None if source is None else read(source)
    with working("Recalibrating"), target.writing() as scratch:
        save_model(new := model.recalibrated(cohort, prevalence=prevalence), scratch)
    shares = {"Before": class_shares(model), "Now": class_shares(new)}
    table = pd.DataFrame(shares, pd.Index(new.classes_, name="Class"), dtype=float)
    remarks = [f"Before: {model.describe_rule()}", f"Now: {new.describe_rule()}"]
    show("The probabilities assume these shares of the classes", table, remarks)
    say()
    say(f"Wrote {out}. Validate it on other subjects than any that recalibrated it.")
    _warn_of_rows(new, out)


def _warn_of_rows(model: Predictor, out: Path) -> None:
    if model.method in HOLD_TRAINING_ROWS:
        warn(
            f"{out} contains training rows, because {model.method} compares new subjects with "
            "them. Share it only with people who may see the data."
        )


def _report(predictor: Predictor, recipe: Recipe) -> None:
    cohort = recipe.cohort
    adjuster, classifier = steps_of(predictor)
    table = cohort.availability.groupby(recipe.y).sum().add_prefix("with ")
    table.insert(0, "Subjects", pd.Series(predictor.counts))
    remarks = ["Probabilities assume these shares of the classes.", predictor.describe_rule()]
    if settings := getattr(classifier, "best_params_", None):
        remarks.append(f"Tuning chose {', '.join(f'{k} = {v:.3g}' for k, v in settings.items())}.")
    if predictor.calibration:
        remarks.append("Probabilities are calibrated on out-of-fold scores.")
    if predictor.eligible:
        remarks.append(f"It is for subjects diagnosed {', '.join(predictor.eligible)}.")
    if adjuster:
        columns = ", ".join(adjusting_columns(cohort))
        remarks.append(f"Adjusted for {columns}, which new subjects need too.")
    show(f"{predictor.method} was trained on", table.rename_axis("Class"), remarks)
