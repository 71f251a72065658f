"""Rows that were never out-of-bag, and whether figures that leave them out still hold.

With few members, the rows that none left out are a random sample, and leaving them out is harmless. But a
row's weight is its chance of being drawn, so a heavy row is in every draw, and so is a class that the
sampler draws whole. A score without those rows describes other data.
"""

from dataclasses import dataclass, replace

import numpy as np

from bagging._core import Classification, Target
from bagging._ensemble.draws import DrawPlan
from bagging._util.messages import remedy
from bagging._util.types import Bools, Floats, Ints
from bagging._util.words import counted, quoted

_HEAVY = 2  # times the mean weight
_NOTABLE, _SERIOUS = 0.02, 0.1  # shares of the weight, or of a constant guess's loss
_BY_CHANCE = 0.01  # a class that is less likely to be missed than this was not missed by chance
_TRIAL_MEMBERS = 30


@dataclass(frozen=True)
class NeverOutOfBag:
    """Rows that matter, and that no member could judge."""

    cause: str  # the start of a sentence
    is_serious: bool  # no score, interval or set holds; otherwise they are somewhat off

    def explain(self, plan: DrawPlan, target: Target) -> str:
        """The cause, its effect and a remedy. It makes some hundred trial draws."""
        effect = "There is no valid" if self.is_serious else "That may bias the"
        return f"{self.cause}. {effect} out-of-bag score, interval or set. " + _remedy(plan, target)


def find_never_out_of_bag(count: Ints, weights: Floats | None, target: Target) -> NeverOutOfBag | None:
    """`count` is the number of members that left each row out. None if the other rows stand for all."""
    if count.all():
        return None
    rows = slice(None) if weights is None else np.flatnonzero(weights)
    is_never_out, target = count[rows] == 0, target[rows]
    if is_never_out.all() or not is_never_out.any():  # with no row to judge by, there are no figures
        return None
    shares = np.full(len(count), 1 / len(count)) if weights is None else weights[rows] / weights.sum()
    whole = _whole_class(is_never_out, shares, target) if isinstance(target.task, Classification) else None
    heavy = _heavy_rows(is_never_out, shares, target)
    return heavy if heavy and heavy.is_serious else whole or heavy


def _whole_class(is_never_out: Bools, shares: Floats, target: Target) -> NeverOutOfBag | None:
    """A class of one row cannot be both learned and judged, so it counts only by its weight."""
    labels = target.values
    sizes, missing, masses = (np.bincount(labels, amounts) for amounts in (None, is_never_out, shares))
    rates = (missing.sum() - missing) / np.maximum(len(labels) - sizes, 1)  # among the other classes
    is_unlikely = (sizes > 1) & (len(sizes) * rates**sizes < _BY_CHANCE)
    if not (lost := np.flatnonzero((missing == sizes) & (is_unlikely | (masses >= _SERIOUS)))).size:
        return None
    label = quoted(target.task.classes.tolist()[lost[0]])
    return NeverOutOfBag(f"Every draw holds all rows of class {label}, so no member can judge them", True)


def _heavy_rows(is_never_out: Bools, shares: Floats, target: Target) -> NeverOutOfBag | None:
    lost = is_never_out & (shares * len(shares) > _HEAVY)
    if shares[is_never_out].sum() - is_never_out.mean() > 2 * _SERIOUS:  # many rows, each somewhat heavy
        lost = is_never_out
    if not lost.any():
        return None
    losses = shares * _constant_losses(shares, target)
    weight, loss = shares[lost].sum(), losses[lost].sum() / (losses.sum() or 1)
    if max(weight, loss) < _NOTABLE:
        return None
    held = f"{weight:.0%} of the weight" + f" and {loss:.0%} of a constant guess's error" * bool(
        loss > 2 * weight
    )
    cause = (
        f"Heavy rows are in every draw, so no member can judge {counted(int(lost.sum()), 'row')} with {held}"
    )
    return NeverOutOfBag(cause, bool(max(weight, loss) >= _SERIOUS))


def _constant_losses(shares: Floats, target: Target) -> Floats:
    """Each row's loss under the best constant, in any unit."""
    if isinstance(target.task, Classification):
        return np.subtract(1, np.bincount(target.values, shares)[target.values])
    values = target.as_outputs()
    values = (values - values[0]) / (np.ptp(values) or 1)
    return ((values - shares @ values) ** 2).sum(axis=1)


def _remedy(plan: DrawPlan, target: Target) -> str:
    """Smaller draws leave more rows out. Halve them until a few members judge all rows that matter."""
    if plan.class_chances is not None:
        return 'Set class_weight="balanced_subsample", which leaves the draws alone.'
    size = plan.n_draws
    while size > 1:
        trial = replace(plan, n_draws=size)
        count = sum(
            trial.out_of_bag(draw.counts).astype(np.intp) for draw in trial.draws(range(_TRIAL_MEMBERS))
        )
        if np.any(count) and not find_never_out_of_bag(np.asarray(count), plan.weights, target):
            smaller = f"Set `max_samples` to {size} and" if size < plan.n_draws else "Raise"
            return remedy(f"{smaller} `n_estimators` to at least 100.")
        size //= 2
    return "Cap the largest weights, or measure the model on held-out rows."
