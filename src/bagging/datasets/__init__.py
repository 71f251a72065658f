"""The data of Breiman's "Bagging Predictors": two generators, and the tables that may be shared."""

from bagging.datasets._generators import make_subset_regression, make_waveform, waveform_probabilities
from bagging.datasets._shipped import NAMES, load

__all__ = ["NAMES", "load", "make_subset_regression", "make_waveform", "waveform_probabilities"]
