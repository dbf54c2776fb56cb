"""The report's first screen as lines of plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from whyfun.analysis import Analysis
from whyfun.report.cards import Card
from whyfun.report.confirmation import brief
from whyfun.report.directions import Story
from whyfun.report.wording import plain
from whyfun.tables.wording import counted

Tone = Literal["title", "heading", "warning", "text"]

MOST_NOTES = 40


@dataclass(frozen=True)
class Line:
    text: str
    tone: Tone = "text"
    depth: int = 0


def describe_data(analysis: Analysis) -> str:
    """As in "72 simulated players, 144 comparisons"."""
    players = counted(analysis.data.players, "simulated player" if analysis.simulated else "player")
    rows = counted(analysis.data.rows, "comparison" if analysis.study.pairwise else "session")
    return f"{players}, {rows}"


def summarise(analysis: Analysis) -> list[Line]:
    """The answers in the report's own sentences, then what was done to the data."""
    briefing = brief(analysis)
    reasons, outlooks = briefing.reasons, briefing.outlooks
    lines = [Line(f"{analysis.study.name}: {describe_data(analysis)}", "title")]
    lines += [Line(warning, "warning") for warning in briefing.warnings]
    lines += [Line(""), Line(briefing.headline, "title")]
    lines += _points(briefing.caveats) + _cards([*reasons.stories, *reasons.advice])
    gains = [outlook.sentence for outlook in outlooks.moved] + outlooks.other_goals
    links = [card.lines[0] for card in reasons.links]
    notes = list(analysis.data.notes)
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"{len(notes) - MOST_NOTES:,} more notes are in results.json."]
    for title, body in (
        (f"{outlooks.title}, against {outlooks.baseline}", _points(gains)),
        ("Ruled out", _points(briefing.ruled_out)),
        ("Who likes what", _cards(reasons.tastes)),
        ("Also found", _points([*links, *reasons.unsaid, *briefing.waves])),
        ("Still open", _points(briefing.doubts)),
        ("What next", _points([briefing.next_step, *briefing.later_steps])),
        ("What was done to the data", [Line(note, "warning", 1) for note in notes]),
    ):
        if body:
            lines += [Line(""), Line(title, "title"), *body]
    return [Line(plain(line.text), line.tone, line.depth) for line in lines]


def _points(texts: list[str]) -> list[Line]:
    return [Line(text, depth=1) for text in texts]


def _cards(cards: Sequence[Card | Story]) -> list[Line]:
    return [
        line
        for card in cards
        for line in (Line(card.heading, "heading", 1), *(Line(t, depth=2) for t in card.lines))
    ]
