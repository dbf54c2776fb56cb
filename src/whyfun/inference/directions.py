"""Curves along learnt directions: how settings act together.

A direction's *index* is a weighted sum of a few parameters. In a straight one they add up and
trade off. In a round one they enter by their squared distance from a sweet spot, so that each
must be right. The curve is a bump with two widths, which off centre is a slope or a cliff, plus a
smooth departure. Each player, and one trait, may move the bump along the index.

All coefficients are integrated out, and the rest moves by Metropolis steps. Every proposal leaves
the prior as it is, so it is accepted on the ratio of marginal likelihoods alone.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from whyfun.arrays import Floats, Ints, Singles
from whyfun.design.redrawing import FEWEST_GROUPS
from whyfun.inference.curves import Curves, change_shape, guess_log_weight, guess_shape
from whyfun.inference.gaussian import accepts, below, inlined, log_sum, pick, step
from whyfun.inference.likelihood import Rows, make_rows
from whyfun.inference.observations import Observations
from whyfun.inference.priors import Priors, peak_chance, ratio_chances
from whyfun.kernels import kernel

MOST_MEMBERS = 5
POLYNOMIALS = 5
INDEX_GRID = np.linspace(-4, 4, 65)
"""Where a direction's curve is tabulated, in standard deviations of its index."""

# The columns of a direction's regression. The last two are not among its coefficients.
MODERATED = POLYNOMIALS
BUMP, RESIDUAL, OWN, COLUMNS = range(MODERATED + 1, MODERATED + 5)
COEFFICIENTS = RESIDUAL
# A direction's discrete choices, of which the last two have an entry for each member.
SIZE, ROUGHNESS, RATIO, MODERATOR, MEMBERS = range(5)
SIGNS = MEMBERS + MOST_MEMBERS
# Its continuous ones, each standard normal under the prior.
PEAK, WIDTH, SKEW, WEIGHTS = range(4)
BENDS = WEIGHTS + MOST_MEMBERS
ROUND = 2
"""The slot of the round direction. The others are straight."""
PROPOSAL = cast("int", np.int64(-1))
"""The state after the slots'. Given a plain −1, Numba would compile each kernel again for it."""
SLOT_SHARES = np.array([0.6, 0.1, 0.3])
"""Of the proposals."""
LEAST_DEVIATION = 0.05
"""A bump that is flatter than this over the games played is not stretched to unit variance, or it
would be huge between them."""
TRADING = 0.7
"""The share of changes of members that change their own curves too."""
DEATH = 0.05
"""The share of proposals that would empty a slot. An empty one always proposes a birth."""


class Directions(NamedTuple):
    """`choices` and `normals` have a row for each slot, and a last one for a proposal."""

    candidates: Ints
    """(candidates, 3) A possible member's axis, slope contrast and bend contrast (or −1)."""
    moderators: Ints
    """(moderators, 2) A possible moderator's axis and contrast."""
    open_candidates: Ints
    open_moderators: Ints
    """Those of the two that this chain may use."""
    player_starts: Ints
    """Each player's first row, and then the number of rows. Empty if players have no own place."""
    size_chances: Floats
    """(slots, sizes) The first is that of no direction."""
    ratio_chances: Floats
    peak_chance: float
    indexes: Singles
    games: Singles
    """(columns, games × rows)"""
    columns: Singles
    """(columns, rows)"""
    scaling: Floats
    """(2, columns) What was taken off each column, and what it was then multiplied by. The
    residual's entries are the index's."""
    grid: Singles
    """(columns + 1, grid) Room for the columns along `INDEX_GRID`."""
    gram: Floats
    totals: Floats
    """(players, columns)"""
    traded: Floats
    """(2 × members, 3) The axis, shape and coefficient of each curve that a proposal changed."""
    choices: Ints
    normals: Floats
    effects: Floats
    """(slots, rows) What each adds to the latent values, players' own places included."""
    coefficients: Floats
    own_variances: Floats
    """(slots,) Of what players' own places add."""
    weights: Floats
    """(slots, members, 2) Of each member's slope and bend, in an index of variance 1."""
    tables: Floats
    """(slots, 2, grid) The curve along `INDEX_GRID`, and what the moderator multiplies."""


