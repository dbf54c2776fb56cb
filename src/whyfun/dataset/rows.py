"""The one dataset type that selectors, findings and the report share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from whyfun.arrays import Bools, Floats, Ints, count_distinct, renumber, runs
from whyfun.design import Design, History, Rules, infer_design, number_variants
from whyfun.study import Role, Study, Value, Variable
from whyfun.tables.wording import row_list


@dataclass(frozen=True)
class Comment:
    """A tester's free text, with the settings of each game that they played, and their ratings."""

    text: str
    games: tuple[dict[str, Value], ...]
    answers: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Sessions (one game a row) or comparisons (two), coded as by `Variable.encode`."""

    study: Study
    """As analysed: a mean of `items` is a plain number, and ratings made into pairs `compare`."""
    features: tuple[Variable, ...]
    """The study's features; each option of a `ticks` question is a No/Yes feature of its own. A
    parameter also allows what earlier waves played."""
    values: Floats
    """(rows, games, features); NaN where missing. A trait is the same in both games."""
    outcomes: dict[str, Floats]
    """(rows,) each; NaN where missing. A comparison holds the codes of `study.votes`."""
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
    at_least: dict[str, Floats] = field(default_factory=dict)
    """(rows,) For a censored outcome: its value so far, in rows where `outcomes` has NaN."""
    playing: Bools | None = None
    """(rows,) The sessions that have not ended, and are kept for their time so far alone."""
    origins: Ints | None = None
    """(rows, 2) Each row's file, as its place in `files`, and its number there."""
    files: tuple[str, ...] = ()
    sessions: Ints | None = None
    """(rows, 2) For pairs derived from ratings: the session of each game."""
    matches: Ints | None = None
    """(rows,) The table's own groups, where players moved between them and `groups` merges them."""
    history: History | None = None
    simulated: bool = False
    """Whether the table is marked as `whyfun simulate`'s."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def pairwise(self) -> bool:
        return bool(self.values.shape[1] == 2)

    @property
    def player_count(self) -> int:
        return count_distinct(self.players)

    @cached_property
    def places(self) -> dict[str, int]:
        """Each feature's place in `values`, by name."""
        return {feature.name: place for place, feature in enumerate(self.features)}

    @cached_property
    def design(self) -> Design:
        """How these rows' settings came about."""
        varies = self.varies()
        places = [place for place in self.with_role("parameter") if varies[place]]
        parameters = [self.features[place] for place in places]
        randomized = self.study.randomized or bool(self.history and self.history.served)
        return infer_design(randomized, parameters, self.values[:, :, places])

    @cached_property
    def rules(self) -> Rules:
        """Which games today's study allows, for games coded as `settings` are."""
        coded = self.study.parameters | {f.name: f for f in self.features if f.role == "parameter"}
        return Rules(self.study, list(coded.values()))

    @cached_property
    def settings(self) -> Floats:
        """(rows, games, parameters) NaN for a parameter that is not among the features."""
        settings = np.full((*self.values.shape[:2], len(self.study.parameters)), np.nan)
        places = [self.rules.places[self.features[own].name] for own in self.with_role("parameter")]
        settings[:, :, places] = self.values[:, :, self.with_role("parameter")]
        return settings

    @property
    def responded(self) -> Bools:
        """(rows,) Whether a session gave something, and was not only started."""
        asked = [o.name for o in self.study.outcomes.values() if o.source is None]
        return np.asarray(~np.isnan([self.outcomes[n] for n in asked or self.outcomes]).all(axis=0))

    @property
    def progress(self) -> tuple[int, int]:
        """How many players have answered something, and in how many sessions."""
        answered = self.responded
        sessions = answered.sum() if self.sessions is None else count_distinct(self.sessions)
        return count_distinct(self.players[answered]), int(sessions)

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
            at_least={name: values[rows] for name, values in self.at_least.items()},
            playing=None if self.playing is None else self.playing[rows],
            origins=None if self.origins is None else self.origins[rows],
            sessions=None if self.sessions is None else self.sessions[rows],
            matches=None if self.matches is None else self.matches[rows],
            history=self.history and self.history.take(rows),
        )

    def draws(self) -> Ints:
        """(rows, games) The draw that gave each game its settings, numbered as they first come.

        A player who compares the same two games again, in either order, was given one draw.
        """
        keys = np.arange(len(self))[:, None] if self.sessions is None else self.sessions
        if self.pairwise and self.sessions is None and self.with_role("parameter"):
            pairs = np.sort(self.variants(), axis=1)
            keys = renumber(self.players * (pairs.max() + 1) + pairs[:, 0]) * (pairs.max() + 1)
            keys = (keys + pairs[:, 1])[:, None]
        return np.broadcast_to(_as_they_come(keys), self.values.shape[:2])

    def cite(self, rows: Ints) -> str:
        """As in "times.csv, rows 2, 3: ", to open a note; empty for rows of no table."""
        if self.origins is None:
            return ""
        files, numbers = self.origins[rows].T
        parts = (
            f"{self.files[n]}, {row_list(np.sort(numbers[files == n]))}" for n in np.unique(files)
        )
        return "; ".join(parts) + ": "

    def ended(self) -> Self:
        """The rows of sessions that have ended."""
        return self if self.playing is None else self.take(~self.playing)

    def canonical(self) -> Self:
        """The rows in `canonical_order`, with players and groups numbered as they then come."""
        arranged = self.take(self.canonical_order())
        players, groups = runs(arranged.players), runs(arranged.groups)
        matches = None if arranged.matches is None else _as_they_come(arranged.matches)
        return replace(arranged, players=players, groups=groups, matches=matches)

    def canonical_order(self) -> Ints:
        """(rows,) By group, player and round, and otherwise by the rows' contents alone.

        Random draws then meet the same rows whatever order the file had them in.
        """
        extras = [column for column in (self.order, self.quit) if column is not None]
        extras += [self.history.batches[:, 0].astype(np.float64)] if self.history else []
        cells = self.values.reshape(len(self), -1).T
        row_keys = np.zeros(len(self), dtype=np.uint64)
        for column in (*cells, *self.outcomes.values(), *self.at_least.values(), *extras):
            row_keys = _scrambled(row_keys + np.nan_to_num(column + 0.0, nan=np.pi).view(np.uint64))
        players, groups = (_rank_by_rows(units, row_keys) for units in (self.players, self.groups))
        order = row_keys if self.order is None else self.order
        return np.lexsort((row_keys, order, players, groups))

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
        return number_variants(self.values[:, :, self.with_role("parameter")])


def _as_they_come(keys: Ints) -> Ints:
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return renumber(first)[numbers].reshape(keys.shape)


def _scrambled(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """One round of a multiply-and-shift hash. Polars's own changes between its releases."""
    keys = (keys ^ (keys >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> np.uint64(29))


def _rank_by_rows(units: Ints, row_keys: NDArray[np.uint64]) -> Ints:
    """(rows,) Each row's unit, ranked by the sum of its rows' keys."""
    sums = np.zeros(units.max() + 1, dtype=np.uint64)
    np.add.at(sums, units, row_keys)
    return np.asarray(np.argsort(np.argsort(sums, kind="stable"))[units])
