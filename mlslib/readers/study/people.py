"""Find one person under several IDs, so that folds can keep their rows together."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mlslib._common import Array, listing
from mlslib.cohort.cohort import WARNING, Cohort
from mlslib.readers.study.names import is_person
from mlslib.readers.study.sources import PERSON, Sources

_VISIT = (
    r"(?:[a-z]{1,8}-?\d\d?|pre|post|(?:re)?test|re[a-z]+|dup\w*|copy|follow.?up|fu|final|base\w*)"
)
_REPEAT = re.compile(
    r"(?P<z>(?:v|t|ses-|visit)\d\d?)[_-](?P<b>[a-z-]+\d+)|(?P<a>.*?\d[a-z]??)"
    rf"(?:[_. -]?(?P<x>{_VISIT}|[a-z])|[_. -](?P<y>\d\d?)|[_. -](?:19|20)\d{{6}})"
)
_MOST_REPEATS = 12
_NEIGHBOURS = 10
# A cohort up to this size is compared in full. A larger one is cut into cells of similar rows.
_FULL, _CELL, _CELLS_SCREENED, _PASSES = 1200, 400, 6, 10
_NEAR, _CAUTION, _EQUAL = 0.4, 100, 1e-12
_FALSE_SHARE, _FALSE_IF_ALL = 1e-3, 0.02


def _shared_keys(sources: Sources) -> Iterator[tuple[str, pd.Series]]:
    """Each column that names the person, and the part of the IDs before a suffix such as ``_2``."""
    everyone = sources.everyone
    for keyed in sources.tables:
        by_sample = keyed.id_at is None or not is_person(keyed.table.header[keyed.id_at])
        for at, column in enumerate(keyed.table.header):
            if at != keyed.id_at and (is_person(column) or (by_sample and column.lower() == "id")):
                texts = keyed.table.text(at).str.lower()
                # A column called "patient" may well say yes or no.
                if texts.nunique() > max(2, len(texts) / (2 * _MOST_REPEATS)):
                    named = sources.combine([(keyed, texts.mask(texts == "").to_frame(0))])[0]
                    yield f"the same {column!r}", named.reindex(everyone.index)
    text = "\n".join(everyone.tolist()).lower()
    ids = text.split("\n") if re.search(r"[-_. a-z](?<!\D[a-z])", "\n" + text) else []
    found = list(map(_REPEAT.fullmatch, ids))
    stems = {match[0]: match["a"] or match["b"] for match in found if match}
    n_suffixes = len({match["x"] or match["y"] or match["z"] for match in found if match})
    # In 01-07, the second part may number a site's subjects. It then takes many values.
    if 0 < n_suffixes <= _MOST_REPEATS:
        people = pd.Series([stems.get(text, text) for text in ids], everyone.index)
        if people.nunique() > 2 * n_suffixes:
            yield "the same ID but for a suffix", people


def with_groups(cohort: Cohort, sources: Sources) -> Cohort:
    """Put the rows of one person in one group, whatever their IDs say."""
    index, X, notes = cohort.X.index, cohort.X.to_numpy(), list(cohort.notes)
    groups = cohort.subjects[cohort.group] if cohort.group else sources.everyone[index]
    for cause, key in _shared_keys(sources):
        groups = _joined(groups, _equal_pairs(key[index]), cause, notes)
    blocks = {f"{m} values": cohort.X.columns.get_indexer(c) for m, c in cohort.modalities.items()}
    whole = {"values": np.arange(X.shape[1])} if len(blocks) > 1 else {}
    for what, columns in (blocks | whole).items():
        groups = _joined(groups, near_copies(X, columns), f"the same {what}, or nearly", notes)
    if len(notes) == len(cohort.notes):
        return cohort
    subjects = cohort.subjects.assign(**{cohort.group or PERSON: groups})
    return replace(cohort, subjects=subjects, group=cohort.group or PERSON, notes=tuple(notes))


def _joined(groups: pd.Series, pairs: Array, cause: str, notes: list[str]) -> pd.Series:
    """Merge the groups of the rows at each pair of positions, and warn if that joins any."""
    if not len(pairs):
        return groups
    from scipy.sparse import coo_array, csgraph  # slow to import

    codes, names = pd.factorize(groups)
    links = codes[pairs]
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(names),) * 2)
    n_left, merged = csgraph.connected_components(graph, directed=False)
    if n_left < len(names):
        example = groups.index[pairs[(links[:, 0] != links[:, 1]).argmax()]]
        sizes = np.bincount(merged)[np.bincount(merged) > 1]
        notes.append(
            f"{WARNING}{sizes.sum()} IDs, such as {listing(sorted(example))}, have {cause}. "
            f"They count as {len(sizes)} person(s), each of whom stays within one fold."
        )
    return groups.groupby(merged[codes]).transform("first")


def _equal_pairs(keys: pd.Series) -> Array:
    """Each row's position beside that of the first row with its key."""
    rows = np.flatnonzero(keys.notna())
    first = pd.Series(rows).groupby(keys.to_numpy()[rows]).transform("first").to_numpy()
    return np.column_stack([first, rows])[first != rows]


