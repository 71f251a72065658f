"""The charts, as SVG images. They hold none of the user's text, which the page sets as HTML."""

import base64
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from bagging._analysis import BLUE, GREY, OutOfBag, as_percent
from bagging._util.types import Array, Floats

_STYLE = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.limits": (-4, 7),
    "font.size": 9.5,
    "svg.hashsalt": "bagging",  # the same results give the same file
}
_MAX_POINTS = 1000
_BINS = 10
_ROWS_PER_BIN = 10


def draw_all(oob: OutOfBag) -> dict[str, str]:
    """Each chart as a data address."""
    charts = {"curve": _curve, "calibration": _calibration} | (
        {} if oob._classify else {"residuals": _residuals}
    )
    with style.context(["default", _STYLE]):
        return {name: _image(draw, oob) for name, draw in charts.items()}


def _image(draw: Callable[[Any, OutOfBag], None], oob: OutOfBag) -> str:
    figure, file = Figure((4.4, 2.9), layout="constrained"), io.BytesIO()
    draw(figure.subplots(), oob)
    figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"


def _curve(ax: Any, oob: OutOfBag) -> None:
    curve = oob.curve()
    if oob._classify:
        curve.plot(ax)
    else:
        type(curve)(np.sqrt(curve), False).plot(ax).set_ylabel("out-of-bag RMSE")
    ax.set_ylim(bottom=0, top=1.05 * ax.get_ylim()[1])


def _residuals(ax: Any, oob: OutOfBag) -> None:
    rows = np.random.default_rng(0).permutation(oob._rows)[:_MAX_POINTS]
    predicted = oob._bag.oob_outputs[rows, 0]
    ax.axhline(0, color=GREY, linewidth=1)
    ax.plot(
        predicted, oob._target.values[rows, 0] - predicted, ".", color=BLUE, alpha=0.35, markeredgewidth=0
    )
    ax.set(xlabel="predicted", ylabel="actual minus predicted")
    ax.locator_params(axis="x", nbins=5)


def _calibration(ax: Any, oob: OutOfBag) -> None:
    outputs, truth = oob._bag.oob_outputs[oob._rows], oob._target.values[oob._rows]
    edges = np.arange(1, _BINS) / _BINS
    if oob._classify:
        # Every class's probability counts, so that a rare class is seen as well as the chosen one.
        said, happened = outputs.ravel(), (truth[:, None] == np.arange(outputs.shape[1])).ravel()
        weights = np.repeat(oob._weights[oob._rows], outputs.shape[1])
        ax.set(xlabel="probability given to a class", ylabel="how often it was that class")
        as_percent(ax.xaxis)
        as_percent(ax.yaxis)
        ends = [0.0, 1.0]
    else:
        said, happened, weights = outputs[:, 0], truth[:, 0], oob._weights[oob._rows]
        edges, ends = np.quantile(said, edges), []
        ax.set(xlabel="mean predicted", ylabel="mean actual")
        ax.locator_params(axis="x", nbins=5)
    x, y, error = binned_means(said, happened, weights, edges)
    ends = ends or [min(x.min(), y.min()), max(x.max(), y.max())]
    ax.plot(ends, ends, "--", color=GREY, linewidth=1)
    reach = np.minimum([y, 1 - y], 2 * error).clip(0) if oob._classify else 2 * error
    ax.errorbar(x, y, reach, fmt="o-", color=BLUE, markersize=4, elinewidth=1)


def binned_means(said: Floats, happened: Any, weights: Floats, edges: Floats) -> tuple[Array, ...]:
    """For each bin: the means of `said` and `happened`, and the latter's standard error.

    A bin with few entries is joined to the next.
    """
    bins, places, waiting = np.searchsorted(edges, said), [0], 0
    sizes = np.bincount(bins)
    for size, left in zip(sizes, len(bins) - np.cumsum(sizes), strict=True):
        is_full = min(waiting := waiting + size, left) >= min(_ROWS_PER_BIN, len(bins) / 4)
        places.append(places[-1] + int(is_full))
        waiting *= not is_full
    bins = np.array(places)[bins]
    shares = weights / np.bincount(bins, weights)[bins]
    means = np.bincount(bins, shares * happened)
    errors = np.sqrt(np.bincount(bins, (shares * (happened - means[bins])) ** 2))
    return np.bincount(bins, shares * said), means, errors
