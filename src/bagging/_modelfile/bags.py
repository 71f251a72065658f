"""The fitted state of a bag: its draws, its vote and its out-of-bag results."""

from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from bagging._core import Members, Target
from bagging._data import Fingerprint, Header, Outputs, read_outputs, write_outputs
from bagging._ensemble import MAX_DRAWS, VOTINGS, Bag, DrawPlan, Excerpt, Reads, Spread, Tally
from bagging._learners.tree import Forest
from bagging._modelfile.members import read_forest, read_members, write_forest, write_members
from bagging._state import Field, Writer, read_array, read_value, write_value
from bagging.sampling import Balanced, Blocks, Stratified

_MAX_CHECKSUM = 2**32 - 1


def write_bag(out: Writer, bag: Bag) -> dict[str, Any]:
    n_columns, names = bag.header.n_columns, bag.header.names
    return {
        "header": {
            "count": n_columns and out.count("columns", n_columns),
            "names": names and list(map(str, names)),
        },
        "outputs": write_outputs(out, bag.classes, bag.n_outputs),
        "estimator": write_value(out, bag.estimator),
        "members": write_members(out, bag.members),
        "draws": _write_plan(out, bag.plan),
        "voting": bag.voting,
        "member_weights": out.floats("member_weights", bag.member_weights),
        "prior": out.floats("prior", bag.prior),
        "out_of_bag": bag.tally and _write_tally(out, bag.tally),
        "spread": bag.spread and _write_spread(out, bag.spread),
        "fingerprint": asdict(bag.fingerprint),
        "partitioned": bag.partitioned,
        "excerpt": bag.excerpt and _write_excerpt(out, bag.excerpt),
    }


def read_bag(field: Field, *, classify: bool) -> Bag:
    n_columns = field["header"]["count"].optional(Field.count, "columns")
    header = Header(n_columns, field["header"]["names"].optional(Field.texts, n_columns))
    outputs = read_outputs(field["outputs"], classify=classify)
    plan = _read_plan(field["draws"], n_columns or 1, field["members"]["count"].count("members"))
    members = read_members(field["members"], outputs, header)
    estimator = read_value(field["estimator"])
    field["estimator"].require(hasattr(estimator, "fit"), "cannot be fitted")
    prior = field["prior"].optional(Field.floats, (outputs.count,), 0, 1)
    field["prior"].require(prior is None or (classify and prior.any()), "is not a list of class shares")
    partitioned = field["partitioned"].flag()
    excerpt = field["excerpt"].optional(_read_excerpt, outputs, plan, len(members))
    is_plain = all(
        part is None for part in (plan.sampler, plan.weights, plan.groups, field["out_of_bag"].raw)
    )
    field.require(is_plain if partitioned else excerpt is None, "mixes partitions with a whole table")
    n_scored = len(excerpt.tally.count) if excerpt else plan.n_rows
    return Bag(
        estimator=estimator,
        members=members,
        plan=plan,
        header=header,
        classes=outputs.classes,
        n_outputs=outputs.count,
        voting=field["voting"].choice(VOTINGS if classify else ["soft"]),
        member_weights=field["member_weights"].floats((len(members),), 0, 1 + 1e-9),
        prior=prior,
        tally=field["out_of_bag"].optional(_read_tally, outputs, plan.n_rows, len(members)),
        fingerprint=_read_fingerprint(field["fingerprint"]),
        spread=field["spread"].optional(_read_spread, outputs, members, n_scored),
        partitioned=partitioned,
        excerpt=excerpt,
    )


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
        "features": plan.n_features,
        "replace_features": plan.replace_features,
    }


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
    field["units"].require(n_units == n_filled, "is not the number of groups or rows")
    weights = field["weights"].optional(Field.floats, (n_rows,), 0, 1)
    field["weights"].require(weights is None or weights.max() == 1, "does not reach 1")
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
    )
    field["sampler"].require(_can_draw(plan), "cannot make these draws")
    return plan


def _can_draw(plan: DrawPlan) -> bool:
    if type(plan.sampler) in (Balanced, Stratified):
        return plan.y is not None and plan.y.ndim == 1 and plan.y.dtype.kind in "iu"
    if type(plan.sampler) is Blocks and (plan.sampler.length > plan.n_units or plan.weights is not None):
        return False
    return plan.sampler is None or (plan.replace and hasattr(plan.sampler, "draw"))


def _write_tally(out: Writer, tally: Tally) -> dict[str, Any]:
    write_truth = out.floats if tally.target.classes is None else out.whole
    return {
        "total": out.floats("oob_total", tally.total),
        "weight": out.floats("oob_weight", tally.weight),
        "count": out.whole("oob_count", tally.count),
        "truth": write_truth("oob_truth", tally.target.values),
    }


def _read_tally(field: Field, outputs: Outputs, n_rows: int, n_members: int) -> Tally:
    shape = (n_rows, outputs.count)
    if outputs.classes is None:
        target = Target(field["truth"].floats(shape), None, flat=outputs.count == 1)
    else:
        target = Target(field["truth"].whole((n_rows,), outputs.count).astype(np.int32), outputs.classes)
    count = field["count"].whole((n_rows,), n_members + 1).astype(np.int32)
    weight = field["weight"].floats((n_rows,), 0)
    field["weight"].require(np.array_equal(weight > 0, count > 0), "does not agree with the count")
    return Tally(field["total"].any_floats(shape), weight, count, target)  # a member may have said NaN


def _write_excerpt(out: Writer, excerpt: Excerpt) -> dict[str, Any]:
    score, n_rows = out.floats("oob_score", [excerpt.score]), len(excerpt.tally.count)
    return {"score": score, "rows": n_rows, **_write_tally(out, excerpt.tally)}


def _read_excerpt(field: Field, outputs: Outputs, plan: DrawPlan, n_members: int) -> Excerpt:
    tally = _read_tally(field, outputs, field["rows"].number(1, plan.n_rows), n_members)
    return Excerpt(float(field["score"].any_floats((1,))[0]), tally)


def _write_spread(out: Writer, spread: Spread) -> dict[str, Any]:
    trees = write_forest(out, spread.forest, with_columns=spread.reads != "encoded")
    return {
        "reads": spread.reads,
        "trees": {"count": len(spread.forest), **trees},
        "out_of_bag": out.sink.put_array("oob_spread", spread.out_of_bag),
    }


def _read_spread(field: Field, outputs: Outputs, members: Members, n_rows: int) -> Spread:
    field.require(outputs.classes is None, "does not belong to a classification")
    reads: Any = field["reads"].choice(get_args(Reads))
    columns = None
    if reads == "encoded":  # these trees walk the members' matrix, so they are checked against its columns
        if not isinstance(members, Forest):
            field["reads"].fail("is only for a bag of trees")
        columns = replace(members.columns, rare=())
    forest = read_forest(field["trees"], outputs, columns)
    sizes = field["out_of_bag"].any_floats((n_rows, outputs.count), np.float32)
    field["out_of_bag"].require(not (sizes <= 0).any(), "is not positive")
    return Spread(forest, reads, sizes)


def _read_fingerprint(field: Field) -> Fingerprint:
    X, y = (field[name].number(0, _MAX_CHECKSUM) for name in ("X", "y"))
    weights, groups = (
        field[name].optional(Field.number, 0, _MAX_CHECKSUM) for name in ("sample_weight", "groups")
    )
    return Fingerprint(X, y, weights, groups)
