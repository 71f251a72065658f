"""Printing. Results go to standard output, all else to standard error, and users' text stays text."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from bagging._util.atomic import atomic_write
from bagging._util.terminal import aligned, plain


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
    for line in aligned(header, rows, right=right):
        print(line)


def say_errors(rows: str, errors: dict[str, float], task: Any) -> None:
    """Print each model's error on some rows, such as "Out-of-bag", in the task's own measure."""
    lines = [(who, figure(error, ".1%" if task.error_is_rate else "")) for who, error in errors.items()]
    say_table(["", f"{rows} {task.plain_error_name}"], lines, right=[1])


def say_json(result: Any) -> None:
    """Print strict JSON: NaN and infinity become null."""
    print(json.dumps(_jsonable(result), indent=2))


def write_rows(frames: Iterable[Any], output: Path | None, as_json: bool) -> None:
    """Write polars frames as one table, to a file or to standard output."""
    from bagging import _tables as tables

    texts = tables.as_json(frames) if as_json else tables.as_csv(frames)
    if output:
        with atomic_write(output) as file:
            file.writelines(text.encode() for text in texts)
        note(f"Wrote {output}.")
        return
    for text in texts:
        sys.stdout.buffer.write((plain(text) if sys.stdout.isatty() else text).encode())
        sys.stdout.buffer.flush()


def stacked(parts: Sequence[Any]) -> Any:
    """Join a file's blocks, which are polars frames or arrays."""
    import numpy as np
    import polars as pl

    if isinstance(parts[0], pl.DataFrame):
        return pl.concat(parts, how="vertical_relaxed")
    return np.concatenate(parts)


def check_picture(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--plot writes a picture, so end the name {path} in .png, .svg or .pdf.")


def save_picture(draw: Callable[[], Any], path: Path) -> None:
    """Write the figure of the axes that `draw` returns."""
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    picture = draw().figure
    with atomic_write(path) as file:
        picture.savefig(file, format=path.suffix.lower()[1:], dpi=150)
    pyplot.close(picture)
    note(f"Wrote {path}.")


def _jsonable(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def say_leaderboard(model: Any) -> None:
    say(f"\n{model.leaderboard_!r}")
