"""Printing. Results go to standard output, all else to standard error, and users' text stays text."""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

# Control characters, and those that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """Text in which nothing can steer a terminal: control characters are spelled out."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def figure(value: float, form: str = "") -> str:
    """A number in this format, or else to about four digits; a dash if it could not be computed."""
    return "-" if math.isnan(value) else format(value, form or (",.0f" if 1e3 <= value < 1e15 else ".4g"))


def say(text: object = "") -> None:
    """Print a line of the result."""
    print(plain(text))


def note(text: object) -> None:
    """Print progress, a warning or an error."""
    print(plain(text), file=sys.stderr)


def say_table(
    header: Sequence[str] | None, rows: Iterable[Sequence[object]], *, right: Iterable[int] = ()
) -> None:
    """Print rows in aligned columns, never cut short. `right` lists the columns that are aligned right."""
    from rich.cells import cell_len

    lines = [
        [plain(cell).replace("\n", "\\n") for cell in row] for row in ([header, *rows] if header else rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if header:
        lines.insert(1, ["-" * width for width in widths])
    flush_right = set(right)
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [gaps[j] + cell if j in flush_right else cell + gaps[j] for j, cell in enumerate(line)]
        print("  ".join(cells).rstrip())


def say_json(result: Any) -> None:
    """Print strict JSON: NaN and infinity become null."""
    print(json.dumps(_jsonable(result), indent=2))


def _jsonable(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
