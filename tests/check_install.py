"""Installs the package as a user does, outside the checkout, and runs the README's job and a tour there.

    python tests/check_install.py oldest python3.11
    python tests/check_install.py newest python3.15

It needs `uv`, which can choose the lowest versions that pyproject.toml allows. A wheel of the working tree
runs as it is. The last commit, installed from a git URL, runs with bounds checks on a generic processor.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RESOLUTIONS = {"oldest": "lowest-direct", "newest": "highest"}
SETTINGS = {"wheel": {}, "git": {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic"}}


def check(end, python, source, folder):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    venv, pins = folder / "venv", folder / "pins.txt"
    environment = inherited | SETTINGS[source] | {"VIRTUAL_ENV": str(venv)}

    def run(*command):
        print(f"[{end}, {source}]", *command, flush=True)
        subprocess.run(command, cwd=folder, env=environment, check=True)

    shutil.copytree(ROOT / "examples", folder / "examples")
    run("uv", "venv", "-q", "--python", python, venv)
    choice = ["--resolution", RESOLUTIONS[end], "--only-binary", ":all:", "--extra=onnx", "--extra=dask"]
    run("uv", "pip", "compile", "-q", ROOT / "pyproject.toml", *choice, "-o", pins)
    if source == "wheel":
        run("uv", "build", "-q", ROOT, "-o", folder / "dist")
        url = next(folder.glob("dist/*.whl")).as_uri()
    else:
        run("git", "clone", "-q", ROOT, "clone")
        url = f"git+{(folder / 'clone').as_uri()}"

    run("uv", "pip", "install", "-q", "-c", pins, f"bagging @ {url}")  # the README's job needs no extra
    commands, program = readme_job()
    for command in commands:
        run(venv / "bin/bagging", *shlex.split(command, comments=True))
    (folder / "readme.py").write_text(program, "utf-8")
    run(venv / "bin/python", "readme.py")

    run("uv", "pip", "install", "-q", "-c", pins, f"bagging[onnx,dask] @ {url}")
    run(venv / "bin/python", shutil.copy(__file__, folder), "--tour")


def readme_job():
    """The arguments of each `bagging` command in the README's shell blocks, and its Python."""
    text = (ROOT / "README.md").read_text("utf-8")
    shell, program = (
        "\n".join(re.findall(rf"(?ms)^```{kind}\n(.*?)^```", text)) for kind in ("sh", "python")
    )
    commands = re.findall(r"(?m)(?:^|bin/|&& )bagging ([^&\n]+)", shell)
    assert commands
    assert program
    return commands, program


def tour():
    """Use each part of the package once. Runs in the new environment."""
    import bagging

    assert Path(bagging.__file__).is_relative_to(sys.prefix)
    tour_dates_and_text()
    tour_models()


def make_orders(n_rows=400):
    """Sales that depend on a weekday and a word, as a CSV file."""
    import numpy as np

    rng = np.random.default_rng(0)
    days = np.datetime64("2022-01-01") + 2 * np.arange(n_rows)
    words = rng.choice(["late", "broken", "thanks", "refund", "call", "très", "fine"], (n_rows, 5))
    sales = 5 * np.is_busday(days) + 3 * (words == "broken").sum(axis=1) + rng.random(n_rows)
    lines = ["day,note,shop,sales,is_sold"]
    for k in range(n_rows):
        lines.append(f"{days[k]}T09:00+01:00,{' '.join(words[k])},shop {k % 4},{sales[k]:.2f},{k % 3 > 0}")
    Path("orders.csv").write_text("\n".join(lines), "utf-8")
    return "orders.csv"


def tour_dates_and_text():
    """Boosted trees learn from a date and a note, in either kind of frame, and the results can be drawn."""
    import numpy as np

    import bagging

    table = bagging.read_table(make_orders())
    X = table["day", "note", "shop"]
    y = table["sales"]
    booster = bagging.BoostedTreesRegressor(max_iter=60, learning_rate=0.2, loss="poisson")
    model = bagging.BaggingRegressor(booster, 20, random_state=0).fit(X, y)
    print(f"Dates and text: {model.oob_score_:.3f}", flush=True)
    assert model.oob_score_ > 0.8
    assert {"weekday(day)", "words(note)"} <= set(model.derived_columns_)

    bagging.save(model, "orders.bag")
    loaded = bagging.load("orders.bag")
    expected = model.predict(X)
    assert (loaded.predict(X.to_pandas()) == expected).all()
    assert np.allclose(loaded.predict(X.row(0, named=True)), expected[0])
    assert not bagging.drift(loaded, X).changed
    assert len(bagging.explain(loaded, X[:2]).top(2)) == 2

    forest = bagging.RandomForestRegressor(20, random_state=0).fit(X, y)
    bagging.report(forest, X, y, time="day").save("orders.html")
    assert "<img" in Path("orders.html").read_text("utf-8")
    survival = bagging.SurvivalForest(20, random_state=0).fit(X, table["is_sold", "sales"])
    assert survival.oob_score_ > 0.6


