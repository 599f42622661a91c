"""Choose a modality's columns and read them as features."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.readers.study import exports
from mlslib.readers.study.ids import is_id_name
from mlslib.readers.study.sources import Keyed, Sources, combine, missing_codes
from mlslib.readers.study.spec import Modality, listed
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.table import Table

_LABEL_NAME = re.compile(
    r"(diagnosis|dx|label|class|group|outcome|target)([ _.-]?(bl|sc|code|group|num|change))?"
)
# Row numbers, dates and other records' IDs, which are also stored as numbers; and diagnoses
# made at other times.
_CLERICAL_NAME = re.compile(
    r"|unnamed: \d+|index|row|no\.?|nr\.?|#|dob"
    r"|(.*[ _.-]|exam|scan|run|visit|birth|acq|acquisition|study|sample|draw)?date([ _.-].*)?"
    r"|(.*[ _.-]|image|scan|series|session|visit|site|family|mri|pet|loni)u?id"
    r"|(subject|participant|patient)[ _.-]?num|.*diagnosis.*|dx[ _.-].+"
)
_NUMBER_WITH_UNIT = re.compile(r"[<>].+|[($€£]? ?-?\d[\d.,]* ?[^\d\s]{1,8}\d?")
_YES_OR_NO = (("female", "male"), ("f", "m"), ("no", "yes"), ("false", "true"))
_ICV = " icv"  # No tidy column name starts with a space.


def is_label_name(column: str) -> bool:
    """Whether a column's name says that it holds the diagnosis."""
    return bool(_LABEL_NAME.fullmatch(canonical(column)))


def read_modality(
    name: str, spec: Modality, tables: list[Keyed], sources: Sources, everyone: pd.DataFrame
) -> pd.DataFrame:
    """A modality's features, by subject. Names are in lower case, like the rules for headers."""
    section = f"{sources.name}, [modalities.{name}]"
    # A misspelt exclusion would let a column in, which matters only while there is a label to leak.
    for pattern in listed(spec.columns) + listed(spec.exclude) * sources.labelled:
        if not any(_matching(keyed.table, [pattern]) for keyed in tables):
            try:
                tables[0].table.position(pattern)
            except InputError as error:
                raise InputError(f"{section}: {error}") from None
    pieces = [(keyed, _read(name, spec, keyed, sources)) for keyed in tables]
    # FreeSurfer's commands print the same ICV to different precision.
    block = combine(pieces, everyone, may_differ=[_ICV])
    if _ICV in block:
        icv = block.pop(_ICV)
        volumes = [column for column in block if column.endswith("_volume")]
        if volumes:
            if (lost := icv.isna() & block[volumes].notna().any(axis=1)).any():
                sources.notes.append(
                    f"{name}: no ICV for {listing(block.index[lost])}, so no volumes either."
                )
            block[volumes] = block[volumes].div(icv, axis=0)
            block = block.rename(columns={column: f"{column}_per_icv" for column in volumes})
            sources.notes.append(f"{name}: FreeSurfer volumes were divided by the ICV.")
    if block.columns.empty:
        names = listing(keyed.table.name for keyed in tables)
        raise InputError(f"{section}: {names} has no numeric column that can be a feature.")
    return np.log(block).add_suffix("_log") if spec.log else block


def note_unused(sources: Sources) -> None:
    """Say which columns of a wide table no pattern matched."""
    modalities = sources.study.modalities
    for keyed, owners in sources.owners.items():
        table = keyed.table
        specs = [modalities[name] for name in set(owners.values())]
        if all(spec.columns for spec in specs):
            known = _described(keyed, sources) | set(map(canonical, sources.roles()))
            rest = [at for at in range(len(table.header)) if at not in owners and at != keyed.id_at]
            if unused := [
                c for at in rest if (c := table.header[at]) and canonical(c) not in known
            ]:
                table.note(f"no modality takes {listing(unused, 20)}.")


def _matching(table: Table, patterns: Sequence[str]) -> list[int]:
    """The positions of the columns that match. Only ``*`` and ``?`` are special."""
    found: list[int] = []
    for pattern in patterns:
        if pattern in table:
            found.append(table.position(pattern))
        elif "*" in pattern or "?" in pattern:
            regex = re.compile(
                re.escape(canonical(pattern)).replace(r"\*", ".*").replace(r"\?", ".")
            )
            found += [
                at for at, name in enumerate(table.header) if regex.fullmatch(canonical(name))
            ]
    return list(dict.fromkeys(found))


