"""A file as people save it reads like the clean one, or is refused with the cause."""

import csv
import datetime as dt
import gzip
import io
import sys
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal
from samples import rng

from bagging import read_table
from bagging._tables import delimited, files

PATH = Path(__file__).parents[2] / "examples" / "penguins.csv"
TEXT = PATH.read_text()
HEADER, BODY = TEXT.split("\n", 1)
CLEAN = pl.read_csv(PATH, null_values="NA")
QUOTED = '"' + TEXT.replace(",", '","').replace("\n", '"\n"')[:-1]
GERMAN = TEXT.replace(",", ";").replace(".", ",")

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t [1].dat").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t [1].dat", **options)

    return read


def parquet(frame):
    frame.write_parquet(file := io.BytesIO(), row_group_size=100)
    return file.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for k, row in enumerate(rows):
                sheet.write_row(k, 0, row)
    return file.getvalue()


ROWS = [CLEAN.columns, *CLEAN.rows()]
FORMS = {
    "clean": TEXT,
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "decimal commas": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "mark and CRLF": "\ufeff" + QUOTED.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "spaces": TEXT.replace(",", " , "),
    "spaces around quotes": QUOTED.replace(",", " , "),
    "no last line end": TEXT.rstrip(),
    "title": "Penguins, by island\n\n" + TEXT,
    "padded title": "Penguins;;;;;;;\nExported;2024-01-31;;;;;;\n;;;;;;;\n" + GERMAN,
    "group names": "what,,size,,,,,\n" + TEXT,
    "empty rows": TEXT.replace("2008\n", "2008\n\n  \n") + ",,,,,,,\n" * 400,
    "question marks": TEXT.replace("NA", "?"),
    "empty cells": TEXT.replace("NA", ""),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "trailing separator below": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator above": HEADER + ",\n" + BODY,
    "gzip": gzip.compress(TEXT.encode()),
    "parquet": parquet(CLEAN),
    "workbook": workbook(data=ROWS),
    "workbook with notes": workbook(notes=[["See data"]], data=[["Title"], [], *([None, *r] for r in ROWS)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_clean_table(read, form, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 2000)
    monkeypatch.setattr(files, "PARQUET_BYTES", 5000)
    assert_frame_equal(read(FORMS[form]), CLEAN, check_exact=True)


@pytest.mark.parametrize("form", ["CR", "gzip", "parquet", "workbook"])
def test_standard_input(form, monkeypatch):
    content = FORMS[form].encode() if form == "CR" else FORMS[form]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
    assert_frame_equal(read_table("-"), CLEAN)
    assert not sys.stdin.closed


@pytest.mark.parametrize(
    ("content", "words", "options"),
    [
        (TEXT.encode("utf-16"), "`encoding", {"encoding": "utf-16"}),
        (TEXT.encode("utf-16-le"), "`encoding", {"encoding": "utf-16-le"}),
        (("Été\n" + TEXT).encode("cp1252"), "`encoding", {"encoding": "cp1252"}),
        ("a,b,c,d,e,f,g,g\n" + TEXT, "Columns 7 and 8 are both named 'g'.*`skip", {"skip": 1}),
        (workbook(small=[["a", "b"], [1, 2]], data=ROWS), "'small', 'data' with `sheet", {"sheet": "Data"}),
    ],
    ids=range(5),
)
def test_a_message_names_the_option_that_settles_it(read, content, words, options):
    with pytest.raises(ValueError, match=words):
        read(content)
    assert_frame_equal(read(content, **options), CLEAN)


def test_a_given_separator(read):
    assert_frame_equal(read(TEXT.replace(",", "   "), sep="space"), CLEAN)
    assert_frame_equal(read(TEXT.replace(",", "§"), sep="§"), CLEAN)


def test_a_first_row_of_data_is_not_taken_for_names(read):
    for content in (BODY, "a,x\nb,y\na,x\na,y\nb,x\n"):
        with pytest.raises(ValueError, match=r"(?s)line 1 holds.*`header=False`"):
            read(content)
    with pytest.warns(UserWarning, match="Skipped 1 line .* 'junk'"):
        frame = read("junk\n" + BODY.replace("\n", ",\n"), header=False)
    assert (frame.columns, frame.rows()) == (list("12345678"), CLEAN.rows())
    assert read("land,2020\nx,1\n", header=True).columns == ["land", "2020"]
    assert read(",0,1,y\n0,5,6,7\n").columns == ["column 1", "0", "1", "y"]
    assert read(",a\nx,p\ny,q\n").columns == ["column 1", "a"]


def test_a_sparse_first_row_is_data(read):
    assert read("1,,,\n1,2,3,4\n", header=False).rows() == [(1, None, None, None), (1, 2, 3, 4)]


def test_a_row_of_totals_is_left_out_with_a_warning(read):
    with pytest.warns(UserWarning, match="line 346.*'Total'"):
        assert_frame_equal(read(TEXT + "Total,,1,2,3,4,,5\n\n"), CLEAN)
    assert len(read("kind,x\ntotal,1\npart,2\ntotal,3\n")) == 3


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "empty"),
        (TEXT + "Adelie,Dream,1\n", {}, "Line 346 has 3 cells where the table has 8"),
        (TEXT.replace("39.1", "39,1", 1), {}, "Line 2 has 9 cells"),
        (TEXT.replace("2009", '"2009', 1), {}, "line 102 has a quote"),
        (HEADER + "\n" + BODY.replace("\n", ",1\n"), {}, "lacks a name"),
        (FORMS["gzip"][:-20], {}, "cut short"),
        (FORMS["parquet"][:-20], {}, "cut short"),
        (FORMS["workbook"][:-200], {}, "no readable workbook"),
        (FORMS["workbook"], {"sheet": "x"}, "no sheet 'x'"),
        (TEXT, {"encoding": "klingon"}, "not a known"),
        ("x" * (delimited.BLOCK + 1), {}, "not seem to be a table"),
        (TEXT, {"sep": "ab"}, "one character"),
        (TEXT, {"drop": ["iland"]}, "Did you mean 'island'"),
    ],
    ids=range(13),
)
def test_a_broken_file_is_refused(read, content, options, words):
    with pytest.raises(ValueError, match=words):
        read(content, **options)


