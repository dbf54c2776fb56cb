"""Test one feature against what the model without it leaves unexplained.

The scores are those for adding the feature to that model: by a shape of its own, times another
feature, as a member or moderator of a direction, or as a change in the spread.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from whyfun.arrays import Floats, Ints, Singles
from whyfun.design.redrawing import Redrawing
from whyfun.findings import thresholds
from whyfun.findings.heterogeneity import pooled_z
from whyfun.findings.null_distribution import (
    Scores,
    Statistic,
    by_flipping,
    by_picking,
    by_shuffling,
    p_value,
)
from whyfun.findings.table import Table, summing
from whyfun.inference import Reduced
from whyfun.inference.priors import PRIORS, peak_chance

LEAST_SHAPE_SHARE, LEAST_CONTEXT_SHARE = 0.5, 0.125
"""A score's least variance, as a share of what it would be if the noise were alike in all rows.
That of a context is lower, since what is held fixed is not taken out of it."""


@dataclass(frozen=True)
class Evidence:
    """What the rows say about one feature."""

    p: float
    main_p: float
    """A bound on p for the feature's average effect alone."""
    partner_p: dict[int, float]
    """For each axis that it may interact with; already allowing for how many there are."""
    by_shape: Floats
    """(shapes,) The z-scores of its average effect."""


def score_test(
    table: Table, axis: int, reduced: Reduced, held: list[int], most_redraws: int, seed: int
) -> Evidence:
    """Test an axis against a reduced model, holding some other axes fixed."""
    test = _ScoreTest(table, axis, reduced, held)
    all_scores = [test.scores(redrawing, seed) for redrawing in table.redrawings(axis)]
    p = max(p_value(scores, test.statistic, most_redraws) for scores in all_scores)

    weakest = np.min([np.abs(scores.observed) for scores in all_scores], axis=0)
    prior, tails = table.rows.axes[axis].prior, 2 * ndtr(-weakest)
    main_p = float(np.min(tails[: len(prior)] / prior.clip(1e-12), initial=1))
    by_context = tails[len(prior) :].reshape(test.contrasts, -1)[:, : len(test.partners)]
    bounds = np.min(by_context / test.partner_weights.clip(1e-12), axis=0, initial=1)
    partner_p: dict[int, float] = {}
    for partner, bound in zip(table.rows.owners[test.partners].tolist(), bounds, strict=True):
        partner_p[partner] = min(partner_p.get(partner, 1.0), float(bound))
    return Evidence(p, main_p, partner_p, (np.sign(all_scores[0].observed) * weakest)[: len(prior)])


