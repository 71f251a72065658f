"""How one member is boosted, and how many rounds it takes.

A quick trial, with larger steps, learns from most of the member's draw and is judged on the rest. That tells
how far to go. The member is then boosted anew on its whole draw. No row outside the draw has any effect, so
out-of-bag results stay honest.
"""

import math
from typing import NamedTuple

import numpy as np

from bagging._learners.boosted.objective import Objective, Scaled
from bagging._learners.tree.engine.boost.bins import Bins
from bagging._learners.tree.engine.boost.run import Run
from bagging._learners.tree.engine.boost.state import Rules, make_table
from bagging._learners.tree.engine.predict.tree_sum import TreeSum
from bagging._util.types import Array, Bools, Floats, Ints

_NEGLIGIBLE = 1e-20  # of the largest weight
_MIN_UNITS = 8  # with fewer, a part set aside would tell nothing
_BLIND_ROUNDS = 100  # which are then taken
_MAX_ASIDE = 10_000  # rows
_TRIAL_PACE = 3.0  # times the learning rate
_MAX_TRIAL_RATE = 0.2
_GROWTH = 0.2  # of the trial's rounds, from one look at its loss to the next
_LEAST_GROWTH = 3  # rounds
_PATIENCE = 0.5  # times the rounds to the least loss, if that is more than the recipe's
_NO_CHANGE = 0.03  # in a log-likelihood; that of classes that can be told apart would creep up for ever
_FURTHER = 1.3  # than the trial's best: more rows, smaller steps and a bag all overfit later


class Recipe(NamedTuple):
    objective: Objective
    rules: Rules
    max_rounds: int
    aside: float  # the share of a draw that judges the trial; 0 for no trial
    patience: int  # rounds without a new least loss, at the member's own rate


class Examples(NamedTuple):
    """The learning set of all members."""

    bins: Bins
    truth: Floats  # (rows, outputs)
    units: Ints  # each row's group, block or own number


def train(
    recipe: Recipe, examples: Examples, counts: Array, columns: Ints, seed: int, stop: Array
) -> list[TreeSum]:
    """Boost on the rows with these counts, and return each score's trees. The first is a constant."""
    rng = np.random.default_rng(seed)
    rows = np.flatnonzero(counts / counts.max() > _NEGLIGIBLE)
    is_aside = set_aside(examples.units[rows], examples.truth[rows], recipe.aside, rng)
    rows = np.concatenate([rows[~is_aside], rows[is_aside]])
    weights = counts[rows] / counts.max()
    weights /= weights.mean()

    scaled = recipe.objective.scale(examples.truth[rows], weights)
    truth = scaled.truth[:, -recipe.objective.n_scores :]
    table = make_table(examples.bins, rows, columns[examples.bins.varies[columns]], truth, weights)
    run = Run(table, recipe.rules, rng, stop)
    n_rounds = recipe.max_rounds
    if is_aside.any():
        n_rounds = _count_rounds(recipe, run, scaled, weights, int(np.sum(~is_aside)))
    elif recipe.aside:
        n_rounds = min(n_rounds, _BLIND_ROUNDS)

    run.restart(scaled.first_scores, recipe.rules.learning_rate)
    return [
        TreeSum.join([TreeSum.constant(baseline, len(rows)), trees.times(unit)])
        for trees, baseline, unit in zip(run.grow(n_rounds), scaled.baseline, scaled.unit, strict=True)
    ]


def set_aside(units: Ints, truth: Floats, share: float, rng: np.random.Generator) -> Bools:
    """Choose whole units, evenly over the classes or the range of the target. At least one is left."""
    if share == 0:
        return np.zeros(len(units), bool)
    _, firsts, places = np.unique(units, return_index=True, return_inverse=True)
    if len(firsts) < _MIN_UNITS:
        return np.zeros(len(units), bool)
    share = max(min(share, _MAX_ASIDE / len(units), 1 - 2 / len(firsts)), 1 / len(firsts))
    shuffled = rng.permutation(len(firsts))
    own = truth[firsts[shuffled]]
    ordered = shuffled[np.argsort(own[:, 0] if own.shape[1] == 1 else own.argmax(axis=1), kind="stable")]
    spots = np.arange(rng.random() / share, len(firsts), 1 / share).astype(np.intp)
    return np.isin(places, ordered[spots[spots < len(firsts)]])


def _count_rounds(recipe: Recipe, run: Run, scaled: Scaled, weights: Floats, n_learning: int) -> int:
    """Run the trial on the first `n_learning` rows, and return the rounds that the member should take."""
    rate = recipe.rules.learning_rate
    pace = min(_TRIAL_PACE, max(_MAX_TRIAL_RATE / rate, 1))
    most = math.ceil(recipe.max_rounds / (pace * _FURTHER))

    def misfit() -> float:
        scores = run.scores_from(n_learning)
        return scaled.objective.misfit(scores, scaled.truth[n_learning:], weights[n_learning:])

    run.restart(scaled.first_scores, pace * rate)
    rounds = [0]
    misfits = [misfit()]
    best = 0
    while rounds[-1] < min(most, best + max(recipe.patience / pace, _PATIENCE * best)):
        n_more = min(max(int(_GROWTH * rounds[-1]), _LEAST_GROWTH), most - rounds[-1])
        run.advance(n_more, n_learning)
        rounds.append(rounds[-1] + n_more)
        misfits.append(misfit())
        best = rounds[np.argmax(np.array(misfits) <= min(misfits) + _NO_CHANGE)]
    # On few rows the least misfit is partly luck, so every round counts by its likelihood.
    likely_best = np.average(rounds, weights=np.exp(min(misfits) - np.array(misfits)))
    return min(max(math.ceil(pace * _FURTHER * likely_best), 1), recipe.max_rounds)
