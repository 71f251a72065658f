"""The fitted state of a bag: its draws, its vote and its out-of-bag results."""

from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np

from bagging._core import Survival, Target, Task
from bagging._data import (
    Columns,
    Fingerprint,
    Header,
    read_saved_task,
    read_summary,
    write_summary,
    write_task,
)
from bagging._ensemble.bag import Bag
from bagging._ensemble.digest import Digest, read_digest, write_digest
from bagging._ensemble.draws import RECORD, DrawPlan
from bagging._ensemble.fit import MAX_DRAWS
from bagging._ensemble.out_of_bag import Accumulator, CalibrationSample
from bagging._ensemble.transform import TargetTransform
from bagging._ensemble.uncertainty import ResidualScale, read_scale, write_scale
from bagging._learners.storage import read_members, write_members
from bagging._state import Field, Writer, read_array, read_value, write_value
from bagging._vote_rules import Voting

_MAX_CHECKSUM = 2**32 - 1


def write_bag(out: Writer, bag: Bag) -> dict[str, Any]:
    bag = bag.to_write(out)
    n_columns, names = bag.header.n_columns, bag.header.names
    return {
        "header": {
            "count": n_columns and out.count("columns", n_columns),
            "names": names and list(map(str, names)),
        },
        "outputs": write_task(out, bag.task),
        "estimator": write_value(out, bag.estimator),
        "members": write_members(out, bag.members),
        "draws": _write_plan(out, bag.plan),
        "voting": str(bag.voting),
        "member_weights": out.floats("member_weights", bag.member_weights),
        "prior": out.floats("prior", bag.prior),
        "out_of_bag": bag.accumulator and write_accumulator(out, bag.accumulator),
        "spread": bag.residual_scale and write_scale(out, bag.residual_scale),
        "fingerprint": asdict(bag.fingerprint),
        "partitioned": bag.partitioned,
        "excerpt": bag.sample and _write_sample(out, bag.sample),
        **write_summary(out, bag.summary),
        **({"digest": write_digest(out, bag.digest)} if bag.digest else {}),
    } | ({"transform": bag.transform.write(out)} if bag.transform else {})


def read_bag(field: Field, task_type: type[Task]) -> Bag:
    n_columns = field["header"]["count"].optional(Field.count, "columns")
    header = Header(n_columns, field["header"]["names"].optional(Field.texts, n_columns))
    task = read_saved_task(field["outputs"], task_type)
    plan = _read_plan(field["draws"], n_columns or 1, field["members"]["count"].count("members"))
    members = read_members(field["members"], task, header)
    estimator = read_value(field["estimator"])
    field["estimator"].require(hasattr(estimator, "fit"), "cannot be fitted")
    prior = field["prior"].optional(Field.floats, (task.n_outputs,), 0, 1)
    field["prior"].require(prior is None or (task.classify and prior.any()), "is not a list of class shares")
    partitioned = field["partitioned"].flag()
    sample = field["excerpt"].optional(_read_sample, task, plan, len(members))
    is_plain = all(
        part is None for part in (plan.sampler, plan.weights, plan.groups, field["out_of_bag"].raw)
    )
    field.require(is_plain if partitioned else sample is None, "mixes partitions with a whole table")
    n_scored = len(sample.accumulator.count) if sample else plan.n_rows
    scale, digest = read_uncertainty(field, task, members.columns, plan, n_scored, len(members))
    is_whole = not plan.withheld if digest is None else sample is None
    field.require(is_whole, "has only a part of its rows")
    is_shaped = set(plan.withheld) - {"groups", "copies"}
    field.require(not is_shaped or (digest and digest.jackknife), "lacks its standard errors")
    return Bag(
        estimator=estimator,
        members=members,
        plan=plan,
        voting=Voting(field["voting"].choice(list(map(str, Voting if task.classify else [Voting.SOFT])))),
        member_weights=field["member_weights"].floats((len(members),), 0, 1 + 1e-9),
        fingerprint=_read_fingerprint(field["fingerprint"]),
        prior=prior,
        accumulator=field["out_of_bag"].optional(read_accumulator, task, plan.n_rows, len(members)),
        residual_scale=scale,
        digest=digest,
        summary=read_summary(field, header, members.columns),
        partitioned=partitioned,
        sample=sample,
        transform=TargetTransform.read(field["transform"], task) if "transform" in field.raw else None,
    )


def read_uncertainty(
    field: Field, task: Task, columns: Columns | None, plan: DrawPlan, n_rows: int, n_members: int
) -> tuple[ResidualScale | None, Digest | None]:
    """Read an ensemble's residual scale, and its digest if it was saved without its `n_rows` rows."""
    if "digest" not in field.raw:
        return field["spread"].optional(read_scale, task, columns, n_rows), None
    field["out_of_bag"].require(field["out_of_bag"].raw is None, "stands beside a digest")
    scale = field["spread"].optional(read_scale, task, columns, 0)
    return scale, read_digest(field["digest"], task, plan, scale, n_members)


def _write_plan(out: Writer, plan: DrawPlan) -> dict[str, Any]:
    return {
        "seeds": list(plan.seeds),
        "starts": list(plan.starts),
        "rows": out.count("rows", plan.n_rows),
        "units": plan.n_units,
        "size": plan.n_draws,
        "replace": plan.replace,
        "sampler": write_value(out, plan.sampler),
        "labels": write_value(out, plan.y),
        "weights": out.floats("weights", plan.weights),
        "groups": out.whole("groups", plan.groups),
        "copies": out.whole("copies", plan.copies),
        "features": plan.n_features,
        "replace_features": plan.replace_features,
        **({"withheld": list(plan.withheld), "n_copies": plan.n_copies} if plan.withheld else {}),
    } | ({} if plan.class_chances is None else {"chances": out.floats("chances", plan.class_chances)})


