"""From a file to a learning set, and from its layout to other files."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from samples import rng

from bagging._tables import delimited
from bagging._tables.cells import Options
from bagging._tables.layout import Layout
from bagging._tables.learning import Roles, read_learning_table

pytestmark = pytest.mark.filterwarnings("error")
N = 200


@pytest.fixture
def task(tmp_path):
    def task(y=("a", "b"), roles=None, options=None, **columns):
        options = Options(**options or {})
        columns = {"y": y, "x": rng().normal(size=N).round(2), **columns}
        frame = pl.DataFrame({name: (list(values) * N)[:N] for name, values in columns.items()})
        frame.write_csv(tmp_path / "t.csv", include_header=options.header is not False)
        return read_learning_table(tmp_path / "t.csv", Roles(**{"target": "y"} | (roles or {})), options)

    return task


@pytest.fixture
def read(tmp_path):
    def read(task, text, **options):
        (tmp_path / "q.csv").write_text(text)
        layout = Layout.from_json(json.loads(json.dumps(task.layout.to_json())))
        return pl.concat(block.X for block in layout.read(tmp_path / "q.csv", Options(**options)))

    return read


@pytest.mark.parametrize(
    ("y", "asked", "classes"),
    [
        (range(10), None, list(range(10))),
        (range(11), None, None),
        ([0.5, 1], None, None),
        (range(11), "classification", list(range(11))),
        (range(3), "regression", None),
        (["01", "02"], None, ["01", "02"]),
        (["1.0", "1", "0.0"], None, ["0.0", "1.0"]),
        (["True", "TRUE", "False"], None, ["False", "True"]),
    ],
)
def test_the_task_follows_the_target_and_labels_stay_as_typed(task, y, asked, classes):
    result = task(list(map(str, y)), {"task": asked})
    assert (np.unique(result.y).tolist() if result.kind.classify else None) == classes


def test_rows_without_a_target_are_counted_and_not_read(task):
    result = task(["1", "2", "NA", None, "-9.0"], options={"missing": ["-9"]}, z=["1", "1", "junk", "3", "4"])
    assert (len(result.y), result.rows_without_target) == (80, 120)
    assert result.X["z"].dtype.is_integer()


def test_ids_free_text_and_empty_columns_are_left_out(task):
    shuffled = rng().permutation(N) * 7 + 1000
    columns = {"n": range(1, N + 1), "userId": shuffled, "name": [f"p{k}" for k in range(N)], "blank": [None]}
    columns |= {"row": np.arange(N, dtype=float), "PID": [f"00{k}" for k in shuffled]}
    kept = {"paid": shuffled, "key": shuffled + 0.5, "year": range(1800, 1800 + N)}
    result = task(**columns, **kept)
    assert (list(result.left_out), result.X.columns) == (list(columns), ["x", *kept])
    assert "n" in task(roles={"use": ["N"]}, **columns).X.columns


@pytest.mark.parametrize("classify", [True, False])
def test_a_column_that_gives_the_target_away_earns_a_warning(task, classify):
    y = np.sort(rng(1).normal(size=N))
    honest = {"weak": y + rng(2).normal(size=N), "constant": [1]}
    leak = np.where(y > 0, "boat", None) if classify else np.exp(y)
    with pytest.warns(UserWarning, match="gives the target away") as caught:
        task((y > 0).tolist() if classify else y, leak=leak.tolist(), **honest)
    assert ["`drop='leak'`" in str(warning.message) for warning in caught] == [True]


def test_weights_and_groups_are_no_inputs(task):
    result = task(roles={"weight": "W", "group": "g"}, w=[0.0, 2.5], g=["p", "p", "q", "r"])
    assert result.X.columns == ["x"]
    assert (result.weights[:2].tolist(), result.groups[:4].tolist()) == ([0, 2.5], [1, 1, 2, 3])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y": ["a"]}, "'a' in every row"),
        ({"y": [None]}, "no value in any row"),
        ({"y": ["yes", "Yes", "no"]}, "'y' holds both"),
        ({"y": [f"t{k}" for k in range(N)]}, "200 different texts"),
        ({"y": ["3.1", "3.10", "3.9"], "roles": {"task": "classification"}}, "both '3.1' and '3.10'"),
        ({"y": ["01", "1", "2"]}, "both '01' and '1'"),
        ({"y": ["1.5", "inf"]}, "infinite"),
        ({"y": ["2024-01-01", "2024-01-02"]}, "holds dates"),
        ({"roles": {"task": "regression"}}, "line 2 has 'a'"),
        ({"roles": {"drop": ["x"]}}, "No column is left"),
        ({"roles": {"drop": ["y"]}}, "cannot also"),
        ({"roles": {"weight": "w"}, "w": [1, -1]}, "negative in line 3"),
        ({"roles": {"group": "g"}, "g": ["p", None]}, "missing in line 3"),
        ({"roles": {"target": "AB"}, "ab": [1], "Ab": [2]}, "could be any of"),
    ],
)
def test_a_hopeless_task_is_refused(task, arguments, words):
    with pytest.raises(ValueError, match=words):
        task(**arguments)


def test_types_come_from_the_model_even_for_one_row(task, read):
    fitted = task(
        roles={"categorical": ["zip"]},
        options={"missing": ["-"]},
        zip=["007", "010", "020"],
        day=["31/01/2024", "02/03/2024", "-"],
        price=["$1,200.50", "$3", "$4"],
    )
    X = read(fitted, 'PRICE,note,note,Day,zip,x\n"$2,000",a,b,01/02/2024,007,-\n')
    assert [str(value) for value in X.row(0)] == ["None", "007", "2024-02-01 00:00:00", "2000.0"]
    for row, words in [
        ("1,007,1/31/2024,1", "day-first dates"),
        ("1,007,45330,1", "format it there"),
        ("one,007,,1", "'x' holds numbers"),
    ]:
        with pytest.raises(ValueError, match=words):
            read(fitted, "x,zip,day,price\n" + row)
    assert read(fitted, "x,zip,day,price\n1,007,1/31/2024,1", dates="month-first")["day"][0].day == 31
    with pytest.raises(ValueError, match="lacks 2 columns of the model: 'day', 'price'"):
        read(fitted, "x,zip\n1,007\n")


def test_another_files_decimal_mark_is_its_own(task, read):
    assert read(task(), "x;z\n1,5;1\n")["x"].to_list() == [1.5]
    with pytest.raises(ValueError, match="`decimal"):
        read(task(), "x;z\n1,500;1\n")


def test_a_known_label_in_another_case_is_that_label(task, read):
    with pytest.warns(UserWarning, match="read 'MALE.' as 'male'"):
        assert read(task(sex=["male", "female", "x"]), "x,sex\n1,MALE.\n")["sex"][0] == "male"
    exact = task(roles={"categorical": ["sex"]}, sex=["male", "female", "x"])
    assert read(exact, "x,sex\n1,MALE\n")["sex"][0] == "MALE"


def test_without_a_header_the_target_may_be_absent(task, read):
    fitted = task(roles={"target": "1"}, options={"header": False}, z=[7])
    for text in ("a,1.5,7\n", "1.5,7\n", "a,1.5,7,\n"):
        assert read(fitted, text).rows() == [(1.5, 7)]
    assert read(task(z=[7]), "1.5,7\n", header=False).rows() == [(1.5, 7)]
    with pytest.raises(ValueError, match="The file has 4, and the model takes 3 or, without the target, 2"):
        read(fitted, "a,1,2,3\n")


def test_a_plain_layout_gives_floats_and_text_and_names_new_levels(task, read, tmp_path):
    fitted = task(day=["1970-01-02"], flag=["true", None, "false"], c=["rare"] + ["p"] * N)
    fitted = replace(fitted, layout=replace(fitted.layout, plain=True))
    assert read(fitted, (tmp_path / "t.csv").read_text()).row(0)[1:] == (86400.0, 1.0, "rare")
    assert fitted.layout.columns[-1].levels == ["p"]
    with pytest.warns(UserWarning, match="'c' holds 'new'"):
        read(fitted, "x,day,flag,c\n1,,,new\n")


def test_a_file_is_read_no_further_than_needed(task, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 1000)
    (tmp_path / "q.csv").write_text("x,z\n" + "1,2\n" * 5000 + "1,2,3\n")
    blocks = task().layout.read(tmp_path / "q.csv", Options())
    assert len(next(blocks).X) < 500
    with pytest.raises(ValueError, match="Line 5002"):
        list(blocks)


@pytest.mark.parametrize(
    "damage",
    [
        {"columns": 3},
        {"columns": [{"name": "x", "kind": "colour"}]},
        {"names": []},
        {"dates": 1},
        {"x": 1},
        {"columns": [{"name": "x", "kind": "number", "largest": "9"}]},
    ],
)
def test_a_damaged_layout_is_refused(task, damage):
    with pytest.raises(ValueError, match="damaged"):
        Layout.from_json(task().layout.to_json() | damage)


def test_labels_that_are_equal_as_numbers_are_kept_apart_or_joined_as_asked(task):
    y = ["3.1", "3.10", "3.9"]
    assert set(task(y, {"categorical": ["y"]}).y) == set(y)
    assert set(task(y, {"task": "classification"}, {"ignore_case": True}).y) == {"3.1", "3.9"}


PERCENTS, FRACTIONS = [f"{k}%" for k in range(70)], [k / 100 for k in range(70)]


@pytest.mark.parametrize(
    ("fitted", "typed", "meant"),
    [
        (PERCENTS, "0.25", 0.25),
        (["150%", "20%", "3%"], "1.75", 1.75),
        (FRACTIONS, "25%", 0.25),
        ([0.2, 1.5, 0.3], "25%", 0.25),
        ([f"{k}k" for k in range(13)], "300", 300),
    ],
)
def test_a_unit_that_comes_or_goes_earns_a_warning(task, read, fitted, typed, meant):
    with pytest.warns(UserWarning, match=r"'r' held .* at fit, and now holds (percents|bare)"):
        assert read(task(r=fitted[:-1] + fitted), f"x,r\n1,{typed}\n")["r"][0] == meant


@pytest.mark.parametrize(
    ("fitted", "typed", "words"),
    [(PERCENTS, "25", "Write 25% or 0.25"), (range(71), "25%", "without the percent")],
)
def test_percents_on_another_scale_are_refused(task, read, fitted, typed, words):
    with pytest.raises(ValueError, match=words):
        read(task(r=fitted), f"x,r\n1,{typed}\n")


def test_a_currency_may_come_or_go(task, read):
    assert read(task(r=[3, 4, 5]), 'x,r\n1,"$1,200.50"\n')["r"][0] == 1200.5
    assert read(task(r=["$3", "$4", "$5"]), "x,r\n1,7.5\n")["r"][0] == 7.5
    with pytest.raises(ValueError, match="has '€7'"):
        read(task(r=["$3", "$4", "$5"]), "x,r\n1,€7\n")


def test_the_century_of_a_short_year_comes_from_the_model(task, read):
    fitted = task(born=["1940-01-01", "1999-12-31", "1960-01-01"])
    with pytest.warns(UserWarning, match="read as 1955"):
        assert read(fitted, "x,born\n1,14-May-55\n")["born"][0].year == 1955
    assert read(fitted, "x,born\n1,14-May-03\n")["born"][0].year == 2003


def test_a_time_of_day_is_never_a_bare_number(task, read):
    fitted = task(at=["08:00", "17:30", "23:15"])
    assert read(fitted, "x,at\n1,5:30 PM\n")["at"][0] == 63000
    with pytest.raises(ValueError, match=r"times such as 09:30, but line 2 has '0\.5'"):
        read(fitted, "x,at\n1,0.5\n")


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "...1"])
def test_row_labels_and_side_notes_are_no_inputs(tmp_path, name):
    rows = [f"{k * 37 % 101},{k % 7},{'ab'[k % 2]},,{'see me' * (k == 1)},{'7' * (k < 9)}" for k in range(60)]
    (tmp_path / "t.csv").write_text("\n".join([f"{name},x,y,,Notes,", *rows]))
    result = read_learning_table(tmp_path / "t.csv", Roles("y"), Options())
    assert (result.X.columns, list(result.left_out)) == (["x"], [name or "column 1", "Notes", "column 6"])
    assert read_learning_table(tmp_path / "t.csv", Roles("y", use=["column 6"]), Options()).X.width == 2


def test_a_level_named_na_in_a_typed_file_is_that_level_in_a_csv_too(tmp_path, read):
    frame = pl.DataFrame({"region": ["NA", "EU", "AS"] * 20, "x": range(3, 63), "y": ["a", "b"] * 30})
    frame.write_parquet(tmp_path / "t.parquet")
    fitted = read_learning_table(tmp_path / "t.parquet", Roles("y"), Options())
    assert read(fitted, "region,x\nNA,NA\nN/A,1\n").rows() == [("NA", None), (None, 1)]
