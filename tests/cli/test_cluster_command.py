import datetime as dt

import numpy as np
import polars as pl
import pytest
from samples import blobs, hills

import bagging
from bagging._cli import cluster
from bagging._tables import folders


@pytest.fixture
def on_cluster(run, client):
    return lambda *arguments: run("fit", *arguments, "--seed", 0, "--scheduler", client.scheduler.address)


def write_folder(table, folder, size=100):
    folder.mkdir()
    for k, part in enumerate(table.iter_slices(size)):
        part.write_parquet(folder / f"part.{k}.parquet", row_group_size=40)
    table.write_parquet(folder.with_suffix(".parquet"))


def mixed_table():
    X, y = blobs(1200)
    rows = np.arange(1200)
    return pl.DataFrame(
        {
            "size": np.where(rows % 50, X[:, 0], np.nan),
            "kind": [" high " if x > 1 else "NA" if x < -2 else "low" for x in X[:, 1]],
            "day": [dt.date(2024, 1, 1) + dt.timedelta(int(10 * x)) for x in X[:, 2]],
            "flag": X[:, 3] > 0,
            "order_id": rows,
            "Label": [None if row % 100 == 7 else 9 if row % 150 == 1 else y[row] for row in rows],
        }
    ).sort("Label")


def test_a_file_gives_what_a_local_fit_gives(run, on_cluster, penguins):
    arguments = penguins, "-t", "species", "--members", 12, "--group", "year", "--json"
    assert on_cluster(*arguments).json() == run("fit", *arguments, "--seed", 0).json()


@pytest.mark.parametrize("learner", ["tree", "linear"])
def test_a_sorted_folder_gives_what_its_rows_in_one_file_give(
    run, on_cluster, tmp_path, monkeypatch, learner
):
    monkeypatch.setattr(cluster, "_SAMPLE_CELLS", 0)
    monkeypatch.setattr(cluster, "_MIN_ROWS", 100)
    monkeypatch.setattr(folders, "PIECE_CELLS", 500)
    write_folder(mixed_table(), tmp_path / "sales")
    (tmp_path / "sales" / "_SUCCESS").touch()
    arguments = "-t", "label", "--members", 6, "--max-samples", 0.3, "--learner", learner, "--json"
    remote = on_cluster("sales", *arguments).json()
    predictions = run("predict", "sales.bag", "sales.parquet").out
    local = run("fit", "sales.parquet", *arguments, "--seed", 0).json()
    assert (remote["rows"], remote["rarest_class"], list(remote["left_out"])) == (1188, 9, ["order_id"])
    # In partitions, each linear member finds its scales and its penalty in its own draw.
    near = 0.002 if learner == "tree" else 0.02
    for name, value in local.items():
        assert remote[name] == (pytest.approx(value, abs=near) if isinstance(value, float) else value), name
    pairs = zip(predictions.split(), run("predict", "sales.bag", "sales.parquet").out.split(), strict=True)
    assert np.mean([a == b for a, b in pairs]) >= (1 if learner == "tree" else 0.9)


def test_subfolders_give_columns_and_row_numbers_do_not(run, on_cluster, tmp_path):
    X, y = hills(600)
    table = pl.DataFrame(X).with_columns(y=y, year=pl.Series(np.arange(600) % 2 + 2023)).to_pandas()
    table.set_axis(np.arange(600) ** 2).to_parquet(tmp_path / "hills", partition_cols=["year"])
    (tmp_path / "hills" / "README.md").write_text("Hills.")
    done = on_cluster("hills", "-t", "y", "--members", 20)
    assert "Read 600 rows with 7 input columns" in done.out
    assert "2023 to 2024" in done.out
    assert "Skipped 1 file in other formats: 'README.md'" in done.err
    assert run("show", "hills.bag", "--json").json()["oob_score"] > 0.8
    assert bagging.load("hills.bag").predict_interval(table).shape == (600, 2)


def test_faults_in_a_folder_name_the_file(on_cluster, tmp_path):
    table, odd = (
        pl.DataFrame({"x": np.sin(np.arange(200)), "y": np.arange(200) % 2}),
        tmp_path / "t" / "part.1.parquet",
    )
    write_folder(table, tmp_path / "t")
    assert on_cluster("t", "-t", "z").refused("'z'")
    assert on_cluster("t", "-t", "y", "--sampler", "balanced").refused(
        "does not work on a table in partitions"
    )
    table.with_columns(x=pl.lit(np.inf)).write_parquet(odd)
    assert on_cluster("t", "-t", "y").refused("part.1.parquet", "infinite value")
    table.rename({"x": "X2"}).write_parquet(odd)
    assert on_cluster("t", "-t", "y").refused("part.1.parquet", "columns differ", "'X2'")
    table.with_columns(x=pl.lit("text")).write_parquet(odd)
    assert on_cluster("t", "-t", "y").refused("part.1.parquet", "Field x")
    odd.write_bytes(odd.read_bytes()[:50])
    assert on_cluster("t", "-t", "y").refused("part.1.parquet cannot be read")
    assert not (tmp_path / "t.bag").exists()


def test_what_cannot_start_gets_one_message(run, tmp_path, penguins, dead_address):
    away = "--scheduler", dead_address
    assert run("fit", penguins, "-t", "species", *away).refused(
        f"No Dask scheduler answers at {dead_address}"
    )
    assert run("fit", penguins, "-t", "species", "--max-samples", "half").refused("--max-samples takes")
    assert run("fit", tmp_path, "-t", "y").refused("is a folder", "--scheduler")
    assert run("fit", tmp_path, "-t", "y", *away).refused("holds no Parquet file")
    assert run("fit", tmp_path, "-t", "y", "--group", "g", *away).refused("--group", "one file")
