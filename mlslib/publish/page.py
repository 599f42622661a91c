"""Shows a page's prose, figures and tables. Everything is escaped, so users' text stays text."""

import re
from collections.abc import Iterable
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from pypdf import PdfReader, PdfWriter

from mlslib.evaluation.claims import Verdict
from mlslib.evaluation.tables import numbers
from mlslib.outputs import Output, check, write_csv
from mlslib.plotting.style import key_figures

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
        """Show ``paragraphs`` of computed prose."""
        _show(paragraphs, "prose")

    def answer(self, *paragraphs: str, title: str = "Answer") -> None:
        """Show the concluding ``paragraphs`` under a ``title``. The book moves them to the top."""
        _show(paragraphs, "admonition tip answer", escape(title))

    def note(self, *paragraphs: str) -> None:
        """Show ``paragraphs`` as a caveat."""
        _show(paragraphs, "admonition note", "Note")

    def warn(self, *paragraphs: str) -> None:
        """Show ``paragraphs`` that the reader must not miss."""
        _show(paragraphs, "admonition warning", "Warning")

    def figure(self, label: str, panels: Iterable[Figure], caption: str) -> None:
        """Show ``panels`` side by side over one ``caption``, with a key to the methods' colours.

        They are saved under ``label``. With no panels, nothing is shown.
        """
        panels = list(panels)
        if not panels:
            return
        pdf, zoom = BytesIO(), 1.4 if len(panels) == 1 and panels[0].get_figwidth() < 4 else 1
        with PdfPages(pdf) as pages:
            for figure in [*panels, *key_figures(panels)]:
                png = BytesIO()
                figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
                figure.set_layout_engine("none")  # the layout is solved, and costs half the time
                pages.savefig(figure, dpi=_DPI)
                width = round(92 * zoom * figure.get_figwidth())
                alt = f"{figure.get_label()}. {caption if figure in panels else ''}".strip(". ")
                display(Image(png.getvalue(), width=width, alt=alt))
        name = f"figures/{label}.pdf"
        with self._output(name).writing() as scratch:
            _on_one_page(pdf).write(scratch)
        display(HTML(f'<div class="caption-text"><p>{self._caption(name, caption)}</p></div>'))

    def table(
        self, label: str, table: pd.DataFrame, caption: str, folded: bool = False, ours: str = ""
    ) -> None:
        """Show a ``table`` under its ``caption``, or behind it if ``folded``; nothing if empty.

        It is saved under ``label``. If ``ours`` names a row, that row is tinted, and each column's
        highest number is bold.
        """
        if table.empty:
            return
        name = f"tables/{label}.csv"
        plain = table.map(lambda v: str(v) if isinstance(v, Link) else v)
        write_csv(numbers(plain), self._output(name))
        body = f'<div class="table-scroll" tabindex="0">{_html_table(table, ours)}</div>'
        title = self._caption(name, caption)
        if folded:
            display(HTML(f"<details><summary>{title}</summary>{body}</details>"))
        else:
            display(HTML(f'<div class="caption-text"><p>{title}</p></div>{body}'))

    def finding(self, text: str, holds: object) -> str:
        """A written ``text``, if its condition ``holds``. If not, ``--check`` fails."""
        if not holds:
            self._report(unsupported=[text])
        return text if holds else ""

    def _caption(self, name: str, caption: str) -> str:
        """The caption as HTML, with a mark where the book puts a link to the file."""
        self._report(shown=[{"file": name, "caption": caption}])
        return f"{escape(caption)} <!--download {quote(name)}-->"

    def _output(self, name: str) -> Output:
        self._report(files=[name])
        return Output(self.out / name, COMMAND)

    def _report(self, **items: list[Any]) -> None:
        """Tell the build something, in an output that the reader does not see."""
        display(HTML(" "), metadata={"mlslib": items})


def _on_one_page(pdf: BytesIO) -> PdfWriter:
    """A file's pages laid out in two columns, as the book shows them."""
    pages, whole = PdfReader(pdf).pages, PdfWriter()
    rows = [pages[start : start + 2] for start in range(0, len(pages), 2)]
    heights = [max(page.mediabox.height for page in row) for row in rows]
    width = max(sum(page.mediabox.width for page in row) for row in rows)
    sheet = whole.add_blank_page(width, sum(heights))
    for k, row in enumerate(rows):
        for left, page in zip((0, row[0].mediabox.width), row, strict=False):
            sheet.merge_translated_page(page, left, sum(heights[k:]) - page.mediabox.height)
    sheet.compress_content_streams()
    return whole


def _html_table(table: pd.DataFrame, ours: str) -> str:
    """Cells stand on separate lines, or the book's search would run their words together."""
    values = [numbers(column.to_frame()).iloc[:, 0] for _, column in table.items()] if ours else []
    best = {
        (row, k + table.index.nlevels)
        for k, column in enumerate(values)
        for row, is_best in enumerate(column == column.max())
        if is_best
    }
    flat = table.reset_index()
    head = "\n".join(f'<th scope="col">{escape(str(name))}</th>' for name in flat.columns)
    rows = []
    for row, cells in enumerate(flat.itertuples(index=False)):
        texts = [
            f"<b>{_cell(v)}</b>" if (row, k) in best else _cell(v) for k, v in enumerate(cells)
        ]
        tint = ' class="ours"' * bool(ours and cells[0] == ours)
        rows.append(f"<tr{tint}>" + "".join(f"<td>{text}</td>\n" for text in texts) + "</tr>")
    return (
        f'<table class="dataframe">\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>{''.join(rows)}</tbody></table>"
    )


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
    parts = re.split(r" (?=[(±])", text)
    return " ".join(f'<span class="whole">{escape(part)}</span>' for part in parts if part)


def _show(paragraphs: Iterable[str], classes: str, title: str = "") -> None:
    body = "".join(f"\n<p>{escape(text)}</p>" for text in paragraphs if text)
    heading = f'<p class="admonition-title">{title}</p>' if title else ""
    if body:
        display(HTML(f'<div class="{classes}">{heading}{body}</div>'))
