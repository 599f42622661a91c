import csv
import datetime
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlslib._common import InputError
from mlslib.readers.tables.codes import CODES
from mlslib.readers.tables.dates import read_dates
from mlslib.readers.tables.limits import LIMITS
from mlslib.readers.tables.read import read_sheets, read_table

NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_sheets(tmp_path / "t.csv", "t.csv", ["id"], **options)[""]

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@settings(max_examples=120)
@given(
    values=st.lists(
        st.tuples(*[st.none() | st.integers(-9000, 10**7).map(lambda k: k / 100)] * 2),
        min_size=1,
        max_size=5,
    ).filter(lambda rows: not any(v in CODES for row in rows for v in row)),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from([[], [["Export, 2024; final"], []], [["Made by", "Zoë"], ["", "", ""]]]),
    gap=st.sampled_from(["", "NA", "n/a", " ", "NaN", "#N/A"]),
    trailing=st.sampled_from([[], [""]]),
)
def test_any_way_of_saving_gives_the_same_table(
    tmp_path_factory, values, marks, encoding, newline, quoting, title, gap, trailing
):
    ids = [f"{k:03d}" for k in range(len(values))]
    cells = [
        [gap if v is None else f"{v:.2f}".replace(".", marks[1]) for v in row] for row in values
    ]
    rows = [[" ID", "Größe ", "tau"], *([i, *row] for i, row in zip(ids, cells, strict=True))]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=marks[0], lineterminator=newline, quoting=quoting)
    writer.writerows([*title, *(row + trailing for row in rows), [], ["", "", ""]])
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(text.getvalue().encode(encoding))

    table = read_table(path, keys=["id"])
    assert table.text("id").tolist() == ids
    found = np.column_stack([table.numbers("größe"), table.numbers("TAU")])
    np.testing.assert_allclose(found, np.array(values, dtype=float))


@given(st.binary(max_size=60) | st.text('id,;\t"\n\r 1.a', max_size=40).map(str.encode))
@settings(max_examples=200)
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_bytes(data)
    try:
        table = read_table(path, keys=["id"])
    except InputError as error:
        assert str(error).startswith("noise.csv")
    else:
        assert table.cells.shape[1] == len(table.header)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,x\na,>1700\nb,< 80\nc,≤8.5\n", [1700, 80, 8.5]),
        ("id;x\na;1.901E+03\nb;1,901E+03\n", [1901, 1901]),
        ("id;x\na;1,234\nb;2,345\n", [1.234, 2.345]),
        ("id\tx\na\t1.234\nb\t2.345\n", [1.234, 2.345]),
        ("id;x\na;1.234\nb;0.345\n", [1.234, 0.345]),
        ("id;x\n" + "a;1.234\n" * 70 + "b;2.5\n", [1.234] * 70 + [2.5]),
        ("id,x\na,41.000\nb,30.000\n", [41, 30]),
        ("id;x\na;1.234,5\nb;2.345\n", [1234.5, 2345]),
        ("id;x;y\na;3.010;0,5\nb;2.875;1,25\n", [3010, 2875]),
        ('id,x\na,"1,234.5"\nb,"2,345"\n', [1234.5, 2345]),
        ("id;x\na;1\u00a0234,5\nb;−2\n", [1234.5, -2]),
        ("id x\na   1.5\nb 2e3\n", [1.5, 2000]),
        ("sep=;\nid;x\na;1,5\nb;?\n", [1.5, NAN]),
        ("id,x\na,-999\nb,3\n", [NAN, 3]),
        ("id,x\na,-999\nb,-3\n", [-999, -3]),
        ('id,note,x\na,"two\nlines",\nb,,2\n', [NAN, 2]),
        ("Scans,Scans\nid,x\na,1\n", [1]),
    ],
)
def test_numbers(read, text, expected):
    np.testing.assert_allclose(read(text).numbers("x"), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nid,x\na,1\n\nb,high\n", "row 6, column 'x': 'high' is not a number"),
        ("id,x\na,1\nb,inf\n", "row 3, column 'x': the value is infinite"),
        ("id\tx\na\t1,234\nb\t2,345\n", "row 2, column 'x': '1,234' can mean 1.234 or 1234"),
        ('id,x\na,0.98\nb,"2,456"\n', "row 3, column 'x': '2,456' can mean"),
        ("id;x\na;1.234\nb;2.345\n", "row 2, column 'x': '1.234' can mean 1.234 or 1234"),
        ("id\tx\na\t41.000\nb\t968\n", "'41.000' can mean 41 or 41000.*thousands.*decimal ="),
        ("id,x,y\na,1,2\nb,3\n", "row 3, column 'y': the row ends after 2 of 3"),
        ("id,x\na,1\nb,3,5\n", "row 3, column 3: the row has more cells"),
        ("id,x\n" + "a,1\n" * 70 + "b,3,5\n", "row 72, column 3: the row has more cells"),
        ('id,x\na,"1\nb,2\n', "unclosed quote"),
        ("id,x,X\na,1,2\n", "columns 2 and 3 are both named 'x'"),
        ("\n\n", "is empty"),
    ],
)
def test_errors_name_the_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"^t.csv.*{message}"):
        read(text).numbers("x")


