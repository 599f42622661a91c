"""Line a new cohort's columns and diagnoses up with a model's, by name and never by position."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import pandas as pd

from mlslib._common import InputError, listing
from mlslib.cohort.cohort import PROGRESSION, Cohort
from mlslib.models.steps import model_modalities, steps_of
from mlslib.readers.assemble import KNOWN_DIAGNOSIS
from mlslib.readers.study.labels import label_key, stage_of
from mlslib.readers.tables.cells import canonical, keyword

# One or two subjects lack one column and have another by chance.
_FEWEST_FOR_A_FILE = 3
# Labs spell its kinds freely, as in MCI_converter, ncMCI and amnestic MCI.
_MCI = re.compile(r"(?!(no[nt]?|pre)[ _-]?mci).*mci", re.IGNORECASE)


def match_columns(model: Any, cohort: Cohort) -> tuple[pd.DataFrame, list[str]]:
    """The model's X for these subjects, and a sentence on each thing that differs.

    A modality that the cohort lacks altogether is NaN. One that lacks only some of its columns
    is an error, unless gaps were usual there: a misspelt name would otherwise pass for a gap.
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
    blocks = []
    for name, theirs in pairs.items():
        ours, new = _keyed(name, wanted[name]), _keyed(name, offered[theirs])
        block = _with_levels(cohort.X[list(new.values())].set_axis(list(new), axis=1), ours)
        if extra := [key for key in block if key not in ours]:
            remarks.append(f"The model does not use these columns of {name!r}: {listing(extra)}.")
        _refuse_missing(name, [*ours], [*block], name in model.patchy)
        _refuse_split(name, block.reindex(columns=[*ours]), block[extra])
        blocks.append(block.reindex(columns=[*ours]).rename(columns=ours))
    X = pd.concat([*blocks, _adjusting_values(model, cohort)], axis=1)
    return X.reindex(columns=model.feature_names_in_), remarks


def match_diagnoses(model: Any, cohort: Cohort) -> pd.Series:
    """The diagnoses that the files give, each as an eligible one if it is of the same stage."""
    known = cohort.subjects.get(KNOWN_DIAGNOSIS, cohort.y)
    spelling = {_kind(d): d for d in model.eligible}
    return known.map({d: spelling.get(_kind(d), d) for d in known.dropna().unique()})


def true_classes(model: Any, cohort: Cohort) -> pd.Series:
    """Each subject's class as the model spells it, or NaN if they are in none of its classes."""
    keys = {side: _parts(side) for side in model.classes_}

    def side_of(label: str) -> Any:
        """A task's two sides join diagnoses with "+", which one such as "AD + VaD" also holds."""
        key = _parts(label)
        found = [side for side, own in keys.items() if key == own]
        found = found or [side for side, own in keys.items() if key in own and len(keys) == 2]
        if found[1:]:
            raise InputError(f"{label!r} could be any of the model's classes {listing(found)}.")
        if not found and _MCI.match(label) and key != _parts("MCI"):
            return side_of("MCI")  # A kind of MCI that the model does not name is still MCI.
        return found[0] if found else None

    given = [cohort.y, *([cohort.subjects[PROGRESSION]] if PROGRESSION in cohort.subjects else [])]
    sides = [own.dropna().astype(str).map(side_of).astype(object).dropna() for own in given]
    found = pd.concat(sides).groupby(level=0).first().reindex(cohort.y.index)
    if found.nunique() < 2:
        labels = listing(pd.concat(given).dropna().unique(), 20) or "no labels"
        raise InputError(
            f"The model's classes are {listing(model.classes_, 20)}, but {cohort.name} has "
            f"{labels}. At least two must match: use rename under [labels] in the study file."
        )
    return found