def make_directions(rows: Observations, priors: Priors) -> Directions:
    candidates, moderators = [], []
    for number, axis in enumerate(rows.axes):
        own = range(rows.starts[number], rows.starts[number + (rows.varying[number])])
        if axis.is_parameter and (axis.unordered or len(own) == 1):
            candidates += [(number, contrast, -1) for contrast in own]
        elif axis.is_parameter and own:
            candidates.append((number, own[0], own[1]))
        elif axis.moderates:
            moderators += [(number, c) for c in (own if axis.unordered else own[:1])]
    starts = np.flatnonzero(np.diff(rows.players, prepend=-1, append=-1))
    starts = starts if FEWEST_GROUPS < len(starts) <= len(rows) else starts[:0]
    chances = priors.direction_chances[:, None]
    slots, games = len(chances), rows.signs.size
    values = np.zeros((COLUMNS, games), dtype=np.float32)
    return Directions(
        candidates=np.array(candidates, dtype=np.int64).reshape(-1, 3),
        moderators=np.array(moderators, dtype=np.int64).reshape(-1, 2),
        open_candidates=np.arange(len(candidates)),
        open_moderators=np.arange(len(moderators)),
        player_starts=starts,
        size_chances=np.hstack([1 - chances, chances * priors.direction_sizes]),
        ratio_chances=ratio_chances(priors, priors.place_ratio, priors.place_chance),
        peak_chance=peak_chance(priors, rows.response),
        indexes=np.zeros(games, dtype=np.float32),
        games=values,
        columns=np.zeros((len(values), len(rows)), dtype=np.float32) if rows.pairwise else values,
        scaling=np.zeros((2, COLUMNS)),
        grid=np.zeros((COLUMNS + 1, len(INDEX_GRID)), dtype=np.float32),
        gram=np.zeros((RESIDUAL + 1, RESIDUAL + 1)),
        totals=np.zeros((max(len(starts) - 1, 0), COLUMNS)),
        traded=np.zeros((2 * MOST_MEMBERS, 3)),
        choices=np.zeros((slots + 1, SIGNS + MOST_MEMBERS), dtype=np.int64),
        normals=np.zeros((slots + 1, BENDS + MOST_MEMBERS)),
        effects=np.zeros((slots, len(rows))),
        coefficients=np.zeros((slots, COEFFICIENTS)),
        own_variances=np.zeros(slots),
        weights=np.zeros((slots, MOST_MEMBERS, 2)),
        tables=np.zeros((slots, 2, len(INDEX_GRID))),
    )


def prior_curves(
    rows: Observations, count: int, priors: Priors, rng: np.random.Generator
) -> Singles:
    """(count, games, rows) Bumps along directions of two or more members, from the prior."""
    curves = np.empty((count, rows.signs.size), dtype=np.float32)
    _fill_prior_curves(make_rows(rows), make_directions(rows, priors), priors, rng, curves)
    return curves.reshape(count, *rows.signs.shape)


@kernel(_nrt=False)
def _fill_prior_curves(
    rows: Rows, directions: Directions, priors: Priors, rng: np.random.Generator, curves: Singles
) -> None:
    for curve in curves:
        slot = pick(priors.direction_chances, rng)
        _propose(rows, directions, slot, priors, rng)
        while directions.choices[PROPOSAL, SIZE] < 2:
            _propose(rows, directions, slot, priors, rng)
        fill_columns(rows, directions, PROPOSAL, slot, priors)
        for game in range(len(curve)):
            curve[game] = directions.games[BUMP, game]


