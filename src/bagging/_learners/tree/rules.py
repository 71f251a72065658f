"""A tree's arguments, checked and turned into numbers."""

import math
from numbers import Integral, Real
from typing import Any, NamedTuple

_NO_LIMIT = 2**30


class Rules(NamedTuple):
    """How a tree grows on one learning set."""

    entropy: bool
    max_depth: int
    min_split: int
    min_leaf: int
    min_share: float  # of the root's weight, in a leaf
    max_leaves: int  # 0 for no limit
    max_features: int


def read_rules(tree: Any, n_rows: int, n_columns: int) -> Rules:
    """The rules for a tree that is fitted to so many rows and columns."""
    if not isinstance(tree.criterion, str) or tree.criterion not in tree._criteria:
        raise refusal("criterion", tree.criterion, " or ".join(map(repr, tree._criteria)))
    min_leaf = _rows("min_samples_leaf", tree.min_samples_leaf, 1, n_rows)
    min_share = tree.min_weight_fraction_leaf
    if isinstance(min_share, bool) or not isinstance(min_share, Real) or not 0 <= float(min_share) <= 0.5:
        raise refusal("min_weight_fraction_leaf", min_share, "a number from 0 to 0.5")
    return Rules(
        entropy=tree.criterion == "entropy",
        max_depth=_NO_LIMIT if tree.max_depth is None else count("max_depth", tree.max_depth, 1),
        min_split=max(_rows("min_samples_split", tree.min_samples_split, 2, n_rows), 2 * min_leaf),
        min_leaf=min_leaf,
        min_share=float(min_share),
        max_leaves=0 if tree.max_leaf_nodes is None else count("max_leaf_nodes", tree.max_leaf_nodes, 2),
        max_features=_columns(tree.max_features, n_columns),
    )


def refusal(name: str, value: Any, allowed: str) -> ValueError:
    return ValueError(f"{name} must be {allowed}, not {value!r}.")


def count(name: str, value: Any, least: int, others: str = "") -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise refusal(name, value, f"a whole number of at least {least}{others}")
    return min(int(value), _NO_LIMIT)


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
