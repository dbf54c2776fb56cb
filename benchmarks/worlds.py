"""Random simulated worlds for judging the statistics, written apart from whyfun's simulator.

Each has 8 randomised parameters, 8 three-level traits of which four are correlated in pairs, a
four-level rating, as much signal as noise, and five true drivers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from whyfun.dataset import Dataset
from whyfun.study import Study

PARAMETERS = [f"p{n}" for n in range(8)]
TRAITS = [f"t{n}" for n in range(8)]
FEATURES = PARAMETERS + TRAITS
TRAIT_CORRELATION = 0.6
REFERENCE_PLAYERS = 4000


def make_study(outcomes: int = 1) -> Study:
    return Study(
        player="player",
        randomized=True,
        parameters={name: {"range": [0, 1]} for name in PARAMETERS},
        traits={name: {"levels": [0, 1, 2]} for name in TRAITS},
        outcomes={f"fun{n}": {"levels": [0, 1, 2, 3], "goal": "max"} for n in range(outcomes)},
    )


def draw_features(rng: np.random.Generator, players: int, sessions: int = 1) -> np.ndarray:
    """(rows, 16) Parameters from 0 to 1, then traits of 0, 1 or 2."""
    hidden = rng.standard_normal((players, 8))
    own = np.sqrt(1 - TRAIT_CORRELATION**2)
    hidden[:, [1, 3]] = TRAIT_CORRELATION * hidden[:, [0, 2]] + own * hidden[:, [1, 3]]
    traits = np.digitize(hidden, [-0.3, 0.6]).repeat(sessions, axis=0)
    return np.hstack([rng.random((players * sessions, 8)), traits])


def assumed_shapes(rng: np.random.Generator) -> list[Callable]:
    """A slope, a sweet spot and a threshold."""
    peak, step, sign = rng.uniform(0.25, 0.75), rng.uniform(0.3, 0.7), rng.choice([-1, 1], 2)
    return [lambda x: sign[0] * x, lambda x: -((x - peak) ** 2), lambda x: sign[1] * (x > step)]


def other_shapes(rng: np.random.Generator) -> list[Callable]:
    """A wave, a tent and a band, none of which is among the model's shapes."""
    phase, peak, start = rng.uniform(0, 6.3), rng.uniform(0.2, 0.8), rng.uniform(0.15, 0.5)
    return [
        lambda x: np.sin(7 * x + phase),
        lambda x: np.maximum(0, 1 - np.abs(x - peak) / 0.3),
        lambda x: 1.0 * ((x > start) & (x < start + 0.35)),
    ]


@dataclass(frozen=True)
class World:
    terms: list[Callable]
    drivers: frozenset[str]
    reference: np.ndarray
    """A large sample of players and settings, over which the truth is averaged."""

    def signal(self, features: np.ndarray) -> np.ndarray:
        return sum((term(features) for term in self.terms), np.zeros(len(features)))

    @property
    def cuts(self) -> np.ndarray:
        return np.array([-0.9, -0.1, 0.8]) * np.sqrt(2 if self.terms else 1)

    def rating(self, settings: dict[str, float]) -> float:
        """The true mean rating with these features fixed, and the others as they are drawn."""
        return float(ndtr(self.signal(self._fixed(settings))[:, None] - self.cuts).sum(1).mean())

    def regret(self, settings: dict[str, float]) -> float:
        """0 at the best setting, and 1 at a random one."""
        grid = np.linspace(0, 1, 101)
        players = self.reference[:300]

        def utility(values: dict[str, float]) -> float:
            return float(self.signal(self._fixed(values, players)).mean())

        best = dict(settings)
        for name in sorted(self.drivers & set(PARAMETERS)):
            best[name] = max(grid, key=lambda value: utility(best | {name: value}))
        random = self._random_utility(players)
        return (utility(best) - utility(settings)) / (utility(best) - random)

    def _random_utility(self, players: np.ndarray) -> float:
        features = self.reference[: len(players) * 13].copy()
        features[:, 8:] = np.tile(players[:, 8:], (13, 1))
        return float(self.signal(features).mean())

    def _fixed(self, settings: dict[str, float], rows: np.ndarray | None = None) -> np.ndarray:
        features = (self.reference if rows is None else rows).copy()
        for name, value in settings.items():
            features[:, FEATURES.index(name)] = value
        return features

    def play(
        self, rng: np.random.Generator, players: int, sessions: int = 1, outcomes: int = 1
    ) -> Dataset:
        features = draw_features(rng, players, sessions)
        who = np.arange(players).repeat(sessions)
        answers = {}
        for n in range(outcomes):
            noise = rng.standard_normal(players)[who] + rng.standard_normal(len(who))
            latent = self.signal(features) + noise / np.sqrt(2)
            answers[f"fun{n}"] = np.digitize(latent, self.cuts).astype(float)
        study = make_study(outcomes)
        return Dataset(study, study.features, features[:, None], answers, who, who)


def make_world(rng: np.random.Generator, kind: str = "assumed") -> World:
    """`kind` is "assumed", "other" (shapes that the model lacks) or "noise".

    Three parameters act alone. A fourth acts only through a trait: a crossed taste.
    """
    reference = draw_features(rng, REFERENCE_PLAYERS)
    if kind == "noise":
        return World([], frozenset(), reference)
    *alone, crossed = rng.choice(8, 4, replace=False)
    trait = 8 + rng.integers(8)
    shapes = (assumed_shapes if kind == "assumed" else other_shapes)(rng)
    raw = [
        lambda x, n=n, shape=shape: shape(x[:, n]) for n, shape in zip(alone, shapes, strict=True)
    ]
    centre = reference[:, trait].mean()
    raw.append(lambda x: (x[:, crossed] - 0.5) * (x[:, trait] - centre))
    sizes = rng.uniform(0.7, 1.3, 4)
    sizes /= np.linalg.norm(sizes)
    terms = [_scaled(term, size, reference) for term, size in zip(raw, sizes, strict=True)]
    return World(terms, frozenset(FEATURES[n] for n in (*alone, crossed, trait)), reference)


def _scaled(term: Callable, size: float, reference: np.ndarray) -> Callable:
    """The term with mean 0 and this standard deviation."""
    mean, deviation = term(reference).mean(), term(reference).std()
    return lambda features: (term(features) - mean) * size / deviation
