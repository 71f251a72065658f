"""From a file and the name of a target to a learning set."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from bagging._tables.cells import Cells, FilePath, Options, find_column
from bagging._tables.events import read_outcomes, split_event
from bagging._tables.faults import Faults
from bagging._tables.files import read_whole
from bagging._tables.guessing import guess_column, read_columns, warn_of_codes, with_range
from bagging._tables.held_as_text import keep_labels, spelled_columns
from bagging._tables.labels import (
    as_text,
    checksum,
    count_labels,
    equal_as_numbers,
    merge_spellings,
    two_spellings,
)
from bagging._tables.layout import Layout, as_amounts
from bagging._tables.parsing import CellParser, Column
from bagging._tables.screening import reason_to_leave_out, warn_of_leaks
from bagging._util.messages import remedy
from bagging._util.phrases import MIN_LEVEL_ROWS
from bagging._util.types import Array, Floats
from bagging._util.words import counted, listing, quoted

if TYPE_CHECKING:
    from bagging._core import Task

_MAX_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class Roles:
    """What the user has said about the columns."""

    target: str
    task: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: Sequence[str] = ()
    use: Sequence[str] = ()
    group: str | None = None
    weight: str | None = None
    time: str | None = None
    event: str | None = None  # COL or COL=LABEL; the target is then the time until it
    exposure: str | None = None

    def resolved(self, names: Sequence[str]) -> "Roles":
        """The same with the file's own spelling of each name."""
        found: dict[str, Any] = {}
        for key in ("target", "group", "weight", "time", "exposure"):
            found[key] = None if (name := getattr(self, key)) is None else find_column(name, names, key)
        for key in ("drop", "categorical", "text", "use"):
            found[key] = [find_column(name, names, key) for name in getattr(self, key)]
        roles = replace(self, **found)
        if roles.target in (*roles.drop, roles.group, roles.weight, roles.time):
            raise ValueError(
                f"The target {roles.target!r} "
                + remedy("cannot also be in `drop`, `group`, `weight` or `time`.")
            )
        if roles.exposure == roles.target:
            raise ValueError(f"The target {roles.target!r} " + remedy("cannot also be the `exposure`."))
        for name in set(roles.text) & {roles.target, *roles.categorical}:
            raise ValueError(
                f"{name!r} " + remedy("is in `text`, so it cannot be the target or `categorical`.")
            )
        return roles


@dataclass(frozen=True)
class LearningTable:
    """The inputs and target of a file, ready to fit."""

    X: pl.DataFrame
    y: Array
    kind: type["Task"]
    reason: str  # why this is classification or regression
    weights: Floats | None
    groups: Array | None
    layout: Layout
    left_out: dict[str, str]  # columns, each with the reason
    rows_without_target: int
    notes: list[str]
    place: Callable[[int], str]  # names a row's place in the file, as in "line 7"
    times: pl.Series | None = None  # by which the rows can be put in order of time


def read_learning_table(source: FilePath | Cells, roles: Roles, options: Options) -> LearningTable:
    from bagging._core import Classification, Regression, Survival  # `read_table` does without scikit-learn

    parser = CellParser(options)
    whole = parser.without_missing(source if isinstance(source, Cells) else read_whole(source, options))
    names = whole.frame.columns
    roles = roles.resolved(names)
    if not len(whole.frame):
        raise ValueError("The file has a header but no rows.")
    event = () if roles.event is None else split_event(roles.event, names)
    outcomes = [has_value(whole.frame[name], options) for name in (roles.target, *event[:1])]
    cells = whole.where(outcomes[0] | outcomes[-1])
    if not len(cells.frame):
        raise ValueError(f"The target {roles.target!r} has no value in any row.")
    aside = {roles.target, roles.group, roles.weight, roles.exposure, *roles.drop, *event[:1]}
    inputs = [name for name in names if name not in aside]
    labels = {*roles.categorical, *roles.text}
    spelled = spelled_columns(cells, [name for name in inputs if name not in labels])
    cells = parser.without_missing(cells, spelled) if spelled else cells
    texts = [Column(name, "text") for name in roles.text]
    faults = Faults()
    with faults.noted():
        X, columns = read_columns(parser, cells, inputs, labels, [*spelled, *texts])
    with faults.noted():
        y, target, reason = (_read_survival if event else _read_target)(parser, cells, roles)
    with faults.noted():
        weights = None if roles.weight is None else _read_amounts(parser, cells, roles.weight, "weight")[0]
    with faults.noted():
        groups = None if roles.group is None else _read_groups(parser, cells, roles.group)
    faults.raise_any()
    exposure = None
    mean_exposure = 0.0
    if roles.exposure is not None:
        amounts, exposure = _read_amounts(parser, cells, roles.exposure, "exposure")
        mean_exposure = float(amounts.mean())
        y = _as_rates(y, amounts, roles, cells)
        weights = amounts if weights is None else weights * amounts
    kind = Survival if event else Regression if y.dtype.kind == "f" else Classification
    left_out = _screen(X, {*roles.use, *(c.name for c in columns if c.kind == "text")}, cells)
    X = X.drop(list(left_out)) if left_out else X
    warn_of_codes(X, cells)
    warn_of_leaks(X, y["time"] if event else y, classify=kind.classify)
    if event:
        warn_of_leaks(X, y["event"], classify=True)
    layout = Layout(
        [_as_fitted(c, X[c.name], roles) for c in columns if c.name not in left_out],
        names,
        target,
        header=cells.header,
        sep=cells.sep,
        decimal=parser.decimal,
        dates=parser.dates,
        missing=options.missing,
        not_missing=options.not_missing,
        event=event,
        exposure=exposure,
        mean_exposure=mean_exposure,
    )
    X = keep_labels(X, X.columns, roles.categorical, roles.text)
    place = replace(cells, frame=pl.DataFrame()).place  # without holding on to the text
    unlabelled, notes = len(whole.frame) - len(X), cells.notes
    times = None if roles.time is None else _read_times(parser, cells, roles.time)
    return LearningTable(
        X, y, kind, reason, weights, groups, layout, left_out, unlabelled, notes, place, times
    )


