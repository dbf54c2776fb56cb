"""What the model has learnt of settings that act together, in words and as a chart."""

from dataclasses import dataclass

from whyfun.recommend.results import Direction, Member
from whyfun.report import charts, sentences, wording
from whyfun.report.charts import Plot
from whyfun.report.sentences import Voice
from whyfun.report.wording import name, series, stressed

NEAR, FAR = 0.08, 0.25
"""Gaps along a direction, as shares of its tested span: about the same, and more than a little."""


@dataclass(frozen=True)
class Story:
    heading: str
    lines: tuple[str, ...]
    chart: Plot
    counts: str
    """What the chart's heights count."""
    dial: str
    """What its foot counts."""
    moderator: str | None


def tell(voice: Voice, direction: Direction) -> Story:
    variables = voice.analysis.variables
    up, down = (
        [name(variables[m.parameter]) for m in direction.members if (m.weight > 0) == rising]
        for rising in (True, False)
    )
    if down:
        heading = f"{series(up + down)} trade off"
        dial = f"{series(up)} against {series(down)}"
        opening = f"What counts for {name(voice.outcome)} is their balance: {dial}."
    else:
        heading, dial = f"{series(up)} add up", f"{series(up)} together"
        opening = f"What counts for {name(voice.outcome)} is their total."
    lines = [
        f"{opening} {_where_best(voice, direction)}",
        _tastes(voice, direction),
        _trade(voice, direction),
    ]
    kinds = [each.players for each in direction.by_type]
    return Story(
        heading=heading,
        lines=tuple(line.strip() for line in lines if line),
        chart=charts.direction_chart(
            direction, voice.measure, [sentences.type_label(variables, k) for k in kinds]
        ),
        counts=voice.caption,
        dial=dial,
        moderator=kinds[0].feature if kinds else None,
    )


def _where_best(voice: Voice, direction: Direction) -> str:
    best, current = direction.best, direction.current
    if best is None:
        return ""
    if current is None or best in (0, 1):
        place = {0.0: "at the low end", 1.0: "at the high end"}.get(best, "between the ends")
        return f"It is best {stressed(place)} of what was tested."
    if abs(best - current) < NEAR:
        return f"Today's game is {stressed('about right')}."
    far = "a little" if abs(best - current) < FAR else "well"
    side = f"{far} {'above' if best > current else 'below'}"
    sure = "is" if direction.advised is not None else "may be"
    return f"It {sure} best {stressed(side)} today's."


def _tastes(voice: Voice, direction: Direction) -> str:
    ranked = sorted(
        (each.best, n) for n, each in enumerate(direction.by_type) if each.best is not None
    )
    if not ranked or ranked[-1][0] - ranked[0][0] < NEAR:
        return ""
    least, most = (direction.by_type[n].players for _, n in (ranked[0], ranked[-1]))
    variables = voice.analysis.variables
    more, less = (stressed(sentences.type_label(variables, kind)) for kind in (most, least))
    trait = name(variables[most.feature])
    return f"Players want more of it where {trait} is {more} than where it is {less}."


def _trade(voice: Voice, direction: Direction) -> str:
    """As in "0.2 more Speed is offset by about 3 less Damage"."""
    variables = voice.analysis.variables
    numbers = [m for m in direction.members if not variables[m.parameter].options]
    if len(numbers) < 2:
        return "You can trade one for another."
    first, second = numbers[:2]
    step = _round(0.1 / abs(first.weight), first, voice)
    offset = _round(step * abs(first.weight / second.weight), second, voice, digits=2)
    way = "less" if first.weight * second.weight > 0 else "more"
    one, other = (variables[member.parameter] for member in (first, second))
    return (
        f"You can trade one for another: {wording.number(step)} more {name(one)} is offset by "
        f"about {wording.number(offset)} {way} {name(other)}."
    )


def _round(amount: float, member: Member, voice: Voice, digits: int = 1) -> float:
    rounded = float(f"{amount:.{digits}g}")
    whole = voice.analysis.variables[member.parameter].integer and digits == 1
    return max(round(rounded), 1) if whole else rounded
