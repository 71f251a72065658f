"""What a loss must tell.

`outputs` and `truth` are (rows, outputs), in the target's own unit; the truth of a class is a row of 0 and 1.
*Scores* are outputs after the link, which is the scale on which models are added up.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bagging._util.graph import Graph
from bagging._util.types import Floats

MAX_LOG = 700.0  # of an output, which then stays finite


@dataclass(frozen=True)
class Loss(ABC):
    name: str  # in the registry
    title: ClassVar[str]  # of its mean, for users
    task_name: ClassVar[str] = "regression"
    is_quadratic: ClassVar[bool] = False  # in the scores, so that one Newton step finds the minimum

    @abstractmethod
    def value(self, outputs: Floats, truth: Floats) -> Floats:
        """Each row's loss, summed over its outputs. It is 0 where they are right."""

    @abstractmethod
    def gradient(self, scores: Floats, truth: Floats) -> Floats:
        """The derivative of half the loss by each score."""

    @abstractmethod
    def hessian(self, scores: Floats, truth: Floats) -> Floats:
        """The second derivative of half the loss by each score, or a stand-in. It is always positive."""

    @abstractmethod
    def best_constant(self, truth: Floats, shares: Floats) -> Floats:
        """The one row of outputs with the least mean loss. The rows' `shares` add up to 1."""

    def residuals(self, scores: Floats, truth: Floats) -> Floats:
        """What a model that corrects these scores should learn: the negative gradient, in their unit.

        For squared error it is the truth less the scores. A row whose scores are NaN gets 0.
        """
        step = 1 / np.nanmean(self.hessian(scores, truth), axis=0)
        return np.nan_to_num(0 - step * self.gradient(scores, truth))

    @property
    def has_link(self) -> bool:
        """Whether scores differ from outputs."""
        return type(self).link is not Loss.link

    def link(self, outputs: Floats) -> Floats:
        """Turn outputs into scores. Any finite output of a member must give a finite score."""
        return outputs

    def inverse_link(self, scores: Floats) -> Floats:
        return scores

    def add_link(self, graph: Graph, outputs: str) -> str:
        """Add the ONNX operators for `link`, for outputs to which it need not apply a floor."""
        if self.has_link:
            raise ValueError(f"Cannot export the link of the loss {self.name!r} to ONNX.")
        return outputs

    def add_inverse_link(self, graph: Graph, scores: str) -> str:
        """Add the ONNX operators for `inverse_link`, and return the name of their result."""
        return scores

    def refusal(self, truth: Floats) -> str | None:
        """What the target has that this loss cannot take, such as "negative values"."""
        return None
