"""Follow the README and the manual, as a reader who copies each block would.

A block whose caption is a path is saved there. A block of the class ``printed`` must be part of
what the command before it printed.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import msgspec
import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner

from mlslib import load_cohort
from mlslib.cli import main
from mlslib.cohort.adni.invented import write_invented_download
from mlslib.evaluation import methods
from mlslib.readers.study.spec import Study

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in [ROOT / "README.md", *ROOT.glob("book/manual/[!_]*.md")]}
BLOCK = re.compile(r"^```(?:\{code-block\} )?(\S*)\n((?::\w+: .*\n)*)((?s:.*?))^```$", re.MULTILINE)
# These install software or start a whole build, which the workflow does.
NOT_RUN = ("python3 -m venv", "source .venv", "pip install", "make ")


def blocks(page, language):
    found = BLOCK.findall(PAGES[page].read_text("utf-8"))
    return [text for kind, _, text in found if kind == language]


class Reader:
    """Keeps the Python names and the terminal's output from block to block."""

    def __init__(self):
        self.names, self.printed = {"__name__": "__main__"}, ""

    def follow(self, page):
        for language, options, text in BLOCK.findall(PAGES[page].read_text("utf-8")):
            if caption := re.search(":caption: (.*)", options):
                self.save(Path(caption[1]), text)
            if ":class: printed" in options:
                lines = [line.split() for line in self.printed.splitlines()]
                assert not [line for line in text.splitlines() if line.split() not in lines]
            elif language == "python":
                exec(compile(text, page, "exec", dont_inherit=True), self.names)
            elif language == "toml":
                msgspec.convert(tomllib.loads(text), Study)
            elif language == "bash" and not text.startswith("#!"):
                for line in text.replace("\\\n", "").splitlines():
                    if line and not line.startswith(NOT_RUN):
                        self.type(*shlex.split(line, comments=True))
        return self

    def save(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        if path.name == "study.toml":
            assert len(load_cohort(path))

    def type(self, program, *words):
        if program == "cp":
            (shutil.copytree if words[0] == "-r" else shutil.copy)(*words[-2:])
        elif program != "mlslib":
            assert program in ("jupytext", "papermill", "python"), f"{program} is never run"
            if program != "python":  # the benchmarks take minutes
                subprocess.run([sys.executable, "-m", program, *words], check=True)
        elif words[0] == "reproduce":  # tests/book builds books, so only the options are checked
            main.commands["reproduce"].make_context("reproduce", list(words[1:]))
        else:
            has_jobs = any(option.name == "jobs" for option in main.commands[words[0]].params)
            result = CliRunner().invoke(main, [*words, *["--jobs", "1"] * has_jobs])
            assert result.exit_code == 0, (words, result.output, result.exception)
            self.printed = result.output


@pytest.fixture
def reader(tmp_path, tmp_path_factory, monkeypatch):
    """Someone in a fresh clone."""
    for folder in ("data/sample", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    # Pages that evaluate the same study share its folds.
    monkeypatch.setenv("MLSLIB_STORE", str(tmp_path_factory.getbasetemp() / "manual-store"))
    # The notebook's kernel is started as "python".
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return Reader()


def prepare_the_clinic():
    """Leave the folders as Getting started does, without its fits."""
    for folder in ("clinic", "new-patients", "later-patients"):
        shutil.copytree(f"data/sample/{folder}", folder)
        Path(folder, "study.toml").write_text(blocks("getting-started", "toml")[0])


def test_getting_started(reader):
    reader.follow("getting-started")
    for out in ("evaluation", "validation"):
        report = Path(out, "report.html").read_text("utf-8")
        assert "What threatens this result" in report and "The data are simulated" in report
    found = pd.read_csv("evaluation/report/tables/result.csv").iloc[0]
    assert found["AUC"] > 0.9 and min(found["Sensitivity"], found["Specificity"]) > 0.8
    assert list(Path("evaluation/report/figures").glob("*.svg"))
    predicted = pd.read_csv("predictions.csv")
    assert len(predicted) == 8 and set(predicted["class"]) == {"AD", "NC"}


def test_getting_started_shows_rows_of_the_sample():
    lines = re.findall(
        r"^\| (?:subject|SIM\d+) \|.*", PAGES["getting-started"].read_text("utf-8"), re.M
    )
    head, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    sample = pd.read_csv(ROOT / "data/sample/clinic/simulated.csv", dtype=str).fillna("")
    assert rows and all(row in sample[head].to_numpy().tolist() for row in rows)


def test_each_command_has_its_options_and_an_example_that_runs(reader):
    prepare_the_clinic()
    reader.follow("commands")
    page = PAGES["commands"].read_text("utf-8")
    for name in main.commands:
        assert f".. command:: {name}\n" in page and f"\nmlslib {name} " in page


def test_own_cohort(reader):
    cohort = reader.follow("own-cohort").names["cohort"]
    assert cohort.availability["csf"].tolist() == [True, False, True, True]
    assert load_cohort("wide").modalities["csf"] == ["csf_abeta", "csf_tau"]
    followed = load_cohort("follow-up")
    assert followed.subjects["progression"].tolist() == ["pMCI", "sMCI"]
    assert followed.X["mri_hippocampus"].tolist() == [3.0, 3.7]


def test_real_cohort(reader):
    workbook = Path(os.environ.get("MLSLIB_DATA", ""), "bader2020", "Alzheimer.xlsx")
    if not workbook.exists():
        pytest.skip("needs the bader cohort in MLSLIB_DATA")
    Path("proteomes").mkdir()
    shutil.copy(workbook, "proteomes")
    assert "imprecise" in reader.follow("real-cohort").printed
    assert Path("magdeburg/report.html").exists()


def test_adni(reader):
    write_invented_download("adni-folder", scale=0.1).unlink()
    memory = pd.read_csv(next(Path("adni-folder").glob("*DXSUM*")))[["RID", "VISCODE2"]]
    memory.assign(AVDEL30MIN=memory["RID"] % 15, CATANIMSC=memory["RID"] % 23).to_csv(
        "adni-folder/NEUROBAT.csv", index=False
    )
    assert {"mri", "amyloid", "memory"} <= set(reader.follow("adni").names["cohort"].modalities)


def test_python(reader):
    assert reader.follow("python").names["results"].means()["AUC"].min() > 0.6
    assert Path("comparison.pdf").exists()


def test_a_chapter_runs_alone(reader):
    reader.follow("building")
    shown = str([cell.get("outputs") for cell in nbformat.read("regions.ipynb", 4).cells])
    assert "image/png" in shown and "craig-schapiro" in shown and "simulated" not in shown


def test_the_readme(reader):
    def commands(page):
        lines = "".join(blocks(page, "bash")).splitlines()
        return [shlex.split(line, comments=True) for line in lines if not line.startswith(NOT_RUN)]

    # Those of Getting started have been run.
    assert not [words for words in commands("README") if words not in commands("getting-started")]
    exec("".join(blocks("README", "python")), names := {})
    assert names["model"].score(names["cohort"].X, names["cohort"].y) > 0.7


def test_the_recipe_for_a_method(reader, make_data):
    (row,) = (text for text in blocks("architecture", "text") if text.startswith('"Squash"'))
    baselines = SimpleNamespace(**reader.follow("architecture").names)
    build = eval(f"{{{row}}}", vars(methods) | {"b": baselines})["Squash"]
    X, y, modalities = make_data()
    assert build(modalities, None).fit(X, y).score(X, y) > 0.7


OWN_TEST = {"README", "getting-started", "commands", "own-cohort", "adni", "python", "building"}


@pytest.mark.parametrize("page", sorted(set(PAGES) - OWN_TEST - {"architecture", "real-cohort"}))
def test_every_other_page(page, reader):
    prepare_the_clinic()
    reader.follow(page)
