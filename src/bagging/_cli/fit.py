"""`bagging fit`."""

import math
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    check_ending,
    check_outputs,
    with_option_groups,
)
from bagging._cli.output import figure, note, say, say_json, say_table
from bagging._cli.settings import with_settings
from bagging._learners import COMMANDS
from bagging._util.words import counted, listing, quoted
from bagging._vote_rules import Voting

if TYPE_CHECKING:
    from bagging._tables import LearningTable

_SAMPLERS = "stratified, balanced, poisson, or blocks:LENGTH for rows in time order"
_MAX_LISTED = 100  # columns; of more, the plain numbers are only counted


@dataclass(frozen=True)
class BagOptions:
    """Which bag to fit."""

    learner: Annotated[Learner, Option(help="What each member is.")] = Learner["tree"]
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="An argument of the learner, as in max_depth=8. Repeatable."
        ),
    ] = None
    members: Annotated[
        str, Option(metavar="N|auto", help="How many; auto adds them until more do not help.")
    ] = "100"
    max_samples: Annotated[
        str | None, Option(metavar="N|SHARE", help="Rows in a draw, such as 50000 or 0.1; by default all.")
    ] = None
    voting: Annotated[
        Voting | None,
        Option(help="How a classifier's members decide; soft if not given."),
    ] = None
    sampler: Annotated[str | None, Option(metavar="NAME", help=f"Another way to draw: {_SAMPLERS}.")] = None
    min_category_size: Annotated[
        int, Option(min=1, metavar="N", help="A level with fewer rows counts as missing.")
    ] = 5
    seed: Seed = None
    jobs: Jobs = None


