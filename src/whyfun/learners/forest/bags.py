"""Draw a tree's bag of whole groups, and permute the groups that it leaves out."""

from typing import NamedTuple

import numpy as np

from whyfun.learners.forest.chance import advance, below
from whyfun.learners.forest.machine import Pointer, choose, following, part
from whyfun.learners.forest.sample import Sample


class Outside(NamedTuple):
    """Room for what lies outside one tree's bag."""

    left_out: Pointer
    """The groups."""
    shuffled: Pointer
    rows: Pointer
    donors: Pointer
    """For each of `rows`, the row whose value it takes when a feature is permuted."""


def room_outside(sample: Sample) -> Outside:
    return Outside(*np.empty((4, sample.train_count), dtype=np.int64))


@part
def draw_groups(draws: Pointer, groups: int, state: int) -> None:
    """Draw as many groups as there are, with replacement, and count each one's draws."""
    for group in range(groups):
        draws[group] = 0
    drawn = 0
    while drawn < groups:
        state = advance(state)
        draws[below(state, groups)] += 1
        drawn = following(drawn)


@part
def pair_off(sample: Sample, draws: Pointer, outside: Outside, state: int) -> tuple[int, int]:
    """List the rows outside the bag with their donors; return their number and their weight.

    Whole groups are permuted, so a trait that is constant within a player is disturbed exactly
    as often as a feature that is not.
    """
    group = left_out = 0
    while group < sample.group_count:
        outside.left_out[left_out] = group
        left_out += draws[group] == 0
        group = following(group)
    place = 0
    while place < left_out:
        state = advance(state)
        other = below(state, place + 1)
        outside.shuffled[place] = outside.shuffled[other]
        outside.shuffled[other] = outside.left_out[place]
        place = following(place)
    place = count = weight = 0
    if sample.group_count == sample.train_count:
        while count < left_out:
            row = outside.left_out[count]
            outside.rows[count], outside.donors[count] = row, outside.shuffled[count]
            weight += sample.copies[row]
            count = following(count)
        return count, weight
    while place < left_out:
        state = advance(state)
        taker, giver = outside.left_out[place], outside.shuffled[place]
        member, last = sample.group_starts[taker], sample.group_starts[taker + 1]
        start, end = sample.group_starts[giver], sample.group_starts[giver + 1]
        # Starting anywhere in the giver's rows also disturbs a feature such as session number.
        donor = start + choose(taker == giver, 0, below(state, end - start))
        while member < last:
            outside.rows[count], outside.donors[count] = (
                sample.members[member],
                sample.members[donor],
            )
            weight += sample.copies[sample.members[member]]
            donor = choose(donor + 1 < end, donor + 1, start)
            count += 1
            member = following(member)
        place = following(place)
    return count, weight
