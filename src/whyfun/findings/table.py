"""One outcome's rows, with what the tests of all its features share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from whyfun.arrays import Bools, Floats, Ints, Singles
from whyfun.dataset import Dataset
from whyfun.design.history import could_have_been
from whyfun.design.redrawing import Layout, Redrawing
from whyfun.inference import Observations
from whyfun.inference.priors import PRIORS
from whyfun.inference.products import product_odds


@dataclass(frozen=True, eq=False)
class Table:
    rows: Observations
    dataset: Dataset
    """Whose rows `rows.sources` number."""

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.rows.players, self.rows.groups, self.rows.draws, self.rows.matches)

    @cached_property
    def drawn(self) -> Bools:
        """(axes,) Whether each is a randomised parameter."""
        return np.array([self.rows.design.randomized and a.is_parameter for a in self.rows.axes])

    @cached_property
    def alternatives(self) -> list[NDArray[np.uint16] | None]:
        """For each drawn parameter whose chances were not the same in all games, the (games, rows,
        alternatives) places that were as likely as its own, which comes first."""
        found: list[NDArray[np.uint16] | None] = []
        for axis, drawn in zip(self.rows.axes, self.drawn, strict=True):
            data, places = self.dataset, None
            if drawn:
                places = could_have_been(
                    axis.name, axis.grid, axis.locate, data.settings, data.rules, data.history
                )
            if places is not None:
                places = places[self.rows.sources].swapaxes(0, 1)
            found.append(None if places is None else places.astype(np.uint16))
        return found

    @cached_property
    def counts(self) -> Ints:
        """(axes,) How many independent values each has."""
        places = enumerate(self.rows.places)
        return np.array([self.layout.independent_values(at, self._variants(n)) for n, at in places])

    @cached_property
    def product_odds(self) -> Floats:
        """(contrasts, contrasts) The model's prior on each product, whichever factor is tested."""
        odds = product_odds(self.rows, PRIORS)
        return np.asarray(odds + odds.T)

    @cached_property
    def contrasts(self) -> Singles:
        """(games × rows, contrasts) Centred in each game, or in a pair whose first game is always
        the same, a liking for going first would pass for a liking for its settings."""
        contrasts = self.rows.contrasts[:-1]
        centred = np.moveaxis(contrasts, 0, -1).copy()
        centred -= contrasts.mean(axis=2).T[:, None]
        return centred.reshape(-1, len(contrasts))

    @cached_property
    def squared_contrasts(self) -> Singles:
        return np.square(self.contrasts)

    def redrawings(self, axis: int) -> list[Redrawing]:
        values, variants = self.rows.places[axis], self._variants(axis)
        return self.layout.redrawings(values, variants, drawn=self.drawn[axis])

    def dependents(self, axis: int) -> list[int]:
        """The parameters that an axis switches on and off, and which a redraw of it changes too."""
        names = self.dataset.rules.dependents(self.rows.axes[axis].name)
        return [n for n, other in enumerate(self.rows.axes) if other.name in names]

    def unit_weights(self, redrawing: Redrawing) -> Floats:
        """(units,) Less for each row of a player with many, since they share one taste."""
        if redrawing.clusters is not None or redrawing.of_variants:
            return np.ones(redrawing.count)
        return 1 / (1 + PRIORS.taste_ratio**2 * np.bincount(redrawing.units[0]))

    def weigh(self, columns: Floats, player_ratio: float) -> Floats:
        """Multiply (..., rows) by the precision of noise that includes players' own levels."""
        if self.rows.response.variable.compare or not player_ratio:
            return columns
        sizes = np.bincount(self.rows.players)
        totals = np.add.reduceat(columns, sizes.cumsum() - sizes, axis=-1)
        return columns - np.repeat(totals * player_ratio / (1 + player_ratio * sizes), sizes, -1)

    def balance(self, columns: Floats, player_ratio: float, strata: Ints | None) -> Floats:
        """(columns,) How much more the score of each of (rows, columns) varies than its redraws do.

        A draw that gives each tester every condition loses nothing to testers' own levels, as
        chance would. Its residuals do, so its score outgrows redraws that ignore the testers.
        Redraws are independent, or with `strata` are shuffles within those.
        """
        weighed = self.weigh(self.rows.controls, player_ratio)
        precision = self.weigh(np.eye(len(self.rows)), player_ratio)
        precision -= weighed.T @ np.linalg.solve(weighed @ self.rows.controls.T, weighed)
        redrawn = precision.diagonal()
        if strata is not None:
            together, sizes = strata[:, None] == strata, np.bincount(strata)[strata]
            means = np.sum(precision * together, axis=1) / sizes
            redrawn = redrawn - 2 * means + (np.bincount(strata, means)[strata] / sizes)
            redrawn = redrawn / (1 - 1 / sizes).clip(0.5)
        variances = np.sum(columns * (precision @ columns), axis=0)
        return np.asarray(np.maximum(variances / (redrawn @ columns**2 + 1e-12), 1))

    def stand_ins(self, axis: int, held: Ints) -> Floats:
        """(columns, games, rows) For each held contrast with gaps: what the axis says of it there.

        A gap cannot be held fixed, so there the axis would take the credit for the held feature.
        """
        rows, stand_ins = self.rows, []
        terms = np.r_[-1, rows.contrasts_of(axis)]
        for contrast, owner in zip(held, rows.owners[held], strict=True):
            gaps = rows.places[owner] == len(rows.axes[owner].grid)
            if gaps.any():
                own = rows.contrasts[terms].astype(float)
                weights = np.linalg.lstsq(own[:, ~gaps].T, rows.contrasts[contrast, ~gaps])[0]
                stand_ins.append(gaps * np.tensordot(weights, own, 1))
        return np.reshape(stand_ins, (-1, *rows.signs.shape))

    def _variants(self, axis: int) -> Ints | None:
        """The variants that are a parameter's units of evidence, unless it is their very name."""
        feature, variants = self.rows.axes[axis], self.rows.design.variants
        if variants is None or not feature.is_parameter:
            return None
        names_them = feature.unordered and len(feature.tested) > variants.max()
        return None if names_them else self.rows.variants


def summing(units: Ints, weights: Floats | Singles) -> sparse.csc_array:
    """(units, games × rows) The matrix that sums weighted games into their units."""
    layout = (weights.astype(np.float32).ravel(), units.ravel(), np.arange(units.size + 1))
    return sparse.csc_array(layout, shape=(units.max() + 1, units.size))