def keep_members(directions: Directions, slot: int, kept: Ints) -> None:
    """Reduce a slot to these of its members."""
    choices, normals = directions.choices[slot], directions.normals[slot]
    for values, field in (
        (choices, MEMBERS),
        (choices, SIGNS),
        (normals, WEIGHTS),
        (normals, BENDS),
    ):
        values[field : field + len(kept)] = values[field + kept]
    choices[SIZE] = len(kept)


@inlined
def member_weights(
    directions: Directions, state: int, slot: int, member: int, priors: Priors
) -> tuple[float, float]:
    """The weights in the index of a member's slope and of its bend."""
    choices, normals = directions.choices[state], directions.normals[state]
    weight, bend = (
        math.exp(priors.weight_spread * normals[WEIGHTS + member]),
        normals[BENDS + member],
    )
    if directions.candidates[choices[MEMBERS + member], 2] < 0:
        return weight * choices[SIGNS + member], 0.0
    if slot == ROUND:
        weight /= math.hypot(1, priors.round_reach * bend)
        return priors.round_reach * bend * weight, -weight
    weight *= choices[SIGNS + member]
    return weight, weight * priors.bend_sd * bend


@step
def fill_curves(index: Singles, normals: Floats, slot: int, priors: Priors, out: Singles) -> None:
    """The polynomials, the bump and its slope at each value of an index, before scaling."""
    peak = priors.round_peak if slot == ROUND else priors.peak_sd * normals[PEAK]
    width = priors.width_spread * normals[WIDTH] + 0.3 * (slot == ROUND)
    skew = priors.width_spread * normals[SKEW] * abs(normals[SKEW])
    # The side that a skew shortens is the one that can be a cliff.
    left = np.float32(0.5 * math.exp(-width + min(max(skew, 0.0), 2.0)))
    right = np.float32(0.5 * math.exp(-width + min(max(-skew, 0.0), 2.0)))
    one, two, centre = np.float32(1), np.float32(2), np.float32(peak)
    first, second, bump, own = out[0], out[1], out[BUMP], out[OWN]
    for game in range(len(index)):
        steepness = left if index[game] < centre else right
        gap = (index[game] - centre) * steepness
        root = one / (one + gap * gap)
        bump[game], own[game] = root * root, gap * steepness * root * root * root
    for game in range(len(index)):
        squashed = index[game] / np.sqrt(index[game] * index[game] + two)
        first[game], second[game] = squashed, two * squashed * squashed - one
    for degree in range(2, POLYNOMIALS):
        new, last, before = out[degree], out[degree - 1], out[degree - 2]
        for game in range(len(index)):
            new[game] = two * first[game] * last[game] - before[game]


@inlined
def fill_columns(rows: Rows, directions: Directions, state: int, slot: int, priors: Priors) -> None:
    """A direction's columns, each with mean 0 and the bump's with variance 1."""
    choices, index, games = directions.choices[state], directions.indexes, directions.games
    count = len(rows.residuals)
    for game in range(len(index)):
        index[game] = 0
    for member in range(choices[SIZE]):
        slope, bend = member_weights(directions, state, slot, member, priors)
        candidate = directions.candidates[choices[MEMBERS + member]]
        by_slope, by_bend = np.float32(slope), np.float32(bend)
        for game in range(len(rows.signs)):
            slopes, bends = rows.contrasts[candidate[1], game], rows.contrasts[candidate[2], game]
            part = index[game * count :]
            for row in range(count):
                part[row] += by_slope * slopes[row] + by_bend * bends[row]
    _standardise(index, directions.scaling, RESIDUAL, 0.0)
    fill_curves(index, directions.normals[state], slot, priors, games)
    for degree in range(POLYNOMIALS):
        _standardise(games[degree], directions.scaling, degree, 1.2 / (degree + 1))
    _standardise(games[BUMP], directions.scaling, BUMP, 0.0)
    _standardise(games[OWN], directions.scaling, OWN, 0.0)

    moderated = choices[MODERATOR] >= 0
    contrast = directions.moderators[choices[MODERATOR], 1] if moderated else 0
    for game in range(len(rows.signs)):
        trait, own = rows.contrasts[contrast, game], games[OWN, game * count :]
        part, factor = games[MODERATED, game * count :], np.float32(moderated)
        for row in range(count):
            part[row] = factor * trait[row] * own[row]
    if len(rows.signs) == 2:
        first_signs, second_signs = rows.signs[0], rows.signs[1]
        for column in range(COLUMNS):
            if column == RESIDUAL:
                continue
            out, first, second = directions.columns[column], games[column], games[column, count:]
            for row in range(count):
                out[row] = first_signs[row] * first[row] + second_signs[row] * second[row]


