"""One Markov chain over all parts of the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from whyfun.arrays import Bools, Floats
from whyfun.inference import random_effects
from whyfun.inference.curves import Curves, add_curve, make_curves, update_curves
from whyfun.inference.directions import (
    MEMBERS,
    MODERATOR,
    SIZE,
    SLOT_SHARES,
    Directions,
    keep_members,
    make_directions,
    update_direction,
)
from whyfun.inference.likelihood import (
    Likelihood,
    Rows,
    expected_error,
    make_likelihood,
    make_rows,
    undo_widening,
    update_likelihood,
)
from whyfun.inference.observations import Observations
from whyfun.inference.priors import Priors
from whyfun.inference.products import Products, fill_product, make_products, update_products
from whyfun.inference.random_effects import VARIANTS, RandomEffects, make_random_effects
from whyfun.kernels import REORDER, kernel

TASTE_VISITS = 0.3
"""The share of sweeps that visit a taste. One that is in the model is also drawn with its curve."""

# In each part, the first field that a chain writes to. Those before it are shared.
FIRST_OWN = {
    Rows: "column",
    Likelihood: "sums",
    RandomEffects: "totals",
    Curves: "spare",
    Products: "control_sizes",
    Directions: "indexes",
}


@dataclass(frozen=True, eq=False)
class Chain:
    """A state of the model, which `advance` changes in place."""

    rows: Rows
    answers: Likelihood
    random: RandomEffects
    curves: Curves
    products: Products
    directions: Directions
    priors: Priors
    active: Bools
    """(axes,) The features that are in the model."""
    acting: Bools
    """(axes,) The features that can have a curve of their own."""

    @classmethod
    def start(cls, observations: Observations, priors: Priors) -> Self:
        """With no effects at all."""
        priors = priors._replace(noise_sd=priors.noise_sd * observations.design_effect**0.5)
        rows, random = make_rows(observations), make_random_effects(observations, priors)
        return cls(
            rows,
            make_likelihood(observations, priors),
            random,
            make_curves(observations, random, priors),
            make_products(observations, random, rows.residuals, priors),
            make_directions(observations, priors),
            priors,
            observations.varying,
            np.array([axis.acts for axis in observations.axes]),
        )

    @property
    def members(self) -> Bools:
        """(axes,) The features that can be members of a direction."""
        return np.isin(np.arange(len(self.active)), self.directions.candidates[:, 0])

    @cached_property
    def quirks(self) -> slice:
        """Where the variants' quirks lie among the random effects."""
        block = random_effects.level_block(self.random, VARIANTS)
        return slice(*self.random.starts[block : block + 2]) if block >= 0 else slice(0)

    def fork(self, active: Bools) -> Self:
        """A copy, in whose model are only those features that are `active`."""
        parts: dict[str, Any] = {n: _copy(p) for n, p in vars(self).items() if type(p) in FIRST_OWN}
        active = active & self.active
        directions = parts["directions"]
        parts["directions"] = directions._replace(
            open_candidates=np.flatnonzero(active[directions.candidates[:, 0]]),
            open_moderators=np.flatnonzero(active[directions.moderators[:, 0]]),
        )
        chain = replace(self, **parts, active=active)
        _clear(chain.rows, chain.random, chain.curves, chain.products, active)
        for slot, choices in enumerate(directions.choices[:-1]):
            members = directions.candidates[choices[MEMBERS : MEMBERS + choices[SIZE]], 0]
            kept = np.flatnonzero(active[members])
            keep_members(directions, slot, kept)
            if not len(kept):
                chain.rows.residuals[:] += directions.effects[slot]
                directions.effects[slot] = 0
            elif choices[MODERATOR] not in chain.directions.open_moderators:
                choices[MODERATOR] = -1
        for slot in np.flatnonzero(~active[chain.answers.widening_axes]).tolist():
            undo_widening(chain.rows, chain.answers, slot)
        return chain

    def follow(self, pilot: "Chain") -> None:
        """Take over, at the start, what a chain on some of the same rows has found."""
        for ours, theirs, fields in (
            (self.rows, pilot.rows, ["noise"]),
            (self.answers, pilot.answers, ["bounds"]),
            (self.curves, pilot.curves, ["tables", "shapes", "sizes", "rough"]),
            (self.directions, pilot.directions, ["choices", "normals"]),
        ):
            for field in fields:
                getattr(ours, field)[...] = getattr(theirs, field)
        for places, table in zip(self.rows.places, self.curves.tables, strict=True):
            self.rows.residuals[:] -= np.sum(self.rows.signs * table[places], axis=0)

    def advance(
        self, sweeps: int, proposals: int, rng: np.random.Generator, *, settled: bool = True
    ) -> None:
        """Each sweep draws every part once, and makes so many proposals for the directions."""
        parts = (self.rows, self.answers, self.random, self.curves, self.products, self.directions)
        masks = (self.active, self.active & self.acting)
        _advance(*parts, *masks, self.priors, sweeps, proposals, settled, rng)

    def residuals(self) -> Floats:
        """(3, rows) What the features leave unexplained, as expected given this state.

        First the noise plus the levels of players and groups; then the quirks of variants; then
        the noise's excess of squares over 1, which is the score for a change in its spread.
        """
        residuals = np.zeros((3, len(self.rows.residuals)))
        _residuals(self.rows, self.answers, self.random, residuals)
        return residuals


