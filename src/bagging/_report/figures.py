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
_DIAGONAL = {"linestyle": "--", "color": GREY, "linewidth": 1}
_POINTS = {"fmt": "o-", "markersize": 4, "elinewidth": 0.7}
_MAX_POINTS = 1000
_FEW_POINTS = 13


def _chart(size: tuple[float, float] = (4.4, 2.9)) -> Callable[[Callable[..., None]], Callable[..., str]]:
    """Turn a function that draws on the axes in its first argument into one that gives a data address."""

    def image(draw: Callable[..., None], *arguments: Any) -> str:
        with style.context(["default", _STYLE]):
            figure, file = Figure(size, layout="constrained"), io.BytesIO()
            draw(figure.subplots(), *arguments)
            figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"

    return lambda draw: partial(image, draw)


@_chart((3.0, 1.7))
def draw_effect(ax: Any, effect: Effect, limits: tuple[float, float]) -> None:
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


@_chart()
def draw_thresholds(ax: Any, cuts: list[Thresholds]) -> None:
    """The first is in front."""
    for own in cuts[:0:-1]:
        ax.step(own.recall, own.precision, where="post", color=COLOURS[1], linewidth=1)
        ax.axhline(own.precision[0], linestyle="--", color=COLOURS[1], linewidth=0.7)
    cuts[0].plot(ax)


@_chart()
def draw_curve(ax: Any, oob: OutOfBagData) -> None:
    curve, task = oob.curve(), oob.bag.task
    type(curve)(np.vectorize(task.plain_error)(curve[:]), type(task)).plot(ax)
    if not task.error_is_rate:
        ax.set_ylabel(f"out-of-bag {task.plain_error_name}")
    ax.set_ylim(bottom=0, top=1.05 * ax.get_ylim()[1])


@_chart()
def draw_residuals(ax: Any, oob: OutOfBagData) -> None:
    rows = np.random.default_rng(0).permutation(oob.rows)[:_MAX_POINTS]
    predicted = oob.bag.oob_outputs[rows, 0]
    ax.axhline(0, color=GREY, linewidth=1)
    ax.plot(predicted, oob.target.values[rows, 0] - predicted, ".", color=BLUE, alpha=0.35, markeredgewidth=0)
    ax.set(xlabel="predicted", ylabel="actual minus predicted")
    _group_digits(ax)
    ax.locator_params(axis="x", nbins=5)


@_chart()
def draw_class_calibration(ax: Any, curves: list[CalibrationCurve]) -> None:
    ax.set(xlabel="probability given to the class", ylabel="how often it was that class")
    as_percent(ax.xaxis)
    as_percent(ax.yaxis)
    ax.plot([0.0, 1.0], [0.0, 1.0], **_DIAGONAL)
    for (_, x, y, error), colour in zip(curves, COLOURS, strict=False):
        ax.errorbar(x, y, np.minimum([y, 1 - y], 2 * error).clip(0), color=colour, **_POINTS)


@_chart((5.0, 3.3))
def draw_survival(ax: Any, times: Any, groups: list[Any]) -> None:
    for group, colour in zip(groups, COLOURS, strict=False):
        ax.step(times, group.observed, where="post", color=colour, linewidth=1)
        ax.plot(times, group.predicted, "--", color=colour, linewidth=1.6)
    ax.set(xlabel="time", ylabel="share with no event yet")
    ax.margins(x=0)
    as_percent(ax.yaxis)


@_chart()
def draw_mean_calibration(ax: Any, curves: list[CalibrationCurve]) -> None:
    ax.set(xlabel="mean predicted", ylabel="mean actual")
    ax.locator_params(axis="x", nbins=5)
    means = np.concatenate([part for curve in curves for part in (curve.said, curve.happened)])
    ax.plot([means.min(), means.max()], [means.min(), means.max()], **_DIAGONAL)
    for curve, colour in zip(curves, COLOURS, strict=False):
        ax.errorbar(curve.said, curve.happened, 2 * curve.error, color=colour, **_POINTS)
    _group_digits(ax)


def _group_digits(ax: Any) -> None:
    """Write 250,000 as the tables do, on an axis that spans thousands."""
    for axis in (ax.xaxis, ax.yaxis):
        if 1e4 < np.ptp(axis.get_data_interval()) < 1e10:
            axis.set_major_formatter("{x:,.0f}")
