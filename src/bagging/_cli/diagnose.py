"""`bagging diagnose`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

import bagging
from bagging._cli.options import (
    Data,
    Jobs,
    Json,
    Learner,
    Seed,
    TableOptions,
    TaskOptions,
    with_option_groups,
)
from bagging._cli.output import note, say, say_json, say_table

if TYPE_CHECKING:
    from bagging._analysis import Diagnosis
    from bagging._tables import LearningTable

_USUAL = ("tree", "mlp", "knn", "linear")


@with_option_groups
def diagnose(
    data: Data,
    roles: TaskOptions,
    table: TableOptions,
    learner: Annotated[
        list[Learner] | None, Option(help="Try only this one; by default all but forest. Repeatable.")
    ] = None,
    members: Annotated[int, Option(min=2, metavar="N", help="Members of each bag.")] = 25,
    max_rows: Annotated[
        int, Option(min=10, metavar="N", help="Of a longer table, use a random sample of this size.")
    ] = 2000,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Tell whether bagging helps a tree, an MLP, k-NN and a linear model on a table."""
    from bagging._cli.models import make_learner
    from bagging._cli.task import read_task

    task = _sample(read_task(data, roles, table), max_rows, seed)
    results = {}
    for name in dict.fromkeys(map(str, learner or _USUAL)):
        note(f"Trying {name}...")
        results[name] = bagging.diagnose(
            make_learner(name, task), task.X, task.y, task.weights, groups=task.groups,
            n_estimators=members, n_jobs=jobs, random_state=seed,
        )  # fmt: skip
    if as_json:
        say_json(
            [{"learner": name, **result.to_frame().row(0, named=True)} for name, result in results.items()]
        )
    else:
        _say_results(task, results, members)


def _sample(task: "LearningTable", size: int, seed: int | None) -> "LearningTable":
    import numpy as np

    if len(task.y) <= size:
        return task
    note(f"Using {size:,} of {len(task.y):,} rows, chosen at random. --max-rows raises that.")
    is_idle = np.zeros(len(task.y), bool) if task.weights is None else task.weights == 0
    rows = np.sort(np.argsort(np.random.default_rng(seed).random(len(task.y)) + is_idle)[:size])
    weights, groups = (None if values is None else values[rows] for values in (task.weights, task.groups))
    return replace(task, X=task.X[rows], y=task.y[rows], weights=weights, groups=groups)


def _say_results(task: "LearningTable", results: dict[str, "Diagnosis"], members: int) -> None:
    from bagging._analysis import FOLDS
    from bagging._display import figure

    assert task.layout.target
    kind = next(iter(results.values()))._kind
    say(
        f"{kind.error_name.capitalize()} for {task.layout.target.name!r} on {len(task.y):,} rows, "
        f"in {FOLDS}-fold cross-validation, with bags of {members}:\n"
    )
    rows = [
        (
            name,
            *(figure(error, percent=kind.error_is_rate) for error in (d.single_error, d.bagged_error)),
            d._difference(),
            f"{d.instability:.2f}",
            d.verdict,
        )
        for name, d in results.items()
    ]
    header = ["Learner", "Single", "Bagged", "Difference ± s.e.", "Instability", "Bagging"]
    say_table(header, rows, right=[1, 2, 3, 4])
    say("\nInstability is the share of a member's loss that is variance between members.")
    name, best = min(results.items(), key=lambda item: min(item[1].single_error, item[1].bagged_error))
    advice = {"helps": "Bag it.", "no effect": "It does about as well alone.", "hurts": "Use it alone."}
    say(f"The lowest error is that of {name}. {advice[best.verdict]}")
