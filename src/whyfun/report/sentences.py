"""One finding or setting, in words.

Labels are the user's and may be any part of speech, so a label is only ever used as a name: it
is never inflected, takes no article, and is singular, as in "when Lives is higher".
"""

import math
from dataclasses import dataclass

from whyfun.analysis import Analysis
from whyfun.findings.results import Dropout, Effect, Finding, Interval, Measure, PlayerType
from whyfun.findings.thresholds import NEGLIGIBLE
from whyfun.recommend.results import Setting
from whyfun.report import wording
from whyfun.report.moves import Move, aimed_move, move_of
from whyfun.report.wording import name, quoted, series, stressed
from whyfun.study import Value, Variable
from whyfun.tables.wording import counted

Variables = dict[str, Variable]

CLEAR_DRIFT = 0.2
"""The least shift in the expected answer, in levels, that is worth a sentence."""
LEAST_SIZE = NEGLIGIBLE / 2
"""In standard deviations. Two figures that are closer than this are not worth comparing."""


@dataclass(frozen=True)
class Voice:
    """How to speak of one outcome: in the direction that its goal wants, if it has one."""

    analysis: Analysis
    outcome: Variable
    measure: Measure

    def claim(self, finding: Finding, advised: Value | None = None) -> str:
        """A supported effect, as a cause only where the finding allows.

        A sweet spot is told at the `advised` value, so that no second value competes with it.
        """
        variables, effect = self.analysis.variables, finding.effect
        feature = variables[finding.feature]
        partners = series([name(variables[other]) for other in finding.combines])
        if not (effect and finding.alone):
            return f"The {self.link(finding)} depends on {partners or 'the player'}."
        if not sized(effect):
            tiny = effect.standardized.high < NEGLIGIBLE
            size = "it is tiny" if tiny else "its size cannot be told"
            return f"The {self.link(finding)} stands out from chance, but {size}."
        move, causal = self.move(feature, effect), finding.causal and not finding.group
        if advised is not None and move.higher is None and not feature.options:
            move = move.ending_at(advised, effect)
        if causal:
            opening = f"{move.action} {self._result(move.up)}"
        else:
            opening = f"{self._tendency(move.up)} {move.condition}"
        parts = [f"{opening}: {self._figures(move, causal)}.", self._drift(feature, effect)]
        if effect.change.low <= 0:
            parts.append("The size of this is very uncertain.")
        if others := [name(variables[n]) for n in finding.group if n != finding.feature]:
            parts.append(
                f"But {name(feature)} moves together with {series(others)}, and the data cannot "
                "say which of them matters."
            )
        if partners:
            parts.append(f"The size of this depends on {partners}.")
        return " ".join(filter(None, parts))

    def link(self, finding: Finding) -> str:
        """As in "effect of Speed on Fun"."""
        words = "effect of {} on {}" if finding.causal else "link between {} and {}"
        return words.format(name(self.analysis.variables[finding.feature]), name(self.outcome))

    def taste(self, finding: Finding, players: PlayerType, effect: Effect) -> str:
        """What a parameter does for one type of player."""
        feature = self.analysis.variables[finding.feature]
        who, move = player_type(self.analysis.variables, players), self.move(feature, effect)
        if effect.change.low <= 0 or not sized(effect):
            return f"For {who}, there is no clear difference."
        wanted, figures = stressed(move.wanted), self._figures(move, finding.causal)
        if finding.causal:
            return f"For {who}, {wanted} {self._result(move.up)}: {figures}."
        return f"For {who}, {self._tendency(move.up, opening=False)} with {wanted}: {figures}."

    def move(self, feature: Variable, effect: Effect) -> Move:
        """Towards the goal. With no advice to give, the feature rises."""
        if self._target and self.measure.kind == "mean":
            return aimed_move(feature, effect, self.worth(effect))
        if self.outcome.goal is None or not (feature.role == "parameter" or self._target):
            return move_of(feature, effect, up=effect.shape not in ("falls", "dip"))
        return move_of(feature, effect, up=self.outcome.goal != "min")

    def worth(self, effect: Effect) -> list[float]:
        """How well each of the effect's settings serves the goal."""
        goal, values = self.outcome.goal, [point.value for point in effect.curve]
        if goal is not None and self._target and self.measure.kind == "mean":
            return [-abs(value - float(goal)) for value in values]
        return [-value for value in values] if goal == "min" else values

    @property
    def counts(self) -> str:
        """What the figures count, with the number that is aimed at, if there is one."""
        aim = f" (goal: {self._target})" if self._target and self.measure.kind == "mean" else ""
        return wording.measured(self.outcome, self.measure) + aim

    @property
    def caption(self) -> str:
        """`counts`, as the title of an axis or a readout."""
        return self.counts.removeprefix("the ")

    def _figures(self, move: Move, causal: bool) -> str:
        return move.figures(wording.measured(self.outcome, self.measure), self.measure, causal)

    def _drift(self, feature: Variable, effect: Effect) -> str | None:
        """Which way answers move, which the share of a middle answer does not show."""
        if self.outcome.goal not in self.outcome.options[1:-1] or feature.kind == "choices":
            return None
        first, last = effect.settings[0], effect.settings[-1]
        start, end = (
            self.analysis.model.predict({feature.name: setting}, self.outcome.name)
            for setting in (first, last)
        )
        if abs(end - start) < CLEAR_DRIFT:
            return None
        towards = quoted(self.outcome, self.outcome.options[-1 if end > start else 0])
        span = f"{quoted(feature, first)} to {quoted(feature, last)}"
        return f"From {span}, answers move towards {towards}."

    @property
    def _target(self) -> str | None:
        goal = self.outcome.goal
        if goal is None or goal in ("max", "min"):
            return None
        return quoted(self.outcome, goal) if self.outcome.options else f"{goal:g}"

    def _result(self, up: bool) -> str:
        if self.outcome.compare:
            return f"wins {'more' if up else 'fewer'} votes for {name(self.outcome)}"
        if self._target:
            return f"brings {name(self.outcome)} closer to {self._target}"
        return f"{'raises' if up else 'lowers'} {name(self.outcome)}"

    def _tendency(self, up: bool, *, opening: bool = True) -> str:
        if self.outcome.compare:
            votes = f"{'more' if up else 'fewer'} votes for {name(self.outcome)}"
            return f"{'Games' if opening else 'games'} tend to win {votes}"
        if self._target:
            nearer = "tends to be closer to" if self.measure.kind == "mean" else "is more often"
            return f"{name(self.outcome)} {nearer} {self._target}"
        return f"{name(self.outcome)} tends to be {'higher' if up else 'lower'}"


