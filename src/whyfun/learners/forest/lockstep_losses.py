"""Permutation importance for a small tree of two classes, on bit sets of its out-of-bag rows."""

from typing import NamedTuple

import numpy as np

from whyfun.learners.forest.bags import Outside
from whyfun.learners.forest.lanes import WIDTH, Lanes, load, spread, store, where
from whyfun.learners.forest.machine import Pointer, at, following, part
from whyfun.learners.forest.nodes import FEATURE, LEFT, NODE, RIGHT
from whyfun.learners.forest.sample import Sample
from whyfun.learners.forest.sweep import Sweep, record_loss

WORD = 32
"""Out-of-bag rows that are answered together."""


class Trials(NamedTuple):
    """Room to answer a word of rows, with another feature permuted in each lane."""

    permuted: Pointer
    """-1, for the rows as they are, and then each feature that the tree uses."""
    listed: Pointer
    """(features,) Whether a feature is in `permuted`."""
    turns: Pointer
    """(nodes,) The rows that would go right at each node."""
    donor_turns: Pointer
    """(nodes,) The same if the node's feature is permuted."""
    answers: Pointer
    """WIDTH words for each child of a node: the rows to which it would answer class 1."""
    errors: Pointer
    """The weight of the wrong answers, for each of `permuted`."""


def room_for_trials(sample: Sample) -> Trials:
    room = sample.train_count + WIDTH
    answers = np.empty((2 + NODE * sample.train_count, WIDTH), dtype=np.int32)
    answers[0], answers[1] = -1, 0  # The leaves ~1 and ~0.
    return Trials(
        permuted=np.full(room, -1, dtype=np.int32),
        listed=np.zeros(sample.feature_count, dtype=np.uint8),
        turns=np.empty(room, dtype=np.int32),
        donor_turns=np.empty(room, dtype=np.int32),
        answers=answers,
        errors=np.zeros(room, dtype=np.int32),
    )


@part
def add_losses(
    sample: Sample,
    sweep: Sweep,
    trials: Trials,
    outside: Outside,
    count: int,
    weight: int,
    nodes: Pointer,
    node_count: int,
    turns: Pointer,
) -> None:
    """Add a tree's votes on the `count` rows outside its bag, and its loss for each feature.

    `turns` is (words, rows): for each node, the set of all rows that would go right.
    """
    used, number = 1, 0
    while number < node_count:
        feature = nodes[number * NODE + FEATURE]
        trials.permuted[used] = feature
        used += 1 - trials.listed[feature]
        trials.listed[feature] = 1
        number = following(number)
    for first in range(0, count, WORD):
        rows, donors = at(outside.rows, first), at(outside.donors, first)
        batch = min(WORD, count - first)
        for number in range(0, node_count, WIDTH):
            _pick_turns(sample, trials, turns, number, rows, donors, batch)
        for trial in range(0, used, WIDTH):
            answers = _answer(trials, nodes, node_count, load(trials.permuted, trial))
            errors, place = load(trials.errors, trial), 0
            while place < batch:
                row = rows[place]
                errors += where(answers & 1 != sample.labels[row], sample.copies[row], 0)
                answers = answers >> 1
                place = following(place)
            store(trials.errors, trial, errors)
            if sweep.keep and trial == 0:
                for place in range(batch):
                    sweep.votes[2 * rows[place] + (trials.answers[2 * WIDTH] >> place & 1)] += 1
    share, trial = 1 / max(weight, 1), 1
    while trial < used:
        feature = trials.permuted[trial]
        record_loss(sweep, feature, (trials.errors[trial] - trials.errors[0]) * share)
        trials.listed[feature] = 0
        trial = following(trial)
    for trial in range(0, used, WIDTH):
        store(trials.errors, trial, spread(0))


@part
def _pick_turns(
    sample: Sample,
    trials: Trials,
    turns: Pointer,
    first: int,
    rows: Pointer,
    donors: Pointer,
    count: int,
) -> None:
    """For WIDTH nodes from `first` on, pack the turns of these rows and of their donors."""
    own = lent = spread(0)
    bit, place = spread(1), 0
    while place < count:
        row, donor = rows[place], donors[place]
        word = load(turns, (row >> 5) * sample.train_count + first)
        own += where(word & 1 << (row & 31) != 0, bit, 0)
        word = load(turns, (donor >> 5) * sample.train_count + first)
        lent += where(word & 1 << (donor & 31) != 0, bit, 0)
        bit += bit
        place = following(place)
    store(trials.turns, first, own)
    store(trials.donor_turns, first, lent)


@part
def _answer(trials: Trials, nodes: Pointer, node_count: int, permuted: Lanes) -> Lanes:
    """The rows to which the tree answers class 1, worked out from the leaves up."""
    answers, answer, done = at(trials.answers, 2 * WIDTH), spread(0), 0
    while done < node_count:
        done = following(done)
        number = node_count - done
        node = at(nodes, number * NODE)
        turns = where(permuted == node[FEATURE], trials.donor_turns[number], trials.turns[number])
        left, right = load(answers, node[LEFT] * WIDTH), load(answers, node[RIGHT] * WIDTH)
        answer = left ^ (left ^ right) & turns
        store(answers, number * NODE * WIDTH, answer)
    return answer
