"""A tree's arguments, checked and turned into numbers."""

import math
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from bagging._util.arguments import is_auto, is_number, is_whole, refusal
from bagging._util.types import Floats

_NO_LIMIT = 2**30
_FREE_LEVELS = 4  # gain about as much by chance as a number does, from its choice of cuts
_SYNONYMS = {"log_loss": "entropy", "friedman_mse": "squared_error"}  # each pair ranks all splits alike
_LENIENCE = 1 - 1e-9  # a value that is exactly at its limit passes, however its sum is rounded


class Rules(NamedTuple):
    """How a tree grows on one learning set."""

    criterion: str  # "gini", "entropy", "squared_error", "poisson" or "absolute_error"
    splitter: str
    max_depth: int
    min_split: int
    min_leaf: int
    min_share: float  # of the root's weight, in a leaf
    min_decrease: float  # of the impurity, times the node's share of the weight
    max_leaves: int  # 0 for no limit
    max_features: int
    free_levels: int  # with more in a node, a category's gain is lowered by what chance explains


def read_rules(tree: Any, n_rows: int, n_columns: int) -> Rules:
    """The rules for a tree that is fitted to so many rows and columns."""
    criterion = _choice("criterion", tree.criterion, tree._criteria)
    min_leaf = _rows("min_samples_leaf", tree.min_samples_leaf, 1, n_rows)
    return Rules(
        criterion=_SYNONYMS.get(criterion, criterion),
        splitter=_choice("splitter", tree.splitter, ("best", "random")),
        max_depth=_NO_LIMIT if tree.max_depth is None else count("max_depth", tree.max_depth, 1),
        min_split=max(_rows("min_samples_split", tree.min_samples_split, 2, n_rows), 2 * min_leaf),
        min_leaf=min_leaf,
        min_share=amount("min_weight_fraction_leaf", tree.min_weight_fraction_leaf, 0.5) * _LENIENCE,
        min_decrease=amount("min_impurity_decrease", tree.min_impurity_decrease) * _LENIENCE,
        max_leaves=0 if tree.max_leaf_nodes is None else count("max_leaf_nodes", tree.max_leaf_nodes, 2),
        max_features=_columns(tree.max_features, n_columns),
        free_levels=_FREE_LEVELS if is_auto(tree.max_categories) else _NO_LIMIT,
    )


def check_poisson(values: Floats) -> None:
    if (values < 0).any():
        row = np.nonzero(values < 0)[0][0]
        raise ValueError(f'criterion="poisson" is for counts and rates, but y is negative in row {row}.')
    if not values.any(axis=0).all():
        raise ValueError('criterion="poisson" needs a target with some values above 0, but y has none.')


def count(name: str, value: Any, least: int, others: str = "") -> int:
    if not is_whole(value) or int(value) < least:
        raise refusal(name, value, f"a whole number of at least {least}{others}")
    return min(int(value), _NO_LIMIT)


def amount(name: str, value: Any, most: float = math.inf) -> float:
    if not is_number(value) or not 0 <= float(value) <= most:
        raise refusal(
            name, value, f"a number from 0 to {most}" if most < math.inf else "a number of at least 0"
        )
    return float(value)


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise refusal(name, value, f"{', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}")
    return value


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1


def _rows(name: str, value: Any, least: int, n_rows: int) -> int:
    if _is_share(value):
        return max(math.ceil(value * n_rows), least)
    return count(name, value, least, ", or a share of the rows")


def _columns(value: Any, n_columns: int) -> int:
    if value is None:
        return n_columns
    if isinstance(value, str) and value in ("sqrt", "log2"):
        return max(int(getattr(math, value)(n_columns)), 1)
    if _is_share(value):
        return max(int(value * n_columns), 1)
    return min(count("max_features", value, 1, ', a share of the columns, "sqrt", "log2" or None'), n_columns)
