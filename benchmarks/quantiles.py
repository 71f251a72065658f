"""The pinball loss of `predict_quantiles`, over that of quantile-forest. Lower is better.

Run as `python benchmarks/quantiles.py FOLDER`. It takes the folder's Parquet files whose column `target`
holds numbers. Both sides have 100 trees and their defaults; the peer gets categories as codes, and the
median for a gap.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from quantile_forest import RandomForestQuantileRegressor
from sklearn.model_selection import KFold
from timing import print_header, print_row

from bagging import BaggingRegressor

LEVELS = [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95]
MAX_ROWS, FOLDS = 5000, 3


def tables(folder):
    for path in sorted(Path(folder).glob("*.parquet")):
        frame = pd.read_parquet(path).sample(frac=1, random_state=1)[:MAX_ROWS]
        if pd.api.types.is_numeric_dtype(y := frame.pop("target")):
            yield path.stem, frame, y.to_numpy(float)


def as_numbers(frame):
    codes = {name: pd.factorize(frame[name], sort=True)[0] for name in frame.select_dtypes(exclude="number")}
    numbers = frame.assign(**codes).astype(float)
    return numbers.fillna(numbers.median()).to_numpy()


def pinball(y, quantiles):
    errors = y[:, None] - quantiles
    return np.mean(errors * (np.array(LEVELS) - (errors < 0)))


def table(folder):
    print_header(
        "Table", "Rows", "Loss over quantile-forest's", "From 0.05 to 0.95, %", "The same for the peer, %"
    )
    ratios = []
    for name, frame, y in tables(folder):
        X, (ours, theirs) = as_numbers(frame), np.empty((2, len(y), len(LEVELS)))
        for old, new in KFold(FOLDS).split(y):
            bag = BaggingRegressor(random_state=0).fit(frame.iloc[old], y[old])
            ours[new] = bag.predict_quantiles(frame.iloc[new], LEVELS)
            forest = RandomForestQuantileRegressor(n_jobs=-1, random_state=0).fit(X[old], y[old])
            theirs[new] = forest.predict(X[new], quantiles=LEVELS)
        ratios.append(pinball(y, ours) / pinball(y, theirs))
        covered = (f"{100 * np.mean((own[:, 0] <= y) & (y <= own[:, -1])):.1f}" for own in (ours, theirs))
        print_row(name, f"{len(y):,}", f"{ratios[-1]:.3f}", *covered)
    print_row("Geometric mean", "", f"{np.exp(np.mean(np.log(ratios))):.3f}", "", "")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare levels
        table(*sys.argv[1:])
