"""What intervals, sets and standard errors are computed from."""

from bagging._ensemble.uncertainty.conformal import ConformalScores
from bagging._ensemble.uncertainty.jackknife import Jackknife
from bagging._ensemble.uncertainty.residual_scale import ResidualScale, fit_residual_scale, readable_data
from bagging._ensemble.uncertainty.spread import MemberQuantiles
from bagging._ensemble.uncertainty.storage import read_scale, write_scale
from bagging._ensemble.uncertainty.table_storage import (
    read_conformal,
    read_jackknife,
    write_conformal,
    write_jackknife,
)
