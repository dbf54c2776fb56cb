"""The published results of the public data sets."""

import pytest

import whyfun


@pytest.fixture
def analyse(shared):
    def run(name, table):
        folder = shared / "data" / name
        result = whyfun.analyze(folder / table, folder / "study.toml", effort="quick", jobs=1)
        findings = {
            outcome: {finding.feature: finding for finding in found.findings}
            for outcome, found in result.findings.outcomes.items()
        }
        return findings, result.recommendation.parameters, result

    return run


def test_hanabi(analyse):
    findings, settings, _ = analyse("hanabi", "participants.csv")
    assert findings["score"]["ai"].verdict == "driver"
    assert (settings["ai"].value, settings["ai"].change) == ("intentional", True)
    experience = findings["like"]["hanabiexp"]
    assert experience.verdict == "driver" or experience.group
    assert experience.effect.shape == "falls"


def test_connect_n(analyse):
    findings, settings, result = analyse("connect-n", "sessions.csv")
    line = findings["fun"]["in_a_row"]
    assert line.verdict == "driver" or "board_rows" in line.group
    assert settings["in_a_row"].value in (4, 5)
    assert {name: s.value for name, s in settings.items()} in result.exported_model["variants"]
    assert not any(finding.causal for finding in findings["fun"].values())


def test_sokoban(analyse):
    findings, settings, _ = analyse("sokoban", "sessions.csv")
    solved = findings["enjoyment"]["solved"]
    assert (solved.verdict, solved.effect.best) == ("driver", 1)
    assert "solved" not in settings


def test_train_choices(analyse):
    findings, _, _ = analyse("train-choices", "pairs.csv")
    assert [(f.verdict, f.effect.shape) for f in findings["choice"].values()] == [
        ("driver", "falls")
    ] * 4
