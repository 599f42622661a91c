"""Score a cohort with a loaded model: the table that ``mlslib predict`` writes."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import listing
from mlslib.cohort.cohort import Cohort
from mlslib.grouping import pattern_names
from mlslib.models.steps import availability, model_modalities
from mlslib.saved.matching import (
    eligible_diagnoses,
    match_columns,
    match_diagnoses,
    unused_modalities,
)
from mlslib.saved.predictor import Predictor, WithheldWarning

_MARKERS, _LEAST_EFFECT = 3, 0.005


def guarded(model: Any) -> Predictor:
    """What ``load_model`` gave, as a ``Predictor``."""
    model = model if isinstance(model, Predictor) else Predictor(model)
    if model.ranges is None:  # It was not told whom it is for, but its classes may show it.
        labels = [label for side in model.classes_ for label in str(side).split(" + ")]
        model = replace(model, eligible=eligible_diagnoses(labels, narrowed=False))
    return model


def predictions(
    model: Any,
    cohort: Cohort,
    any_diagnosis: bool = False,
    explain: bool = True,
    costs: dict[str, float] | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """The table of ``mlslib predict``, with a row for each subject; and its warnings.

    Parameters
    ----------
    model : Predictor or estimator
        What ``load_model`` returned.
    cohort : Cohort
        It needs no labels. Its columns are matched to the model's by name.
    any_diagnosis : bool
        Also score subjects whose diagnosis the model is not for.
    explain : bool
        Name each subject's next test, and the markers behind their score.
    costs : dict or None
        What modalities cost, as for ``Predictor.next_test``.

    Examples
    --------
    >>> from mlslib import IMLS, load_cohort
    >>> from mlslib.saved import predictions
    >>> cohort = load_cohort("craig-schapiro")
    >>> table, remarks = predictions(IMLS(cohort.modalities).fit(cohort.X, cohort.y), cohort)
    >>> table["modalities"].iloc[0]
    'proteins + csf + risk'
    """
    model = guarded(model)
    X, remarks = match_columns(model, cohort)
    notes = model.withheld(X, None if any_diagnosis else match_diagnoses(model, cohort))
    scored, blocks = notes == "", model_modalities(model, used=True)
    has = availability(model, X)[scored]
    # Some objections rest on the whole batch, so everyone is scored before anyone is dropped.
    with warnings.catch_warnings(action="ignore", category=WithheldWarning):
        table = _scores(model, X)[scored]
        reasons = _explanations(model, X, costs)[scored] if explain else None
    table.insert(2, "modalities", pd.Series(pattern_names(has), has.index, object))
    empty = {name: X[own].isna().sum(axis=1) for name, own in blocks.items()}
    gaps = has * pd.DataFrame(empty)[scored]
    table["empty_cells"] = gaps.sum(axis=1).astype("Int64")
    table = table.reindex([*X.index, *cohort.excluded]).rename_axis("subject")
    table["note"] = [*notes, *cohort.excluded.values()]
    if not model.has_probabilities:
        remarks.append("This model gives no probabilities. Models from mlslib fit always do.")
    for name, lacking in gaps.gt(0).items():
        if (n := int(lacking.sum())) and name not in model.patchy:
            cells = X.loc[lacking.index[lacking], blocks[str(name)]].isna().sum()
            remarks.append(
                f"{n:,} subject{'s' * (n > 1)} with {name!r} had to be scored without some "
                f"of its values, which are empty: {listing(cells.index[cells > 0], 3)}."
            )
    table = table if reasons is None else table.join(reasons)
    return table, remarks + unused_modalities(model) + _unjoined(cohort)


def _scores(model: Predictor, X: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"class": model.predict(X).astype(str), "probability": np.nan}, X.index)
    if model.has_probabilities:
        for label, chance in zip(map(str, model.classes_), model.predict_proba(X).T, strict=True):
            table[f"probability_{label}"] = chance
            table["probability"] = table["probability"].mask(table["class"] == label, chance)
    return table


def _explanations(model: Predictor, X: pd.DataFrame, costs: Any) -> pd.DataFrame:
    table, effects = model.next_test(X, costs), model.markers(X)
    names, words = effects.columns.to_numpy(), []
    for row in effects.to_numpy():
        top = [k for k in np.argsort(-np.abs(row))[:_MARKERS] if abs(row[k]) >= _LEAST_EFFECT]
        words.append(", ".join(f"{names[k]} ({row[k]:+.2f})" for k in top))
    return table.round(3).assign(markers=words)


def _unjoined(cohort: Cohort) -> list[str]:
    """Modalities that share no subject with the rest, as when one table spells IDs differently."""
    has = cohort.availability
    has = has.loc[:, has.any()]
    alone = has.columns[~has[has.sum(axis=1) > 1].any()]
    if has.shape[1] < 2 or alone.empty:
        return []
    examples = listing(has[name].idxmax() for name in has)
    return [
        f"Nobody with {listing(alone)} has another modality. Check that the tables spell IDs "
        f"alike ({examples}): otherwise one person is scored as several."
    ]
