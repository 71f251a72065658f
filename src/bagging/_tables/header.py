"""Where a table starts among the first rows of a file, and what its columns are called."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from bagging._tables.cells import PADDING, Options, name_key
from bagging._util.messages import remedy
from bagging._util.words import counted, listing, quoted

HEAD_ROWS = 200  # rows that are looked at
INDEX_NAME = re.compile(r"__(index_level_\d+|null_dask_index)__")  # of a frame's unnamed index in Parquet
_NO_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+")  # what pandas and R write for an empty name
_NUMERAL = re.compile(r"[-+\u2212]?[.,]?\d[\d.,:/ -]*([eE][-+]?\d+)?")  # a number, a date or a time

Row = tuple[int, list[str]]  # its line, and its cells


class TableStart(NamedTuple):
    names: list[str]
    line: int  # the data comes after this line
    header: bool
    notes: list[str]
    unnamed: Sequence[str] = ()


def find_start(head: Sequence[Row], options: Options, expected: Sequence[str], unit: str) -> TableStart:
    """Pass over titles and read the header. `expected` are the columns that a model needs, if any."""
    stripped = [(line, [cell.strip(PADDING) for cell in cells]) for line, cells in head]
    rows = [(line, cells) for line, cells in stripped if any(cells)]
    if not rows:
        raise ValueError(
            "The file is empty." if not options.skip else remedy("Nothing is left after `skip`.")
        )
    known = _expected_row(rows, expected) if options.header is not False else None
    top = 0 if options.skip is not None else _count_titles(rows, options) if known is None else known
    short = _short_header(rows, top, options) if options.header is not False else None
    if short is not None:
        top, known = short, short
        rows[top][1].insert(0, "")
        warnings.warn(
            f"The header in {unit} {rows[top][0]} is one name short, as R writes it, so the first column is "
            "read as row names. If another name is missing, add it.",
            stacklevel=2,
        )
    notes = []
    if top:
        title = " ".join(filter(None, rows[0][1]))
        notes.append(f"Skipped {counted(top, unit)} above the table, starting with {quoted(title)}.")
    line, first = rows[top]
    if options.header is False:
        return TableStart([str(j + 1) for j in range(len(first))], line - 1, False, notes)
    if options.header is None and known is None and _looks_like_data(first, rows[top + 1 :], options):
        hint = remedy(" If that was the header, it lacks a name for some column; see `skip`.")
        raise ValueError(
            f"The first row of the table looks like data, not names: {unit} {line} holds {listing(first)}. "
            + remedy("Pass `header=False` if it is data (the columns are then 1, 2, ...), ")
            + remedy("or `header=True` if these are names.")
            + (f" {notes[0]}" + hint if top else "")
        )
    names = _names(first, expected)
    return TableStart(
        names, line, True, notes, [n for n, c in zip(names, first, strict=True) if is_unnamed(c)]
    )


def is_unnamed(name: str) -> bool:
    return bool(_NO_NAME.fullmatch(name) or INDEX_NAME.fullmatch(name))


def default_name(position: int) -> str:
    return f"column {position + 1}"


def escape_name(name: str) -> str:
    """polars takes * and ^...$ for patterns. A trailing space prevents that, and `name_key` ignores it."""
    return f"{name} " if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def _expected_row(rows: Sequence[Row], expected: Sequence[str]) -> int | None:
    keys = set(map(name_key, expected))
    for k, (_, cells) in enumerate(rows[:30] if keys else ()):
        if keys <= set(map(name_key, cells)):
            return k
    return None


def _count_titles(rows: Sequence[Row], options: Options) -> int:
    """Titles are the rows on top that have too few cells, or leave most of the table's columns empty."""
    lengths = Counter(len(cells) for _, cells in rows)
    usual = max(lengths, key=lambda length: (lengths[length], length))
    filled = Counter(j for _, cells in rows if len(cells) == usual for j, cell in enumerate(cells) if cell)
    used = {j for j, count in filled.items() if count > len(rows) / 10} or set(filled)  # not by a side note
    sparse = 0 if options.header is False else len(used) // 2  # a row of data may be nearly empty
    first, last = min(used), max(filled)
    for k, (_, cells) in enumerate(rows):
        if len(cells) > last:
            has_index = not cells[first] and bool(cells[max(used)])  # pandas and R give it no name
            if sum(map(bool, cells)) + has_index > sparse:
                return k
    return 0


def _short_header(rows: Sequence[Row], top: int, options: Options) -> int | None:
    """The row at or just above `top`, if it names all columns but a first one that holds row names."""
    for k in range(max(top - 1, 0), top + 1):
        (line, names), below = rows[k], [cells for _, cells in rows[k + 1 :]]
        if len(below) < 3 or not all(names) or rows[k + 1][0] != line + 1:
            continue
        if any(len(cells) != len(names) + 1 for cells in below) or not any(cells[-1] for cells in below):
            continue
        row_names = {cells[0] for cells in below if not re.fullmatch(r"|-?\d*\.\d+", cells[0])}
        alike, unlike, _ = _compare(below[0], rows[k + 2 :], options)  # a title has the real header below it
        if len(row_names) == len(below) and (k == top or (not unlike and (alike or len(names) > 1))):
            return k
    return None


def _looks_like_data(first: list[str], below: Sequence[Row], options: Options) -> bool:
    """Whether the first row resembles those below it. A word above a column of numbers proves a header."""
    alike, unlike, repeated = _compare(first, below, options)
    return not unlike and (alike > 0 or repeated > len(first) / 2)


def _compare(first: list[str], below: Sequence[Row], options: Options) -> tuple[int, int, int]:
    """Count a row's numbers above numbers, words above numbers, and words that recur in their column."""
    missing = set(options.missing_texts)
    alike = unlike = repeated = 0
    for j, cell in enumerate(first):
        if cell in missing:
            continue
        values = [cells[j] for _, cells in below[:50] if j < len(cells) and cells[j] not in missing]
        numerals = sum(bool(_NUMERAL.fullmatch(value)) for value in values)
        if _NUMERAL.fullmatch(cell):
            alike += numerals >= len(values) / 2
        else:
            unlike += numerals > 0.9 * len(values)
            repeated += values.count(cell) > 1
        if unlike:  # that settles it, however wide the table
            break
    return alike, unlike, repeated


def _names(cells: list[str], expected: Sequence[str]) -> list[str]:
    names = [" ".join(normalize("NFC", c).split()) or default_name(j) for j, c in enumerate(cells)]
    needed, seen = set(map(name_key, expected)), set()
    for j, name in enumerate(names):
        if name in seen:
            if not needed or name_key(name) in needed:
                raise ValueError(
                    f"Columns {names.index(name) + 1} and {j + 1} are both named {name!r}. Rename one, or "
                    + remedy("pass `skip` if the names are in a later row.")
                )
            names[j] = f"{name} ({default_name(j)})"
        seen.add(name)
    return list(map(escape_name, names))
