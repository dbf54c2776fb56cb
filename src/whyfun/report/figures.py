"""A finding's chart with its captions, and how many of each thing a page has room for."""

from dataclasses import dataclass

from whyfun.analysis import Analysis
from whyfun.findings.results import Effect, Finding, Split
from whyfun.report import charts, sentences
from whyfun.report.cards import MOST_TYPES
from whyfun.report.charts import Plot, Rows, Scale
from whyfun.report.sentences import Voice


@dataclass(frozen=True)
class Figure:
    chart: Plot | Rows
    finding: Finding
    counts: str
    """What the chart's numbers count."""
    moderator: str | None


@dataclass(frozen=True)
class Room:
    """Each outcome's share of a page that stays small. `results.json` holds everything."""

    figures: int
    verdicts: int
    problems: int
    ranks: int

    @classmethod
    def each_of(cls, outcomes: int) -> "Room":
        return cls(
            figures=max(2, min(12, 48 // outcomes)),
            verdicts=max(10, min(40, 200 // outcomes)),
            problems=max(1, min(10, 24 // outcomes)),
            ranks=max(6, min(20, 100 // outcomes)),
        )


def figure(
    analysis: Analysis,
    voice: Voice,
    finding: Finding,
    split: Split | None = None,
    scale: Scale | None = None,
) -> Figure | None:
    """The chart of a finding's effect, or of one split of it by player type."""
    variables, effects = analysis.variables, _effects(analysis, finding, split)
    if not effects:
        return None
    explains_advice = sentences.supported(finding) and voice.outcome.goal is not None
    chart = charts.effect_chart(
        variables[finding.feature],
        voice.measure,
        effects,
        scale or charts.effect_scale(voice.measure, (effect for _, effect in effects)),
        analysis.recommendation.parameters.get(finding.feature) if explains_advice else None,
        supported=sentences.supported(finding),
    )
    return Figure(chart, finding, voice.caption, split.moderator if split else None)


def outcome_figures(analysis: Analysis, voice: Voice, room: Room) -> list[Figure | None]:
    """The drivers' charts on one scale, filled up to a row with the strongest of the rest."""
    findings = analysis.findings.outcomes[voice.outcome.name].findings
    drivers = [finding for finding in findings if sentences.supported(finding)]
    subjects: list[tuple[Finding, Split | None]] = []
    for finding in drivers:
        subjects += (
            [(finding, None)] if finding.effect and (finding.alone or finding.combines) else []
        )
        subjects += [(finding, split) for split in finding.splits]
    others = [
        finding for finding in findings if finding.effect and not sentences.supported(finding)
    ]
    subjects += [(finding, None) for finding in others[: max(0, 3 - len(subjects))]]
    subjects = subjects[: room.figures]
    effects = (effect for subject in subjects for _, effect in _effects(analysis, *subject))
    scale = charts.effect_scale(voice.measure, effects)
    return [figure(analysis, voice, finding, split, scale) for finding, split in subjects]


def _effects(analysis: Analysis, finding: Finding, split: Split | None) -> list[tuple[str, Effect]]:
    if split:
        return [
            (sentences.type_label(analysis.variables, players), effect)
            for players, effect in split.effects[:MOST_TYPES]
        ]
    return [("", finding.effect)] if finding.effect else []
