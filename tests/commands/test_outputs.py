from pathlib import Path

import pytest

COMMANDS = {"inspect": ["inspect"], "fit": ["fit"], "predict": ["predict", "absent.model"]}


@pytest.mark.parametrize("name", ["mri.csv", "study.toml", "notes.txt", "link"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_users_file_is_never_replaced(command, name, clinic, run):
    folder = clinic.write()
    (folder / "notes.txt").write_text("mine")
    (folder / "link").symlink_to(folder / "csf.csv")
    before = (folder / name).read_bytes()
    result = run(*COMMANDS[command], folder, "--out", folder / name, fails=True)
    assert "Choose another --out" in result.stderr
    assert (folder / name).read_bytes() == before


def test_an_earlier_result_is_replaced_unless_the_study_reads_it(clinic, run):
    who = clinic.write() / "who.csv"
    for _ in range(2):
        run("inspect", clinic.folder, "--out", who)
    clinic.study = clinic.study.replace("diagnosis.csv", "who.csv")
    assert "input files" in run("inspect", clinic.write(), "--out", who, fails=True).stderr


@pytest.mark.parametrize("command", [*COMMANDS.values(), ["evaluate"]])
def test_an_unwritable_output_is_refused_before_anything_is_read(command, clinic, run):
    Path("file").touch()
    result = run(*command, "no-such-cohort", "--out", "file/below", fails=True)
    assert "cannot be written" in result.stderr


def test_a_folder_is_no_output_file(clinic, run):
    assert "is a folder" in run("fit", clinic.write(), "--out", ".", fails=True).stderr


def test_evaluate_keeps_a_users_file_that_has_the_name_of_a_result(clinic, run):
    Path("metrics.csv").write_text("mine")
    assert "metrics.csv exists" in run("evaluate", clinic.write(), "--out", ".", fails=True).stderr


@pytest.mark.parametrize("name", ["who.xlsx", "who.XLS", "who.ods"])
def test_csv_is_never_written_under_a_workbooks_name(clinic, run, name):
    assert "no workbooks" in run("inspect", clinic.write(), "--out", name, fails=True).stderr
