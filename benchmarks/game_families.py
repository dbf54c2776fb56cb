"""Kinds of simulated game, each a rule for how much a tester likes a setting of it.

A family draws one game at random. Its settings run from 0 to 1, and `liking(x, testers)` takes
them as (settings, ...) beside testers' arrays that broadcast with the rest. None of this shares
code or formulas with whyfun's model.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit

OBSTACLES = 24


@dataclass(frozen=True)
class Testers:
    """What is hidden about each tester. All but `luck` and `taste` have shape (testers,)."""

    skill: np.ndarray
    camp: np.ndarray
    """−1 or 1."""
    taste: np.ndarray
    """(settings, testers) Standard normal."""
    luck: np.ndarray
    """(OBSTACLES, testers) Standard normal, and drawn anew for each round."""

    def take(self, rows: np.ndarray | slice) -> "Testers":
        return Testers(*(getattr(self, field.name)[..., rows] for field in fields(self)))


@dataclass(frozen=True)
class Game:
    liking: Callable[[np.ndarray, Testers], np.ndarray]
    acting: int
    """The first so many settings matter, and the rest do nothing."""
    switches: tuple[int, ...] = ()
    """The settings that are only ever 0 or 1."""


def bell(gap: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-0.5 * (gap / width) ** 2)


def weighted_sum(rng: np.random.Generator, count: int) -> Callable[[np.ndarray], np.ndarray]:
    """A random mix of the first settings, with mean 0 and standard deviation 1."""
    weights = rng.uniform(0.5, 1.5, count) * rng.choice([-1, 1], count, p=[0.3, 0.7])
    weights *= np.sqrt(12) / np.linalg.norm(weights)
    return lambda x: sum(weight * (value - 0.5) for weight, value in zip(weights, x, strict=False))


def sweet_spots(rng: np.random.Generator) -> Game:
    """Three settings each have a best value of their own, which differs a little by tester."""
    peaks, widths, sizes = rng.uniform([0.15, 0.18, 0.6], [0.85, 0.35, 1.4], (3, 3)).T

    def liking(x, testers):
        gaps = [x[n] - peaks[n] - 0.08 * testers.taste[n] for n in range(3)]
        return sum(sizes[n] * bell(gaps[n], widths[n]) for n in range(3))

    return Game(liking, 3)


def challenge(rng: np.random.Generator) -> Game:
    """Three settings add up to a challenge, which is best near the tester's skill."""
    total, ideal = weighted_sum(rng, 3), rng.uniform(-0.7, 0.7)
    spread, boredom = rng.uniform(0.3, 0.6), rng.uniform(0.5, 1)

    def liking(x, testers):
        excess = total(x) - ideal - spread * testers.skill
        return -np.hypot(0.5, excess * np.where(excess < 0, boredom, 1))

    return Game(liking, 3)


def ratio(rng: np.random.Generator) -> Game:
    """One setting is right only in proportion to another, and a third helps a little."""
    spans, ideal = rng.uniform(1.5, 3, 2), rng.uniform(-0.3, 0.3)
    width, slope = rng.uniform(0.25, 0.45), rng.uniform(-0.4, 0.4)

    def liking(x, testers):
        first, second = (np.log((1 + spans[n] * x[n]) / (1 + spans[n] / 2)) for n in range(2))
        return bell(first - second - ideal - 0.12 * testers.taste[0], width) + slope * x[2]

    return Game(liking, 3)


def cliff(rng: np.random.Generator) -> Game:
    """More of two settings is more exciting, until the game is suddenly beyond the tester."""
    total, edge, drop = weighted_sum(rng, 2), rng.uniform(0.2, 1), rng.uniform(2.5, 4)
    peak = rng.uniform(0.2, 0.8)

    def liking(x, testers):
        pace = total(x)
        beyond = expit((pace - edge - 0.25 * testers.skill) / 0.06)
        return (1 - beyond) * 0.7 * pace - beyond * (drop - 1.5) + 0.6 * bell(x[2] - peak, 0.3)

    return Game(liking, 3)


