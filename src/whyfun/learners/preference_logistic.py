"""A logistic model of preferences, averaged over which of many simple terms belong in it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit

from whyfun.arrays import Floats, Ints
from whyfun.kernels import REORDER, kernel
from whyfun.learners.preference import Contrasts, PreferenceLearner

# Each kind of term learns its own rate of inclusion.
OFFSET, SLOPE, SHAPE, PRODUCT = range(4)
MOST_SHAPES, MOST_PRODUCTS = 100, 60
KNOTS = 33
ROUNDS, SWEEPS, LAST_SWEEPS = 4, 100, 500


@dataclass(frozen=True, eq=False)
class Basis:
    """Simple functions of each column. A term is the product of two; the last is the constant 1."""

    knots: list[tuple[Floats, Floats]]
    """Each column's distinct quantiles, and their centred ranks from -1 to 1."""

    @classmethod
    def fit(cls, columns: Floats) -> Self:
        knots = []
        for quantiles in np.quantile(columns, np.linspace(0, 1, KNOTS), axis=0, method="lower").T:
            values, counts = np.unique(quantiles, return_counts=True)
            knots.append((values, (2 * np.cumsum(counts) - counts) / KNOTS - 1))
        return cls(knots)

    def apply(self, columns: Floats) -> Floats:
        """From (..., columns) to (..., 6 * columns + 1): values, ranks, squares, and steps."""
        ranks = np.stack(
            [np.interp(columns[..., place], *knots) for place, knots in enumerate(self.knots)], -1
        )
        steps = [ranks > quartile for quartile in (-0.5, 0.0, 0.5)]
        ones = np.ones((*columns.shape[:-1], 1))
        return np.concatenate([columns, ranks, ranks**2, *steps, ones], axis=-1)


class SparseLogistic(PreferenceLearner):
    """Slopes, sweet spots, thresholds and products of two features, under a spike-and-slab prior.

    Every product is weighed, whether or not its features matter alone. So it sees a crossed taste,
    where a greedy search for features has nothing to hold on to.

    Fitted: `order_effect_`, and `inclusion_`: each feature's chance of being in the model.
    """

    def __init__(self, *, random_state: Any = None) -> None:
        self.random_state = random_state

    def _learn(self, contrasts: Contrasts, rng: np.random.Generator) -> None:
        owners = self.encoding_.owners
        self.basis_ = Basis.fit(contrasts.games.reshape(-1, len(owners)))
        functions = self.basis_.apply(contrasts.games)
        self.terms_, kinds, offered = _screen(contrasts, functions, self.basis_, owners, rng)
        design = contrasts.combine(self._evaluate(functions))
        draws, self.order_effect_ = _posterior(design, contrasts, kinds, offered, rng)
        self.coef_ = draws.mean(axis=0)
        involved = np.append(np.tile(owners, 6), -1)[self.terms_, None] == np.unique(owners)
        self.inclusion_ = np.mean((draws != 0) @ involved.any(axis=0).astype(float) > 0, axis=0)

    def _evaluate(self, functions: Floats) -> Floats:
        return np.asarray(functions[..., self.terms_[0]] * functions[..., self.terms_[1]])

    def _utility(self, columns: Floats) -> Floats:
        return np.asarray(self._evaluate(self.basis_.apply(columns)) @ self.coef_)


