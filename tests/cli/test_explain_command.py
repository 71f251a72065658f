import io
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import hills, mixed_frame
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import bagging
from bagging._analysis.explaining import explainer


def table(done):
    assert done.status == 0, done.err
    return pl.read_csv(io.StringIO(done.out))


def totals(frame):
    return frame.select(pl.selectors.float()).drop("prediction", strict=False).sum_horizontal().to_numpy()


def test_values_add_up_to_the_probability_of_the_predicted_or_the_named_class(run, penguins):
    run("fit", penguins, "-t", "species", "--members", 9, "-o", "m.bag")
    chances, why = (
        table(run("predict", "m.bag", penguins, "--proba")),
        table(run("explain", "m.bag", penguins)),
    )
    assert why.columns == ["prediction", "base", *bagging.load("m.bag").feature_names_in_]
    assert why["prediction"].equals(chances["prediction"])
    assert totals(why) == pytest.approx(chances.drop("prediction").max_horizontal().to_numpy())
    for more in [], ["--background", penguins]:
        why = table(run("explain", "m.bag", penguins, "--positive", "Gentoo", *more))
        assert totals(why) == pytest.approx(chances["probability_Gentoo"].to_numpy(), abs=1e-12)
    assert why["base"][0] == pytest.approx(chances["probability_Gentoo"].mean())
    assert run("explain", "m.bag", penguins, "--positive", "Emperor").refused("'Emperor'", "'Adelie'")


def test_data_is_never_its_own_background_and_kept_cells_follow_their_rows(run, monkeypatch):
    X, y = hills(60, columns=3)
    frame = pl.DataFrame(X, schema=["a", "b", "c"])
    frame.with_row_index("id").write_csv("t.csv")
    model = bagging.BaggingRegressor(Ridge(), 3).fit(frame, np.c_[y, X[:, 0]])
    bagging.save(model, "m.bag")
    monkeypatch.setattr(explainer, "CELLS_AT_ONCE", 100)
    monkeypatch.setattr(sys.modules["bagging._cli.explain"], "_PLOTTED_ROWS", 20)
    why = table(run("explain", "m.bag", "t.csv", "--keep", "id", "--plot", "p.png"))
    assert why["id"].to_list() == np.repeat(range(60), 2).tolist()
    assert totals(why) == pytest.approx(model.predict(frame).ravel())
    assert why["base"][:2].to_numpy() == pytest.approx(model.predict(frame).mean(axis=0), abs=0.3)
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    frame[:1].write_csv("one.csv")
    assert run("explain", "m.bag", "one.csv", "--json").json()[0]["a"] == pytest.approx(why["a"][0])
    bagging.save(bagging.LinearRegressor().fit(frame, y), "single.bag")
    assert run("explain", "single.bag", "t.csv").refused("no summary", "Pass --background")
    assert run("explain", "single.bag", "t.csv", "--background", "t.csv").status == 0
    assert run("explain", "m.bag", "t.csv", "--positive", "1").refused("--positive")


def test_top_gives_the_main_reasons_as_text(run):
    Path("t.csv").write_text("id,plan,fee,y\n" + "7,=gold,1234.56,yes\n8,basic,1234.56,no\n" * 9)
    run("fit", "t.csv", "-t", "y", "--drop", "id", "--members", 3)
    assert run("explain", "t.bag", "t.csv", "--top", 2, "--keep", "id", "-o", "o.csv").status == 0
    header, first, *_ = Path("o.csv").read_text().splitlines()
    assert header == "id,prediction,reason_1,value_1,effect_1,reason_2,value_2,effect_2,probability"
    assert first.startswith("7,yes,plan,'=gold,0.")
    assert first.endswith(",,,,1.0")


def test_users_text_stays_text(run):
    Path("t.csv").write_text("=A1,base,y\n" + "$\\x{$,1,=1+1\nb,2,no\n" * 9)
    Path("one.csv").write_text("=A1,base\n$\\x{$,1\n")
    run("fit", "t.csv", "-t", "y", "--members", 3)
    assert run("explain", "t.bag", "one.csv", "-o", "o.csv", "--plot", "p.svg").status == 0
    assert Path("o.csv").read_text().startswith("prediction,base,'=A1,input_base\n'=1+1,")
    assert "=A1 = $\\x{$" in Path("p.svg").read_text()


def test_bad_files_are_refused_before_anything_is_written(run, penguins):
    run("fit", penguins, "-t", "species", "--members", 3, "-o", "m.bag")
    Path("b.csv").write_text(penguins.read_text().partition("\n")[0] + "\n")
    assert run("explain", "m.bag", "b.csv").refused("b.csv", "no rows")
    assert run("explain", "m.bag", penguins, "--background", "b.csv").refused("b.csv", "no rows")
    assert run("explain", "m.bag", penguins, "--background", "b.csv", "-o", "b.csv").refused("overwrite")
    assert run("explain", "m.bag", penguins, "--plot", "p.csv").refused(".png")
    assert run("explain", "m.bag", "-", "--background", "-").refused("only once")


def test_a_saved_pipeline_reads_gaps_in_text_as_it_was_fitted(run):
    X, y = mixed_frame(200)
    X = X[["size", "colour"]].assign(size=X["size"].fillna(0), colour=X["colour"].where(X["flag"]))
    fill = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    steps = make_column_transformer((fill, ["colour"]), remainder="passthrough")
    bagging.save(model := make_pipeline(steps, bagging.BaggingRegressor(None, 3)).fit(X, y), "m.bag")
    X.to_csv("t.csv", index=False)
    why = table(run("explain", "m.bag", "t.csv", "--background", "t.csv"))
    assert totals(why) == pytest.approx(model.predict(X))
