import csv
import json
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlslib import InputError
from mlslib.evaluation.statistics import Effect
from mlslib.evaluation.tables import numbers
from mlslib.outputs import write_csv
from mlslib.publish.kernel import in_kernels
from mlslib.publish.notebooks import BuildError, Notebook
from mlslib.publish.page import Page
from mlslib.publish.reproduce import reproduce
from mlslib.publish.summary import KEY, Summary, has_drifted

PARAMETERS = '# %% [markdown]\n# # Title\n\n# %% tags=["parameters"]\nout = seed = 0\n\n# %%\n'


def execute(folder, code, parameters=None, shown=None):
    (folder / "page.py").write_text(PARAMETERS + code)
    run = Notebook(folder / "page.py").run
    in_kernels([partial(run, folder / "page.ipynb", parameters or {}, "key", shown or {})])
    return (folder / "page.ipynb").read_text()


def test_a_published_notebook_holds_no_local_path_and_is_reused(tmp_path):
    code = "print(out)\nopen(out + '/runs', 'a').write('x')\ndisplay(6 * 7)"
    for _ in range(2):
        text = execute(tmp_path, code, {"out": str(tmp_path)})
    assert str(tmp_path) not in text and "/tmp" not in text
    assert json.loads(text)["cells"][2]["outputs"][0]["data"]["text/plain"] == ["42"]
    assert (tmp_path / "runs").read_text() == "x"


def test_a_notebook_cannot_lean_on_the_names_of_the_one_before(tmp_path):
    jobs = []
    for name, code in {"first": "secret = 1", "second": "secret"}.items():
        (tmp_path / f"{name}.py").write_text(PARAMETERS + code)
        run = Notebook(tmp_path / f"{name}.py").run
        jobs.append(partial(run, tmp_path / f"{name}.ipynb", {}, "key", {}))
    with pytest.raises(BuildError, match="(?s)second.py failed.*NameError"):
        in_kernels(jobs)
    assert (tmp_path / "first.ipynb").exists()


def test_the_answer_leads_the_page_and_the_build_hears_what_was_reported(tmp_path):
    code = (
        "from mlslib.publish.page import Page\npage = Page(out)\npage.finding('Stale.', False)\n\n"
        "# %% tags=['answer']\npage.answer(page.finding(f'It is {seed}.', True))"
    ).replace("['answer']", '["answer"]')
    notebook = json.loads(execute(tmp_path, code, {"out": str(tmp_path), "seed": 7}, {"seed": 7}))
    title, answer, _, injected, first, last = notebook["cells"]
    assert "It is 7." in str(answer["outputs"]) and not first["outputs"] + last["outputs"]
    assert injected["source"][-1] == "seed = 7" and "page.answer" in last["source"][0]
    assert notebook["metadata"]["mlslib"]["unsupported"] == ["Stale."]


@pytest.mark.parametrize(
    ("code", "parameters", "message"),
    [
        ("1 / 0", {}, "ZeroDivisionError"),
        ("import sys\nsys.exit(0)\n\n# %%\npass", {}, "before its last cell"),
    ],
)
def test_a_broken_notebook_fails_the_build(code, parameters, message, tmp_path):
    with pytest.raises(BuildError, match=message):
        execute(tmp_path, code, parameters)
    assert not (tmp_path / "page.ipynb").exists()


@pytest.mark.parametrize(
    "name",
    [
        *("notebooks/data.ipynb", "summary/metrics.csv", "figures/effects.pdf"),
        *("tables/claims.csv", "html/index.html", "html/manual/python.html"),
    ],
)
def test_a_users_file_stops_a_build_before_any_work(name, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        reproduce(["no-such-cohort"], out=tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_page_keeps_an_edited_table_and_writes_it_again_once_it_is_moved(tmp_path):
    code = (
        "import pandas as pd\nfrom mlslib.publish.page import Page\n"
        "Page(out).table('t', pd.DataFrame({'a': [1]}), '')"
    )
    execute(tmp_path, code, {"out": str(tmp_path)})
    page, table = Page(tmp_path), tmp_path / "tables" / "t.csv"
    table.write_text("edited")
    for act in (lambda: Page(tmp_path), lambda: page.table("t", pd.DataFrame({"a": [2]}), "")):
        with pytest.raises(InputError, match="t.csv"):
            act()
    assert table.rename(tmp_path / "kept.csv").read_text() == "edited"
    execute(tmp_path, code, {"out": str(tmp_path)})
    assert pd.read_csv(table)["a"].tolist() == [1]


def test_exported_text_is_not_a_formula(tmp_path):
    table = pd.DataFrame({"=head": ["=1+1", "@x", "-3", "007"], "n": [-1.5, 2, 3, 4]})
    write_csv(table, tmp_path / "t.csv", index=False)
    columns = list(zip(*csv.reader((tmp_path / "t.csv").read_text().splitlines()), strict=True))
    assert columns[0] == ("'=head", "'=1+1", "'@x", "-3", "007")
    assert columns[1][1] == "-1.5"


@pytest.mark.parametrize(
    ("change", "drifted"),
    [
        (lambda table: table, False),
        (lambda table: table.assign(AUC=table["AUC"] + 0.02 * (table.index == 0)), False),
        (lambda table: table.assign(AUC=table["AUC"] + 0.04 * (table.index == 0)), True),
        (lambda table: table.assign(ACC=table["ACC"] - 0.005), True),
        (lambda table: table.assign(BAC=table["BAC"].mask(table.index == 0)), True),
        (lambda table: table[1:], True),
    ],
    ids=["same", "one tie", "one large", "all small", "failed", "vanished"],
)
def test_drift(change, drifted):
    rows = [("c", "d", 0, "t", f"m{k}", 0.8, 0.8, 0.9, 400) for k in range(40)]
    table = pd.DataFrame(rows, columns=[*KEY, "ACC", "BAC", "AUC", "tested"])
    reference = Summary(table, pd.DataFrame(), {})
    assert has_drifted(replace(reference, metrics=change(table)).drift(reference)) == drifted


def test_a_tables_file_has_a_number_in_each_cell_and_leaves_other_text_alone():
    shown = pd.DataFrame(
        {
            "Gain": ["+3.9 (−4.2 to +12.0) *", "−0.5 (−1.0 to +0.1)", "failed"],
            "AUC": ["85.1 ± 2.0", "", "70.0 ± 0.5"],
            "Share": ["45%", "<5", None],
            "Site": ["007", "12", "13"],
        }
    )
    found = numbers(shown).astype(object)
    assert found.where(found.notna(), None).to_dict("list") == {
        "Gain": [3.9, -0.5, None],
        "Gain low": [-4.2, -1.0, None],
        "Gain high": [12.0, 0.1, None],
        "Gain starred": [True, False, False],
        "Gain note": [None, None, "failed"],
        "AUC": [85.1, None, 70.0],
        "AUC SD": [2.0, None, 0.5],
        "Share (%)": [45, None, None],
        "Share note": [None, "<5", None],
        "Site": ["007", "12", "13"],
    }


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1, 1), min_size=3, max_size=3))
def test_any_interval_is_saved_as_it_is_shown(ends):
    low, estimate, high = sorted(ends)
    found = numbers(pd.DataFrame({"x": [Effect(estimate, low, high, 1).points()]})).iloc[0]
    assert found.tolist() == pytest.approx([100 * estimate, 100 * low, 100 * high], abs=0.0501)
