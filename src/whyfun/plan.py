"""How many testers a study needs, found by simulating it and running the real analysis."""

from dataclasses import dataclass
from itertools import cycle
from os import PathLike

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr, ndtri
from threadpoolctl import threadpool_limits

from whyfun.arrays import Floats
from whyfun.errors import InputError
from whyfun.findings import try_suspects
from whyfun.simulate import Planted, World, simulate
from whyfun.study import Study
from whyfun.work import Work

SIZES = {"small": 0.1, "medium": 0.3, "large": 0.5}
"""Cohen's conventions: the correlation of a feature with what a player feels."""
LEAST_PLAYERS = 12
MOST_ROWS = 6000
PILOT_SHARE = 1 / 3
PLANTED = ("medium", "large", "small", "medium", "large", "medium")
"""In turn. A small effect takes the most rows, and few designers can afford to find one."""
USUAL_THRESHOLD = 3.0
EFFORT = 0.05
"""Of the usual sampling. One slope is found by the shortest chain."""
REFIT_GROWTH = 2
"""Fewer refits than a server makes, which matters little to finding one slope."""


@dataclass(frozen=True)
class Plan:
    """The chance that a slope is named as a driver, where each outcome has that one effect.

    It is named if its z-score passes the threshold. For a correlation r, that score is normal, with
    a mean of `steepness × r × √players` and a deviation of `spread`. Both shrink as r grows.
    """

    steepness: dict[str, float]
    """For each outcome."""
    threshold: float
    spread: float
    shrinkage: tuple[float, float]
    """The rates at which the logs of the steepness and of the spread fall with r²."""
    studies: int
    """How many were simulated."""

    def chance(self, outcome: str, correlation: float, players: float) -> float:
        rate, spread = self._score(outcome, correlation)
        return float(ndtr((rate * np.sqrt(players) - self.threshold) / spread))

    def players(self, outcome: str, correlation: float, chance: float = 0.8) -> int:
        """How many testers give this chance of finding the effect."""
        rate, spread = self._score(outcome, correlation)
        needed = max(self.threshold + ndtri(chance) * spread, 0)
        return max(LEAST_PLAYERS, int(np.ceil((needed / rate) ** 2)))

    def _score(self, outcome: str, correlation: float) -> tuple[float, float]:
        """The z-score's mean for each √player, and its deviation."""
        of_mean, of_spread = np.exp(-np.array(self.shrinkage) * correlation**2)
        return self.steepness[outcome] * correlation * of_mean, self.spread * of_spread


def plan(
    study: Study | str | PathLike[str],
    sessions: int | None = None,
    seed: int = 0,
    studies: int | None = None,
    work: Work | None = None,
) -> Plan:
    """Simulate playtests of many sizes, and fit each outcome's curve to the effects found."""
    study, work = Study.load(study), work or Work()
    features = _testable(World(study))
    studies = studies or max(18, 60 // len(study.outcomes))
    rng, rounds = np.random.default_rng(seed), sessions or study.rounds or 1
    most_players = max(MOST_ROWS // rounds, LEAST_PLAYERS)

    def run(count: int, strength: float, part: Work) -> tuple[Floats, Floats]:
        """Playtests whose r × √players lies around this."""
        tasks, sizes = [], []
        for size, own in zip(cycle(PLANTED), rng.spawn(count)):
            correlation = SIZES[size]
            players = (own.uniform(0.85, 1.35) * strength / correlation) ** 2
            players = int(np.clip(players, LEAST_PLAYERS, most_players))
            chosen = own.choice(features, len(study.outcomes)).tolist()
            planted = dict(zip(study.outcomes, chosen, strict=True))
            tasks.append((study, planted, correlation, players, sessions, own))
            sizes.append((correlation, players))
        return np.array(sizes), np.array(part.map(trial, tasks))

    # A pilot finds where the chance climbs, and the rest of the studies measure it there.
    count = max(round(PILOT_SHARE * studies), 1)
    with threadpool_limits(1):
        first = run(count, USUAL_THRESHOLD / np.sqrt(rounds), work.part(0, PILOT_SHARE))
        pilot = _fit(study, *first)
        half = float(pilot.threshold / np.mean(list(pilot.steepness.values())))
        rest = run(max(studies - count, 1), half, work.part(PILOT_SHARE, 1))
    return _fit(study, *(np.concatenate(both) for both in zip(first, rest, strict=True)))


def trial(
    study: Study,
    planted: dict[str, str],
    correlation: float,
    players: int,
    sessions: int | None,
    rng: np.random.Generator,
) -> list[tuple[bool, float]]:
    """Plant a slope on each outcome, and give whether the analysis names it, and its z-score."""
    size = correlation / np.sqrt(1 - correlation**2)
    rounds = {"rounds": sessions} if sessions and not study.pairwise else {}
    study = study.model_copy(update={"planned_players": players, "randomized": True, **rounds})
    world = World(study, tuple(Planted(o, feature, size) for o, feature in planted.items()))
    seed = int(rng.integers(2**31))
    dataset = simulate(world, players, seed, sessions=sessions, refit_growth=REFIT_GROWTH).dataset()
    return list(try_suspects(dataset, planted, seed, EFFORT).values())


def _testable(world: World) -> list[str]:
    """The parameters that can vary; in a study without any, the other features."""
    varying = [f for f in world.features.values() if len(f.options) != 1]
    roles = ["parameter", "telemetry"] + ([] if world.study.pairwise else ["trait"])
    for role in roles:
        if names := [feature.name for feature in varying if feature.role == role]:
            return names
    raise InputError("The study has no parameter that can vary. Add one under [parameters].")


def _fit(study: Study, sizes: Floats, results: Floats) -> Plan:
    """From each study's (correlation, players), and its (outcomes, 2) results.

    A z-score says far more than a verdict does, so verdicts are used only to place the threshold.
    Weak priors keep a lucky pilot finite, and draw the outcomes towards one another.
    """
    correlations, players = sizes.T[:, :, None]
    signs, scores = 2 * results[:, :, 0] - 1, results[:, :, 1]

    def verdicts_loss(values: Floats) -> float:
        threshold, log_blur = values
        fit = log_ndtr(signs * (scores - threshold) / np.exp(log_blur)).sum()
        return float(((threshold - USUAL_THRESHOLD) ** 2 + (log_blur + 1.5) ** 2) / 2 - fit)

    def scores_loss(values: Floats) -> float:
        shrinkage, log_spread, logs = values[:2], values[2], values[3:]
        means = np.exp(logs - shrinkage[0] * correlations**2) * correlations * np.sqrt(players)
        log_spreads = log_spread - shrinkage[1] * correlations**2
        misfit = np.sum(((scores - means) / np.exp(log_spreads)) ** 2 / 2 + log_spreads)
        prior = np.sum((shrinkage - 1) ** 2) / 1.5**2 + (log_spread / 0.15) ** 2
        return float(misfit + (prior + logs.mean() ** 2 + logs.var() * len(logs) / 0.2**2) / 2)

    threshold, log_blur = minimize(verdicts_loss, [USUAL_THRESHOLD, -1.5]).x
    best = minimize(scores_loss, np.zeros(3 + len(study.outcomes))).x.tolist()
    steepness = dict(zip(study.outcomes, np.exp(best[3:]).tolist(), strict=True))
    spread = float(np.hypot(np.exp(best[2]), np.exp(log_blur)))
    return Plan(steepness, float(threshold), spread, (best[0], best[1]), len(sizes))
