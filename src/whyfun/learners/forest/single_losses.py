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
from whyfun.learners.forest.votes import BATCH, QUEUE, line_up


class Walks(NamedTuple):
    """Room for one batch of rows."""

    answers: Pointer
    """The class at which each row arrives."""
    detours: Pointer
    """(walker, feature, node) for each detour."""
    diverted: Pointer
    """(features, BATCH) Whether a row has a detour for a feature."""
    errors: Pointer
    """(features,) The weight of right answers that the tree has lost so far."""


def room_to_walk(sample: Sample) -> Walks:
    most_detours = BATCH * sample.feature_count + 1
    return Walks(
        answers=np.empty(BATCH, dtype=np.int64),
        detours=np.empty(3 * most_detours, dtype=np.int64),
        diverted=np.zeros(most_detours, dtype=np.uint8),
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
        detours = _find_detours(sample, walks, sweep.queue, nodes, rows, donors, batch)
        _follow_detours(sample, walks, sweep.queue, nodes, rows, donors, detours)
        walker = 0
        while walker < batch:
            sweep.votes[rows[walker] * sample.class_count + walks.answers[walker]] += 1
            walker = following(walker)
        number = 0
        while number < detours:
            detour = at(walks.detours, 3 * number)
            walker, feature, answer = detour[0], detour[1], ~detour[2]
            label = sample.labels[rows[walker]]
            loss = (walks.answers[walker] == label) - (answer == label)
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
    sample: Sample,
    walks: Walks,
    queue: Pointer,
    nodes: Pointer,
    rows: Pointer,
    donors: Pointer,
    count: int,
) -> int:
    """Walk rows to their answers, list their detours, and return the number of those."""
    head, tail, detours = 0, line_up(queue, count), 0
    while head < tail:
        front, back = at(queue, head & QUEUE - 1), at(queue, tail & QUEUE - 1)
        walker, node = front[0], at(nodes, front[1])
        feature = node[FEATURE]
        column = at(sample.codes, feature * sample.stride)
        side = goes_right(node, column[rows[walker]])
        turned = side ^ goes_right(node, column[donors[walker]])
        child, other = node[LEFT + side], node[RIGHT - side]
        diverted = walks.diverted[feature * BATCH + walker]
        walks.diverted[feature * BATCH + walker] = diverted | turned
        detour = at(walks.detours, 3 * detours)
        detour[0], detour[1], detour[2] = walker, feature, other
        detours += turned & ~diverted
        walks.answers[walker] = ~child
        back[0], back[1] = walker, child
        head, tail = head + 2, tail + 2 * (child >= 0)
    return detours


@part
def _follow_detours(
    sample: Sample,
    walks: Walks,
    queue: Pointer,
    nodes: Pointer,
    rows: Pointer,
    donors: Pointer,
    count: int,
) -> None:
    """Move each detour on to its leaf."""
    number = 0
    while number < count:
        head = tail = 0
        last = min(count, number + QUEUE)
        while number < last:
            queue[tail] = 3 * number
            tail += walks.detours[3 * number + 2] >= 0
            number = following(number)
        while head < tail:
            place = queue[head & QUEUE - 1]
            detour = at(walks.detours, place)
            walker, node = detour[0], at(nodes, detour[2])
            row = choose(node[FEATURE] == detour[1], donors[walker], rows[walker])
            child = node[LEFT + goes_right(node, sample.codes[node[FEATURE] * sample.stride + row])]
            detour[2] = child
            queue[tail & QUEUE - 1] = place
            head, tail = head + 1, tail + (child >= 0)
