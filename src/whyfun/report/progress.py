"""Sentences on where a playtest stands, and on what to do next."""

from collections.abc import Iterator

from whyfun.analysis import Analysis
from whyfun.findings.looks import Look
from whyfun.findings.results import Lead, UnevenSplit
from whyfun.findings.thresholds import PLANNED_SHARE
from whyfun.report import wording
from whyfun.report.wording import name, quoted, series, stressed
from whyfun.study import Study, Variable
from whyfun.tables.wording import counted, more_testing, testers_or_rounds

LEAST_CHANCE = 0.2
"""A lead that is less likely than this to be proven is not worth recruiting for."""
MOST_RULED_OUT = 0.6
"""As a share of the scale. That an effect is smaller than this is no news."""


def provisional(study: Study, look: Look) -> str:
    safe = "Looking early is safe: what is named here has passed a stricter test"
    if not study.planned_players:
        return (
            f"{stressed('Provisional:')} the study has no planned_players, so every look may be "
            f"one of many. {safe}. Set a plan or, once testing has ended, analyse with --final."
        )
    done = f"{look.players:,} of the {study.planned_players:,} planned players have answered"
    if study.rounds or look.players >= study.planned_players:
        planned = look.sessions + look.remaining
        done = f"{look.sessions:,} of the {planned:,} planned rounds have been played"
    return (
        f"{stressed('Provisional:')} {done}, which leaves {remaining(study, look)}. {safe}, so "
        "more may show by the end. If testing has ended, analyse with --final."
    )


def remaining(study: Study, look: Look) -> str:
    return more_testing(look.remaining, look.players, study.round_count)


def ruled_out(analysis: Analysis, goal: str) -> str | None:
    """The effect that none of the settings which are no drivers is likely to pass."""
    outcome, found = analysis.variables[goal], analysis.findings.outcomes[goal]
    settings = [f for f in found.findings if f.role == "parameter" and f.effect]
    bounds = {f.feature: f.at_most for f in settings if f.at_most is not None}
    if not bounds:
        return None
    bins = analysis.data.distributions[goal].bins
    span = float(bins[-1].high) - float(bins[0].low) if found.measure.kind == "mean" else 1.0
    if max(bounds.values()) >= MOST_RULED_OUT * span:
        return f"{name(outcome)}: nothing is ruled out yet. Even a large effect could hide."
    which = f"no {'other ' * (len(bounds) < len(settings))}setting by itself is likely"
    if len(bounds) == 1:
        which = f"{name(analysis.variables[next(iter(bounds))])} is unlikely"
    size = wording.bound(found.measure, max(bounds.values()))
    counts = wording.measured(outcome, found.measure)
    return f"{name(outcome)}: {which} to move {counts} by more than {stressed(size)}."


def confirmation_step(analysis: Analysis) -> str:
    if all(s.baseline is not None for s in analysis.recommendation.parameters.values()):
        return (
            "Check the advised game against the current one: run the playtest with "
            f"{stressed('whyfun serve --confirm')} and this report's settings.json."
        )
    return (
        "Check the advised game against your current one. Put today's values in the study "
        f"file, and run the playtest with {stressed('whyfun serve --confirm')}."
    )


def past_plan(study: Study, look: Look) -> list[str]:
    """Said where it may be the reason that nothing was found."""
    if look.provisional or not look.planned or look.share >= PLANNED_SHARE / 2:
        return []
    hint = "" if study.rounds else " If each tester was meant to play several, say so as rounds."
    return [
        f"The playtest has gone past its plan of {counted(round(look.planned), 'round')}, so the "
        f"tests are stricter, to allow for earlier looks.{hint}"
    ]


def uneven_split(parameter: Variable, split: UnevenSplit) -> str:
    return (
        f"{stressed('Rows are missing from one arm.')} The draw should have given "
        f"{name(parameter)} = {quoted(parameter, split.value)} about {split.expected:,} times, and "
        f"the table has {split.count:,}. Those who are missing may be those who disliked it, so "
        "nothing is called a cause. If the draw was meant to be uneven, give the parameter "
        "its shares."
    )


def lead(analysis: Analysis, outcome: str, found: Lead) -> str:
    feature, about = analysis.variables[found.feature], name(analysis.variables[outcome])
    more = testers_or_rounds(found.more_players, found.more_rounds)
    opening = f"The strongest lead on {about} is {name(feature)}"
    if found.chance < LEAST_CHANCE:
        return f"{opening}, but it is weak: even with {more}, it is unlikely to be proven."
    chance = wording.percent(min(round(found.chance, 1), 0.9))
    return f"{opening}. With {stressed(more)}, the chance of proving it is about {chance}."


def waves(analysis: Analysis) -> Iterator[str]:
    """The differences between waves that the settings do not explain."""
    word = analysis.study.wave or "version"
    for outcome, found in analysis.findings.outcomes.items():
        for wave in found.waves:
            if wave.change.low > 0 or wave.change.high < 0:
                change, interval = wording.difference(found.measure, wave.change)
                yield (
                    f"From {word} {wording.shortened(wave.previous)} to "
                    f"{wording.shortened(wave.name)}, {name(analysis.variables[outcome])} changed "
                    f"by {stressed(change)} (likely {interval}) for the same settings. That is the "
                    "build or the testers, and no setting gets credit for it."
                )


def best_at_ends(analysis: Analysis) -> Iterator[str]:
    for key, own in analysis.recommendation.next_ranges.items():
        if own.best_at_end is not None:
            parameter = analysis.variables[key]
            yield (
                f"The best value of {name(parameter)} lies at the end of its range, "
                f"{quoted(parameter, own.best_at_end)}, so a better one may lie beyond."
            )


def next_wave(analysis: Analysis) -> list[str]:
    shown = [
        f"{name(analysis.variables[key])} from {stressed(f'{own.low:g} to {own.high:g}')}"
        for key, own in analysis.recommendation.next_ranges.items()
    ]
    step = f"For a next wave, try {series(shown, most=12)}. Every answer so far still counts."
    return [step] if shown else []
