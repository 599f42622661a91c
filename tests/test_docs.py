import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("page", ["README.md", "book/manual/python.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names["model"].score(names["cohort"].X, names["cohort"].y) > 0.7


def test_a_notebook_runs_alone_as_the_readme_shows(tmp_path):
    (command,) = (block for block in blocks("README.md", "bash") if "papermill" in block)
    (tmp_path / "notebooks").symlink_to(ROOT / "notebooks")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=tmp_path, check=True)
    (notebook,) = tmp_path.glob("*.ipynb")
    shown = str([cell.get("outputs") for cell in nbformat.read(notebook, 4).cells])
    assert "image/png" in shown and "craig-schapiro" in shown and "simulated" not in shown