@step
def _standardise(values: Singles, scaling: Floats, column: int, factor: float) -> None:
    """Take off the mean, and multiply by `factor` or, if that is 0, scale to variance 1."""
    total = square = np.float32(0)
    for game in range(len(values)):
        total, square = total + values[game], square + values[game] * values[game]
    mean = total / len(values)
    factor = factor or 1 / math.sqrt(
        max(float(square / len(values) - mean * mean), LEAST_DEVIATION**2)
    )
    scaling[0, column], scaling[1, column] = mean, factor
    shift, scale = np.float32(mean), np.float32(factor)
    for game in range(len(values)):
        values[game] = (values[game] - shift) * scale


@step
def _log_evidence(
    rows: Rows, directions: Directions, state: int, slot: int, priors: Priors
) -> tuple[float, float]:
    """A state's log marginal likelihood, up to a constant, and the log odds that its bump peaks.

    It leaves in `gram` the Cholesky factor of the coefficients' precision, and below it the
    scores solved by that factor.
    """
    choices, columns, gram = directions.choices[state], directions.columns, directions.gram
    variance, squares, residuals = rows.noise[0] ** 2, 0.0, columns[RESIDUAL]
    for row in range(len(residuals)):
        residuals[row] = rows.residuals[row]
        squares += rows.residuals[row] ** 2
    if choices[SIZE] == 0:
        return -squares / variance / 2, 0.0
    fill_columns(rows, directions, state, slot, priors)
    for first in range(RESIDUAL + 1):
        for second in range(min(first + 1, COEFFICIENTS)):
            gram[first, second] = _dot(columns[first], columns[second])
    evidence = -squares / variance / 2
    evidence += _integrate_own_places(
        directions, priors.ratios[choices[RATIO]] ** 2 / variance, variance
    )

    for first in range(COEFFICIENTS):
        sd = priors.moderator_sd if first == MODERATED else priors.roughness[choices[ROUGHNESS]]
        sd = priors.direction_sd if first == BUMP else sd
        gram[first, first] = max(gram[first, first], 0.0) + variance / sd**2
        for row in range(first, RESIDUAL + 1):
            value = gram[row, first] / variance
            for earlier in range(first):
                value -= gram[row, earlier] * gram[first, earlier]
            gram[row, first] = (
                math.sqrt(max(value, 1 / sd**2)) if row == first else value / gram[first, first]
            )
        evidence += gram[RESIDUAL, first] ** 2 / 2 - math.log(gram[first, first] * sd)

    # The bump comes last, so its prior mean touches only the last of the solved scores.
    pull = priors.direction_mean / priors.direction_sd**2 / gram[BUMP, BUMP]
    up, down = pull * gram[RESIDUAL, BUMP], -pull * gram[RESIDUAL, BUMP]
    up, down = up + math.log(directions.peak_chance), down + math.log(1 - directions.peak_chance)
    evidence += (pull**2 - (priors.direction_mean / priors.direction_sd) ** 2) / 2
    return evidence + log_sum(up, down), up - down


