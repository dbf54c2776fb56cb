"""Put one outcome's decisions and estimates together as findings."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from whyfun.findings.effects import estimate_effect, intervals, player_types
from whyfun.findings.results import Effect, Finding, Interval, Split, Verdict
from whyfun.findings.testing import Tests
from whyfun.findings.thresholds import LARGEST_P, NEARLY_SURE, NEGLIGIBLE
from whyfun.findings.verdicts import Decision
from whyfun.study import Variable

ONLY_MODERATES = "The same player plays both games, so this can only change what they prefer."


def untested(feature: Variable, reason: str) -> Finding:
    return Finding(feature.name, feature.role, "unclear", 1.0, 1.0, False, None, reason)


def describe(
    tests: Tests, decisions: dict[int, Decision], features: Sequence[Variable], causal: bool
) -> tuple[Finding, ...]:
    """A finding for each of `features`, strongest evidence first."""
    axes = tests.rows.axes
    tested = {axes[n].name: _finding(tests, n, d, causal) for n, d in decisions.items()}
    constant = "No variation between the games." if tests.rows.pairwise else "No variation."
    findings = [tested.get(feature.name) or untested(feature, constant) for feature in features]
    return tuple(sorted(findings, key=lambda f: (f.q, not f.group, f.p, f.effect is None)))


def _finding(tests: Tests, number: int, decision: Decision, causal: bool) -> Finding:
    axes, axis, posterior = tests.rows.axes, tests.rows.axes[number], tests.posterior_of(number)
    evidence = (tests.marginal if decision.group else tests.conditional).get(number)
    alone = axis.acts and not (decision.partners and evidence and evidence.main_p > LARGEST_P)
    verdict: Verdict = "driver" if decision.driver else "unclear"
    effect = at_most = None
    if evidence and axis.acts:
        supported = (decision.driver and alone) or bool(decision.group)
        effect = estimate_effect(posterior, number, supported=supported)
        if not (decision.driver or decision.group):
            largest = _largest_effect(tests, number, effect)
            at_most = largest * tests.rows.response.measure_deviation
            verdict = "negligible" if _negligible(tests, number, largest) else verdict

    splits = []
    for partner, p in decision.partners.items():
        if evidence and axes[partner].moderates:
            effects = []
            for kind, rows in player_types(tests.rows, partner):
                player = {axes[partner]: axes[partner].variable.encode(kind.value)}
                own = estimate_effect(posterior, number, supported=True, player=player, rows=rows)
                effects.append((kind, own))
            splits.append(Split(axes[partner].name, p, tuple(effects)))
    parameters = tuple(axes[n].name for n in decision.partners if axes[n].is_parameter)
    return Finding(
        feature=axis.name,
        role=axis.variable.role,
        verdict=verdict,
        p=decision.p,
        q=decision.q,
        causal=causal and bool(tests.table.drawn[number]),
        effect=effect,
        reason=None if effect else ONLY_MODERATES,
        splits=tuple(split for split in splits if split.effects),
        moderates=() if axis.is_parameter else parameters,
        combines=parameters if axis.is_parameter else (),
        alone=alone or not decision.driver,
        group=tuple(axes[member].name for member in decision.group),
        tastes_differ=bool(posterior.taste_chances[number] >= NEARLY_SURE),
        at_most=at_most,
    )


def _largest_effect(tests: Tests, number: int, effect: Effect) -> float:
    """In standard deviations: the end of the interval, or of that which the rows alone give.

    The prior that most features do little must not rule out an effect on no evidence.
    """
    axis = tests.rows.axes[number]
    deviations = np.sqrt(tests.table.counts[number] * axis.shares @ axis.shapes[:-1] ** 2)
    error = np.max(np.ptp(axis.shapes, axis=0) / (deviations + 1e-9))
    reach = error * (np.abs(tests.conditional[number].by_shape).max() + ndtri(0.95))
    return float(max(-effect.standardized.low, effect.standardized.high, reach))


def _negligible(tests: Tests, number: int, largest: float) -> bool:
    axis, posterior = tests.rows.axes[number], tests.posterior_of(number)
    narrow = largest < NEGLIGIBLE and posterior.taste_chances[number] < NEARLY_SURE
    return bool(narrow and not (axis.is_parameter and _goes_with_answers(tests, number)))


def _goes_with_answers(tests: Tests, number: int) -> bool:
    """Whether a setting has a clear effect of some size while nothing else is held fixed.

    What was held fixed may be a part of the outcome, or follow from the setting.
    """
    rows = tests.rows
    answers = rows.response.scores
    shapes = rows.combine(rows.contrasts[rows.contrasts_of(number)])
    varying = shapes[np.ptp(shapes, axis=1) > 0]
    if not len(varying) or not np.ptp(answers):
        return False
    correlation = np.abs(np.corrcoef(answers, varying)[0, 1:]).max()
    return bool(correlation - ndtri(0.999) / np.sqrt(tests.table.counts[number]) > NEGLIGIBLE / 2)


def first_game_wins(tests: Tests) -> Interval:
    """The order effect: how often the first of two equal games wins."""
    shares = tests.posterior.first_game_wins[:, None]
    return intervals(shares.mean(axis=0), shares)[0]
