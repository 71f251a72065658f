"""The cells of a file before they have types, and the options that say how to read them."""

import difflib
import os
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias, get_args

import polars as pl

from bagging._util.messages import remedy
from bagging._util.words import listing

FilePath: TypeAlias = str | os.PathLike[str]
Decimal: TypeAlias = Literal["point", "comma"]
DateOrder: TypeAlias = Literal["day-first", "month-first", "year-first"]

# Spaces of every kind, and the invisible marks that exports and web pages leave around a value.
PADDING = " \t\r\n\x00\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "?", "NaN", "nan", "NaT", "null", "NULL")
# What a spreadsheet shows in place of a value that it could not compute.
CELL_ERRORS = (
    "#BLOCKED!", "#BUSY!", "#CALC!", "#CONNECT!", "#DIV/0!", "#EXTERNAL!", "#FIELD!", "#GETTING_DATA",
    "#NAME?", "#NULL!", "#NUM!", "#PYTHON!", "#REF!", "#SPILL!", "#TIMEOUT!", "#UNKNOWN!", "#VALUE!",
)  # fmt: skip
_BATCH_CELLS = 1 << 18  # of short columns, that go through polars in one call


@dataclass(frozen=True)
class Options:
    """What the user has said about a file. `read_table` explains each field."""

    sep: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    ignore_case: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise ValueError(f'decimal is "point" or "comma", not {self.decimal!r}.')
        if self.dates not in (None, *get_args(DateOrder)):
            raise ValueError(f'dates is "day-first", "month-first" or "year-first", not {self.dates!r}.')

    @property
    def missing_texts(self) -> list[str]:
        texts = (*MISSING, *CELL_ERRORS, *self.missing)
        return ["", *(text.strip() for text in texts if text not in self.not_missing)]


@dataclass(frozen=True)
class Cells:
    """Consecutive rows of a table: text without padding, or a Parquet file's own types."""

    frame: pl.DataFrame
    lines: pl.Series  # where each row is in the file
    unit: str = "line"  # what `lines` counts
    sep: str | None = None
    typed: bool = False  # the file has types, so its text is text even where it looks like numbers
    header: bool = True
    unnamed: Sequence[str] = ()  # the columns to which the header gives no name
    notes: list[str] = field(default_factory=list)  # tell the user what was skipped

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def where(self, keep: pl.Series) -> Self:
        return replace(self, frame=self.frame.filter(keep), lines=self.lines.filter(keep))

    def with_columns(self, changed: Sequence[pl.Series]) -> Self:
        columns = {column.name: column for column in (*self.frame, *changed)}
        return replace(self, frame=pl.DataFrame(list(columns.values())))

    def stripped(self) -> Self:
        return self.with_columns(map_columns(strip, [c for c in self.frame if c.dtype == pl.String]))


def strip(text: pl.Series) -> pl.Series:
    """Without padding, and null where nothing else is left."""
    text = text.str.strip_chars(PADDING)
    return text.set(text == "", None)


def map_columns(function: Callable[[pl.Series], pl.Series], columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Apply a function of single cells to columns of one length and type.

    A call into polars costs as much as a thousand cells do, so short columns are joined end to end for it.
    """
    height = len(columns[0]) if columns else 0
    step, results = _BATCH_CELLS // (height + 1) + 1, []
    for batch in (columns[k : k + step] for k in range(0, len(columns), step)):
        joined = function(pl.concat(batch, rechunk=True))
        results += [joined.slice(j * height, height).alias(column.name) for j, column in enumerate(batch)]
    return results


def match_names(wanted: Sequence[str], names: Sequence[str]) -> list[str | None]:
    """The column meant by each wanted name: the exact match, else the only one that differs in case."""
    exact, loose = set(names), dict[str, list[str]]()
    for name in sorted(exact - set(wanted)):
        loose.setdefault(name_key(name), []).append(name)
    matches = [[name] if name in exact else loose.get(name_key(name), []) for name in wanted]
    for name, found in zip(wanted, matches, strict=True):
        if len(found) > 1:
            raise ValueError(f"{name!r} could be any of the columns {listing(found)}. Give the exact name.")
    return [found[0] if found else None for found in matches]


def find_column(name: str, names: Sequence[str], option: str) -> str:
    """The column that an option names."""
    if (found := match_names([name], names)[0]) is not None:
        return found
    keys = {name_key(other): other for other in names}
    close = difflib.get_close_matches(name_key(name), keys, n=1)
    hint = f" Did you mean {keys[close[0]]!r}?" if close else ""
    if len(names) == 1:
        hint = remedy(" If the columns were not told apart, give the separator with `sep`.")
    cause = remedy(f"`{option}`") + f": there is no column {name!r}."
    raise ValueError(cause + hint + f" The columns are {listing(names, 30)}.")


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
