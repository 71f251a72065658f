"""Printed beside measured, for programs and for people."""

import math
from collections.abc import Sequence
from typing import Any

from bagging._paper.data import how_to_get
from bagging._paper.printed import PRINTED
from bagging._paper.study import Estimate, Outcome
from bagging._paper.trees import PAIR


def records(experiment: str, outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """One record for each figure."""
    return [
        {
            "experiment": experiment,
            "dataset": dataset,
            "quantity": quantity,
            "printed": float(text.split()[0])
            if (text := PRINTED.get((experiment, dataset, quantity)))
            else None,
            "measured": estimate and estimate.value,
            "standard_error": estimate and estimate.error,
        }
        for dataset, estimates, _ in outcomes
        for quantity, estimate in estimates.items()
    ]


def table(experiment: str, outcomes: Sequence[Outcome]) -> tuple[list[str], list[list[str]], int]:
    """The header, the rows, and how many columns hold names. Single and bagged alone share a row."""

    def cells(outcome: Outcome, quantity: str) -> list[str]:
        return [PRINTED.get((experiment, outcome.dataset, quantity), ""), _shown(outcome.estimates[quantity])]

    if all(tuple(outcome.estimates) == PAIR for outcome in outcomes):
        rows = [[o.dataset, *cells(o, "single"), *cells(o, "bagged"), _decrease(o)] for o in outcomes]
        return ["data", "single, printed", "measured", "bagged, printed", "measured", "decrease"], rows, 1
    lines = [["data", "quantity", "printed", "measured"]]
    lines += [[o.dataset, quantity, *cells(o, quantity)] for o in outcomes for quantity in o.estimates]
    if not any(line[2] for line in lines[1:]):
        lines = [line[:2] + line[3:] for line in lines]
    return lines[0], lines[1:], 2


def absences(outcomes: Sequence[Outcome]) -> list[str]:
    """Why some rows were not run."""
    return [f"{o.dataset} was not run: {how_to_get(o.dataset)}" for o in outcomes if not len(o.trials)]


def _shown(estimate: Estimate | None) -> str:
    """Three significant digits, or as many as it takes for the standard error to show."""
    if estimate is None or math.isnan(estimate.value):
        return "not run"
    value, error = estimate
    sizes = [size for size in (abs(value) / 100, error) if size > 1e-9]
    places = max(-math.floor(math.log10(min(sizes, default=1))), 0)
    return f"{value:.{places}f}" + ("" if math.isnan(error) else f" ({error:.{places}f})")


def _decrease(outcome: Outcome) -> str:
    single, bagged = outcome.estimates.values()
    return f"{round(100 * (1 - bagged.value / single.value))}%" if single and bagged and single.value else ""