@step
def _dot(first: Singles, second: Singles) -> float:
    """Summed in single precision a stretch at a time, which is fast and loses little."""
    total = 0.0
    for start in range(0, len(first), 1024):
        ours, theirs, part = (
            first[start : start + 1024],
            second[start : start + 1024],
            np.float32(0),
        )
        for row in range(len(ours)):
            part += ours[row] * theirs[row]
        total += float(part)
    return total


@inlined
def _integrate_own_places(directions: Directions, ratio: float, variance: float) -> float:
    """Take players' own places out of `gram`, and return their log Bayes factor."""
    starts, totals, columns = directions.player_starts, directions.totals, directions.columns
    evidence, growths, own = 0.0, 1.0, columns[OWN]
    for player in range(len(totals) if ratio else 0):
        sums = totals[player]
        a = b = c = d = e = f = g = h = i = np.float32(0)
        for row in range(np.uint64(starts[player]), np.uint64(starts[player + 1])):
            x = own[row]
            a, b, c = a + x * columns[0, row], b + x * columns[1, row], c + x * columns[2, row]
            d, e, f = d + x * columns[3, row], e + x * columns[4, row], f + x * columns[5, row]
            g, h, i = g + x * columns[6, row], h + x * columns[7, row], i + x * x
        for column, value in enumerate((a, b, c, d, e, f, g, h, i)):
            sums[column] = value
        growth = 1 + ratio * sums[OWN]
        for first in range(RESIDUAL + 1):
            factor = ratio / growth * sums[first]
            for second in range(COEFFICIENTS):
                directions.gram[first, second] -= factor * sums[second]
        evidence, growths = (
            evidence + ratio / growth * sums[RESIDUAL] ** 2 / variance,
            growths * growth,
        )
        if growths > 1e100:
            evidence, growths = evidence - math.log(growths), 1.0
    return (evidence - math.log(growths)) / 2


@inlined
def _draw_member(directions: Directions, member: int, rng: np.random.Generator) -> None:
    choices, normals = directions.choices[PROPOSAL], directions.normals[PROPOSAL]
    # A few tries at a feature that is not yet a member. A proposal that repeats one is dropped.
    for _ in range(8):
        candidate = directions.open_candidates[below(len(directions.open_candidates), rng)]
        choices[MEMBERS + member] = candidate
        if _position(directions, PROPOSAL, directions.candidates[candidate, 0]) == member:
            break
    choices[SIGNS + member] = 1 if rng.random() < 0.5 else -1
    normals[WEIGHTS + member], normals[BENDS + member] = (
        rng.standard_normal(),
        rng.standard_normal(),
    )


@inlined
def _draw_choice(
    directions: Directions, choice: int, priors: Priors, rng: np.random.Generator
) -> None:
    choices = directions.choices[PROPOSAL]
    if choice == ROUGHNESS:
        choices[choice] = pick(priors.direction_roughness_chances, rng)
    elif choice == RATIO:
        choices[choice] = pick(directions.ratio_chances, rng) if len(directions.totals) else 0
    else:
        moderators = directions.open_moderators
        moderated = len(moderators) > 0 and rng.random() < priors.moderator_chance
        choices[choice] = moderators[below(len(moderators), rng)] if moderated else -1


