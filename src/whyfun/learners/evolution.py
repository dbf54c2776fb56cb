"""The paper's genetic algorithm.

Crossover hands a child whole neurons, so a population shares most of its hidden neurons. They live
in one pool with their activations, a network lists its members of the pool, and only a mutated
neuron is ever computed again.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from whyfun.arrays import Bools
from whyfun.kernels import kernel
from whyfun.learners.network import Places, Singles, Weights, squash, weigh

LIMIT = 5.0
GOOD_ENOUGH = 0.95
RIGHT_SLOPE, WRONG_SLOPE = np.float32(30), np.float32(5)
TIE_WIDTH = np.float32(0.15)
"""Outputs nearer than this agree with a tie."""
OFFSET_STEP = 0.05
"""The order effect adds to outputs in [0, 1], so it mutates by this share of a weight's step."""
BATCH = 16
"""Networks scored together: enough to keep the processor's pipeline full, and in its cache."""


@dataclass(frozen=True, eq=False)
class Population:
    """Networks and their neurons. Two generations take turns along the first axis."""

    neurons: Singles
    """(pool, columns + 1) There is room for every network's neurons and one mutant more."""
    members: Places
    """(2, networks, hidden)"""
    outputs: Singles
    """(2, networks, hidden + 3) The output's weights and bias, then the two offsets."""
    fitness: Singles
    """(2, networks)"""

    @classmethod
    def draw(cls, networks: int, hidden: int, columns: int, rng: np.random.Generator) -> Self:
        """Weights are uniform within the limits; there is no order effect yet."""
        neurons = rng.uniform(-LIMIT, LIMIT, (networks * (hidden + 1), columns + 1))
        members = np.zeros((2, networks, hidden), dtype=np.uint32)
        members[0] = np.arange(networks * hidden).reshape(networks, hidden)
        outputs = np.zeros((2, networks, hidden + 3), dtype=np.float32)
        outputs[0, :, :-2] = rng.uniform(-LIMIT, LIMIT, (networks, hidden + 1))
        return cls(neurons.astype(np.float32), members, outputs, np.zeros((2, networks), "f4"))

    def network(self, generation: int, place: int) -> tuple[Weights, float]:
        """One network of the latest generation, and its order effect."""
        output = self.outputs[generation % 2, place].astype(float)
        hidden = self.neurons[self.members[generation % 2, place]].astype(float)
        return Weights(hidden, output[:-2]), float(output[-2])


@kernel(fastmath=True)
def _activate(
    neurons: Singles, chosen: Places, columns: Places, games: Singles, activations: Singles
) -> None:
    for first in range(0, len(chosen), BATCH):
        last = min(first + BATCH, len(chosen))
        for place in range(first, last):
            weigh(neurons[chosen[place]], columns, games, activations[chosen[place]])
        for place in range(first, last):
            squash(activations[chosen[place]])


@kernel(fastmath=True)
def _score(
    members: Places,
    outputs: Singles,
    chosen: Places,
    activations: Singles,
    answers: Singles,
    fitness: Singles,
) -> None:
    """How many answers each chosen network agrees with, each counted from 0 to 1 by its margin."""
    hidden, width, one = members.shape[1], answers.shape[1], np.float32(1)
    sums = activations[-BATCH:]
    for first in range(0, len(chosen), BATCH):
        count = min(BATCH, len(chosen) - first)
        for place in range(count):
            network = chosen[first + place]
            weigh(outputs[network], members[network], activations, sums[place])
        for place in range(count):
            squash(sums[place])
        for place in range(count):
            network = chosen[first + place]
            order, level = outputs[network, hidden + 1], outputs[network, hidden + 2] - one
            for row in range(width):
                sign, winner = answers[0, row], answers[1, row] + answers[1, row] - one
                # An unsigned index cannot wrap around, so the loop vectorises.
                lead = sums[place, row] + sign * sums[place, np.uintp(width + row)]
                lead += order if sign < 0 else level
                margin = winner * lead if winner else TIE_WIDTH - abs(lead)
                sums[place, row] = margin * (RIGHT_SLOPE if margin >= 0 else WRONG_SLOPE)
        for place in range(count):
            squash(sums[place, :width])
        for place in range(count):
            total = np.float32(0)
            for row in range(width):
                total += abs(answers[0, row]) * sums[place, row]
            fitness[chosen[first + place]] = total


