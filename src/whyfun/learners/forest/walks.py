"""Send rows down a tree, for its votes and for the accuracy that each feature earns it.

Which way a row turns cannot be guessed, so walkers take turns in a queue: one step each, with no
branch, and back to the end of the queue unless the step reached a leaf.
"""

from whyfun.learners.forest.chance import advance, below
from whyfun.learners.forest.layout import (
    BATCH,
    FEATURE,
    LEFT,
    RIGHT,
    SUBSET,
    THRESHOLD,
    Growth,
    Sample,
    Walks,
)
from whyfun.learners.forest.machine import Pointer, at, choose, following, part
from whyfun.learners.forest.trees import goes_right

RING = 2 * BATCH - 1


@part
def add_votes(
    codes: Pointer,
    stride: int,
    count: int,
    nodes: Pointer,
    queue: Pointer,
    votes: Pointer,
    classes: int,
) -> None:
    """Add a tree's vote on each of `count` rows to (rows, classes) `votes`."""
    for first in range(0, count, BATCH):
        head, tail = 0, _line_up(queue, min(BATCH, count - first))
        while head < tail:
            walker, node = queue[head & RING], at(nodes, queue[(head & RING) + 1])
            row = first + walker
            code = codes[node[FEATURE] * stride + row]
            child = node[LEFT + goes_right(code, node[THRESHOLD], node[SUBSET])]
            votes[row * classes + choose(child < 0, ~child, 0)] += child < 0
            queue[tail & RING], queue[(tail & RING) + 1] = walker, child
            head, tail = head + 2, tail + 2 * (child >= 0)


@part
def add_losses(
    sample: Sample,
    growth: Growth,
    walks: Walks,
    nodes: Pointer,
    votes: Pointer,
    losses: Pointer,
    state: int,
) -> None:
    """Add a tree's out-of-bag votes, and the accuracy that it loses as each feature is permuted.

    Permuting a feature matters to a row only from the first node at which it turns the row the
    other way, so only those detours are walked.
    """
    count, weight = _pair_off(sample, growth, walks, state)
    for first in range(0, count, BATCH):
        rows, donors = at(walks.rows, first), at(walks.donors, first)
        batch = min(BATCH, count - first)
        detours = _find_detours(sample, walks, nodes, rows, donors, batch)
        _follow_detours(sample, walks, nodes, rows, donors, detours)
        walker = 0
        while walker < batch:
            votes[rows[walker] * sample.class_count + walks.answers[walker]] += 1
            walker = following(walker)
        share, number = 1 / weight, 0
        while number < detours:
            detour = at(walks.detours, 3 * number)
            walker, feature, answer = detour[0], detour[1], ~detour[2]
            label = sample.labels[rows[walker]]
            loss = (walks.answers[walker] == label) - (answer == label)
            losses[feature] += loss * sample.copies[rows[walker]] * share
            walks.diverted[feature * BATCH + walker] = 0
            number = following(number)


@part
def _line_up(queue: Pointer, count: int) -> int:
    """Queue `count` walkers at the root, and return the queue's tail."""
    walker = 0
    while walker < count:
        queue[2 * walker], queue[2 * walker + 1] = walker, 0
        walker = following(walker)
    return 2 * count


@part
def _pair_off(sample: Sample, growth: Growth, walks: Walks, state: int) -> tuple[int, int]:
    """List the rows outside the bag with their donors; return their number and their weight.

    Whole groups are permuted, so a trait that is constant within a player is disturbed exactly
    as often as a feature that is not.
    """
    group = left_out = 0
    while group < sample.group_count:
        walks.left_out[left_out] = group
        left_out += growth.draws[group] == 0
        group = following(group)
    place = 0
    while place < left_out:
        state = advance(state)
        other = below(state, place + 1)
        walks.shuffled[place] = walks.shuffled[other]
        walks.shuffled[other] = walks.left_out[place]
        place = following(place)
    place = count = weight = 0
    while place < left_out:
        state = advance(state)
        taker, giver = walks.left_out[place], walks.shuffled[place]
        member, last = sample.group_starts[taker], sample.group_starts[taker + 1]
        start, end = sample.group_starts[giver], sample.group_starts[giver + 1]
        # Starting anywhere in the giver's rows also disturbs a feature such as session number.
        donor = start + choose(taker == giver, 0, below(state, end - start))
        while member < last:
            walks.rows[count], walks.donors[count] = sample.members[member], sample.members[donor]
            weight += sample.copies[sample.members[member]]
            donor = choose(donor + 1 < end, donor + 1, start)
            count += 1
            member = following(member)
        place = following(place)
    return count, weight


@part
def _find_detours(
    sample: Sample, walks: Walks, nodes: Pointer, rows: Pointer, donors: Pointer, count: int
) -> int:
    """Walk rows to their answers, list their detours, and return the number of those."""
    queue, detours = walks.queue, 0
    head, tail = 0, _line_up(queue, count)
    while head < tail:
        walker, node = queue[head & RING], at(nodes, queue[(head & RING) + 1])
        feature, threshold, subset = node[FEATURE], node[THRESHOLD], node[SUBSET]
        column = at(sample.codes, feature * sample.row_count)
        side = goes_right(column[rows[walker]], threshold, subset)
        turned = side ^ goes_right(column[donors[walker]], threshold, subset)
        child, other = node[LEFT + side], node[RIGHT - side]
        diverted = walks.diverted[feature * BATCH + walker]
        walks.diverted[feature * BATCH + walker] = diverted | turned
        detour = at(walks.detours, 3 * detours)
        detour[0], detour[1], detour[2] = walker, feature, other
        detours += turned & ~diverted
        walks.answers[walker] = ~child
        queue[tail & RING], queue[(tail & RING) + 1] = walker, child
        head, tail = head + 2, tail + 2 * (child >= 0)
    return detours


@part
def _follow_detours(
    sample: Sample, walks: Walks, nodes: Pointer, rows: Pointer, donors: Pointer, count: int
) -> None:
    """Move each detour on to its leaf."""
    queue = walks.queue
    number = 0
    while number < count:
        head = tail = 0
        last = min(count, number + 2 * BATCH - 1)
        while number < last:
            queue[tail] = 3 * number
            tail += walks.detours[3 * number + 2] >= 0
            number = following(number)
        while head < tail:
            place = queue[head & RING]
            detour = at(walks.detours, place)
            walker, node = detour[0], at(nodes, detour[2])
            row = choose(node[FEATURE] == detour[1], donors[walker], rows[walker])
            code = sample.codes[node[FEATURE] * sample.row_count + row]
            child = node[LEFT + goes_right(code, node[THRESHOLD], node[SUBSET])]
            detour[2] = child
            queue[tail & RING] = place
            head, tail = head + 1, tail + (child >= 0)
