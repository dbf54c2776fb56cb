"""Every variable of a study, read from the joined table."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from whyfun.arrays import Bools, Floats, Ints
from whyfun.dataset.coding import Reading, read_column, settle
from whyfun.dataset.columns import Column, Joined
from whyfun.dataset.comparisons import read_comparison
from whyfun.dataset.items import analysed, mean_of_items, scored
from whyfun.dataset.ticks import read_ticks, tick_features
from whyfun.study import Study, Variable
from whyfun.study.spelling import quoted, squeeze
from whyfun.tables.table import Names
from whyfun.tables.wording import counted


@dataclass
class VariableReader:
    """Reads columns once, so that rows with nothing usable can be found before any is judged."""

    joined: Joined
    study: Study
    notes: list[str]
    reliability: dict[str, float] = field(default_factory=dict)
    _readings: dict[tuple[str, Names, int | None], list[Reading]] = field(default_factory=dict)

    def unusable(self) -> Bools:
        """(rows,) Whether a row holds nothing that the study allows, as a row of units does."""
        unusable = np.ones(len(self.joined), dtype=bool)
        for variable in self.study.variables:
            for names in self._parts(variable):
                for game in self._games(variable):
                    for reading in self._read(variable, names, game):
                        if unusable.any():
                            unusable &= ~np.isfinite(reading.codes)
        return unusable

    def codes(self, variable: Variable, game: int | None = None) -> Floats:
        """(rows,) One variable's codes; NaN where missing."""
        parts = self._parts(variable)
        codes = [settle(self._read(variable, names, game), self.notes) for names in parts]
        if len(codes) == 1:
            return scored(variable, codes[0]) if variable.items else codes[0]
        mean, alpha = mean_of_items(variable, np.array(codes), self.notes)
        if not np.isnan(alpha):
            self.reliability[variable.name] = alpha
        return mean

    def features(self, players: Ints) -> list[tuple[Variable, list[Floats]]]:
        """Each feature with its codes: one array for a trait, else one for each game."""
        share = partial(self._share, players, _first_rows(players))
        single = {
            variable.name: [share(variable, self.codes(variable, g)) for g in self._games(variable)]
            for variable in self.study.features
            if not variable.ticks
        }
        features: list[tuple[Variable, list[Floats]]] = []
        for variable in self.study.features:
            if not variable.ticks:
                features.append((analysed(variable), single[variable.name]))
                continue
            read = [read_ticks(self.joined, variable, g, self.notes) for g in self._games(variable)]
            # A blank means that nothing applies, unless the other questions were skipped too.
            others = [single[name][0] for name in single.keys() & self.study.traits.keys()]
            skipped = bool(others) and variable.role == "trait" and np.isnan(others).all(axis=0)
            for place, feature in enumerate(tick_features(variable)):
                shared = [(share(feature, boxes[place]), blank) for boxes, blank in read]
                codes = [
                    np.where(np.isnan(box) & blank & ~np.asarray(skipped), 0, box)
                    for box, blank in shared
                ]
                features.append((feature, codes))
        return features

    def _share(self, players: Ints, first: Ints | None, trait: Variable, codes: Floats) -> Floats:
        """A trait that is given in some of a player's rows holds for the others too."""
        if trait.role != "trait" or first is None or (codes == codes.take(first)).all():
            return codes
        low, high = np.full((2, players.max() + 1), np.nan)
        np.fmin.at(low, players, codes)
        np.fmax.at(high, players, codes)
        if (varying := low < high).any():
            self.notes.append(
                f"{self.joined.cite(varying[players])}: the trait {quoted(trait.title)} differs "
                f"between the rows of {counted(int(varying.sum()), 'player')}; each row keeps "
                "its own. If play changes it, it is telemetry."
            )
        return np.where(np.isnan(codes), np.where(varying, np.nan, low)[players], codes)

    def _games(self, variable: Variable) -> tuple[int | None, ...]:
        return (0, 1) if self.study.each_game(variable) else (None,)

    def _parts(self, variable: Variable) -> list[Names]:
        """The columns to read: its items, unless the table has their mean in their place."""
        items: list[Names] = [(item,) for item in variable.items or ()]
        if items and (any(map(self.joined.find, items)) or not self.joined.find(variable.headers)):
            return items
        return [] if variable.ticks else [variable.headers]

    def _read(self, variable: Variable, names: Names, game: int | None) -> list[Reading]:
        def read(column: Column) -> Reading:
            if variable.compare:
                return read_comparison(self.joined, column, variable, self.study.pairs)
            mean = variable.items and names == variable.headers
            return read_column(
                column, variable.model_copy(update={"integer": False}) if mean else variable
            )

        key = (variable.name, names, game)
        if key not in self._readings:
            purpose = f"the {variable.role} {variable.name}"
            # A label that is another variable's header must not stand in for a missing column.
            others = (v for v in self.study.variables if v.name != variable.name)
            taken = {squeeze(other.column or other.name) for other in others}
            own = (names[0], *(name for name in names[1:] if squeeze(name) not in taken))
            self._readings[key] = list(map(read, self.joined.require(own, purpose, game)))
        return self._readings[key]


def _first_rows(players: Ints) -> Ints | None:
    """For each row, its player's first row; None if nobody has two."""
    if players.max() + 1 == len(players):
        return None
    starts = np.flatnonzero(np.diff(np.maximum.accumulate(players), prepend=-1))
    return starts[players]
