"""Columns that a model computes from the user's. docs/architecture.md shows how to add a kind."""

from bagging._data.derived.arithmetic import OPERATIONS, Arithmetic
from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.combination import Combination
from bagging._data.derived.dates import Calendar
from bagging._data.derived.layout import MatrixLayout, finite
from bagging._data.derived.level_effects import LevelEffects
from bagging._data.derived.level_order import LevelOrder
from bagging._data.derived.level_sums import MANY_LEVELS, LevelRows, Scores, by_level
from bagging._data.derived.registry import KINDS, find_derived, is_looked_at, read_derived, write_derived
from bagging._data.derived.text import FreeText