@kernel()
def _select(fitness: Singles, spin: float, parents: Places) -> None:
    """Stochastic universal sampling: parents in proportion to their lead over the least fit."""
    floor, total = fitness[0], 0.0
    for value in fitness:
        floor = min(floor, value)
    for value in fitness:
        total += value - floor + 1e-6
    parents[:] = 0
    reached, spacing = spin, len(parents) / total
    # Marking where each network's share ends avoids a branch that cannot be predicted.
    for network in range(len(parents) - 1):
        reached += (fitness[network] - floor + 1e-6) * spacing
        if reached < len(parents):
            parents[int(reached)] += 1
    for place in range(1, len(parents)):
        parents[place] += parents[place - 1]


@kernel()
def _mark(members: Places, alive: Bools) -> None:
    alive[:] = False
    for network in range(members.shape[0]):
        for unit in range(members.shape[1]):
            alive[members[network, unit]] = True


@kernel(fastmath=True, forceinline=True)
def _nudged(weight: np.float32, size: float, rng: np.random.Generator) -> float:
    return min(max(float(weight) + size * rng.standard_normal(), -LIMIT), LIMIT)


@kernel(fastmath=True)
def evolve(
    neurons: Singles,
    members: Places,
    outputs: Singles,
    fitness: Singles,
    games: Singles,
    answers: Singles,
    activations: Singles,
    rates: tuple[float, float, float],
    first: int,
    last: int,
    rng: np.random.Generator,
) -> int:
    """Breed a `Population` from generation `first` to `last`, or until one network is good enough.

    `games` and `answers` are one block from `pack`, and `activations` is scratch space of shape
    (pool + BATCH, games). `rates` holds the chances of crossover and mutation, and the mutation's
    standard deviation. Returns the generation reached.
    """
    crossover, mutation, size = rates
    networks, hidden = members.shape[1], members.shape[2]
    alive, parents = np.empty(len(neurons), np.bool_), np.empty(networks, np.uint32)
    columns, goal = np.empty(len(games), np.uint32), 0.0
    for column in range(len(games)):
        columns[column] = column
    for sign in answers[0]:
        goal += GOOD_ENOUGH * abs(sign)

    # The neurons and networks that need computing: at first all of them, then only the new.
    mutants, changed = np.empty(len(neurons), np.uint32), np.empty(networks, np.uint32)
    mutant_count, changed_count = 0, networks
    _mark(members[first % 2], alive)
    for neuron in range(len(neurons)):
        mutants[mutant_count] = neuron
        mutant_count += alive[neuron]
    for network in range(networks):
        changed[network] = network

    for generation in range(first, last + 1):
        old, new = generation % 2, 1 - generation % 2
        _activate(neurons, mutants[:mutant_count], columns, games, activations)
        _score(
            members[old], outputs[old], changed[:changed_count], activations, answers, fitness[old]
        )
        best = 0
        for network in range(networks):
            best = network if fitness[old, network] > fitness[old, best] else best
        if generation == last or fitness[old, best] > goal:
            break
        _select(fitness[old], rng.random(), parents)
        _mark(members[old], alive)
        free = mutant_count = changed_count = 0
        for child in range(networks):
            # The fittest network passes on unchanged, as the last child.
            bred = child < networks - 1
            mother = np.uintp(parents[child]) if bred else np.uintp(best)
            crossed, mutated = bred and rng.random() < crossover, bred and rng.random() < mutation
            fitness[new, child] = fitness[old, mother]
            for place in range(hidden + 3):
                outputs[new, child, place] = outputs[old, mother, place]
            for unit in range(hidden):
                members[new, child, unit] = members[old, mother, unit]
            if crossed:
                father, coins = parents[int(rng.random() * networks)], 0
                for unit in range(hidden):
                    coins = coins >> 1 if unit % 32 else int(rng.random() * 2**32)
                    hers, his = members[old, mother, unit], members[old, father, unit]
                    members[new, child, unit] = hers ^ (hers ^ his) & -(coins & 1)
            if mutated:
                unit = int(rng.random() * (hidden + 1))
                if unit == hidden:
                    for place in range(hidden + 3):
                        step = size * OFFSET_STEP if place > hidden else size
                        outputs[new, child, place] = _nudged(outputs[new, child, place], step, rng)
                else:
                    while alive[free]:
                        free += 1
                    source = members[new, child, unit]
                    for place in range(neurons.shape[1]):
                        neurons[free, place] = _nudged(neurons[source, place], size, rng)
                    members[new, child, unit] = mutants[mutant_count] = free
                    free, mutant_count = free + 1, mutant_count + 1
            changed[changed_count] = child
            changed_count += crossed or mutated
    return generation
