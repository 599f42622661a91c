import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mlslib import InputError
from mlslib.outputs import RECEIPTS, Output, check, check_tree, replace_tree


def write(path, text, command="predict"):
    with Output(path, command).writing() as scratch:
        scratch.write_text(text)


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != RECEIPTS]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("name", ["a.csv", "Aβ 40\n.csv" if os.name == "posix" else "Aβ 40.csv"])
def test_an_unchanged_output_is_replaced_also_after_its_folder_moves(name, tmp_path):
    write(tmp_path / "here" / name, "one")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    write(moved / name, "two")
    assert contents(moved) == {name: "two"}


@pytest.mark.parametrize(
    "meddle",
    [
        lambda path: path.write_text("eno"),
        lambda path: path.chmod(0o444),
        lambda path: path.with_name(RECEIPTS).unlink(),
        lambda path: path.with_name("other").replace(path),
        lambda path: (path.unlink(), write(path, "model", "fit")),
    ],
)
def test_any_other_file_is_refused_beforehand_and_at_the_write(meddle, tmp_path):
    write(path := tmp_path / "a.csv", "one")
    write(tmp_path / "other", "kept under another name")
    with pytest.raises(InputError, match="a.csv"), Output(path, "predict").writing() as scratch:
        scratch.write_text("two")
        meddle(path)
        before = path.read_text()
    with pytest.raises(InputError, match="a.csv"):
        check([path], "predict")
    assert path.read_text() == before and not list(tmp_path.glob("*.part"))


def test_a_failed_write_names_the_file_and_blocks_nothing(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    write(path := tmp_path / "a.csv", "one")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="a.csv.*No space"):
        patch.setattr(Path, "replace", full)
        write(path, "two")
    assert contents(tmp_path) == {"a.csv": "one"}
    with (tmp_path / RECEIPTS).open("a") as receipts:
        receipts.write("\n12ab")
    for text in ("three", "four"):
        write(path, text)
    assert path.read_text() == "four"


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot replace a file that is being read")
def test_many_writers_share_a_folder(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda k: write(tmp_path / str(k % 20), str(k)), range(200)))
    check(tmp_path.glob("[0-9]*"), "predict")
    assert len(contents(tmp_path)) == 20


def test_a_tree_is_replaced_around_the_users_files(tmp_path):
    html = tmp_path / "html"
    replace_tree(html, "reproduce", fill(tmp_path / "1", {"index": "1", "img/old": "1"}))
    fill(html, {"CNAME": "mine", "img/mine": "mine"})
    replace_tree(html, "reproduce", fill(tmp_path / "2", {"index": "2", "img/new": "2"}))
    expected = {"index": "2", "img/new": "2", "CNAME": "mine", "img/mine": "mine"}
    assert contents(html) == expected
    with pytest.raises(InputError, match="CNAME"):
        replace_tree(html, "reproduce", fill(tmp_path / "3", {"index": "3", "CNAME": "3"}))
    assert contents(html) == expected
    with pytest.raises(InputError, match="img/new"):
        check_tree(fill(html, {"img/new": "edited"}), "reproduce", [])


def test_a_book_of_the_first_release_is_replaced_unless_it_was_edited(tmp_path):
    old = {
        "index": "1",
        "gone": "1",
        "CNAME": "mine",
        ".mlslib-files": ".mlslib-files\ngone\nindex",
    }
    html, edited = fill(tmp_path / "html", old), fill(tmp_path / "edited", old)
    replace_tree(html, "reproduce", fill(tmp_path / "new", {"index": "2"}))
    assert contents(html) == {"index": "2", "CNAME": "mine"}
    os.utime(edited / "gone", (2**32, 2**32))
    with pytest.raises(InputError, match="gone"):
        check_tree(edited, "reproduce", ["index"])