def supported(finding: Finding) -> bool:
    """Whether a test vouches for the feature, by itself or in a group."""
    return finding.verdict == "driver" or bool(finding.group)


def sized(effect: Effect) -> bool:
    return effect.standardized.value >= LEAST_SIZE


def dropout(variables: Variables, lost: Dropout, finding: Finding) -> str:
    """A parameter with which players quit, or leave a question unanswered."""
    feature = variables[finding.feature]
    what = "quit" if lost.outcome is None else f"skip {name(variables[lost.outcome])}"
    if not finding.effect or not finding.alone:
        return f"More players {what} at some values of {name(feature)} than at others."
    move = move_of(feature, finding.effect, up=True)
    share = move.figures("the share lost", Measure("share"), finding.causal)
    if finding.causal:
        return f"{move.action} makes more players {what}: {share}."
    return f"More players {what} {move.condition}: {share}."


def player_type(variables: Variables, players: PlayerType) -> str:
    """As in "the 36 players whose Response time is low (up to 0.62, typically 0.45)"."""
    feature = variables[players.feature]
    who, shown = f"the {counted(players.players, 'player')}", quoted(feature, players.value)
    if players.side:
        side = f"{stressed(players.side)} ({_half(feature, players)}, typically {shown})"
        return f"{who} whose {name(feature)} is {side}"
    return f"{who} whose {name(feature)} is {stressed(shown)}"


def type_label(variables: Variables, players: PlayerType) -> str:
    """A player type in a word or two, for a legend."""
    feature = variables[players.feature]
    if players.side:
        return f"{players.side} ({_half(feature, players)})"
    return wording.value(feature, players.value)


def _half(feature: Variable, players: PlayerType) -> str:
    boundary = players.boundary or 0.0
    shown = wording.value(feature, math.floor(boundary) if feature.integer else boundary)
    return f"{'up to' if players.side == 'low' else 'over'} {shown}"


def value_and_leeway(parameter: Variable, setting: Setting) -> str:
    """As in "1.12 (1.10 to 1.15 would do)"."""
    value, all_good = quoted(parameter, setting.value), advised(parameter, setting)
    return stressed(value) + (f" ({all_good} would do)" if all_good != value else "")


def advised(parameter: Variable, setting: Setting) -> str:
    """The values that are about as good as the best, as in "1.10 to 1.15" or "4 or 5"."""
    if len(setting.alternatives) > 1:
        return series([quoted(parameter, option) for option in setting.alternatives], "or")
    low, high = quoted(parameter, setting.low), quoted(parameter, setting.high)
    return low if low == high else f"{low} to {high}"


def leeway(parameter: Variable, setting: Setting) -> str | None:
    """The other values that would do, if there are any."""
    others = [quoted(parameter, value) for value in setting.alternatives if value != setting.value]
    if others:
        return f"{series(others, 'or')} would be about as good."
    if setting.alternatives or quoted(parameter, setting.low) == quoted(parameter, setting.high):
        return None
    return f"Anything from {advised(parameter, setting)} is about as good."


def more_games(variants: int, players: int) -> str:
    """What would help a study whose settings were picked by hand."""
    if variants >= players:
        return f"A playtest with {stressed('settings drawn at random')} would tell more."
    return (
        f"Only {variants:,} different games were played, and each is one piece of evidence "
        f"however many play it. {stressed('More games')}, with settings drawn at random, would "
        "help more than more testers."
    )


def order_effect(first_wins: Interval) -> str:
    likely = f"likely {wording.percent(first_wins.low)} to {wording.percent(first_wins.high)}"
    share = f"of two equal games the first wins {wording.percent(first_wins.value)} ({likely})"
    if first_wins.low <= 0.5 <= first_wins.high:
        return f"The order of play made no clear difference: {share}."
    return f"{stressed('The order of play matters:')} {share}. The findings allow for that."
