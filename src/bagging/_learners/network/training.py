"""How one network is trained, and when it stops.

It sets a part of its own draw aside, and learns from the rest at a steady rate while its loss on that part
falls. Then it goes back to its best point, and learns from the whole draw while the rate falls to zero. No
row outside the draw has any effect, so out-of-bag results stay honest.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bagging._learners.network.descent import Examples, State, descend
from bagging._learners.network.layers import count_parameters, forward, layers_of
from bagging._util.types import Array, Bools, Floats, Ints

_ASIDE, _MAX_ASIDE = 0.15, 5000  # a share of the draw, and rows
_MIN_UNITS = 16  # with fewer, a part set aside would tell nothing
_BLIND_STEPS = 100  # which are then taken
_PATIENCE = 1.5  # times the steps to the best point
_COOLING = 0.3  # likewise
_MIN_PATIENCE, _MORE_COOLING = 64, 32  # steps
# In deviations of the target. Larger errors count linearly, or one outlier would decide when to stop.
_HUBER_SCALE = 0.25
_WARM_UP = 10  # steps over which the rate rises
_STEPS_AT_ONCE = 256  # after which a fit can be cancelled
_BATCH_SIZES = (64, 512)  # least and most
_LONG_DRAW = 6000  # rows, beyond which batches grow with their square root
_AUTO_STEPS, _AUTO_EPOCHS = 2000, 20  # whichever is more


class Recipe(NamedTuple):
    sizes: Ints
    learning_rate: float
    weight_decay: float
    max_epochs: int | None


def train(
    recipe: Recipe, examples: Examples, counts: Array, units: Ints, seed: int, check: Callable[[], None]
) -> Array:
    """A network for the rows with these counts. The rows of a unit are set aside together."""
    rng, rows = np.random.default_rng(seed), np.flatnonzero(counts)
    weights = counts[rows] / counts.max()
    network = _Training(recipe, examples, rows, weights, rng, check)
    whole, is_aside = _Epochs(rows, weights, rng), _set_aside(units[rows], rng)
    epoch = len(rows) / network.batch_size
    most = recipe.max_epochs * epoch if recipe.max_epochs else max(_AUTO_STEPS, _AUTO_EPOCHS * epoch)
    n_cooling = min(_BLIND_STEPS, math.ceil(most))
    if is_aside.any():
        rest = _Epochs(rows[~is_aside], weights[~is_aside], rng)
        n_best = network.learn_while_better(rest, rows[is_aside], weights[is_aside], most / (1 + _COOLING))
        n_cooling = int(_COOLING * n_best) + min(_MORE_COOLING, n_best // 2 + 1)
    before = network.plain(network.state.parameters)
    network.learn(whole, np.linspace(min(n_cooling / _MORE_COOLING, 1), 0, n_cooling, endpoint=False))
    after = network.plain(network.state.parameters)
    return after if np.isfinite(after).all() else before


def _set_aside(units: Ints, rng: np.random.Generator) -> Bools:
    distinct, places = np.unique(units, return_inverse=True)
    share = min(_ASIDE, _MAX_ASIDE / len(units)) * (len(distinct) >= _MIN_UNITS)
    return (rng.permutation(len(distinct)) < share * len(distinct))[places]


class _Epochs:
    """Rows in shuffled epochs. In each, a row comes as often as its weight says, give or take one."""

    def __init__(self, rows: Ints, weights: Floats, rng: np.random.Generator) -> None:
        order = rng.permutation(len(rows))  # evenly spaced spots would follow a pattern in the rows
        self.rows, self.edges = rows[order], np.cumsum(weights[order])[:-1]
        self.rng, self.left = rng, rows[:0]
        self.spacing, self.is_even = weights.mean(), not np.ptp(weights)

    def take(self, n_rows: int) -> Ints:
        if (n_epochs := math.ceil((n_rows - len(self.left)) / len(self.rows))) > 0:
            epochs = np.broadcast_to(self.rows, (n_epochs, len(self.rows)))
            if not self.is_even:
                spots = (np.arange(len(self.rows)) + self.rng.random((n_epochs, 1))) * self.spacing
                epochs = self.rows[np.searchsorted(self.edges, spots, "right")]
            self.left = np.concatenate([self.left, self.rng.permuted(epochs, axis=1).ravel()])
        taken, self.left = self.left[:n_rows], self.left[n_rows:]
        return taken


class _Training:
    def __init__(
        self, recipe: Recipe, examples: Examples, rows: Ints, weights: Floats, rng: np.random.Generator,
        check: Callable[[], None],
    ) -> None:  # fmt: skip
        self.recipe, self.examples, self.check, self.n_steps = recipe, examples, check, 0
        self.batch_size = int(np.clip(_BATCH_SIZES[0] * math.sqrt(len(rows) / _LONG_DRAW), *_BATCH_SIZES))
        parameters = np.zeros(count_parameters(recipe.sizes) + recipe.sizes[0], np.float32)
        sample = (examples.inputs[rng.choice(rows, 256)] - examples.centres) * examples.allowed
        size = max(np.square(sample).sum(axis=1).mean(), 1)  # of a layer's inputs, which its weights undo
        *hidden, (last_weights, last_biases) = layers_of(parameters, recipe.sizes)
        for own_weights, biases in hidden:
            own_weights[:] = rng.normal(0, size**-0.5, own_weights.shape)
            biases[:], size = rng.normal(0, 0.1, len(biases)), len(biases)
        last_weights[:] = rng.normal(0, 0.1 * size**-0.5, last_weights.shape)  # so it starts as a constant
        means = np.average(examples.truth[rows], axis=0, weights=weights)
        last_biases[:] = np.log(means + 1e-4) if examples.classify else means
        self.state = State.start(recipe.sizes, parameters, self.batch_size)

    def learn(self, stream: _Epochs, paces: Floats) -> None:
        """One step for each of `paces`, which multiply the learning rate."""
        warmth = np.minimum((self.n_steps + 1 + np.arange(len(paces))) / _WARM_UP, 1)
        rates, smoothing = (
            self.recipe.learning_rate * paces * warmth,
            min(8 / (self.n_steps + len(paces)), 1.0),
        )
        for some in np.split(rates, range(_STEPS_AT_ONCE, len(rates), _STEPS_AT_ONCE)):
            self.check()
            batches = stream.take(len(some) * self.batch_size).reshape(len(some), -1)
            descend(
                self.state, self.examples, batches, some, self.n_steps, self.recipe.weight_decay, smoothing
            )
            self.n_steps += len(some)

    def learn_while_better(self, stream: _Epochs, rows: Ints, weights: Floats, most_steps: float) -> int:
        """End at the point of least loss on `rows`, and return the number of steps that led there."""
        inputs, truth, state = self.examples.inputs[rows], self.examples.truth[rows], self.state

        def loss(parameters: Array) -> float:
            with np.errstate(all="ignore"):  # that of a network that has diverged is never the least
                outputs = forward(
                    self.plain(parameters), state.sizes, inputs, classify=self.examples.classify
                )
                errors = (outputs - truth).astype(np.float64)
                losses = np.square(errors) if self.examples.classify else np.hypot(errors, _HUBER_SCALE)
                return weights @ losses.sum(axis=1)

        least, n_best, best = loss(state.parameters), 0, state.parameters.copy()
        while self.n_steps < most_steps and self.n_steps <= _PATIENCE * n_best + _MIN_PATIENCE:
            n_more = min(max(self.n_steps // 3, _WARM_UP), math.ceil(most_steps - self.n_steps))
            self.learn(stream, np.ones(n_more))
            if (found := loss(state.smoothed)) < least:
                least, n_best, best = found, self.n_steps, state.smoothed.copy()
        state.parameters[:] = best
        return n_best

    def plain(self, parameters: Array) -> Array:
        """The same network for inputs that are neither centred nor scaled."""
        plain, logs = np.split(parameters.copy(), [count_parameters(self.state.sizes)])
        weights, biases = layers_of(plain, self.state.sizes)[0]
        with np.errstate(all="ignore"):
            weights *= np.exp(logs) * self.examples.allowed
            biases -= weights @ self.examples.centres
        return plain
