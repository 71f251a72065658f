"""A script that writes the files of the current format, and what they must predict.

Once a format is released its folder is never written again, because it stands for the files that users hold.
"""

import json
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bagging
from bagging import (
    AutoBaggingClassifier,
    AutoBaggingRegressor,
    BaggingClassifier,
    BaggingRegressor,
    BoostedTreesClassifier,
    BoostedTreesRegressor,
    ExtraTreesRegressor,
    ForwardSelection,
    LinearClassifier,
    LinearRegressor,
    NeighborsClassifier,
    NeighborsRegressor,
    NetworkClassifier,
    NetworkRegressor,
    RandomForestClassifier,
    TreeClassifier,
    TreeRegressor,
)
from bagging._state.migrations import FORMAT
from bagging.sampling import Balanced, Blocks

HERE = Path(__file__).parent
METHODS = ["predict_proba", "predict_interval", "predict_quantiles", "predict_set", "predict_std"]
NUMBERS, MIXED = ["a", "b", "c"], ["a", "gappy", "town"]
SIZES = ["small", "medium", "large", "huge"]
WITH_ROWS = ["classes.bag", "votes.bag", "numbers.bag", "forest.bag", "copies.bag", "auto_classes.bag"]

# Each with its columns, its target, and the columns that are further arguments of fit.
MODELS = {
    "classes.bag": (
        BaggingClassifier(TreeClassifier(min_samples_leaf=3), 5, sampler=Balanced(correct_prior=True)),
        [*NUMBERS, "gappy", "town", "flag"], "grade", {},
    ),
    "votes.bag": (
        BaggingClassifier(TreeClassifier(prune="cv"), 5, voting="oob_accuracy", max_features=3),
        [*NUMBERS, "town"], "grade", {"groups": "group", "sample_weight": "weight"},
    ),
    "numbers.bag": (BaggingRegressor(TreeRegressor(max_depth=4), 5), MIXED, "score", {}),
    "targets.bag": (
        BaggingRegressor(TreeRegressor(max_depth=3), 5, sampler=Blocks(3)), NUMBERS, ["score", "weight"], {},
    ),
    "withheld.bag": (
        BaggingRegressor(TreeRegressor(max_depth=3), 5), MIXED, "score",
        {"groups": "group", "sample_weight": "weight"},
    ),
    "linear.bag": (BaggingRegressor(ForwardSelection(2), 5), NUMBERS, "score", {}),
    "tree.bag": (TreeClassifier(max_depth=4), MIXED, "grade", {}),
    "selection.bag": (ForwardSelection(2), NUMBERS, "score", {}),
    "classes.pickle": (BaggingClassifier(n_estimators=5), MIXED, "grade", {}),
    "boosted.bag": (BoostedTreesRegressor(max_iter=4), MIXED, ["score", "c"], {}),
    "boosters.bag": (
        BaggingClassifier(BoostedTreesClassifier(max_iter=3), 5, max_features=2), MIXED, "grade", {},
    ),
    "network.bag": (NetworkClassifier((4,), knots=2), MIXED, "grade", {}),
    "networks.bag": (BaggingRegressor(NetworkRegressor((4, 3)), 5, max_features=2), MIXED, "score", {}),
    "neighbors.bag": (NeighborsRegressor(weights="distance"), MIXED, "score", {"sample_weight": "weight"}),
    "neighborhoods.bag": (BaggingClassifier(NeighborsClassifier(), 5, max_features=2), MIXED, "grade", {}),
    "ridge.bag": (LinearRegressor(knots=2), MIXED, ["score", "c"], {}),
    "logistic.bag": (BaggingClassifier(LinearClassifier(), 5, max_features=2), MIXED, "grade", {}),
    "forest.bag": (
        RandomForestClassifier(5, max_depth=3, max_categories=3, class_weight="balanced"), MIXED, "grade", {},
    ),
    "survival.bag": (bagging.SurvivalForest(5, max_depth=2), MIXED, ["corner", "group"], {}),
    "extra_trees.bag": (ExtraTreesRegressor(5, max_depth=3), MIXED, "score", {}),
    "raw.bag": (BaggingRegressor(LinearRegressor(), 5), ["a", "day", "note"], "sales", {}),
    "levels.bag": (BaggingRegressor(TreeRegressor(max_depth=3), 5), ["a", "shop", "size"], "takings", {}),
    "copies.bag": (BaggingRegressor(TreeRegressor(max_depth=3), 5), ["twin_a", "twin_b"], "twin_score", {}),
    "threshold.bag": (RandomForestClassifier(5, max_depth=3), NUMBERS, "corner", {}),
    "auto_pairs.bag": (AutoBaggingRegressor(effort="fast"), [*NUMBERS, "row", "seat"], "price", {}),
    "auto_medians.bag": (
        AutoBaggingRegressor({"boosted": BoostedTreesRegressor(loss="absolute_error", max_iter=3)},
                             effort="fast", loss="absolute_error"),
        MIXED, "score", {},
    ),
    "auto_counts.bag": (
        AutoBaggingRegressor({"boosted": BoostedTreesRegressor(loss="poisson", max_iter=3)},
                             effort="fast", loss="poisson"),
        MIXED, "group", {"sample_weight": "weight"},
    ),
    # Of its own candidates, this one keeps bags with searched columns.
    "auto_classes.bag": (AutoBaggingClassifier(), ["a", "b"], "corner", {}),
    "auto_numbers.bag": (
        AutoBaggingRegressor({"line": LinearRegressor(), "near": NeighborsRegressor()}, effort="fast"),
        MIXED, "score", {"groups": "group", "sample_weight": "weight"},
    ),
    "auto_logs.bag": (
        AutoBaggingRegressor({"line": LinearRegressor()}, effort="fast", loss="squared_log_error"),
        MIXED, "group", {},
    ),
    "pipeline.bag": (
        make_pipeline(StandardScaler(), RandomForestClassifier(3, max_depth=3, random_state=0)),
        NUMBERS, "grade", {},
    ),
}  # fmt: skip


