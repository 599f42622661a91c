import io
import os
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from click import ClickException

from mlslib.cli import main
from mlslib.commands.streams import encodable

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
    assert (
        "'metrics.csv' could be lost"
        in run("evaluate", clinic.write(), "--out", ".", fails=True).stderr
    )


@pytest.mark.parametrize("name", ["who.xlsx", "who.XLS", "who.ods"])
def test_csv_is_never_written_under_a_workbooks_name(clinic, run, name):
    assert "no workbooks" in run("inspect", clinic.write(), "--out", name, fails=True).stderr


WRITERS = {
    "who.csv": "inspect clinic --out who.csv",
    "model": "fit clinic --method zero --out model",
    "predictions.csv": "predict model clinic",
    "evaluation/metrics.csv": "evaluate clinic --method zero --method lr --no-report --jobs 1",
}


def test_each_command_replaces_only_its_own_unchanged_result(clinic, run):
    clinic.write()
    for line in 2 * list(WRITERS.values()):
        run(*line.split())
    assert "'model'" in run("predict", "model", "clinic", "--out", "model", fails=True).stderr
    for name, line in WRITERS.items():
        edited = Path(name).read_bytes() + b"checked by me\n"
        Path(name).write_bytes(edited)
        assert name in run(*line.split(), fails=True).stderr
        assert Path(name).read_bytes() == edited


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_every_command_prints_in_any_encoding(encoding, clinic):
    clinic.csf.columns = ["τ", "Aβ40"]
    clinic.diagnosis = clinic.diagnosis.replace("NC", "健康").replace("AD", "Aβ+")
    clinic.study += '[[tasks]]\nname = "β"\npositive = ["Aβ+"]\nnegative = ["健康"]\n'
    clinic.write()
    printed = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with redirect_stdout(printed):
        for line in WRITERS.values():
            main(line.split(), standalone_mode=False)
    assert b"\\u03b240" in printed.buffer.getvalue()
    assert "健康" in Path("predictions.csv").read_text("utf-8")
    assert encodable("−4.2 ≥ −5", printed) == "-4.2 >= -5"


def test_results_are_written_though_the_pipe_is_closed(clinic):
    clinic.write()
    for name, line in WRITERS.items():
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "w") as pipe, redirect_stdout(pipe):
            main(line.split(), standalone_mode=False)
        assert Path(name).stat().st_size


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_a_failure_to_print_is_reported_once_the_result_is_written(clinic):
    clinic.write()
    with (
        Path("/dev/full").open("w") as full,
        redirect_stdout(full),
        pytest.raises(ClickException, match="could not print"),
    ):
        main(WRITERS["who.csv"].split(), standalone_mode=False)
    assert Path("who.csv").stat().st_size
