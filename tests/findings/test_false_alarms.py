"""Studies without a true effect, in the designs that fool simpler tests."""

import numpy as np
import pytest

from tests.findings.tables import UNIT, Run, pairs, uniform

STUDIES = 40
MOST_ALARMS = 9
"""At a true rate of 10%, more than this has a chance of 0.5%."""


def constant_players(rng):
    who = np.arange(12).repeat(5)
    columns = {"player": who, "age": rng.normal(size=12)[who], "fun": rng.normal(size=12)[who]}
    return Run(columns, player="player", traits={"age": {}})


def tastes_of_their_own(rng):
    who = np.arange(20).repeat(8)
    columns, parameters = uniform(rng, 160, "x")
    fun = 5 * (columns["x"] - 0.5) * rng.normal(size=20)[who] + rng.normal(size=160)
    return Run(columns | {"player": who, "fun": fun}, player="player", parameters=parameters)


def variants_with_quirks(rng):
    variant = rng.integers(15, size=300)
    columns = {name: rng.random(15)[variant] for name in "xz"}
    columns["fun"] = rng.normal(size=15)[variant] + rng.normal(size=300)
    return Run(columns, parameters={"x": UNIT, "z": UNIT}, randomized=False)


def rare_answers_and_rare_traits(rng):
    columns = {name: 1 * (rng.random(2000) < 0.02) for name in ("a", "b", "fun")}
    binary = {"levels": [0, 1]}
    return Run(columns, traits={"a": binary, "b": binary}, outcomes={"fun": binary})


def pairs_with_tastes_of_their_own(rng):
    taste = 8 * rng.normal(size=40)
    columns, keys = pairs(rng, 40, lambda x, z, who: x * taste[who], first_bonus=0.5)
    return Run(columns, **keys)


@pytest.mark.parametrize(
    "study",
    [
        constant_players,
        tastes_of_their_own,
        variants_with_quirks,
        rare_answers_and_rare_traits,
        pairs_with_tastes_of_their_own,
    ],
)
def test_about_one_report_in_ten_at_most_names_a_driver(study):
    alarms = sum(bool(study(np.random.default_rng(seed)).drivers()) for seed in range(STUDIES))
    assert alarms <= MOST_ALARMS
