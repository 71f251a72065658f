"""The estimators' arguments: checked, and turned into a plan of draws."""

import copy
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagging._core import Target
from bagging._ensemble.draws import DrawPlan
from bagging._state import MAX_MEMBERS
from bagging._util.types import Array, Floats, Ints
from bagging.sampling import Balanced, Blocks, Poisson, Stratified

VOTINGS = ("soft", "majority", "train_accuracy", "oob_accuracy")
MAX_DRAWS = 2**31 - 1


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_size(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < np.inf


def _is_instance_with(value: Any, *methods: str) -> bool:
    # Some methods, such as a stack's predict, show on the instance only once it is fitted.
    return not isinstance(value, type) and all(hasattr(value, m) or hasattr(type(value), m) for m in methods)


def _is_random_state(value: Any) -> bool:
    is_source = isinstance(value, np.random.RandomState | np.random.Generator)
    return value is None or is_source or (_is_whole(value) and value >= 0)


_RULES = {
    "estimator": (
        lambda v: v is None or _is_instance_with(v, "fit", "predict"),
        "None or an object with fit and predict, such as SVC()",
    ),
    "n_estimators": (
        lambda v: 1 <= v <= MAX_MEMBERS if _is_whole(v) else isinstance(v, str) and v == "auto",
        f"a whole number from 1 to {MAX_MEMBERS:,}, or 'auto'",
    ),
    "sampler": (
        lambda v: v is None or _is_instance_with(v, "draw"),
        "None or an object with a draw method, such as bagging.sampling.Stratified()",
    ),
    "voting": (lambda v: isinstance(v, str) and v in VOTINGS, f"one of {VOTINGS}"),
    "max_samples": (lambda v: v is None or _is_size(v), "None, a count or a share above 0"),
    "max_features": (lambda v: _is_size(v) and (_is_whole(v) or v <= 1), "a count, or a share in (0, 1]"),
    "bootstrap": (_is_flag, "True or False"),
    "bootstrap_features": (_is_flag, "True or False"),
    "oob_score": (lambda v: _is_flag(v) or (isinstance(v, str) and v == "auto"), "'auto', True or False"),
    "warm_start": (_is_flag, "True or False"),
    "n_jobs": (lambda v: v is None or (_is_whole(v) and v != 0), "None or a whole number other than 0"),
    "random_state": (_is_random_state, "None, a whole number of at least 0, a RandomState or a Generator"),
    "verbose": (lambda v: _is_flag(v) or (_is_whole(v) and v >= 0), "a whole number of at least 0"),
}


def check_arguments(model: Any) -> None:
    """Check each argument by itself."""
    for name, (is_valid, expected) in _RULES.items():
        if hasattr(model, name) and not is_valid(value := getattr(model, name)):
            raise ValueError(
                f"The {name!r} parameter of {type(model).__name__} must be {expected}. Got {value!r} instead."
            )


def read_groups(groups: Any, n_rows: int) -> Ints | None:
    """Number the groups in the order of their first rows, so that their names change nothing."""
    if groups is None:
        return None
    labels = np.asarray(groups, dtype=object if isinstance(groups, list | tuple) else None)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups has shape {labels.shape}, and needs one label for each of {n_rows} rows.")
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(label, len(numbers)) for label in labels.ravel().tolist()])
    for label, number in numbers.items():
        if label is None or str(label == label) != "True":  # pandas' NA is neither equal nor unequal
            raise ValueError(f"groups has a missing value in row {np.argmax(codes == number)}.")
    return codes


def as_chances(weights: Floats | None) -> Floats | None:
    """A copy of the weights whose largest is 1, or None if all are equal."""
    return None if weights is None or weights.min() == weights.max() else weights / weights.max()


def plan_draws(
    model: Any, target: Target, weights: Floats | None, groups: Ints | None, n_columns: int | None
) -> DrawPlan:
    """The draws that the arguments of `model` ask for, on this learning set."""
    _check_sampler(model, target, groups)
    n_rows = len(target.values)
    n_units = n_rows if groups is None else int(groups.max()) + 1
    return DrawPlan(
        seeds=(read_seed(model.random_state),),
        starts=(0,),
        n_rows=n_rows,
        n_units=n_units,
        n_draws=_count_draws(model, n_units, weights, groups),
        replace=bool(model.bootstrap),
        sampler=copy.deepcopy(model.sampler),
        y=_sampler_target(model.sampler, target, groups),
        weights=weights,
        groups=groups,
        n_columns=n_columns or 1,
        n_features=_count_features(model, n_columns),
        replace_features=bool(model.bootstrap_features),
    )


def read_seed(random_state: Any) -> int:
    if _is_whole(random_state):
        return int(random_state)
    source = random_state if hasattr(random_state, "bytes") else check_random_state(None)
    return int.from_bytes(source.bytes(8), "little") >> 1


def _check_sampler(model: Any, target: Target, groups: Ints | None) -> None:
    sampler, name = model.sampler, type(model.sampler).__name__
    if isinstance(sampler, Stratified | Balanced) and target.classes is None:
        raise ValueError(f"The sampler {name} draws by class, so it does not work for regression.")
    if not model.bootstrap and sampler is not None and type(sampler) not in (Stratified, Balanced):
        raise ValueError(f"The sampler {name} does not combine with bootstrap=False.")
    if isinstance(sampler, Blocks) and groups is not None:
        raise ValueError("The sampler Blocks does not combine with groups. Use one of them.")


def _sampler_target(sampler: Any, target: Target, groups: Ints | None) -> Array | None:
    if sampler is None or type(sampler) in (Blocks, Poisson):
        return None
    y = target.original
    if type(sampler) in (Stratified, Balanced):
        y = target.values.astype(np.min_scalar_type(target.n_outputs))  # small integers sort in linear time
    if groups is None:
        return y.copy()
    by_group = y[np.unique(groups, return_index=True)[1]]
    if np.array_equal(by_group[groups], y):
        return by_group
    if isinstance(sampler, Stratified | Balanced):
        raise ValueError(
            f"The sampler {type(sampler).__name__} combines with groups only if each group has one class."
        )
    return None


def _count_draws(model: Any, n_units: int, weights: Floats | None, groups: Ints | None) -> int:
    size = model.max_samples
    if model.bootstrap:
        limit, reason = MAX_DRAWS, "the most that a draw can hold"
    elif weights is None:
        limit, reason = n_units, "all there are, and bootstrap=False draws none twice"
    else:
        limit = int(np.count_nonzero(weights if groups is None else np.bincount(groups, weights)))
        reason = "all that have a non-zero sample_weight, and bootstrap=False draws none twice"
    if size is None:
        return n_units if isinstance(model.sampler, Balanced) else min(n_units, limit)
    n_draws = int(size) if _is_whole(size) else max(int(size * n_units), 1)
    if n_draws > limit:
        unit = "rows" if groups is None else "groups"
        raise ValueError(f"max_samples={size} asks for {n_draws} {unit}, but {limit} are {reason}.")
    return n_draws


def _count_features(model: Any, n_columns: int | None) -> int | None:
    size = model.max_features
    if n_columns is None:
        if size != 1 or model.bootstrap_features:
            raise ValueError("max_features and bootstrap_features choose columns, but X has none.")
        return None
    n_features = int(size) if _is_whole(size) else max(int(size * n_columns), 1)
    if n_features > n_columns:
        raise ValueError(f"max_features must be <= n_features, but is {size} and X has {n_columns} columns.")
    return n_features if n_features < n_columns or model.bootstrap_features else None
