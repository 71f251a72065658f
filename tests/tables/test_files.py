"""A file as people save it reads like the clean one, or is refused with the cause."""

import csv
import datetime as dt
import gzip
import io
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal
from samples import rng

from bagging import read_table
from bagging._tables import cells, delimited
from bagging._tables import parquet as parquet_files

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
    "UTF-16 with its mark": TEXT.encode("utf-16"),
    "big-endian UTF-16, gzipped": gzip.compress(("\ufeff" + QUOTED).encode("utf-16-be")),
    "spreadsheet errors": TEXT.replace("NA", "#DIV/0!"),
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
    monkeypatch.setattr(delimited, "MIN_BLOCK_ROWS", 50)
    monkeypatch.setattr(parquet_files, "BLOCK_BYTES", 5000)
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
        (TEXT.encode("utf-32"), "`encoding", {"encoding": "utf-32"}),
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
    monkeypatch.setattr(delimited, "MIN_BLOCK_ROWS", 1)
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


def test_space_is_any_white_space_outside_quotes(read):
    assert read(' a b\tc\n1.5 \t 2\t"p\tq r"\n\t3\t\t4   s\t\n', sep="space").rows() == [
        (1.5, 2, "p\tq r"),
        (3, 4, "s"),
    ]


def test_a_byte_order_mark_overrules_the_given_encoding(read):
    assert read("\ufeffcafé,b\n1,2\n", encoding="cp1252").columns == ["café", "b"]


@pytest.mark.parametrize("label", ["{}", "car {}"])
@pytest.mark.parametrize("forms", [["{}.5", "k"], ["v{}", "w{}"], ["{}", "{}", "{}"]])
@pytest.mark.parametrize("options", [{}, {"skip": 0}, {"header": True}])
def test_a_header_without_a_cell_for_the_row_names(read, label, forms, options):
    names = list("abc"[: len(forms)])
    rows = ["\t".join([label, *forms]).replace("{}", str(k)) for k in range(1, 9)]
    with pytest.warns(UserWarning, match="one name short"):
        frame = read("\n".join(["\t".join(names), *rows]), **options)
    assert (frame.columns, len(frame), str(frame["a"][0])) == (["column 1", *names], 8, forms[0].format(1))


def test_a_title_that_is_one_cell_short_is_no_header(read):
    assert read("Sales, by shop\nshop,a,b\np,1,2\nq,3,4\nr,5,6\n").columns == ["shop", "a", "b"]
    assert read("Sales\nshop,town\np,a\nq,b\nr,c\n").columns == ["shop", "town"]


def test_side_notes_do_not_hide_the_header(read):
    rows = [["x", "y"], *([k, k % 2] for k in range(40))]
    rows[3] += [None, "mean", 19.5, "checked", "by", "me"]
    assert read(workbook(data=rows))[:, :2].rows() == [(k, k % 2) for k in range(40)]


def test_a_hidden_sheet_is_read_only_by_name(read):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        old, new = book.add_worksheet("old"), book.add_worksheet("new")
        for sheet, value in ((old, 1), (new, 2)):
            sheet.write_row(0, 0, ["a", "b"])
            sheet.write_row(1, 0, [value, value])
        new.activate()
        old.hide()
    assert (read(file.getvalue())["a"][0], read(file.getvalue(), sheet="old")["a"][0]) == (2, 1)


@pytest.mark.parametrize("error", ["#DIV/0!", "#SPILL!", "#CALC!", "#GETTING_DATA", "#NEWEST!"])
def test_every_error_in_a_workbook_is_missing(read, error):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_column(1, 1, [1, 2])
        sheet.write(1, 0, 5)
        sheet.write_formula(2, 0, "=1/0", value="#DIV/0!")
    with zipfile.ZipFile(file) as book, zipfile.ZipFile(copy := io.BytesIO(), "w") as changed:
        for name in book.namelist():
            changed.writestr(name, book.read(name).replace(b"#DIV/0!", error.encode()))
    assert read(copy.getvalue()).rows() == [(5, 1), (None, 2)]


@pytest.mark.parametrize("from_1904", [False, True])
def test_times_in_a_workbook_are_seconds(read, from_1904):
    seconds = [(34200, 129600), (82801, 300)]
    with xlsxwriter.Workbook(file := io.BytesIO(), {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["at", "for"])
        for k, row in enumerate(seconds, 1):
            for j, form in enumerate(["hh:mm:ss", "[h]:mm:ss"]):
                sheet.write(k, j, row[j] / 86400, book.add_format({"num_format": form}))
    assert read(file.getvalue()).rows() == seconds


@pytest.mark.parametrize("sep", ",;")
def test_a_wide_table_reads_as_its_columns_do_alone(read, sep, monkeypatch):
    monkeypatch.setattr(cells, "_BATCH_CELLS", 10)
    point = "." if sep == "," else ","
    kinds = [
        ["1", "NA", "3"],
        [f"1{point}5", "2", ""],
        ["a", " b", "?"],
        ["true", "false", ""],
        ["1 000", "(2)", "3"],
    ]
    kinds += [["5%", "7%", "0"], ["2024-01-31"] * 3, ["a", "b1", "2"], ["9:30"] * 3]
    columns = [[f"c{j}", *kinds[k]] for j, k in enumerate(rng().integers(0, len(kinds), 40))]
    wide = read("\n".join(map(sep.join, zip(*columns, strict=True))))
    for column in columns:
        alone = read("\n".join(f"{cell}{sep}k{row}" for row, cell in enumerate(column)))
        assert_frame_equal(wide[:, [column[0]]], alone[:, :1])