def tour_models():
    """Each kind of model learns, survives a file, and agrees with its export."""
    import numpy as np
    from distributed import Client

    import bagging
    import bagging.dask

    bagging.read_table("examples/penguins.csv").write_parquet("penguins.parquet")
    table = bagging.read_table("penguins.parquet").drop_nulls("body_mass_g")
    for kind, target, least in ("Classifier", "species", 0.9), ("Regressor", "body_mass_g", 0.7):
        X, y = table.drop(target), table[target]
        bag = getattr(bagging, f"Bagging{kind}")
        models = {
            "forest": getattr(bagging, f"RandomForest{kind}")(30),
            "extra trees": getattr(bagging, f"ExtraTrees{kind}")(30, bootstrap=True),
            "networks": bag(getattr(bagging, f"Network{kind}")(), 20),
            "boosted": bag(getattr(bagging, f"BoostedTrees{kind}")(max_iter=40), 10),
            "neighbours": bag(getattr(bagging, f"Neighbors{kind}")(), 30),
            "linear": bag(getattr(bagging, f"Linear{kind}")(knots=3), 30),
            "auto": getattr(bagging, f"AutoBagging{kind}")(effort="fast"),
        }
        for name, model in models.items():
            model.set_params(random_state=0).fit(X, y)
            print(f"{kind}, {name}: {model.oob_score_:.3f}", flush=True)
            assert model.oob_score_ > least
            method = "predict_proba" if kind == "Classifier" else "predict"
            expected = getattr(model, method)(X)
            bagging.save(model, "model.bag")
            assert (getattr(bagging.load("model.bag"), method)(X) == expected).all()
            why = bagging.explain(model, X[:2], background=None if name == "forest" else X[:10])
            assert np.allclose(why.base_values + why.values.sum(axis=1), expected[:2], atol=1e-4)
            if kind == "Regressor":
                assert (np.diff(model.predict_quantiles(X, [0.1, 0.5, 0.9])) >= 0).all()
            if name != "neighbours":
                assert np.allclose(run_export(bagging.to_onnx(model), X[:5]), expected[:5], 1e-4, 1e-4)

    forest = bagging.RandomForestRegressor(10, random_state=0)
    local = forest.fit(X, y).predict(X)
    with Client(processes=False, n_workers=2, host="tcp://127.0.0.1", dashboard_address=None) as client:
        assert (bagging.dask.fit(forest, X, y, client=client).predict(X) == local).all()


def run_export(exported, X):
    """By ONNX's own evaluator, since ONNX Runtime comes late to a new Python."""
    from onnx.reference import ReferenceEvaluator

    columns = next(json.loads(entry.value) for entry in exported.metadata_props if entry.key == "columns")
    numbers = X.with_columns(
        X[column["name"]].replace_strict(column["levels"], column["codes"], default=None)
        for column in columns
        if column["kind"] == "category"
    )
    return ReferenceEvaluator(exported).run(None, {"X": numbers.to_numpy().astype(float)})[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("end", choices=RESOLUTIONS, help="which versions of the dependencies")
    parser.add_argument("python", help="an interpreter's name or absolute path")
    parser.add_argument("--only", choices=SETTINGS, help="one way to install, rather than both")
    options = parser.parse_args()
    for source in [options.only] if options.only else SETTINGS:
        folder = Path(tempfile.mkdtemp(prefix=f"bagging-{options.end}-{source}-"))
        check(options.end, options.python, source, folder)
        shutil.rmtree(folder)  # only after a success, so that a failure can be looked into
    print("Everything ran.")


if __name__ == "__main__":
    tour() if sys.argv[1:] == ["--tour"] else main()
