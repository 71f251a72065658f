"""Where a table starts among the first rows of a file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from bagging._tables.cells import PADDING, Options, name_key
from bagging._util.words import counted, listing, quoted

HEAD_ROWS = 200  # rows that are looked at
_NUMERAL = re.compile(r"[-+\u2212]?[.,]?\d[\d.,:/ -]*([eE][-+]?\d+)?")  # a number, a date or a time

Row = tuple[int, list[str]]  # its line, and its cells


class TableStart(NamedTuple):
    names: list[str]
    line: int  # the data comes after this line
    header: bool
    notes: list[str]


def find_start(head: Sequence[Row], options: Options, expected: Sequence[str], unit: str) -> TableStart:
    """Pass over titles and read the header. `expected` are the columns that a model needs, if any."""
    stripped = [(line, [cell.strip(PADDING) for cell in cells]) for line, cells in head]
    rows = [(line, cells) for line, cells in stripped if any(cells)]
    if not rows:
        raise ValueError("The file is empty." if not options.skip else "Nothing is left after `skip`.")
    known = _expected_row(rows, expected) if options.header is not False else None
    top = 0 if options.skip is not None else _count_titles(rows, options) if known is None else known
    notes = []
    if top:
        title = " ".join(filter(None, rows[0][1]))
        notes.append(f"Skipped {counted(top, unit)} above the table, starting with {quoted(title)}.")
    line, first = rows[top]
    if options.header is False:
        return TableStart([str(j + 1) for j in range(len(first))], line - 1, False, notes)
    if options.header is None and known is None and _looks_like_data(first, rows[top + 1 :], options):
        hint = top and f" {notes[0]} If that was the header, it lacks a name for some column; see `skip`."
        raise ValueError(
            f"The first row of the table looks like data, not names: {unit} {line} holds {listing(first)}. "
            "Pass `header=False` if it is data (the columns are then 1, 2, ...), or `header=True` if these "
            f"are names.{hint or ''}"
        )
    return TableStart(_names(first, expected), line, True, notes)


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
    used = {j for _, cells in rows if len(cells) == usual for j, cell in enumerate(cells) if cell}
    sparse = 0 if options.header is False else len(used) // 2  # a row of data may be nearly empty
    for k, (_, cells) in enumerate(rows):
        if len(cells) > max(used):
            has_index = not cells[min(used)] and bool(cells[max(used)])  # pandas and R give it no name
            if sum(map(bool, cells)) + has_index > sparse:
                return k
    return 0


def _looks_like_data(first: list[str], below: Sequence[Row], options: Options) -> bool:
    """Whether the first row resembles those below it. A word above a column of numbers proves a header."""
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
    return not unlike and (alike > 0 or repeated > len(first) / 2)


def _names(cells: list[str], expected: Sequence[str]) -> list[str]:
    names = [" ".join(normalize("NFC", c).split()) or default_name(j) for j, c in enumerate(cells)]
    needed, seen = set(map(name_key, expected)), set()
    for j, name in enumerate(names):
        if name in seen:
            if not needed or name_key(name) in needed:
                raise ValueError(
                    f"Columns {names.index(name) + 1} and {j + 1} are both named {name!r}. Rename one, or "
                    "pass `skip` if the names are in a later row."
                )
            names[j] = f"{name} ({default_name(j)})"
        seen.add(name)
    return list(map(escape_name, names))
