"""``mlslib predict``: a class, a probability and the modalities used, for each new subject."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.commands.cohorts import describe, read
from mlslib.commands.matching import match_columns, model_modalities
from mlslib.commands.outputs import claim
from mlslib.commands.terminal import counted, say, show, warn, working
from mlslib.evaluation.export import write_csv
from mlslib.grouping import pattern_names
from mlslib.models.predictor import Predictor, steps_of
from mlslib.saved.file import load_model

_COLUMNS = ["class", "probability", "modalities"]
_SIGNATURE = ",".join(["subject", *_COLUMNS, ""]).encode()
_SHOWN = 10
# In training standard deviations. Disease does not move half of a cohort this far; units do.
_FAR = 5
_ABSURD = 30  # for a single value


def predict(model_path: Path, source: str, out: Path) -> None:
    """Score a cohort with a saved model, and write a row for everyone in its files."""
    target = claim(out, _SIGNATURE, source)
    model = load_model(model_path)
    cohort = read(source, labels=False)
    if isinstance(model, Predictor):
        sizes = ", ".join(f"{count} {name}" for name, count in model.counts.items())
        say(f"{model.method}, trained on {model.cohort}: {sizes}.")
    say(describe(cohort))
    with working("Scoring"):
        table, remarks = predictions(model, cohort)
    write_csv(table, target)
    scored = table[table["class"].notna()]
    title = "Predictions" if len(scored) <= _SHOWN else f"The first {_SHOWN} predictions"
    sizes = ", ".join(f"{count} {name}" for name, count in scored["class"].value_counts().items())
    show(title, scored[_COLUMNS].head(_SHOWN))
    say()
    say(f"Wrote {out}: {counted(len(scored), 'subject')} scored ({sizes}).")
    for remark in remarks:
        warn(remark)
    for reason, who in table[table["class"].isna()].groupby("note"):
        warn(f"{counted(len(who), 'subject')} not scored ({reason}): {listing(who.index, 10)}.")


def predictions(model: Any, cohort: Cohort) -> tuple[pd.DataFrame, list[str]]:
    """One row for each subject, with a note if they cannot be scored; and warnings for the user."""
    X, remarks = match_columns(model, cohort)
    blocks = model_modalities(model)
    known = pd.DataFrame({name: X[columns].count(axis=1) for name, columns in blocks.items()})
    has = known > 0
    needs_all = steps_of(model)[1]._needs_complete
    usable = has.all(axis=1) if needs_all else has.any(axis=1)
    reason = "the model needs every modality" if needs_all else "no modality that the model uses"
    if not usable.any():
        raise InputError(f"Nobody can be scored ({reason}). It uses {listing(blocks, 20)}.")

    table = _scores(model, X[usable])
    table.insert(2, "modalities", pd.Series(pattern_names(has[usable]), has.index[usable]))
    gaps = (has * [len(columns) for columns in blocks.values()] - known).sum(axis=1)
    table["empty_cells"] = gaps[usable].astype("Int64")
    table["note"] = ""
    reasons = dict.fromkeys(X.index[~usable], reason) | dict(cohort.excluded)
    table = table.reindex([*X.index, *cohort.excluded]).rename_axis("subject")
    table["note"] = table["note"].fillna(pd.Series(reasons, dtype=object))
    if not hasattr(model, "predict_proba"):
        remarks.append("This model gives no probabilities. Models from mlslib fit always do.")
    return table, remarks + _unjoined(cohort) + _oddities(model, X[usable], has[usable])


def _scores(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    classes = np.array([str(label) for label in model.classes_], dtype=object)
    if not hasattr(model, "predict_proba"):
        found = {"class": model.predict(X).astype(str), "probability": np.nan}
        return pd.DataFrame(found, X.index)
    chances = model.predict_proba(X)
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


def _oddities(model: Any, X: pd.DataFrame, has: pd.DataFrame) -> list[str]:
    """Empty cells, and columns that seem to be in other units than in training."""
    adjuster, classifier = steps_of(model)
    scaler, blocks = classifier.scaler_, model_modalities(model)
    X = X if adjuster is None else adjuster.transform(X)
    remarks = []
    for (name, columns), start in zip(blocks.items(), scaler.bounds, strict=False):
        block, span = X.loc[has[name], columns], slice(start, start + len(columns))
        if (gaps := block.isna()).any(axis=None):
            worst = gaps.sum()[gaps.any()].sort_values(ascending=False, kind="stable").index
            remarks.append(
                f"{counted(gaps.any(axis=1).sum(), 'subject')} with {name!r} had to be scored "
                f"without some of its values, which are empty: {listing(worst, 3)}."
            )
        distance = ((block - scaler.mean[span]) * scaler.gain[span]).abs()
        if not (scaler.centre == scaler.mean).all():
            continue  # The model does not standardise, so it holds no spreads.
        # Counting empty cells as near spares a rare column, whose spread is badly known.
        far = block.columns[(distance > _FAR).mean() > 0.5]
        if len(far):
            remarks.append(
                f"Most values of {listing(far)} lie over {_FAR} standard deviations from the "
                "training mean. Check their units: the predictions may be meaningless."
            )
        common = (gaps.mean() <= 0.5) & ~block.columns.isin(far)
        if (absurd := distance.loc[:, common] > _ABSURD).any(axis=None):
            remarks.append(
                f"For {listing(block.index[absurd.any(axis=1)], 10)}, a value of "
                f"{listing(absurd.columns[absurd.any()])} lies over {_ABSURD} standard deviations "
                "from the training mean. Check for a slip, or a code such as 999."
            )
    return remarks
