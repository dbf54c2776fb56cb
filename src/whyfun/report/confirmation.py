"""The first screen of a confirmation, which has one thing to say."""

from functools import cached_property

from whyfun.analysis import Analysis
from whyfun.recommend.results import Confirmation
from whyfun.report.briefing import Briefing
from whyfun.report.outlooks import Outlooks
from whyfun.report.reasons import Reasons
from whyfun.report.wording import name, quoted, series
from whyfun.tables.wording import counted

VERDICTS = {
    "better": "Confirmed: the advised game beats the current one.",
    "worse": "Not confirmed: the advised game is worse than the current one.",
    "same": "Not confirmed: the advised game is no different from the current one.",
    "unclear": "Not enough evidence that the advised game beats the current one.",
}
STEPS = {
    "better": "Ship the advised game.",
    "worse": "Keep the current game.",
    "same": "Keep the current game: the change gains nothing that players notice.",
    "unclear": "Play more rounds of the confirmation, or keep the current game.",
}


def brief(analysis: Analysis) -> Briefing:
    """The first screen of any analysis."""
    confirmation = analysis.confirmation
    return ConfirmationBriefing(analysis, confirmation) if confirmation else Briefing(analysis)


class ConfirmationBriefing(Briefing):
    """What else the playtest found is left to each outcome's section."""

    def __init__(self, analysis: Analysis, confirmation: Confirmation) -> None:
        super().__init__(analysis)
        self._confirmation = confirmation
        self.reasons = Reasons(analysis, {})
        self.outlooks = Outlooks(
            "How the advised game did", analysis, self.voices, confirmation.gains
        )

    @property
    def headline(self) -> str:
        return VERDICTS[self._confirmation.verdict]

    @property
    def sure(self) -> bool:
        return self._confirmation.verdict == "better"

    @property
    def caveats(self) -> list[str]:
        changes = [
            f"{name(parameter)} = {quoted(parameter, value)}"
            for key, value in self._confirmation.settings.items()
            if value != (parameter := self._variables[key]).current
        ]
        game = series(changes, most=15) if changes else "the current settings"
        look = self._confirmation.look
        return [
            f"The advised game has {game}. The verdict rests on the confirmation alone: "
            f"{counted(look.sessions, 'round')} by {counted(look.players, 'player')}."
        ]

    @property
    def doubts(self) -> list[str]:
        return []

    @property
    def ruled_out(self) -> list[str]:
        return []

    @cached_property
    def _further(self) -> list[str]:
        return []

    def _step_without_alarms(self) -> str:
        return STEPS[self._confirmation.verdict]

    def _dropouts(self) -> list[str]:
        if self._confirmation.dropouts:
            return ["More players left, or gave no answer, in one of the two games."]
        return super()._dropouts()
