"""The two columns of a file that say whether an event happened, and after how long."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from bagging._tables.cells import find_column
from bagging._tables.labels import as_text, label_key
from bagging._util.messages import remedy
from bagging._util.types import Array
from bagging._util.words import EVERY_ROW, FLAG_WORDS, listing, quoted


def split_event(text: str, names: Sequence[str]) -> tuple[str, str]:
    """Split COL=LABEL into the file's name of the column, and the label. That is empty for a plain COL."""
    name, _, label = (text, "", "") if text in names else text.partition("=")
    return find_column(name, names, "event"), label


def read_outcomes(events: pl.Series, label: str, times: pl.Series, place: Callable[[int], str]) -> Array:
    """Make the y of a survival forest. With a `label`, every other value of `events` is censoring."""
    text = as_text(events).str.strip_chars().replace("", None)
    for column in text, times:
        if column.has_nulls():
            raise ValueError(
                f"{column.name!r} is missing in {place(column.is_null().arg_true()[0])}. " + EVERY_ROW
            )
    if len(rows := (times < 0).arg_true()):
        raise ValueError(f"The time {times.name!r} is negative in {place(rows[0])}.")
    values = text.unique().sort().to_list()
    meanings = {label_key(label): True} if label else FLAG_WORDS
    if not label and not set(map(label_key, values)) <= set(meanings):
        raise ValueError(
            f"The event column {text.name!r} must be two-valued: true and false, 1 and 0, or yes and no. "
            f"It holds {listing(values)}. "
            + remedy("Name the value that means the event, as in `event`.", event=f"{text.name}={values[-1]}")
        )
    is_event = text.is_in([value for value in values if meanings.get(label_key(value))])
    if not is_event.any():
        wanted = f", and never {quoted(label)}" * bool(label)
        raise ValueError(f"No row has the event: {text.name!r} holds only {listing(values)}{wanted}.")
    return np.rec.fromarrays(
        [is_event.to_numpy(), times.cast(pl.Float64).to_numpy()], dtype=[("event", "?"), ("time", "f8")]
    )
