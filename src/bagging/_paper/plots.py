"""The figures of the subset-selection and replicates experiments."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bagging._paper.printed import REPLICATES
from bagging._paper.study import Outcome, means
from bagging._util.atomic import atomic_write


def save_figure(experiment: str, outcomes: Sequence[Outcome], path: Path) -> None:
    """Write the experiment's figure as a PNG file."""
    figure = {"subset": _subset, "replicates": _replicates}[experiment](outcomes)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False)
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=100)


def _subset(outcomes: Sequence[Outcome]) -> Figure:
    figure = Figure((9, 3.2), layout="constrained")
    for axes, outcome in zip(figure.subplots(1, len(outcomes), sharey=True), outcomes, strict=True):
        for k, (label, style) in enumerate([("single", "--"), ("bagged", "-")]):
            curve, error = np.array(means(outcome.trials[:, k])).T
            sizes = np.arange(1, len(curve) + 1)
            axes.plot(sizes, curve, style, label=label)
            axes.fill_between(sizes, curve - 2 * error, curve + 2 * error, alpha=0.2)
        axes.set(title=outcome.dataset, xlabel="inputs entered", ylim=(1, 3))
    figure.axes[0].set_ylabel("prediction error, ± 2 standard errors")
    return figure


def _replicates(outcomes: Sequence[Outcome]) -> Figure:
    figure = Figure((5, 3.2), layout="constrained")
    axes, sizes = figure.subplots(), list(REPLICATES)
    rates, errors = np.array(means(outcomes[0].trials)).T
    axes.plot(sizes, [float(text) for text in REPLICATES.values()], "s--", label="printed")
    axes.errorbar(sizes, rates, 2 * errors, fmt="o-", capsize=3, label="measured, ± 2 standard errors")
    axes.set(title="waveform", xlabel="trees in the bag", ylabel="error rate (%)", xticks=sizes)
    return figure
