"""The notebooks' form, and the experiments that a build collects from them."""

import re

import pytest

from mlslib import InputError
from mlslib.evaluation.runner import job_keys
from mlslib.publish.notebooks import Notebook

NOTEBOOKS = {notebook.name: notebook for notebook in Notebook.all()}


def declared(name, **parameters):
    return NOTEBOOKS[name].declare({"task": "AD vs MCI", **parameters})["chapter"].designs


def test_every_figure_and_table_of_both_papers_has_a_label():
    text = "".join(notebook.text for notebook in NOTEBOOKS.values())
    counts = {"zhou-fig": 11, "zhou-table": 2, "dong-fig": 6, "dong-table": 8}
    expected = [f"{kind}{k + 1}" for kind, n in counts.items() for k in range(n)]
    assert sorted(re.findall(r"\(((?:zhou|dong)-(?:fig|table)\d+)\)=", text)) == sorted(expected)


def test_each_claim_is_stated_once_and_links_to_a_label_on_its_page():
    keys = []
    for notebook in NOTEBOOKS.values():
        keys += re.findall(r'Claim\(\s*"([ZD]\d+)"', notebook.text)
        for anchor in re.findall(r'chapter\.judge\(\s*"([\w-]+)"', notebook.text):
            assert f"({anchor})=" in notebook.text
    assert len(keys) == len(set(keys)) > 30


@pytest.mark.parametrize("notebook", NOTEBOOKS.values(), ids=NOTEBOOKS)
def test_a_notebook_hides_nothing_and_plans_only_in_tagged_cells(notebook):
    assert {"profile", "out"} <= set(notebook.defaults)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", ())
        assert not {"remove-cell", "remove-input", "hide-cell"} & set(tags)
        if cell.cell_type == "code" and "chapter.plan(" in cell.source:
            assert "experiment" in tags and "hide-input" not in tags
        if "experiment" in tags:
            assert "chapter.run(" not in cell.source


@pytest.mark.parametrize(
    ("one", "other", "method"),
    [
        (("zhou_complete", "zhou.complete"), ("zhou_single", "zhou.single"), "CMLS"),
        (("dong_results", "dong.comparison"), ("dong_ranks", "dong.ranks"), "hLRR"),
        (("dong_results", "dong.comparison"), ("dong_ablation", "hlrr.readings"), "hLRR"),
    ],
)
def test_chapters_share_their_fits(one, other, method):
    first, second = (job_keys(declared(page)[design][0])[method] for page, design in (one, other))
    assert first == second


def test_bad_input_in_a_declaration_keeps_its_message():
    with pytest.raises(InputError, match="'nonesuch' is not a method"):
        declared("zhou_complete", added=["nonesuch"])