def weakest_link(rng: np.random.Generator) -> Game:
    """The worst of three settings decides. Each is best at one end or somewhere between."""
    peaks = np.where(rng.random(3) < 0.5, rng.choice([0, 1], 3), rng.uniform(0.25, 0.75, 3))
    reach = np.maximum(peaks, 1 - peaks) * rng.uniform(0.9, 1.3, 3)

    def liking(x, testers):
        faults = [np.abs(x[n] - peaks[n] - 0.06 * testers.taste[n]) / reach[n] for n in range(3)]
        return -np.maximum(np.maximum(faults[0], faults[1]), faults[2])

    return Game(liking, 3)


def two_camps(rng: np.random.Generator) -> Game:
    """Two camps want different amounts of two settings, and agree on a third."""
    centres, halves = rng.uniform(0.4, 0.6, 2), rng.uniform(0.15, 0.3, 2) * rng.choice([-1, 1], 2)
    peak = rng.uniform(0.15, 0.85)

    def liking(x, testers):
        gaps = [x[n] - centres[n] - halves[n] * testers.camp for n in range(2)]
        return bell(np.hypot(*gaps), 0.3) + 0.5 * bell(x[2] - peak, 0.28)

    return Game(liking, 3)


def mode_switch(rng: np.random.Generator) -> Game:
    """A switch moves another setting's sweet spot, and a third setting has diminishing returns."""
    low, shift = rng.uniform(0.15, 0.35), rng.uniform(0.3, 0.5)
    bonus, size = rng.uniform(-0.4, 0.4), rng.uniform(0.4, 0.8)

    def liking(x, testers):
        gap = x[1] - low - shift * x[0] - 0.07 * testers.skill
        return bell(gap, 0.22) + bonus * x[0] + size * (1 + 0.4 * testers.taste[2]) * np.sqrt(x[2])

    return Game(liking, 3, switches=(0,))


def runner(rng: np.random.Generator) -> Game:
    """A bot plays an endless runner with three lives, and enjoys close calls and getting far.

    The settings are scroll speed, jump speed, gravity and the spacing of the obstacles. The bot
    aims at the middle of each jump's window, and misses it by more the less skill and rest it has.
    """
    height, length = rng.uniform(0.7, 1.1), rng.uniform(0.8, 1.4)
    clumsiness, thrill = rng.uniform(0.05, 0.09), rng.uniform(1.5, 3)

    def liking(x, testers):
        speed, jump, gravity = 5 + 7 * x[0], 8 + 5 * x[1], 18 + 22 * x[2]
        between = (6 + 10 * x[3]) / speed
        above = 2 * np.sqrt(np.maximum(jump**2 - 2 * gravity * height, 0)) / gravity
        window = (above - length / speed) / 2
        rest = between - 2 * jump / gravity
        error = clumsiness * np.exp(-0.3 * testers.skill) * (1 + 2 * expit(-rest / 0.12))
        lives, cleared, close_calls = 3, 0, 0
        for luck in testers.luck:
            margin = window - np.abs(error * luck)
            made_it = (lives > 0) & (margin > 0)
            cleared, close_calls = cleared + made_it, close_calls + (made_it & (margin < 0.12))
            lives = lives - (margin <= 0)
        waiting = np.maximum(rest - 0.6, 0)
        return (cleared + thrill * close_calls) / OBSTACLES - 0.4 * waiting

    return Game(liking, 4)


def noise(rng: np.random.Generator) -> Game:
    """No setting matters."""
    return Game(lambda x, testers: 0 * x[0] * testers.skill, 0)


FAMILIES = {
    family.__name__: family
    for family in (
        sweet_spots,
        challenge,
        ratio,
        cliff,
        weakest_link,
        two_camps,
        mode_switch,
        runner,
    )
}
