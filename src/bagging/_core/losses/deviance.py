"""The deviance of proportional hazards (LeBlanc and Crowley 1992).

The truth is (rows, 2): a row's events, and those that the average hazard gives in its time.
"""

import numpy as np
from scipy.special import kl_div

from bagging._core.losses.base import Loss
from bagging._util.types import Floats


class Deviance(Loss):
    title = "deviance"
    task_name = "survival"

    def value(self, outputs: Floats, truth: Floats) -> Floats:
        return 2 * kl_div(truth[:, 0], self.hessian(outputs, truth)[:, 0])

    def gradient(self, scores: Floats, truth: Floats) -> Floats:
        return self.hessian(scores, truth) - truth[:, :1]

    def hessian(self, scores: Floats, truth: Floats) -> Floats:
        return np.exp(scores) * truth[:, 1:]

    def best_constant(self, truth: Floats, shares: Floats) -> Floats:
        return np.log(shares @ truth[:, :1] / (shares @ truth[:, 1:]))