def has_value(target: pl.Series, options: Options) -> pl.Series:
    if not (target.dtype.is_numeric() or target.dtype == pl.String):
        return target.is_not_null()
    codes = pl.Series([*options.missing, "nan"]).cast(pl.Float64, strict=False).drop_nulls().to_list()
    return target.is_not_null() & ~target.cast(pl.Float64, strict=False).is_in(codes).fill_null(False)


def _screen(X: pl.DataFrame, kept: set[str], cells: Cells) -> dict[str, str]:
    """The inputs to leave out, each with the reason."""
    unnamed, left_out = set(cells.unnamed), {}
    leading = set(takewhile(unnamed.__contains__, cells.frame.columns))
    for column in (c for c in X if c.name not in kept):
        if why := reason_to_leave_out(column, unnamed=column.name in unnamed, leading=column.name in leading):
            left_out[column.name] = why
    if len(left_out) == X.width:
        reasons = "".join(f" {name!r} is left out: {why}." for name, why in list(left_out.items())[:5])
        raise ValueError(
            f"No column is left to learn from.{reasons}" + (reasons and remedy(" `use` keeps a column."))
        )
    return left_out


def _as_fitted(column: Column, values: pl.Series, roles: Roles) -> Column:
    """The column with what reading a later file needs to know of its values."""
    column = replace(column, complete=not values.null_count())
    if column.kind != "category":
        return with_range(column, values)
    counts = count_labels(values)
    common = sorted(level for level, size in counts.items() if size >= MIN_LEVEL_ROWS)
    rare = sorted(checksum(level) for level, size in counts.items() if size < MIN_LEVEL_ROWS)
    return replace(column, levels=common, rare=rare, exact=column.name in roles.categorical)


def _read_target(parser: CellParser, cells: Cells, roles: Roles) -> tuple[Array, Column, str]:
    """Floats to regress on, or labels; how to read them again; and why it is that task."""
    name, values = roles.target, cells.frame[roles.target]
    exact = name in roles.categorical
    if exact and roles.task == "regression":
        raise ValueError(
            remedy("`task='regression'` needs numbers, but `categorical`") + f" makes {name!r} labels."
        )
    column = Column(name, "category") if exact else guess_column(values, typed=cells.typed)
    if roles.task == "regression" and column.kind != "number":
        column = Column(name, "number")
    if column.kind == "date" and not roles.task:
        raise ValueError(
            f"The target {name!r} holds dates. " + remedy("For labels, pass `task='classification'`.")
        )
    read = parser.read(cells, [column]).to_series()
    if read.n_unique() < 2:
        where = "its only row" if len(read) == 1 else "every row"
        raise ValueError(f"The target {name!r} is {quoted(values[0])} in {where}: there is nothing to learn.")
    reason = "as asked" if roles.task else "the target is text"
    if column.kind == "number":
        is_whole = (read == read.floor()).all()
        if not roles.task:
            reason = f"the target has {read.n_unique():,} different {'whole ' * is_whole}numbers"
        guess = "classification" if is_whole and read.n_unique() <= _MAX_NUMBERED_CLASSES else "regression"
        if (roles.task or guess) == "regression":
            warn_of_codes(read.to_frame(), cells)
            return read.cast(pl.Float64).to_numpy(), _as_fitted(column, read, roles), reason
    if column.kind != "category":  # one spelling for 1 and 1.0, or for True and TRUE
        if not parser.options.ignore_case and (pair := equal_as_numbers(as_text(values), read)):
            raise ValueError("The target " + two_spellings(name, *pair))
        spellings = pl.DataFrame({"typed": as_text(values), "value": read})
        read = spellings.select(pl.col("typed").first().over("value")).to_series().alias(name)
    elif not exact:
        read = merge_spellings(read, merge=parser.options.ignore_case, strict=True)
    _check_classes(read, asked=bool(roles.task))
    whole = read.cast(pl.Int64, strict=False)
    if whole.cast(pl.String).equals(read):
        return whole.to_numpy(), Column(name, "number"), reason
    column = Column(name, "category", levels=read.unique().sort().to_list(), exact=exact)
    return np.array(read.to_list()), column, reason


