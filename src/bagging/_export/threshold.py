"""scikit-learn's threshold wrappers, which keep a model's probabilities and change its labels."""

from typing import Any

from bagging._core import Threshold
from bagging._util.fitted import check_can_predict


def split_threshold(model: Any) -> tuple[Any, Threshold | None]:
    """The model that gives the probabilities, and the threshold of the outermost wrapper, if there is one."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

    if isinstance(model, FrozenEstimator):
        return split_threshold(model.estimator)
    if not isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return model, None
    check_can_predict(model)
    inner, _ = split_threshold(getattr(model, "estimator_", model.estimator))
    if model.response_method == "decision_function":
        raise ValueError(
            'Only a threshold on probabilities is exported. Use response_method="predict_proba".'
        )
    if isinstance(model, FixedThresholdClassifier):
        level, label = 0.5 if model.threshold == "auto" else model.threshold, model.pos_label
    else:  # no public attribute has the class that its scorer is about
        level, label = model.best_threshold_, model._curve_scorer._get_pos_label()
    classes = model.classes_.tolist()
    if len(classes) != 2 or label not in (None, *classes):
        raise ValueError(
            f"A threshold needs two classes, and a pos_label among them. There are {len(classes)} classes, "
            f"and pos_label is {label!r}."
        )
    return inner, Threshold(float(level), 1 if label is None else classes.index(label))
