"""Printing in which users' text stays text: no markup, and no terminal escapes."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mlslib.commands.streams import encodable

# Control characters, and those that reverse the direction of what follows.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FIGURES = re.compile(r"[-+−<]?\d[-+−–±\d.,%() to*]*|")
# A log has no width of its own, and a cut cell would lose text.
_LOG_WIDTH = 200


def plain(text: object) -> str:
    """The text with each control character spelled out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def say(text: str = "", style: str = "") -> None:
    """Print a line of the result."""
    _console().print(Text(plain(text), style), soft_wrap=True)


def warn(text: str) -> None:
    """Print something that the user must not miss, on standard error."""
    line = Text.assemble(("Warning: ", "bold yellow"), (plain(text), "yellow"))
    _console(stderr=True).print(line, soft_wrap=True)


def show(title: str, frame: pd.DataFrame, remarks: Iterable[str] = (), caption: str = "") -> None:
    """Print a table with its index, then its caption and a line for each remark."""
    flat = frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index()
    columns = [[_cell(value) for value in column] for _, column in flat.items()]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, cells in zip(flat.columns, columns, strict=True):
        is_numeric = all(_FIGURES.fullmatch(cell) for cell in cells)
        table.add_column(_sized(name), justify="right" if is_numeric else "left", overflow="fold")
    for row in zip(*columns, strict=True):
        table.add_row(*map(_sized, row))
    say()
    say(title, "bold")
    _console().print(table)
    if caption:
        say(caption, "dim")
    for remark in remarks:
        say(remark)


def counted(number: int, noun: str) -> str:
    """``1 subject`` or ``1,200 subjects``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def working(on: str) -> Iterator[None]:
    """Show a spinner during a step, and then each distinct warning as one line."""
    console = _console(stderr=True)
    spinner = console.status(
        Text(plain(on)), spinner="line" if console.options.ascii_only else "dots"
    )
    with warnings.catch_warnings(record=True) as caught, spinner:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        warn(message)


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, force_jupyter=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    return console


def _sized(cell: object) -> Text:
    """Spelled as it will be printed, so that columns line up."""
    return Text(encodable(plain(cell), sys.stdout))


def _cell(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else plain(value)