def _read_survival(parser: CellParser, cells: Cells, roles: Roles) -> tuple[Array, Column, str]:
    """Events and their times; how to read the times again; and a word on the events."""
    name, label = split_event(roles.event or "", cells.frame.columns)
    if roles.task or roles.time or name == roles.target:
        raise ValueError(
            remedy("`event` needs another column as `target`, the time, and takes no `task` or `time`.")
        )
    column = guess_column(cells.frame[roles.target], typed=cells.typed)
    if column.kind == "date":
        raise ValueError(
            f"The target {roles.target!r} holds dates. Give the time since each row's start, as a number."
        )
    column = Column(roles.target, "number", column.unit)
    times, events = parser.read(cells, [column, Column(name, "category", exact=True)])
    y = read_outcomes(events, label, times, cells.place)
    warn_of_codes(times.to_frame(), cells)
    meaning = quoted(label) if label else "true"
    return y, with_range(column, times), f"{name!r} is {meaning} in {y['event'].sum():,} of {len(y):,} rows"


def _check_classes(labels: pl.Series, *, asked: bool) -> None:
    if not asked and labels.n_unique() > max(20, len(labels) / 2):
        raise ValueError(
            f"The target {labels.name!r} has {labels.n_unique():,} different texts in {len(labels):,} rows, "
            f"such as {quoted(labels[0])}. "
            + remedy("Pass `task='classification'` if they really are classes.")
        )
    if len(single := labels.filter(labels.is_unique())):
        what = f"{counted(len(single), 'class')} with one row only: {listing(single.to_list())}"
        warnings.warn(f"The target {labels.name!r} has {what}.", stacklevel=2)


def _read_amounts(parser: CellParser, cells: Cells, name: str, role: str) -> tuple[Floats, Column]:
    """Read weights or exposures, and say how to read them again."""
    column = Column(name, "number", guess_column(cells.frame[name], typed=cells.typed).unit)
    values = parser.read(cells, [column]).to_series()
    return as_amounts(values, cells, remedy(f"`{role}`:")), column


def _as_rates(counts: Floats, exposure: Floats, roles: Roles, cells: Cells) -> Floats:
    """Divide the target by the exposure. A row without any gets the rate 0."""
    rows = np.flatnonzero((exposure == 0) & (counts != 0))
    if len(rows):
        raise ValueError(
            remedy("`exposure`:")
            + f" {roles.exposure!r} is 0 in {cells.place(int(rows[0]))}, where the target "
            f"{roles.target!r} is {counts[rows[0]]:g}. Correct that row, or leave it out."
        )
    return counts / np.where(exposure > 0, exposure, 1)


def _read_times(parser: CellParser, cells: Cells, name: str) -> pl.Series:
    times = parser.read(cells, [guess_column(cells.frame[name], typed=cells.typed)]).to_series()
    if times.drop_nulls().n_unique() < 2:
        raise ValueError(
            remedy("`time`") + f": {name!r} needs two different times, to tell later rows from earlier ones."
        )
    return times


def _read_groups(parser: CellParser, cells: Cells, name: str) -> Array:
    groups = parser.read(cells, [Column(name, "category")]).to_series()
    if len(rows := groups.is_null().arg_true()):
        raise ValueError(
            remedy("`group`") + f": {name!r} is missing in {cells.place(rows[0])}. Every row needs a group."
        )
    return groups.rank("dense").to_numpy()
