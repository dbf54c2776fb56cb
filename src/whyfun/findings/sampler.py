"""A Gibbs sampler for a linear model in which few of many candidate columns matter."""

import numpy as np

from whyfun.arrays import Floats, Ints
from whyfun.kernels import REORDER, kernel

TYPICAL_EFFECT = 0.28
"""The prior size of a real effect, in deviations of the outcome per deviation of a shape."""


def draw_coefficients(
    gram: Floats,
    rows: int,
    slots: Ints,
    odds: Floats,
    prior: Floats,
    *,
    draws: int,
    thinning: int,
    inflation: float,
    rng: np.random.Generator,
) -> Floats:
    """(draws, columns) from the posterior.

    `gram` is that of the columns and, last, the answers. Each slot (start, stop) holds at most
    one of its columns, chosen by `prior`, with `odds` of being filled that are relative to those
    of a feature's first shape. A column whose prior is 0 stays out. `inflation` multiplies the
    variance of the noise.
    """
    burn_in = 15
    sweeps = burn_in + draws * thinning
    coefficients = np.zeros((draws, len(prior)))
    _sweep(
        gram,
        slots,
        odds,
        prior,
        rng.random((sweeps, len(slots))),
        rng.standard_normal((sweeps, len(slots))),
        inflation / rng.chisquare(rows, sweeps),
        burn_in,
        thinning,
        coefficients,
    )
    return coefficients


@kernel(fastmath=REORDER)
def _sweep(
    gram: Floats,
    slots: Ints,
    odds: Floats,
    prior: Floats,
    uniforms: Floats,
    normals: Floats,
    noise_factors: Floats,
    burn_in: int,
    thinning: int,
    coefficients: Floats,
) -> None:
    columns = len(prior)
    left = gram[columns].copy()  # Each column's product with the residual.
    held = np.zeros(len(slots), np.int64)
    sizes = np.zeros(len(slots))
    evidence, weights = np.empty(columns), np.empty(columns)
    for sweep in range(len(uniforms)):
        squares, filled, effects, first_slots, first_filled = gram[columns, columns], 0, 0.0, 0, 0
        for slot in range(len(slots)):
            squares -= sizes[slot] * (gram[columns, held[slot]] + left[held[slot]])
            filled += sizes[slot] != 0
            effects += sizes[slot] ** 2
            first_slots += odds[slot] == 1
            first_filled += odds[slot] == 1 and sizes[slot] != 0
        noise = (max(squares, 0.0) + 1.0) * noise_factors[sweep]
        # The size and the frequency of effects are learnt from those now in the model.
        ridge = noise * (6 + filled) / (6 * TYPICAL_EFFECT**2 + effects)
        base_odds = (2 + first_filled) / (4 + first_slots - first_filled)

        for slot in range(len(slots)):
            start, stop, old, old_size = slots[slot, 0], slots[slot, 1], held[slot], sizes[slot]
            top = 0.0
            for column in range(start, stop):
                score = left[column] + old_size * gram[old, column]
                evidence[column] = score * score / (2 * noise * (gram[column, column] + ridge))
                if prior[column] > 0:
                    top = max(top, evidence[column])
            total = 0.0
            for column in range(start, stop):
                if prior[column] > 0:
                    width = np.sqrt(ridge / (gram[column, column] + ridge))
                    total += prior[column] * width * np.exp(evidence[column] - top)
                weights[column] = total
            pick = uniforms[sweep, slot] * (total + np.exp(-top) / (base_odds * odds[slot]))
            new, size = old, 0.0
            for column in range(start, stop):
                if pick < weights[column]:
                    precision = gram[column, column] + ridge
                    score = left[column] + old_size * gram[old, column]
                    new = column
                    size = score / precision + normals[sweep, slot] * np.sqrt(noise / precision)
                    break
            if size != 0 or old_size != 0:
                for column in range(columns):
                    left[column] += old_size * gram[old, column] - size * gram[new, column]
            held[slot], sizes[slot] = new, size

        if sweep >= burn_in and (sweep - burn_in) % thinning == 0:
            for slot in range(len(slots)):
                coefficients[(sweep - burn_in) // thinning, held[slot]] += sizes[slot]
