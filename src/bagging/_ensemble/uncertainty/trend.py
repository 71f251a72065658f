"""How the size of the residuals follows the prediction.

A leaf of a few dozen rows can span orders of magnitude, or hold both exact and noisy rows. The bag's own
prediction tells them apart more finely.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from bagging._util.types import Floats

_UNITS_PER_BIN = 50
_MAX_BINS = 40
_EXACT = 1e-6  # the size in a bin without any residual, as a share of the smallest other


@dataclass(frozen=True, eq=False)
class Trend:
    """A line through the bins' typical predictions and residuals, for one target."""

    predictions: Floats  # rising
    sizes: Floats  # positive

    @classmethod
    def fit(cls, predictions: Floats, residuals: Floats, n_units: int) -> Self:
        """Bins have equal counts, but equal predictions share one. So a target's many zeros get their own."""
        n_bins = min(max(n_units // _UNITS_PER_BIN, 1), _MAX_BINS)
        places = ((rankdata(predictions) - 0.5) * n_bins / len(predictions)).astype(np.intp)
        bins = [places == place for place in np.unique(places)]
        centres = np.array([np.quantile(predictions[rows], 0.5, method="lower") for rows in bins])
        sizes = np.array([np.sqrt(residuals[rows]).mean() ** 2 for rows in bins])
        least = _EXACT * sizes[sizes > 0].min() if sizes.any() else 1.0
        return cls(centres, np.maximum(sizes, max(least, np.finfo(float).tiny)))

    def at(self, predictions: Floats) -> Floats:
        return np.interp(predictions, self.predictions, self.sizes)
