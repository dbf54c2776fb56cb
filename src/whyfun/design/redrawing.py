"""How a feature's values could have fallen otherwise: the null distribution of a test."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from whyfun.arrays import Ints, Singles, count_distinct, renumber

Orders = NDArray[np.int16]
Values = NDArray[np.uint16] | Ints

MOST_UNITS = 600
"""More units than this are pooled into this many, which are still independent."""
FEWEST_GROUPS = 5
"""With fewer players or groups, nothing can be said of people beyond them."""
FEWEST_FLIPPED_GROUPS = 12
"""Flipping fewer groups than this could never give a small enough p."""


@dataclass(frozen=True, eq=False)
class Redrawing:
    """The units to which a feature was assigned, and how to assign it again."""

    units: Ints
    """(games, rows) Each game's unit."""
    shuffled: bool
    """Whether its values are shuffled among the units. If not, each unit's evidence is flipped,
    which for a pair is swapping the two games' values."""
    clusters: Ints | None = None
    """(rows,) Players or groups that span several units, and may each have a taste of their own."""
    of_variants: bool = False

    @property
    def count(self) -> int:
        return int(self.units.max()) + 1


@dataclass(frozen=True, eq=False)
class Layout:
    """What a table's rows share. They are sorted by group and player."""

    players: Ints
    groups: Ints
    draws: Ints
    """(games, rows) The draw that gave each game its settings. A pair that is played in both
    orders is one draw, and pairs made from ratings share the draws of their sessions."""
    matches: Ints | None = None
    """(rows,) Gatherings of players who also played in others. Their rows need not be adjacent."""

    def redrawings(self, values: Values, variants: Ints | None, *, drawn: bool) -> list[Redrawing]:
        """Each way in which a feature's rows depend on one another. It must pass under all.

        Args:
            values: (games, rows) The feature.
            variants: (games, rows) For a hand-picked parameter, which repeated game was played.
            drawn: Whether it is a randomised parameter.
        """
        found, games = [], len(values)
        if variants is not None and (variants := renumber(variants)).max() < MOST_UNITS:
            found.append(Redrawing(variants, shuffled=True, of_variants=True))
        elif variants is not None:
            found += [Redrawing(_pooled(each, games), False, of_variants=True) for each in variants]

        if self.matches is not None:
            shared, count = is_constant(values, self.matches), self.matches.max() + 1
            if shared or count >= FEWEST_FLIPPED_GROUPS:
                shuffled = shared and games == 1 and count <= MOST_UNITS
                found.append(Redrawing(_pooled(self.matches, games), bool(shuffled)))

        groups, draws = self.groups[-1] + 1, self.draws.max() + 1
        sessions = not np.array_equal(self.draws[0], self.draws[-1])
        if is_constant(values, self.groups):
            units, shuffled = self.groups, games == 1
        elif sessions and draws <= MOST_UNITS and not is_constant(values, self.players):
            return [*found, Redrawing(self.draws, True, self._clusters(draws))]
        elif groups >= (MOST_UNITS // 2 if drawn and not sessions else FEWEST_FLIPPED_GROUPS):
            units, shuffled = self.groups, False
        elif is_constant(values, self.players):
            units, shuffled = self.players, games == 1
        else:
            units, shuffled = self.draws[0], drawn and games == 1
        count = int(units.max()) + 1
        own = Redrawing(
            _pooled(units, games), shuffled and count <= MOST_UNITS, self._clusters(count)
        )
        return [*found, own]

    def independent_values(self, values: Values, variants: Ints | None) -> int:
        """How many separate values of a feature the table holds."""
        if variants is not None:
            return count_distinct(variants)
        wider = (each for each in (self.groups, self.matches, self.players) if each is not None)
        units = (each for each in wider if is_constant(values, each))
        return int(next(units, self.draws).max()) + 1

    def _clusters(self, units: int) -> Ints | None:
        return self.groups if FEWEST_GROUPS <= self.groups[-1] + 1 < units else None


def is_constant(values: Values, units: Ints) -> bool:
    """Whether (games, rows) values never change among the rows of one unit."""
    last = np.empty(units.max() + 1, dtype=values.dtype)
    last[units] = values[0]
    return bool((values == last[units]).all())


# Every feature uses the same redraws, which leaves each test exact and saves making them anew.
@lru_cache(maxsize=32)
def permutations(units: int, count: int, seed: int, batch: int) -> tuple[Orders, Orders]:
    """(count, units) Random orders, and their inverses."""
    unmoved = np.broadcast_to(np.arange(units, dtype=np.int16), (count, units))
    orders = np.random.default_rng([seed, batch]).permuted(unmoved, axis=1)
    inverses = np.empty((count, units), dtype=np.int16)
    np.put_along_axis(inverses, orders, unmoved, axis=1)
    return np.ascontiguousarray(orders), inverses


def permutations_within(strata: Ints, count: int, seed: int, batch: int) -> tuple[Orders, Orders]:
    """As `permutations`, but no unit leaves its stratum."""
    keys = strata + np.random.default_rng([seed, batch]).random((count, len(strata)))
    orders = np.empty(keys.shape, dtype=np.int16)
    orders[:, np.argsort(strata, kind="stable")] = np.argsort(keys, axis=1)
    return orders, np.argsort(orders, axis=1).astype(np.int16)


@lru_cache(maxsize=32)
def picks(units: int, among: int, count: int, seed: int, batch: int) -> NDArray[np.uint8]:
    """(count, units) One of so many alternatives for each unit."""
    return np.random.default_rng([seed, batch]).integers(among, size=(count, units), dtype=np.uint8)


@lru_cache(maxsize=32)
def sign_flips(units: int, count: int, seed: int, batch: int) -> Singles:
    """(count, units)"""
    signs = np.array([-1, 1], np.float32)
    return np.random.default_rng([seed, batch]).choice(signs, (count, units))


def _pooled(units: Ints, games: int) -> Ints:
    return np.tile(units % MOST_UNITS, (games, 1))
