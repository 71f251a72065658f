"""Each flag that a message advises is accepted as it is printed, and ends that message."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import bagging

QUICK = ("--members", 30, "--seed", 0, "--jobs", 1)
ADVICE = re.compile(
    r"--(?:no-header|header|ignore-case|(?:drop|categorical|missing) '(?:[^']|'\\'')*'"
    r"|(?:decimal|dates|task) [a-z-]+)"
)
N = 60
NOISE = np.random.default_rng(0).normal(size=(3, N)).round(2)


def write(**columns):
    columns = {"x": NOISE[0], "y": NOISE[1]} | columns
    cells = [[f'"{cell}"' for cell in np.resize(values, N)] for values in columns.values()]
    Path("a.csv").write_text("\n".join(map(",".join, [columns, *zip(*cells, strict=True)])))


def line_with(words, done):
    return next((line for line in done.err.splitlines() if words in line), "")


@pytest.mark.parametrize(
    ("columns", "words", "n_flags"),
    [
        ({"it's $v": [*NOISE[2, 1:], "it's `$x`"]}, "holds numbers, but", 2),
        ({"v": [*NOISE[2, 1:], "x" * 80]}, "holds numbers, but", 2),
        ({"v": [*NOISE[2, 1:], "inf"]}, "infinite", 1),
        ({"x": [1, 2, 3], "y": ["a", "b"], "v": ["1,234", "2,345"]}, "if that is", 2),
        ({"v": ["01/02/2024", "03/04/2024"]}, "no date shows", 3),
        ({"v": ["24-01-05", "24-02-07", "24-03-09"]}, "start with the year", 2),
        ({"v": ["Yes", "yes", "no"]}, "holds both", 2),
        ({"v": ["007", "012", "100"]}, "read as numbers", 1),
        ({"v": NOISE[1]}, "gives the target away", 1),
        ({"y": ["3", "03", "4"]}, "holds both", 2),
        ({"y": ["2024-01-01", "2024-02-01"]}, "holds dates", 1),
        ({"y": [f"a{k}" for k in range(31)]}, "different texts", 1),
    ],
)
def test_every_flag_that_is_advised_as_a_whole(run, columns, words, n_flags):
    write(**columns)
    flags = ADVICE.findall(line_with(words, run("fit", "a.csv", "-t", "y", *QUICK)))
    assert len(flags) == n_flags
    for flag in flags:
        done = run("fit", "a.csv", "-t", "y", *QUICK, *shlex.split(flag))
        assert done.status == 0, done.err
        assert not line_with(words, done)


ROWS = "".join(f"{a},{b}\n" for a, b in NOISE[:2].T)


@pytest.mark.parametrize(
    ("content", "target", "advice"),
    [
        (ROWS, "2", ["--no-header"]),
        ("1,2\n" + ROWS, "2", ["--header"]),
        ("é,y\n" + ROWS, "y", ["--encoding", "cp1252"]),
        (("x,y\n" + ROWS).replace(",", ":"), "y", ["--sep", ":"]),
        ("a,a\nx,y\n" + ROWS, "y", ["--skip", "1"]),
        ("id,y\n" + "".join(f"{k},{b}\n" for k, b in enumerate(NOISE[1])), "y", ["--use", "id"]),
    ],
)
def test_a_flag_whose_value_the_user_knows(run, content, target, advice):
    Path("a.csv").write_bytes(content.encode("cp1252"))
    assert run("fit", "a.csv", "-t", target, *QUICK).refused(advice[0])
    assert run("fit", "a.csv", "-t", target, *QUICK, *advice).status == 0


def test_a_sheet(run):
    with xlsxwriter.Workbook("a.xlsx") as book:
        for name, size in (("small", 1), ("large", N)):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["x", *NOISE[0, :size]])
            sheet.write_column(0, 1, ["y", *NOISE[1, :size]])
    assert run("fit", "a.xlsx", "-t", "y", *QUICK).refused("--sheet", "'large'")
    assert run("fit", "a.xlsx", "-t", "y", *QUICK, "--sheet", "large").status == 0


def test_more_members_for_standard_errors(run):
    write()
    run("fit", "a.csv", "-t", "y", "--members", 20, "--seed", 0)
    advice = line_with("fit --members", run("predict", "a.bag", "a.csv", "--std"))
    needed = re.search(r"need about ([\d,]+)", advice)[1].replace(",", "")
    run("fit", "a.csv", "-t", "y", "--members", needed, "--seed", 0)
    assert not run("predict", "a.bag", "a.csv", "--std").err


def test_advice_for_the_next_fit_says_so(run):
    write()
    run("fit", "a.csv", "-t", "y", "--members", 4, "--seed", 0)
    assert "fit --members" in run("predict", "a.bag", "a.csv", "--level", 0.8).err
    run("fit", "a.csv", "-t", "y", "--members", 100, "--seed", 0)
    assert not run("predict", "a.bag", "a.csv", "--level", 0.8).err


def test_no_command_advises_a_flag_that_it_refuses(run):
    write(v=[f"k{k}" for k in range(N)])
    table = ("a.csv", "-t", "y", "--use", "v", "--seed", 0)
    assert "--min-category-size" in line_with("No level", run("fit", *table))
    assert not line_with("No level", run("fit", *table, "--min-category-size", 1))
    assert "--" not in run("fit", *table, "--learner", "auto", "--effort", "fast").err
    assert "--" not in run("diagnose", *table, "--learner", "tree", "--members", 2).err
    beyond = run("predict", "a.bag", "a.csv", "--level", 0.999)
    assert beyond.refused("at most 0.98")
    assert "--members" not in beyond.err
    assert run("predict", "a.bag", "a.csv", "--level", 0.98).status == 0


def test_one_run_names_every_column_that_cannot_be_read(run):
    write(
        a=[*NOISE[2, 1:], "oops"], b=["01/02/2024", "03/04/2024"], c=["Yes", "yes"], y=[*NOISE[1, 1:], "tbd"]
    )
    done = run("fit", "a.csv", "-t", "y", *QUICK)
    assert done.refused("4 columns", "'a'", "'b'", "'c'", "'y'")
    flags = [ADVICE.search(line)[0] for line in done.err.splitlines()[1:]]
    assert run("fit", "a.csv", "-t", "y", *QUICK, *shlex.split(" ".join(flags))).status == 0


def test_one_prediction_names_every_column_that_cannot_be_read(run):
    write(a=NOISE[2])
    run("fit", "a.csv", "-t", "y", *QUICK)
    write(x=[1, "oops"], a=[1, "tbd"])
    assert run("predict", "a.bag", "a.csv").refused("'oops'", "'tbd'")


def test_categories_of_numerals_stay_categories(run):
    write(v=["1", "2", "10"])
    run("fit", "a.csv", "-t", "y", "--categorical", "v", *QUICK)
    from_python = bagging.TreeRegressor().fit(bagging.read_table("a.csv", categorical=["v"]), NOISE[1])
    assert bagging.load("a.bag")._fitted().columns.kinds[-1] == "category"
    assert from_python._fitted().columns.kinds[-1] == "category"


def test_times_that_lose_their_offset_are_refused(run):
    times = [f"2024-01-01 {hour:02}:00" for hour in range(24)]
    write(at=[f"{time}-05:00" for time in times])
    run("fit", "a.csv", "-t", "y", *QUICK)
    predicted = [row["prediction"] for row in run("predict", "a.bag", "a.csv", "--json").json()]
    assert bagging.load("a.bag").predict(bagging.read_table("a.csv")).tolist() == predicted
    write(at=times)
    assert run("predict", "a.bag", "a.csv").refused("'at'", "zone")


@pytest.mark.parametrize(
    ("target", "forest"),
    [("species", bagging.RandomForestClassifier), ("body_mass_g", bagging.RandomForestRegressor)],
)
def test_the_commands_forest_is_the_librarys(run, penguins, target, forest):
    run("fit", penguins, "-t", target, "--learner", "forest", "--set", "max_depth=4", *QUICK)
    table = bagging.read_table(penguins).drop_nulls(target)
    own = forest(30, max_depth=4, random_state=0).fit(table.drop(target), table[target].to_numpy())
    model = bagging.load("penguins.bag")
    assert type(model) is forest
    assert model.oob_score_ == own.oob_score_
    assert run("fit", penguins, "-t", target, "--learner", "forest", "--set", "prune=cv", *QUICK).status == 0
    assert bagging.load("penguins.bag").estimator.prune == "cv"


def test_numbers_and_dates_that_a_parquet_file_holds_as_text(run):
    days = pd.date_range("2024-01-01", periods=N).astype(str)
    table = pd.DataFrame({"v": ["NA", *map(str, NOISE[0, 1:])], "day": days, "code": ["1", "2"] * 30})
    table.assign(y=NOISE[1]).to_parquet("a.parquet")
    features = run("fit", "a.parquet", "-t", "y", "--json", *QUICK).json()["features"]
    assert features == {"v": "number", "day": "date", "code": "category"}
    assert len(run("predict", "a.bag", "a.parquet", "--json").json()) == N


def test_a_model_from_python_reads_durations_and_units_from_a_file(run):
    X = pd.DataFrame({"wait": pd.to_timedelta(np.arange(N), "h"), "mass": [f"{v} kg" for v in NOISE[0]]})
    model = bagging.TreeRegressor().fit(X, NOISE[1])
    bagging.save(model, "m.bag")
    X.to_parquet("a.parquet")
    predicted = [row["prediction"] for row in run("predict", "m.bag", "a.parquet", "--json").json()]
    assert predicted == model.predict(X).tolist()
