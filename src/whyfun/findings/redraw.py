"""Redraw a feature as the design drew it, and see how often chance looks as strong.

A feature's evidence is a vector of z-scores, one for each shape that its effect may take and
for each product with another feature. The statistic is their prior-weighted Bayes factor.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from whyfun.arrays import Floats

Orders = NDArray[np.int16]

MOST_UNITS = 600
"""More units than this are pooled at random into this many, which are still independent."""
ENOUGH_EXCEEDING = 40
LEAST_REDRAWS = 2000
"""More than this are drawn only to tell very small p-values apart."""
SHRINKAGE = 0.88
"""The share of a real effect's z² that is signal, at the strength that is hardest to call."""


@dataclass(frozen=True)
class Redraw:
    """One feature's z-scores, and how to get those of redrawn designs."""

    observed: Floats
    variances: Floats
    """Of the scores before they were standardised."""
    units: int
    draw: Callable[[int, int], Floats]
    """(redraws, z-scores) for the batch with this number and size."""
    bounded: bool
    """Whether the z-scores' tails are known to be no heavier than normal ones."""


def by_permuting(shapes: Floats, leads: int, residuals: Floats, seed: int) -> Redraw:
    """Shuffle the units' (units, shapes) against their (units, 1 + partners) residuals.

    The first residual meets every shape. The others are already multiplied by a partner, and
    meet the first `leads` shapes.
    """
    units = len(shapes)
    own, other = np.sum(shapes**2, axis=0), np.sum(residuals**2, axis=0) / max(units - 1, 1)
    variances = np.append(own * other[0], np.outer(own[:leads], other[1:]))
    # Single precision is ample for comparing redraws, and twice as fast.
    scaled = (shapes * _reciprocal_root(own)).astype(np.float32)
    rest = (residuals * _reciprocal_root(other)).astype(np.float32)
    plain, by_partner, leading = rest[:, 0].copy(), rest[:, 1:].copy(), scaled[:, :leads].T.copy()

    def score(orders: Orders, inverses: Orders) -> Floats:
        products = [lead.take(orders) @ by_partner for lead in leading]
        return np.hstack([plain.take(inverses) @ scaled, *products])

    def draw(batch: int, size: int) -> Floats:
        return score(*_permutations(units, size, seed, batch))

    unmoved = np.arange(units, dtype=np.int16)[None]
    return Redraw(score(unmoved, unmoved)[0].astype(float), variances, units, draw, bounded=False)


def by_flipping(contributions: Floats, least_variances: Floats, seed: int) -> Redraw:
    """Flip the sign of each unit's (units, scores): for pairs, swap its games' values.

    A rare level whose rows all gave the common answer has tiny contributions of one sign, which
    flipping would call strong evidence. `least_variances` prevents that.
    """
    units = len(contributions)
    variances = np.sum(contributions**2, axis=0)
    scaled = (contributions * _reciprocal_root(variances)).astype(np.float32)
    variances = np.maximum(variances, least_variances)
    observed = contributions.sum(axis=0) * _reciprocal_root(variances)

    def draw(batch: int, size: int) -> Floats:
        return np.asarray(_signs(units, size, seed, batch) @ scaled)

    return Redraw(observed, variances, units, draw, bounded=True)


def p_value(redraw: Redraw, prior: Floats, choices: int, most_redraws: int) -> float:
    """The chance of so large a Bayes factor, by Besag and Clifford's sequential rule.

    The first `choices` scores, if any, are those of unordered choices, which may all differ.
    """
    observed = _log_bayes_factor(redraw.observed[None], prior, choices)[0]
    # Some shape's own factor is at least the average, and a normal tail bounds the chance of that.
    bound = 2 * len(prior) * float(np.exp(-min(observed / SHRINKAGE, 600)))
    if redraw.bounded and bound < 1e-7:
        return bound
    exceeding = done = batch = 0
    while done < most_redraws:
        size = min(100 * 3**batch, 700, most_redraws - done)
        factors = _log_bayes_factor(redraw.draw(batch, size), prior, choices)
        hits = np.flatnonzero(factors >= observed - 1e-4)  # A tie counts, despite rounding.
        if exceeding + len(hits) >= ENOUGH_EXCEEDING:
            return ENOUGH_EXCEEDING / float(done + hits[ENOUGH_EXCEEDING - exceeding - 1] + 1)
        exceeding, done, batch = exceeding + len(hits), done + size, batch + 1
        if done >= LEAST_REDRAWS and exceeding >= ENOUGH_EXCEEDING // 8:
            break
    exact = (exceeding + 1) / (done + 1)
    return exact if exceeding else min(exact, bound)


def _log_bayes_factor(scores: Floats, prior: Floats, choices: int) -> Floats:
    evidence = SHRINKAGE / 2 * scores**2
    top = evidence.max(axis=1)
    # Clipped, since numbers too small for single precision are very slow.
    relative = np.exp((evidence - top[:, None]).clip(-50))
    factor = top + np.log(relative @ prior.astype(scores.dtype))
    if choices:
        # The same prior variance spread over all the choices, relative to one choice's factor.
        signal = SHRINKAGE / (1 - SHRINKAGE)
        each = 2 * signal / choices
        spread = np.sum(scores[:, :choices] ** 2, axis=1) * each / (1 + each) / 2
        spread += (np.log1p(signal) - choices * np.log1p(each)) / 2
        factor = np.logaddexp(factor, spread + np.log(prior[:choices].sum())) - np.log(2)
    return np.asarray(factor)


def _reciprocal_root(variances: Floats) -> Floats:
    """Zero for a score that cannot vary."""
    return np.asarray((variances > 1e-9) / np.sqrt(np.maximum(variances, 1e-9)))


# Every feature uses the same redraws, which leaves each test exact and saves making them anew.
@lru_cache(maxsize=32)
def _permutations(units: int, size: int, seed: int, batch: int) -> tuple[Orders, Orders]:
    unmoved = np.broadcast_to(np.arange(units, dtype=np.int16), (size, units))
    orders = np.random.default_rng([seed, batch]).permuted(unmoved, axis=1)
    inverses = np.empty((size, units), dtype=np.int16)
    np.put_along_axis(inverses, orders, unmoved, axis=1)
    return np.ascontiguousarray(orders), inverses


@lru_cache(maxsize=32)
def _signs(units: int, size: int, seed: int, batch: int) -> NDArray[np.float32]:
    return np.random.default_rng([seed, batch]).choice(np.array([-1, 1], np.float32), (size, units))
