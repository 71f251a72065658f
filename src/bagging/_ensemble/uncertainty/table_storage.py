"""What intervals, quantiles, sets and standard errors are read from, in a model that has no rows."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from bagging._core import Task
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.uncertainty.conformal import ConformalScores, Stratified
from bagging._ensemble.uncertainty.jackknife import Jackknife
from bagging._ensemble.uncertainty.quantiles import QuantileCurve
from bagging._ensemble.uncertainty.ranks import Bounds, Steps, Tail
from bagging._ensemble.uncertainty.residual_scale import ResidualScale
from bagging._ensemble.uncertainty.spread import GRID
from bagging._state import Field, Writer
from bagging._util.types import Floats

Table = TypeVar("Table", Bounds, Tail)


def write_conformal(out: Writer, scores: ConformalScores) -> dict[str, Any]:
    return {
        "voters": out.floats("voters", [scores.n_voters]),
        "targets": [_write_stratified(out, own) for own in scores.targets],
        "curves": [_write_curve(out, own) for own in scores.curves],
    }


def read_conformal(field: Field, task: Task, plan: DrawPlan, scale: ResidualScale | None) -> ConformalScores:
    field.require(task.has_residuals or task.n_targets == 1, "does not suit several targets")
    targets = [_read_stratified(own, task) for own in field["targets"].items(task.n_targets)]
    are_scored = {own.overall.n_units > 0 for own in targets}
    can_score = scale is not None or not task.has_residuals
    field["targets"].require(are_scored == {False} or (are_scored == {True} and can_score), "lack a part")
    curves = [_read_curve(own) for own in field["curves"].items()]
    field["curves"].require(len(curves) in (0, task.n_targets), "are not one for each target")
    [n_voters] = field["voters"].any_floats((1,))
    return ConformalScores(targets, task, plan.unit_name, scale, float(n_voters), partial(list, curves))


def _write_stratified(out: Writer, own: Stratified) -> dict[str, Any]:
    tables = own.strata if len(own.strata) == 1 else [own.overall, *own.strata]
    return {"edges": out.floats("edges", own.edges), "bounds": _write_tables(out, tables)}


def _read_stratified(field: Field, task: Task) -> Stratified:
    edges = field["edges"].floats((None,))
    n_strata = len(edges) + 1 if task.has_residuals else task.n_outputs
    tables = _read_tables(field["bounds"], Bounds, 1 if n_strata == 1 else n_strata + 1)
    for own in tables:
        has_steps = len(own.steps.ends) > 0
        may_be_empty = not own.n_units and not (task.has_residuals and n_strata > 1)
        field["bounds"].require(has_steps or may_be_empty, "has an empty table")
    return Stratified(tables[0], tables[-n_strata:], edges)


def _write_curve(out: Writer, curve: QuantileCurve) -> dict[str, Any]:
    below, above = curve.tails
    return {
        "edges": out.floats("edges", curve.edges),
        "trusts": out.floats("trusts", curve.trusts),
        "shifts": out.floats("shifts", curve.shifts),
        "tails": _write_tables(out, below + above),
        "limits": out.floats("limits", curve.limits),
    }


def _read_curve(field: Field) -> QuantileCurve:
    edges = field["edges"].floats((None,))
    n_strata = len(edges) + 1
    trusts = field["trusts"].floats((len(GRID),), 0, 1).tolist()
    shifts = field["shifts"].any_floats((len(GRID), n_strata))
    tails = _read_tables(field["tails"], Tail, 2 * n_strata)
    field["tails"].require(all(own.weight and len(own.steps.ends) for own in tails), "has an empty table")
    low, high = field["limits"].any_floats((2,)).tolist()
    return QuantileCurve(edges, trusts, shifts, (tails[:n_strata], tails[n_strata:]), (low, high))


def _write_tables(out: Writer, tables: Sequence[Bounds | Tail]) -> dict[str, Any]:
    return {
        "sizes": out.whole("table_sizes", [len(own.steps.ends) for own in tables]),
        "ends": out.floats("table_ends", np.concatenate([own.steps.ends for own in tables])),
        "values": out.floats("table_values", np.concatenate([own.steps.values for own in tables])),
        "totals": out.floats("table_totals", [own[1:] for own in tables]),
    }


def _read_tables(field: Field, kind: type[Table], count: int) -> list[Table]:
    sizes = field["sizes"].whole((count,), 2**33)
    starts = np.cumsum(sizes)[:-1]
    ends = np.split(field["ends"].floats((int(sizes.sum()),), 0), starts)
    values = np.split(field["values"].any_floats((int(sizes.sum()),)), starts)
    totals = field["totals"].floats((count, 2), 0).tolist()
    return [kind(Steps(ends[k], values[k]), *totals[k]) for k in range(count)]


def write_jackknife(out: Writer, jackknife: Jackknife) -> dict[str, Any]:
    return {
        "counts": out.floats("centred_counts", jackknife.counts),
        "gram": out.floats("gram", jackknife.gram),
        "factors": out.floats("jackknife", [jackknife.factor, jackknife.noise, jackknife.ceiling]),
    }


def read_jackknife(field: Field, n_units: int, n_members: int) -> Jackknife:
    counts: Floats | None = None
    gram: Floats | None = None
    if n_units < n_members:
        counts = field["counts"].floats((n_members, n_units))
        lengths = (counts**2).sum(axis=1)
    else:
        gram = field["gram"].floats((n_members, n_members))
        lengths = gram.diagonal()
    factor, noise, ceiling = field["factors"].floats((3,), math.ulp(0)).tolist()
    return Jackknife(counts, gram, lengths, factor, noise, ceiling, n_units)
