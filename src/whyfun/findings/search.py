"""Find what drives each outcome of a dataset."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whyfun.arrays import Floats, Ints
from whyfun.dataset import FIRST, Dataset
from whyfun.findings.aim import allow_for_gathering
from whyfun.findings.describe import describe, first_game_wins, more_players, untested
from whyfun.findings.dropout import find_dropouts
from whyfun.findings.examine import Examination, Fit, examine
from whyfun.findings.layout import Layout, lay_out
from whyfun.findings.redraw import LEAST_REDRAWS
from whyfun.findings.results import Finding, Findings, Measure, OutcomeFindings
from whyfun.findings.sample import make_sample, repeated_variants
from whyfun.findings.units import LEAST_GROUPS
from whyfun.findings.verdicts import decide
from whyfun.study import Variable
from whyfun.work import Work

LEAST_ANSWERS = 6
EVENT = Variable(name="event", role="outcome", levels=("no", "yes"))
EVENT_ERROR_SHARE = 0.4
"""A false alarm about quitting heads the report and withholds advice, so it is kept rarer."""
THREADED_CELLS = 20_000
"""Below this many values, starting threads costs more than it saves."""


@dataclass(frozen=True)
class Fits:
    """The posteriors behind the findings, for the recommendation and the exported model."""

    layout: Layout
    variants: Ints | None
    outcomes: dict[str, Fit]
    """Only those that could be fitted."""


def find(dataset: Dataset, seed: int = 0, work: Work | None = None) -> tuple[Findings, Fits]:
    """Give a verdict on every feature for every outcome."""
    # Sending the whole table to a cluster would take longer than its findings do.
    work = replace(work or Work(), cluster=None)
    if dataset.values.size < THREADED_CELLS:
        work = replace(work, jobs=1)
    layout = lay_out(dataset)
    variants = repeated_variants(dataset, layout.axes)
    tests = len(dataset.features) * len(dataset.outcomes)
    most_redraws = int(np.clip(60 * tests, LEAST_REDRAWS, 10 * LEAST_REDRAWS))

    examinations: dict[str, Examination] = {}
    outcomes: dict[str, OutcomeFindings] = {}
    for place, (name, answers) in enumerate(dataset.outcomes.items()):
        outcome = dataset.study.outcomes[name]
        known = ~np.isnan(answers)
        reason = _obstacle(outcome, answers[known])
        if reason is None:
            sample = make_sample(dataset, layout.axes, variants, outcome, answers)
            if any(axis.acts for axis in sample.axes):
                part = work.part(*(np.array([place, place + 1]) / len(dataset.outcomes)))
                examinations[name] = examine(sample, most_redraws, seed, part)
            else:
                reason = "No variation in any feature among those who answered."
        outcomes[name] = OutcomeFindings(
            measure=Measure("wins" if outcome.compare else "mean"),
            rows=int(known.sum()),
            players=len(np.unique(dataset.players[known])),
            findings=tuple(untested(feature, reason or "") for feature in dataset.features),
            reason=reason,
        )

    def drivers_of(events: list[Floats]) -> list[tuple[Finding, ...]]:
        """The parameters that drive each yes-or-no event, with an error budget of their own."""
        before_play = tuple(axis for axis in layout.axes if axis.variable.role != "telemetry")
        samples = [make_sample(dataset, before_play, variants, EVENT, rows) for rows in events]
        testable = [sample for sample in samples if any(a.is_parameter for a in sample.axes)]
        tested = [
            examine(sample, most_redraws, seed, Work(work.jobs), only_parameters=True)
            for sample in testable
        ]
        parameters = [dataset.features[place] for place in dataset.with_role("parameter")]
        described = {
            found.sample: describe(found, decided, parameters, causal=True, seed=seed)
            for found, decided in zip(tested, decide(tested, EVENT_ERROR_SHARE), strict=True)
        }
        return [
            tuple(f for f in described.get(sample, ()) if f.verdict == "driver" or f.group)
            for sample in samples
        ]

    dropouts = find_dropouts(dataset, drivers_of)
    decisions = decide(list(examinations.values()))
    for (name, found), decided in zip(examinations.items(), decisions, strict=True):
        selective = any(dropout.outcome in (None, name) for dropout in dropouts)
        findings = describe(found, decided, dataset.features, not selective, seed)
        outcomes[name] = replace(
            outcomes[name],
            measure=found.sample.response.measure,
            findings=findings,
            more_players=more_players(found, findings, tests),
            first_game_wins=first_game_wins(found) if dataset.pairwise else None,
        )

    outcomes, gathering = allow_for_gathering(dataset, outcomes, drivers_of)
    notes = (*_few_groups(dataset), *_untested_currents(layout), *gathering)
    variant_count = None if variants is None else int(variants.max()) + 1
    fits = Fits(layout, variants, {name: found.fit for name, found in examinations.items()})
    return Findings(outcomes, dropouts, variant_count, notes), fits


def _obstacle(outcome: Variable, answers: Floats) -> str | None:
    if len(answers) < LEAST_ANSWERS:
        return f"Too few answers to test: {len(answers)}, where {LEAST_ANSWERS} are the least."
    if outcome.compare and (answers == FIRST).all():
        return (
            "No variation: game A won every pair. If the table lists the winner first, put the "
            "games back in the order in which they were played."
        )
    if np.ptp(answers) == 0:
        return "No variation: every answer is the same."
    return None


def _few_groups(dataset: Dataset) -> tuple[str, ...]:
    groups = len(np.unique(dataset.groups))
    if groups >= LEAST_GROUPS or groups == len(dataset):
        return ()
    return (
        f"With only {groups} independent players or groups, each session counts as evidence of "
        "its own, so the findings describe these testers and may not hold for others.",
    )


def _untested_currents(layout: Layout) -> Iterator[str]:
    for axis in layout.axes:
        current = axis.variable.current
        if current is not None and not axis.covers(current):
            remedy = (
                "Nothing can be compared with it, so no change is advised."
                if axis.unordered
                else "Gains are measured from the nearest value that was."
            )
            yield f"The current value of {axis.name}, {current}, was not tested. {remedy}"
