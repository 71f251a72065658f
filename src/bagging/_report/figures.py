"""The charts, as SVG images. They hold none of the user's text, which the page sets as HTML."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from bagging._analysis import OutOfBag
from bagging._display import BLUE, GREY, as_percent
from bagging._report.calibration import Calibration

COLOURS = (BLUE, "#d98e04", "#1a9e77", "#b8469b")  # one for each curve of calibration
_STYLE = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.limits": (-4, 7),
    "font.size": 9.5,
    "svg.hashsalt": "bagging",  # the same results give the same file
}
_MAX_POINTS = 1000


def draw_all(oob: OutOfBag, curves: list[Calibration]) -> dict[str, str]:
    """Each chart as a data address."""
    charts: dict[str, Any] = {"curve": _curve, "calibration": partial(_calibration, curves)} | (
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


def _calibration(curves: list[Calibration], ax: Any, oob: OutOfBag) -> None:
    if oob._classify:
        ax.set(xlabel="probability given to the class", ylabel="how often it was that class")
        as_percent(ax.xaxis)
        as_percent(ax.yaxis)
        ends = [0.0, 1.0]
    else:
        ax.set(xlabel="mean predicted", ylabel="mean actual")
        ax.locator_params(axis="x", nbins=5)
        means = np.concatenate([curves[0].said, curves[0].happened])
        ends = [means.min(), means.max()]
    ax.plot(ends, ends, "--", color=GREY, linewidth=1)
    for (_, x, y, error), colour in zip(curves, COLOURS, strict=False):
        reach = np.minimum([y, 1 - y], 2 * error).clip(0) if oob._classify else 2 * error
        ax.errorbar(x, y, reach, fmt="o-", color=colour, markersize=4, elinewidth=0.7)
