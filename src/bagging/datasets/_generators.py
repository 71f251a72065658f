"""Simulated data whose truth is known."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, softmax

from bagging._util.types import Floats, Ints


def _triangles(n_columns: int, height: float, peaks: ArrayLike) -> Floats:
    return np.maximum(height - np.abs(np.arange(1.0, n_columns + 1) - np.array(peaks)[:, None]), 0)


# Class k mixes row k of the first with row k of the second.
_FIRST_WAVES, _SECOND_WAVES = _triangles(21, 6, [7, 7, 15]), _triangles(21, 6, [15, 11, 11])


def make_waveform(n_samples: int = 300, *, random_state: Any = None) -> tuple[Floats, Ints]:
    """Three equally likely classes, each a random mixture of two triangular waves plus unit noise.

    Parameters
    ----------
    n_samples : int, default=300
        The number of rows.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    X : ndarray of shape (rows, 21)
    y : ndarray of shape (rows,)
        The classes 0, 1 and 2.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = make_waveform(300, random_state=0)
    >>> X.shape, np.unique(y)
    ((300, 21), array([0, 1, 2]))
    """
    rng = _generator(random_state)
    y, share = rng.integers(3, size=n_samples), rng.random((n_samples, 1))
    return share * _FIRST_WAVES[y] + (1 - share) * _SECOND_WAVES[y] + rng.normal(size=(n_samples, 21)), y


def waveform_probabilities(X: ArrayLike) -> Floats:
    """The true class probabilities of waveform rows. The likeliest class is wrong about 13.3% of the time.

    Parameters
    ----------
    X : array-like of shape (rows, 21)
        As `make_waveform` gives it.

    Returns
    -------
    ndarray of shape (rows, 3)

    Examples
    --------
    >>> import numpy as np
    >>> from bagging.datasets import make_waveform
    >>> X, y = make_waveform(1000, random_state=0)
    >>> likeliest = waveform_probabilities(X).argmax(axis=1)
    >>> print(np.mean(likeliest != y).round(1))
    0.1
    """
    rows = np.asarray(X, dtype=np.float64)
    if rows.shape[1:] != (21,):
        raise ValueError(f"X must have shape (rows, 21), not {rows.shape}.")
    # A class is a Gaussian smeared along the segment between its waves.
    segments, offsets = _FIRST_WAVES - _SECOND_WAVES, rows[:, None] - _SECOND_WAVES
    lengths = np.linalg.norm(segments, axis=1)
    along = (offsets * segments).sum(axis=2) / lengths
    across = (offsets**2).sum(axis=2) - along**2
    inside = np.minimum(
        along, lengths - along
    )  # from the nearer end, so that no two near-ones are subtracted
    near, far = log_ndtr(inside), log_ndtr(inside - lengths)
    return softmax(near + np.log1p(-np.exp(far - near)) - across / 2 - np.log(lengths), axis=1)


def make_subset_regression(
    n_samples: int = 60, *, h: int = 3, rho: float = 0.5, random_state: Any = None
) -> tuple[Floats, Floats, Floats]:
    """A linear model of 30 correlated Gaussian inputs, with a signal of variance 2 and noise of variance 1.

    Parameters
    ----------
    n_samples : int, default=60
        The number of rows.
    h : int, default=3
        The half-width of the three clusters of coefficients: 1, 3 and 5 make 3, 15 and 27 non-zero.
    rho : float, default=0.5
        Inputs i and j have covariance `rho ** abs(i - j)`.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    X : ndarray of shape (rows, 30)
    y : ndarray of shape (rows,)
    coef : ndarray of shape (30,)
        The true coefficients. There is no intercept.

    Examples
    --------
    >>> import numpy as np
    >>> X, y, coef = make_subset_regression(h=1, random_state=0)
    >>> X.shape, np.flatnonzero(coef)
    ((60, 30), array([ 4, 14, 24]))
    """
    if not h >= 1 or not -1 < rho < 1:
        raise ValueError(f"h must be at least 1 and rho between -1 and 1, not {h!r} and {rho!r}.")
    rng, covariance = _generator(random_state), subset_covariance(rho)
    coef = (_triangles(30, h, [5, 15, 25]) ** 2).sum(axis=0)
    coef *= np.sqrt(2 / (coef @ covariance @ coef))
    X = rng.normal(size=(n_samples, 30)) @ np.linalg.cholesky(covariance).T
    return X, X @ coef + rng.normal(size=n_samples), coef


def subset_covariance(rho: float) -> Floats:
    return float(rho) ** np.abs(np.arange(30) - np.arange(30)[:, None])


def _generator(random_state: Any) -> np.random.Generator:
    is_legacy = isinstance(random_state, np.random.RandomState)
    return np.random.default_rng(random_state.randint(2**31) if is_legacy else random_state)
