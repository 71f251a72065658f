"""How the package's own learners read X: every container becomes one float64 matrix."""

from bagging._columns.columns import Columns, Encoded
from bagging._columns.values import Kind, Level

__all__ = ["Columns", "Encoded", "Kind", "Level"]
