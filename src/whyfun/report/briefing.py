"""The answers that a designer reads first, on the page and in the terminal alike."""

from dataclasses import dataclass
from functools import cached_property

from whyfun.analysis import Analysis
from whyfun.report import progress, sentences, wording
from whyfun.report.outlooks import Outlooks
from whyfun.report.reasons import Reasons
from whyfun.report.sentences import Voice
from whyfun.report.wording import name, quoted, series, stressed

MOST_LINES = 6


@dataclass(frozen=True)
class Change:
    parameter: str
    before: str | None
    after: str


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
        self._gains = analysis.recommendation.gains
        self.reasons = Reasons(analysis, self.voices)
        self.outlooks = Outlooks(
            "What to expect of the advised game", analysis, self.voices, self._gains
        )

    @property
    def headline(self) -> str:
        if self._analysis.findings.uneven_splits and not self._gains:
            return "No advice until the missing rows are explained."
        changes = [key for key, setting in self._settings.items() if setting.change]
        if changes:
            what = series([name(self._variables[key]) for key in changes])
            if len(changes) > 2:
                share = "all" if len(changes) == len(self._settings) else f"{len(changes)} of the"
                what = f"{share} {len(self._settings)} settings"
            return f"Change {what}." if self.sure else f"Try changing {what}."
        reasons = self.reasons
        only_tastes = self._analysis.randomized and not (reasons.advice or reasons.stories)
        for_goals = any(card.driver.voice.outcome.goal is not None for card in reasons.tastes)
        if for_goals or (self._matters_of_taste and only_tastes):
            return "No one setting suits everyone: players differ in what they like."
        if reasons.advice or any(self._settings[key].evidence for key in self._settings):
            return "Some settings matter, but no change is a clear gain."
        if not (self._settings and self._goals):
            if found := list(dict.fromkeys(name(d.feature) for d in reasons.drivers if d.has_size)):
                return f"The evidence points to {series(found, most=3)}."
            return "Not enough evidence that anything measured here matters."
        if any(self._analysis.findings.outcomes[key].settings_matter for key in self._goals):
            return "The settings seem to matter, but no change is a clear gain yet."
        if self._parameters_that_are("unclear") or not self._parameters_that_are("negligible"):
            return "Not enough evidence to change any setting."
        return "None of these settings makes a noticeable difference."

    @property
    def sure(self) -> bool:
        """Whether the advice rests on proven causes, and is more than something to try."""
        proven = any(setting.change and setting.evidence for setting in self._settings.values())
        return proven and all(card.driver.finding.causal for card in self.reasons.advice)

    @property
    def warnings(self) -> list[str]:
        """What must be known before anything else is believed."""
        study, look = self._analysis.study, self._analysis.look
        return self.alarms + [progress.provisional(study, look)] * look.provisional

    @property
    def alarms(self) -> list[str]:
        """Signs that answers are missing for a reason."""
        splits = self._analysis.findings.uneven_splits[:MOST_LINES]
        alarms = [progress.uneven_split(self._variables[s.parameter], s) for s in splits]
        if losses := self._dropouts():
            alarms.append(
                f"{stressed('Look at dropouts first.')} {' '.join(losses)} With those players' "
                "answers missing, a setting can look good just because those who disliked it left."
            )
        return alarms

    @cached_property
    def losses(self) -> dict[str, str]:
        """A sentence for each parameter that predicts dropping out. Quitting comes first."""
        losses: dict[str, str] = {}
        for lost in sorted(self._analysis.findings.dropouts, key=lambda d: d.outcome is not None):
            for finding in lost.findings:
                losses.setdefault(
                    finding.feature, sentences.dropout(self._variables, lost, finding)
                )
        return losses

    @property
    def caveats(self) -> list[str]:
        """What qualifies the advice as a whole."""
        caveats = []
        carded = {card.driver.finding.feature for card in self.reasons.advice}
        changes = [key for key, setting in self._settings.items() if setting.change]
        if changes and self._analysis.recommendation.played_variant and len(self._settings) > 1:
            game = [
                f"{name(self._variables[key])} = {quoted(self._variables[key], setting.value)}"
                for key, setting in self._settings.items()
            ]
            caveats.append(
                f"The most promising game that was really played has {series(game, most=15)}. "
                "Take these together, even where one alone looks better at another value."
            )
        elif rest := [name(self._variables[key]) for key in changes if key not in carded]:
            caveats.append(f"There is advice on {series(rest)} too, in the table of settings.")
        if changes and not any(setting.evidence for setting in self._settings.values()):
            caveats.append(
                "Together the settings clearly matter, though there are too few answers to prove "
                "any one of them. Make these changes as one."
            )
        if (self.reasons.advice or self.reasons.tastes) and not self._analysis.randomized:
            caveats.append(
                "The study does not say that settings were drawn at random, so these differences "
                "may have another cause. Confirm a change in a randomised playtest."
            )
        return caveats + [
            wording.plain(note) for note in self._analysis.findings.notes[:MOST_LINES]
        ]

    @property
    def doubts(self) -> list[str]:
        """What the playtest left open."""
        doubts = []
        if self._matters_of_taste:
            doubts.append(
                f"{stressed('Tastes differ')} on {series(self._matters_of_taste)}: testers want "
                "different things, for reasons that the study did not record."
            )
        if unclear := self._parameters_that_are("unclear"):
            everything = len(unclear) == len(self._settings) > 1
            which = f"any of the {len(unclear)} settings" if everything else series(unclear)
            doubts.append(
                f"For your goals, there is not enough evidence either way on {which}. An effect "
                "is still possible, but so far there is no reason for a change."
            )
        if negligible := self._parameters_that_are("negligible"):
            doubts.append(
                f"Any effect of {series(negligible)} on your goals is too small to matter."
            )
        if unclear and not self._gains:
            doubts += progress.past_plan(self._analysis.study, self._analysis.look)
        outcomes = self._analysis.findings.outcomes
        untested = [(self._variables[key], found.reason) for key, found in outcomes.items()]
        doubts += [f"{name(outcome)}: {reason}" for outcome, reason in untested if reason]
        return doubts[:MOST_LINES]

    @property
    def waves(self) -> list[str]:
        return list(progress.waves(self._analysis))[-MOST_LINES:]

    @cached_property
    def shipment(self) -> list[Change]:
        """How the game to ship differs from the current one. Empty without advice."""
        return [
            Change(
                name(parameter := self._variables[key]),
                None if setting.baseline is None else quoted(parameter, setting.baseline),
                quoted(parameter, self._analysis.recommendation.settings[key]),
            )
            for key, setting in self._settings.items()
            if setting.change
        ]

    @property
    def ruled_out(self) -> list[str]:
        """Without advice: how large an effect each goal's answers leave room for."""
        if self.shipment:
            return []
        lines = (progress.ruled_out(self._analysis, goal) for goal in self._goals)
        return list(filter(None, lines))[:MOST_LINES]

    @cached_property
    def next_step(self) -> str:
        """The one thing to do now."""
        if self.alarms:
            return "Find out why those answers are missing, before you act on anything here."
        return self._step_without_alarms()

    def _step_without_alarms(self) -> str:
        analysis = self._analysis
        if analysis.provisional and analysis.study.planned_players:
            return f"Finish the playtest: {progress.remaining(analysis.study, analysis.look)}."
        if self.shipment:
            return progress.confirmation_step(analysis)
        if analysis.recommendation.player_types:
            return "Let the game suit each type of player: model.json tells it how."
        if self._further:
            return self._further[0]
        if not (self._goals and self._settings):
            return "For advice, the study needs a parameter, and an outcome with a goal."
        if all(obstacles := [analysis.findings.outcomes[goal].reason for goal in self._goals]):
            return f"Get answers that can be tested. {obstacles[0]}"
        return "Keep the game as it is. For a next playtest, try other settings or wider ranges."

    @property
    def later_steps(self) -> list[str]:
        steps = [*self._further, *list(progress.best_at_ends(self._analysis))[:MOST_LINES]]
        return [step for step in steps if step != self.next_step]

    def _dropouts(self) -> list[str]:
        return list(self.losses.values())[:MOST_LINES]

    @cached_property
    def _further(self) -> list[str]:
        """More rounds or another wave, whichever there is reason for."""
        analysis, steps = self._analysis, []
        outcomes, unclear = analysis.findings.outcomes, self._parameters_that_are("unclear")
        leads = {key: lead for key in self._goals or outcomes if (lead := outcomes[key].lead)}
        if unclear and (variants := analysis.findings.variants):
            steps.append(sentences.more_games(variants, analysis.data.players))
        elif (
            leads and (unclear or not self.reasons.drivers) and not analysis.findings.uneven_splits
        ):
            key = max(leads, key=lambda key: leads[key].chance)
            hopeless = leads[key].chance < progress.LEAST_CHANCE
            settled = hopeless and not (self.shipment or self.reasons.tastes)
            advice = "Try wider ranges, or other settings. " if settled and self._settings else ""
            steps.append(advice + progress.lead(analysis, key, leads[key]))
        return progress.next_wave(analysis) + steps

    @cached_property
    def _matters_of_taste(self) -> list[str]:
        """The names of the parameters on which players differ, for reasons that no trait gives."""
        outcomes = self._analysis.findings.outcomes
        findings = (f for key in self._goals or outcomes for f in outcomes[key].findings)
        return list(
            dict.fromkeys(name(self._variables[f.feature]) for f in findings if f.tastes_differ)
        )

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
            if not self._settings[key].change
            and next((v for v in ("driver", "unclear", "negligible") if v in verdicts), None)
            == verdict
        ]
