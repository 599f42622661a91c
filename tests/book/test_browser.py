import re
from urllib.parse import unquote, urldefrag

import pandas as pd
import pytest
import yaml
from pypdf import PdfReader

from mlslib._common import bundled
from mlslib.publish.notebooks import Notebook

TOC = yaml.safe_load((bundled("book") / "_toc.yml").read_text())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
CHAPTERS = [notebook.name for notebook in Notebook.all()]
PHONE, LAPTOP, PAPER = ({"width": width, "height": 800} for width in (390, 1280, 700))
TABLES = ".table-scroll, .pst-scrollable-table-container"
# The first heading of each table that is wider than its place, and whether the page says so.
CUT_OFF = f"""() => [...document.querySelectorAll('{TABLES}')]
    .filter(box => box.scrollWidth > box.clientWidth + 1)
    .map(box => [box.querySelector('th')?.innerText, !box.previousElementSibling.hidden])"""


@pytest.fixture
def page(browser, site):
    """A phone-sized tab. A script error fails the test, as does a request that leaves the book."""
    tab, problems = browser.new_page(viewport=PHONE), []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    tab.route(lambda url: not url.startswith(site), refuse)
    tab.on("response", lambda response: response.ok or problems.append(response.url))
    tab.on("pageerror", lambda error: problems.append(error.message))
    yield tab
    tab.close()
    assert not problems


@pytest.mark.parametrize("name", PAGES)
def test_a_page_shows_its_maths_and_images_and_its_links_lead_somewhere(name, page, site, html):
    page.goto(f"{site}{name}.html")
    if n_formulas := page.locator("article .math").count():
        page.wait_for_function(f"document.querySelectorAll('mjx-container').length >= {n_formulas}")
    assert not page.locator("mjx-merror").count()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    page.wait_for_function(f"({CUT_OFF})().every(([_, says_so]) => says_so)")
    page.set_viewport_size(LAPTOP)
    assert not page.evaluate(CUT_OFF)
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    assert not page.evaluate(CUT_OFF)

    for link in set(page.evaluate("[...document.links].map(link => link.href)")):
        address, anchor = urldefrag(link)
        if address.startswith("http://127.0.0.1"):
            target = (html / unquote(address.removeprefix(site))).read_bytes()
            assert not anchor or f'id="{unquote(anchor)}"'.encode() in target, link


def test_the_menu_opens_on_a_phone(page, site):
    page.goto(site)
    page.locator("button.primary-toggle:visible").click()
    page.get_by_role("link", name="Ablations", exact=True).first.click()
    page.wait_for_url("**/zhou_ablations.html")


def test_the_contents_drawer_closes_once_a_section_is_chosen(page, site):
    page.goto(f"{site}dong_results.html")
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="The claims").click()
    assert not page.locator("dialog[open]").count()


def test_the_code_can_be_put_away_on_every_page(page, site):
    page.goto(f"{site}zhou_complete.html")
    assert page.locator(".cell_input:visible").count()
    page.get_by_role("button", name="Read without the code").click()
    page.goto(f"{site}dong_results.html")
    assert not page.locator(".cell_input:visible").count()
    assert page.locator(".cell_output img:visible").count()


def test_a_wide_table_keeps_its_names_and_marks_its_method_and_the_best(page, site):
    page.goto(f"{site}dong_results.html")
    box = page.locator(".table-scroll:has(tr.ours)").first
    name = box.locator("tr.ours td").first
    before = name.bounding_box()["x"]
    assert box.evaluate("box => (box.scrollLeft = 1000, box.scrollLeft)") > 50
    assert name.inner_text() == "hLRR" and abs(name.bounding_box()["x"] - before) < 2
    aucs = [float(text.split()[0]) for text in box.locator("td:last-child").all_inner_texts()]
    bold = {float(text.split()[0]) for text in box.locator("td:last-child b").all_inner_texts()}
    assert bold == {max(aucs)}


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Nemenyi", ""),
        ("Zhou Figure 3", "zhou_complete.html#figure-3"),
        ("dong table 5", "dong_results.html#tables-4-to-6"),
        ("Fig. 9", "zhou_parameters.html#figure-9"),
    ],
)
def test_search_finds_a_chapter_and_a_figure_by_its_number(query, first, page, site):
    page.goto(f"{site}search.html?q={query}")
    found = page.locator("#search-results li > a")
    if first:
        assert found.first.get_attribute("href").startswith(first)
    else:
        page.locator("#search-results a[href^='dong_ranks.html']").first.wait_for()


