"""What the book adds for its readers: downloads, a list of figures, and abbreviations."""

import json
import re
from html import escape
from pathlib import Path
from urllib.parse import quote

from abbreviations import spelt_out
from sphinx import addnodes

PAPERS = {"zhou": "Zhou", "dong": "Dong"}
KINDS = {"fig": "Figure", "table": "Table"}
# The label of a paper's figure or table, as in (zhou-fig3)=.
NUMBERED = re.compile(r"(zhou|dong)-(fig|table)(\d+)")


def setup(app):
    # Jupyter Book always loads Thebe, which this book does not use, and whose script fails.
    for listener in list(app.events.listeners["env-before-read-docs"]):
        if listener.handler.__name__ == "init_thebe_core":
            app.disconnect(listener.id)
    app.connect("doctree-read", index_numbers, priority=400)
    app.connect("html-page-context", finish_page)
    return {"parallel_read_safe": True}


def index_numbers(app, doctree):
    """Search drops bare numbers from a query, but matches a whole query against the index."""
    entries = []
    for label, anchor in doctree.nameids.items():
        if found := NUMBERED.fullmatch(label):
            paper, kind, number = found.groups()
            section = doctree.ids[anchor]["ids"][0]  # search shows the text at its anchor
            for word in ("Figure", "Fig.", "Fig") if kind == "fig" else ("Table",):
                for owner in ("", f"{paper} ", f"{paper}'s "):
                    entries.append(("single", f"{owner}{word} {number}", section, "main", None))
    if entries:
        doctree.append(addnodes.index(entries=entries))


def finish_page(app, pagename, templatename, context, doctree):
    if doctree is None:
        return
    body = re.sub(r"<!--download (\S+)-->", lambda found: _download(found[1]), context["body"])
    # MyST-NB takes one alt text for a whole cell, and otherwise uses the image's file name.
    alts = _alt_texts(_notebook(app, pagename))
    body = re.sub(r'alt="_images/\w+\.png"', lambda _: f'alt="{escape(next(alts))}"', body)
    if pagename == "figures":
        for paper in PAPERS:
            body = body.replace(f"<!--figures of {paper}-->", _numbered(app, paper))
        body = body.replace("<!--figures by chapter-->", _by_chapter(app))
    if not pagename.startswith(("manual/", "reference/", "report/references", "glossary")):
        body += spelt_out(body)
    context["body"] = body


def _download(address, anchored=True):
    anchor = f' id="{_anchor(address)}"' * anchored
    kind = address.rpartition(".")[2].upper()
    return f'<a class="download"{anchor} href="{address}" download>{kind}</a>'


def _anchor(address):
    return re.sub(r"\W", "-", address)


def _notebook(app, page):
    path = Path(app.env.doc2path(page))
    return json.loads(path.read_bytes()) if path.suffix == ".ipynb" else {}


def _alt_texts(notebook):
    for cell in notebook["cells"]:
        for output in cell.get("outputs", ()):
            if "image/png" in output["data"]:
                yield output["metadata"].get("image/png", {}).get("alt", "A figure")


def _shown(app, page):
    """The figures and tables of a page, each with its ``file`` and ``caption``."""
    return _notebook(app, page).get("metadata", {}).get("mlslib", {}).get("shown", [])


def _numbered(app, paper):
    """A table of one paper's figures and tables, by number."""
    rows = {}
    for label, (page, anchor, title) in app.env.domains["std"].labels.items():
        if (found := NUMBERED.fullmatch(label)) and found[1] == paper:
            files = [item["file"] for item in _shown(app, page)]
            own = [name for name in files if re.fullmatch(rf"{label}(-\d+)?", Path(name).stem)]
            subject = title.partition(": ")[2]
            rows[found[2], int(found[3])] = (
                f'<a href="{page}.html#{anchor}">{KINDS[found[2]]}&nbsp;{found[3]}</a>',
                escape(subject[:1].upper() + subject[1:]),
                " ".join(_download(quote(name), anchored=False) for name in own),
            )
    cells = ("".join(f"<td>{cell}</td>" for cell in rows[key]) for key in sorted(rows))
    head = "<tr><th>In the paper</th><th>It shows</th><th>Download</th></tr>"
    body = "".join(f"<tr>{row}</tr>\n" for row in cells)
    return f'<table class="table"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _by_chapter(app):
    """A folded list for each chapter, in the order of the contents."""
    lists = []
    for page in app.env.collect_relations():
        items = [
            f'<li><a href="{page}.html#{_anchor(quote(item["file"]))}">'
            f"{escape(item['caption'])}</a> {_download(quote(item['file']), anchored=False)}</li>"
            for item in _shown(app, page)
        ]
        if items:
            title = f"{escape(app.env.titles[page].astext())} ({len(items)})"
            lists.append(f"<details><summary>{title}</summary><ul>{''.join(items)}</ul></details>")
    return "\n".join(lists)
