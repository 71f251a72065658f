"""`bagging evaluate`."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from bagging._cli.decision import Decision
from bagging._cli.options import Data, Event, Json, Model, TableOptions, Trusted, with_option_groups
from bagging._cli.output import figure, note, say, say_json, say_table
from bagging._cli.survival import evaluate_survival
from bagging._util.words import counted, listing, quoted, shortened

_METRICS = {
    "accuracy": ("Accuracy", ".1%"),
    "constant_accuracy": ("Accuracy of a constant guess", ".1%"),
    "balanced_accuracy": ("Balanced accuracy", ".1%"),
    "roc_auc": ("ROC AUC", ".3f"),
    "log_loss": ("Log loss", ".3f"),
    "constant_log_loss": ("Log loss of a constant guess", ".3f"),
    "events": ("Events", ","),
    "concordance": ("Concordance", ".3f"),
    "r2": ("R²", ".3f"),
    "rmse": ("RMSE", ""),
    "constant_rmse": ("RMSE of a constant guess", ""),
    "mae": ("Mean absolute error", ""),
    "mean_loss": ("Loss ({loss})", ""),
    "constant_loss": ("Loss of a constant guess", ""),
}
_MAX_CONFUSED = 12  # classes for which the whole confusion matrix is printed


@with_option_groups
def evaluate(
    model_file: Model,
    data: Data,
    decision: Decision,
    table: TableOptions,
    target: Annotated[
        str | None,
        Option("--target", "-t", metavar="COL", help="The true values; by default as named at fit."),
    ] = None,
    event: Event = None,
    trusted: Trusted = None,
    as_json: Json = False,
) -> None:
    """Measure a model on a table that holds the true values."""
    from bagging._cli.losses import measured_losses, other_loss
    from bagging._cli.models import is_bag, load_model, task_name
    from bagging._cli.scores import classification_metrics, is_learning_target, regression_metrics

    model = load_model(model_file, trusted)
    decision.check(model)
    if task_name(model) == "survival":
        truth, metrics = evaluate_survival(model, data, table, target, event)
    elif event:
        raise ValueError(f"--event is for survival, and this is a {task_name(model)} model.")
    elif task_name(model) == "regression":
        truth, outputs, exposure = _truth_and_outputs(model, data, table, target, decision)
        outputs = outputs * exposure
        metrics = regression_metrics(truth.to_numpy(), outputs)
        metrics |= measured_losses(other_loss(model), truth.to_numpy().astype(float), outputs, exposure)
        truth = truth / (exposure + (exposure == 0))  # as the model learned it
    else:
        truth, outputs, _ = _truth_and_outputs(model, data, table, target, decision)
        positions, classes = _positions(truth.to_list(), model.classes_.tolist())
        metrics = classification_metrics(positions, outputs, classes, len(model.classes_))
    if is_bag(model) and is_learning_target(model, truth):
        note(
            "Warning: These seem to be the rows that the model was fitted on, so the figures flatter it. "
            "For new rows, expect the out-of-bag score that `bagging show` prints."
        )
    score = metrics.get("accuracy", metrics.get("r2", metrics.get("concordance")))
    result = {"task": task_name(model), "rows": len(truth), "score": score, **metrics}
    if as_json:
        say_json(result)
    else:
        _say_metrics(result)
        if rule := decision.rule(model):
            label = quoted(model.classes_.tolist()[rule.positive])
            say(f"\nThe model answers {label} from the probability {rule.level:.3g} on.")


def _truth_and_outputs(
    model: Any, data: Path, table: TableOptions, name: str | None, decision: Decision
) -> tuple[Any, Any, Any]:
    """Give the true values, the model's answers, and the exposures, which are 1 if the model has none."""
    import numpy as np
    import polars as pl

    from bagging._cli.models import column_of, layout_of, read_for
    from bagging._cli.scores import class_answers
    from bagging._cli.wrapped import as_fitted

    layout, classes = layout_of(model), getattr(model, "classes_", None)
    if layout.target:
        target = replace(layout.target, name=name or layout.target.name)
    elif name:
        target = (
            column_of(name, "number", ())
            if classes is None
            else column_of(name, "category", classes.tolist())
        )
    else:
        raise ValueError(
            "This model was fitted in Python, and does not know its target's name. Pass --target."
        )
    if any(column.name == target.name for column in filter(None, [*layout.columns, layout.exposure])):
        raise ValueError(f"--target: {target.name!r} is an input of the model.")
    parts, answers, exposures = [], [], []
    for X, block in read_for(layout, data, table, target):
        if len(X):
            rows = as_fitted(model, X)
            parts.append(pl.DataFrame(block.y))
            answers.append(
                model.predict(rows) if classes is None else class_answers(model, rows, block.y, decision)
            )
            exposures.append(np.ones(len(X)) if block.exposure is None else block.exposure)
    truth = pl.concat(parts or [pl.DataFrame({"y": []})], how="vertical_relaxed").to_series()
    if not truth.count():
        raise ValueError(f"No row has a value of the target {target.name!r}.")
    if truth.null_count():
        note(f"Left out {counted(truth.null_count(), 'row')} without a target.")
    is_known = truth.is_not_null().to_numpy()
    outputs = np.concatenate(answers)[is_known]
    if classes is None and outputs.ndim > 1:
        raise ValueError("This model has several targets. Evaluate it in Python, with bagging.load.")
    return truth.drop_nulls(), outputs, np.concatenate(exposures)[is_known]


def _positions(truth: list[Any], classes: list[Any]) -> tuple[Any, list[Any]]:
    """Each label's position among the classes, to which labels that the model lacks are added."""
    import numpy as np

    new = sorted(set(truth) - set(classes))
    if len(new) == len(set(truth)) > 1 or len(new) > max(len(classes), 100):
        raise ValueError(f"The file's labels, {listing(new)}, are not the model's, {listing(classes)}.")
    if new:
        warnings.warn(
            f"The model does not know the label {listing(new)}; it counts as an error.", stacklevel=1
        )
    places = {label: k for k, label in enumerate(classes + new)}
    return np.array([places[label] for label in truth]), classes + new


def _say_metrics(result: dict[str, Any]) -> None:
    rows = [
        (title.format_map(result), figure(result[key], form))
        for key, (title, form) in _METRICS.items()
        if key in result
    ]
    say_table(None, [("Rows", f"{result['rows']:,}"), *rows], right=[1])
    if classes := result.get("classes"):
        width = len(classes) if len(classes) <= _MAX_CONFUSED else 0
        header = [
            "True class",
            "Rows",
            "Precision",
            "Recall",
            *(f"as {shortened(str(c['label']), 12)}" for c in classes[:width]),
        ]
        lines = [
            (
                c["label"],
                f"{c['rows']:,}",
                figure(c["precision"], ".1%"),
                figure(c["recall"], ".1%"),
                *map("{:,}".format, counts[:width]),
            )
            for c, counts in zip(classes, result["confusion"], strict=True)
        ]
        say()
        say_table(header, lines, right=range(1, len(header)))
