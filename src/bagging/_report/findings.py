"""What matters most, in sentences."""

import math
from collections.abc import Iterator

import numpy as np

from bagging._analysis import OPTIMISTIC, Importance, date_warning
from bagging._display import figure
from bagging._ensemble import MAX_AUTO_MEMBERS, TOLERANCE
from bagging._report.subject import Subject
from bagging._util.words import counted

_SMALL_GAIN = 0.03  # of the loss
_FEW_UNITS = 30
_ALMOST_PERFECT = 0.1  # of a constant guess's error
_DOMINANT = 0.9  # of all columns' importance
_MINOR = 0.1  # of the largest importance
_NAMED_COLUMNS = 3
_UNSEEN = {
    "rows": "it",
    "distinct rows": "it or a copy of it",
    "groups": "its group",
    "blocks": "it or its neighbours",
}


def setting(oob: Subject) -> str:
    """What was fitted to what."""
    bag, plan = oob.bag, oob.bag.plan
    data = counted(plan.n_rows, "row" if plan.weights is None else "weighted row")
    if plan.given_groups is not None:
        data += f" in {counted(plan.n_units, 'group')}"
    if bag.header.n_columns:
        data += f" with {counted(bag.header.n_columns, 'column')}"
    copies = f"Copies of earlier rows make up {counted(plan.n_copies, 'row')}. " if plan.n_copies else ""
    judging = f"Each row is judged only by members that never saw {_UNSEEN[plan.unit_name]}."
    return f"{bag.describe()}, fitted to {data}. {copies}{judging}"


def headline(oob: Subject) -> list[tuple[str, str]]:
    """Up to three errors, each with whose it is."""
    own = oob.deciding_errors
    losses = {
        "of the bag": own.bag,
        f"of one {oob.bag.member_noun}": own.member,
        "of a constant guess": own.constant,
    }
    if oob.later:
        later = oob.later._all.deciding_errors()
        losses = {
            "on later rows, in a backtest": later.bag,
            "of a constant guess on them": later.constant,
            "of this model, out-of-bag": own.bag,
        }
    name = oob.bag.task.plain_error_name if own is oob.errors else oob.loss.title
    text = oob.error_text if own is oob.errors else figure
    return [(text(loss), f"{name} {owner}") for owner, loss in losses.items() if not math.isnan(loss)]


def findings(oob: Subject, importance: Importance | None) -> list[str]:
    quality = oob.leading_findings()
    if not quality:
        quality = [_later_quality(oob) if oob.later else _quality(oob), *_rare_class(oob)]
    return [*quality, *([_reliance(importance)] if importance else [])]


def cautions(oob: Subject, importance: Importance | None) -> list[str]:
    time = _drift(oob) if oob.later else filter(None, [date_warning(oob)])
    return [*time, *_weaknesses(oob), *_doubts(oob, importance)]


def _quality(oob: Subject) -> str:
    errors, reach = oob.errors, 2 * oob.errors.standard_error
    bounds = ""
    if reach > 0:
        low, high = np.clip(
            [errors.bag - reach, errors.bag + reach], 0, 1 if oob.bag.task.error_is_rate else np.inf
        )
        bounds = f" (likely between {oob.error_text(low)} and {oob.error_text(high)})"
    return oob.quality(oob.error_text(errors.bag), bounds, oob.error_text(errors.constant))


def _later_quality(oob: Subject) -> str:
    assert oob.later
    loss = oob.later._all.deciding_errors().bag
    result = oob.missed.format(oob.error_text(loss))
    if oob.deciding_errors is not oob.errors:
        result = f"had a {oob.loss.title} of {figure(loss)}"
    return f"{oob.backtest_setting()} They {result}. That is the best guide to this model's error in use."


def _drift(oob: Subject) -> Iterator[str]:
    if oob.is_worse_later():
        yield "The backtest is worse on later rows, so the out-of-bag figures on this page flatter the model."
    yield from oob.later_cautions()


def _rare_class(oob: Subject) -> Iterator[str]:
    """The overall error says little of it."""
    errors = oob.errors
    if errors.rare_class is None or math.isnan(errors.on_rare_class):
        return
    truth, outputs = oob.target.values[oob.rows], oob.bag.oob_outputs[oob.rows]
    if (truth == errors.rare_class).all():
        return
    label = oob.bag.task.classes.tolist()[errors.rare_class]
    found = f"Out-of-bag, it finds {1 - errors.on_rare_class:.0%} of the rarest class, “{label}”"
    if (outputs.argmax(axis=1) == errors.rare_class).any():
        found += f", and is right {oob.score('precision', pos_label=label):.0%} of the times that it says so"
    auc = oob.score("roc_auc", pos_label=label)
    yield f"{found}. Its ROC AUC for that class is {auc:.3f}; chance is 0.5."


