"""Tables with their text and dates left in: the loss beside other libraries', and what text costs.

python benchmarks/raw_tables.py [FOLDER]

FOLDER holds Parquet tables with the columns `target` and `is_test`, and peers.csv, which has a line for each
table and a column for each peer's held-out squared error or Brier score. Without it, only the cost is
measured, on simulated texts.
"""

import argparse
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from timing import print_header, print_row

import bagging


def cpu_seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def tfidf(texts):
    TfidfVectorizer(ngram_range=(1, 2), min_df=5).fit_transform(texts)
    TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=5).fit_transform(texts)


def compare_losses(folder):
    peers = pd.read_csv(folder / "peers.csv", index_col="table")
    ratios = []
    print_header("Table", *(f"Loss over {peer}" for peer in peers), "CPU seconds")
    for name, theirs in peers.iterrows():
        X = pd.read_parquet(folder / f"{name}.parquet")
        is_test = X.pop("is_test").to_numpy()
        y = X.pop("target").to_numpy()
        classify = y.dtype.kind != "f"
        model = (bagging.AutoBaggingClassifier if classify else bagging.AutoBaggingRegressor)(random_state=0)
        spent = cpu_seconds(model.fit, X[~is_test], y[~is_test])
        if classify:
            errors = model.predict_proba(X[is_test]) - (y[is_test, None] == model.classes_)
        else:
            errors = model.predict(X[is_test]) - y[is_test]
        ratios.append((errors**2).sum() / is_test.sum() / theirs)
        print_row(name, *(f"{ratio:.2f}" for ratio in ratios[-1]), f"{spent:.1f}")
    means = np.exp(np.log(np.clip(ratios, 0.5, 2)).mean(axis=0))
    print_row("Geometric mean, of ratios clipped to 0.5 and 2", *(f"{mean:.2f}" for mean in means), "")


def simulate(n_rows, n_words):
    """Texts whose words follow Zipf's law, and a target to which each word adds its own amount."""
    rng = np.random.default_rng(0)
    words = np.array(
        ["".join(rng.choice(list("abcdefghiklmnoprstu"), size)) for size in rng.integers(2, 10, 30_000)]
    )
    shares = 1 / np.arange(1, len(words) + 1)
    picks = rng.choice(len(words), (n_rows, n_words), p=shares / shares.sum())
    y = rng.normal(size=len(words))[picks].sum(axis=1) / np.sqrt(n_words) + rng.normal(0, 0.5, n_rows)
    return pd.DataFrame({"text": [" ".join(words[row]) for row in picks], "x": rng.random(n_rows)}), y


def measure_cost():
    """The text's cost is that of a fit, less that of the same fit with a column of numbers in its place."""
    model = bagging.RandomForestRegressor(random_state=0)
    model.fit(*simulate(200, 5))  # compiles
    print_header("Rows", "Words in each", "Added CPU seconds", "Over TfidfVectorizer's", "Peak MB")
    for n_rows, n_words in [(3000, 40), (30_000, 40), (3000, 400)]:
        X, y = simulate(n_rows, n_words)
        added = cpu_seconds(model.fit, X, y) - cpu_seconds(model.fit, X.assign(text=X["text"].str.len()), y)
        ratio = added / cpu_seconds(tfidf, X["text"])
        tracemalloc.start()
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(n_rows, n_words, f"{added:.1f}", f"{ratio:.2f}", f"{peak / 1e6:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore")
    if folder:
        compare_losses(folder)
    else:
        measure_cost()
