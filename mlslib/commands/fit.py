"""``mlslib fit``: train one method on everyone, and save it with its probabilities."""

from pathlib import Path

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.cohort.adjusting import adjusted, adjusting_columns, model_input
from mlslib.cohort.cohort import Cohort
from mlslib.commands.cohorts import choose_tasks, introduce, read
from mlslib.commands.matching import eligible_diagnoses, unused_modalities
from mlslib.commands.outputs import output
from mlslib.commands.terminal import counted, say, show, warn, working
from mlslib.evaluation.fold import fit_steps
from mlslib.evaluation.methods import Method, find_methods
from mlslib.evaluation.profiles import PROFILES
from mlslib.models.anonymity import FEWEST, people_of
from mlslib.models.calibration import calibrate, enough_folds
from mlslib.models.predictor import Predictor, model_modalities, steps_of
from mlslib.saved.file import save_model

HOLD_TRAINING_ROWS = ("hLRR", "KNN")
_FEW = 10


def fit(source: str, out: Path, method_name: str, task_name: str | None, adjust: bool) -> None:
    """Fit and save a model, and say what it holds."""
    target = output(out, "fit", source)
    cohort = read(source)
    (method,) = find_methods([method_name])
    introduce(cohort)
    diagnoses = cohort.y.nunique()
    cohort, y = _classes(cohort, task_name)
    eligible = eligible_diagnoses(cohort.y, narrowed=cohort.y.nunique() < diagnoses)
    with working(f"Fitting {method.name}"):
        predictor = fit_predictor(cohort, y, method, adjust, eligible)
        with target.writing() as scratch:
            save_model(predictor, scratch)
    _report(predictor, cohort, y)
    say()
    say(f"Wrote {out}. mlslib evaluate measures how well {method.name} does on unseen subjects.")
    for remark in unused_modalities(predictor):
        warn(remark)
    if small := [name for name, count in predictor.counts.items() if count < _FEW]:
        warn(f"Fewer than {_FEW} subjects are {listing(small, 20)}, so the model is unreliable.")
    if predictor.calibration and predictor.calibration.slope == 0:
        warn("Out-of-fold scores showed no signal, so everyone gets the same probabilities.")
    if method.name in HOLD_TRAINING_ROWS:
        warn(
            f"{out} contains training rows, because {method.name} compares new subjects with them. "
            "Share it only with people who may see the data."
        )


def fit_predictor(
    cohort: Cohort, y: Array, method: Method, adjust: bool = True, eligible: tuple[str, ...] = ()
) -> Predictor:
    """Tune, fit and calibrate, with each person's visits in one fold throughout."""
    classifier = method.build(cohort.modalities, PROFILES["standard"])
    model = adjusted(classifier, cohort) if adjust else classifier
    X, observed = model_input(cohort) if adjust else cohort.X, cohort.availability.to_numpy()
    if hasattr(classifier, "predict_proba"):
        fit_steps(model, X, y, cohort.groups)
        calibration = None
    else:
        default, classifier.cv = classifier.cv, enough_folds(y, observed, cohort.groups, seed=0)
        fit_steps(model, X, y, cohort.groups)
        classifier.cv = default  # the folds are row numbers, which have no place in a saved model
        calibration = calibrate(model, X, y, observed, cohort.groups)
    classes, sizes = np.unique(y, return_counts=True)
    counts = dict(zip(classes, sizes.tolist(), strict=True))
    predictor = Predictor(model, calibration, method.name, cohort.name, counts, eligible=eligible)
    if not model_modalities(predictor, used=True):
        raise InputError("No column can be used: each is constant, or too few subjects have it.")
    return predictor.knowing(X, cohort.groups)


def _classes(cohort: Cohort, task_name: str | None) -> tuple[Cohort, Array]:
    """The subjects to train on, and their classes: a task's two sides, or every diagnosis."""
    y = cohort.y.to_numpy(dtype=object)
    if task_name is not None:
        (task,) = choose_tasks(cohort, [task_name])
        cohort = cohort.for_task(task)
        sides = np.array([" + ".join(task.negative), " + ".join(task.positive)], dtype=object)
        y = sides[cohort.is_labelled(task.positive).astype(int)]
    if len(set(y)) < 2:
        raise InputError(
            f"A model needs two classes, but the subjects have only {listing(set(y)) or 'none'}."
        )
    sizes = pd.Series(people_of(cohort.groups, len(y))).groupby(y).nunique()
    if small := [f"{name} has {counted(n, 'subject')}" for name, n in sizes.items() if n < FEWEST]:
        raise InputError(
            f"A class needs at least {FEWEST} subjects, but {', '.join(small)}. Leave it out with "
            "--task, or join it to another with rename under [labels]."
        )
    return cohort, y


def _report(predictor: Predictor, cohort: Cohort, y: Array) -> None:
    adjuster, classifier = steps_of(predictor)
    table = cohort.availability.groupby(y).sum().add_prefix("with ")
    table.insert(0, "Subjects", pd.Series(predictor.counts))
    remarks = ["Probabilities assume these shares of the classes."]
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
