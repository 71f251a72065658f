"""The estimators' arguments, each checked by itself."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagging._state import MAX_MEMBERS
from bagging._util.arguments import is_flag, is_number, is_whole
from bagging._vote_rules import Voting

MAX_DRAWS = 2**31 - 1


def _is_size(value: Any) -> bool:
    return is_number(value) and 0 < float(value) < np.inf


def is_instance_with(value: Any, *methods: str) -> bool:
    # Some methods, such as a stack's predict, show on the instance only once it is fitted.
    return not isinstance(value, type) and all(hasattr(value, m) or hasattr(type(value), m) for m in methods)


def _is_random_state(value: Any) -> bool:
    is_source = isinstance(value, np.random.RandomState | np.random.Generator)
    return value is None or is_source or (is_whole(value) and value >= 0)


_RULES = {
    "estimator": (
        lambda v: v is None or is_instance_with(v, "fit", "predict"),
        "None or an object with fit and predict, such as SVC()",
    ),
    "n_estimators": (
        lambda v: 1 <= v <= MAX_MEMBERS if is_whole(v) else isinstance(v, str) and v == "auto",
        f"a whole number from 1 to {MAX_MEMBERS:,}, or 'auto'",
    ),
    "sampler": (
        lambda v: v is None or is_instance_with(v, "draw"),
        "None or an object with a draw method, such as bagging.sampling.Stratified()",
    ),
    "voting": (lambda v: isinstance(v, str) and v in list(Voting), f"one of {tuple(map(str, Voting))}"),
    "max_samples": (lambda v: v is None or _is_size(v), "None, a count or a share above 0"),
    "max_features": (
        lambda v: _is_size(v) and (is_whole(v) or v <= 1),
        "a count, or a share in (0, 1], of the columns for each member. To draw columns for each split, as "
        "a random forest does, set the tree's max_features, as in TreeClassifier(max_features='sqrt')",
    ),
    "bootstrap": (is_flag, "True or False"),
    "bootstrap_features": (is_flag, "True or False"),
    "oob_score": (lambda v: is_flag(v) or (isinstance(v, str) and v == "auto"), "'auto', True or False"),
    "warm_start": (is_flag, "True or False"),
    "n_jobs": (lambda v: v is None or (is_whole(v) and v != 0), "None or a whole number other than 0"),
    "random_state": (_is_random_state, "None, a whole number of at least 0, a RandomState or a Generator"),
    "verbose": (lambda v: is_flag(v) or (is_whole(v) and v >= 0), "a whole number of at least 0"),
}


def check_arguments(model: Any, arguments: dict[str, Any] | None = None) -> None:
    """Check each of the model's arguments by itself, or only these."""
    arguments = vars(model) if arguments is None else arguments
    for name, (is_valid, expected) in _RULES.items():
        if name in arguments and not is_valid(value := arguments[name]):
            raise ValueError(
                f"The {name!r} parameter of {type(model).__name__} must be {expected}. Got {value!r} instead."
            )


def read_seed(random_state: Any) -> int:
    if is_whole(random_state):
        return int(random_state)
    source = random_state if hasattr(random_state, "bytes") else check_random_state(None)
    return int.from_bytes(source.bytes(8), "little") >> 1
