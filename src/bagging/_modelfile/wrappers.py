"""scikit-learn's objects around the package's models, such as a pipeline or a calibrator.

The whole object goes to skops. The models in it give it their versioned state, as they do to pickle, and
check that state when they are rebuilt.
"""

from collections.abc import Iterator
from typing import Any

from bagging._state import Field, Writer, is_public
from bagging._util.fitted import check_can_predict

KIND = "scikit_learn"


def wrapper_types() -> tuple[type, ...]:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
    from sklearn.pipeline import Pipeline

    thresholds = FixedThresholdClassifier, TunedThresholdClassifierCV
    return Pipeline, CalibratedClassifierCV, *thresholds, TransformedTargetRegressor, FrozenEstimator


def is_wrapper(thing: Any) -> bool:
    return isinstance(thing, wrapper_types()) and any(is_public(type(part)) for part in parts_of(thing))


def parts_of(thing: Any) -> Iterator[Any]:
    """An object, then its arguments and attributes at any depth. The package's models are not opened."""
    waiting, seen = [thing], set()
    while waiting:
        if id(part := waiting.pop()) in seen:
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, list | tuple):
            waiting += part
        elif hasattr(type(part), "get_params") and not is_public(type(part)):
            waiting += getattr(part, "__dict__", {}).values()


def write_wrapper(out: Writer, wrapper: Any) -> dict[str, Any]:
    return {"kind": KIND, "fitted": {"object": out.sink.put_object(wrapper)}}


def read_wrapper(field: Field) -> Any:
    wrapper = field["fitted"]["object"].foreign()
    try:
        field.require(is_wrapper(wrapper), "is not a scikit-learn object around a model of this package")
        check_can_predict(wrapper)
    except (AttributeError, TypeError, IndexError) as error:
        field.fail(f"lacks a part ({error})")
    return wrapper
