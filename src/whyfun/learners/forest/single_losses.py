"""Permutation importance for a tree of any size, by walking its out-of-bag rows.

Permuting a feature matters to a row only from the first node at which it turns the row the other
way, so only those detours are walked.
"""

from typing import NamedTuple

import numpy as np

from whyfun.learners.forest.bags import Outside
from whyfun.learners.forest.machine import Pointer, at, choose, following, part
from whyfun.learners.forest.nodes import FEATURE, LEFT, RIGHT, goes_right
from whyfun.learners.forest.sample import Sample
from whyfun.learners.forest.sweep import Sweep, record_loss
from whyfun.learners.forest.votes import BATCH, drop_arrivals, line_up


class Walks(NamedTuple):
    """Room for one batch of rows, and for their detours."""

    walkers: Pointer
    """The rows, or the detours, that have not reached a leaf."""
    places: Pointer
    """(BATCH,) The node at which each row is."""
    steps: Pointer
    """(BATCH, 3) Each walker's last (feature, child not taken, whether its donor took it)."""
    diverted: Pointer
    """(features, BATCH) Whether a row has a detour for a feature."""
    detour_rows: Pointer
    detour_features: Pointer
    detour_places: Pointer
    errors: Pointer
    """(features,) The weight of right answers that the tree has lost so far."""


def room_to_walk(sample: Sample) -> Walks:
    most_detours = BATCH * sample.feature_count + 1
    return Walks(
        walkers=np.empty(most_detours, dtype=np.int64),
        places=np.empty(BATCH, dtype=np.int64),
        steps=np.empty(3 * BATCH, dtype=np.int64),
        diverted=np.zeros(most_detours, dtype=np.uint8),
        detour_rows=np.empty(most_detours, dtype=np.int64),
        detour_features=np.empty(most_detours, dtype=np.int64),
        detour_places=np.empty(most_detours, dtype=np.int64),
        errors=np.zeros(sample.feature_count, dtype=np.int64),
    )


@part
def add_losses(
    sample: Sample,
    sweep: Sweep,
    walks: Walks,
    outside: Outside,
    count: int,
    weight: int,
    nodes: Pointer,
    size: int,
) -> None:
    """Add a tree's votes on the `count` rows outside its bag, and its `size` features' losses."""
    for first in range(0, count, BATCH):
        rows, donors = at(outside.rows, first), at(outside.donors, first)
        batch = min(BATCH, count - first)
        detours = _find_detours(sample, walks, nodes, rows, donors, batch)
        _follow_detours(sample, walks, nodes, rows, donors, detours)
        walker = 0
        while walker < batch:
            sweep.votes[rows[walker] * sample.class_count + ~walks.places[walker]] += 1
            walker = following(walker)
        number = 0
        while number < detours:
            walker, feature = walks.detour_rows[number], walks.detour_features[number]
            right = ~sample.labels[rows[walker]]
            loss = (walks.places[walker] == right) - (walks.detour_places[number] == right)
            walks.errors[feature] += loss * sample.copies[rows[walker]]
            walks.diverted[feature * BATCH + walker] = 0
            number = following(number)
    share, place = 1 / max(weight, 1), 0
    while place < size:
        feature = sweep.ranking[place]
        record_loss(sweep, feature, walks.errors[feature] * share)
        walks.errors[feature] = 0
        place = following(place)


@part
def _find_detours(
    sample: Sample, walks: Walks, nodes: Pointer, rows: Pointer, donors: Pointer, count: int
) -> int:
    """Walk rows to their leaves, list their detours, and return the number of those."""
    line_up(walks.walkers, walks.places, count)
    detours = 0
    while count:
        turn = 0
        while turn < count:
            walker = walks.walkers[turn]
            node, step = at(nodes, walks.places[walker]), at(walks.steps, 3 * turn)
            feature = node[FEATURE]
            column = at(sample.codes, feature * sample.stride)
            side = goes_right(node, column[rows[walker]])
            turned = side ^ goes_right(node, column[donors[walker]])
            step[0], step[1], step[2] = feature, node[RIGHT - side], turned
            walks.places[walker] = node[LEFT + side]
            turn = following(turn)
        turn = 0
        while turn < count:
            walker, step = walks.walkers[turn], at(walks.steps, 3 * turn)
            feature, turned = step[0], step[2]
            diverted = walks.diverted[feature * BATCH + walker]
            walks.diverted[feature * BATCH + walker] = diverted | turned
            walks.detour_rows[detours], walks.detour_features[detours] = walker, feature
            walks.detour_places[detours] = step[1]
            detours += turned & ~diverted
            turn = following(turn)
        count = drop_arrivals(walks.walkers, walks.places, count)
    return detours


@part
def _follow_detours(
    sample: Sample, walks: Walks, nodes: Pointer, rows: Pointer, donors: Pointer, count: int
) -> None:
    """Move each detour on to its leaf."""
    turn = 0
    while turn < count:
        walks.walkers[turn] = turn
        turn = following(turn)
    while count:
        count = drop_arrivals(walks.walkers, walks.detour_places, count)
        turn = 0
        while turn < count:
            detour = walks.walkers[turn]
            walker, node = walks.detour_rows[detour], at(nodes, walks.detour_places[detour])
            permuted = node[FEATURE] == walks.detour_features[detour]
            row = choose(permuted, donors[walker], rows[walker])
            code = sample.codes[node[FEATURE] * sample.stride + row]
            walks.detour_places[detour] = node[LEFT + goes_right(node, code)]
            turn = following(turn)