def size(oob: Subject) -> str:
    """Whether more members would help."""
    count, noun, needed = oob.bag.n_members, oob.bag.member_noun, oob.moments.members_needed(TOLERANCE)
    if math.isnan(needed):
        return f"There are too few {noun}s to tell how many are needed. Fit more."
    loss = oob.squared_error
    if needed <= count:
        return (
            f"More {noun}s would not help: no number of them would lower the {loss} by over {TOLERANCE:.0%}."
        )
    floor, variance = oob.moments.floor_and_variance()
    gain = variance / (count * floor + variance)
    enough = (
        f"About {10 * math.ceil(needed / 10):,}"
        if needed <= MAX_AUTO_MEMBERS
        else f"Over {MAX_AUTO_MEMBERS:,}"
    )
    return (
        f"More {noun}s would help{' little' * (gain < _SMALL_GAIN)}: they could lower the {loss} by up to "
        f"{gain:.1%}. {enough} would come within {TOLERANCE:.0%} of the best."
    )


def _reliance(importance: Importance) -> str:
    is_clear = importance.mean > np.maximum(2 * importance.standard_error, _MINOR * importance.mean.max())
    top = [j for j in importance._top(len(is_clear)) if is_clear[j]][:_NAMED_COLUMNS]
    if not top:
        return "No single column clearly matters to it."
    *others, last = (f"“{importance.names[j]}”" for j in top)
    return f"It relies most on {', '.join(others)}{' and ' * bool(others)}{last}."


def _weaknesses(oob: Subject) -> Iterator[str]:
    errors = oob.deciding_errors
    is_balanced = oob.bag.plan.traits.balances
    is_corrected = oob.bag.is_calibrated or oob.bag.prior is not None
    if not oob.beats_constant():
        trade = " Balanced draws accept more errors in all, to find more of the rare class."
        is_traded = is_balanced and not is_corrected and errors.rare_class is not None
        is_traded = is_traded and not oob.leading_findings()  # those go by the ROC AUC
        measure = "the backtest" if oob.later else "the out-of-bag figures"
        yield f"By {measure}, the bag is not clearly better than a constant guess." + trade * is_traded
    if oob.bag.threshold or (is_balanced and not is_corrected):
        return
    if errors.rare_class is not None and errors.on_rare_class > 2 * errors.bag:
        label = oob.bag.task.classes[errors.rare_class]
        draws = (
            "" if oob.bag.is_calibrated else " or balanced draws" + " without correct_prior" * is_corrected
        )
        yield (
            f"The classes are uneven. On the rarest, “{label}”, the bag is wrong "
            f"{oob.error_text(errors.on_rare_class)} of the time. "
            f"A lower threshold{draws} would find more of it. Choose one by cost with bagging fit --costs, "
            "or give it to set_threshold."
        )


def _doubts(oob: Subject, importance: Importance | None) -> Iterator[str]:
    """Reasons to distrust the figures."""
    plan, errors = oob.bag.plan, oob.errors
    if oob.bag.is_optimistic:
        yield OPTIMISTIC
    if oob.never_out_of_bag:
        yield oob.never_out_of_bag
    elif n_unscored := int(np.count_nonzero(oob.weights)) - len(oob.rows):
        yield f"The figures leave out {counted(n_unscored, 'row')} that no member could judge. Fit more."
    if (n_units := len(np.unique(plan.independent_units()[oob.rows]))) < _FEW_UNITS:
        yield f"With only {counted(n_units, plan.unit_name[:-1])}, all figures are rough."
    plain_error = oob.bag.task.plain_error
    is_perfect = plain_error(errors.bag) < _ALMOST_PERFECT * plain_error(errors.constant)
    if is_perfect and importance and len(importance.names) > 1:
        [top] = importance._top(1)
        if importance.mean[top] > _DOMINANT * np.maximum(importance.mean, 0).sum():
            yield (
                f"“{importance.names[top]}” alone almost gives the answer. Check that it is known before the "
                "target is."
            )