@with_option_groups
def fit(
    data: Data,
    roles: TaskOptions,
    bag: BagOptions,
    table: TableOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="By default DATA's name with .bag, here.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="HTML", help="Also write a report, as one page.")] = None,
    time: Annotated[
        str | None,
        Option(metavar="COL", help="Also give the error on the latest fifth of the rows, by this column."),
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Fit on a Dask cluster. DATA may then be a folder of Parquet files."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit a bag to a table, save it, and print its out-of-bag error."""
    from bagging._cli.later import later_figures, later_trial, say_later, warn_of_dates
    from bagging._cli.models import kinds_of, task_name

    output = output or Path(
        "model.bag" if str(data) == "-" else f"{Path(data.absolute().name.removesuffix('.gz')).stem}.bag"
    )
    check_outputs([output, report], [data])
    check_ending(output, "a model", ".bag")
    check_ending(report, "a report", ".html")
    if data.is_dir() and (report or roles.group or roles.weight or time):
        raise ValueError(
            "--report, --time, --group and --weight need all rows at once. Give one file, not a folder."
        )
    model, task, figures = _fit_model(data, roles, bag, table, scheduler, time)
    later = later_trial(model, task, _fitter(scheduler)) if time else None
    model.table_layout_ = task.layout.to_json()
    bagging.save(model, output)
    if later and task.times is not None:
        figures |= {"time": task.times.name, **later_figures(later, model, task)}
    elif not data.is_dir():
        warn_of_dates(model, task)
    assert task.layout.target
    if report:
        from bagging._report import Report

        Report(
            model, task.X, task.y, title=f"Predicting {task.layout.target.name}", name_row=task.place
        ).save(report)
    summary = {
        "task": task_name(model),
        "target": task.layout.target.name,
        "classes": getattr(model, "classes_", None),
        "rows": figures["rows"],
        "rows_without_target": task.rows_without_target,
        "features": kinds_of(task.layout),
        "left_out": task.left_out,
        "learner": bag.learner,
        "members": len(model),
        "oob_score": model.oob_score_,
        **figures,
        "model": str(output),
        "report": report and str(report),
    }
    if as_json:
        say_json(summary)
    else:
        _say_columns(task, summary)
        _say_task(task, summary)
        _say_errors(task, summary, bag)
        if later:
            say_later(summary, task.classify)
        say(f"\nSaved the model as {output}" + (f" and the report as {report}." if report else "."))
        say(f"Next: {_next_command(output, data, table)}")
    if summary["oob_error"] >= summary["constant_error"] > 0:
        note(f"Warning: {_constant_is_as_good(summary, bag)}")


def _fit_model(
    data: Path,
    roles: TaskOptions,
    bag: BagOptions,
    table: TableOptions,
    scheduler: str | None,
    time: str | None,
) -> tuple[Any, "LearningTable", dict[str, Any]]:
    from bagging._cli.scores import out_of_bag_errors
    from bagging._cli.task import read_task

    fit_model = _fitter(scheduler)
    if data.is_dir():
        if not scheduler:
            raise ValueError(
                f"{data} is a folder. Name one file, or pass --scheduler if it holds Parquet files."
            )
        from bagging._cli.cluster import fit_folder

        return fit_folder(data, scheduler, roles, table, partial(_make_model, bag))
    task = read_task(data, roles, table, time=time)
    model = _make_model(bag, task)
    fit_model(model, task.X, task.y, task.weights, groups=task.groups)
    missing = {column.name: column.null_count() for column in task.X}
    return model, task, {"rows": len(task.y), "missing": missing, **out_of_bag_errors(model, task.X, task.y)}


def _fitter(scheduler: str | None) -> Callable[..., Any]:
    """What fits a model, given it and the arguments of its `fit`."""
    if not scheduler:
        return lambda model, *data, **groups: model.fit(*data, **groups)
    from bagging.dask import fit as fit_on_cluster

    return partial(fit_on_cluster, client=scheduler)


def _make_model(bag: BagOptions, task: "LearningTable") -> Any:
    from bagging._cli.models import make_learner

    if not task.classify and (bag.voting or bag.sampler in ("stratified", "balanced")):
        option = "--voting" if bag.voting else f"--sampler {bag.sampler}"
        raise ValueError(f"{option} is for classification, and this task is regression ({task.reason}).")
    bag_type: Any = bagging.BaggingClassifier if task.classify else bagging.BaggingRegressor
    return bag_type(
        with_settings(
            make_learner(bag.learner, task.X, task.classify, bag.min_category_size), bag.settings or ()
        ),
        _size(bag.members),
        sampler=_make_sampler(bag.sampler) if bag.sampler else None,
        max_samples=_draw_size(bag.max_samples) if bag.max_samples else None,
        n_jobs=bag.jobs,
        random_state=bag.seed,
        verbose=int(sys.stderr.isatty()),
    ).set_params(**({"voting": str(bag.voting)} if bag.voting else {}))


def _size(text: str) -> int | str:
    from bagging._state import MAX_MEMBERS

    if text == "auto":
        return text
    if not (text.isdecimal() and 0 < int(text) <= MAX_MEMBERS):
        raise ValueError(f"--members takes auto or a whole number from 1 to {MAX_MEMBERS}, not {text!r}.")
    return int(text)


def _draw_size(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not float(text):
        raise ValueError(f"--max-samples takes a count such as 50000 or a share such as 0.1, not {text!r}.")
    return float(text) if "." in text else int(text)


def _make_sampler(text: str) -> Any:
    from bagging.sampling import Balanced, Blocks, Poisson, Stratified

    match text.split(":"):
        case ["blocks", length] if length.isdecimal() and int(length):
            return Blocks(int(length))
        case ["stratified" | "balanced" | "poisson" as name]:
            return {"stratified": Stratified, "balanced": Balanced, "poisson": Poisson}[name]()
    raise ValueError(f"--sampler takes {_SAMPLERS}; not {text!r}.")


def _say_columns(task: "LearningTable", summary: dict[str, Any]) -> None:
    import polars as pl

    from bagging._tables import Column, describe

    columns, X = task.layout.columns, task.X
    listed = [c for c in columns if len(columns) <= _MAX_LISTED or c.kind != "number" or c.unit]
    rows = [
        (c.name, summary["features"][c.name], f"{summary['missing'][c.name]:,}", describe(X[c.name], c))
        for c in listed
    ]
    if others := X.drop(c.name for c in listed).get_columns():
        pooled = pl.concat([column.cast(pl.Float64) for column in others])
        name = counted(len(others), "column")
        missing = sum(summary["missing"][column.name] for column in others)
        rows.append((name, "number", f"{missing:,}", describe(pooled, Column(name, "number"))))
    say(f"Read {counted(summary['rows'], 'row')} with {counted(len(columns), 'input column')}.\n")
    say_table(["Column", "Read as", "Missing", "Values"], rows, right=[2])


def _say_task(task: "LearningTable", summary: dict[str, Any]) -> None:
    say(f"\nTask: {summary['task']} of {summary['target']!r} ({task.reason}).")
    if task.classify:
        say(f"Classes: {listing(summary['classes'].tolist(), 10)}.")
        if task.y.dtype.kind == "i" and len(summary["classes"]) > 2 and task.reason != "as asked":
            say("If these are amounts, pass --task regression.")


def _say_errors(task: "LearningTable", summary: dict[str, Any], bag: BagOptions) -> None:
    member = COMMANDS[bag.learner].commands[bag.learner]
    errors = {
        f"Bag of {counted(summary['members'], member)}": summary["oob_error"],
        f"One {member}": summary["single_error"],
        "Constant guess": summary["constant_error"],
    }
    rows = [(who, figure(error, ".1%" if task.classify else "")) for who, error in errors.items()]
    say()
    say_table(["", "Out-of-bag error" if task.classify else "Out-of-bag RMSE"], rows, right=[1])
    if not task.classify:
        say(f"\nOut-of-bag R²: {figure(summary['oob_score'], '.3f')}")
    elif "rarest_class" in summary and not math.isnan(summary["oob_error"]):
        label, error = summary["rarest_class"], summary["rarest_class_error"]
        size = counted(summary["rarest_class_rows"], "row")
        say(f"\nThe bag's error on the rarest class, {quoted(label)} with {size}, is {figure(error, '.1%')}.")
        if bag.sampler != "balanced" and error > 2 * summary["oob_error"] and len(summary["classes"]) == 2:
            say("--sampler balanced lowers that error, and raises the overall one.")


def _constant_is_as_good(summary: dict[str, Any], bag: BagOptions) -> str:
    guess = "the mean" if summary["classes"] is None else "the commonest class"
    verdict = "worse" if summary["oob_error"] > summary["constant_error"] else "no better"
    cause = "The inputs may say little about the target, or the members may fit noise."
    if bag.sampler == "balanced":
        cause = "Balanced draws accept more errors in all, to find more of the rare class."
    return f"By its out-of-bag error, the bag is {verdict} than always guessing {guess}. {cause}"


def _next_command(model: Path, data: Path, table: TableOptions) -> str:
    """The model remembers what the cells mean, but not how one file was saved."""
    words = ["bagging", "predict", str(model), "DATA" if str(data) == "-" or data.is_dir() else str(data)]
    for name in ("sep", "encoding", "skip", "sheet"):
        if getattr(table, name) != getattr(TableOptions, name):
            words += [f"--{name}", str(getattr(table, name))]
    return shlex.join([*words, "-o", "predictions.csv"])
