"""What `whyfun plan` promises, beside what whole reports on that many simulated testers find."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import percent, print_table, wants_full
from whyfun import Study
from whyfun.files import EXAMPLES
from whyfun.findings import find_drivers
from whyfun.plan import SIZES, plan
from whyfun.simulate import Planted, World, simulate

CHANCE = 0.7
SEEDS = 6
STUDIES = {
    "Heartbot": Study.load(EXAMPLES / "heartbot.toml"),
    "Bug-Smasher": Study.load(EXAMPLES / "bugsmasher.toml"),
    "Adaptive, 10 rounds": Study(
        player="player",
        randomized=True,
        rounds=10,
        parameters={name: {"range": [0, 1], "current": 0.4} for name in "abc"},
        outcomes={"fun": {"levels": list(range(1, 8)), "goal": "max"}},
    ),
    "Twelve choices": Study(
        randomized=True,
        parameters={"level": {"choices": list("abcdefghijkl")}},
        outcomes={"fun": {"levels": list(range(1, 6)), "goal": "max"}},
    ),
}


def found(study: Study, correlation: float, players: int, seed: int) -> list[bool]:
    rng, size = np.random.default_rng([7, seed]), correlation / np.sqrt(1 - correlation**2)
    planted = [Planted(o, str(rng.choice(list(study.parameters))), size) for o in study.outcomes]
    world = World(study.model_copy(update={"planned_players": players}), tuple(planted))
    drivers = find_drivers(simulate(world, players, seed, refit_growth=1.5).dataset(), seed, 0.2)
    return [effect.feature in drivers[effect.outcome] for effect in planted]


def rows(effects: int) -> Iterator[list[object]]:
    for name, study in STUDIES.items():
        plans = [plan(study, seed=seed) for seed in range(SEEDS)]
        for size, r in SIZES.items():
            needed = np.array([[p.players(o, r, CHANCE) for o in study.outcomes] for p in plans])
            players = round(needed.mean())
            promised = np.mean([p.chance(o, r, players) for p in plans for o in study.outcomes])
            seeds = range(effects // len(study.outcomes))
            real = np.mean([found(study, r, players, seed) for seed in seeds])
            scatter = np.mean(needed.std(axis=0, ddof=1) / needed.mean(axis=0))
            yield [name, size, f"{players:,}", *map(percent, (scatter, promised, real))]


if __name__ == "__main__":
    count = 150 if wants_full(__doc__) else 20
    header = ["Study", "Effect", "Testers", "Scatter between seeds", "Promised", "Found"]
    print_table(f"Plans, against {count} planted effects each", header, rows(count))
