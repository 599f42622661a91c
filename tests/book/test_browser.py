from urllib.parse import unquote, urldefrag

import pytest
import yaml

from mlslib._common import bundled
from mlslib.publish.notebooks import Notebook

TOC = yaml.safe_load((bundled("book") / "_toc.yml").read_text())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
PHONE = {"width": 390, "height": 800}


@pytest.fixture
def page(browser, site):
    """A phone-sized tab. Requests that leave the book are blocked, and fail the test."""
    tab, problems = browser.new_page(viewport=PHONE), []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    tab.route(lambda url: not url.startswith(site), refuse)
    tab.on("response", lambda response: response.ok or problems.append(response.url))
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


def test_search_finds_a_chapter(page, site):
    page.goto(f"{site}search.html?q=Nemenyi")
    page.locator("#search-results a[href^='dong_ranks.html']").first.wait_for()


@pytest.mark.parametrize("name", [book.name for book in Notebook.all() if book.tagged("answer")])
def test_the_answer_comes_before_any_code(name, html):
    text = (html / f"{name}.html").read_text()
    assert 0 < text.index("admonition tip answer") < text.index('class="cell_input')


def test_the_front_page_has_five_findings_and_says_whose_data_these_are(page, site):
    page.goto(site)
    assert page.locator(".answer p:not(.admonition-title)").count() == 5
    assert page.get_by_text("These are not the papers’ data.").bounding_box()["y"] < PHONE["height"]
