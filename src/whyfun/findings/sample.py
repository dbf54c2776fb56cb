"""The rows that answer one outcome, arranged for fitting and testing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from whyfun.arrays import Bools, Floats, Ints, renumber
from whyfun.dataset import Dataset
from whyfun.findings.axes import Axis
from whyfun.findings.noise import Noise, make_noise
from whyfun.findings.response import Response, comparison_rows, make_response
from whyfun.study import Variable

SMALL_GRID = 12
"""A complete grid of this few settings is a plain experiment on its levels."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A row's answer is modelled as the sum over its games of `signs` times the game's effects."""

    axes: tuple[Axis, ...]
    response: Response
    signs: Floats
    """(rows, games)"""
    players: Ints
    groups: Ints
    variants: Ints | None
    """(rows, games) Which hand-picked variant was played, where variants repeat."""
    randomized: bool
    noise: Noise
    lead_starts: Ints
    """Where each axis's leading shapes start in `leads`, and then their number."""
    leads: Floats
    """(rows, games, leads) Every axis's leading shapes."""

    def __len__(self) -> int:
        return len(self.signs)

    @property
    def pairwise(self) -> bool:
        return bool(self.signs.shape[1] == 2)

    @cached_property
    def drawn(self) -> Bools:
        """(axes,) Whether each is a randomised parameter."""
        return np.array([self.randomized and axis.is_parameter for axis in self.axes])

    def leads_of(self, axis: int) -> slice:
        return slice(self.lead_starts[axis], self.lead_starts[axis + 1])

    @cached_property
    def lead_owners(self) -> Ints:
        return np.repeat(np.arange(len(self.axes)), np.diff(self.lead_starts))

    @cached_property
    def row_leads(self) -> Floats:
        """(rows, leads) Centred: what differs between the games, or else what they share."""
        if not self.pairwise:
            return self.noise.centre(self.leads[:, 0])
        acts = np.array([axis.acts for axis in self.axes])[self.lead_owners]
        # If one game always comes first, its settings would otherwise pass for the order effect.
        differences = self.noise.centre(combine(self.leads, self.signs))
        return np.where(acts, differences, self.shared_leads)

    @cached_property
    def shared_leads(self) -> Floats:
        """(rows, leads) Centred means over a row's games."""
        if not self.pairwise:
            return self.row_leads
        means = self.leads.mean(axis=1)
        return np.asarray(means - means.mean(axis=0))

    def columns(self, axis: int, rows: slice = slice(None)) -> Floats:
        """(rows, shapes) All the shapes of one axis."""
        return combine(self.axes[axis].shapes[self.axes[axis].codes[rows]], self.signs[rows])

    def stand_ins(self, axis: int, held: Ints) -> Floats:
        """(rows, games, columns) For each held lead with gaps: what the axis says of it there.

        A gap cannot be held fixed, so there the axis would take the credit for the held feature.
        """
        owners = self.lead_owners[held]
        gappy = held[[self.axes[owner].has_gaps for owner in owners]]
        stand_ins = np.empty((*self.signs.shape, len(gappy)))
        own = np.dstack([np.ones(self.signs.shape), self.leads[:, :, self.leads_of(axis)]])
        for column, lead in enumerate(gappy):
            known = self.axes[self.lead_owners[lead]].known
            weights = np.linalg.lstsq(own[known], self.leads[:, :, lead][known])[0]
            stand_ins[:, :, column] = ~known * (own @ weights)
        return stand_ins

    def constant_within(self, axis: int, units: Ints) -> bool:
        """Whether an axis never changes among the adjacent rows of one unit."""
        codes = self.axes[axis].codes
        same_unit = units[1:] == units[:-1]
        return bool((codes == codes[:, :1]).all() and not np.diff(codes[:, 0])[same_unit].any())


def combine(games: Floats, signs: Floats) -> Floats:
    """(rows, games, columns) to (rows, columns)."""
    if signs.shape[1] == 1:
        return games[:, 0]
    return games[:, 0] * signs[:, :1] + games[:, 1] * signs[:, 1:]