def test_search_finds_a_word_that_stands_only_in_a_computed_table(page, site):
    assert not any("cepstral" in book.text for book in Notebook.all())
    page.goto(f"{site}search.html?q=cepstral")
    page.locator("#search-results a[href^='panel.html']").first.wait_for()


@pytest.mark.parametrize("name", CHAPTERS)
def test_each_figure_has_its_own_alt_text_and_everything_can_be_downloaded(name, page, site):
    page.goto(f"{site}{name}.html")
    captions = page.locator(".cell_output :is(.caption-text, summary)")
    assert captions.count() == captions.locator("a.download").count()
    pairs = page.evaluate(
        """[...document.querySelectorAll('.cell_output img')].map(image => {
            let next = image.closest('.cell_output > *');
            while (!next.querySelector('.caption-text')) next = next.nextElementSibling;
            return [image.alt, next.querySelector('.caption-text p').firstChild.textContent]})"""
    )
    assert all(alt.startswith("Key") or caption.strip(". ") in alt for alt, caption in pairs)
    assert len({alt for alt, _ in pairs}) >= len({caption for _, caption in pairs})


def test_a_figure_downloads_as_one_page_with_every_panel(html):
    assert all(len(PdfReader(path).pages) == 1 for path in (html / "figures").glob("*.pdf"))
    (sheet,) = PdfReader(html / "figures" / "zhou-fig3.pdf").pages
    words = "MCI vs NC", "AD vs MCI", "pMCI vs sMCI", "Impaired", "Features side by side"
    assert all(word in sheet.extract_text() for word in words) and not sheet.images


def test_no_downloaded_table_has_numbers_dressed_as_text(html):
    dressed = re.compile(r"^['+−-]*[\d.]+(%$| \(.* to | ± | / )|^'?[+−][\d.]+$")
    tables = {path.name: pd.read_csv(path, dtype=str) for path in (html / "tables").glob("*.csv")}
    cells = {name: table.iloc[:, 1:].stack().dropna() for name, table in tables.items()}
    assert len(tables) > 50
    assert not [name for name, own in cells.items() if any(map(dressed.match, own))]


def test_the_list_of_figures_has_every_number_with_its_file(page, site):
    page.goto(f"{site}figures.html")
    rows = page.locator("article table tbody tr")
    assert rows.count() == 11 + 2 + 6 + 8
    without = rows.filter(has_not=page.locator("a.download")).all_inner_texts()
    assert all("Notation" in row or "algorithm" in row for row in without)


def test_every_reference_has_a_title_and_every_citation_a_name(html):
    entries = re.findall(r"@\w+\{.*?\n\}", _bibliography(), re.S)
    assert len(entries) > 25 and all(" title = " in entry for entry in entries)
    labels = re.findall(
        r'class="label">(.*?)</span>\n', (html / "report/references.html").read_text()
    )
    assert labels and all(re.fullmatch(r"\[[\w+]+\]", re.sub("<[^>]+>", "", x)) for x in labels)
    for text in [book.text for book in Notebook.all()]:
        assert not re.search(r"[A-Z]\w+( et al\.| and [A-Z]\w+),? \(?(19|20)\d\d", text)


def _bibliography():
    return "".join(path.read_text("utf-8") for path in bundled("book").glob("*.bib"))


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_spells_out_its_abbreviations_and_numbers_no_equation(name, html):
    text = (html / f"{name}.html").read_text("utf-8")
    article = text[text.index("<article") : text.index("</article>")]
    body, _, closing = article.partition('<p class="abbreviations">')
    for short in {"AD", "NC", "MCI", "AUC", "CMLS", "IMLS", "hLRR"} & set(re.findall(r"\w+", body)):
        assert f"<b>{short}</b>" in closing
    assert 'class="eqno"' not in body  # ours would clash with the papers' numbers


def test_the_build_names_its_commit_and_date(html):
    table = pd.read_csv(html / "tables" / "environment.csv", index_col=0)["This build"]
    assert table["commit"] and pd.Timestamp(table["date"]) <= pd.Timestamp.now()


@pytest.mark.parametrize("name", [book.name for book in Notebook.all() if book.tagged("answer")])
def test_the_answer_comes_before_any_code(name, html):
    text = (html / f"{name}.html").read_text()
    assert 0 < text.index("admonition tip answer") < text.index('class="cell_input')


def test_the_front_page_has_five_findings_and_says_whose_data_these_are(page, site):
    page.goto(site)
    assert page.locator(".answer p:not(.admonition-title)").count() == 5
    assert page.get_by_text("These are not the papers’ data.").bounding_box()["y"] < PHONE["height"]
