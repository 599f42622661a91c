"""Does the model beat age and sex alone, and does a fixed model need each modality?"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlslib.audit.analysis import Audit, Exhibit
from mlslib.audit.cells import Cell, Row, as_family, guarded, weights
from mlslib.audit.curves import threshold_curve
from mlslib.audit.paired import AUC_GAIN, KEY, changes
from mlslib.audit.statistics import auc, auc_difference
from mlslib.audit.trial import Trial
from mlslib.cohort.cohort import Cohort, Task
from mlslib.evaluation.balance import people
from mlslib.evaluation.claims import ERROR_RATE
from mlslib.evaluation.disclosure import SMALLEST_GROUP
from mlslib.evaluation.metrics import ADJUSTED_AUC
from mlslib.evaluation.prose import join
from mlslib.grouping import balanced_folds
from mlslib.models.adjust import as_terms, common_levels
from mlslib.models.steps import model_modalities

REFERENCE, GAIN = "Covariates alone", "Gain in AUC"
_AGE_OR_SEX = re.compile(r"(?<![a-z])(age|sex)|gender", re.IGNORECASE)


def reference_columns(cohort: Cohort) -> list[str]:
    """The covariates, or else age and sex. Other demographics, such as MMSE, can be symptoms."""
    return list(cohort.covariates or filter(_AGE_OR_SEX.search, cohort.demographics))


def reference(trial: Trial) -> Audit:
    """The model against a logistic regression on the covariates, for the same people."""
    columns = reference_columns(trial.cohort)
    if not columns:
        return Audit(notes=["Reference model: left out. The study names no covariate, age or sex."])
    if trial.scored.groupby("truth")["person"].nunique().min() < SMALLEST_GROUP:
        return Audit(notes=["Reference model: left out. A class has too few people."])
    cells = as_family(
        cell for task in trial.cohort.tasks for cell in _against(trial, task, columns)
    )
    names, conclusions, warnings = join(name.strip("_") for name in columns), [], []
    for task, gain in zip(trial.cohort.tasks, (c for c in cells if c.measure == GAIN), strict=True):
        lead = f"{names} alone: the AUC differs by {gain.text()} points"
        results = trial.results(task, {"model": trial.predictions(task)["score"]})
        if not (gain.p < ERROR_RATE and gain.estimate > 0):
            warnings.append(f"For {task.name}, the model is not shown to beat {lead}.")
        elif results.interval("model", ADJUSTED_AUC).low > 0.5:
            conclusions.append(f"For {task.name}, the model beats {lead}.")
        else:
            warnings.append(
                f"For {task.name}, the model is not shown to beat {lead}, but that may come from "
                "the site, the gaps or the reference's bad luck."
            )
    caption = (
        f"The reference is a logistic regression on {names}, cross-validated among the tested "
        "people. AUCs are in percent and the gain in points, with 95% intervals. A star marks "
        "p < 0.05 after Holm's correction."
    )
    title = "The model against the covariates alone"
    return trial.audit(*cells, Exhibit("reference", title, "Task", caption, conclusions, warnings))


def _against(trial: Trial, task: Task, columns: list[str]) -> Iterator[Cell]:
    found, chance = trial.predictions(task), _chances(trial, task, columns)
    results = trial.results(task, {trial.method: found["score"], "covariates": chance})
    row = Row("reference", task.name, task.name)
    for name in results.methods:
        yield row.cell(f"AUC, {name}", "percent", results.interval(name, "AUC"))
    if trial.profile:
        gain = results.difference(trial.method, "covariates", "AUC")
    else:
        y, score, person = (found[own].to_numpy() for own in ("y", "score", "person"))
        gain = auc_difference(y, score, chance.to_numpy(), weights(found), person)
    yield row.cell(GAIN, "points", gain)
    plain = found[["y", "weight"]].assign(probability=chance)
    yield from threshold_curve(Row("curves", task.name, REFERENCE), plain)


def _chances(trial: Trial, task: Task, columns: list[str]) -> pd.Series:
    """The reference's out-of-fold probability for each row of ``trial.scored``."""
    cohort, splits, rows = trial.cohort, trial.splits, trial.scored["row"].to_numpy()
    known, y = cohort.subjects[columns], cohort.is_labelled(task.positive)
    X = as_terms(known, common_levels(known, None, people(cohort)))
    if not trial.profile:
        folds = balanced_folds(y[rows], np.ones((len(rows), 1), bool), 10, 0, people(cohort)[rows])
        splits = [(rows[train], rows[test]) for train, test in folds]
    model = make_pipeline(
        SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression()
    )
    parts = [pd.Series(model.fit(X[a], y[a]).predict_proba(X[b])[:, 1], b) for a, b in splits]
    chances = pd.concat(parts)
    return (chances if trial.profile else chances[rows]).reset_index(drop=True)


def blanked(trial: Trial) -> Audit:
    """What a fixed model loses without each modality, for the people who have it and another."""
    cells = as_family(cell for task in trial.cohort.tasks for cell in _blanked(trial, task))
    gains = [cell for cell in cells if cell.measure == AUC_GAIN]
    sentences = [
        f"For {task}, {changes([cell for cell in gains if cell.task == task], 'addition')}"
        for task in dict.fromkeys(cell.task for cell in gains)
    ]
    caption = f"The same model and people, with a modality and with its values blanked. {KEY}"
    exhibit = Exhibit("gains", "What each modality adds", "Comparison", caption, sentences)
    return trial.audit(*cells, exhibit)


def _blanked(trial: Trial, task: Task) -> Iterator[Cell]:
    ((model, X, rows),), found = trial.folds(), trial.predictions(task)
    balance, side = trial.results(task, {}).balance[rows], np.isin(model.classes_, task.positive)
    for name, columns in model_modalities(model, used=True).items():
        without = X.assign(**dict.fromkeys(columns, np.nan))
        kept = (
            X[columns].notna().any(axis=1).to_numpy() & (model.withheld(without) == "").to_numpy()
        )
        group, weight = found[kept], balance[kept]
        if len(group):
            row = guarded(Row("gains", task.name, f"{name} added to the others"), group)
            y, full, person = (group[own].to_numpy() for own in ("y", "score", "person"))
            fewer = model.predict_proba(without[kept])[:, side].sum(axis=1)
            yield row.count(person)
            yield row.cell("Adjusted AUC without", "percent", auc(y, fewer, weight).estimate)
            yield row.cell("Adjusted AUC with", "percent", auc(y, full, weight).estimate)
            yield row.cell(AUC_GAIN, "points", auc_difference(y, full, fewer, weight, person))
