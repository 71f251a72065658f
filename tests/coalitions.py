"""Shapley values by their definition."""

import itertools
import math

import numpy as np
import pandas as pd


def shapley(worth, n_columns):
    """(columns, ...) from the worth of every mask of known columns."""
    worths = {mask: worth(np.array(mask)) for mask in itertools.product([False, True], repeat=n_columns)}

    def gain(mask, j):
        chance = 1 / (n_columns * math.comb(n_columns - 1, sum(mask)))
        return chance * (worths[(*mask[:j], True, *mask[j + 1 :])] - worths[mask])

    return np.array([sum(gain(mask, j) for mask in worths if not mask[j]) for j in range(n_columns)])


def outputs(model, X):
    result = model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)
    return np.hstack(result) if isinstance(result, list) else result


def mixed(row, background, known):
    """The background, with the known columns from a table of one row."""
    if not isinstance(background, pd.DataFrame):
        return np.where(known, row, background)
    return background.assign(**{name: row[name].array.repeat(len(background)) for name in row.columns[known]})


def interventional(model, row, background):
    return shapley(lambda known: outputs(model, mixed(row, background, known)).mean(axis=0), row.shape[1])


def adds_up(why, model, X):
    return np.allclose(why.base_values + why.values.sum(axis=1), outputs(model, X), rtol=1e-10, atol=1e-10)
