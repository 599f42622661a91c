import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from mlslib.cli import main

STUDY = """id = "subject"
[labels]
file = "diagnosis.csv"
column = "diagnosis"
[modalities.mri]
file = "mri.csv"
[modalities.csf]
file = "csf.csv"
"""


class Clinic:
    """A study in a folder. Everyone has MRI, and three in four have CSF."""

    def __init__(self, folder, n=60, labels=("NC", "AD"), seed=0):
        rng = np.random.default_rng(seed)
        ids = pd.Index([f"{k:04d}" for k in range(n)], name="subject")
        stage = np.arange(n) % len(labels)
        values = rng.normal(size=(n, 5)) + 2 * stage[:, None]
        self.folder, self.study = folder, STUDY
        self.diagnosis = pd.DataFrame({"diagnosis": np.array(labels)[stage]}, ids)
        self.mri = pd.DataFrame(values[:, :3], ids, ["hippocampus", "amygdala", "insula"])
        self.csf = pd.DataFrame(values[:, 3:], ids, ["tau", "abeta"])[np.arange(n) // 6 % 4 > 0]

    def write(self):
        self.folder.mkdir(exist_ok=True)
        for name in ("diagnosis", "mri", "csf"):
            getattr(self, name).to_csv(self.folder / f"{name}.csv")
        (self.folder / "study.toml").write_text(self.study, encoding="utf-8")
        return self.folder

    def add_sites(self):
        """Half of each class comes from a site whose scanner reads far higher."""
        south = np.arange(len(self.mri)) // 2 % 2
        self.diagnosis["Site"] = np.array(["North", "South"])[south]
        self.mri += 30 * south[:, None]
        self.study += '[subjects]\nsite = "Site"\n'
        return self


@pytest.fixture(scope="session")
def make_clinic():
    return Clinic


@pytest.fixture
def clinic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLSLIB_STORE", raising=False)
    return Clinic(tmp_path / "clinic")


@pytest.fixture(scope="session")
def run():
    """Run a command that must succeed, or with ``fails`` end in one line of error."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == int(fails), result.output
        if fails:
            assert result.stderr.splitlines()[-1].startswith("Error: ")
        return result

    return run


@pytest.fixture
def undrawn(monkeypatch):
    """A report without figures, which take most of its time."""
    monkeypatch.setattr("mlslib.report.page.figures", lambda *_: [])
