"""Choose a modality's columns and read them as features."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from mlslib._common import Array, InputError, listing
from mlslib.readers.adni import visits as adni
from mlslib.readers.assemble import LONG
from mlslib.readers.study import exports
from mlslib.readers.study.coding import LEVEL, coded
from mlslib.readers.study.names import is_bookkeeping
from mlslib.readers.study.rows import Keyed
from mlslib.readers.study.shapes import is_form_status
from mlslib.readers.study.sources import Pieces, Sources
from mlslib.readers.study.spec import Modality, listed
from mlslib.readers.tables.cells import canonical
from mlslib.readers.tables.table import Table

_ICV = " icv"  # No tidy column name starts with a space.


def feature_name(modality: str, column: str) -> str:
    """A column's name in lower case, without the modality's name before it."""
    return _prefix(modality).sub("", canonical(column))


@cache
def _prefix(modality: str) -> re.Pattern[str]:
    return re.compile(rf"^({re.escape(canonical(modality))}[_ .:-])?[_ ]*(?=.)")


def read_modality(name: str, spec: Modality, tables: list[Keyed], sources: Sources) -> pd.DataFrame:
    """A modality's features, by subject. Names are in lower case, like the rules for headers."""
    section = f"{sources.name}, [modalities.{name}]"
    head_size = [spec.divide_by_icv] if isinstance(spec.divide_by_icv, str) else []
    # New subjects may lack columns, which is for the model to report.
    patterns = listed(spec.columns) + listed(spec.exclude) + listed(spec.categories)
    for pattern in patterns * sources.labelled + head_size:
        if not any(keyed.table.matching([pattern]) for keyed in tables):
            try:
                tables[0].table.position(pattern)
            except InputError as error:
                raise InputError(f"{section}: {error}") from None
    pieces = _kept_apart([(keyed, _read(name, spec, keyed, sources)) for keyed in tables])
    # FreeSurfer's commands print the same ICV to different precision.
    block = sources.combine(pieces, may_differ=[_ICV])
    levels = [column for column in block if LEVEL in column]
    # Someone in a file that lacks one of a column's categories is not in that category.
    for column in levels:
        siblings = block.filter(regex="^" + re.escape(column.partition(LEVEL)[0] + LEVEL))
        block[column] = block[column].fillna(0).where(siblings.notna().any(axis=1))
    if _ICV in block:
        block = _per_icv(name, block, bool(head_size), sources.notes)
    if block.columns.empty and sources.labelled:
        names = listing(keyed.table.name for keyed in tables)
        raise InputError(f"{section}: {names} has no numeric column that can be a feature.")
    if spec.log:
        block = np.log(block.drop(columns=levels)).add_suffix("_log").join(block[levels])
    return block.rename(columns=lambda c: c.replace(LEVEL, "=")) if levels else block


def _per_icv(name: str, block: pd.DataFrame, is_all: bool, notes: list[str]) -> pd.DataFrame:
    icv = block.pop(_ICV)
    volumes = [c for c in block if (is_all and LEVEL not in c) or c.endswith("_volume")]
    if volumes:
        if (lost := icv.isna() & block[volumes].notna().any(axis=1)).any():
            notes.append(f"{name}: no ICV for {listing(block.index[lost])}, so no volumes either.")
        block[volumes] = block[volumes].div(icv, axis=0)
        notes.append(f"{name}: volumes were divided by the ICV.")
    return block.rename(columns={column: f"{column}_per_icv" for column in volumes})


def note_unused(sources: Sources) -> None:
    """Say which columns of a wide table no pattern matched."""
    modalities = sources.study.modalities
    for keyed, owners in sources.owners.items():
        table = keyed.table
        specs = [modalities[name] for name in set(owners.values())]
        if all(spec.columns for spec in specs):
            known = {"", *_described(keyed, sources), *sources.roles()}
            rest = [c for k, c in enumerate(table.header) if k not in owners and k != keyed.id_at]
            if unused := [column for column in rest if canonical(column) not in known]:
                table.note(f"no modality takes {listing(unused, 20)}.")


def _kept_apart(pieces: Pieces) -> Pieces:
    """Check the features that several files share, and name the side where only the file does."""
    sided: set[str] = set()
    kinds = {(tuple(keyed.table.header), _side(keyed)): (keyed, b) for keyed, b in pieces}
    for (one, first), (other, second) in combinations(kinds.values(), 2):
        shared = [column for column in first if column in second and column != _ICV]
        atlases = sorted({exports.parcellation(k.table) for k in (one, other)} - {""})
        if shared and len(atlases) > 1:
            raise InputError(
                f"{one.table.name} and {other.table.name} use two parcellations "
                f"({listing(atlases)}), whose regions differ under one name, such as "
                f"{shared[0]!r}. Process everyone alike, and list only those files."
            )
        if {_side(one), _side(other)} == {"left_", "right_"}:
            difference = first[shared].set_axis(one.index) - second[shared].set_axis(other.index)
            sided.update(difference.columns[difference.abs().max() > 0])
        is_mixed = len({exports.is_before_version_7(k.table) for k in (one, other)}) > 1
        if is_mixed and any(column.startswith("thalamus") for column in shared):
            cause = f"it and {other.table.name} come from different FreeSurfer versions"
            one.table.note(f"{cause}, whose volumes differ. Process everyone alike.", warn=True)
    return [(k, b.rename(columns={c: _side(k) + c for c in sided})) for k, b in pieces]


def _side(keyed: Keyed) -> str:
    found = re.findall(r"(?<![a-z])(lh|rh|left|right)(?![a-z])", keyed.table.name.lower())
    return {"l": "left_", "r": "right_"}[found[-1][0]] if found else ""


