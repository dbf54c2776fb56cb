"""The shapes that an effect may take, and how plausible each is before seeing any answer."""

import numpy as np
from scipy.special import expit

from whyfun.arrays import Floats

FEW_LEVELS = 7
"""With more levels than this, an ordered feature takes the shapes of a continuous one."""


def _weigh(*families: tuple[Floats, float]) -> tuple[Floats, Floats]:
    """Stack families of shapes, sharing each family's prior weight among its members."""
    shapes = np.hstack([family for family, _ in families])
    prior = [np.full(family.shape[1], weight / family.shape[1]) for family, weight in families]
    return shapes, np.concatenate(prior)


def continuous_shapes(positions: Floats) -> tuple[Floats, Floats]:
    """(positions, shapes) and each shape's prior weight, for positions from 0 to 1.

    The first two are the slope and the central sweet spot.
    """
    at = positions[:, None]
    return _weigh(
        (at, 0.32),
        ((at - np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.15, 0.85])) ** 2, 0.28),
        (expit((at - np.linspace(0.2, 0.8, 7)) / 0.035), 0.26),
        (np.exp(-0.5 * ((at - np.linspace(0.2, 0.8, 5)) / 0.15) ** 2), 0.11),
        (np.cos(np.pi * at * np.array([3, 4, 5])), 0.03),
    )


def ordered_shapes(levels: int) -> tuple[Floats, Floats]:
    """The same for a few ordered levels: a slope, a sweet spot, steps and single levels."""
    at = np.linspace(0, 1, levels)[:, None]
    if levels == 2:
        return _weigh((at, 1.0))
    if levels > FEW_LEVELS:
        return continuous_shapes(at[:, 0])
    families = [(at, 0.5), ((at - 0.5) ** 2, 0.17), (np.tri(levels, levels - 1, -1), 0.3)]
    if levels > 3:
        families.append((np.eye(levels)[:, 1:-1], 0.1))
    return _weigh(*families)


def unordered_shapes(counts: Floats) -> tuple[Floats, Floats]:
    """Each choice against the rest, the commonest first."""
    if len(counts) == 2:
        return ordered_shapes(2)
    return _weigh((np.eye(len(counts))[:, np.argsort(-counts, kind="stable")], 1.0))
