"""Shows a page's prose, figures and tables. Everything is escaped, so users' text stays text."""

import re
from collections.abc import Iterable
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from mlslib.evaluation.claims import Verdict
from mlslib.outputs import Output, check, write_csv

_DPI = 200
# A notebook run alone writes the same files as a build, under the same name.
COMMAND = "reproduce"


class Link(NamedTuple):
    """A table's cell that leads to another page."""

    text: str
    address: str

    def __str__(self) -> str:
        return self.text


def page_files(out: Path) -> list[Path]:
    """The files that a page might replace. Its labels are known only once it has run."""
    patterns = "figures/*.pdf", "tables/*.csv", "summary/*.csv", "summary/*.json"
    return [path for pattern in patterns for path in out.glob(pattern) if path.name[0] != "."]


class Page:
    """Figures are also saved in ``out/figures`` and tables in ``out/tables``, by label."""

    def __init__(self, out: str | Path) -> None:
        self.out = Path(out)
        check(page_files(self.out), COMMAND)

    def say(self, *paragraphs: str) -> None:
        """Show computed prose."""
        _show(paragraphs, "prose")

    def answer(self, *paragraphs: str, title: str = "Answer") -> None:
        """Show the conclusion in a box. The book moves it to the top of the page."""
        _show(paragraphs, "admonition tip answer", escape(title))

    def note(self, *paragraphs: str) -> None:
        """Show a caveat."""
        _show(paragraphs, "admonition note", "Note")

    def warn(self, *paragraphs: str) -> None:
        """Show something that the reader must not miss."""
        _show(paragraphs, "admonition warning", "Warning")

    def figure(self, label: str, panels: Iterable[Figure], caption: str, zoom: float = 1) -> None:
        """Show panels side by side over one caption. With no panels, show nothing."""
        panels = list(panels)
        if not panels:
            return
        with self._output(f"figures/{label}.pdf").writing() as scratch, PdfPages(scratch) as pages:
            for figure in panels:
                png = BytesIO()
                figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
                figure.set_layout_engine("none")  # the layout is solved, and costs half the time
                pages.savefig(figure, dpi=_DPI)
                width = round(92 * zoom * figure.get_figwidth())
                display(Image(png.getvalue(), width=width), metadata={"alt": caption})
        _show([caption], "caption-text")

    def table(self, label: str, table: pd.DataFrame, caption: str, folded: bool = False) -> None:
        """Show a table under its caption, or behind it if ``folded``. If empty, show nothing."""
        if table.empty:
            return
        write_csv(
            table.map(lambda v: str(v) if isinstance(v, Link) else v),
            self._output(f"tables/{label}.csv"),
        )
        body = f'<div class="table-scroll">{_html_table(table.reset_index())}</div>'
        if folded:
            display(HTML(f"<details><summary>{escape(caption)}</summary>{body}</details>"))
        else:
            display(HTML(f'<div class="caption-text"><p>{escape(caption)}</p></div>{body}'))

    def finding(self, text: str, holds: object) -> str:
        """A written sentence, if the evidence bears it out. If not, ``--check`` fails."""
        if not holds:
            self._report(unsupported=[text])
        return text if holds else ""

    def _output(self, name: str) -> Output:
        self._report(files=[name])
        return Output(self.out / name, COMMAND)

    def _report(self, **items: list[Any]) -> None:
        """Tell the build something, in an output that the reader does not see."""
        display(HTML(" "), metadata={"mlslib": items})


def _html_table(table: pd.DataFrame) -> str:
    names = [escape(str(name)) for name in table.columns]
    head = "".join(f"<th>{name}</th>" for name in names)
    rows = "".join(
        "<tr>"
        + "".join(f'<td data-label="{n}">{_cell(v)}</td>' for n, v in zip(names, row, strict=True))
        + "</tr>"
        for row in table.itertuples(index=False)
    )
    return f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'


def _cell(value: object) -> str:
    """Numbers stay on one line, sentences get room, and verdicts get their colour."""
    if isinstance(value, Link):
        return f'<a href="{escape(value.address)}">{escape(value.text)}</a>'
    text = "–" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)
    if text in set(Verdict):
        return f'<span class="verdict {Verdict(text).name.lower()}">{text}</span>'
    if len(text) > 32:
        return f'<div class="long">{escape(text)}</div>'
    # In a tight table, an interval may drop below its estimate.
    parts = re.split(r" (?=\()", text)
    return " ".join(f'<span class="whole">{escape(part)}</span>' for part in parts if part)


def _show(paragraphs: Iterable[str], classes: str, title: str = "") -> None:
    body = "".join(f"<p>{escape(text)}</p>" for text in paragraphs if text)
    heading = f'<p class="admonition-title">{title}</p>' if title else ""
    if body:
        display(HTML(f'<div class="{classes}">{heading}{body}</div>'))
