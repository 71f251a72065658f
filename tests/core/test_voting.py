import numpy as np
import pytest
from samples import rng

from bagging import vote

SAYS = np.array([[[0.1, 0.9]], [[0.6, 0.4]], [[0.55, 0.45]]])


def test_rules_can_disagree():
    assert vote(SAYS, "majority")[0] == pytest.approx([2 / 3, 1 / 3])
    assert vote(SAYS, "soft")[0] == pytest.approx([1.25 / 3, 1.75 / 3])
    assert vote(SAYS, "majority", [3, 1, 0])[0] == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("rule", ["majority", "soft"])
def test_a_whole_weight_is_a_repeated_member(rule):
    says, weights = rng().dirichlet(np.ones(4), (5, 30)), [2, 0, 1, 3, 1]
    assert vote(says, rule, weights) == pytest.approx(vote(np.repeat(says, weights, axis=0), rule))


def test_an_undecided_member_votes_for_the_lowest_class():
    assert vote([[[0.2, 0.4, 0.4]]], "majority").tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((SAYS, "hard"), "rule"),
        ((SAYS[0], "soft"), "shape"),
        ((SAYS[:0], "soft"), "shape"),
        ((SAYS * np.nan, "majority"), "finite"),
        ((SAYS, "soft", [1, 2]), "3 members"),
        ((SAYS, "soft", [1, -1, 1]), "negative"),
        ((SAYS, "soft", [0, 0, 0]), "zero"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        vote(*arguments)
