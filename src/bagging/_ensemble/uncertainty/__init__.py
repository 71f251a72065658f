"""What intervals, sets and standard errors are computed from."""

from bagging._ensemble.uncertainty.conformal import ROUNDING, ConformalScores
from bagging._ensemble.uncertainty.jackknife import Jackknife
from bagging._ensemble.uncertainty.residual_scale import Reads, ResidualScale, fit_residual_scale
