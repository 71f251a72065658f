"""A column before and after."""

from typing import Any

import numpy as np

from bagging._analysis.changes.comparing import Change, as_dates
from bagging._data import Summary
from bagging._display import BLUE, GREY, as_percent, legend, name_axis, name_rows
from bagging._util.words import shortened

_LEVELS = 6
_TIMES = ("at fit", "now")


def panels(count: int) -> list[Any]:
    """Make the axes of a new figure, two to a line."""
    from matplotlib import pyplot

    n_across = min(count, 2)
    n_down = -(-count // n_across)
    figure = pyplot.figure(figsize=(4.5 * n_across, 2.7 * n_down), layout="constrained")
    every = [figure.add_subplot(n_down, n_across, k + 1) for k in range(count)]
    for ax in every:
        ax.spines[["top", "right"]].set_visible(False)
    return every


def before_and_after(ax: Any, summary: Summary, column: int, change: Change, title: str) -> None:
    draw = _draw_levels if column in summary.shares else _draw_values
    handles = draw(ax, summary, column, change)
    name_axis(ax.xaxis, title)
    legend(ax, handles, _TIMES, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)


def _draw_values(ax: Any, summary: Summary, column: int, change: Change) -> list[Any]:
    """Draw the share of all rows up to each value. Missing cells keep a curve from reaching 100%."""
    from matplotlib.dates import ConciseDateFormatter

    shares = (np.arange(len(change.spread)) + 0.5) / max(len(change.spread), 1)
    is_shown = np.abs(shares - 0.5) < 0.49  # like the quantiles of the fit
    curves = [
        (summary.quantiles[column], summary.below[column] * (1 - summary.missing[column])),
        (change.spread[is_shown], shares[is_shown] * (1 - change.missing)),
    ]
    is_date = summary.columns.kinds[column] == "date"
    lines = []
    for (values, heights), colour in zip(curves, (GREY, BLUE), strict=True):
        marker = "o" if len(values) < 20 else None
        lines += ax.plot(as_dates(values) if is_date else values, heights, color=colour, lw=2, marker=marker)
    if is_date:
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    else:
        ax.locator_params(axis="x", nbins=5)
    ax.set_ylim(0, 1)
    ax.set_ylabel(f"rows up to this {'length' if summary.is_text[column] else 'value'}")
    as_percent(ax.yaxis)
    return lines


def _draw_levels(ax: Any, summary: Summary, column: int, change: Change) -> list[Any]:
    """Draw the shares that changed most."""
    names = [*map(str, summary.columns.levels[column]), "(rare or new)", "(missing)"]
    before = np.append(summary.shares[column] * (1 - summary.missing[column]), summary.missing[column])
    after = np.append(change.spread * (1 - change.missing), change.missing)
    order = np.lexsort([-before, -np.abs(after - before)])
    shown = order[(before + after)[order] > 0][:_LEVELS]
    places = -np.arange(len(shown))
    bars = [
        ax.barh(places + 0.2, before[shown], 0.4, color=GREY),
        ax.barh(places - 0.2, after[shown], 0.4, color=BLUE),
    ]
    name_rows(ax, [shortened(names[k], 18) for k in shown])
    as_percent(ax.xaxis)
    return bars
