"""Each feature's own curve: a few of its shapes, plus a smooth departure of learnt size."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from whyfun.arrays import Bools, Floats, Ints
from whyfun.inference import random_effects
from whyfun.inference.axes import Axis
from whyfun.inference.gaussian import (
    below,
    draw_coefficient,
    inlined,
    log_sum,
    pick,
    pick_by_logs,
    step,
)
from whyfun.inference.likelihood import Rows
from whyfun.inference.observations import Observations
from whyfun.inference.priors import Priors, peak_chance
from whyfun.inference.random_effects import VARIANTS, RandomEffects, shrinkage_evidence

MOST_COLLAPSED_TERMS = 130
"""A wider basis gets no companion, which would need its Gram matrix at every ratio."""
MOST_SHAPES = 16
"""Where more choices than this differ, the smooth terms describe them as well."""
USUAL_FEATURES = 16
"""With more, the least roughness shrinks, so that together they never explain much."""


class Curves(NamedTuple):
    """Per-axis matrices lie end to end in flat arrays, from the offsets in `layout`."""

    layout: Ints
    """(axes, 8) Places, shapes, smooth terms and companion; offsets into `bases`, `grams` and
    the two shape priors; and how many shapes it may have at once."""
    bases: Floats
    """(shapes + smooth terms, places) each."""
    grams: Floats
    """(ratios, terms, terms) each: the Gram matrix with the companion integrated out, and with
    the smooth terms rotated to be orthogonal. Their own corner holds that rotation instead."""
    eigenvalues: Floats
    """(axes, ratios, most smooth terms) The diagonal that belongs in that corner."""
    log_priors: Floats
    log_signs: Floats
    """(shapes, 2) Of a positive and of a negative coefficient."""
    roughness: Floats
    log_roughness: Floats
    """(axes, 2, sizes) The sizes' log chances, without a shape and with one."""
    guesses: Floats
    """(axes, 3, most shapes + 1) A rough posterior of each one's first shape, from which to
    propose it: its chance, last that of none, and its coefficient's mean and deviation."""
    spare: Floats
    tables: Floats
    """(axes, most places) Each curve's value at each place."""
    shapes: Ints
    """(axes, slots) The shapes in use, and after them −1."""
    sizes: Floats
    """(axes, slots) Their coefficients."""
    rough: Ints
    """(axes,) Each one's place in `roughness`."""
    odds: Floats
    """(1,) On a feature having a shape, which is learnt from how many do."""


def make_curves(rows: Observations, random: RandomEffects, priors: Priors) -> Curves:
    axes, widest = rows.axes, max(axis.smooth.shape[1] for axis in rows.axes)
    eigenvalues = np.zeros((len(axes), len(priors.ratios), widest))
    information = []
    layout, bases, grams, offsets = [], [], [], np.zeros(3, dtype=np.int64)
    for number, axis in enumerate(axes):
        basis, shapes = np.hstack([axis.shapes, axis.smooth]), len(axis.prior)
        block = random_effects.companion(rows, random, number)
        block = block if basis.shape[1] <= MOST_COLLAPSED_TERMS else -1
        gram = _grams(rows, number, basis, random, block, priors)
        information.append(gram[0].diagonal()[:shapes].copy())
        values, rotations = np.linalg.eigh(gram[:, shapes:, shapes:])
        eigenvalues[number, : len(gram), : values.shape[1]] = values.clip(0)
        gram[:, :shapes, shapes:] = gram[:, :shapes, shapes:] @ rotations
        gram[:, shapes:, shapes:] = rotations
        layout.append([len(basis), shapes, axis.smooth.shape[1], block, *offsets, _slots(axis)])
        bases.append(basis.T.ravel())
        grams.append(gram.ravel())
        offsets += basis.size, gram.size, shapes

    up = np.where(np.concatenate([a.peaked for a in axes]), peak_chance(priors, rows.response), 0.5)
    roughness = priors.roughness.copy()
    roughness[0] *= min(1, USUAL_FEATURES / len(axes)) ** 0.5
    chances = [
        [
            priors.choice_roughness_chances if a.discrete else priors.roughness_chances,
            priors.driver_roughness_chances,
        ]
        for a in axes
    ]
    guesses = np.zeros((len(axes), 3, max(len(axis.prior) for axis in axes) + 1))
    for number, axis in enumerate(axes):
        guess = _guess(rows, number, information[number], priors)
        guesses[number, :, : len(axis.prior)], guesses[number, 0, -1] = guess, 1 - guess[0].sum()
    places, slots = max(len(axis.shapes) for axis in axes), max(map(_slots, axes))
    return Curves(
        layout=np.array(layout),
        bases=np.concatenate(bases),
        grams=np.concatenate(grams),
        eigenvalues=eigenvalues,
        log_priors=np.log(np.concatenate([axis.prior for axis in axes]) + 1e-300),
        log_signs=np.log(np.column_stack([up, 1 - up])),
        roughness=roughness,
        log_roughness=np.log(chances),
        guesses=guesses,
        spare=np.zeros((6, 2 * max(places, *(len(axis.prior) for axis in axes)) + 8)),
        tables=np.zeros((len(axes), places)),
        shapes=np.full((len(axes), slots), -1),
        sizes=np.zeros((len(axes), slots)),
        rough=np.zeros(len(axes), dtype=np.int64),
        odds=np.full(1, priors.drivers / priors.bystanders),
    )


