"""Kaplan-Meier curves, on a bounded number of stretches of time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bagging._util.types import Array, Bools, Floats, Ints

MAX_STAGES = 120  # ten years of months; with this many, an exit fits in a byte
_PRIOR = 0.01  # events for each row, which keep a ratio of very few from being 0 or infinite


def hazards(events: Array, leaving: Array) -> Floats:
    """Divide the events at each time, along the last axis, by all rows that leave then or later."""
    at_risk = np.cumsum(leaving[..., ::-1], axis=-1)[..., ::-1]
    return np.divide(events, at_risk, out=np.zeros(at_risk.shape), where=at_risk > 0)


def kaplan_meier(event: Bools, time: Floats, weights: Floats) -> tuple[Floats, Array]:
    """Give the distinct times, and the chance of no event by each."""
    times, places = np.unique(time, return_inverse=True)
    rates = hazards(np.bincount(places, weights * event), np.bincount(places, weights))
    return times, np.cumprod(1 - rates)


@dataclass(frozen=True, eq=False)
class Timeline:
    """The times of the events, pooled into *stages*. If they are few enough, each has its own.

    A row's *exit* is twice the number of stages in which it was at risk, plus 1 if it had the event.
    """

    first: Floats  # by stage: the time of its first event
    last: Floats
    hazard: Floats  # of all learning rows
    end: float  # the last time that was observed, with an event or without

    @classmethod
    def of(cls, event: Bools, time: Floats, weights: Floats) -> Self:
        times, survival = kaplan_meier(event, time, weights)
        events = np.bincount(np.searchsorted(times, time), weights * event)
        stages = _pool(times[events > 0], events[events > 0], 1 - survival[events > 0])
        starts = np.flatnonzero(np.diff(stages, prepend=-1))
        first = times[events > 0][starts]
        last = np.maximum.reduceat(times[events > 0], starts)
        line = cls(first, last, np.zeros(len(first)), float(times[-1]))
        counts = np.bincount(line.exits(event, time), weights, line.n_exits)
        return cls(first, last, _stage_hazards(counts), line.end)

    @property
    def n_exits(self) -> int:
        return 2 * len(self.first) + 2

    @property
    def cumulative(self) -> Floats:
        """The events that the average hazard gives in 0, 1, ... stages, after Nelson and Aalen."""
        return np.append(0, np.cumsum(self.hazard))

    def exits(self, event: Bools, time: Floats) -> Ints:
        """A censored row was at risk in a stage if it lasted to the middle of that."""
        middles = self.first + (self.last - self.first) / 2
        until_event = np.searchsorted(self.last[:-1], time) + 1
        return np.where(event, 2 * until_event + 1, 2 * np.searchsorted(middles, time, "right"))

    def curves(self, counts: Floats, times: Floats) -> Floats:
        """Turn (rows, exits) weights into (rows, times) chances of no event. They are NaN past the end.

        Within a stage, a curve falls in a straight line from the first event to the last.
        """
        survival = np.ones((len(counts), len(self.first) + 1))
        np.cumprod(1 - self._hazards(counts), axis=1, out=survival[:, 1:])
        stage = np.searchsorted(self.last[:-1], times)
        first = self.first[stage]
        last = self.last[stage]
        is_within = (first < times) & (times < last)
        passed = np.divide(times - first, last - first, out=1.0 * (times >= last), where=is_within)
        before = survival[:, stage]
        after = survival[:, stage + 1]
        curves = np.minimum(after + (1 - passed) * (before - after), before)
        return np.where(times > self.end, np.nan, np.where(passed > 0, curves, before))

    def _hazards(self, counts: Floats) -> Floats:
        """Once none of the rows is at risk, their hazard stays the multiple of the average that it was."""
        prior = _PRIOR * counts.sum(axis=1)
        expected = (counts * np.repeat(self.cumulative, 2)).sum(axis=1)
        ratio = (counts[:, 1::2].sum(axis=1) + prior) / (expected + prior)
        n_stages = (counts.shape[1] - 1 - (counts[:, ::-1] > 0).argmax(axis=1)) // 2
        rows, stages = np.nonzero(np.arange(len(self.hazard)) >= n_stages[:, None])
        found = _stage_hazards(counts)
        found[rows, stages] = 1 - (1 - self.hazard[stages]) ** ratio[rows]
        return found


def _pool(times: Floats, events: Array, fallen: Floats) -> Ints:
    """Number the stage of each time. None spans much of the events, of the curve's fall or of the time."""
    if len(times) <= MAX_STAGES:
        return np.arange(len(times))
    progress = sum(part / part[-1] for part in (np.cumsum(events), fallen, times)) / 3
    middles = progress - np.diff(progress, prepend=0) / 2  # so that a time of many events stands alone
    return np.minimum(MAX_STAGES * middles, MAX_STAGES - 1).astype(np.intp)


def _stage_hazards(counts: Array) -> Floats:
    events = counts[..., 3::2]
    return hazards(events, events + counts[..., 2::2])
