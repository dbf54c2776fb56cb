"""Which findings get a card on the report's first screen, and in what order."""

from functools import cached_property

from whyfun.analysis import Analysis
from whyfun.findings.results import Split
from whyfun.report import sentences
from whyfun.report.cards import Card, Driver, advice_card, link_card, taste_card
from whyfun.report.directions import Story, tell
from whyfun.report.sentences import Voice

MOST_CARDS = 8
MOST_LINKS = 6
MOST_TASTES = 4


class Reasons:
    """For the outcomes that have a voice here. Without any, there are none."""

    def __init__(self, analysis: Analysis, voices: dict[str, Voice]) -> None:
        self._analysis, self._voices = analysis, voices
        self._settings = analysis.recommendation.parameters
        self._goals = [key for key, voice in voices.items() if voice.outcome.goal is not None]
        drivers = (
            Driver(voice, finding)
            for outcome, voice in voices.items()
            for finding in analysis.findings.outcomes[outcome].findings
            if sentences.supported(finding)
        )
        self.drivers = sorted(drivers, key=lambda driver: driver.importance, reverse=True)

    @cached_property
    def stories(self) -> list[Story]:
        """Settings that add up or trade off. Those of goals come first, and each set only once."""
        told: dict[frozenset[str], Story] = {}
        directions = [
            d for d in self._analysis.recommendation.directions if d.outcome in self._voices
        ]
        for direction in sorted(directions, key=lambda each: each.outcome not in self._goals):
            members = frozenset(member.parameter for member in direction.members)
            told.setdefault(members, tell(self._voices[direction.outcome], direction))
        return list(told.values())[:MOST_TASTES]

    @cached_property
    def advice(self) -> list[Card]:
        """One card for each parameter with evidence, those to change first."""
        reasons: dict[str, list[Driver]] = {}
        for driver in self.drivers:
            setting = self._settings.get(driver.finding.feature)
            if setting and (
                setting.change
                or (setting.evidence and not (driver.by_taste_only or driver.in_direction))
            ):
                reasons.setdefault(driver.finding.feature, []).append(driver)
        for key, setting in self._settings.items():
            if setting.change and self._goals and not setting.evidence:
                reasons[key] = [self._strongest_lead(key)]
        cards = [
            advice_card(self._analysis, drivers)
            for drivers in reasons.values()
            if drivers[0].voice.outcome.goal is not None
        ]
        cards.sort(key=lambda card: not self._settings[card.driver.finding.feature].change)
        return cards[:MOST_CARDS]

    @cached_property
    def tastes(self) -> list[Card]:
        """Who likes what: one card for each parameter that acts differently for some players."""
        strongest: dict[tuple[str, str], tuple[Driver, Split]] = {}
        for driver in self.drivers:
            for split in () if driver.in_direction else driver.finding.splits:
                strongest.setdefault((driver.finding.feature, split.moderator), (driver, split))
        return [taste_card(self._analysis, *taste) for taste in strongest.values()][:MOST_TASTES]

    @property
    def links(self) -> list[Card]:
        """Findings that give no advice: on traits, on telemetry, or on outcomes with no goal."""
        return [link_card(driver) for driver in self._without_advice[:MOST_LINKS]]

    @property
    def unsaid(self) -> list[str]:
        more = len(self._without_advice) - MOST_LINKS
        return [f"The report's sections on each outcome have {more:,} more."] if more > 0 else []

    def _strongest_lead(self, parameter: str) -> Driver:
        outcomes = self._analysis.findings.outcomes
        leads = (
            Driver(self._voices[goal], finding)
            for goal in self._goals
            for finding in outcomes[goal].findings
            if finding.feature == parameter
        )
        return min(leads, key=lambda lead: lead.finding.p)

    @cached_property
    def _without_advice(self) -> list[Driver]:
        carded = {card.driver.finding.feature for card in self.advice}
        return [
            d
            for d in _once_a_group(self.drivers)
            if d.finding.feature not in carded and not d.in_direction
        ]


def _once_a_group(drivers: list[Driver]) -> list[Driver]:
    """The drivers with something to say, where the strongest of a group speaks for it."""
    first: dict[tuple[str, frozenset[str]], Driver] = {}
    for driver in drivers:
        if driver.has_size and not driver.by_taste_only:
            members = frozenset(driver.finding.group or [driver.finding.feature])
            first.setdefault((driver.voice.outcome.name, members), driver)
    return list(first.values())
