"""The charts, as SVG images. They hold none of the user's text, which the page sets as HTML."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from bagging._analysis import OutOfBagData, Thresholds
from bagging._display import BLUE, GREY, as_percent
from bagging._report.calibration import CalibrationCurve
from bagging._report.effects import Effect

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
_FEW_POINTS = 13


def draw_all(oob: OutOfBagData, curves: list[CalibrationCurve], cuts: list[Thresholds]) -> dict[str, str]:
    """Each chart as a data address."""
    charts = {"calibration": partial(_calibration, oob, curves)}
    if not oob.classify:
        charts["residuals"] = partial(_residuals, oob)
    if cuts:
        charts["thresholds"] = partial(_precision_and_recall, cuts)
    return {name: _image(draw) for name, draw in charts.items()}


def draw_curve(oob: OutOfBagData) -> str:
    return _image(partial(_curve, oob))


def draw_effect(effect: Effect, limits: tuple[float, float]) -> str:
    return _image(partial(_effect, effect, limits), (3.0, 1.7))


def _image(draw: Callable[[Any], None], size: tuple[float, float] = (4.4, 2.9)) -> str:
    with style.context(["default", _STYLE]):
        figure, file = Figure(size, layout="constrained"), io.BytesIO()
        draw(figure.subplots())
        figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"


def _effect(effect: Effect, limits: tuple[float, float], ax: Any) -> None:
    ax.plot(
        effect.grid,
        effect.mean,
        marker="o" if len(effect.grid) < _FEW_POINTS else "",
        markersize=3,
        color=BLUE,
    )
    ax.set_ylim(limits)
    ax.locator_params(axis="y", nbins=4)
    if effect.grid.dtype.kind == "M":
        ticks = AutoDateLocator(minticks=2, maxticks=6)
        ax.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks))
    else:
        ax.locator_params(axis="x", nbins=4, integer=bool((effect.grid % 1 == 0).all()))
    if effect.label:
        as_percent(ax.yaxis)


def _precision_and_recall(cuts: list[Thresholds], ax: Any) -> None:
    """The first is in front."""
    for own in cuts[:0:-1]:
        ax.step(own.recall, own.precision, where="post", color=COLOURS[1], linewidth=1)
    cuts[0].plot(ax)


def _curve(oob: OutOfBagData, ax: Any) -> None:
    curve = oob.curve()
    if oob.classify:
        curve.plot(ax)
    else:
        type(curve)(np.sqrt(curve), False).plot(ax).set_ylabel("out-of-bag RMSE")
    ax.set_ylim(bottom=0, top=1.05 * ax.get_ylim()[1])


def _residuals(oob: OutOfBagData, ax: Any) -> None:
    rows = np.random.default_rng(0).permutation(oob.rows)[:_MAX_POINTS]
    predicted = oob.bag.oob_outputs[rows, 0]
    ax.axhline(0, color=GREY, linewidth=1)
    ax.plot(predicted, oob.target.values[rows, 0] - predicted, ".", color=BLUE, alpha=0.35, markeredgewidth=0)
    ax.set(xlabel="predicted", ylabel="actual minus predicted")
    ax.locator_params(axis="x", nbins=5)


def _calibration(oob: OutOfBagData, curves: list[CalibrationCurve], ax: Any) -> None:
    if oob.classify:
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
        reach = np.minimum([y, 1 - y], 2 * error).clip(0) if oob.classify else 2 * error
        ax.errorbar(x, y, reach, fmt="o-", color=colour, markersize=4, elinewidth=0.7)
