"""What to set, and what to expect from it."""

from dataclasses import dataclass

from whyfun.findings.results import Interval, PlayerType
from whyfun.study import Value


@dataclass(frozen=True)
class Setting:
    """The advice on one parameter."""

    value: Value
    """The best guess, even without evidence."""
    low: Value
    high: Value
    """From `low` to `high` is about as good. For unordered choices both equal `value`."""
    change: bool
    """Whether we advise acting on it."""
    evidence: bool
    """Whether it drives an outcome that has a goal. With evidence and no change, the baseline
    is already about as good."""
    baseline: Value | None
    """The study's `current`; None stands for the average of the tested settings."""
    alternatives: tuple[Value, ...] = ()
    """For listed values: all those that are about as good, `value` included."""


@dataclass(frozen=True)
class Gain:
    """An outcome, in its measure, at the baseline and after the changes that we advise."""

    before: float
    after: float
    change: Interval
    """Allows for having picked the best."""


@dataclass(frozen=True)
class Conflict:
    """A parameter that two goals pull in different directions."""

    parameter: str
    best_for: dict[str, Value]
    """Each outcome's own best value."""


@dataclass(frozen=True)
class TypeSettings:
    """Settings for one type of player, for the parameters that act differently for them."""

    players: PlayerType
    parameters: dict[str, Setting]


@dataclass(frozen=True)
class Recommendation:
    parameters: dict[str, Setting]
    """Every parameter."""
    gains: dict[str, Gain]
    """For each outcome with a goal; empty when no change is advised."""
    conflicts: tuple[Conflict, ...]
    player_types: tuple[TypeSettings, ...]
    played_variant: bool
    """Whether the values are one of the hand-picked variants, to be taken together."""
