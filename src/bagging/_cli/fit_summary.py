"""What `bagging fit` prints."""

import math
from typing import TYPE_CHECKING, Any

from bagging._cli.bag_options import BagOptions
from bagging._cli.costs import say_flagging
from bagging._cli.output import figure, say, say_errors, say_leaderboard, say_table
from bagging._cli.survival import say_concordance
from bagging._learners import COMMANDS
from bagging._util.words import counted, listing, quoted

if TYPE_CHECKING:
    from bagging._tables import LearningTable

_MAX_LISTED = 100  # columns; of more, the plain numbers are only counted


def summary_of_fit(
    model: Any, task: "LearningTable", learner: Any, figures: dict[str, Any]
) -> dict[str, Any]:
    """Gather what `--json` prints, and what the text is worded from."""
    from bagging._cli.models import kinds_of, leaderboard_of, task_name

    assert task.layout.target
    return {
        "task": task_name(model),
        "target": task.layout.target.name,
        **({"exposure": task.layout.exposure.name} if task.layout.exposure else {}),
        "classes": getattr(model, "classes_", None),
        "rows": figures["rows"],
        "rows_without_target": task.rows_without_target,
        "copies": model._fitted().plan.n_copies,
        "features": kinds_of(task.layout),
        "left_out": task.left_out,
        "learner": learner,
        "members": model._fitted().n_members,
        **leaderboard_of(model),
        "oob_score": model.oob_score_,
        **figures,
    }


def say_fit(model: Any, task: "LearningTable", summary: dict[str, Any], bag: BagOptions) -> None:
    _say_columns(task, summary)
    _say_task(task, summary)
    if bag.is_auto:
        say_leaderboard(model)
    _say_out_of_bag(task, summary, bag)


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
    if summary["copies"]:
        copies = counted(summary["copies"], "row")
        say(f"\nCopies of earlier rows make up {copies}. A row and its copies are left out together.")


def _say_task(task: "LearningTable", summary: dict[str, Any]) -> None:
    say(f"\nTask: {summary['task']} of {summary['target']!r} ({task.reason}).")
    if task.layout.exposure:
        say(f"The errors are for each unit of {task.layout.exposure.name!r}. Predictions are counts.")
    if summary["classes"] is not None:
        say(f"Classes: {listing(summary['classes'].tolist(), 10)}.")
        if task.y.dtype.kind == "i" and len(summary["classes"]) > 2 and task.reason != "as asked":
            say("If these are amounts, pass --task regression.")


def _say_out_of_bag(task: "LearningTable", summary: dict[str, Any], bag: BagOptions) -> None:
    if "positive" in summary:
        say_flagging(summary)
        return
    if bag.is_auto:
        errors = {"The blend": summary["oob_error"]}
    else:
        member = COMMANDS[summary["learner"]].commands[summary["learner"]]
        errors = {
            f"Bag of {counted(summary['members'], member)}": summary["oob_error"],
            f"One {member}": summary["single_error"],
        }
    errors["Constant guess"] = summary["constant_error"]
    say()
    if "loss" in summary:
        from bagging._cli.losses import say_losses

        say_losses(next(iter(errors)), summary)
    else:
        say_errors("Out-of-bag", errors, task.kind)
    if task.layout.event:
        say_concordance(summary)
    elif task.kind.has_residuals:
        say(f"\nOut-of-bag R²: {figure(summary['oob_score'], '.3f')}")
    elif "rarest_class" in summary and not math.isnan(summary["oob_error"]):
        label, error = summary["rarest_class"], summary["rarest_class_error"]
        size = counted(summary["rarest_class_rows"], "row")
        say(f"\nThe bag's error on the rarest class, {quoted(label)} with {size}, is {figure(error, '.1%')}.")
    elif "roc_auc" in summary:
        say(f"\nOut-of-bag ROC AUC: {figure(summary['roc_auc'], '.3f')}")


def constant_is_as_good(summary: dict[str, Any], bag: BagOptions) -> str:
    """Word the warning for a model that does not beat a constant guess. It is empty for any other."""
    if "positive" in summary:
        is_chance = summary["roc_auc"] <= 0.5
        return "By its out-of-bag ROC AUC, the bag ranks the rows no better than chance." * is_chance
    measure = "loss" if "loss" in summary else "error"
    own = summary[f"oob_{measure}"]
    constant = summary[f"constant_{measure}"]
    if not own >= constant > 0:
        return ""
    guess = "the commonest class"
    if summary["classes"] is None:
        guess = "one value" if "loss" in summary or summary["task"] == "survival" else "the mean"
    verdict = "worse" if own > constant else "no better"
    cause = "The inputs may say little about the target, or the members may fit noise."
    if bag.sampler == "balanced":
        cause = "Balanced draws accept more errors in all, to find more of the rare class."
    return f"By its out-of-bag {measure}, the bag is {verdict} than always guessing {guess}. {cause}"