def _read_plan(field: Field, n_columns: int, n_members: int) -> DrawPlan:
    seeds = tuple(seed.number() for seed in field["seeds"].items())
    starts = tuple(start.number(0, n_members - 1) for start in field["starts"].items(len(seeds)))
    field["starts"].require(
        starts[:1] == (0,) and all(a < b for a, b in pairwise(starts)), "does not rise from 0"
    )
    n_rows = field["rows"].count("rows")
    n_units = field["units"].number(1, n_rows)
    groups = field["groups"].optional(Field.whole, (n_rows,), n_units)
    n_filled = n_rows if groups is None else np.count_nonzero(np.bincount(groups))
    withheld = (
        tuple(name.choice(RECORD) for name in field["withheld"].items()) if "withheld" in field.raw else ()
    )
    field["units"].require(n_units == n_filled or "groups" in withheld, "is not the number of groups or rows")
    weights = field["weights"].optional(Field.floats, (n_rows,), 0, 1)
    field["weights"].require(weights is None or weights.max() == 1, "does not reach 1")
    copies = field["copies"].optional(Field.whole, (n_rows,), n_rows)
    repeats = field["replace"].flag()
    plan = DrawPlan(
        seeds=seeds,
        starts=starts,
        n_rows=n_rows,
        n_units=n_units,
        n_draws=field["size"].number(1, MAX_DRAWS if repeats else n_units),
        replace=repeats,
        sampler=read_value(field["sampler"]),
        y=field["labels"].optional(read_array, n_units),
        weights=weights,
        groups=groups,
        n_columns=n_columns,
        n_features=field["features"].optional(Field.number, 1, n_columns),
        replace_features=field["replace_features"].flag(),
        class_chances=field["chances"].floats((n_rows,), 0, 1) if "chances" in field.raw else None,
        copies=copies,
        n_copies=0 if copies is None else n_rows - len(np.unique(copies)),
    )
    if withheld:
        field["withheld"].require(not plan.without_rows().withheld, "stands beside a record of the rows")
        plan = replace(plan, withheld=withheld, n_copies=field["n_copies"].number(0, n_rows - 1))
    field["sampler"].require(_can_draw(plan), "cannot make these draws")
    return plan


def _can_draw(plan: DrawPlan) -> bool:
    if plan.class_chances is not None:
        return (
            plan.replace
            and plan.sampler is None
            and plan.given_groups is None
            and plan.class_chances.max() == 1
        )
    if plan.traits.is_built_in and plan.traits.by_class:
        if "y" in plan.withheld:
            return True
        return plan.y is not None and plan.y.ndim == 1 and plan.y.dtype.kind in "iu"
    if plan.traits.block_length and (plan.traits.block_length > plan.n_units or plan.weights is not None):
        return False
    return plan.sampler is None or (plan.replace and hasattr(plan.sampler, "draw"))


def write_accumulator(out: Writer, sums: Accumulator) -> dict[str, Any]:
    write_truth = out.floats if sums.target.values.dtype.kind == "f" else out.whole
    return {
        "total": out.floats("oob_total", sums.total),
        "weight": out.floats("oob_weight", sums.weight),
        "count": out.whole("oob_count", sums.count),
        "truth": write_truth("oob_truth", sums.target.values),
    }


def read_accumulator(field: Field, task: Task, n_rows: int, n_members: int) -> Accumulator:
    shape, target = (n_rows, task.n_outputs), _read_truth(field["truth"], task, n_rows)
    count = field["count"].whole((n_rows,), n_members + 1).astype(np.int32)
    weight = field["weight"].floats((n_rows,), 0)
    field["weight"].require(np.array_equal(weight > 0, count > 0), "does not agree with the count")
    return Accumulator(field["total"].any_floats(shape), weight, count, target)  # a member may have said NaN


def _read_truth(field: Field, task: Task, n_rows: int) -> Target:
    if isinstance(task, Survival):
        outcomes = field.floats((n_rows, 2), 0)
        field.require(np.isin(outcomes[:, 0], (0, 1)).all(), "has an event flag that is neither 0 nor 1")
        return Target(task, outcomes)
    if not task.classify:
        return Target(task, field.floats((n_rows, task.n_outputs)))
    values = field.whole((n_rows,) if task.n_targets == 1 else (n_rows, task.n_targets), task.n_outputs)
    if task.n_targets > 1:
        field.require((values < list(map(len, task.classes))).all(), "names a class that its target lacks")
    return Target(task, values.astype(np.int32))


def _write_sample(out: Writer, sample: CalibrationSample) -> dict[str, Any]:
    score, n_rows = out.floats("oob_score", [sample.score]), len(sample.accumulator.count)
    return {"score": score, "rows": n_rows, **write_accumulator(out, sample.accumulator)}


def _read_sample(field: Field, task: Task, plan: DrawPlan, n_members: int) -> CalibrationSample:
    sums = read_accumulator(field, task, field["rows"].number(1, plan.n_rows), n_members)
    return CalibrationSample(float(field["score"].any_floats((1,))[0]), sums)


def _read_fingerprint(field: Field) -> Fingerprint:
    X, y = (field[name].number(0, _MAX_CHECKSUM) for name in ("X", "y"))
    weights, groups = (
        field[name].optional(Field.number, 0, _MAX_CHECKSUM) for name in ("sample_weight", "groups")
    )
    return Fingerprint(X, y, weights, groups)
