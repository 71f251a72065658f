"""The figures that `fit` and `evaluate` print."""

from typing import Any

import numpy as np

from bagging._data import Fingerprint
from bagging._ensemble import read_bag_target
from bagging._util.types import Array, Floats, Table

_SMALLEST_PROBABILITY = 1e-15


def out_of_bag_errors(model: Any, X: Table, y: Array) -> dict[str, Any]:
    """The error rate or RMSE of the bag, of a member on the rows it did not see, and of the best constant."""
    from bagging._analysis import compare_errors

    bag = model._fitted()
    data, target = bag.learning_set(X, y)
    found, classify = compare_errors(bag, data, target), target.classes is not None
    losses = {"oob_error": found.bag, "single_error": found.member, "constant_error": found.constant}
    errors = {name: loss if classify else loss**0.5 for name, loss in losses.items()}
    if found.rare_class is not None:
        errors["rarest_class"] = model.classes_.tolist()[found.rare_class]
        errors["rarest_class_rows"] = np.count_nonzero(target.values == found.rare_class)
        errors["rarest_class_error"] = found.on_rare_class
    return errors


def is_learning_target(model: Any, y: Array) -> bool:
    """Whether these are the true values that the model was fitted on, in their order."""
    bag = model._fitted()
    if len(y) != bag.plan.n_rows:
        return False
    target = read_bag_target(y, len(y), classify=bag.classes is not None)
    return Fingerprint.of(np.empty((0, 1)), target, None, None).y == bag.fingerprint.y


def regression_metrics(truth: Floats, predicted: Floats) -> dict[str, Any]:
    mse, variance = np.mean((truth - predicted) ** 2), truth.var()
    return {
        "r2": 1 - mse / variance if variance else float("nan"),
        "rmse": np.sqrt(mse),
        "mae": np.mean(np.abs(truth - predicted)),
        "constant_rmse": np.sqrt(variance),
    }


def classification_metrics(truth: Array, probabilities: Floats, classes: list[Any]) -> dict[str, Any]:
    """`truth` holds positions in `classes`. Those past the model's own have the probability zero."""
    from sklearn.metrics import roc_auc_score

    confusion = np.zeros((len(classes), len(classes)), dtype=np.int64)
    np.add.at(confusion, (truth, probabilities.argmax(axis=1)), 1)
    right, sizes, chosen = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        precision, recall = right / chosen, right / sizes
    is_known = truth < probabilities.shape[1]
    own = np.where(is_known, probabilities[np.arange(len(truth)), truth * is_known], 0)
    metrics = {
        "accuracy": right.sum() / len(truth),
        "constant_accuracy": sizes.max() / len(truth),
        "balanced_accuracy": np.nanmean(recall),
        "log_loss": np.mean(-np.log(np.maximum(own, _SMALLEST_PROBABILITY))),
    }
    if len(classes) == probabilities.shape[1] == 2 and sizes.all():
        metrics["roc_auc"] = roc_auc_score(truth, probabilities[:, 1])
    by_class = zip(classes, sizes, precision, recall, strict=True)
    metrics["classes"] = [{"label": c, "rows": n, "precision": p, "recall": r} for c, n, p, r in by_class]
    return metrics | {"confusion": confusion}
