"""Another rule than the likeliest class."""

from typing import Any, NamedTuple

import numpy as np

from bagging._core.task import Task
from bagging._util.graph import Graph
from bagging._util.types import Floats, Ints
from bagging._util.words import listing, quoted


class Threshold(NamedTuple):
    """The class at the position `positive` wins wherever its probability reaches `level`.

    Elsewhere the likeliest of the others does.
    """

    level: float
    positive: int

    def choose(self, probabilities: Floats) -> Ints:
        """Give the position of each row's class."""
        ranks = probabilities.copy()
        ranks[:, self.positive] = np.where(probabilities[:, self.positive] >= self.level, 2, -1)
        return ranks.argmax(axis=1)

    def add_to_graph(self, graph: Graph, probabilities: str, n_classes: int) -> str:
        """Add `choose` as ONNX operators."""
        own = graph.add("Gather", probabilities, np.array([self.positive]), axis=1)
        is_reached = graph.add("GreaterOrEqual", own, np.array(self.level))
        push = 2.0 * (np.arange(n_classes) == self.positive)
        ranks = graph.add("Add", probabilities, graph.add("Where", is_reached, push, -push))
        return graph.add("ArgMax", ranks, axis=1, keepdims=0)


def class_position(label: Any, task: Task) -> int:
    """Find the class that the argument `pos_label` names. None is the second of two."""
    if not task.classify:
        raise ValueError(f"pos_label names a class, and this bag is for {task.name}.")
    labels = task.classes.tolist()
    if label is None and len(labels) == 2:
        return 1
    if label is None:
        raise ValueError(f"Name the class to find with pos_label: one of {listing(labels)}.")
    if label not in labels:
        raise ValueError(f"pos_label is {quoted(label)}, which is not among the classes {listing(labels)}.")
    return labels.index(label)


def choose_classes(probabilities: Floats, threshold: Threshold | None) -> Ints:
    """Give the position of each row's class: by the threshold, or else the likeliest."""
    return probabilities.argmax(axis=1) if threshold is None else threshold.choose(probabilities)
