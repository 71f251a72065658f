"""What the automatic bag costs on long tables, over what LightGBM's default does. Lower is better.

python benchmarks/long_tables.py FOLDER [TABLE ...]

FOLDER holds Parquet tables with the columns `target` and `fold`, of which fold 0 is the test set.
"""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
from accuracy import make
from scipy.stats import gmean
from timing import best_times, print_header, print_row, seconds

import bagging

TABLES = ["GiveMeSomeCredit", "customer_satisfaction_in_airline", "diamonds", "Diabetes130US"]
OUR_EXPLAINED_ROWS = 40
THEIR_EXPLAINED_ROWS = 2000


def file_size(model):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.bag"
        bagging.save(model, path)
        return path.stat().st_size


def time_ratio(ours, theirs):
    times = best_times({"ours": ours, "theirs": theirs})
    return times["ours"] / times["theirs"]


def measure(path):
    table = pd.read_parquet(path)
    y = table.pop("target")
    is_test = table.pop("fold").to_numpy() == 0
    table.columns = [f"x{j}" for j in range(table.shape[1])]  # LightGBM refuses some characters
    kind = "Classifier" if y.dtype == "category" else "Regressor"
    ours, table = make("normal", kind, table)
    theirs, _ = make("LightGBM", kind, table)
    X = table[~is_test]
    y = y[~is_test]
    new = table[is_test]

    ours.fit(X[:3000], y[:3000])  # compiles
    one_thread = seconds(partial(ours.set_params(n_jobs=1).fit, X, y))
    two_threads = seconds(partial(ours.set_params(n_jobs=2).fit, X, y))
    fit = two_threads / min(seconds(partial(theirs.fit, X, y)) for _ in range(3))
    file = file_size(ours) / len(theirs.booster_.model_to_string())
    batch = time_ratio(partial(ours.predict, new), partial(theirs.predict, new))
    few = new[:OUR_EXPLAINED_ROWS]
    many = new[:THEIR_EXPLAINED_ROWS]
    reasons = time_ratio(
        partial(bagging.explain, ours, few, background=X[:100]),
        partial(theirs.predict, many, pred_contrib=True),
    )
    return fit, file, batch, reasons * len(many) / len(few), two_threads / one_thread


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", default=TABLES)
    options = parser.parse_args()
    print_header("Table", "Fit", "File", "Predict a batch", "Reasons for a row", "Two threads over one")
    rows = []
    for name in options.tables:
        rows.append(measure(options.folder / f"{name}.parquet"))
        print_row(name, *(f"{ratio:.2f}" for ratio in rows[-1]))
    print_row("Geometric mean", *(f"{ratio:.2f}" for ratio in gmean(rows)))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
