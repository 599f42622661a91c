"""``mlslib predict``: a class, a probability and the modalities used, for each new subject."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.commands.cohorts import describe, read
from mlslib.commands.matching import (
    eligible_diagnoses,
    match_columns,
    match_diagnoses,
    unused_modalities,
)
from mlslib.commands.outputs import output
from mlslib.commands.terminal import counted, say, show, warn, working
from mlslib.grouping import pattern_names
from mlslib.models.predictor import Predictor, WithheldWarning, model_modalities
from mlslib.outputs import write_csv
from mlslib.saved.file import load_model

_COLUMNS = ["class", "probability", "modalities"]
_SHOWN, _REASONS_SHOWN = 10, 5


def predict(model_path: Path, source: str, out: Path, any_diagnosis: bool = False) -> None:
    """Score a cohort with a saved model, and write a row for everyone in its files."""
    target = output(out, "predict", source)
    model = load_model(model_path)
    cohort = read(source, labels=False)
    if isinstance(model, Predictor) and model.counts:
        sizes = ", ".join(f"{count} {name}" for name, count in model.counts.items())
        say(f"{model.method}, trained on {model.cohort}: {sizes}.")
    say(describe(cohort))
    with working("Scoring"):
        table, remarks = predictions(model, cohort, any_diagnosis)
    write_csv(table, target)
    if len(scored := table[table["class"].notna()]):
        title = "Predictions" if len(scored) <= _SHOWN else f"The first {_SHOWN} predictions"
        show(title, scored[_COLUMNS].head(_SHOWN))
        sizes = ", ".join(f"{n} {name}" for name, n in scored["class"].value_counts().items())
        say()
        say(f"Wrote {out}: {counted(len(scored), 'subject')} scored ({sizes}).")
    for remark in remarks:
        warn(remark)
    notes = table["note"][table["class"].isna()]
    reasons = notes.value_counts().index
    for reason in reasons[:_REASONS_SHOWN]:
        who = notes.index[notes == reason]
        warn(f"{counted(len(who), 'subject')} not scored ({reason}): {listing(who, 10)}.")
    if rest := notes.isin(reasons[_REASONS_SHOWN:]).sum():
        warn(f"{rest} more not scored. Their notes in {out} say why.")
    if scored.empty:
        raise InputError(f"Nobody could be scored. {out} gives each subject's reason.")


def predictions(
    model: Any, cohort: Cohort, any_diagnosis: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """One row for each subject, with a note if they cannot be scored; and warnings for the user."""
    model = model if isinstance(model, Predictor) else Predictor(model)
    if model.ranges is None:  # It was not told whom it is for, but its classes may show it.
        labels = [label for side in model.classes_ for label in str(side).split(" + ")]
        model = replace(model, eligible=eligible_diagnoses(labels, narrowed=False))
    X, remarks = match_columns(model, cohort)
    diagnosis = None if any_diagnosis else match_diagnoses(model, cohort)
    notes = model.withheld(X, diagnosis)
    scored, blocks = notes == "", model_modalities(model, used=True)
    known = pd.DataFrame({name: X[own].count(axis=1) for name, own in blocks.items()}, X.index)
    has = known[scored] > 0

    with warnings.catch_warnings(action="ignore", category=WithheldWarning):
        table = _scores(model, X, diagnosis)[scored]
    table.insert(2, "modalities", pd.Series(pattern_names(has), has.index, object))
    gaps = has * [len(columns) for columns in blocks.values()] - known[scored]
    table["empty_cells"] = gaps.sum(axis=1).astype("Int64")
    table = table.reindex([*X.index, *cohort.excluded]).rename_axis("subject")
    table["note"] = [*notes, *cohort.excluded.values()]
    if not model.has_probabilities:
        remarks.append("This model gives no probabilities. Models from mlslib fit always do.")
    for name, lacking in gaps.gt(0).items():
        if lacking.any() and name not in model.patchy:
            empty = X.loc[lacking.index[lacking], blocks[str(name)]].isna().sum()
            remarks.append(
                f"{counted(lacking.sum(), 'subject')} with {name!r} had to be scored without some "
                f"of its values, which are empty: {listing(empty.index[empty > 0], 3)}."
            )
    return table, remarks + unused_modalities(model) + _unjoined(cohort)


def _scores(model: Predictor, X: pd.DataFrame, diagnosis: pd.Series | None) -> pd.DataFrame:
    classes = np.array([str(label) for label in model.classes_], dtype=object)
    if not model.has_probabilities:
        found = {"class": model.predict(X, diagnosis).astype(str), "probability": np.nan}
        return pd.DataFrame(found, X.index)
    chances = model.predict_proba(X, diagnosis)
    found = {"class": classes[chances.argmax(axis=1)], "probability": chances.max(axis=1)}
    return pd.DataFrame(
        found | dict(zip("probability_" + classes, chances.T, strict=True)), X.index
    )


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
