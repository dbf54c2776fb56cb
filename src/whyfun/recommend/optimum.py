"""Search for the settings of greatest expected worth, staying where the data can speak."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from whyfun.arrays import Bools, Floats, Ints
from whyfun.dataset import Dataset
from whyfun.findings import Fits
from whyfun.findings.axes import Axis
from whyfun.recommend.surface import Places, Surface, candidates
from whyfun.study import Value

MOST_PLAYED = 500
PASSES = 3
LEAST_REACH = 0.15
"""A setting this near to a played one, as a share of each range, is never a leap."""


@dataclass(frozen=True)
class Space:
    """The settings from which we may choose."""

    axes: dict[str, Axis]
    played: dict[str, Ints] | None
    """For hand-picked settings, the games to stay near: each parameter's place in each."""
    exact: bool
    """Whether to choose one of `played` itself."""
    variants: tuple[dict[str, Value], ...] = ()
    """Then the values of each, as they were played and not as the grid rounds them."""

    def value(self, name: str, place: int, game: Places | None = None) -> Value:
        """A parameter's value at a place: in this variant, or else in the commonest with it."""
        if self.exact and self.played:
            wanted = {n: at for n, at in (game or {}).items() if n in self.played} | {name: place}
            matches = np.all([self.played[n] == at for n, at in wanted.items()], axis=0)
            if matches.any():
                return self.variants[int(matches.argmax())][name]
        return self.axes[name].value(place)


def make_space(dataset: Dataset, fits: Fits) -> Space:
    axes = {axis.name: axis for axis in fits.layout.axes if axis.is_parameter}
    if dataset.study.randomized or not axes:
        return Space(axes, None, exact=False)
    games = np.flatnonzero(np.all([a.known.ravel() for a in axes.values()], axis=0))
    if not len(games):
        return Space(axes, None, exact=False)
    if fits.variants is None:
        games = games[:: 1 + len(games) // MOST_PLAYED]
        return Space(axes, {n: a.codes.ravel()[games] for n, a in axes.items()}, exact=False)
    labels = fits.variants.ravel()[games]
    _, first, counts = np.unique(labels, return_index=True, return_counts=True)
    games = games[first[np.argsort(-counts, kind="stable")[:MOST_PLAYED]]]
    variants = tuple(
        {
            f.name: f.decode(c)
            for f, c in zip(dataset.features, codes, strict=True)
            if f.name in axes
        }
        for codes in dataset.values[np.unravel_index(games, fits.variants.shape)]
    )
    return Space(axes, {n: a.codes.ravel()[games] for n, a in axes.items()}, True, variants)


def total_worth(surfaces: Iterable[Surface], places: Places) -> Floats:
    """(draws, candidates)"""
    nothing = np.zeros((1, candidates(places)))
    return sum((surface.worth(places) for surface in surfaces), nothing)


def optimise(
    surfaces: Sequence[Surface], space: Space, free: Sequence[str], fixed: dict[str, int]
) -> dict[str, int]:
    """The best places of the `free` parameters, together with the `fixed` ones."""
    places = dict(fixed)
    if not free:
        return places
    if space.played is not None:
        starts = {name: space.played[name] for name in (space.axes if space.exact else free)}
        start = int(total_worth(surfaces, {**fixed, **starts}).mean(axis=0).argmax())
        places |= {name: int(column[start]) for name, column in starts.items()}
        if space.exact:
            return places
    for _ in range(PASSES):
        before = dict(places)
        for name in free:
            options = space.axes[name].places
            if space.played is not None:
                options = options[_near_played(space, free, places, name)]
            worth = total_worth(surfaces, {**places, name: options}).mean(axis=0)
            # Among equals, the middle one: a flat curve is no reason to go to an extreme.
            equal = np.flatnonzero(worth >= worth.max() - 1e-12)
            places[name] = int(options[equal[len(equal) // 2]])
        if places == before:
            break
    return places


def _near_played(space: Space, names: Sequence[str], places: dict[str, int], moved: str) -> Bools:
    """Which places of one parameter leave a game as near a played one as those are to another."""
    assert space.played is not None
    spans = np.array([len(space.axes[name].grid) - 1 for name in names])
    played = np.column_stack([space.played[name] for name in names]) / spans
    gaps = cdist(played[:100], played)
    np.fill_diagonal(gaps, np.inf)
    reach = max(float(np.quantile(gaps.min(axis=1), 0.95, method="higher")), LEAST_REACH)
    options = space.axes[moved].places
    games = np.tile([places[name] for name in names], (len(options), 1))
    games[:, names.index(moved)] = options
    return np.asarray(cdist(games / spans, played).min(axis=1) <= reach)


def clearly_worse(worth: Floats, best: int) -> Bools:
    """Which of the (draws, candidates) lose to the best by enough, and surely enough, to matter."""
    losses = worth[:, [best]] - worth
    expected = losses.mean(axis=0)
    # A draw in which the parameter does next to nothing is a tie, and speaks for neither.
    tie = 0.1 * expected + 1e-9
    likely = ((losses > tie).mean(axis=0) >= 0.4) & ((losses < -tie).mean(axis=0) <= 0.12)
    return np.asarray(likely & (expected > 0.12 * expected.max()))
