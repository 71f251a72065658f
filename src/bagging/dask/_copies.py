"""Copies of rows in partitions, which are found in a sample of the table and scored on it.

The sample is chosen by what the rows hold. So with each row it has all its copies, in whatever partition they
are, and many of the neighbours that tell copies from chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bagging._analysis import TRIED_MEMBERS
from bagging._core import ErrorSummary, Target
from bagging._data import Encoded, find_copies, neighborhood_hashes
from bagging._ensemble import Accumulator, Bag
from bagging._util.types import Array, Ints, Table
from bagging.dask._partitions import stack

_MOST = 4  # times its share, which a partition gives where few values make the sample lumpy


class Kin(NamedTuple):
    """The sample's rows of one partition."""

    X: Table
    y: Array
    is_drawn: Array  # (members, rows), as packed bits along the members


class Rescored(NamedTuple):
    """Out-of-bag results of the sample, from the members that drew neither the row nor a copy."""

    X: Table
    sums: Accumulator
    member_errors: ErrorSummary
    share: float  # of the rows that are copies of earlier ones


def choose_kin(bag: Bag, X: Table, share: float) -> Ints:
    """Choose a partition's rows for a sample of about this share of the table."""
    spots = neighborhood_hashes(Encoded(bag.columns, X).checked) / 2.0**64
    return np.flatnonzero(spots <= share)[: int(_MOST * share * len(spots)) + 100]


def score_without_copies(bag: Bag, parts: Sequence[Kin]) -> Rescored | None:
    """None if the sample has no copies."""
    target = Target(bag.task, np.concatenate([part.y for part in parts]))
    if not len(target):
        return None
    X = stack([part.X for part in parts])
    copies = find_copies(Encoded(bag.columns, X).checked, target)
    if copies is None:
        return None
    packed = np.concatenate([part.is_drawn for part in parts], axis=1)
    sums = Accumulator.empty(target)
    member_errors = target[:0].constant_summary(None)
    for member in range(bag.n_members):
        is_drawn = np.unpackbits(packed[[member // 8]], axis=0)[member % 8]
        is_out = (np.bincount(copies, is_drawn) == 0)[copies]
        sums.add(bag.members, X, member, bag.member_weights[[member]], is_out[None], hard=bag.hard, threads=1)
        if member < TRIED_MEMBERS and is_out.any():
            unseen = np.flatnonzero(is_out)
            member_errors += target[unseen].summary(bag.members.predict(member, X, unseen))
    return Rescored(X, sums, member_errors, 1 - (copies.max() + 1) / len(copies))
