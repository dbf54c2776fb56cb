"""Put one outcome's decisions and estimates together as findings."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, ndtri

from whyfun.findings.effects import estimate, player_types
from whyfun.findings.examine import Examination
from whyfun.findings.results import Finding, Interval, Split, Verdict
from whyfun.findings.verdicts import FALSE_DISCOVERY_RATE, Decision
from whyfun.study import Variable

ONLY_MODERATES = "The same player plays both games, so this can only change what they prefer."
SMALLEST_WORTH_FINDING = 0.15
"""A correlation below which we do not suggest recruiting more testers to settle it."""


def untested(feature: Variable, reason: str) -> Finding:
    return Finding(feature.name, feature.role, "unclear", 1.0, 1.0, False, None, reason)


def describe(
    found: Examination,
    decisions: dict[int, Decision],
    features: Sequence[Variable],
    causal: bool,
    seed: int,
) -> tuple[Finding, ...]:
    """A finding for each of `features`, strongest evidence first."""
    rng = np.random.default_rng(seed)
    axes = found.sample.axes
    tested = {axes[n].name: _finding(found, n, d, causal, rng) for n, d in decisions.items()}
    constant = "No variation between the games." if found.sample.pairwise else "No variation."
    findings = [tested.get(feature.name) or untested(feature, constant) for feature in features]
    return tuple(sorted(findings, key=lambda f: (f.q, not f.group, f.p, f.effect is None)))


def _finding(
    found: Examination, number: int, decision: Decision, causal: bool, rng: np.random.Generator
) -> Finding:
    axes, axis = found.sample.axes, found.sample.axes[number]
    evidence = (found.joint if decision.group else found.evidence).get(number)
    alone = axis.acts and not (decision.partners and evidence and evidence.main_p > 0.05)
    verdict: Verdict = "driver" if decision.driver else "unclear"
    effect = None
    if evidence and axis.acts:
        supported = (decision.driver and alone) or bool(decision.group)
        estimated = estimate(found, evidence, rng, supported=supported)
        effect = estimated.effect
        if estimated.negligible and not (decision.driver or decision.group):
            verdict = "negligible"

    splits = []
    for partner, p in decision.partners.items():
        if evidence and axes[partner].moderates:
            effects = tuple(
                (kind, estimate(found, evidence, rng, supported=True, rows=rows).effect)
                for kind, rows in player_types(found.sample, partner)
            )
            splits.append(Split(axes[partner].name, p, effects))
    parameters = tuple(axes[n].name for n in decision.partners if axes[n].is_parameter)
    return Finding(
        feature=axis.name,
        role=axis.variable.role,
        verdict=verdict,
        p=decision.p,
        q=decision.q,
        causal=causal and bool(found.sample.drawn[number]),
        effect=effect,
        reason=None if effect else ONLY_MODERATES,
        splits=tuple(split for split in splits if split.effects),
        moderates=() if axis.is_parameter else parameters,
        combines=parameters if axis.is_parameter else (),
        alone=alone or not decision.driver,
        group=tuple(axes[member].name for member in decision.group),
    )


def more_players(found: Examination, findings: Sequence[Finding], tests: int) -> int | None:
    """About how many more would give the most promising unclear feature an 80% chance.

    None where nothing is unclear, or where it is variants that are scarce and not players.
    """
    sample = found.sample
    unclear = {finding.feature for finding in findings if finding.verdict == "unclear"}
    strengths = [
        evidence.strength
        for number, evidence in found.evidence.items()
        if (axis := sample.axes[number]).name in unclear
        and axis.acts
        and not (axis.is_parameter and sample.variants is not None)
    ]
    if not strengths:
        return None
    players = int(sample.players.max()) + 1
    # The most promising of several is partly luck, and the best of its shapes more so.
    signal = max(max(strengths) ** 2 - 1 - np.log(len(strengths)), 0.0)
    floor = SMALLEST_WORTH_FINDING**2 * len(sample)
    needed = (ndtri(0.8) + 0.3 - ndtri(FALSE_DISCOVERY_RATE / (2 * tests))) ** 2
    more = max(players * (needed / max(signal, floor) - 1), players / 3, 10)
    return int(float(f"{more:.1g}" if more < 100 else f"{more:.2g}"))


def first_game_wins(found: Examination) -> Interval:
    """The order effect: how often the first game wins, once the games' merits are taken out."""
    sample = found.sample
    response, link = sample.response, found.fit.link
    compared = sample.signs[:, 1] < 0
    wins = response.measured[response.bins][compared]
    merits = link.slope * found.fit.fitted[compared]
    offsets = np.linspace(-6, 6, 241)
    typical = np.quantile(merits, (np.arange(64) + 0.5) / 64)
    expected = expit(offsets[:, None] + typical).mean(axis=1)
    # Two wins and two losses are added, as Agresti and Coull do, so that 0 of 5 is not certain.
    share = (wins.sum() + 2) / (len(wins) + 4)
    surprises = wins - expit(np.interp(share, expected, offsets) + merits)
    variance = np.sum(np.bincount(sample.groups[compared], surprises - surprises.mean()) ** 2)
    error = np.sqrt(max(variance, np.sum(surprises**2)) + 1) / (len(wins) + 4)
    shares = share + ndtri([0.5, 0.05, 0.95]) * error
    return Interval(*expit(np.interp(shares, expected, offsets)).tolist())
