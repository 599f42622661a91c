"""The report's files, from ``validate`` and from ``evaluate``."""

import base64
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from mlslib.cohort.adni.invented import write_invented_download
from mlslib.evaluation.shipped import Recipe
from mlslib.report import Report

ZERO = "--method", "zero"


def saved(folder):
    table = pd.read_csv(f"{folder}/metrics.csv")
    return table[table["method"].str.endswith("as saved")].set_index("metric")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_holding_out_a_site_is_fitting_without_it_and_validating(clinic, make_clinic, run, undrawn):
    def part(name, site):
        own = make_clinic(Path(name), n=160).add_sites()
        own.mri -= 30 * (own.diagnosis[["Site"]] == "South").to_numpy()
        own.mri += np.random.default_rng(0).normal(0, 2, own.mri.shape)
        for table in ("mri", "csf", "diagnosis"):
            values = getattr(own, table)
            setattr(own, table, values[own.diagnosis["Site"][values.index].str.contains(site)])
        return own.write()

    options = *ZERO, "--sensitivity", 0.8
    shown = run("evaluate", part("all", ""), "--hold-out", "SITE=south", *options)
    run("fit", part("north", "North"), "--out", "model", *options)
    run("validate", "model", part("south", "South"))
    pd.testing.assert_frame_equal(
        *(saved(f).drop(columns="cohort") for f in ("evaluation", "validation"))
    )
    run("predict", "model", "south")
    calls = pd.read_csv("predictions.csv")
    found = (calls["class"][calls["subject"] % 2 == 1] == "AD").mean()
    assert saved("validation").loc["SEN", "mean"] == pytest.approx(found) and found < 1
    assert "sensitivity of 80%" in shown.stdout and len(shown.output.splitlines()) < 24
    for folder in ("evaluation", "validation"):
        text = Page(f"{folder}/report.html").text
        assert "80 people" in text and ("20c" in text) == (folder == "evaluation")
    run("validate", "model", "north")
    assert "this is no validation" in Page("validation/report.html").text


def test_the_page_is_one_offline_file_in_which_users_text_stays_text(clinic, make_clinic, run):
    nasty = "=<script>$a_{1$ & --></text>{{7*7}}"
    clinic = make_clinic(clinic.folder, n=80, labels=("NC", nasty)).add_sites()
    clinic.mri = clinic.mri.rename(columns={"amygdala": nasty})
    clinic.diagnosis["Site"] = clinic.diagnosis["Site"].replace("North", nasty)
    for table in (clinic.diagnosis, clinic.mri, clinic.csf):
        table.index = "ID" + table.index + "X"
    run("evaluate", clinic.write(), *ZERO, "--jobs", 1, "--subgroup", "csf_tau")
    page = Page("evaluation/report.html")
    assert nasty in page.text and not {"script", "link", "svg"} & {tag for tag, _ in page.tags}
    anchors = {"#" + own["id"] for _, own in page.tags if "id" in own}
    assert {own["href"] for _, own in page.tags if "href" in own} <= anchors
    images = [base64.b64decode(own["src"].split(",")[1]) for tag, own in page.tags if tag == "img"]
    files = sorted(Path("evaluation/report/figures").glob("*.svg"))
    assert sorted(images) == sorted(file.read_bytes() for file in files)
    kinds = "flow roc calibration decision-curve subgroups modalities markers new-sites next-test"
    assert set(kinds.split()) <= {file.stem for file in files}
    assert all(file.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for file in files)
    drawn = [node for image in images for node in ElementTree.fromstring(image).iter()]
    assert not [node for node in drawn if node.tag.endswith(("script", "image"))]
    assert any("<script>$a_{1$" in (node.text or "") for node in drawn)
    tables = {file.stem: pd.read_csv(file) for file in Path("evaluation/report/tables").iterdir()}
    for table in tables.values():
        assert set(table.select_dtypes(exclude="number")) <= {"task", "row"}
        assert not any(str(cell).startswith("=") for cell in [*table, *table.to_numpy().flat])
    assert tables["result"]["AUC"].item() == pytest.approx(saved("evaluation")["mean"]["AUC"])
    assert tables["subgroups"]["row"].str.startswith("csf_tau: ").any()
    texts = [page.text, *(path.read_text("utf-8") for path in Path("evaluation").rglob("*.csv"))]
    assert not any(re.search(r"ID\d{4}X", text) or "IMLS" in text for text in texts)


