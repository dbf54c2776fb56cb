"""Scores of yes-or-no predictions. The last axis runs over rows, and the others broadcast."""

import numpy as np

from whyfun.arrays import Bools, Floats


def accuracy(truth: Bools, predicted: Bools, weights: Floats | None = None) -> Floats:
    """The share of right predictions; for `weights`, see `mcc`."""
    return _share(truth == predicted, weights)


def mcc(truth: Bools, predicted: Bools, weights: Floats | None = None) -> Floats:
    """Matthews's correlation, or 0 where the truth or the prediction never varies.

    `weights`, of shape (rows, samples), adds a last axis with one score for each sample.

    >>> float(mcc(np.array([True, True, False, False]), np.array([True, True, False, False])))
    1.0
    """
    true, said = _share(truth, weights), _share(predicted, weights)
    covariance = _share(truth & predicted, weights) - true * said
    spread = np.sqrt(true * (1 - true) * said * (1 - said))
    return np.asarray(np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 0))


def _share(hits: Bools, weights: Floats | None) -> Floats:
    if weights is None:
        return np.asarray(hits.mean(axis=-1))
    return np.asarray(hits @ weights / weights.sum(axis=0))
