"""`plan` against what the analysis then finds."""

import numpy as np
import pytest

import whyfun
from whyfun.cli import main
from whyfun.findings import find_drivers, try_suspects
from whyfun.plan import SIZES, plan
from whyfun.simulate import Planted, World, simulate
from whyfun.work import Work

STUDY = """
randomized = true
[parameters]
x = { range = [0, 1] }
z = { range = [0, 1] }
[outcomes]
fun = { label = "[bold]Fun", levels = [1, 2, 3, 4], goal = "max" }
"""


@pytest.fixture
def study(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text(STUDY)
    return path


def test_the_planned_number_of_testers_finds_the_effect_about_as_often_as_promised(study):
    # More playtests than usual, so that this judges the method and not one seed's luck.
    planned = plan(study, studies=180)
    small, medium, large = (planned.players("fun", size, 0.6) for size in SIZES.values())
    assert small > medium > large
    study = whyfun.Study.load(study).model_copy(update={"planned_players": medium})
    world = World(study, (Planted("fun", "x", 0.3 / np.sqrt(1 - 0.3**2)),))
    datasets = (simulate(world, medium, seed).dataset() for seed in range(200))
    found = ["x" in find_drivers(dataset, 0, 0.1)["fun"] for dataset in datasets]
    assert np.mean(found) == pytest.approx(0.6, abs=0.13)


def test_the_command_prints_both_tables(study, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["plan", str(study)])
    printed = capsys.readouterr().out
    assert "Medium effect" in printed
    assert "[bold]Fun" in printed


def test_testing_only_the_planted_feature_gives_the_verdict_of_a_whole_report(study):
    world = World(whyfun.Study.load(study), (Planted("fun", "x", 0.25),))
    datasets = [simulate(world, 80, seed).dataset() for seed in range(30)]
    whole = np.array(["x" in find_drivers(each, 0, 0.05)["fun"] for each in datasets])
    alone = np.array([try_suspects(each, {"fun": "x"}, 0, 0.05)["fun"][0] for each in datasets])
    assert 0.2 < whole.mean() < 0.8
    assert np.mean(whole == alone) >= 0.9


def test_workers_change_nothing(study):
    assert plan(study, studies=6, work=Work(1)) == plan(study, studies=6, work=Work(2))
