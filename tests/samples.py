"""Simulated tables for the tests, written apart from the package's own generators."""

import numpy as np


def rng(seed=0):
    return np.random.default_rng(seed)


def blobs(n, seed=0, classes=3, columns=6):
    """Overlapping Gaussian classes, labelled 0, 1, ..."""
    centres = rng(99).normal(size=(classes, columns))
    y = rng(seed).integers(0, classes, n)
    return centres[y] + rng(seed + 1000).normal(size=(n, columns)), y


def hills(n, seed=0, columns=6):
    """A smooth function of the first three columns, plus noise of standard deviation 0.5."""
    X = rng(seed).random((n, columns))
    return X, 4 * np.sin(5 * X[:, 0]) + 6 * X[:, 1] * X[:, 2] + 0.5 * rng(seed + 1000).normal(size=n)


def mixed_frame(n, seed=0):
    """A pandas frame with every kind of column, missing values and rare levels, and a target."""
    import pandas as pd

    draw = rng(seed)
    town, size, flag = draw.integers(0, 70, n), draw.normal(size=n), draw.random(n) < 0.5
    day, colour = draw.integers(0, 1000, n), draw.integers(0, 3, n)
    frame = pd.DataFrame(
        {
            "size": np.where(draw.random(n) < 0.1, np.nan, size),
            "town": [None if k == 0 else f"town {k}" for k in town],
            "colour": np.array(["red", "grün", "=blue"])[colour],
            "flag": flag,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"),
        }
    )
    return frame, size + np.sin(town) + (colour == 1) + flag * day / 500
