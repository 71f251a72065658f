"""How the package's own learners read X: every container becomes one float64 matrix."""

from bagging._columns.columns import Columns
from bagging._columns.values import Kind, Level

__all__ = ["Columns", "Kind", "Level"]