def make_table(n_rows=120):
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.integers(-200, 200, (4, n_rows)) / 64  # exact in text
    town = np.where(rng.random(n_rows) < 0.1, np.arange(n_rows), rng.integers(0, 6, n_rows))
    score = a + b / 2 + town % 3 + noise / 4
    words = rng.choice(["late", "Broken", "thanks!", "好", "refund", "call"], (n_rows, 3))
    week, year = np.divmod(np.arange(n_rows), 3)
    day = np.datetime64("2021-01-01") + 365 * year + 9 * week
    sales = 8 * (week % 5 == 0) + 4 * (words == "Broken").sum(axis=1) + noise / 4
    shop = np.arange(n_rows) % 30
    size = rng.integers(0, len(SIZES), n_rows)
    takings = rng.integers(0, 20, 30)[shop] + size + noise / 8
    row, seat = rng.integers(0, 4, (2, n_rows))
    price = 10 * ((row + seat) % 2) + noise / 8
    twins = np.arange(n_rows) // 2
    return pl.DataFrame(
        {
            "a": a, "b": b, "c": c, "gappy": pl.Series(np.where(c > 2, np.nan, b), nan_to_null=True),
            "town": [f"town {k}" for k in town], "flag": b > 0, "score": score,
            "grade": np.array(["low", "mid", "high"])[np.digitize(score, [0, 3])],
            "group": np.arange(n_rows) // 2, "weight": rng.integers(1, 4, n_rows),
            "corner": (a * b > 0) | (a > 1),
            "note": list(map(" ".join, words)), "day": day.astype(str), "sales": sales,
            "shop": [f"shop {k}" for k in shop], "takings": takings,
            "size": pl.Series(np.array(SIZES)[size], dtype=pl.Enum(SIZES)),
            "row": [f"row {k}" for k in row], "price": price,
            "seat": pl.Series(np.array(SIZES)[seat], dtype=pl.Enum(SIZES)),
            "twin_a": a[twins], "twin_b": b[twins], "twin_score": score[twins],
        }
    )  # fmt: skip


def results(model, X):
    is_judged = hasattr(model, "oob_score_")
    methods = METHODS if is_judged else METHODS[:1]
    found = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    if is_judged:
        found["oob_score_"] = model.oob_score_
    if not hasattr(model, "classes_") or getattr(model, "threshold_", None):
        found["predict"] = model.predict(X)
    if hasattr(model, "predict_survival"):
        found["curves"] = model.predict_survival(X, [10, 40])
    if hasattr(model, "estimators_"):  # draws are made again from the seed, so they too must never change
        found["last_draw"] = model.estimators_samples_[-1][:20]
    return {name: np.asarray(value).tolist() for name, value in found.items()}


def keep(model, path, table):
    """Write the model, and return what it must predict."""
    if path.suffix == ".bag":
        bagging.save(model, path, with_rows=path.name in WITH_ROWS)
    else:
        path.write_bytes(pickle.dumps(model))
    return results(model, table[list(model.feature_names_in_)][:8])


def command(folder, *arguments):
    line = [sys.executable, "-c", "from bagging._cli import main; main()", *arguments]
    return subprocess.run(line, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def main():
    folder, table, expected = HERE / "saved" / f"format-{FORMAT}", make_table(), {}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    table.write_csv(folder / "table.csv")
    for name, (model, columns, target, arguments) in MODELS.items():
        model.set_params(**({"random_state": 0} if "random_state" in model.get_params() else {}))
        model.fit(table[columns], table[target], **{key: table[column] for key, column in arguments.items()})
        if name == "threshold.bag":
            model.set_threshold(0.9)
        expected[name] = {
            "target": target,
            "arguments": arguments,
            "results": keep(model, folder / name, table),
        }
    del expected["withheld.bag"]["results"]["last_draw"]

    # Only a distilled tree is saved with the copy of an input that a derived column has replaced.
    blend, columns, _, _ = MODELS["auto_pairs.bag"]
    tree = bagging.distill(blend, table[columns], max_leaves=4, random_state=0)
    expected["distilled.bag"] = {"results": keep(tree, folder / "distilled.bag", table)}

    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in expected.items())
    (folder / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    options = ["--target", "grade", "--members", "3", "--seed", "0"]
    for column in table.drop(*NUMBERS, "gappy", "town", "flag", "grade", "group", "weight").columns:
        options += ["--drop", column]
    command(folder, "fit", "table.csv", *options, "-o", "command.bag")
    command(folder, "predict", "command.bag", "table.csv", "--proba", "-o", "command.csv")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        main()
