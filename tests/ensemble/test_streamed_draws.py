from itertools import pairwise

import numpy as np
import pytest
from samples import rng

from bagging import BaggingRegressor
from bagging._core.target import Target
from bagging._data.fingerprint import chain, checksum
from bagging._data.prepared import PreparedData
from bagging._ensemble.draws.streamed import drawn_rows


def plan_of(n_rows, **arguments):
    data = PreparedData(None, Target.of_numbers(np.broadcast_to(0.0, (n_rows, 1))))
    return BaggingRegressor(random_state=3, **arguments)._settings().plan_draws(data, 5)


@pytest.mark.parametrize("bootstrap", [True, False])
@pytest.mark.parametrize("max_features", [1.0, 2])
@pytest.mark.parametrize(("n_rows", "max_samples"), [(9, 1), (9, 9), (100_000, 40), (100_000, 0.8)])
def test_ranges_add_up_to_the_draw_of_the_whole_table(n_rows, max_samples, max_features, bootstrap):
    plan = plan_of(n_rows, max_samples=max_samples, max_features=max_features, bootstrap=bootstrap)
    ranges = [range(*edges) for edges in pairwise([0, 1, n_rows // 2, n_rows])]
    for member in range(3):
        rows = np.concatenate([own.start + drawn_rows(plan, member, own) for own in ranges])
        assert np.array_equal(rows, np.repeat(np.arange(n_rows), plan.draw(member).counts))


def test_a_draw_from_ten_billion_rows_needs_no_count_per_row():
    rows = drawn_rows(plan_of(10**10, max_samples=4000), 0, range(10**10))
    assert np.bincount(rows * 4 // 10**10) == pytest.approx([1000] * 4, abs=110)


@pytest.mark.parametrize("cut", [0, 1, 333, 1000])
def test_checksums_of_parts_chain_to_that_of_the_whole(cut):
    X = rng().normal(size=(1000, 7))
    assert chain(checksum(X[:cut]), checksum(X[cut:]), X[cut:].size) == checksum(X)
