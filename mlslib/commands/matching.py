"""Line a new cohort's columns up with a model's, by name and never by position."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import Cohort
from mlslib.models.predictor import steps_of
from mlslib.readers.tables.cells import canonical, keyword


def model_modalities(model: Any) -> dict[str, list[str]]:
    """The columns of each modality that the model learned from."""
    classifier = steps_of(model)[1]
    if not hasattr(classifier, "feature_names_in_"):
        raise InputError(
            "The model was fitted to an array without column names, so no column can be matched "
            "to it. Fit it to a DataFrame, or use mlslib fit."
        )
    scaler = classifier.scaler_
    names = classifier.feature_names_in_[scaler.columns].tolist()
    spans = zip(scaler.modalities, scaler.bounds[:-1], scaler.bounds[1:], strict=True)
    return {modality: names[start:stop] for modality, start, stop in spans}


def match_columns(model: Any, cohort: Cohort) -> tuple[pd.DataFrame, list[str]]:
    """The model's X for these subjects, and a sentence on each thing that differs.

    A modality that the cohort lacks altogether is NaN. One that lacks only some of its columns
    is an error, because a misspelt name would otherwise pass for a gap.
    """
    wanted = model_modalities(model)
    offered = cohort.modalities
    if steps_of(model)[1].get_params().get("modalities", True) is None:
        offered = {"all": list(cohort.X.columns)}
    spelling = {canonical(name): name for name in offered}
    pairs = {name: spelling[canonical(name)] for name in wanted if canonical(name) in spelling}
    absent = {name: columns for name, columns in wanted.items() if name not in pairs}
    unknown = {name: columns for name, columns in offered.items() if name not in pairs.values()}
    if not pairs:
        raise InputError(
            f"The model uses the modalities {listing(wanted, 20)}, but {cohort.name} has "
            f"{listing(offered, 20)}. Give them the same names in the study file."
        )
    _refuse_renamed(absent, unknown)
    remarks = [f"{cohort.name} has no {name!r}, so nobody is scored on it." for name in absent]
    remarks += [f"The model does not use the modality {name!r}." for name in unknown]
    sources: dict[str, str] = {}
    for name, theirs in pairs.items():
        found, extra = _match_block(name, wanted[name], cohort.X[offered[theirs]])
        sources |= found
        if extra:
            remarks.append(f"The model does not use these columns of {name!r}: {listing(extra)}.")
    X = cohort.X[list(sources.values())].set_axis(list(sources), axis=1)
    X = pd.concat([X, _adjusting_values(model, cohort)], axis=1)
    return X.reindex(columns=model.feature_names_in_), remarks


def _keyed(modality: str, columns: Iterable[str]) -> dict[str, str]:
    """Columns by their bare name: readers fold the case and put the modality's name in front."""
    columns, prefix = list(columns), canonical(modality) + "_"
    keyed = {canonical(column).removeprefix(prefix): column for column in columns}
    return keyed if len(keyed) == len(columns) else {column: column for column in columns}


def _refuse_renamed(
    absent: Mapping[str, Sequence[str]], unknown: Mapping[str, Sequence[str]]
) -> None:
    """MRI and PET can share their regions' names, so a likely match is never just assumed."""
    for ours, wanted in absent.items():
        for theirs, offered in unknown.items():
            if 2 * len(_keyed(ours, wanted).keys() & _keyed(theirs, offered)) >= len(wanted):
                raise InputError(
                    f"The modality {theirs!r} has the columns of the model's {ours!r}. If it is "
                    f"the same measurement, call it {ours!r} in the study file; if not, remove it."
                )


def _match_block(
    modality: str, columns: Sequence[str], block: pd.DataFrame
) -> tuple[dict[str, str], list[str]]:
    """The block's name for each of the model's columns, and its columns that are left over."""
    wanted, offered = _keyed(modality, columns), _keyed(modality, block.columns)
    extra = [key for key in offered if key not in wanted]
    if missing := [key for key in wanted if key not in offered]:
        close = get_close_matches(missing[0], extra, n=1)
        hint = f" Is {close[0]!r} meant to be {missing[0]!r}?" if close else ""
        raise InputError(
            f"{modality!r} lacks {len(missing)} of the model's {len(wanted)} columns: "
            f"{listing(missing)}.{hint} Add or rename them; if they were not measured, add them "
            "as empty columns, or remove the modality from the study file."
        )
    if extra:
        _refuse_split(
            modality, block[[offered[key] for key in [*wanted, *extra]]], [*wanted], extra
        )
    return {column: offered[key] for key, column in wanted.items()}, extra


def _refuse_split(modality: str, block: pd.DataFrame, wanted: list[str], extra: list[str]) -> None:
    """Find a column that one of a modality's files spells differently from the others."""
    known = block.notna().set_axis(wanted + extra, axis=1)
    known = known[known.any(axis=1)]
    gaps: dict[bytes, list[str]] = {}
    for key in wanted:
        if not known[key].all():
            gaps.setdefault((~known[key]).to_numpy().tobytes(), []).append(key)
    for key in extra:
        if close := get_close_matches(key, gaps.get(known[key].to_numpy().tobytes(), []), n=1):
            raise InputError(
                f"In {modality!r}, exactly the subjects who lack {close[0]!r} have {key!r}. "
                "Give the column one name in every file, or exclude the one that is not meant."
            )


def _adjusting_values(model: Any, cohort: Cohort) -> pd.DataFrame:
    """The site and covariates that the model adjusts for, spelled as in its training."""
    adjuster = steps_of(model)[0]
    values = pd.DataFrame(index=cohort.X.index)
    if adjuster is None:
        return values
    state, offered = adjuster.adjustment_, {canonical(name): name for name in cohort.subjects}
    if missing := [name for name in state.columns if canonical(name) not in offered]:
        raise InputError(
            f"The model adjusts for {listing(missing, 20)}, which {cohort.name} does not give. "
            "Name them under [subjects] in the study file, with the file that holds them. "
            "mlslib inspect --no-labels says which files were used."
        )
    for name, levels in zip(state.columns, state.levels, strict=True):
        column = cohort.subjects[offered[canonical(name)]]
        spelling = {keyword(level): level for level in levels}
        respelled = {
            v: spelling.get(keyword(v), v)
            for v in column.dropna().unique()
            if levels and v not in levels
        }
        values[name] = column.astype(object).replace(respelled) if respelled else column
    return values
