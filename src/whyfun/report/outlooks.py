"""What the advised game does to each goal."""

from dataclasses import dataclass
from functools import cached_property

from whyfun.analysis import Analysis
from whyfun.recommend.results import Gain
from whyfun.report import wording
from whyfun.report.sentences import Voice
from whyfun.report.wording import name, series

LEANING = 0.3
"""A change of this share of its interval's width has that sign five times in six."""


@dataclass(frozen=True)
class Outlook:
    """An outcome before and after the advised changes."""

    outcome: str
    counts: str
    before: str
    after: str
    interval: str

    @property
    def sentence(self) -> str:
        change = f"goes from {self.before} to {self.after} ({self.interval})"
        return f"{self.outcome}: {self.counts} {change}."


class Outlooks:
    """From gains that the model predicts, or that a confirmation measured."""

    def __init__(
        self, title: str, analysis: Analysis, voices: dict[str, Voice], gains: dict[str, Gain]
    ) -> None:
        self.title, self._voices, self._gains = title, voices, gains
        self._settings = analysis.recommendation.parameters

    @property
    def moved(self) -> list[Outlook]:
        """The goals that the advised changes clearly move, for better or worse."""
        outlooks = []
        for outcome, gain in self._gains.items():
            if outcome in self._moved_goals:
                voice = self._voices[outcome]
                before, after = wording.amounts(voice.measure, gain.before, gain.after)
                change, interval = wording.difference(voice.measure, gain.change)
                likely = f"{change}, likely {interval}"
                outlooks.append(Outlook(name(voice.outcome), voice.counts, before, after, likely))
        return outlooks

    @property
    def other_goals(self) -> list[str]:
        """What to expect of the goals that have no outlook, so that none goes unmentioned."""
        gains = self._gains
        unmoved = []
        for outcome, gain in gains.items():
            if outcome not in self._moved_goals:
                voice = self._voices[outcome]
                change, interval = wording.difference(voice.measure, gain.change)
                unmoved.append(f"{name(voice.outcome)} ({change}, likely {interval})")
        untested = [
            name(voice.outcome)
            for key, voice in self._voices.items()
            if voice.outcome.goal is not None and gains and key not in gains
        ]
        return [
            f"{opening} {series(goals, most=len(goals))}."
            for opening, goals in (("No clear change in", unmoved), ("No estimate for", untested))
            if goals
        ]

    @property
    def baseline(self) -> str:
        """What the outlooks start from."""
        known = [s.baseline is not None for s in self._settings.values() if s.change]
        if all(known):
            return "the current settings"
        return "the current or average settings" if any(known) else "the average tested settings"

    @cached_property
    def _moved_goals(self) -> list[str]:
        """The goals that the advice clearly moves; if none, the one that it most surely does."""
        gains = self._gains
        changes = {
            outcome: gain.change
            for outcome, gain in gains.items()
            if self._voices[outcome].measure.kind == "mean" or abs(gain.change.value) >= 0.005
        }
        clear = [outcome for outcome, c in changes.items() if c.low > 0 or c.high < 0]
        sureness = {outcome: abs(c.value) / (c.high - c.low or 1) for outcome, c in changes.items()}
        leaning = [outcome for outcome in sureness if sureness[outcome] >= LEANING]
        return clear or sorted(leaning, key=sureness.__getitem__)[-1:]
