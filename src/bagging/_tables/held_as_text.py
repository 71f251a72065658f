"""Numbers and dates that a frame holds as text. They are read by the rules for a file's cells."""

import warnings
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import polars as pl

from bagging._tables.cells import Cells, Options
from bagging._tables.dates import zone_of
from bagging._tables.guessing import judge_column, with_range
from bagging._tables.labels import equal_as_numbers
from bagging._tables.parsing import CellParser, Column
from bagging._util.messages import cause_of

_CODE = r"^0\d+$|^\+?\d{16,}$"  # as a number, it would lose its leading zeros or its last digits
_MOST_LABELS = (10, 100)  # in between, half the rows
_CONVERT = "Convert it first, as with pandas.to_numeric or to_datetime"
_OR_LABELS = ", or give it the type category if it holds labels."


def text_column(name: str, codes: Any, distinct: Sequence[Any], decimal: str | None = None) -> pl.Series:
    """Spell out a column whose row i holds `distinct[codes[i]]`, or nothing where the code is -1."""
    texts = [_spelled(value, decimal) for value in distinct]
    return pl.Series(name, [*texts, None], pl.String).gather(codes)


def _spelled(value: Any, decimal: str | None) -> str:
    """Write a number among texts with their decimal mark, and never so that it looks like thousands."""
    text = str(value).encode(errors="replace").decode()
    if not isinstance(value, float):
        return text
    if len(text.partition(".")[2]) == 3:
        text += "0"
    return text.replace(".", ",") if decimal == "comma" else text


def infer_text(text: pl.Series) -> tuple[pl.Series, dict[str, Any]] | None:
    """Read text as numbers or dates, and tell by which rules. Return None if it holds labels."""
    parser = CellParser(Options())
    cells = _cells(parser, text)
    column, doubt = _judge(cells)
    if doubt:
        warnings.warn(f"{cause_of(doubt)} {_CONVERT}{_OR_LABELS}", stacklevel=2)
    if column is None:
        return None
    values = _read(parser, cells, column, _CONVERT + _OR_LABELS)
    column = with_range(column, values)
    rules: dict[str, Any] = {"unit": column.unit, "decimal": parser.decimal, "dates": parser.dates}
    rules |= {"first_year": column.first_year, "largest": column.largest if column.unit == "%" else None}
    return values, {name: rule for name, rule in rules.items() if rule}


def read_text(
    text: pl.Series, kind: Any, decimal: Any = None, dates: Any = None, **rules: Any
) -> tuple[pl.Series, str]:
    """Read text as numbers or dates, by the rules that `infer_text` gave, if any. Also name their zone."""
    parser = CellParser(Options(decimal=decimal, dates=dates))
    cells = _cells(parser, text)
    values = _read(parser, cells, Column(text.name, kind, **rules), f"It held {kind}s at fit. {_CONVERT}.")
    return values, zone_of(cells.frame.to_series()) if kind == "date" else ""


def spelled_columns(cells: Cells, names: Sequence[str]) -> list[Column]:
    """Find a typed file's text that spells numbers or dates, with too many values to be labels."""
    texts = [cells.frame[name] for name in names if cells.typed and cells.frame[name].dtype == pl.String]
    varied = [text for text in texts if text.n_unique() > np.clip(text.count() / 2, *_MOST_LABELS)]
    found = (_judge(_cells(CellParser(Options()), text))[0] for text in varied)
    return [column for column in found if column]


def keep_labels(
    frame: pl.DataFrame, names: Sequence[str], declared: Sequence[str] = (), texts: Container[str] = ()
) -> pl.DataFrame:
    """Give the type category to the `declared` columns, and to those that a model would take for values.

    That type gives no words, so `texts` keep theirs if they only hold numbers among other cells.
    """
    parser = CellParser(Options())

    def is_doubtful(text: pl.Series) -> bool:
        column, doubt = _judge(_cells(parser, text)) if text.str.contains(r"\d").any() else (None, "")
        return bool(column or (doubt and text.name not in texts))

    given = [frame[name] for name in names if frame[name].dtype == pl.String]
    labels = [text for text in given if text.name in declared or is_doubtful(text)]
    return frame.with_columns(text.cast(pl.Categorical) for text in labels)


def _cells(parser: CellParser, text: pl.Series) -> Cells:
    return parser.without_missing(
        Cells(text.to_frame(), pl.int_range(len(text), eager=True), "row").stripped()
    )


def _judge(cells: Cells) -> tuple[Column | None, str]:
    """Whoever kept 007, or both 3.1 and 3.10, as text meant them as codes."""
    text = cells.frame.to_series()
    column, doubt = judge_column(text)
    if not text.count() or column.kind not in ("number", "date"):
        return None, doubt
    numbers = text.cast(pl.Float64, strict=False)
    has_twins = numbers.n_unique() <= 30 and equal_as_numbers(text, numbers)
    if column.kind == "number" and (text.str.contains(_CODE).any() or has_twins):
        return None, ""
    return column, ""


def _read(parser: CellParser, cells: Cells, column: Column, advice: str) -> pl.Series:
    """The reader's own advice names its options, which a model does not have."""
    try:
        return parser.read(cells, [column]).to_series()
    except ValueError as error:
        raise ValueError(f"{cause_of(error)} {advice}") from None
