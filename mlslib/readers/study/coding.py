"""Turn one column into features: numbers as they are, and categories as zeros and ones."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from mlslib._common import Array, InputError, listing
from mlslib.readers.study.labels import UNKNOWN
from mlslib.readers.tables.cells import keyword
from mlslib.readers.tables.codes import CODES
from mlslib.readers.tables.table import Table

# Stands for the "=" before a category until the names are final. No tidy name holds it.
LEVEL = "\x01"
GENOTYPE = re.compile(r"(apo)?[eε]?[234][/|_ ,-]?[eε]?[234]")
_NUMBER_WITH_UNIT = re.compile(r"[<>].+|[($€£]? ?-?\d[\d.,]* ?[^\d\s]{1,8}\d?")
_YES_OR_NO = (("female", "male"), ("f", "m"), ("no", "yes"), ("false", "true"))
_CODES = {f"{code:.10g}" for code in CODES if not 0 < code < 10}
_MOST_CATEGORIES = 30


def coded(
    table: Table, at: int, missing: Collection[str] | None, is_wanted: bool, is_category: bool
) -> dict[str, Array]:
    """A column's features, by the end of their names. Text gives none unless it is wanted.

    A value is coded alike whoever else is in the table: an APOE genotype as the count of each
    allele, and a category as a feature of its own.
    """
    if not is_category and (at in table.plain or table.has_numbers(at)):
        return {"": table.numbers(at, missing)}
    texts = table.text(at, missing).map(keyword)
    texts = texts.mask(texts.isin(UNKNOWN | _CODES) & (missing is not None), "")
    counts, known = Counter(texts[texts != ""]), np.where(texts == "", np.nan, 1)
    is_wanted = is_wanted or is_category
    is_genotype = counts and all(map(GENOTYPE.fullmatch, counts))
    if is_genotype and ("apo" in table.header[at].lower() or not any(map(str.isdigit, counts))):
        alleles = {f"{LEVEL}e{k}": known * texts.str.count(k).to_numpy(float) for k in "234"}
        return alleles if is_wanted or min(counts)[0].isdigit() else {}
    for no, yes in _YES_OR_NO:
        if is_wanted and not is_category and set(counts) <= {no, yes}:
            return {"": known * (texts == yes).to_numpy()}
    # New subjects might have only these two values, and would then be coded as above.
    if is_wanted and not is_category and any({*pair} <= {*counts} for pair in _YES_OR_NO):
        raise InputError(
            f"{table.name}, column {table.header[at]!r} has {listing(counts)}. List it in "
            "categories, or list the values that mark a gap in missing."
        )
    with_unit = sum(count for text, count in counts.items() if _NUMBER_WITH_UNIT.fullmatch(text))
    if not is_category and 2 * with_unit >= counts.total():
        return {"": table.numbers(at, missing)}
    if is_wanted and len(counts) > min(_MOST_CATEGORIES, max(6, counts.total() / 2)):
        raise InputError(
            f"{table.name}, column {table.header[at]!r} has {len(counts)} different texts, such as "
            f"{listing(counts, 2)}, which are too many for categories. List it in exclude."
        )
    levels = sorted(counts) if is_wanted else []
    return {LEVEL + text: known * (texts == text).to_numpy() for text in levels}
