"""Whether new rows are still like the learning set."""

from bagging._analysis.changes.result import drift