def _screen(
    contrasts: Contrasts, functions: Floats, basis: Basis, owners: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """Every slope, and the shapes and products that best explain what the slopes leave.

    Returns the terms' two functions (2, terms), their kinds, and how many terms of each kind were
    on offer: the prior counts them all, so screening lends the survivors no weight.
    """
    count, constant = len(owners), functions.shape[2] - 1
    singles = contrasts.combine(functions)
    differs = np.any(singles != 0, axis=0)
    slopes = np.flatnonzero(differs[:count])
    curved = np.tile([len(values) > 2 for values, _ in basis.knots], 5)
    shapes = count + np.flatnonzero(curved & differs[count:constant])

    # Sums over every product at once, without building any of them.
    first, second = functions[:, :, count : 2 * count].swapaxes(0, 1)
    signs, both = contrasts.signs[:, None], first * second
    squares = (first**2).T @ first**2 + (second**2).T @ second**2 + 2 * (signs * both).T @ both
    left, right = np.nonzero((owners[:, None] < owners) & (squares > 1e-9 * len(contrasts)))
    offered = np.array([2.0, len(slopes), len(shapes), len(left)])

    if len(shapes) > MOST_SHAPES or len(left) > MOST_PRODUCTS:
        kinds = np.full(len(slopes), SLOPE)
        draws, order = _posterior(singles[:, slopes], contrasts, kinds, offered, rng)
        leads = singles[:, slopes] @ draws.mean(axis=0) + order * (contrasts.signs < 0)
        errors = contrasts.targets - expit(leads)
        evidence = (errors @ singles[:, shapes]) ** 2 / np.sum(singles[:, shapes] ** 2, axis=0)
        shapes = shapes[np.argsort(-evidence, kind="stable")[:MOST_SHAPES]]
        sums = (errors * first.T) @ first + (errors * contrasts.signs * second.T) @ second
        best = np.argsort(-(sums[left, right] ** 2) / squares[left, right], kind="stable")
        left, right = left[best[:MOST_PRODUCTS]], right[best[:MOST_PRODUCTS]]

    alone = np.append(slopes, shapes)
    terms = np.hstack([[alone, np.full_like(alone, constant)], [count + left, count + right]])
    kinds = np.repeat([SLOPE, SHAPE, PRODUCT], [len(slopes), len(shapes), len(left)])
    return terms, kinds, offered


def _posterior(
    design: Floats, contrasts: Contrasts, kinds: Ints, offered: Floats, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Draws (sweeps, terms) of the weights, and the mean order effect.

    The likelihood is replaced by its quadratic approximation at the posterior mean, a few times
    over, so that a sweep's cost does not depend on the number of pairs.
    """
    offsets = contrasts.offsets()
    # Centring leaves to the order effect all that it could explain, however it is shrunk.
    centres = offsets.T @ design / np.maximum(offsets.sum(axis=0), 1)[:, None]
    design = design - offsets @ centres
    sizes = np.sqrt(np.mean(design**2, axis=0))
    sizes[sizes < 1e-9] = np.inf
    design, kinds = np.hstack([offsets, design / sizes]), np.append([OFFSET, OFFSET], kinds)
    mean, state = np.zeros(len(kinds)), np.zeros(len(kinds))
    for sweeps in [SWEEPS] * ROUNDS + [LAST_SWEEPS]:
        chances = expit(design @ mean)
        weighted = design * np.sqrt(chances * (1 - chances) + 1e-3)[:, None]
        curvature = weighted.T @ weighted
        pull = (contrasts.targets - chances) @ design + curvature @ (mean - state)
        draws = np.empty((sweeps, len(kinds)))
        _gibbs(curvature, pull, kinds, offered, state, draws, rng)
        mean = draws[sweeps // 5 :].mean(axis=0)
    return draws[:, 2:] / sizes, float(mean[0] - centres[0] @ (mean[2:] / sizes))


@kernel(fastmath=REORDER)
def _gibbs(
    curvature: Floats,
    pull: Floats,
    kinds: Ints,
    offered: Floats,
    weights: Floats,
    draws: Floats,
    rng: np.random.Generator,
) -> None:
    """Fill `draws`, redrawing each weight in turn. `pull` is the gradient at `weights`.

    A kind's rate of inclusion has a Beta(1, offered / 2) prior, and the slab's variance is
    1 / chi-squared(2).
    """
    included = np.zeros(len(offered))
    for term in range(len(weights)):
        included[kinds[term]] += weights[term] != 0
    for sweep in range(len(draws)):
        squares, precision = 1.0, rng.standard_normal() ** 2 + rng.standard_normal() ** 2
        for weight in weights:
            if weight:
                squares, precision = squares + weight**2, precision + rng.standard_normal() ** 2
        precision /= squares
        for term in range(len(weights)):
            old, kind = weights[term], kinds[term]
            included[kind] -= old != 0
            variance = 1 / (curvature[term, term] + precision)
            centre = variance * (pull[term] + curvature[term, term] * old)
            odds = (1 + included[kind]) / (1.5 * offered[kind] - 1 - included[kind])
            against = np.exp(-(centre**2) / variance / 2) / (odds * np.sqrt(variance * precision))
            new = 0.0
            if rng.random() * (1 + against) < 1:
                new = centre + np.sqrt(variance) * rng.standard_normal()
                included[kind] += 1
            if new != old:
                for other in range(len(weights)):
                    pull[other] -= curvature[term, other] * (new - old)
            weights[term] = draws[sweep, term] = new
