"""The answers that a designer reads first, on the page and in the terminal alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from whyfun.analysis import Analysis
from whyfun.findings.results import Finding, Split
from whyfun.recommend.results import Setting
from whyfun.report import sentences, wording
from whyfun.report.sentences import Voice
from whyfun.report.wording import name, quoted, series, stressed
from whyfun.study import Variable
from whyfun.tables.wording import counted

MOST_CARDS = 8
MOST_LINES = 6
MOST_REASONS = 3


@dataclass(frozen=True)
class Driver:
    """A supported finding, with the way to speak of its outcome."""

    voice: Voice
    finding: Finding

    @property
    def by_taste_only(self) -> bool:
        """Whether "who likes what" says all that there is to say."""
        return not (self.finding.alone or self.finding.combines)


@dataclass(frozen=True)
class Card:
    """One thing to do or know, with the reasons, and the finding to draw beside them."""

    heading: str
    lines: tuple[str, ...]
    driver: Driver
    split: Split | None = None


@dataclass(frozen=True)
class Outlook:
    """An outcome before and after the advised changes."""

    outcome: str
    counts: str
    before: str
    after: str
    interval: str
    sure: bool
    """Whether the interval leaves out "no change"."""


class Briefing:
    """Every text is a sentence as `wording` marks them."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._variables = analysis.variables
        self._settings = analysis.recommendation.parameters
        self.voices = {
            outcome: Voice(analysis, analysis.variables[outcome], found.measure)
            for outcome, found in analysis.findings.outcomes.items()
        }
        drivers = [
            Driver(self.voices[outcome], finding)
            for outcome, found in analysis.findings.outcomes.items()
            for finding in found.findings
            if sentences.supported(finding)
        ]
        self._drivers = sorted(drivers, key=_importance)

    @property
    def headline(self) -> str:
        changes = [key for key, setting in self._settings.items() if setting.change]
        if changes:
            what = series([name(self._variables[key]) for key in changes])
            if len(changes) > 2:
                share = "all" if len(changes) == len(self._settings) else f"{len(changes)} of the"
                what = f"{share} {len(self._settings)} settings"
            sure = all(card.driver.finding.causal for card in self.advice)
            return f"Change {what}." if sure else f"Try changing {what}."
        if self.tastes:
            return "No one setting suits everyone: players differ in what they like."
        if self.advice:
            return "Some settings matter, but no change is clearly for the better."
        if not (self._settings and self._goals):
            found = len({driver.finding.feature for driver in self._drivers})
            if found:
                return f"There is evidence for {counted(found, 'feature')}."
            return "Not enough evidence that anything measured here matters."
        if self._parameters_that_are("unclear") or not self._parameters_that_are("negligible"):
            return "Not enough evidence to change any setting."
        return "None of these settings makes a noticeable difference."

    @property
    def warnings(self) -> list[str]:
        """What must be known before anything else is believed."""
        analysis = self._analysis
        warnings = [
            sentences.dropout(self._variables, lost, finding)
            for lost in analysis.findings.dropouts
            for finding in lost.findings
        ][:MOST_LINES]
        if warnings:
            warnings[-1] += (
                " Those players' answers are missing, so a setting can look good just because the "
                "players who disliked it left. Look into this first."
            )
        if analysis.provisional:
            warnings.append(
                f"{stressed('Provisional:')} {analysis.data.players:,} of the "
                f"{analysis.study.planned_players:,} planned players have played. Every early look "
                "is another chance of a false alarm, so wait for the rest before you act."
            )
        return warnings

    @property
    def outlooks(self) -> list[Outlook]:
        """The surest gains and losses first."""
        outlooks = []
        for outcome, gain in self._analysis.recommendation.gains.items():
            voice = self.voices[outcome]
            before, after = wording.amounts(voice.measure, gain.before, gain.after)
            change, interval = wording.difference(voice.measure, gain.change)
            counts = wording.measured(voice.outcome, voice.measure)
            sure = gain.change.low > 0 or gain.change.high < 0
            likely = f"{change}, likely {interval}"
            outlooks.append(Outlook(name(voice.outcome), counts, before, after, likely, sure))
        return sorted(outlooks, key=lambda outlook: not outlook.sure)[:MOST_LINES]

    @property
    def baseline(self) -> str:
        """What the outlooks start from."""
        known = [s.baseline is not None for s in self._settings.values() if s.change]
        if all(known):
            return "the current settings"
        return "the current or average settings" if any(known) else "the average tested settings"

    @cached_property
    def advice(self) -> list[Card]:
        """One card for each parameter with evidence, those to change first."""
        reasons: dict[str, list[Driver]] = {}
        for driver in self._drivers:
            setting = self._settings.get(driver.finding.feature)
            if setting and (setting.change or (setting.evidence and not driver.by_taste_only)):
                reasons.setdefault(driver.finding.feature, []).append(driver)
        cards = [
            self._card(self._variables[key], self._settings[key], drivers)
            for key, drivers in reasons.items()
            if drivers[0].voice.outcome.goal is not None
        ]
        cards.sort(key=lambda card: not self._settings[card.driver.finding.feature].change)
        return cards[:MOST_CARDS]

    @property
    def caveats(self) -> list[str]:
        """What qualifies the advice as a whole."""
        caveats = []
        carded = {card.driver.finding.feature for card in self.advice}
        changes = [key for key, setting in self._settings.items() if setting.change]
        if changes and self._analysis.recommendation.played_variant:
            game = [
                f"{name(self._variables[key])} = {quoted(self._variables[key], setting.value)}"
                for key, setting in self._settings.items()
            ]
            caveats.append(
                f"The most promising game that was really played has {series(game, most=15)}. "
                "Take these together: other mixes were not tested."
            )
        elif rest := [name(self._variables[key]) for key in changes if key not in carded]:
            caveats.append(f"There is advice on {series(rest)} too, in the table of settings.")
        if self.advice and not self._analysis.study.randomized:
            caveats.append(
                "These settings were not drawn at random, so what goes with them may have "
                "another cause. Confirm a change in a randomised playtest."
            )
        return caveats

    @cached_property
    def tastes(self) -> list[Card]:
        """Who likes what: one card for each parameter that acts differently for some players."""
        splits = [(d, split) for d in self._drivers for split in d.finding.splits]
        return [self._taste(driver, split) for driver, split in splits[:MOST_REASONS]]

    @property
    def links(self) -> list[Card]:
        """Findings that give no advice: on traits, on telemetry, or on outcomes with no goal."""
        return [self._link(driver) for driver in self._without_advice[:MOST_LINES]]

    @property
    def unsaid(self) -> list[str]:
        more = len(self._without_advice) - MOST_LINES
        return [f"The report's sections on each outcome have {more:,} more."] if more > 0 else []

    @property
    def doubts(self) -> list[str]:
        """What the playtest left open, and what it would take to settle."""
        doubts = []
        if unclear := self._parameters_that_are("unclear"):
            everything = len(unclear) == len(self._settings) > 1
            which = f"any of the {len(unclear)} settings" if everything else series(unclear)
            doubts.append(
                f"There is not enough evidence either way on {which}. An effect is still "
                "possible, but so far there is no reason for a change."
            )
        if negligible := self._parameters_that_are("negligible"):
            doubts.append(f"Any effect of {series(negligible)} is too small to matter.")
        outcomes = self._analysis.findings.outcomes
        more = sorted(n for key in self._goals or outcomes if (n := outcomes[key].more_players))
        if unclear and (variants := self._analysis.findings.variants):
            doubts.append(
                f"Only {variants:,} different games were played, and each is one piece of evidence "
                f"however many play it. {stressed('More games')}, with settings drawn at random, "
                "would help more than more testers."
            )
        elif more and (unclear or not self._drivers):
            doubts.append(sentences.more_testers(more[len(more) // 2]))
        untested = [(self._variables[key], found.reason) for key, found in outcomes.items()]
        doubts += [f"{name(outcome)}: {reason}" for outcome, reason in untested if reason]
        return doubts[:MOST_LINES]

    @cached_property
    def _without_advice(self) -> list[Driver]:
        carded = {card.driver.finding.feature for card in self.advice}
        return [d for d in _once_a_group(self._drivers) if d.finding.feature not in carded]

    @cached_property
    def _goals(self) -> list[str]:
        return [key for key, voice in self.voices.items() if voice.outcome.goal is not None]

    def _parameters_that_are(self, verdict: str) -> list[str]:
        """The names of the parameters whose strongest verdict, over the goals, is this one."""
        seen: dict[str, set[str]] = {key: set() for key in self._settings}
        for outcome in self._goals:
            for finding in self._analysis.findings.outcomes[outcome].findings:
                if finding.feature in seen and finding.effect:
                    seen[finding.feature].add("driver" if finding.group else finding.verdict)
        return [
            name(self._variables[key])
            for key, verdicts in seen.items()
            if next((v for v in ("driver", "unclear", "negligible") if v in verdicts), None)
            == verdict
        ]

    def _card(self, parameter: Variable, setting: Setting, drivers: list[Driver]) -> Card:
        values = stressed(sentences.advised(parameter, setting))
        lines = [driver.voice.claim(driver.finding) for driver in drivers[:MOST_REASONS]]
        if setting.change:
            if self._analysis.recommendation.played_variant:
                values = stressed(quoted(parameter, setting.value))
            verb, preposition = ("Set", "to") if drivers[0].finding.causal else ("Try", "at")
            heading = f"{verb} {name(parameter)} {preposition} {values}"
        else:
            heading = f"No need to change {name(parameter)}"
            lines.append(f"No value is clearly better overall. About as good as any: {values}.")
        return Card(heading, (*lines, *self._conflicts(parameter)), drivers[0])

    def _conflicts(self, parameter: Variable) -> Iterator[str]:
        for conflict in self._analysis.recommendation.conflicts:
            if conflict.parameter == parameter.name:
                wishes = [
                    f"{quoted(parameter, best)} for {name(self._variables[outcome])}"
                    for outcome, best in conflict.best_for.items()
                ]
                yield (
                    f"{stressed('Your goals conflict here:')} the best value is {series(wishes)}. "
                    "The advice weighs them by each outcome's weight in the study file."
                )

    def _link(self, driver: Driver) -> Card:
        line = driver.voice.claim(driver.finding)
        if driver.finding.role == "telemetry":
            line += " It is measured in play, and is not a setting."
        feature = name(self._variables[driver.finding.feature])
        return Card(f"A link between {feature} and {name(driver.voice.outcome)}", (line,), driver)

    def _taste(self, driver: Driver, split: Split) -> Card:
        parameter = self._variables[driver.finding.feature]
        own = {
            kind.players: kind.parameters.get(parameter.name)
            for kind in self._analysis.recommendation.player_types
        }
        lines = []
        for players, effect in split.effects[:MOST_LINES]:
            line = driver.voice.taste(driver.finding, players, effect)
            if (setting := own.get(players)) and setting.change:
                line += f" Give them {stressed(sentences.advised(parameter, setting))}."
            lines.append(line)
        moderator = name(self._variables[split.moderator])
        heading = f"The effect of {name(parameter)} depends on the player's {moderator}"
        return Card(heading, tuple(lines), driver, split)


def _importance(driver: Driver) -> tuple[bool, bool, float, float]:
    effect = driver.finding.effect
    size = effect.standardized.low if effect else 0.0
    return driver.voice.outcome.goal is None, not driver.finding.alone, -size, driver.finding.p


def _once_a_group(drivers: list[Driver]) -> list[Driver]:
    """The drivers with something to say, where the strongest of a group speaks for it."""
    first: dict[tuple[str, frozenset[str]], Driver] = {}
    for driver in drivers:
        if not driver.by_taste_only:
            members = frozenset(driver.finding.group or [driver.finding.feature])
            first.setdefault((driver.voice.outcome.name, members), driver)
    return list(first.values())