def test_a_workbook_keeps_all_digits_and_its_types(read):
    rows = [(1.234567890123e-12, dt.date(2024, 2, 1), True), (1e22, dt.date(1999, 12, 31), False)]
    assert read(workbook(data=[["x", "day", "flag"], *rows])).rows() == rows


def test_text_in_parquet_stays_text(read):
    frame = pl.DataFrame({"zip": ["01", "02"], "kind": pl.Series(["a", None], dtype=pl.Categorical)})
    assert read(parquet(frame)).rows() == [("01", "a"), ("02", None)]


@pytest.mark.parametrize("sep", ",;\t")
def test_any_text_survives_quoting_and_block_ends(read, sep, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 50)
    random = rng()
    texts = ["".join(random.choice(list('ab,;"\n é'), size)) for size in random.integers(0, 5, 600)]
    rows = [(k, f"<{texts[k]}>", f"<{texts[-k]}>") for k in range(600)]
    csv.writer(file := io.StringIO(), delimiter=sep).writerows([("k", "a", "b"), *rows])
    assert read(file.getvalue(), categorical=["a", "b"]).rows() == rows


def test_a_name_is_never_a_pattern(read):
    assert read("*,^a.*$,ab\nx,1.5,2\n", drop=["ab"], categorical=["*"]).rows() == [("x", 1.5)]


def test_thousands_of_columns(read):
    frame = pl.DataFrame(rng().integers(0, 9, (3, 1500)))
    assert_frame_equal(read(frame.write_csv()), frame)


def test_a_decimal_comma_is_said_of_a_workbooks_text_and_not_of_its_numbers(read):
    content = workbook(data=[["Title"], ["a", "b", "c"], ["1,234", 1.234, "1.234"]])
    assert read(content, decimal="comma").rows() == [(1.234, 1.234, 1234)]
