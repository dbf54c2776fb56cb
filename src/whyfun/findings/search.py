"""Find what drives each outcome of a dataset."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from whyfun.arrays import Floats, Ints
from whyfun.dataset import Dataset
from whyfun.findings.describe import describe, first_game_wins, more_players, untested
from whyfun.findings.dropout import find_dropouts
from whyfun.findings.examine import Examination, Fit, examine
from whyfun.findings.layout import Layout, lay_out
from whyfun.findings.redraw import LEAST_REDRAWS
from whyfun.findings.results import Findings, Measure, OutcomeFindings
from whyfun.findings.sample import make_sample, repeated_variants
from whyfun.findings.units import LEAST_GROUPS
from whyfun.findings.verdicts import decide
from whyfun.study import Variable
from whyfun.work import Work

LEAST_ANSWERS = 6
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
    work = replace(work or Work(), cluster=None)
    if dataset.values.size < THREADED_CELLS:
        work = replace(work, jobs=1)
    # One BLAS thread adds in one order, so that the number of workers changes no digit.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return _find(dataset, seed, work)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _find(dataset: Dataset, seed: int, work: Work) -> tuple[Findings, Fits]:
    layout = lay_out(dataset)
    variants = repeated_variants(dataset, layout.axes)
    tests = len(dataset.features) * len(dataset.outcomes)
    most_redraws = int(np.clip(60 * tests, LEAST_REDRAWS, 10 * LEAST_REDRAWS))

    examinations: dict[str, Examination] = {}
    outcomes: dict[str, OutcomeFindings] = {}
    for place, (name, answers) in enumerate(dataset.outcomes.items()):
        outcome = dataset.study.outcomes[name]
        known = ~np.isnan(answers)
        reason = _obstacle(answers[known])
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

    def examine_loss(loss: Variable, lost: Floats) -> Examination:
        before_play = tuple(axis for axis in layout.axes if axis.variable.role != "telemetry")
        sample = make_sample(dataset, before_play, variants, loss, lost)
        return examine(sample, most_redraws, seed, Work(work.jobs), only_parameters=True)

    has_parameters = any(axis.is_parameter for axis in layout.axes)
    dropouts = find_dropouts(dataset, examine_loss, seed) if has_parameters else ()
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

    variant_count = None if variants is None else int(variants.max()) + 1
    fits = Fits(layout, variants, {name: found.fit for name, found in examinations.items()})
    return Findings(outcomes, dropouts, variant_count, _notes(dataset)), fits


def _obstacle(answers: Floats) -> str | None:
    if len(answers) < LEAST_ANSWERS:
        return f"Too few answers to test: {len(answers)}, where {LEAST_ANSWERS} are the least."
    if np.ptp(answers) == 0:
        return "No variation: every answer is the same."
    return None


def _notes(dataset: Dataset) -> tuple[str, ...]:
    groups = len(np.unique(dataset.groups))
    if groups >= LEAST_GROUPS or groups == len(dataset):
        return ()
    return (
        f"With only {groups} independent players or groups, each session counts as evidence of "
        "its own, so the findings describe these testers and may not hold for others.",
    )