@inlined
def _propose(
    rows: Rows, directions: Directions, slot: int, priors: Priors, rng: np.random.Generator
) -> None:
    """Write into the last row a step from a slot's state that is reversible under the prior."""
    choices, normals = directions.choices[PROPOSAL], directions.normals[PROPOSAL]
    copy_state(directions, slot, PROPOSAL)
    chances, size, move = directions.size_chances[slot], choices[SIZE], rng.random()
    if move < DEATH or size == 0:
        choices[SIZE] = 1 + pick(chances[1:], rng) if size == 0 else 0
        for member in range(choices[SIZE]):
            _draw_member(directions, member, rng)
        for choice in (ROUGHNESS, RATIO, MODERATOR):
            _draw_choice(directions, choice, priors, rng)
        for number in (PEAK, WIDTH, SKEW):
            normals[number] = rng.standard_normal()
    elif move < 0.42:
        # Members are exchangeable, so a random one is made the last.
        member, last = below(size, rng), size - 1
        for field in (MEMBERS, SIGNS):
            choices[field + member], choices[field + last] = (
                choices[field + last],
                choices[field + member],
            )
        for field in (WEIGHTS, BENDS):
            normals[field + member], normals[field + last] = (
                normals[field + last],
                normals[field + member],
            )
        new = size + below(3, rng) - 1
        if 0 < new < len(chances) and rng.random() * chances[size] < chances[new]:
            choices[SIZE] = new
            if new >= size:
                _draw_member(directions, new - 1, rng)
    elif move < 0.55:
        _draw_choice(directions, ROUGHNESS + below(3, rng), priors, rng)
    else:
        # Crank-Nicolson steps, of all sizes down to what so many rows can tell apart.
        reach, shape = (
            (2 / math.sqrt(len(rows.residuals) + 10)) ** rng.random(),
            rng.random() < 0.45,
        )
        for number in range(len(normals)):
            if (number < WEIGHTS) == shape and rng.random() < (0.7 if shape else 0.45):
                normals[number] *= math.sqrt(1 - reach**2)
                normals[number] += reach * rng.standard_normal()


@inlined
def copy_state(directions: Directions, source: int, target: int) -> None:
    for field in range(directions.choices.shape[1]):
        directions.choices[target, field] = directions.choices[source, field]
    for field in range(directions.normals.shape[1]):
        directions.normals[target, field] = directions.normals[source, field]


@inlined
def _position(directions: Directions, state: int, axis: int) -> int:
    """Where a feature first stands among a state's members; −1 if nowhere."""
    for member in range(directions.choices[state, SIZE]):
        if directions.candidates[directions.choices[state, MEMBERS + member], 0] == axis:
            return member
    return -1


@inlined
def _possible(directions: Directions) -> bool:
    """Whether the proposal's members are all different features, and span more than two points."""
    choices = directions.choices[PROPOSAL]
    if choices[SIZE] == 1 and directions.candidates[choices[MEMBERS], 2] < 0:
        return False
    for member in range(choices[SIZE]):
        axis = directions.candidates[choices[MEMBERS + member], 0]
        if _position(directions, PROPOSAL, axis) < member:
            return False
    return True