def test_an_accent_far_into_a_windows_file(read):
    table = read(("id,x\n" + "a,1\n" * 60_000 + "Zoë,2\n").encode("cp1252"))
    assert table.text("id").iloc[-1] == "Zoë"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-32", "no such"])
def test_a_wrong_encoding_is_a_message(read, encoding):
    with pytest.raises(InputError, match="t.csv is not readable text"):
        read("id,x\nZoë,1\n".encode("cp1252"), encoding=encoding)


def test_a_named_encoding_and_decimal_mark(read):
    table = read("id\tтау\na\t1,234\n".encode("cp1251"), encoding="cp1251", decimal=",")
    assert table.numbers("тау") == [1.234]


@pytest.mark.parametrize(("decimal", "value"), [(".", 41), (",", 41000)])
def test_the_key_decimal_settles_a_doubtful_point(read, decimal, value):
    assert read("id;x\na;41.000\n", decimal=decimal).numbers("x") == [value]


def test_excel(tmp_path):
    rows = [
        ["Clinic"],
        [],
        ["ID", "x", "bad"],
        ["007", 1.5, 1],
        [8, ">1700", "#DIV/0!"],
        [9, "#N/A"],
    ]
    path = workbook(tmp_path / "t.xlsx", about=[["Read me"]], data=rows)
    table = read_table(path, keys=["id"])
    assert table.text("id").tolist() == ["007", "8", "9"]
    np.testing.assert_array_equal(table.numbers("x"), [1.5, 1700, NAN])
    with pytest.raises(InputError, match="'data'.*row 5, column 'bad': '#DIV/0!'"):
        table.numbers("bad")


def test_excel_asks_which_sheet(tmp_path):
    path = workbook(tmp_path / "t.xlsx", mri=[["id", "x"], [1, 2]], pet=[["id", "x"], [1, 3]])
    with pytest.raises(InputError, match="several sheets: 'mri', 'pet'"):
        read_table(path, keys=["id"])
    assert read_sheets(path, "t", sheets=["PET"])["pet"].numbers("x") == [3]
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="not a readable workbook"):
        read_table(path)


@pytest.mark.parametrize(
    "date", ["2009-05-01 00:00:00.0", "5/1/2009", "01.05.2009", "1 May 2009", "39934"]
)
def test_dates(read, date):
    table = read(f"id,RUNDATE,EXAMDATE\na,{date},2/13/2006\n")
    assert read_dates(table, "RUNDATE").tolist() == [datetime.datetime(2009, 5, 1)]


def test_an_ambiguous_date_is_refused(read):
    with pytest.raises(InputError, match="row 2, column 'date'.*either number can be the month"):
        read_dates(read("id,date\na,5/1/2009\n"), "date")


@pytest.mark.parametrize("unit", ["bytes", "rows", "columns", "cells"])
def test_limits_come_before_parsing(read, monkeypatch, unit):
    monkeypatch.setitem(LIMITS, unit, 2)
    monkeypatch.setattr("pandas.read_csv", None)
    with pytest.raises(InputError, match=f"t.csv is too large: the limit is 2 {unit}"):
        read("id,x,y\na,1,2\nb,3,4\n")


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    path = workbook(tmp_path / "t.xlsx", data=[["id", "x"], [1, 2]])
    monkeypatch.setitem(LIMITS, "bytes of unpacked workbook", path.stat().st_size)
    with pytest.raises(InputError, match="unpacked"):
        read_table(path)
