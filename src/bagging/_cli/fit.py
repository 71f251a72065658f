"""`bagging fit`."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import bagging
from bagging._cli.bag_options import BagOptions, make_model
from bagging._cli.costs import CostOptions, flagging_figures
from bagging._cli.fit_summary import constant_is_as_good, say_fit, summary_of_fit
from bagging._cli.flags import SITUATION
from bagging._cli.options import (
    Data,
    Event,
    Json,
    TableOptions,
    TaskOptions,
    check_ending,
    check_outputs,
    with_option_groups,
)
from bagging._cli.output import note, say, say_json

if TYPE_CHECKING:
    from bagging._tables import LearningTable


@with_option_groups
def fit(
    data: Data,
    roles: TaskOptions,
    bag: BagOptions,
    table: TableOptions,
    costs: CostOptions,
    event: Event = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="By default DATA's name with .bag, here.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="HTML", help="Also write a report, as one page.")] = None,
    time: Annotated[
        str | None,
        Option(metavar="COL", help="Also run a backtest on the latest rows, by this column."),
    ] = None,
    in_order: Annotated[
        bool, Option("--in-order", help="Also run a backtest, with the order of the file as time.")
    ] = False,
    exposure: Annotated[
        str | None,
        Option(metavar="COL", help="The target is a count or cost over this much time or volume."),
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Fit on a Dask cluster. DATA may then be a folder of Parquet files."),
    ] = None,
    with_rows: Annotated[
        bool,
        Option("--with-rows", help="Also save each row's target, weight, group and out-of-bag prediction."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Fit a bag to a table, save it, and print its out-of-bag error."""
    from bagging._analysis import flagging_of, run_backtest
    from bagging._cli.later import later_figures, say_later, warn_of_dates

    output = output or Path(
        "model.bag" if str(data) == "-" else f"{Path(data.absolute().name.removesuffix('.gz')).stem}.bag"
    )
    bag = bag.completed(has_exposure=exposure is not None)
    bag.check()
    costs.check()
    if time and in_order:
        raise ValueError("--time and --in-order both say what comes later. Pass one of them.")
    if event and (time or in_order):
        raise ValueError("A backtest cannot judge --event: the follow-up of earlier rows runs past the cut.")
    if bag.loss and (event or roles.task == "classification"):
        raise ValueError("--loss and --exposure are for regression, and not for classes or --event.")
    if bag.loss:
        roles = replace(roles, task="regression")
    if bag.is_auto:
        SITUATION.blend()
    check_outputs([output, report], [data])
    check_ending(output, "a model", ".bag")
    check_ending(report, "a report", ".html")
    if data.is_dir() and (report or roles.group or roles.weight or time or in_order or event or exposure):
        raise ValueError(
            "--report, --time, --in-order, --event, --group, --weight and --exposure need all rows at once. "
            "Give one file, not a folder."
        )
    if data.is_dir() and bag.is_auto:
        raise ValueError("--learner auto needs all rows at once. Give one file, not a folder.")
    model, task, figures = _fit_model(
        data, roles, bag, table, costs, scheduler, time=time, exposure=exposure, event=event
    )
    if costs.costs:
        costs.set_threshold(model)
        figures["costs"] = costs.costs
    later = None
    if time or in_order:
        rows = task.X, task.y, task.weights, task.groups
        later = run_backtest(model, *rows, task.times, fit=_fitter(scheduler))
    setattr(model, model._state, replace(model._fitted(), table_layout=task.layout.to_json()))
    bagging.save(model, output, with_rows=with_rows)
    flagging = flagging_of(model._fitted(), later._periods[-1].rows if later else None)
    if flagging:
        figures |= flagging_figures(flagging)
    if later:
        figures |= later_figures(later, flagging)
    elif not data.is_dir():
        warn_of_dates(model, task)
    if report:
        _save_report(model, task, later, report)
    summary = summary_of_fit(model, task, "forest" if event else bag.learner, figures)
    summary |= {"model": str(output), "report": report and str(report)}
    if as_json:
        say_json(summary)
    else:
        say_fit(model, task, summary, bag)
        if later:
            say_later(later)
        if not (bag.is_auto or data.is_dir() or event):
            say("\n--learner auto takes longer, and its model is usually better.")
        say(f"\nSaved the model as {output}" + (f" and the report as {report}." if report else "."))
        say(f"Next: {_next_command(output, data, table)}")
    warning = constant_is_as_good(summary, bag)
    if warning:
        note(f"Warning: {warning}")


def _save_report(model: Any, task: "LearningTable", later: Any, path: Path) -> None:
    from bagging._report import Report

    assert task.layout.target
    title = f"Predicting {task.layout.target.name}"
    if task.layout.exposure:
        title += f" for each unit of {task.layout.exposure.name}"
    Report(model, task.X, task.y, title=title, name_row=task.place, later=later).save(path)


def _fit_model(
    data: Path,
    roles: TaskOptions,
    bag: BagOptions,
    table: TableOptions,
    costs: CostOptions,
    scheduler: str | None,
    **of_fit: str | None,
) -> tuple[Any, "LearningTable", dict[str, Any]]:
    import numpy as np

    from bagging._analysis import read_times
    from bagging._cli.losses import out_of_bag_losses
    from bagging._cli.scores import out_of_bag_errors
    from bagging._cli.task import read_task

    fit_model = _fitter(scheduler)
    if data.is_dir():
        if not scheduler:
            raise ValueError(
                f"{data} is a folder. Name one file, or pass --scheduler if it holds Parquet files."
            )
        from bagging._cli.cluster import fit_folder

        return fit_folder(data, scheduler, roles, table, partial(make_model, bag))
    task = read_task(data, roles, table, **of_fit)
    read_times(task.times, task.X)  # what these two refuse is refused before the fit
    if costs.costs:
        costs.label(np.unique(task.y) if task.kind.classify else None)
    model = make_model(bag, task)
    fit_model(model, task.X, task.y, task.weights, groups=task.groups)
    _note_unread_texts(model, task)
    missing = {column.name: column.null_count() for column in task.X}
    errors = out_of_bag_errors(model, task.X, task.y) | out_of_bag_losses(model, task.y)
    return model, task, {"rows": len(task.y), "missing": missing, **errors}


def _note_unread_texts(model: Any, task: "LearningTable") -> None:
    derived = model.derived_columns_
    for name in (column.name for column in task.layout.columns if column.kind == "text"):
        if not any(own.startswith(f"words({name})") for own in derived):
            note(f"The words of {name!r} are not used, since they tell no more than its whole cells do.")


def _fitter(scheduler: str | None) -> Callable[..., Any]:
    """What fits a model, given it and the arguments of its `fit`."""
    if not scheduler:
        from bagging._analysis import fit_here

        return fit_here
    from bagging.dask import fit as fit_on_cluster

    return partial(fit_on_cluster, client=scheduler)


def _next_command(model: Path, data: Path, table: TableOptions) -> str:
    """The model remembers what the cells mean, but not how one file was saved."""
    words = ["bagging", "predict", str(model), "DATA" if str(data) == "-" or data.is_dir() else str(data)]
    for name in ("sep", "encoding", "skip", "sheet"):
        if getattr(table, name) != getattr(TableOptions, name):
            words += [f"--{name}", str(getattr(table, name))]
    return shlex.join([*words, "-o", "predictions.csv"])
