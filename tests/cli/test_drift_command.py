"""`bagging drift`."""

import sys
from pathlib import Path

import polars as pl


def test_the_status_tells_whether_a_column_changed(run, penguins, monkeypatch):
    monkeypatch.setattr(sys.modules["bagging._cli.drift"], "_ROWS", 200)
    run("fit", penguins, "-t", "species", "--members", 3, "-o", "m.bag")
    same = run("drift", "m.bag", penguins)
    assert same.status == 0
    assert "344 rows" in same.out
    assert "No column changed" in same.out
    table = pl.read_csv(penguins, null_values="NA").drop("species")
    table.with_columns(pl.col("body_mass_g") / 1000).write_csv("kg.csv")
    moved = run("drift", "m.bag", "kg.csv", "--json", "--plot", "p.png")
    assert moved.status == 1
    assert '"changed": [\n    "body_mass_g"\n  ]' in moved.out
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    Path("none.csv").write_text(penguins.read_text().partition("\n")[0] + "\n")
    assert run("drift", "m.bag", "none.csv").refused("no rows")
