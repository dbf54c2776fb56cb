"""The one dataset type that selectors, findings and the report share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from whyfun.arrays import Bools, Floats, Ints
from whyfun.study import Role, Study, Value, Variable

# Answers to "which game was more fun?"
SECOND, FIRST, BOTH, NEITHER = 0.0, 1.0, 2.0, 3.0


@dataclass(frozen=True)
class Comment:
    """A tester's free text, with the settings of each game that they played."""

    text: str
    games: tuple[dict[str, Value], ...]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Sessions (one game a row) or comparisons (two), coded as by `Variable.encode`."""

    study: Study
    """As analysed: a mean of `items` is a plain number, and ratings made into pairs `compare`."""
    features: tuple[Variable, ...]
    """The study's features; each option of a `ticks` question is a No/Yes feature of its own."""
    values: Floats
    """(rows, games, features); NaN where missing. A trait is the same in both games."""
    outcomes: dict[str, Floats]
    """(rows,) each; NaN where missing. A comparison holds FIRST, SECOND, BOTH or NEITHER."""
    players: Ints
    """(rows,) Who played, counted from 0 in order of appearance."""
    groups: Ints
    """(rows,) Rows with one number stay together in every split. No player spans two groups."""
    order: Floats | None = None
    """(rows,) A session's place in its player's sequence, if the study names one."""
    quit: Bools | None = None
    """(rows,) Whether the player left before the end, where that was recorded."""
    notes: tuple[str, ...] = ()
    """Every row dropped and value set aside, and anything else noticed while reading."""
    comments: tuple[Comment, ...] = ()
    reliability: dict[str, float] = field(default_factory=dict)
    """Cronbach's alpha of each variable that is the mean of several items."""
    first_known: bool = True
    """Whether game 0 of a pair was played first. If not, sides are random: no order effect."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def pairwise(self) -> bool:
        return bool(self.values.shape[1] == 2)

    @property
    def player_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.players)))

    def with_role(self, *roles: Role) -> list[int]:
        """The places of the features that have one of these roles."""
        return [place for place, feature in enumerate(self.features) if feature.role in roles]

    def varies(self) -> Bools:
        """(features,) Whether each feature takes more than one value."""
        highest = np.fmax.reduce(self.values, axis=(0, 1), initial=-np.inf)
        return np.asarray(highest > np.fmin.reduce(self.values, axis=(0, 1), initial=np.inf))

    def take(self, rows: Ints | Bools) -> Self:
        """These rows only. Players and groups keep their numbers."""
        return replace(
            self,
            values=self.values[rows],
            outcomes={name: answers[rows] for name, answers in self.outcomes.items()},
            players=self.players[rows],
            groups=self.groups[rows],
            order=None if self.order is None else self.order[rows],
            quit=None if self.quit is None else self.quit[rows],
        )

    def answered(self, outcome: str) -> Self:
        """The rows that have this outcome."""
        known = ~np.isnan(self.outcomes[outcome])
        return self if known.all() else self.take(known)

    def keep(self, places: Sequence[int]) -> Self:
        """These features only."""
        features = tuple(self.features[place] for place in places)
        return replace(self, features=features, values=self.values[:, :, list(places)])

    def filled(self) -> Floats:
        """`values` without gaps: the median, or for `choices` one more choice after the last."""
        values = self.values.copy()
        for place in np.flatnonzero(np.isnan(values).any(axis=(0, 1))):
            feature, column = self.features[place], values[:, :, place]
            missing = np.isnan(column)
            unordered = feature.kind == "choices" or missing.all()
            column[missing] = len(feature.options) if unordered else np.median(column[~missing])
        return values

    def unordered(self) -> Bools:
        """(features,) Whether each feature's codes are mere names."""
        return np.array([feature.kind == "choices" for feature in self.features], dtype=bool)

    def variants(self) -> Ints:
        """(rows, games) One number for each distinct setting of all the parameters."""
        rows, games, _ = self.values.shape
        numbers = np.zeros(rows * games, dtype=np.int64)
        for place in self.with_role("parameter"):
            distinct, codes = np.unique(self.values[:, :, place].ravel(), return_inverse=True)
            numbers = np.unique(numbers * len(distinct) + codes, return_inverse=True)[1]
            if numbers.max(initial=0) == len(numbers) - 1:
                break
        return numbers.reshape(rows, games)
