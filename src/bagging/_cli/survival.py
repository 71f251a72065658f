"""What the commands do for the time until an event."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bagging._cli.options import TableOptions
from bagging._cli.output import figure, say


def read_times(text: str | None, model: Any) -> dict[str, float]:
    """Give each of `predict --times` the name of its column."""
    if text is None:
        return {}
    if not hasattr(model, "predict_survival"):
        raise ValueError("--times is for a survival model, which `bagging fit --event COL` makes.")
    with suppress(ValueError):
        times = {f"survival_{word.strip()}": float(word) for word in text.split(",")}
        if all(0 <= time < math.inf for time in times.values()):
            return times
    raise ValueError(f"--times takes times in the unit of the target, such as 30,90, not {text!r}.")


def chance_columns(model: Any, X: Any, times: dict[str, float]) -> dict[str, Any]:
    """A time past the last that the fit observed gets empty cells."""
    import polars as pl

    chances = model.predict_survival(X, list(times.values()))
    return {name: pl.Series(chances[:, k], nan_to_null=True) for k, name in enumerate(times)}


def say_concordance(summary: dict[str, Any]) -> None:
    say(f"\nOut-of-bag concordance: {figure(summary['oob_score'], '.3f')}")
    say("That is how often the earlier of two events has the higher risk. Chance is 0.5.")


def evaluate_survival(
    model: Any, data: Path, table: TableOptions, time: str | None, event: str | None
) -> tuple[Any, dict[str, Any]]:
    """Read a file's events and times, and give them with the model's figures on them."""
    import numpy as np
    import polars as pl

    from bagging._cli.models import layout_of, read_for
    from bagging._data import read_target
    from bagging._tables import Column, read_outcomes

    layout = layout_of(model)
    if layout.header is None or not (layout.event or (time and event)):
        raise ValueError("This model was fitted in Python. It needs named columns, --target and --event.")
    name, label = event.partition("=")[::2] if event else layout.event
    flags = Column(name, "category", exact=True)
    times = layout.target or Column("", "number")
    times = replace(times, name=time or times.name)
    blocks = read_for(replace(layout, columns=[*layout.columns, flags]), data, table, times)
    parts = [
        (X[name], pl.Series(block.y).cast(pl.Float64), model.predict(X.drop(name)))
        for X, block in blocks
        if len(X)
    ]
    if not parts:
        raise ValueError("The file has a header but no rows.")
    events, ends, risks = zip(*parts, strict=True)
    y = read_outcomes(pl.concat(events), label, pl.concat(ends), lambda row: f"row {row + 1:,}")
    score = read_target(y, len(y), model._task_type).summary(np.concatenate(risks)[:, None]).score()
    return y, {"events": int(y["event"].sum()), "concordance": score}