def test_a_rerun_replaces_its_own_report_and_keeps_a_users_files(clinic, run, undrawn):
    command = "evaluate", clinic.write(), *ZERO, "--no-findings", "--jobs", 1
    run(*command)
    run(*command)
    mine = Path("evaluation/report/tables/gains.csv")
    for path in (mine, Path("evaluation/report.html")):
        before = path.read_bytes() if path.exists() else None
        path.write_text("mine")
        refusal = run(*command, fails=True)
        assert path.name in refusal.stderr and not refusal.stdout and path.read_text() == "mine"
        path.write_bytes(before) if before else path.unlink()
    run(*command, "--no-report")
    assert not [*Path("evaluation").glob("report.html"), *Path("evaluation/report").rglob("*.csv")]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--hold-out Site", "COLUMN=VALUE"),
        ("--hold-out town=North", "has no column 'town'"),
        ("--hold-out Site=East", "Its values are 'North', 'South'"),
        ("--hold-out Site=North --hold-out Site=South", "left to train on"),
        ("--hold-out Site=North --method lr", "what fit can save"),
        ("--subgroup shoe", "has no column 'shoe'"),
        ("--start pet", "starting modality"),
        ("--cost pet=3", "pet"),
        ("--sensitivity 90", "below 1"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(options, message, clinic, run, monkeypatch):
    monkeypatch.setattr(Recipe, "fit", None)
    refusal = run("evaluate", clinic.add_sites().write(), *options.split(), fails=True)
    assert message in refusal.stderr and not Path("evaluation").exists()


def test_a_cohort_that_does_not_match_the_model_is_refused(clinic, make_clinic, run, monkeypatch):
    run("fit", clinic.write(), *ZERO, "--out", "model")
    monkeypatch.setattr(Report, "of", None)
    labels, columns, scale = (make_clinic(Path(name)) for name in ("labels", "columns", "scale"))
    labels.diagnosis = labels.diagnosis.replace("AD", "FTD")
    columns.mri = columns.mri.rename(columns={"insula": "insular"})
    scale.mri *= 1000
    for own, message in ((labels, "'FTD'"), (columns, "lacks 1 of"), (scale, "can be scored")):
        assert message in run("validate", "model", own.write(), fails=True).stderr
    assert not Path("validation").exists()


def test_an_adni_phase_can_be_held_out_once_it_is_read(clinic, run, undrawn):
    study = write_invented_download("adni", scale=0.25)
    for path in Path("adni").rglob("*.csv"):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        if "RID" in table:
            rid = table["RID"].astype(int)
            table["RID"] = rid.where(rid % 3 > 0, rid + 6000)
            table.drop(columns="PTID", errors="ignore").to_csv(path, index=False)
    command = "evaluate", "adni", "--hold-out", "phase=ADNI3", *ZERO, "--no-findings"
    assert "the option phases leaves out" in run(*command, fails=True).stderr
    study.write_text(study.read_text() + 'phases = "all"\n')
    run(*command)
    flow = pd.read_csv("evaluation/report/tables/flow.csv").set_index("row")["People"]
    assert flow["Tested"] == pytest.approx(flow["Used only to train"] / 2, abs=4)


def test_the_report_follows_fits_choice_of_classes(clinic, make_clinic, run, undrawn):
    folder = make_clinic(clinic.folder, n=90, labels=("NC", "MCI", "AD")).write()
    command = "evaluate", folder, *ZERO, "--no-findings", "--jobs", 1
    run(*command)
    assert set(saved("evaluation")["task"]) == {"MCI + AD vs NC", "AD vs NC + MCI", "All diagnoses"}
    run(*command, "--task", "MCI vs NC")
    assert set(saved("evaluation")["task"]) == {"MCI vs NC"}
    flow = pd.read_csv("evaluation/report/tables/flow.csv")
    assert flow["People"].tolist() == [90, 30, 60]