@inlined
def _trade_shapes(
    rows: Rows,
    curves: Curves,
    directions: Directions,
    slot: int,
    priors: Priors,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """Take the shapes of the proposal's new members away, and give some to those that left.

    Without this a feature's own curve, once it has the effect, keeps it from the direction.
    Returns how many curves changed, and the log of the move's prior and proposal ratios.
    """
    count, ratio = 0, 0.0
    for state, other in ((slot, PROPOSAL), (PROPOSAL, slot)):
        for member in range(directions.choices[state, SIZE]):
            axis = directions.candidates[directions.choices[state, MEMBERS + member], 0]
            if _position(directions, other, axis) >= 0:
                continue
            old, size = curves.shapes[axis, 0], curves.sizes[axis, 0]
            if curves.shapes[axis, int(state < 0)] >= 0:
                return count, -math.inf
            new, new_size = (-1, 0.0) if state < 0 else guess_shape(curves, axis, rng)
            ratio += (
                -guess_log_weight(curves, axis, old, size, priors)
                if state < 0
                else guess_log_weight(curves, axis, new, new_size, priors)
            )
            if new != old:
                traded = directions.traded[count]
                traded[0], traded[1], traded[2], count = axis, old, size, count + 1
                change_shape(rows, curves, axis, new, new_size)
    return count, ratio


@step
def update_direction(
    rows: Rows,
    curves: Curves,
    directions: Directions,
    slot: int,
    proposals: int,
    priors: Priors,
    rng: np.random.Generator,
) -> None:
    effects, columns, gram = directions.effects[slot], directions.columns, directions.gram
    for row in range(len(effects)):
        rows.residuals[row] += effects[row]
        effects[row] = 0.0
    choices, chances = directions.choices, directions.size_chances[slot]
    evidence, odds = _log_evidence(rows, directions, slot, slot, priors)
    fresh = True
    for _ in range(proposals):
        _propose(rows, directions, slot, priors, rng)
        if not _possible(directions):
            continue
        traded, ratio = 0, 0.0
        if rng.random() < TRADING:
            traded, ratio = _trade_shapes(rows, curves, directions, slot, priors, rng)
        births = (choices[slot, SIZE] == 0) - (choices[PROPOSAL, SIZE] == 0)
        ratio += births * math.log(DEATH * (1 - chances[0]) / chances[0])
        if ratio > -math.inf:
            rival, rival_odds = _log_evidence(rows, directions, PROPOSAL, slot, priors)
            fresh = accepts(rival - evidence + ratio, rng)
            if fresh:
                evidence, odds = rival, rival_odds
                copy_state(directions, PROPOSAL, slot)
                continue
        for change in directions.traded[:traded]:
            change_shape(rows, curves, int(change[0]), int(change[1]), change[2])
    if choices[slot, SIZE] == 0:
        return
    if not fresh:
        _log_evidence(rows, directions, slot, slot, priors)

    pull = priors.direction_mean / priors.direction_sd**2 / gram[BUMP, BUMP]
    gram[RESIDUAL, BUMP] += pull if rng.logistic() < odds else -pull
    coefficients = directions.coefficients[slot]
    for column in range(BUMP, -1, -1):
        value = gram[RESIDUAL, column] + rng.standard_normal()
        for later in range(column + 1, COEFFICIENTS):
            value -= gram[later, column] * coefficients[later]
        coefficients[column] = size = value / gram[column, column]
        values = columns[column]
        for row in range(len(effects)):
            effects[row] += size * values[row]
    ratio, squares = (priors.ratios[choices[slot, RATIO]] / rows.noise[0]) ** 2, 0.0
    for player in range(len(directions.totals) if ratio else 0):
        sums = directions.totals[player]
        score, shrink = sums[RESIDUAL], ratio / (1 + ratio * sums[OWN])
        for column in range(COEFFICIENTS):
            score -= sums[column] * coefficients[column]
        place = shrink * score + rows.noise[0] * math.sqrt(shrink) * rng.standard_normal()
        squares += place**2 / len(directions.totals)
        for row in range(directions.player_starts[player], directions.player_starts[player + 1]):
            effects[row] += place * columns[OWN, row]
    directions.own_variances[slot] = squares
    for row in range(len(effects)):
        rows.residuals[row] -= effects[row]
    _tabulate(directions, slot, priors)


@step
def _tabulate(directions: Directions, slot: int, priors: Priors) -> None:
    """Write down the direction whose columns were filled last."""
    shifts, scales, grid = directions.scaling[0], directions.scaling[1], directions.grid
    for member in range(directions.choices[slot, SIZE]):
        slope, bend = member_weights(directions, slot, slot, member, priors)
        directions.weights[slot, member, 0] = slope * scales[RESIDUAL]
        directions.weights[slot, member, 1] = bend * scales[RESIDUAL]
    for place in range(len(INDEX_GRID)):
        grid[-1, place] = INDEX_GRID[place] - shifts[RESIDUAL] * scales[RESIDUAL]
    fill_curves(grid[-1], directions.normals[slot], slot, priors, grid)
    coefficients, tables = directions.coefficients[slot], directions.tables[slot]
    for place in range(len(INDEX_GRID)):
        tables[0, place] = 0.0
        for column in range(COEFFICIENTS):
            source = OWN if column == MODERATED else column
            value = coefficients[column] * (grid[source, place] - shifts[source]) * scales[source]
            if column == MODERATED:
                tables[1, place] = value
            else:
                tables[0, place] += value
