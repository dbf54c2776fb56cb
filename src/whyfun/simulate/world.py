"""What is true in a simulated playtest, apart from any one sample of players."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from whyfun.arrays import Floats
from whyfun.errors import InputError
from whyfun.simulate.scales import drawable, grid, to_codes, to_positions
from whyfun.study import Study, Value, Variable

Form = Literal["slope", "sweet_spot", "threshold"]

QUITTING = "(quitting)"
"""Stands for an outcome in an effect that makes players leave without answering."""
SWEET_SPOT_WIDTH = 0.2


@dataclass(frozen=True)
class Planted:
    """One true effect. It averages 0 over a playtest.

    >>> Planted("fun", "speed", 0.5, "sweet_spot", at=0.7).size
    0.5
    """

    outcome: str
    feature: str
    size: float
    """The standard deviation that the effect adds, where the noise has 1; negative turns it over.
    Alone, it correlates `size / sqrt(1 + size²)` with the outcome."""
    form: Form = "slope"
    at: float = 0.5
    """Where the sweet spot or threshold lies, from 0 (lowest value) to 1 (highest)."""
    moderator: str | None = None
    """A trait or telemetry whose slope multiplies the effect: a crossed taste, with no average
    effect. Telemetry stands for the player's own style, which one game measures with noise."""


@dataclass(frozen=True)
class World:
    """A study's true effects, and how its simulated players differ. No effects is pure noise."""

    study: Study
    effects: tuple[Planted, ...] = ()
    correlated: tuple[tuple[str, ...], ...] = ()
    """Groups of traits or telemetry; two members of a group correlate by `correlation`."""
    correlation: float = 0.5
    player_share: float = 0.3
    """The share of the noise's variance that stays with a player from game to game."""
    own_taste: float = 0.0
    """The standard deviation of each player's private slope on each parameter."""
    reliability: float = 0.9
    """The correlation of one game's telemetry with the player's style, at fixed settings."""
    telemetry_shift: float = 0.5
    """How far a parameter moves each telemetry value, in its standard deviations."""
    first_game_bonus: float = 0.0
    """For comparisons: what the first game gains by being first, in the units of `size`."""
    quitting: float = 0.0
    """The share of sessions that end without answers."""
    typical: Mapping[str, float] = field(default_factory=dict)
    """The medians of numbers for which the study gives no range."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "study", drawable(self.study))
        outcomes, features = (*self.study.outcomes, QUITTING), self.features
        for effect in self.effects:
            for name, known in (
                (effect.outcome, outcomes),
                (effect.feature, features),
                (effect.moderator or effect.feature, features),
            ):
                if name not in known:
                    raise InputError(f"An effect names {name!r}; choose from {', '.join(known)}.")

    @property
    def features(self) -> dict[str, Variable]:
        """The features that can have an effect."""
        return {feature.name: feature for feature in self.study.features if not feature.ticks}

    def drivers(self, outcome: str) -> set[str]:
        """The features that truly act on this outcome, moderators included."""
        effects = [effect for effect in self._effects_on(outcome) if effect.size]
        return {name for effect in effects for name in (effect.feature, effect.moderator) if name}

    def spread(self, outcome: str) -> float:
        """The standard deviation of the outcome's latent value, noise included."""
        signal = sum(effect.size**2 for effect in self._effects_on(outcome))
        return math.sqrt(1 + signal + self.own_taste**2 * len(self.study.parameters))

    def utility(self, outcome: str, settings: Mapping[str, Value]) -> float:
        """The true latent value of these settings, where 0 is the average of random ones.

        `settings` may hold bounded traits too. Whatever it leaves out is averaged over.
        """
        features = self.features
        positions = {
            name: to_positions(features[name], np.array(features[name].encode(value)))
            for name, value in settings.items()
        }
        return float(self.latent(outcome, positions))

    def best(self, outcome: str) -> dict[str, Value]:
        """For each parameter with an average effect, the value of highest `utility`."""
        best = {}
        for name, parameter in self.study.parameters.items():
            positions = np.concatenate([grid(parameter), [0.0, 1.0]])
            codes = to_codes(parameter, positions)
            curve = self.latent(outcome, {name: to_positions(parameter, codes)})
            if np.ptp(curve) > 0:
                best[name] = parameter.decode(codes[np.argmax(curve)])
        return best

    def latent(self, outcome: str, positions: Mapping[str, Floats]) -> Floats:
        """The sum of the effects, for arrays of positions (0 to 1) that broadcast together."""
        total, features = np.zeros(()), self.features
        for effect in self._effects_on(outcome):
            name, moderator = effect.feature, effect.moderator
            if name in positions and (moderator is None or moderator in positions):
                term = standard_curve(features[name], positions[name], effect.form, effect.at)
                if moderator:
                    term = term * standard_curve(features[moderator], positions[moderator])
                total = total + effect.size * term
        return total

    def to_dict(self) -> dict[str, Any]:
        """The truth, for people to check an analysis against."""
        return {
            "effects": [asdict(effect) for effect in self.effects],
            "correlated": [list(group) for group in self.correlated],
            "outcomes": {
                name: {"drivers": sorted(self.drivers(name)), "highest_at": self.best(name)}
                for name in self.study.outcomes
            },
        }

    def _effects_on(self, outcome: str) -> list[Planted]:
        return [effect for effect in self.effects if effect.outcome == outcome]


def standard_curve(
    variable: Variable, positions: Floats, form: Form = "slope", at: float = 0.5
) -> Floats:
    """A shape along a variable, scaled to mean 0 and standard deviation 1 over a playtest."""
    everywhere = grid(variable)
    if len(everywhere) == 1:
        return np.zeros_like(positions)
    if np.ptp(_shape(everywhere, form, at)) < 1e-9:
        # Few levels can all lie on one side of a threshold, or equally far from a sweet spot.
        form = "slope"
    reference = _shape(everywhere, form, at)
    return np.asarray((_shape(positions, form, at) - reference.mean()) / reference.std())


def _shape(positions: Floats, form: Form, at: float) -> Floats:
    if form == "sweet_spot":
        return np.exp(-0.5 * ((positions - at) / SWEET_SPOT_WIDTH) ** 2)
    return np.asarray(positions > at, dtype=float) if form == "threshold" else positions
