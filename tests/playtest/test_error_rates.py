"""Tests stay valid under every design. `benchmarks.null_playtests` measures the rates closely."""

from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.null_playtests import DRAWS, ever
from tests.rates import is_near_or_below
from whyfun import Study, analyze
from whyfun.dataset import load_dataset
from whyfun.design import draw_sessions
from whyfun.findings import find

UNEVEN = Path(__file__).parents[1] / "fixtures" / "uneven-split.csv"
FUN = {"fun": {"goal": "max"}}
EACH = {"range": [0, 1]}


def p_of(name, table, study):
    findings = find(load_dataset(pl.DataFrame(table), study), effort=0.1)[0].outcomes["fun"]
    return next(finding.p for finding in findings.findings if finding.feature == name)


def assert_uniform(p):
    assert stats.kstest(p, "uniform", alternative="greater").pvalue > 0.005
    assert stats.binomtest(int(np.sum(np.array(p) < 0.1)), len(p), 0.1, "greater").pvalue > 0.005


def test_useless_playtests_seldom_ever_raise_an_alarm():
    found = (ever(DRAWS[seed % 3], seed, planned=seed % 5 > 0) for seed in count())
    assert is_near_or_below(found, 0.1, bad=0.35)


def test_a_better_build_does_not_pass_for_a_widened_setting():
    study = Study(
        randomized=True, wave="build", parameters={"speed": {"range": [1, 3]}}, outcomes=FUN
    )

    def table(seed):
        rng, later = np.random.default_rng(seed), np.arange(120) >= 60
        speed, fun = rng.uniform(1, 1.5 + 1.5 * later), later + rng.normal(size=120)
        return {"build": np.where(later, "1.10", "1.9"), "speed": speed, "fun": fun}

    assert_uniform([p_of("speed", table(seed), study) for seed in range(40)])
    result = analyze(pl.DataFrame(table(0)), study, "quick")
    (wave,) = result.findings.outcomes["fun"].waves
    assert (wave.previous, wave.name) == ("1.9", "1.10") and wave.change.low < 1 < wave.change.high
    assert "From build 1.9 to 1.10" in str(result) and not result.recommendation.gains


@pytest.mark.parametrize("draw", ["uniform", "balanced"])
def test_a_constraint_does_not_make_a_useless_setting_a_cause(draw):
    keys = {"draw": draw, "constraints": ["useful + useless <= 1"], "outcomes": FUN}
    study = Study(randomized=True, parameters={"useful": EACH, "useless": EACH}, **keys)

    def table(seed):
        rng = np.random.default_rng(seed)
        useful, useless = draw_sessions(study, 80, rng).settings[:, 0].T
        return {"useful": useful, "useless": useless, "fun": 5 * useful + rng.normal(size=80)}

    assert_uniform([p_of("useless", table(seed), study) for seed in range(40)])
    assert p_of("useful", table(0), study) < 0.001


def test_counterbalancing_does_not_overstate_the_evidence():
    parameters = {"mode": {"choices": [0, 1]}}
    study = Study(player="player", randomized=True, parameters=parameters, outcomes=FUN)

    def table(seed):
        rng = np.random.default_rng(seed)
        draws = draw_sessions(study, 20, rng, 2)
        fun = rng.normal(0, 2, 20)[draws.players] + rng.normal(size=40)
        return {"player": draws.players, "mode": draws.settings.ravel(), "fun": fun}

    assert_uniform([p_of("mode", table(seed), study) for seed in range(100)])


def test_a_lead_is_proven_about_as_often_as_is_promised():
    parameters = {f"x{n}": EACH for n in range(4)}
    study, promised, proven = Study(randomized=True, parameters=parameters, outcomes=FUN), [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        settings = rng.random((400, 4))
        slopes = (rng.random(4) < 0.3) * rng.uniform(0.2, 1.4, 4)
        table = pl.DataFrame(settings, schema=list(parameters))
        table = table.with_columns(fun=settings @ slopes + rng.normal(size=400))
        first = find(load_dataset(table.head(60), study), effort=0.1)[0].outcomes["fun"]
        if first.lead:
            more = load_dataset(table.head(60 + first.lead.more_players), study)
            promised.append(first.lead.chance)
            proven.append(first.lead.feature in find(more, effort=0.1)[0].outcomes["fun"].drivers)
    assert np.mean(proven) == pytest.approx(np.mean(promised), abs=0.15)
    assert stats.pearsonr(promised, proven).statistic > 0.1


def test_rows_missing_from_one_arm_come_first_unless_the_plan_was_uneven():
    def result(**keys):
        parameters = {"variant": {"choices": ["old", "new"], "current": "old", **keys}}
        study = Study(player="player", randomized=True, parameters=parameters, outcomes=FUN)
        return analyze(UNEVEN, study, "quick")

    even, planned = result(), result(shares=[3, 2])
    assert "Rows are missing from one arm" in str(even).splitlines()[1]
    assert not even.findings.outcomes["fun"].findings[0].causal and not even.recommendation.gains
    assert "missing" not in str(planned) and planned.recommendation.settings == {"variant": "new"}
