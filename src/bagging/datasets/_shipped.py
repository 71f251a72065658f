"""The tables in `data/`, whose README has their credit and licence."""

import gzip
from importlib.resources import files

import polars as pl

from bagging._util.types import Array

NAMES = ("breast_cancer", "dna", "glass", "ionosphere", "letters", "satellite", "shuttle", "soybean")


def load(name: str) -> tuple[pl.DataFrame, Array]:
    """One of the paper's classification tables, from the UCI Machine Learning Repository (CC BY 4.0).

    Parameters
    ----------
    name : str
        One of `NAMES`.

    Returns
    -------
    X : polars.DataFrame
        The inputs, in their original row order. Categories are text, and a missing value is null.
    y : ndarray of str
        The classes.

    Examples
    --------
    >>> X, y = load("glass")
    >>> X.shape
    (214, 9)
    """
    if name not in NAMES:
        raise ValueError(f"There is no table {name!r}. The package has {', '.join(NAMES)}.")
    text = gzip.decompress((files("bagging.datasets") / "data" / f"{name}.csv.gz").read_bytes())
    frame = pl.read_csv(text, infer_schema_length=None)
    return frame.drop("class"), frame["class"].to_numpy().astype(str)
