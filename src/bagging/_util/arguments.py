"""Checks of users' arguments. To Python True is the number 1, and here it is no number."""

from numbers import Integral, Real
from typing import Any

import numpy as np


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def refusal(name: str, value: Any, allowed: str) -> ValueError:
    return ValueError(f"{name} must be {allowed}, not {value!r}.")


def check_argument(estimator: Any, name: str, is_valid: Any, allowed: str) -> None:
    if not is_valid:
        raise refusal(name, getattr(estimator, name), allowed)


def check_flag(estimator: Any, name: str) -> None:
    check_argument(estimator, name, is_flag(getattr(estimator, name)), "True or False")


def check_whole(estimator: Any, name: str, least: int, most: int) -> None:
    is_valid = is_whole(value := getattr(estimator, name)) and least <= int(value) <= most
    check_argument(estimator, name, is_valid, f"a whole number from {least} to {most:,}")


def keep_arguments(self: Any, **arguments: Any) -> None:
    """Store an estimator's arguments under their own names. Its `__init__` passes `**locals()`."""
    vars(self).update(arguments)
