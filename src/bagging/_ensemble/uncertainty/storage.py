"""A residual scale in a model's document."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from bagging._core import Task
from bagging._data import Columns
from bagging._ensemble.uncertainty.residual_scale import Reads, ResidualScale, Trend
from bagging._ensemble.uncertainty.spread import GRID, MemberQuantiles
from bagging._learners.tree import Forest
from bagging._state import Field, Writer
from bagging._util.types import Floats


def write_scale(out: Writer, scale: ResidualScale) -> dict[str, Any]:
    trees = scale.forest.write(out, with_columns=scale.reads != "encoded")
    return {
        "reads": scale.reads,
        "trees": {"count": len(scale.forest), **trees},
        "out_of_bag": out.sink.put_array("oob_spread", scale.out_of_bag),
        "trends": scale.trends
        and [out.floats("trend", [own.predictions, own.sizes]) for own in scale.trends],
        "members": scale.spread and _write_spread(out, scale.spread),
    } | ({} if scale.limits is None else {"limits": out.floats("target_limits", scale.limits)})


def read_scale(field: Field, task: Task, encoded: Columns | None, n_rows: int) -> ResidualScale:
    """`encoded` describes the model's own matrix, if it has one."""
    field.require(task.has_residuals, f"does not belong to a {task.name}")
    reads: Any = field["reads"].choice(get_args(Reads))
    columns = None
    if reads == "encoded":  # these trees walk the members' matrix, so they are checked against its columns
        if encoded is None:
            field["reads"].fail("is only for the package's own learners")
        columns = replace(encoded, rare=())
    forest = Forest.read(field["trees"], field["trees"]["count"].count("members"), task, None, columns)
    sizes = field["out_of_bag"].any_floats((n_rows, task.n_outputs), np.float32)
    field["out_of_bag"].require(not (sizes <= 0).any(), "is not positive")
    trends = field["trends"].optional(Field.items, task.n_outputs)
    spread = field["members"].optional(_read_spread, task, n_rows)
    limits = _read_limits(field["limits"], task) if "limits" in field.raw else None
    return ResidualScale(
        forest, reads, sizes, None if trends is None else tuple(map(_read_trend, trends)), spread, limits
    )


def _read_limits(field: Field, task: Task) -> Floats:
    low, high = limits = field.any_floats((2, task.n_outputs))
    field.require(((low <= high) & (low < np.inf) & (high > -np.inf)).all(), "is not a range")
    return limits


def _read_trend(field: Field) -> Trend:
    predictions, sizes = field.floats((2, None))
    is_rising = (predictions[1:] > predictions[:-1]).all()
    field.require(len(sizes) and is_rising and (sizes > 0).all(), "is not a line of positive sizes")
    return Trend(predictions, sizes)


def _write_spread(out: Writer, spread: MemberQuantiles) -> dict[str, Any]:
    return {
        "rows": out.whole("spread_rows", spread.rows),
        "weights": out.floats("spread_weights", spread.weights),
        "quantiles": out.floats("spread_quantiles", spread.quantiles),
    }


def _read_spread(field: Field, task: Task, n_rows: int) -> MemberQuantiles:
    rows = field["rows"].whole((None,), n_rows)
    quantiles = field["quantiles"].any_floats((len(rows), task.n_outputs, len(GRID)))
    return MemberQuantiles(rows, field["weights"].floats((len(rows),), 0), quantiles)
