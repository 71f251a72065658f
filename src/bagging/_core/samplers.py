"""What the ensemble needs to know of a sampler, beside its draws."""

from typing import Any, NamedTuple


class SamplerTraits(NamedTuple):
    """The built-in samplers declare theirs as `_traits`. A user's own sampler has the defaults."""

    by_class: bool = False  # it draws from each class apart
    balances: bool = False  # as many rows from each class as the rarest has
    corrects_prior: bool = False  # the bag's probabilities go back to the real class shares
    block_length: int = 0  # it draws runs of so many consecutive rows
    round_length: int = 0  # so many members in turn share their random numbers
    can_draw_distinct: bool = False  # it combines with bootstrap=False
    is_built_in: bool = False  # its counts need no check


def traits_of(sampler: Any) -> SamplerTraits:
    if sampler is None:
        return SamplerTraits(can_draw_distinct=True, is_built_in=True)
    traits = getattr(sampler, "_traits", SamplerTraits())
    if type(sampler).__module__ == "bagging.sampling":
        return traits._replace(is_built_in=True)
    return traits._replace(can_draw_distinct=False)  # a subclass may draw otherwise
