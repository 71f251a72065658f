"""Plots of Shapley values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging._analysis.explaining.wording import cell_text
from bagging._core import FIXED_SEED
from bagging._display import BLUE, GREY, axes, bars, figure, legend, name_axis, name_rows, remark
from bagging._util.types import Array, Floats
from bagging._util.words import counted, shortened

RED = "#c8453a"
MAX_COLOURS = 10
_SUMMARISED = 15  # columns
_STEPS = 10
_DOTS = 2000  # for each column
_BINS = 80


def signed(value: float) -> str:
    return f"{'+' * bool(value > 0)}{figure(value + 0.0)}"


def as_axis(cells: Array) -> Floats:
    """Numbers, seconds since 1970, or the positions of levels among themselves. A gap is NaN."""
    if cells.dtype.kind == "O":
        levels = sorted(set(cells) - {None}, key=str)
        positions = {level: position for position, level in enumerate(levels)}
        return np.array([positions.get(cell, np.nan) for cell in cells], np.float64)
    return (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s") if cells.dtype.kind == "M" else cells


def waterfall(ax: Any, facts: Sequence[str], values: Floats, base: float, title: str) -> Any:
    """From the base at the top to the prediction at the bottom, the largest steps first."""
    order = np.argsort(-np.abs(values), kind="stable")
    top, rest = np.split(order, [_STEPS if len(order) > _STEPS + 1 else len(order)])
    labels = [facts[j] for j in top] + [counted(len(rest), "other column")] * bool(len(rest))
    steps = np.append(values[top], values[rest].sum())[: len(labels)]
    levels = base + np.append(0, np.cumsum(steps))
    ax, places = axes(ax, 1.4 + 0.28 * len(labels)), -1.0 - np.arange(len(steps))
    name_rows(ax, ["base", *labels, "this row"])
    ax.barh(places, steps, 0.65, levels[:-1], color=np.where(steps > 0, RED, BLUE))
    ax.vlines(levels, np.append(places, places[-1] - 1), np.append(0, places), GREY, lw=0.8, zorder=0)
    ax.plot(levels[[0, -1]], [0, places[-1] - 1], "o", color="black", markersize=5)
    ends = [levels[0], *np.maximum(levels[:-1], levels[1:]), levels[-1]]
    for row, text in enumerate([figure(base), *map(signed, steps), figure(levels[-1])]):
        remark(ax, text, ends[row], -row)
    span = np.ptp(levels) or abs(base) or 1
    ax.set_xlim(levels.min() - 0.05 * span, levels.max() + 0.22 * span)
    ax.locator_params(axis="x", nbins=5)
    name_axis(ax.xaxis, title)
    return ax


def swarm(ax: Any, names: Sequence[str], values: Floats, cells: Sequence[Array], title: str) -> Any:
    """A dot for each row and column, coloured by the rank of its cell. A category names its highest dot."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap
    from scipy.stats import rankdata

    top = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:_SUMMARISED]
    rows = np.random.default_rng(FIXED_SEED).permutation(len(values))[:_DOTS]
    ax, dots = axes(ax, max(1.2 + 0.34 * len(top), 2.6)), values[np.ix_(rows, top)]
    name_rows(ax, [shortened(names[j], 32) for j in top])
    scale = LinearSegmentedColormap.from_list("", [BLUE, "#a06cb0", RED]).with_extremes(bad=GREY)
    bins = np.digitize(dots, np.linspace(dots.min(), dots.max(), _BINS))
    for place, j in enumerate(top):
        ranks = np.full(len(rows), np.nan)
        if cells[j].dtype.kind != "O" and (is_known := ~np.isnan(numbers := as_axis(cells[j][rows]))).any():
            own = rankdata(numbers[is_known])
            ranks[is_known] = (own - own.min()) / np.ptp(own) if np.ptp(own) else 0.5
        heights = _spread(bins[:, place]) - place
        ax.scatter(
            dots[:, place], heights, 9, scale(np.ma.masked_invalid(ranks)), linewidths=0, rasterized=True
        )
        if cells[j].dtype.kind == "O" and (most := dots[:, place].max()) > 0:
            level = shortened(cell_text(cells[j][rows[dots[:, place].argmax()]]), 14)
            remark(ax, level, most, -place)
            ax.update_datalim([(most + 0.018 * len(level) * np.ptp(dots), -place)])
    ax.autoscale_view()
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.locator_params(axis="x", nbins=6)
    name_axis(ax.xaxis, f"effect on the {title}")
    key = ax.figure.colorbar(ScalarMappable(cmap=scale), ax=ax, aspect=40)
    key.set_ticks([0, 1], labels=["low", "high"])
    key.set_label("the row's value (grey: category or gap)", size="small", labelpad=-14)
    key.outline.set_visible(False)
    return ax


def sizes(ax: Any, names: Sequence[str], means: Floats, outputs: Sequence[str], noun: str) -> Any:
    """Bars of the (columns, outputs) mean sizes, in a colour for each output unless there are many."""
    top = np.argsort(-means.sum(axis=1), kind="stable")[:_SUMMARISED]
    ax = bars(ax, [shortened(names[j], 32) for j in top], means[top].sum(axis=1))
    if len(outputs) <= MAX_COLOURS:
        parts = zip(means[top].T, np.cumsum(means[top], axis=1).T, strict=True)
        places = -np.arange(len(top))
        drawn = [ax.barh(places, own, left=end - own, color=f"C{k}") for k, (own, end) in enumerate(parts)]
        legend(ax, drawn, outputs, loc="lower right")
    ax.set_xlabel(f"mean size of the effect, summed over the {noun}")
    return ax


def _spread(bins: Array) -> Floats:
    """Heights that set the dots of a bin side by side, within the space of one column."""
    order, counts = np.argsort(bins, kind="stable"), np.bincount(bins)
    turns = np.empty(len(bins))
    turns[order] = np.arange(len(bins)) - (np.cumsum(counts) - (counts + 1) / 2)[bins[order]]
    return 0.8 * turns / np.sqrt(counts[bins] * max(counts.max(), 12))
