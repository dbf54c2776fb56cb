"""The Bug-Smasher paper's learner."""

from typing import Any

import numpy as np
from scipy.special import expit

from whyfun.arrays import Floats
from whyfun.learners.evolution import BATCH, Population, evolve
from whyfun.learners.network import aligned, pack, padded
from whyfun.learners.preference import Contrasts, PreferenceLearner

# Every neuron keeps its response to every game, which takes 170 MB for this many pairs.
MOST_PAIRS = 1024
# Compiled code returns this often, to hear Ctrl-C and to draw new pairs from a large table.
GENERATIONS_A_CALL = 250


class EvolvedNetwork(PreferenceLearner):
    """A network whose weights evolve until its output ranks games as the players did.

    After Yannakakis and Hallam (2007): inputs scaled to [0, 1], `hidden` sigmoid units, a sigmoid
    output, and weights in [-5, 5]. `population` networks breed for `generations`, or until one
    has 95% of the greatest possible fitness. With chance `crossover` a child takes each neuron
    whole from one of two parents; with chance `mutation`, one of its neurons gains Gaussian
    noise of standard deviation `mutation_size`. Past 1,024 pairs, fitness is measured on a
    sample that is drawn anew every 250 generations.

    Fitted: `weights_`, `order_effect_`, `fitness_` (a share of the greatest) and `n_iter_`
    (the generations run). `utility` lies between 0 and 1.

    >>> X = np.random.default_rng(0).random((60, 2, 3))
    >>> y = X[:, 0, 1] > X[:, 1, 1]
    >>> EvolvedNetwork(population=200, generations=300, random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    scaling = "unit"

    def __init__(
        self,
        hidden: int = 20,
        population: int = 1000,
        generations: int = 10_000,
        *,
        crossover: float = 0.2,
        mutation: float = 0.3,
        mutation_size: float = 0.5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.mutation_size = mutation_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, contrasts: Contrasts, rng: np.random.Generator) -> None:
        for name, least in (("hidden", 1), ("population", 2), ("generations", 1)):
            self._require(name, least, whole=True)
        for name, most in (("crossover", 1), ("mutation", 1), ("mutation_size", 10)):
            self._require(name, 0, most)
        rates = (float(self.crossover), float(self.mutation), float(self.mutation_size))
        population = Population.draw(self.population, self.hidden, contrasts.games.shape[2], rng)
        genes = (population.neurons, population.members, population.outputs, population.fitness)
        rows = min(len(contrasts), MOST_PAIRS)
        activations = aligned(len(population.neurons) + BATCH, 2 * padded(rows))
        for first in range(0, self.generations, GENERATIONS_A_CALL):
            sample = contrasts.take(rng.choice(len(contrasts), rows, replace=False))
            (games,), (answers,) = pack(sample, MOST_PAIRS)
            last = min(first + GENERATIONS_A_CALL, self.generations)
            self.n_iter_ = evolve(*genes, games, answers, activations, rates, first, last, rng)
            if self.n_iter_ < last:
                break
        fitness = population.fitness[self.n_iter_ % 2]
        self.weights_, self.order_effect_ = population.network(self.n_iter_, int(fitness.argmax()))
        self.fitness_ = float(fitness.max() / rows)

    def _utility(self, columns: Floats) -> Floats:
        return np.asarray(expit(self.weights_.logits(columns)))
