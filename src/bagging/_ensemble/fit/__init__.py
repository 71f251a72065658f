"""From a model's arguments and prepared data to a new `Bag`."""

from bagging._ensemble.fit.compatibility import differences
from bagging._ensemble.fit.fit import Fit
from bagging._ensemble.fit.runners import Advance, Batch, Job, cut, progress_bar
from bagging._ensemble.fit.setup import LearningSet, Setup
from bagging._ensemble.fit.sizing import TOLERANCE

__all__ = [
    "TOLERANCE",
    "Advance",
    "Batch",
    "Fit",
    "Job",
    "LearningSet",
    "Setup",
    "cut",
    "differences",
    "progress_bar",
]
