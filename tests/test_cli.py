"""What each command may import. Their behaviour is tested in ``commands``."""

import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mlslib.cli import main

BOOK = "seaborn nilearn papermill jupytext jupyter_book IPython nbformat"


def run_without(packages, commands, folder):
    """Run commands in a new process, in which importing these packages fails."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({packages.split()!r}))\n"
        "from mlslib.cli import main\n"
        f"for line in {commands!r}: main(line.split(), standalone_mode=False)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_help_imports_nothing_heavy(tmp_path):
    commands = ["--help", *(f"{name} --help" for name in main.commands)]
    assert run_without("numpy pandas rich", commands, tmp_path).count("Usage:") == len(commands)


def test_init_and_inspect_import_no_solver(tmp_path):
    (tmp_path / "all.csv").write_text("subject,diagnosis,tau\n1,AD,3.5\n2,NC,1.5\n3,NC,2.5\n")
    commands = ["init .", "inspect .", "inspect craig-schapiro"]
    assert "333 subjects" in run_without(f"sklearn numba {BOOK}", commands, tmp_path)


def test_only_reproduce_needs_the_book_extra(tmp_path):
    commands = [
        "evaluate craig-schapiro --method zero --no-findings --jobs 1",
        "fit craig-schapiro --method zero --out model",
        "predict model craig-schapiro",
    ]
    scored = re.search(r"(\d+) subjects scored", run_without(BOOK, commands, tmp_path))
    assert int(scored[1]) > 0.99 * 333


@pytest.mark.parametrize("command", ["inspect", "evaluate", "fit --out model"])
def test_bad_input_is_one_line_without_terminal_escapes(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.toml").write_text(
        '[labels]\nfile = "a\\u001b[2J.csv"\ncolumn = "d"\n[modalities.m]\n'
    )
    result = CliRunner().invoke(main, [*command.split(), "."], catch_exceptions=False, color=True)
    assert result.exit_code == 1 and result.output.count("\n") == 1
    assert r"a\x1b[2J.csv" in result.stderr and "\x1b" not in result.output
