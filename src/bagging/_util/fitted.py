"""Whether a model, or scikit-learn's object around one, is ready to predict."""

from typing import Any

from sklearn.utils.validation import check_is_fitted


def check_can_predict(model: Any) -> None:
    """Raise `NotFittedError` unless it is. A fixed threshold around a fitted model needs no fit itself."""
    from sklearn.model_selection import FixedThresholdClassifier

    if isinstance(model, FixedThresholdClassifier) and not hasattr(model, "estimator_"):
        check_can_predict(model.estimator)
    else:
        check_is_fitted(model)
