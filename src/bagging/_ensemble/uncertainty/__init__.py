"""What intervals, sets and standard errors are computed from."""

from bagging._ensemble.uncertainty.conformal import ROUNDING, Scores
from bagging._ensemble.uncertainty.jackknife import Jackknife
from bagging._ensemble.uncertainty.residual_scale import Reads, Spread, fit_spread

__all__ = ["ROUNDING", "Jackknife", "Reads", "Scores", "Spread", "fit_spread"]
