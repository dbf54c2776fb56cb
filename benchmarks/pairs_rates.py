"""The experiment behind the evolved network's rates of crossover and mutation."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.special import expit

from benchmarks.measure import print_table, wants_full
from whyfun import EvolvedNetwork

TRAINING, TESTING, GENERATIONS = 91, 2000, 1500
TASTES = (
    lambda x, y: 5 * x - 3 * y,
    lambda x, y: 2 * y - 20 * (x - 0.5) ** 2,
    lambda x, y: 22 * (x - 0.5) * (y - 0.5),
)


def trial(seed: int, **rates: float) -> tuple[float, float]:
    """Fitness, and accuracy on new pairs, for a slope, a sweet spot or a crossed taste."""
    rng = np.random.default_rng(seed)
    X = rng.random((TRAINING + TESTING, 2, 4))
    fun = TASTES[seed % len(TASTES)](X[..., 0], X[..., 1])
    y = rng.random(len(X)) < expit(1.5 * (fun[:, 0] - fun[:, 1]))
    network = EvolvedNetwork(generations=GENERATIONS, random_state=seed, **rates)
    network.fit(X[:TRAINING], y[:TRAINING])
    return network.fitness_, network.score(X[TRAINING:], y[TRAINING:])


def grid(studies: int) -> Iterator[list[object]]:
    for crossover, mutation, size in product((0.2, 0.5, 0.8), (0.1, 0.3, 0.6), (0.5, 1.5)):
        rates = {"crossover": crossover, "mutation": mutation, "mutation_size": size}
        fitness, accuracy = np.mean([trial(seed, **rates) for seed in range(studies)], axis=0)
        yield [crossover, mutation, size, f"{fitness:.1%}", f"{accuracy:.1%}"]


def main() -> None:
    studies = 36 if wants_full(__doc__) else 9
    print_table(
        f"Evolution for {GENERATIONS:,} generations, on {studies} simulated studies of 91 pairs",
        ["Crossover", "Mutation", "Size", "Fitness", "Accuracy on new pairs"],
        grid(studies),
    )


if __name__ == "__main__":
    main()
