"""Build the whole book from a private cohort with awkward names, and read everything in html/."""

import csv
import re
from html import escape

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from mlslib.cli import main

ILL, WELL = "=ill<script>alert(1)</script>", "well $x^$ {ref}`nowhere`"
FEATURES = ["<img src=x onerror=alert(1)>", "$\\frac{$ {include}`secret`", "=cmd|calc"]
STUDY = f"""
id = "subject"
name = "<i>clinic $1 and $2"

[labels]
file = "people.csv"
column = "diagnosis"
positive = ['{ILL}']

[subjects]
demographics = ["age", "ward"]
covariates = ["age"]
site = "site"

[modalities."=scan"]
file = "scan.csv"

[modalities."<b>fluid"]
file = "fluid.csv"
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, rng, n = tmp_path_factory.mktemp("privatefolder"), np.random.default_rng(0), 70
    ids = pd.Index([f"PRIVATE{k:04d}" for k in range(n)], name="subject")
    ill = np.arange(n) % 2
    people = {
        "diagnosis": np.where(ill, ILL, WELL),
        "age": rng.normal(70, 8, n).round(4),
        "ward": [f"PRIVATEWARD{k // 2}" for k in range(n)],
        "site": rng.choice(["@north", "<u>south"], n),
    }
    scan = rng.normal(7000, 100, (n, 3)) + 150 * ill[:, None]
    fluid = rng.normal(4000, 100, (n, 4)) + 80 * ill[:, None]
    pd.DataFrame(people, ids).to_csv(folder / "people.csv")
    pd.DataFrame(scan.round(3), ids, FEATURES).to_csv(folder / "scan.csv")
    pd.DataFrame(fluid.round(3), ids, list("abcd"))[20:].to_csv(folder / "fluid.csv")
    (folder / "study.toml").write_text(STUDY)
    run = CliRunner().invoke(main, ["reproduce", "--cohort", str(folder), "--out", folder / "out"])
    assert run.exit_code == 0, run.output
    assert " failed on " not in run.output
    values = [*scan.round(3).flat, *fluid.round(3).flat, *people["age"]]
    return folder / "out", {text for text in map(str, values) if len(text) > 6}


def test_nothing_private_reaches_the_book(built):
    out, values = built
    files = [path for path in (out / "html").rglob("*") if path.is_file()]
    assert {"searchindex.js", "data.ipynb"} <= {path.name for path in files}
    for path in files:
        text = path.read_bytes().decode("latin-1").lower()
        for secret in ("private00", "privateward", "privatefolder", "site-packages", "/tmp/pytest"):
            assert secret not in text, path
        if "_static" not in path.parts:
            assert not values.intersection(re.findall(r"\d+\.\d+", text)), path


def test_names_stay_text_in_the_pages(built):
    pages = {path.name: path.read_text() for path in (built[0] / "html").glob("*.html")}
    assert escape(ILL) in pages["data.html"] and escape(WELL) in pages["data.html"]
    for name, page in pages.items():
        for markup in ("<script>alert", "<img src=x", "<b>fluid", "<i>clinic", "<u>south"):
            assert markup not in page, name


def test_names_stay_text_in_the_tables(built):
    tables = [*(built[0] / "tables").glob("*.csv"), *(built[0] / "summary").glob("*.csv")]
    rows = [row for path in tables for row in csv.reader(path.read_text().splitlines())]
    cells = {cell for row in rows for cell in row}
    assert f"'{ILL}" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
