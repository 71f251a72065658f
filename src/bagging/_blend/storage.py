"""A blend in a model's document."""

from dataclasses import astuple
from typing import Any

import numpy as np

from bagging._blend.blend import Blend, LeaderboardData, common_columns
from bagging._blend.calibration import Calibration
from bagging._blend.candidates import BLEND
from bagging._blend.scale import ScoreScale
from bagging._blend.stacking import Stacker
from bagging._blend.weighting import Weighting
from bagging._core import Classification, Regression, Task, losses_for
from bagging._data import read_summary, write_summary
from bagging._ensemble import (
    Bag,
    read_accumulator,
    read_bag,
    read_limits,
    read_uncertainty,
    write_accumulator,
    write_bag,
    write_digest,
    write_scale,
)
from bagging._state import MAX_MEMBERS, Field, Writer
from bagging._util.types import Bools

_MAX_POWER = 10


def write_blend(out: Writer, blend: Blend) -> dict[str, Any]:
    blend = blend.to_write(out)
    weighting, calibration, leaderboard = (
        blend.stacker.weighting,
        blend.stacker.calibration,
        blend.leaderboard,
    )
    return {
        "bags": [
            {"name": name, "classify": bag.task.classify, "bag": write_bag(out, bag)}
            for name, bag in blend.bags.items()
        ],
        "weights": out.floats("bag_weights", weighting.weights),
        "centre": out.floats("centre", weighting.centre),
        "slope": out.floats("slope", [weighting.slope]),
        "calibration": calibration and out.floats("calibration", astuple(calibration)),
        "tried": {
            "names": list(leaderboard.names),
            "losses": out.floats("losses", leaderboard.losses),
            "members": list(leaderboard.sizes),
            "corrections": list(leaderboard.corrections),
        },
        "out_of_bag": blend.accumulator and write_accumulator(out, blend.accumulator),
        "spread": blend.residual_scale and write_scale(out, blend.residual_scale),
        **write_summary(out, blend.summary),
        **({"digest": write_digest(out, blend.digest)} if blend.digest else {}),
        **({"shift": out.floats("shift", weighting.shift)} if weighting.shift.any() else {}),
    } | _write_score_scale(out, blend.stacker.scale)


def _write_score_scale(out: Writer, scale: ScoreScale) -> dict[str, Any]:
    if scale.limits is None and not scale.floors.any():
        return {}
    floors = out.floats("floors", scale.floors)
    return {
        "scores": {"loss": scale.loss.name, "floors": floors, "limits": out.floats("limits", scale.limits)}
    }


def _read_score_scale(blend: Field, task: Task, is_correction: Bools) -> ScoreScale:
    shape = len(is_correction), task.n_outputs
    if "scores" not in blend.raw:  # the outputs are added up as they are
        return ScoreScale(task.loss, is_correction, np.zeros(shape))
    field = blend["scores"]
    losses = losses_for(task.name)
    loss = losses[field["loss"].choice(losses)]
    limits = field["limits"].optional(read_limits, task)
    return ScoreScale(loss, is_correction, field["floors"].floats(shape, 0), limits)


def read_blend(field: Field, task_type: type[Task]) -> Blend:
    leaderboard, items = _read_leaderboard(field["tried"]), field["bags"].items()
    bags = {item["name"].choice(leaderboard.names[:-1]): _read_bag(item) for item in items}
    field["bags"].require(len(bags) == len(items) > 0, "is empty or repeats a name")
    first = next(iter(bags.values()))
    task, n_rows = first.task, first.plan.n_rows
    is_right = task.name == task_type.name and all(_is_like(bag, first) for bag in bags.values())
    field["bags"].require(is_right, "are not for one task and table")
    field["tried"].require(
        next(iter(bags)) not in leaderboard.corrections, "calls the first bag a correction"
    )
    weights, centre = field["weights"].floats((len(bags),), 0), field["centre"].floats((task.n_outputs,))
    shift = field["shift"].floats(centre.shape) if "shift" in field.raw else np.zeros_like(centre)
    weighting = Weighting(weights, centre, float(field["slope"].floats((1,), 0)[0]), shift)
    is_correction = np.array([name in leaderboard.corrections for name in bags])
    score_scale = _read_score_scale(field, task, is_correction)
    stacker = Stacker(
        score_scale, weighting, _read_calibration(field["calibration"]) if task.classify else None
    )
    scale, digest = read_uncertainty(field, task, common_columns(list(bags.values())), first.plan, n_rows, 1)
    are_known = all(bag.digest if digest else bag.accumulator for bag in bags.values())
    field.require(are_known and not (digest and digest.score is None), "lacks out-of-bag results")
    sums = None if digest else read_accumulator(field["out_of_bag"], task, n_rows, 1)
    summary = read_summary(field, first.header, common_columns(list(bags.values())))
    return Blend(bags, stacker, leaderboard, sums, scale, digest=digest, summary=summary)


def _read_bag(field: Field) -> Bag:
    return read_bag(field["bag"], Classification if field["classify"].flag() else Regression)


def _is_like(bag: Bag, first: Bag) -> bool:
    task, n_outputs = first.task, first.task.n_outputs
    if bag.task.classify and not (task.classify and np.array_equal(bag.task.classes, task.classes)):
        return False
    if task.classify and bag.task.has_residuals and n_outputs == 2:  # a correction
        n_outputs = 1
    return (bag.task.n_outputs, bag.header, bag.plan.n_rows) == (n_outputs, first.header, first.plan.n_rows)


def _read_leaderboard(field: Field) -> LeaderboardData:
    sizes = tuple(size.number(1, MAX_MEMBERS) for size in field["members"].items())
    names, losses = field["names"].texts(len(sizes)), field["losses"].any_floats((len(sizes),))
    field["names"].require(len(set(names)) == len(names) and names[-1:] == (BLEND,), "is no leaderboard")
    return LeaderboardData(
        names, losses, sizes, tuple(name.choice(names) for name in field["corrections"].items())
    )


def _read_calibration(field: Field) -> Calibration:
    floor, power, doubt = field.floats((3,), 0, _MAX_POWER).tolist()
    field.require(1e-9 < floor < 1 and doubt < 1, "is out of range")
    return Calibration(floor, power, doubt)
