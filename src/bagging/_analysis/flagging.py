"""What a classifier's answers come to for the one class that matters."""

from typing import Any, NamedTuple

import numpy as np

from bagging._analysis.scoring import roc_auc
from bagging._core import Target, average, choose_classes
from bagging._ensemble import Ensemble
from bagging._util.types import Floats, Ints


class Flagging(NamedTuple):
    """Out-of-bag figures of the model itself. A row is flagged if the model answers `label`."""

    label: Any
    position: int
    threshold: float
    leads: bool  # the class is rare or has a threshold, so the error rate says little
    share: float  # of the rows that have the label
    roc_auc: float
    flagged: float
    precision: float
    recall: float
    latest_flagged: float  # of the latest period's rows, or NaN
    latest_recall: float


def judged_rows(bag: Ensemble) -> tuple[Floats, Target, Floats]:
    """Give the out-of-bag outputs, the target and the weights, which are 0 for rows without outputs.

    Of a table in partitions, they are those of a sample.
    """
    sample = getattr(bag, "sample", None)
    sums = bag.out_of_bag() if sample is None else sample.accumulator
    outputs = bag.oob_outputs if sample is None else sums.mean()
    weights = bag.plan.row_weights() if sample is None else 1.0
    return np.nan_to_num(outputs), sums.target, np.where(sums.count > 0, weights, 0.0)


def flagging_of(bag: Ensemble, latest: Ints | None = None) -> Flagging | None:
    """Follow the class that has a threshold, or else the rarer of two. None if there is no such class."""
    rule = bag.threshold
    if not bag.task.classify or not bag.is_judged or (rule is None and bag.task.n_outputs != 2):
        return None
    outputs, target, weights = judged_rows(bag)
    sizes = np.bincount(target.values, weights, 2)
    position = int(sizes[1] <= sizes[0]) if rule is None else rule.positive
    is_positive = target.values == position
    is_flagged = choose_classes(outputs, rule) == position
    latest_weights = weights * np.isin(np.arange(len(weights)), () if latest is None else latest)
    return Flagging(
        label=bag.task.classes.tolist()[position],
        position=position,
        threshold=0.5 if rule is None else rule.level,
        leads=rule is not None or target.constant_summary(weights).rare_class() is not None,
        share=average(is_positive, weights),
        roc_auc=roc_auc(outputs, target, weights, position),
        flagged=average(is_flagged, weights),
        precision=average(is_positive, weights * is_flagged),
        recall=average(is_flagged, weights * is_positive),
        latest_flagged=average(is_flagged, latest_weights),
        latest_recall=average(is_flagged, latest_weights * is_positive),
    )