def eligible_diagnoses(trained: Iterable[str], narrowed: bool) -> tuple[str, ...]:
    """Whom a model is for, given its training diagnoses; empty for anyone.

    It is for some only if its task ``narrowed`` the cohort, or all were at one stage, as MCI.
    """
    labels = sorted(set(trained))
    if not narrowed and len(set(map(_kind, labels))) > 1:
        return ()
    # Those whose outcome is still open are plain MCI.
    return tuple(dict.fromkeys(["MCI"] * (_kind("MCI") in map(_kind, labels)) + labels))


def unused_modalities(model: Any) -> list[str]:
    """A sentence on each modality from which nothing could be learned."""
    return [
        f"{name!r} is not used: too few training subjects had it, or its values did not vary."
        for name in model_modalities(model)
        if name not in model_modalities(model, used=True)
    ]


def _parts(label: object) -> str:
    return "".join(f"\n{label_key(part)}\n" for part in str(label).split(" + "))


def _kind(label: str) -> int | str:
    stage = stage_of("MCI" if _MCI.match(label) else label)
    return label_key(label) if stage is None else stage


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


def _with_levels(block: pd.DataFrame, wanted: Collection[str]) -> pd.DataFrame:
    """Add the levels of a category that no new subject has. One that is new makes it a gap."""
    for stem in {key.split("=")[0] + "=" for key in wanted if "=" in key}:
        if stem[:-1] in block and block[stem[:-1]].isna().all():  # empty, so it shows no level
            block = block.rename(columns={stem[:-1]: stem})
        if theirs := [key for key in block if key.startswith(stem)]:
            ours = [key for key in wanted if key.startswith(stem)]
            new = block[[key for key in theirs if key not in ours]].gt(0).any(axis=1)
            known = block[theirs].notna().any(axis=1) & ~new
            block[ours] = block.reindex(columns=ours).fillna(0).where(known, axis=0)
    return block.drop(columns=[key for key in block if key.endswith("=") and key not in wanted])


def _refuse_missing(modality: str, wanted: list[str], offered: list[str], patchy: bool) -> None:
    """An export of a patchy modality, such as a proteome, lists only what was detected."""
    missing = pd.Index(wanted).difference(offered, sort=False)
    if len(missing) > patchy * len(wanted) / 2:
        close = get_close_matches(missing[0], set(offered) - set(wanted), n=1)
        hint = f" Is {close[0]!r} meant to be {missing[0]!r}?" if close else ""
        raise InputError(
            f"{modality!r} lacks {len(missing)} of the model's {len(wanted)} columns: "
            f"{listing(missing)}.{hint} Add or rename them; if they were not measured, add them "
            "as empty columns, or remove the modality from the study file."
        )


def _refuse_split(modality: str, wanted: pd.DataFrame, extra: pd.DataFrame) -> None:
    """Find columns that one of a modality's files spells differently from the others.

    Several subjects, but not all, lack them, and each has a twin that just those subjects have.
    """
    rows = wanted.notna().any(axis=1)
    gaps: dict[bytes, list[str]] = {}
    for key, lacking in wanted[rows].isna().items():
        if _FEWEST_FOR_A_FILE <= lacking.sum() < len(lacking):
            gaps.setdefault(lacking.to_numpy().tobytes(), []).append(str(key))
    filled = {str(key): has.to_numpy().tobytes() for key, has in extra[rows].notna().items()}
    for pattern, keys in gaps.items():
        others = [key for key in filled if filled[key] == pattern and "=" not in key]
        if all(_twin(key, others) for key in keys):
            raise InputError(
                f"In {modality!r}, exactly the subjects who lack {keys[0]!r} have "
                f"{_twin(keys[0], others)!r}. Give the column one name in every file, or exclude "
                "the one that is not meant."
            )


def _twin(name: str, others: Iterable[str]) -> str | None:
    """Another spelling of a name. A different number, as in abeta40 and abeta42, is no slip."""
    digits = re.findall(r"\d", name)
    bare = {o.removesuffix("_log"): o for o in others if re.findall(r"\d", o) == digits}
    close = get_close_matches(name.removesuffix("_log"), bare, n=1, cutoff=0.8)
    return bare[close[0]] if close else None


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