def _slots(axis: Axis) -> int:
    """Two shapes describe any usual curve, but any number of choices may stand apart."""
    return min(max(len(axis.prior) // 3 * axis.unordered, 2), MOST_SHAPES)


def _guess(rows: Observations, number: int, information: Floats, priors: Priors) -> Floats:
    """(3, shapes) From the feature's own link with the answers, blunted."""
    axis, scores = rows.axes[number], rows.response.scores.clip(-3, 3)
    weights = (rows.signs * (scores - scores.mean())).ravel()
    scores = np.bincount(rows.places[number].ravel(), weights, len(axis.shapes)) @ axis.shapes
    variances = 1 / (information + 1 / (priors.effect_mean**2 + priors.effect_sd**2))
    logs = np.append(
        np.log(axis.prior * variances**0.5 / 0.3 + 1e-300) + scores**2 * variances / 2, 0
    )
    chances = 0.9 * softmax(logs)[:-1] + 0.03 * axis.prior
    return np.array([chances, 1.15 * scores * variances, variances**0.5])


def _grams(
    rows: Observations, axis: int, basis: Floats, random: RandomEffects, block: int, priors: Priors
) -> Floats:
    """(ratios, terms, terms), or only for the first ratio where there is no companion."""
    places, count = rows.places[axis].astype(np.int64), len(basis)
    weights = rows.signs[:, None] * rows.signs
    cells = (places[:, None] * count + places).ravel()
    gram = basis.T @ np.bincount(cells, weights.ravel(), count**2).reshape(count, count) @ basis
    if block < 0:
        return gram[None]
    information = random.information[random.starts[block] : random.starts[block + 1]]
    units = random.units[random.kinds[block]].astype(np.int64)
    design = (rows.signs * rows.contrasts[random.contrasts[block]]).sum(axis=0, keepdims=True)
    if random.kinds[block] == VARIANTS and rows.pairwise:
        design = rows.signs
    cells = (units[: len(design), None] * count + places).ravel()
    sums = np.bincount(cells, (design[:, None] * rows.signs).ravel(), len(information) * count)
    cross = sums.reshape(-1, count) @ basis
    if len(design) > 1:
        cross = random.rotation.T @ cross
    shrinks = priors.ratios[:, None] ** 2 / (1 + priors.ratios[:, None] ** 2 * information)
    return np.array([gram - (cross.T * shrink) @ cross for shrink in shrinks])


@inlined
def add_curve(rows: Rows, axis: int, table: Floats, factor: float) -> None:
    """Add a multiple of a table of an axis's places to the residuals."""
    for game in range(len(rows.signs)):
        places, signs = rows.places[axis, game], rows.signs[game]
        for row in range(len(places)):
            rows.residuals[row] += factor * signs[row] * table[places[row]]


@step
def update_curves(
    rows: Rows,
    curves: Curves,
    random: RandomEffects,
    active: Bools,
    priors: Priors,
    rng: np.random.Generator,
) -> None:
    drivers, bystanders = priors.drivers, priors.bystanders
    for axis in range(len(active)):
        if active[axis]:
            _update_curve(rows, curves, random, axis, priors, rng)
            drivers += curves.shapes[axis, 0] >= 0
            bystanders += curves.shapes[axis, 0] < 0
    curves.odds[0] = rng.standard_gamma(drivers) / rng.standard_gamma(bystanders)


@inlined
def _shape_log_odds(curves: Curves, axis: int, priors: Priors) -> float:
    """The prior log odds on exactly one shape against none, given the roughness."""
    chances, rough = curves.log_roughness[axis], curves.rough[axis]
    more = 0.0
    for slot in range(min(curves.layout[axis, 1], curves.layout[axis, 7]) - 1, 0, -1):
        more = _next_shape_odds(slot, priors) * (1 + more)
    return float(math.log(curves.odds[0] / (1 + more)) + chances[1, rough] - chances[0, rough])


@inlined
def _next_shape_odds(count: int, priors: Priors) -> float:
    """The prior odds on one more shape than so many."""
    return priors.second_shape_odds if count == 1 else priors.further_shape_odds


@step
def guess_shape(curves: Curves, axis: int, rng: np.random.Generator) -> tuple[int, float]:
    """A shape (or −1) and its coefficient, drawn from the rough posterior."""
    guesses = curves.guesses[axis]
    shape = pick(guesses[0], rng)
    if shape >= curves.layout[axis, 1]:
        return -1, 0.0
    return shape, guesses[1, shape] + guesses[2, shape] * rng.standard_normal()


@step
def guess_log_weight(curves: Curves, axis: int, shape: int, size: float, priors: Priors) -> float:
    """The prior density of a shape, relative to none, over its density under `guess_shape`."""
    guesses = curves.guesses[axis]
    if shape < 0:
        return -math.log(guesses[0, -1])
    number, mean, sd = curves.layout[axis, 6] + shape, priors.effect_mean, priors.effect_sd
    up = curves.log_signs[number, 0] - ((size - mean) / sd) ** 2 / 2
    down = curves.log_signs[number, 1] - ((size + mean) / sd) ** 2 / 2
    prior = _shape_log_odds(curves, axis, priors) + curves.log_priors[number] + log_sum(up, down)
    gap = (size - guesses[1, shape]) / guesses[2, shape]
    proposal = math.log(guesses[0, shape] / guesses[2, shape] * sd + 1e-300) - gap**2 / 2
    return float(prior - proposal)


@step
def change_shape(rows: Rows, curves: Curves, axis: int, shape: int, size: float) -> None:
    """Replace a curve's first shape, and keep the residuals in step."""
    places, change = curves.layout[axis, 0], curves.spare[0]
    old = curves.bases[curves.layout[axis, 4] + max(curves.shapes[axis, 0], 0) * places :]
    new = curves.bases[curves.layout[axis, 4] + max(shape, 0) * places :]
    for place in range(places):
        change[place] = size * new[place] - curves.sizes[axis, 0] * old[place]
        curves.tables[axis, place] += change[place]
    curves.shapes[axis, 0], curves.sizes[axis, 0] = shape, size
    add_curve(rows, axis, change, -1.0)


@inlined
def _update_curve(
    rows: Rows,
    curves: Curves,
    random: RandomEffects,
    axis: int,
    priors: Priors,
    rng: np.random.Generator,
) -> None:
    """A blocked Gibbs step: the roughness, then one shape, then the smooth terms, each with
    whatever comes later integrated out."""
    places, shapes, smooth, block = (
        curves.layout[axis, 0],
        curves.layout[axis, 1],
        curves.layout[axis, 2],
        curves.layout[axis, 3],
    )
    terms, ratio = shapes + smooth, random.ratios[block] if block >= 0 else 0
    basis = curves.bases[curves.layout[axis, 4] :]
    gram = curves.grams[curves.layout[axis, 5] + ratio * terms * terms :]
    eigenvalues, variance = curves.eigenvalues[axis, ratio, :smooth], rows.noise[0] ** 2
    table, scores, rotated = curves.tables[axis], curves.spare[0], curves.spare[1]

    add_curve(rows, axis, table, 1.0)
    _score(rows, curves, random, axis, block, priors)
    for term in range(smooth):
        rotated[term] = 0.0
    for plain in range(smooth):
        row = gram[(shapes + plain) * terms + shapes :]
        for term in range(smooth):
            rotated[term] += row[term] * scores[shapes + plain]
    slots = curves.layout[axis, 7]
    for slot in range(slots):
        _shift_scores(curves, axis, slot, gram, -1.0)

    logs = curves.spare[2, : len(curves.roughness)]
    for rough in range(len(logs)):
        relative = curves.roughness[rough] ** 2 / variance
        evidence = shrinkage_evidence(rotated, eigenvalues, relative, rows.noise[0])
        logs[rough] = curves.log_roughness[axis, int(curves.shapes[axis, 0] >= 0), rough] + evidence
    curves.rough[axis] = pick_by_logs(logs, rng)
    relative, shrinks = curves.roughness[curves.rough[axis]] ** 2 / variance, curves.spare[3]
    for term in range(smooth):
        shrinks[term] = relative / (1 + relative * eigenvalues[term])

    # Each shape exists only beside those before it. Most steps draw only the first.
    later = below(4, rng) == 3
    for slot in range(1, min(slots, shapes)) if later else range(1):
        if slot and curves.shapes[axis, slot - 1] < 0:
            break
        odds = (
            math.log(_next_shape_odds(slot, priors))
            if slot
            else _shape_log_odds(curves, axis, priors)
        )
        if slot + 1 < slots and curves.shapes[axis, slot + 1] >= 0:
            odds = math.inf
        _shift_scores(curves, axis, slot, gram, 1.0)
        _draw_shape(curves, axis, slot, odds, gram, variance, priors, rng)
        _shift_scores(curves, axis, slot, gram, -1.0)

    for place in range(places):
        table[place] = 0.0
    for term in range(smooth):
        doubt = math.sqrt(variance * shrinks[term]) * rng.standard_normal()
        rotated[term] = shrinks[term] * rotated[term] + doubt
    for plain in range(smooth + slots):
        if plain < smooth:
            row, term, size = gram[(shapes + plain) * terms + shapes :], shapes + plain, 0.0
            for other in range(smooth):
                size += row[other] * rotated[other]
        else:
            term, size = (
                max(curves.shapes[axis, plain - smooth], 0),
                curves.sizes[axis, plain - smooth],
            )
        values = basis[term * places :]
        for place in range(places):
            table[place] += size * values[place]
    add_curve(rows, axis, table, -1.0)
    if ratio > 0:
        random_effects.redraw(rows, random, block, priors, rng)


@inlined
def _score(
    rows: Rows, curves: Curves, random: RandomEffects, axis: int, block: int, priors: Priors
) -> None:
    """Each term's product with the residuals, with the companion removed and integrated out."""
    column, count = rows.residuals, curves.layout[axis, 0]
    if block >= 0 and random.ratios[block] > 0:
        random_effects.remove(rows, random, block)
        random_effects.total(rows, random, block, rows.residuals, random.totals)
        variance, start = priors.ratios[random.ratios[block]] ** 2, random.starts[block]
        for unit in range(random.starts[block + 1] - start):
            random.totals[unit] *= variance / (1 + variance * random.information[start + unit])
        column = rows.column
        for row in range(len(column)):
            column[row] = rows.residuals[row]
        random_effects.add(rows, random, block, random.totals, -1.0, column)
    sums = curves.spare[2, :count]
    for place in range(count):
        sums[place] = 0.0
    for game in range(len(rows.signs)):
        places, signs = rows.places[axis, game], rows.signs[game]
        for row in range(len(column)):
            sums[places[row]] += signs[row] * column[row]
    for term in range(curves.layout[axis, 1] + curves.layout[axis, 2]):
        values, score = curves.bases[curves.layout[axis, 4] + term * count :], 0.0
        for place in range(count):
            score += values[place] * sums[place]
        curves.spare[0, term] = score


@inlined
def _shift_scores(curves: Curves, axis: int, slot: int, gram: Floats, factor: float) -> None:
    """Put one shape's effect into the scores, or take it out."""
    shapes, smooth = curves.layout[axis, 1], curves.layout[axis, 2]
    if curves.shapes[axis, slot] >= 0:
        row, size = gram[curves.shapes[axis, slot] * (shapes + smooth) :], curves.sizes[axis, slot]
        for term in range(shapes):
            curves.spare[0, term] += factor * size * row[term]
        for term in range(smooth):
            curves.spare[1, term] += factor * size * row[shapes + term]


@inlined
def _draw_shape(
    curves: Curves,
    axis: int,
    slot: int,
    log_odds: float,
    gram: Floats,
    variance: float,
    priors: Priors,
    rng: np.random.Generator,
) -> None:
    """Choose among no shape and each shape with either sign, and draw its coefficient."""
    shapes, smooth, first = curves.layout[axis, 1], curves.layout[axis, 2], curves.layout[axis, 6]
    scores, rotated, shrinks = curves.spare[0], curves.spare[1], curves.spare[3]
    logs, left, information = curves.spare[2, : 2 * shapes + 1], curves.spare[4], curves.spare[5]
    mean, precision = priors.effect_mean, 1 / priors.effect_sd**2
    for shape in range(shapes):
        row = gram[shape * (shapes + smooth) :]
        cross, score, square = row[shapes:], scores[shape], row[shape]
        for term in range(smooth):
            score -= cross[term] * shrinks[term] * rotated[term]
            square -= cross[term] ** 2 * shrinks[term]
        left[shape], information[shape] = score / variance, max(square, 0.0) / variance
        posterior = information[shape] + precision
        common = curves.log_priors[first + shape] - math.log(posterior / precision) / 2
        for sign in range(2):
            pull = left[shape] + (1 - 2 * sign) * mean * precision
            evidence = (pull**2 / posterior - mean**2 * precision) / 2
            logs[2 * shape + sign] = common + curves.log_signs[first + shape, sign] + evidence
    logs[2 * shapes] = -log_odds
    choice = pick_by_logs(logs, rng)
    shape, mean = choice // 2, mean * (1 - 2 * (choice % 2))
    curves.shapes[axis, slot], curves.sizes[axis, slot] = -1, 0.0
    if shape < shapes:
        size = draw_coefficient(left[shape], information[shape], mean, priors.effect_sd, rng)
        curves.shapes[axis, slot], curves.sizes[axis, slot] = shape, size