def near_copies(X: Array, columns: Array) -> Array:
    """The pairs of rows that agree too closely in these columns to be two people.

    If rows spread over m dimensions, the chance that the nearest row lies within a share r of the
    distance to the k-th is about k r^m. The dimension is estimated from the 2k-th (Levina and
    Bickel 2004). Distances include the rounding of the values, so that coarse scores may agree by
    chance, and the false discovery rate is held at one in a thousand (Benjamini and Hochberg 1995).
    It rises to one in fifty where nearly every row has a twin, which chance does not bring about.
    """
    most = 200 if len(X) <= _FULL else 24
    Z = X[:, columns[:: -(-len(columns) // most)]]
    rows = np.flatnonzero(2 * np.isnan(Z).sum(axis=1) <= Z.shape[1])
    sample = np.sort(Z[rows[:: 1 + len(rows) // _FULL]], axis=0)
    steps = np.diff(sample, axis=0)
    steps = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
    if len(rows) < 8 or not (varies := np.isfinite(steps)).any():
        return np.empty((0, 2), int)
    centre, scale = np.nanmean(sample[:, varies], axis=0), np.nanstd(sample[:, varies], axis=0)
    Z = (Z[rows][:, varies] - centre) / scale
    rounding = np.mean((steps[varies] / scale) ** 2) / 12
    rng, found = np.random.default_rng(0), set[tuple[int, int]]()
    # A cut can part a pair, so a large cohort in which any is found is cut again and again.
    filled = np.where(np.isnan(Z), 0, Z)
    for _ in range(1 if len(rows) <= _FULL else _PASSES):
        cells = _cells(filled, _FULL if len(rows) <= _FULL else _CELL, rng)
        if not found:
            # The first pass looks at a sample of the cells, and at those with an exact copy.
            is_copy = pd.Index(filled @ rng.normal(size=Z.shape[1])).duplicated()
            cells = [c for k, c in enumerate(cells) if k < _CELLS_SCREENED or is_copy[c].any()]
        near = [_near(Z, cell, rounding) for cell in cells]
        pairs, chance = map(np.concatenate, zip(*near, strict=True))
        ranked, share = np.sort(chance), np.minimum(1, (1 + np.arange(len(chance))) / len(rows))
        passed = ranked[ranked <= share * (_FALSE_SHARE + _FALSE_IF_ALL * share**2)]
        found.update(map(tuple, pairs[chance <= passed.max(initial=-1)].tolist()))
        if not found:
            break
    return rows[np.array(sorted(found), int).reshape(-1, 2)]


def _cells(Z: Array, size: int, rng: np.random.Generator) -> list[Array]:
    """Halve the rows along random directions until each part is small."""
    cells = [np.arange(len(Z))]
    while len(cells[-1]) > size:
        along = Z @ rng.normal(size=Z.shape[1])
        halves = (np.array_split(c[np.argpartition(along[c], len(c) // 2)], 2) for c in cells)
        cells = [half for pair in halves for half in pair]
    return cells


def _near(Z: Array, cell: Array, rounding: float) -> tuple[Array, Array]:
    """The near pairs among these rows, with the chance of each."""
    has, n_columns = np.isfinite(Z[cell]).astype(np.float32), Z.shape[1]
    values, shared = np.where(has, Z[cell], 0), has @ has.T
    distance = values**2 @ has.T - values @ values.T
    np.divide(np.maximum(distance + distance.T, 0, out=distance), shared.clip(1), out=distance)
    distance[shared < n_columns / 2] = np.inf
    np.fill_diagonal(distance, np.inf)
    k = min(_NEIGHBOURS, (len(cell) - 1) // 2)
    # A row's many exact copies are no neighbours. A larger pile is a default value, and no person.
    is_copy = distance < _EQUAL
    is_copy &= (k <= (n_copies := is_copy.sum(axis=1, keepdims=True))) & (n_copies < len(cell) / 10)
    (nearest := np.where(is_copy, np.inf, distance)).partition(2 * k - 1)
    kth, further = np.sort(nearest[:, : 2 * k])[:, [k - 1, -1]].T
    usable = np.isfinite(further)
    radius = np.where(usable, kth, 0)
    one, other = np.nonzero(distance < _NEAR**2 * radius[:, None])
    one, other = np.array([one, other])[:, distance[one, other] < _NEAR**2 * radius[other]]
    growth = np.log((further[usable] + rounding) / (kth[usable] + rounding)).sum() / 2
    dimension = min(n_columns, usable.sum() * np.log(2) / max(growth, 1e-9))
    ratio = (distance[one, other] + rounding) / (np.minimum(radius[one], radius[other]) + rounding)
    chance = k * ratio ** (dimension * shared[one, other].astype(float) / n_columns / 2)
    # Real data are lumpier than the formula supposes, so rows that differ need more evidence.
    # But lumps do not give most rows just one twin.
    twinned = (np.bincount(one, minlength=len(cell)) == 1).mean()
    chance *= np.where(distance[one, other] > _EQUAL, _CAUTION if twinned < 0.5 else 1, 1)
    return np.column_stack([cell[one], cell[other]]), chance