def _read(name: str, spec: Modality, keyed: Keyed, sources: Sources) -> pd.DataFrame:
    table, measure = keyed.table, exports.freesurfer_measure(keyed.table)
    features: dict[str, Array] = {}
    for at, level, values in _columns(name, spec, keyed, sources):
        column = table.header[at]
        feature = feature_name(name, column) + level
        if measure and not level:
            feature, values = exports.freesurfer_feature(table, column, measure, values)
        if feature in features:
            if not np.array_equal(features[feature], values, equal_nan=True):
                raise InputError(
                    f"{table.name}: duplicate column {column!r} ({at + 1}). Rename it."
                )
            table.note(f"{column!r} is there twice with one value, and counts once.", warn=True)
        if spec.log and not level and (wrong := values <= 0).any():
            row = table.cells.index[wrong.argmax()]
            raise table.error(row, at, "log = true needs values above 0.")
        features[feature] = values
    own = table.matching([spec.divide_by_icv]) if isinstance(spec.divide_by_icv, str) else []
    for at in own or exports.icv_columns(table)[: spec.divide_by_icv is True]:
        if own:
            features.pop(feature_name(name, table.header[at]), None)
        volumes = table.numbers(at, spec.codes(table.header[at]))
        features[_ICV] = exports.possible_icv(volumes, table)
    return pd.DataFrame(features, pd.RangeIndex(len(table)), copy=len(table) < LONG)


def _columns(
    name: str, spec: Modality, keyed: Keyed, sources: Sources
) -> Iterator[tuple[int, str, Array]]:
    """The position, category and values of each feature in one table."""
    table, chosen = keyed.table, _choose(name, spec, keyed, sources)
    sentinels: set[str] = set()
    if sources.study.adni and table.first_of("VISCODE", "VISCODE2", "TRACER"):
        adni.refuse_pooling(table, [table.header[at] for at in chosen])
        sentinels.update(adni.SENTINELS)
    named = set(map(canonical, listed(spec.columns)))
    categories = set(table.matching(listed(spec.categories)))
    is_all_text, left_out = not (categories or any(map(table.has_numbers, chosen))), []
    for at in chosen:
        column = table.header[at]
        if (owner := sources.owners.setdefault(keyed, {}).setdefault(at, name)) != name:
            raise InputError(
                f"{table.name}, column {column!r} is in both {owner} and {name}. "
                "Give each modality its own columns, with columns = [...]."
            )
        codes, is_wanted = spec.codes(column), is_all_text or canonical(column) in named
        is_signed = sentinels and any(v < 0 and v not in (-1, -4) for v in table.plain.get(at, ()))
        missing = None if codes is None else codes if is_signed else codes | sentinels
        found = coded(table, at, missing, is_wanted, at in categories)
        left_out += [] if found else [column]
        yield from ((at, level, values) for level, values in found.items())
    if left_out:
        table.note(f"{name} leaves out text that is not in categories: {listing(left_out, 20)}.")


def _choose(name: str, spec: Modality, keyed: Keyed, sources: Sources) -> list[int]:
    """The columns that the study file asks for, without any that identify or label subjects."""
    table, patterns = keyed.table, listed(spec.columns)
    named = set(map(canonical, patterns))
    roles = set(sources.roles())
    if clash := sorted(named & roles):
        raise InputError(
            f"{sources.name}, [modalities.{name}]: {listing(clash)} identifies, labels or groups "
            "the subjects, so it cannot be a feature."
        )
    unwanted = {keyed.id_at, *table.matching(listed(spec.exclude))}
    named |= set(map(canonical, categories := listed(spec.categories))) - roles
    wanted = table.matching(patterns + categories) if patterns else range(len(table.header))
    chosen = [at for at in wanted if at not in unwanted]
    _refuse_unnamed(table, chosen)
    reserved = roles if patterns else roles | _described(keyed, sources)
    if keyed.visits is not None or spec.baseline or sources.study.adni:
        reserved.update(map(canonical, keyed.clocks))
    barred = {
        at
        for at in chosen
        if (column := canonical(table.header[at])) not in named
        and (column in reserved or is_bookkeeping(column) or is_form_status(table, at))
    }
    if shown := [table.header[at] or at + 1 for at in sorted(barred) if table.cells[at].count()]:
        what = "IDs, dates, labels or subject columns"
        table.note(f"{name} leaves out {listing(shown, 20)}: {what}.")
    chosen = [at for at in chosen if at not in barred]
    if exports.freesurfer_measure(table) and not patterns:
        regional = exports.freesurfer_columns(table, chosen)
        if others := [table.header[at] for at in chosen if at not in regional]:
            table.note(f"{name} uses the atlas regions, and not {listing(others)}.")
        chosen = regional
    _refuse_ids_as_names(table, chosen, sources)
    return chosen


def _refuse_ids_as_names(table: Table, chosen: list[int], sources: Sources) -> None:
    ids = [table.header[at] for at in chosen if table.header[at] in sources.roster]
    # Region 12 or electrode P3 can share its name with a subject by chance.
    ids = [column for column in ids if not column.isdigit() or len(column) > 3]
    if 2 * len(ids) > len(chosen) or any(len(column) > 4 for column in ids):
        raise InputError(
            f"{table.name}: the header holds subject IDs ({listing(ids)}). "
            "If its rows are features, say transpose = true."
        )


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
    own = keyed.origin in sources.described
    return set(map(canonical, listed(subjects.covariates) + listed(subjects.demographics) * own))