class _ScoreTest:
    """Scores are ordered: the shapes, then for each contrast its product with each context.

    The contexts are the partners' contrasts, the slopes of directions, and last the spread.
    """

    def __init__(self, table: Table, axis: int, reduced: Reduced, held: list[int]) -> None:
        self.table, self.rows, self.reduced, self.number = table, table.rows, reduced, axis
        self.axis = self.rows.axes[axis]
        self.contrasts = self.axis.contrasts
        self.held = np.flatnonzero(np.isin(self.rows.owners, held))
        self.alternatives = table.alternatives[axis]
        odds = table.product_odds[self.rows.contrasts_of(axis)]
        odds = odds * ~np.isin(self.rows.owners, table.dependents(axis))
        self.partners = np.flatnonzero(odds.any(axis=0))
        # A feature that matters in itself is the likelier partner.
        weights = odds[:, self.partners] * (1 + reduced.inclusion[self.rows.owners[self.partners]])
        self.partner_weights = weights / (weights.sum() or 1)
        slopes = reduced.slopes[:, :, : 0 if self.axis.follows_play else None]
        # Level across a pair's games, for the reason that `Table.contrasts` are centred.
        self.slopes = slopes - slopes.mean(axis=1, keepdims=True) + slopes.mean(axis=(0, 1))
        self.spreads = int(self.axis.is_parameter and self.rows.response.aims_at_middle)

    @cached_property
    def statistic(self) -> Statistic:
        axis, slopes = self.axis, self.slopes.shape[2]
        linear = np.ones(self.contrasts) if axis.unordered else np.eye(self.contrasts)[0]
        linear = linear[:, None] / linear.sum()
        joining = thresholds.DIRECTION_SHARE * self.reduced.direction_chance / max(slopes, 1)
        by_context = np.hstack(
            [
                thresholds.PRODUCT_SHARE * self.partner_weights,
                np.tile(joining * linear, slopes),
                np.tile(thresholds.SPREAD_SHARE * linear, self.spreads),
            ]
        )
        weights = np.append((1 - thresholds.PRODUCT_SHARE) * axis.acts * axis.prior, by_context)
        up = np.full(len(weights), 0.5)
        up[np.flatnonzero(axis.peaked)] = peak_chance(PRIORS, self.rows.response)
        choices = len(axis.prior) if axis.unordered and axis.acts and len(axis.prior) > 3 else 0
        return Statistic(np.array([up, 1 - up]) * weights / (weights.sum() or 1), choices)

    def scores(self, redrawing: Redrawing, seed: int) -> Scores:
        """Under one way of redrawing, and after all discounts."""
        if redrawing.shuffled:
            scores = self._shuffled(redrawing, seed)
        else:
            weights = self.table.unit_weights(redrawing)[:, None]
            least = self._least_variances(weights[redrawing.units[0], 0])
            scores = by_flipping(weights * self._totals(redrawing.units), least, seed)
        sizes = np.abs(scores.observed)
        if redrawing.clusters is not None:
            clusters = np.tile(redrawing.clusters, (len(redrawing.units), 1))
            pooled = pooled_z(self._totals(clusters), self._squares(clusters), scores.variances)
            sizes = np.minimum(sizes, pooled)
        if held := len(self.held):
            # Holding features fixed uses up degrees of freedom, and never removes quite everything.
            freedom = redrawing.count if redrawing.shuffled else self.table.counts[self.number]
            left = max(1 - held / max(freedom - 1, 1), 0) / (1 + freedom * thresholds.LEFT_OVER**2)
            sizes = sizes * np.sqrt(left)
        return replace(scores, observed=np.sign(scores.observed) * sizes)

    @cached_property
    def _held_games(self) -> list[Floats | Singles]:
        """Each (games, rows) held contrast, and stand-ins for their gaps."""
        stand_ins = self.table.stand_ins(self.number, self.held)
        return [*(self.rows.contrasts[contrast] for contrast in self.held), *stand_ins]

    @cached_property
    def _fixed(self) -> tuple[Floats, Floats]:
        """(columns, rows) All that is held fixed, and the inverse of its weighed Gram matrix."""
        controls, held = self.rows.controls, self._held_games
        fixed = np.empty((len(controls) + len(held), len(self.rows)))
        fixed[: len(controls)] = controls
        for column, games in enumerate(held, len(controls)):
            fixed[column] = self.rows.combine(games) if self.axis.acts else games[0]
        inverse = np.linalg.pinv(self._weigh(fixed) @ fixed.T, 1e-9, hermitian=True)
        return fixed, np.asarray(inverse)

    def _weigh(self, columns: Floats) -> Floats:
        return self.table.weigh(columns, self.reduced.player_ratio)

    @cached_property
    def _residuals(self) -> Floats:
        """(rows,) Of generalised least squares, times the precision of the noise."""
        (fixed, inverse), reduced = self._fixed, self.reduced
        # A parameter's effect may hide in the quirks of the variants. Nothing else's can.
        left = reduced.residuals + reduced.quirks * self.axis.is_parameter
        return self._weigh(left - inverse @ (fixed @ self._weigh(left)) @ fixed)

    @cached_property
    def _own(self) -> Singles:
        """(contrasts, games, rows)"""
        if self._surprises is not None:
            return np.moveaxis(self._surprises[:, :, : self.contrasts], 2, 0).astype(np.float32)
        own = self.rows.contrasts[self.rows.contrasts_of(self.number)]
        return np.asarray(own - own.mean(axis=2, keepdims=True))

    @cached_property
    def _surprises(self) -> Floats | None:
        """(games, rows, shapes) Where games had different chances: each shape, less its mean over
        what the setting could have been. Only this part of it was left to chance."""
        if self.alternatives is None:
            return None
        shapes, each = self.axis.shapes, np.moveaxis(self.alternatives, 2, 0)
        return np.asarray(shapes[each[0]] - sum(shapes[places] for places in each) / len(each))

    def _by_context(self, units: Ints, weights: Floats | Singles) -> Floats:
        """(units, contexts) Each unit's score for a (games, rows) column times each context."""
        signed, spread = weights * self.rows.signs, self.reduced.spread_scores
        sums = self._sum_contexts(units, signed * self._residuals, squared=False)
        if not self.spreads:
            return sums
        spread = (spread - spread.mean()) * self._residuals.std() / (spread.std() or 1)
        return np.column_stack([sums, np.bincount(units.ravel(), (signed * spread).ravel())])

    def _context_squares(self, units: Ints, weights: Floats) -> Floats:
        """(units, contexts) Each unit's weighted sum of the squares of each context."""
        sums = self._sum_contexts(units, weights, squared=True)
        if not self.spreads:
            return sums
        return np.column_stack([sums, np.bincount(units.ravel(), weights.ravel())])

    def _sum_contexts(self, units: Ints, weights: Floats, *, squared: bool) -> Floats:
        """Of partners and slopes. Summing all contrasts is cheaper than copying out some."""
        by_unit, slopes = summing(units, weights), self.slopes.reshape(units.size, -1)
        partners = by_unit @ (self.table.squared_contrasts if squared else self.table.contrasts)
        return np.hstack([partners[:, self.partners], by_unit @ (slopes**2 if squared else slopes)])

    @cached_property
    def _shape_coefficients(self) -> Floats:
        """(fixed columns, shapes) Each shape's regression on what is held fixed."""
        weighed, inverse = self._weigh(self._fixed[0]), self._fixed[1]
        if self._surprises is not None:
            combined = np.einsum("gr,grs->rs", self.rows.signs, self._surprises)
            return np.asarray(inverse @ (weighed @ combined))
        one_unit = np.zeros(1, dtype=np.int64)
        by_place = np.vstack([self._by_place(one_unit, column) for column in weighed])
        return inverse @ by_place @ self.axis.shapes

    def _least_variances(self, weights: Floats) -> Floats:
        """(scores,) For units whose rows have these weights."""
        everything = np.zeros(self.rows.signs.shape, dtype=np.int64)
        squares = self._squares(everything, weights)[0]
        fixed, coefficients = self._fixed[0], self._shape_coefficients
        explained = np.sum(coefficients * (fixed @ fixed.T @ coefficients), axis=0)
        left = 1 - explained / (self._shape_squares(everything)[0] + 1e-9)
        shares = np.full(len(squares), LEAST_CONTEXT_SHARE)
        shares[: len(left)] = LEAST_SHAPE_SHARE * left.clip(0)
        return np.asarray(squares * shares * np.mean(self._residuals**2))

    def _by_place(self, units: Ints, weights: Floats) -> Floats:
        """(units, places) The signed weights of the games, summed."""
        count, places = len(self.axis.shapes), self.rows.places[self.number]
        cells, signed = units * count + places, weights * self.rows.signs
        sums = np.bincount(cells.ravel(), signed.ravel(), (units.max() + 1) * count)
        return np.asarray(sums, dtype=float).reshape(-1, count)

    def _totals(self, units: Ints) -> Floats:
        """(units, scores) Each unit's part of each score."""
        if self._surprises is None:
            shapes = self._by_place(units, self._residuals) @ self.axis.shapes
        else:
            by_unit = summing(units, self.rows.signs * self._residuals)
            shapes = by_unit @ self._surprises.reshape(units.size, -1)
        fixed = [
            np.bincount(units[0], column * self._residuals, len(shapes))
            for column in self._fixed[0]
        ]
        shapes -= np.transpose(fixed) @ self._shape_coefficients
        return np.hstack([shapes, *(self._by_context(units, own) for own in self._own)])

    def _squares(self, units: Ints, weights: Floats | float = 1.0) -> Floats:
        """(units, scores) Each unit's sum of squares of each score's column."""
        signed = self.rows.signs * weights
        by_context = (self._context_squares(units, (own * signed) ** 2) for own in self._own)
        return np.hstack([self._shape_squares(units, weights), *by_context])

    def _shape_squares(self, units: Ints, weights: Floats | float = 1.0) -> Floats:
        """(units, shapes) A pair's games count as unrelated, unless their values are the same."""
        signs, places = self.rows.signs, self.rows.places[self.number]
        differs = ~(signs[-1] < 0) | (places[0] != places[-1])
        if self._surprises is not None:
            by_unit = summing(units, signs**2 * differs * weights**2)
            return np.asarray(by_unit @ self._surprises.reshape(units.size, -1) ** 2)
        return np.asarray(self._by_place(units, signs * differs * weights**2) @ self.axis.shapes**2)

    def _shuffled(self, redrawing: Redrawing, seed: int) -> Scores:
        rows, units, reduced = self.rows, redrawing.units, self.reduced
        sizes = np.bincount(units.ravel())
        ratio = reduced.variant_ratio if redrawing.of_variants else reduced.player_ratio
        # Scaled so, units of any size have residuals of one variance, and can be exchanged.
        growth = 1 + ratio * sizes
        root = np.sqrt(sizes / growth)[:, None]
        by_unit = summing(units, np.ones(units.shape))
        plain = by_unit @ (rows.signs * self._residuals).ravel()
        residuals = np.column_stack([plain, self._by_context(units, np.ones(units.shape))])
        # Players' levels are already weighed down in the residuals, and variants' quirks are not.
        residuals /= root * (growth[:, None] if redrawing.of_variants else 1)

        held = by_unit @ np.reshape(self._held_games, (-1, units.size)).T.astype(float)
        held /= sizes[:, None]
        basis, strengths, _ = np.linalg.svd(np.hstack([root, held * root]), full_matrices=False)
        basis = basis[:, strengths > 1e-6 * strengths[0]]
        residuals -= basis @ (basis.T @ residuals)
        games = np.unique(units, return_index=True)[1]
        if self.alternatives is None:
            shapes = self.axis.shapes[rows.places[self.number].ravel()[games]] * root
            shapes -= basis @ (basis.T @ shapes)
            squares = self._context_squares(0 * units, np.full(units.shape, 1 / units.size))[0]
            least, strata = LEAST_CONTEXT_SHARE * squares, np.zeros(len(sizes), dtype=np.int64)
            scores = by_shuffling(shapes, self.contrasts, residuals, seed, least)
        else:
            each = self.axis.shapes[self.alternatives.reshape(units.size, -1)[games]]
            each = (each - each.mean(axis=1, keepdims=True)) * root[:, :, None]
            products = each[:, :, : self.contrasts, None] * residuals[:, None, None, 1:]
            parts = [each * residuals[:, None, :1], products.reshape(*each.shape[:2], -1)]
            scores, shapes, strata = by_picking(np.dstack(parts), seed), each[:, 0], None
        if not (self.axis.is_parameter and len(sizes) == units.size == len(rows)):
            return scores
        excess = self.table.balance(shapes[units[0]], reduced.player_ratio, strata)
        excess = np.append(excess, excess[: self.contrasts].repeat(residuals.shape[1] - 1))
        observed, variances = scores.observed / np.sqrt(excess), scores.variances * excess
        return replace(scores, observed=observed, variances=variances)
