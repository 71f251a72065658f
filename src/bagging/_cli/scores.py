"""The figures that `fit` and `evaluate` print."""

import warnings
from typing import Any

import numpy as np
from sklearn import metrics

from bagging._analysis import Baselines, compare_errors
from bagging._core import Classification, Target, Task
from bagging._data import Fingerprint, read_target
from bagging._util.types import Array, Floats, Table


def out_of_bag_errors(model: Any, X: Table, y: Array) -> dict[str, Any]:
    bag = model._fitted()
    data, target = bag.learning_set(X, y)
    return error_figures(compare_errors(bag, data, target), bag.task, target.constant_summary(None))


def error_figures(found: Baselines, task: Task, unweighted: Any) -> dict[str, Any]:
    """The error rate or RMSE of the bag, of a member on the rows it did not see, and of the best constant."""
    losses = {"oob_error": found.bag, "single_error": found.member, "constant_error": found.constant}
    errors = {name: loss if task.classify else loss**0.5 for name, loss in losses.items()}
    if found.rare_class is not None:
        errors["rarest_class"] = task.classes.tolist()[found.rare_class]
        errors["rarest_class_rows"] = int(unweighted.sizes[found.rare_class])
        errors["rarest_class_error"] = found.on_rare_class
    return errors


def is_learning_target(model: Any, y: Array) -> bool:
    """Whether these are the true values that the model was fitted on, in their order."""
    bag = model._fitted()
    if len(y) != bag.plan.n_rows:
        return False
    target = read_target(y, len(y), classify=bag.task.classify)
    return Fingerprint.of(np.empty((0, 1)), target, None, None).y == bag.fingerprint.y


def regression_metrics(truth: Floats, predicted: Floats) -> dict[str, Any]:
    errors = Target.of_numbers(truth[:, None]).summary(predicted[:, None])
    return {
        "r2": errors.score() if errors.constant_loss() else float("nan"),
        "rmse": errors.loss() ** 0.5,
        "mae": metrics.mean_absolute_error(truth, predicted),
        "constant_rmse": errors.constant_loss() ** 0.5,
    }


def classification_metrics(
    truth: Array, predicted: Array, probabilities: Floats, classes: list[Any]
) -> dict[str, Any]:
    """`truth` and `predicted` hold positions in `classes`. Those past the model's own have probability 0."""
    places, n_known = np.arange(len(classes)), probabilities.shape[1]
    probabilities = np.pad(probabilities, [(0, 0), (0, len(classes) - n_known)])
    errors = Target(Classification.of(places), truth).summary(predicted[:, None] == places)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a single class
        confusion = metrics.confusion_matrix(truth, predicted, labels=places)
    precision, recall, _, sizes = metrics.precision_recall_fscore_support(
        truth, predicted, labels=places, zero_division=np.nan
    )
    found = {
        "accuracy": errors.score(),
        "constant_accuracy": 1 - errors.constant_loss(),
        "balanced_accuracy": np.nanmean(recall),
        "log_loss": metrics.log_loss(truth, probabilities, labels=places) if len(classes) > 1 else 0.0,
    }
    if len(classes) == n_known == 2 and sizes.all():
        found["roc_auc"] = metrics.roc_auc_score(truth, probabilities[:, 1])
    by_class = zip(classes, sizes.astype(int), precision, recall, strict=True)
    found["classes"] = [{"label": c, "rows": n, "precision": p, "recall": r} for c, n, p, r in by_class]
    return found | {"confusion": confusion}