def _read(name: str, spec: Modality, keyed: Keyed, sources: Sources) -> pd.DataFrame:
    table, missing = keyed.table, missing_codes(spec)
    measure = exports.freesurfer_measure(table)
    named = {canonical(column) for column in listed(spec.columns)}
    features: dict[str, Array] = {}
    left_out: list[str] = []
    n_zeros = 0
    for at in _choose(name, spec, keyed, sources):
        column = table.header[at]
        if (owner := sources.owners.setdefault(keyed, {}).setdefault(at, name)) != name:
            raise InputError(
                f"{table.name}, column {column!r} is in both {owner} and {name}. "
                "Give each modality its own columns, with columns = [...]."
            )
        values = _values(table, at, missing, required=canonical(column) in named)
        if values is None:
            left_out.append(column)
            continue
        feature = re.sub(
            rf"^({re.escape(canonical(name))}[_ .:-])?[_ ]*(?=.)", "", canonical(column)
        )
        if measure:
            n_gaps = np.isnan(values).sum()
            feature, values = exports.freesurfer_feature(column, measure, values)
            n_zeros += np.isnan(values).sum() - n_gaps
        if feature in features:
            raise InputError(f"{table.name}: duplicate column {column!r} ({at + 1}). Rename it.")
        features[feature] = _positive(values, table, at) if spec.log else values
    if left_out:
        table.note(f"text is not a feature, so {name} leaves out {listing(left_out, 20)}.")
    if n_zeros:
        table.note(f"{n_zeros} zero(s), FreeSurfer's mark for an absent region, became gaps.")
    if spec.divide_by_icv and (icv := exports.icv_column(table)):
        volume = table.numbers(icv, missing)
        features[_ICV] = np.where(volume > 0, volume, np.nan)
    return pd.DataFrame(features, index=pd.RangeIndex(len(table)), copy=False)


def _positive(values: Array, table: Table, at: int) -> Array:
    if (wrong := values <= 0).any():
        raise table.error(table.cells.index[wrong.argmax()], at, "log = true needs values above 0.")
    return values


def _choose(name: str, spec: Modality, keyed: Keyed, sources: Sources) -> list[int]:
    """The columns that the study file asks for, without any that identify or label subjects."""
    table, patterns = keyed.table, listed(spec.columns)
    named = set(map(canonical, patterns))
    roles = set(map(canonical, sources.roles()))
    if clash := sorted(named & roles):
        raise InputError(
            f"{sources.name}, [modalities.{name}]: {listing(clash)} identifies, labels or groups "
            "the subjects, so it cannot be a feature."
        )
    unwanted = {keyed.id_at, *_matching(table, listed(spec.exclude))}
    wanted = _matching(table, patterns) if patterns else range(len(table.header))
    chosen = [at for at in wanted if at not in unwanted]
    _refuse_unnamed(table, chosen)
    described = set() if patterns else _described(keyed, sources)
    barred = {
        at
        for at in chosen
        if (column := canonical(table.header[at])) not in named
        and (column in roles or column in described or _is_bookkeeping(column))
    }
    if shown := [table.header[at] or at + 1 for at in sorted(barred) if table.cells[at].count()]:
        table.note(
            f"{name} leaves out {listing(shown, 20)}: IDs, dates, labels or subject columns."
        )
    chosen = [at for at in chosen if at not in barred]
    if exports.freesurfer_measure(table) and not patterns:
        regional = exports.freesurfer_columns(table, chosen)
        if others := [table.header[at] for at in chosen if at not in regional]:
            table.note(f"{name} uses the atlas regions, and not {listing(others)}.")
        chosen = regional
    ids = [table.header[at] for at in chosen if table.header[at] in sources.roster]
    # Region 12 or electrode P3 can share its name with a subject by chance.
    ids = [column for column in ids if not column.isdigit() or len(column) > 3]
    if 2 * len(ids) > len(chosen) or any(len(column) > 4 for column in ids):
        raise InputError(
            f"{table.name}: the header holds subject IDs ({listing(ids)}). "
            "A table needs one row for each subject, below a row of column names."
        )
    return chosen


def _refuse_unnamed(table: Table, chosen: list[int]) -> None:
    """Refuse measurements without a name. Unnamed columns on the far left are row numbers."""
    first_named = next((at for at, column in enumerate(table.header) if column), 0)
    for at in chosen:
        if at > first_named and not table.header[at] and table.has_numbers(at):
            filled = table.cells[at].dropna()
            if 2 * len(filled) > len(table):
                cause = (
                    "the column has values but no name. Give each column its own name, in one "
                    "row and without merged cells, or choose the others with columns = [...]."
                )
                raise table.error(filled.index[0], at, cause)


def _described(keyed: Keyed, sources: Sources) -> set[str]:
    """Columns that describe subjects. Demographics count only in the table they come from."""
    subjects = sources.study.subjects
    if subjects is None:
        return set()
    own = sources.reads(subjects, keyed)
    return set(map(canonical, listed(subjects.covariates) + listed(subjects.demographics) * own))


def _is_bookkeeping(column: str) -> bool:
    return is_id_name(column) or is_label_name(column) or bool(_CLERICAL_NAME.fullmatch(column))


def _values(table: Table, at: int, missing: set[str], required: bool) -> Array | None:
    """A column's numbers, or None for a column of text that nobody asked for by name."""
    if table.cells[at].dtype.kind in "fiu" or table.has_numbers(at):
        return table.numbers(at, missing)
    texts = table.text(at, missing).str.lower()
    counts = Counter(texts[texts != ""])
    for pair in _YES_OR_NO:
        if required and set(counts) <= set(pair):
            return texts.map({pair[0]: 0.0, pair[1]: 1.0}).to_numpy(dtype=float)
    with_unit = sum(count for text, count in counts.items() if _NUMBER_WITH_UNIT.fullmatch(text))
    if required or 2 * with_unit >= counts.total():
        return table.numbers(at, missing)
    return None
