"""Users' text and tables, safe to print."""

import re
from collections.abc import Iterable, Iterator, Sequence

# Control characters, and those that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """Text in which nothing can steer a terminal: control characters are spelled out."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def aligned(
    header: Sequence[str] | None, rows: Iterable[Sequence[object]], *, right: Iterable[int] = ()
) -> Iterator[str]:
    """The lines of a table. `right` lists the columns that are aligned right."""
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
        yield "  ".join(cells).rstrip()
