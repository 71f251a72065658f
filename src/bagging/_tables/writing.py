"""Results as CSV or JSON, a block at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from bagging._util.messages import remedy

_FORMULA = r"(?s)^[=+\-@\t\r]."  # what a spreadsheet would run; a lone + or - it shows as it is
_NUMBER = r"^[-+][\d.,]*\d([eE][-+]?\d+)?%?$"


def output_frame(kept: Iterable[pl.Series], results: Mapping[str, Any]) -> pl.DataFrame:
    """The kept columns, then the results. A kept column with a result's name gets the prefix input_."""
    columns: dict[str, Any] = {}
    for column in kept:
        if column.dtype == pl.Duration:
            raise ValueError(
                remedy("`keep`") + f": {column.name!r} has the type {column.dtype}, which CSV cannot hold."
            )
        name = column.name
        while name in results or name in columns:
            name = f"input_{name}"
        columns[name] = column
    return pl.DataFrame({**columns, **results})


def as_csv(blocks: Iterable[pl.DataFrame]) -> Iterator[str]:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    for k, block in enumerate(blocks):
        if not k:
            names = pl.DataFrame([block.columns], orient="row")
            yield names.select(_escape_formulas(pl.all())).write_csv(include_header=False)
        yield block.with_columns(_escape_formulas(pl.col(pl.String))).write_csv(include_header=False)


def as_json(blocks: Iterable[pl.DataFrame]) -> Iterator[str]:
    """A list with one object for each row. What is not a finite number is null."""
    opening = "[\n"
    for block in blocks:
        floats = pl.col(pl.Float32, pl.Float64)
        rows = block.with_columns(pl.when(floats.is_finite()).then(floats).name.keep()).iter_rows(named=True)
        if text := ",\n".join(json.dumps(row, default=str) for row in rows):
            yield opening + text
            opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _escape_formulas(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text).name.keep()
