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
    columns, cells = reference_columns(trial.cohort), []
    if not columns:
        return Audit(notes=["Reference model: left out. The study names no covariate, age or sex."])
    if trial.scored.groupby("truth")["person"].nunique().min() < SMALLEST_GROUP:
        return Audit(notes=["Reference model: left out. A class has too few people."])
    for task in trial.cohort.tasks:
        found, chance = trial.predictions(task), _chances(trial, task, columns)
        results = trial.results(task, {"model": found["score"], REFERENCE: chance})
        if trial.profile:
            gain = results.difference("model", REFERENCE, "AUC")
        else:
            y, score, person = (found[own].to_numpy() for own in ("y", "score", "person"))
            gain = auc_difference(y, score, chance.to_numpy(), weights(found), person)
        row, plain = Row("reference", task.name, task.name), found[["y", "person"]]
        cells.append(row.cell(f"AUC, {trial.method}", "percent", results.interval("model", "AUC")))
        cells.append(row.cell("AUC, covariates", "percent", results.interval(REFERENCE, "AUC")))
        cells.append(row.cell(GAIN, "points", gain))
        curve = Row("curves", task.name, REFERENCE)
        cells += threshold_curve(curve, plain.assign(probability=chance))
    cells, names = as_family(cells), join(name.strip("_") for name in columns)
    gains = [cell for cell in cells if cell.measure == GAIN]
    # By bad luck a reference can fall below chance, and beating that is worth nothing.
    useful = {c.task for c in cells if c.measure == f"AUC, {trial.method}" and c.low > 0.5}
    clear = [c for c in gains if c.p < ERROR_RATE and c.estimate > 0 and c.task in useful]
    words = [
        f"For {cell.task}, the model {'beats' if cell in clear else 'is not shown to beat'} "
        f"{names} alone: the AUC differs by {cell.text()} points."
        for cell in sorted(gains, key=lambda cell: cell not in clear)
    ]
    caption = (
        f"The reference is a logistic regression on {names}, cross-validated among the tested "
        "people. AUCs are in percent and the gain in points, with 95% intervals. A star marks "
        "p < 0.05 after Holm's correction."
    )
    title, split = "The model against the covariates alone", len(clear)
    exhibit = Exhibit("reference", title, "Task", caption, words[:split], words[split:])
    return trial.audit(*cells, exhibit)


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
