"""Parameters that gather answers on a middle level, without moving them up or down.

Adaptive difficulty does this: fewer say "Too easy" and fewer say "Too hard". The model only
shifts answers along their scale, so it would see no effect, and in time call it negligible.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whyfun.arrays import Floats
from whyfun.dataset import Dataset
from whyfun.findings.results import Finding, OutcomeFindings

LEAST_ON_A_SIDE = 4


def goal_hits(dataset: Dataset) -> dict[str, Floats]:
    """For each outcome that aims at a middle level: 1 where it was given, NaN if unanswered."""
    hits = {}
    for name, answers in dataset.outcomes.items():
        outcome = dataset.study.outcomes[name]
        if outcome.goal is not None and outcome.goal in outcome.options[1:-1]:
            gaps = answers - outcome.encode(outcome.goal)
            if min(np.sum(gaps < 0), np.sum(gaps == 0), np.sum(gaps > 0)) >= LEAST_ON_A_SIDE:
                hits[name] = 1 - np.sign(np.abs(gaps))
    return hits


def allow_for_gathering(
    dataset: Dataset,
    outcomes: dict[str, OutcomeFindings],
    drivers_of: Callable[[list[Floats]], list[tuple[Finding, ...]]],
) -> tuple[dict[str, OutcomeFindings], list[str]]:
    """The findings, with no such parameter called negligible, and a note on each."""
    hits = {name: rows for name, rows in goal_hits(dataset).items() if not outcomes[name].reason}
    outcomes, notes = dict(outcomes), []
    for name, drivers in zip(hits, drivers_of(list(hits.values())), strict=True):
        effects = {driver.feature: driver.effect for driver in drivers}
        findings = list(outcomes[name].findings)
        for place, finding in enumerate(findings):
            effect = effects.get(finding.feature)
            if effect and finding.verdict != "driver" and not finding.group:
                findings[place] = replace(finding, verdict="unclear")
                notes.append(
                    f'The share who answer "{dataset.study.outcomes[name].goal}" for {name} is '
                    f"{effect.at_worst:.0%} where {finding.feature} is {effect.worst}, and "
                    f"{effect.at_best:.0%} where it is {effect.best}, with no clear shift of the "
                    "answers up or down. The advice and the model do not allow for this."
                )
        outcomes[name] = replace(outcomes[name], findings=tuple(findings))
    return outcomes, notes