def _copy(part: Any) -> Any:
    first = part._fields.index(FIRST_OWN[type(part)])
    # Fields that were one array must remain so.
    copies = {id(field): field.copy() for field in part[first:]}
    return type(part)(*part[:first], *(copies[id(field)] for field in part[first:]))


@kernel(fastmath=REORDER)
def _advance(
    rows: Rows,
    answers: Likelihood,
    random: RandomEffects,
    curves: Curves,
    products: Products,
    directions: Directions,
    active: Bools,
    curved: Bools,
    priors: Priors,
    sweeps: int,
    proposals: int,
    settled: bool,
    rng: np.random.Generator,
) -> None:
    for _ in range(sweeps):
        for slot in range(len(directions.effects)):
            count = int(proposals * SLOT_SHARES[slot] + rng.random())
            if directions.choices[slot, SIZE] or (count and len(directions.open_candidates)):
                update_direction(rows, curves, directions, slot, count, priors, rng)
        update_curves(rows, curves, random, curved, priors, rng)
        update_products(rows, products, random, active, priors, rng)
        for block in range(len(random.axes)):
            if random.axes[block] < 0 or (
                active[random.axes[block]] and rng.random() < TASTE_VISITS
            ):
                random_effects.remove(rows, random, block)
                random_effects.redraw(rows, random, block, priors, rng)
        count, squares = random_effects.squares(random, priors)
        update_likelihood(rows, answers, active, count, squares, settled, priors, rng)


@kernel(_nrt=False)
def _clear(
    rows: Rows, random: RandomEffects, curves: Curves, products: Products, active: Bools
) -> None:
    """Take the curves, products and tastes of inactive features out of the model."""
    for axis in range(len(active)):
        if not active[axis]:
            add_curve(rows, axis, curves.tables[axis], 1.0)
            for place in range(curves.tables.shape[1]):
                curves.tables[axis, place] = 0.0
            for slot in range(curves.shapes.shape[1]):
                curves.shapes[axis, slot], curves.sizes[axis, slot] = -1, 0.0
    for product in range(len(products.sizes)):
        if products.sizes[product] and not (
            active[products.axes[product, 0]] and active[products.axes[product, 1]]
        ):
            fill_product(rows, products, product)
            for row in range(len(rows.column)):
                rows.residuals[row] += products.sizes[product] * rows.column[row]
            products.sizes[product] = 0.0
    for block in range(len(random.axes)):
        if random.axes[block] >= 0 and not active[random.axes[block]]:
            random_effects.remove(rows, random, block)
            random.ratios[block] = 0


@kernel(_nrt=False)
def _residuals(rows: Rows, answers: Likelihood, random: RandomEffects, out: Floats) -> None:
    for row in range(len(rows.residuals)):
        mean, square = expected_error(rows, answers, row)
        out[0, row], out[2, row] = mean * rows.noise[0] * answers.widths[row], square - 1
    for block in range(len(random.axes)):
        if random.axes[block] < 0:
            values, part = (
                random.values[random.starts[block] :],
                int(random.kinds[block] == VARIANTS),
            )
            random_effects.add(rows, random, block, values, 1.0, out[part])
