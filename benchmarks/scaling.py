"""The automatic bag on long tables: its time at ten times the rows, and its loss over LightGBM's."""

from functools import partial

import lightgbm
from sklearn.metrics import brier_score_loss, mean_squared_error
from timing import print_header, print_row, seconds
from workloads import friedman, mixed, waveform

import bagging

ROWS, OPTIONS = 200_000, {"random_state": 0, "n_jobs": 2}
TABLES = {
    "waveform": lambda: waveform(ROWS, None),
    "Friedman 1": lambda: friedman(ROWS, None),
    "mixed, heavy tails": lambda: mixed(ROWS, None),
}


def loss(model, work):
    if work.kind == "Regressor":
        return mean_squared_error(work.new_y, model.predict(work.new_X))
    return brier_score_loss(work.new_y, model.predict_proba(work.new_X))


def table():
    print_header("Table", f"Fit to {ROWS:,} rows", "Over that to a tenth of them", "Loss over LightGBM's")
    for name, load in TABLES.items():
        work = load()
        ours = getattr(bagging, "AutoBagging" + work.kind)(**OPTIONS).fit(work.X[:2000], work.y[:2000])
        short, long = (seconds(partial(ours.fit, work.X[:n], work.y[:n])) for n in (ROWS // 10, ROWS))
        theirs = getattr(lightgbm, "LGBM" + work.kind)(verbose=-1, **OPTIONS).fit(work.X, work.y)
        print_row(
            name, f"{long:.0f} s", f"{long / short:.1f}x", f"{loss(ours, work) / loss(theirs, work):.2f}"
        )