def incidence(units: Ints, weights: Floats) -> sparse.csr_array:
    """(rows, units) Each game's weight, in the column of its unit."""
    rows, games = units.shape
    layout = (weights.ravel(), units.ravel(), np.arange(0, rows * games + 1, games))
    # SciPy sorts the entries in place, so it must have its own.
    return sparse.csr_array(layout, shape=(rows, units.max() + 1), copy=True)


def total(units: Ints, weights: Floats, columns: Floats) -> Floats:
    """(units, columns) The sum of each unit's (rows, columns), by (rows, games) weights."""
    if np.array_equal(units, np.arange(len(units))[:, None]):
        return weights * columns
    return np.asarray(incidence(units, weights).T @ columns)


def repeated_variants(dataset: Dataset, axes: tuple[Axis, ...]) -> Ints | None:
    """Each game's variant, if the settings were hand-picked and are played again and again."""
    levels = [np.count_nonzero(axis.shares) for axis in axes if axis.is_parameter]
    if dataset.study.randomized or not levels:
        return None
    variants = dataset.variants()
    sizes = np.bincount(variants.ravel())
    whole_grid = len(sizes) == np.prod(levels, dtype=float) <= SMALL_GRID and max(levels) <= 5
    return None if whole_grid or sizes @ sizes < 2 * sizes.sum() else variants


def make_sample(
    dataset: Dataset,
    axes: tuple[Axis, ...],
    variants: Ints | None,
    outcome: Variable,
    answers: Floats,
) -> Sample:
    """Keep the answered rows, sorted by group and player, and the axes that vary among them."""
    rows = np.flatnonzero(~np.isnan(answers))
    signs, answers = np.ones((len(rows), 1)), answers[rows]
    if dataset.pairwise:
        # Whether a comparison was answered is a matter of both of its games.
        signs = np.full((len(rows), 2), 0.5)
    if outcome.compare:
        repeats, signs, answers = comparison_rows(answers)
        rows = rows[repeats]
    sorting = np.lexsort((dataset.players[rows], dataset.groups[rows]))
    rows, signs = rows[sorting], signs[sorting]
    response = make_response(outcome, answers[sorting])

    axes = tuple(axis for axis in (axis.take(rows) for axis in axes) if _varies(axis, signs))
    lead_starts = np.cumsum([0] + [axis.leads for axis in axes])
    leads = np.empty((*signs.shape, lead_starts[-1]))
    for axis, start in zip(axes, lead_starts, strict=False):
        leads[:, :, start : start + axis.leads] = axis.shapes[:, : axis.leads][axis.codes]

    players, groups = renumber(dataset.players[rows]), renumber(dataset.groups[rows])
    blocks = players if players.max() + 1 < len(rows) else groups
    order = None if dataset.order is None else dataset.order[rows]
    noise = make_noise(blocks, _controls(signs, order), response.scores)
    if variants is not None:
        variants = renumber(variants[rows])
        settings = np.repeat([axis.is_parameter for axis in axes], np.diff(lead_starts))
        parameters = combine(leads[:, :, settings.astype(bool)], signs)
        noise = noise.with_variants(incidence(variants, signs), response.scores, parameters)
    randomized = dataset.study.randomized
    return Sample(
        axes, response, signs, players, groups, variants, randomized, noise, lead_starts, leads
    )


def _varies(axis: Axis, signs: Floats) -> bool:
    """Whether an axis takes two values and, in comparisons, ever differs between the games."""
    seen = np.count_nonzero(np.bincount(axis.codes[axis.known]))
    compared = axis.acts and (signs < 0).any()
    return bool(seen > 1 and not (compared and (axis.codes[:, 0] == axis.codes[:, 1]).all()))


def _controls(signs: Floats, order: Floats | None) -> Floats:
    """A baseline for each kind of row (in comparisons, the order effect), learning and fatigue."""
    controls = [np.ones(len(signs)), signs.sum(axis=1)]
    if order is not None and not np.isnan(order).all():
        places = np.unique(np.nan_to_num(order, nan=np.nanmedian(order)), return_inverse=True)[1]
        controls += [places / (places.max() + 1), np.log1p(places)]
    return np.column_stack(controls)
