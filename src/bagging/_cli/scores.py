"""The figures that `fit` and `evaluate` print."""

import warnings
from typing import Any

import numpy as np
from scipy.stats import entropy
from sklearn import metrics

from bagging._analysis import Baselines, compare_errors
from bagging._cli.decision import Decision
from bagging._cli.models import probabilities_in_chunks
from bagging._core import Target, Task
from bagging._data import Fingerprint, read_target
from bagging._util.types import Array, Floats, Table


def out_of_bag_errors(model: Any, X: Table, y: Array) -> dict[str, Any]:
    bag = model._fitted()
    data, target = bag.learning_set(X, y)
    return error_figures(compare_errors(bag, data, target), bag.task, target.constant_summary(None))


def error_figures(found: Baselines, task: Task, unweighted: Any) -> dict[str, Any]:
    """The error rate or RMSE of the bag, of a member on the rows it did not see, and of the best constant."""
    losses = {"oob_error": found.bag, "single_error": found.member, "constant_error": found.constant}
    errors = {name: task.plain_error(loss) for name, loss in losses.items()}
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
    target = read_target(np.asarray(y), len(y), type(bag.task))
    return Fingerprint.of(np.empty((0, 1)), target, None, None).y == bag.fingerprint.y


def regression_metrics(truth: Floats, predicted: Floats) -> dict[str, Any]:
    errors = Target.of_numbers(truth[:, None]).summary(predicted[:, None])
    return {
        "r2": errors.score() if errors.constant_loss() else float("nan"),
        "rmse": errors.loss() ** 0.5,
        "mae": metrics.mean_absolute_error(truth, predicted),
        "constant_rmse": errors.constant_loss() ** 0.5,
    }


def class_answers(model: Any, X: Table, labels: Any, decision: Decision) -> Floats:
    """(rows, 3): the predicted position, and the probabilities of the row's label and of the last class.

    That is all that the metrics need, and it does not grow with the number of classes.
    """
    places = {label: k for k, label in enumerate(model.classes_.tolist())}
    truth, parts = np.array([places.get(label, -1) for label in labels]), []
    for rows, outputs in probabilities_in_chunks(model, X):
        own = outputs[np.arange(len(outputs)), truth[rows]] * (truth[rows] >= 0)
        parts.append(np.column_stack([decision.choose(model, X[rows], outputs), own, outputs[:, -1]]))
    return np.concatenate(parts)


def classification_metrics(truth: Array, answers: Floats, classes: list[Any], n_known: int) -> dict[str, Any]:
    """`truth` holds positions in `classes`, of which the model knows the first."""
    places, predicted, eps = np.arange(len(classes)), answers[:, 0].astype(np.intp), np.finfo(float).eps
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a single class
        confusion = metrics.confusion_matrix(truth, predicted, labels=places)
    precision, recall, _, sizes = metrics.precision_recall_fscore_support(
        truth, predicted, labels=places, zero_division=np.nan
    )
    found = {
        "accuracy": np.mean(predicted == truth),
        "constant_accuracy": sizes.max() / len(truth),
        "balanced_accuracy": np.nanmean(recall),
        "log_loss": -np.log(answers[:, 1].clip(eps, 1 - eps)).mean(),  # clipped as scikit-learn does
        "constant_log_loss": entropy(sizes),
    }
    if len(classes) == n_known == 2 and sizes.all():
        found["roc_auc"] = metrics.roc_auc_score(truth, answers[:, 2])
    by_class = zip(classes, sizes.astype(int), precision, recall, strict=True)
    found["classes"] = [{"label": c, "rows": n, "precision": p, "recall": r} for c, n, p, r in by_class]
    return found | {"confusion": confusion}
