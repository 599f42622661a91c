"""What a notebook calls: it fetches results, and shows prose, figures and tables.

Everything shown is escaped, so users' text stays text.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from io import BytesIO
from pathlib import Path

import pandas as pd
from IPython.display import HTML, Image, display
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from mlslib._common import atomic
from mlslib.evaluation.evidence import Evidence
from mlslib.evaluation.experiment import Design
from mlslib.evaluation.export import write_csv
from mlslib.evaluation.profiles import get_profile
from mlslib.evaluation.prose import caveats
from mlslib.evaluation.results import Results
from mlslib.evaluation.store import Store
from mlslib.publish.summary import verdicts
from mlslib.readers.load import load_cohort
from mlslib.report.claims.tables import in_detail
from mlslib.report.verdict import NOT_TESTED, Verdict

_DPI = 200


class Chapter:
    """One notebook's cohorts, profile and output folder.

    Results are kept in ``out/results``, or in the folder that ``MLSLIB_STORE`` names. Figures are
    also saved in ``out/figures`` and tables in ``out/tables``, under their labels.
    """

    def __init__(self, cohort: str | Sequence[str], profile: str, out: str) -> None:
        sources = [cohort] if isinstance(cohort, str) else cohort
        self.cohorts = [load_cohort(source) for source in sources]
        self.profile = get_profile(profile)
        self.out = Path(out)
        self.store = Store.under(self.out)
        self.evidence = Evidence(self.cohorts, self.profile, self.store)

    def results(self, design: Design, quiet: bool = False) -> list[Results]:
        """A design's results for each cohort and task, fitted now if they are not stored.

        Unless ``quiet``, say what could not run, failed or did not converge. The list can be empty.
        """
        results = self.evidence.results(design)
        if not quiet:
            self.note(*self.evidence.reasons([design]), *caveats(results))
        return results

    def claims(self, page: str) -> None:
        """Show the verdicts on the claims whose evidence is on a page."""
        caption = f"Verdicts from this build ({self.profile.name} profile). Effects are in points."
        self.table(f"claims-{page}", in_detail(verdicts(self.evidence, page)), caption)

    def say(self, *paragraphs: str) -> None:
        """Show computed prose."""
        _show(paragraphs, "prose")

    def answer(self, *paragraphs: str) -> None:
        """Show the chapter's conclusion in a box."""
        _show(paragraphs, "admonition tip answer", "Answer")

    def note(self, *paragraphs: str) -> None:
        """Show a caveat."""
        _show(paragraphs, "admonition note", "Note")

    def warn(self, *paragraphs: str) -> None:
        """Show something that the reader must not miss."""
        _show(paragraphs, "admonition warning", "Warning")

    def figure(self, label: str, panels: Iterable[Figure], caption: str) -> None:
        """Show panels side by side over one caption. With no panels, show nothing."""
        panels = list(panels)
        if not panels:
            return
        with atomic(self.out / "figures" / f"{label}.pdf") as scratch, PdfPages(scratch) as pages:
            for figure in panels:
                png = BytesIO()
                figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
                figure.set_layout_engine("none")  # the layout is solved, and costs half the time
                pages.savefig(figure, dpi=_DPI)
                width = round(92 * figure.get_figwidth())
                display(Image(png.getvalue(), width=width), metadata={"alt": caption})
        _show([caption], "caption-text")

    def table(self, label: str, table: pd.DataFrame, caption: str, folded: bool = False) -> None:
        """Show a table under its caption, or behind it if ``folded``. If empty, show nothing."""
        if table.empty:
            return
        write_csv(table, self.out / "tables" / f"{label}.csv")
        body = f'<div class="table-scroll">{_html_table(table.reset_index())}</div>'
        if folded:
            display(HTML(f"<details><summary>{escape(caption)}</summary>{body}</details>"))
        else:
            display(HTML(f'<div class="caption-text"><p>{escape(caption)}</p></div>{body}'))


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
    text = "–" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)
    if text in {*Verdict, NOT_TESTED}:
        return f'<span class="verdict {text.replace(" ", "-")}">{text}</span>'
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
