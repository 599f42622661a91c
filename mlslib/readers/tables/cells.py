"""What one cell says: a name, a gap or a number."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from math import nan
from string import ascii_lowercase

GAPS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "#n/a", "#null!", "<na>", ".", "-", "--", "?"}
    | {f".{letter}" for letter in ascii_lowercase}  # Stata's and SAS's kinds of gap
)

_LONGEST_GAP = max(map(len, GAPS))
_DASHES = str.maketrans("−–—", "---")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_WHOLE = re.compile(r"(-?\d+)\.0+")
BOUND = re.compile(r"^(?:[<>]=?|[≤≥]) ?")
# For each decimal mark: plain digits with an optional exponent, or digits in groups of three.
_GRAMMAR = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(?:\d*(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
        rf"|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+(?:[{mark}]\d*)?)"
    )
    for mark, other in (".,", ",.")
}


def tidy(cell: object) -> str:
    """A cell as text, with one form for each accent, single spaces, and 7.0 as ``7``."""
    if isinstance(cell, str) and cell.isascii() and cell.isalnum():
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.0f}" if cell.is_integer() else str(cell)
    text = str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _CONTROL.sub("", text))
    return " ".join(text.split())


def canonical(cell: object) -> str:
    """The form in which names and labels are compared."""
    if isinstance(cell, str) and cell.isascii() and cell.isidentifier():
        return cell.lower()
    return unicodedata.normalize("NFKC", tidy(cell)).casefold()


def keyword(cell: object) -> str:
    """The form in which labels and codes are compared: ``AD.`` is ``ad``, and ``2.0`` is ``2``."""
    return canonical(cell).translate(_DASHES).replace("’", "'").removesuffix(".0").rstrip(".")


def whole(text: str) -> str:
    """A code without the ``.0`` that programs add to whole numbers in a column with gaps."""
    match = _WHOLE.fullmatch(text)
    return match[1] if match else text


def shape(cell: object) -> str:
    """What a cell looks like: ``0`` for any number, and ``a-0`` for ``sub-017``."""
    text = tidy(cell)
    if readings(text):
        return "0"
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", text))


def is_gap(text: str) -> bool:
    """Whether tidy text is one of the usual ways to write "missing"."""
    return len(text) <= _LONGEST_GAP and text.lower().translate(_DASHES) in GAPS


def readings(text: str) -> dict[str, float]:
    """Tidy text as a number, under each decimal mark that explains it: ``1,234`` has two."""
    digits = BOUND.sub("", text).translate(_DASHES)
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", digits).replace(",", "."))
        for mark, grammar in _GRAMMAR.items()
        if grammar.fullmatch(digits)
    }


def number(text: str) -> float:
    """A code or a time as a number, or NaN. Of two readings it takes the smaller."""
    return min(readings(text).values(), default=nan)


def decimal_marks(numbers: Iterable[dict[str, float]]) -> Counter[str]:
    """Count the readings that only one decimal mark explains, such as ``0,5`` and ``1,234.5``."""
    return Counter(mark for number in numbers if len(number) == 1 for mark in number)
