"""Whole playtests in process: steering, rules, waves, looks and confirmation."""

import json

import numpy as np
import polars as pl
import pytest

from tests.playtest.bots import liking, play, study_of
from whyfun import InputError, Playtest, analyze
from whyfun.tables import write_table

COMPARED = {"fun": {"compare": "2afc", "goal": "max"}}


def played(study, testers=12, seed=0, **options):
    playtest = Playtest(study, seed)
    play(playtest, range(testers), np.random.default_rng(seed), **options)
    return playtest


def test_a_session_has_the_clients_calls():
    telemetry = {"reaction": {"from": {"event": "hit", "field": "seconds", "stat": "mean"}}}
    traits = {"skill": {"levels": ["Newbie", "Expert"]}}
    playtest = Playtest(study_of(telemetry=telemetry, traits=traits))
    for number in (1, 2):
        session = playtest.start(player="p1", traits={"skill": "newbie"})
        assert (session.round, session.rounds) == (number, 8)
        session.event("hit", seconds=np.float32(0.5))
        with pytest.raises(InputError, match="fun is 9"):
            session.finish({"fun": 9})
        session.finish({"fun": np.int64(5)})
    row = playtest.table().to_dicts()[-1]
    assert session.parameters.items() <= row.items()
    assert (row["skill"], row["reaction"], row["fun"], row["round"]) == ("Newbie", 0.5, 5, 2)


def test_an_abandoned_round_comes_again():
    playtest = Playtest(study_of())
    playtest.start("ann").finish({"fun": 4})
    assert [playtest.start("ann").round for _ in range(2)] == [2, 2]


def test_one_seed_gives_one_playtest_in_memory_and_on_disk(tmp_path):
    with Playtest(study_of(), 3, db=tmp_path / "kept.sqlite") as kept:
        play(kept, range(6), np.random.default_rng(3))
        on_disk = kept.table().drop("started", "session")
    same, other = (
        played(study_of(), 6, seed).table().drop("started", "session") for seed in (3, 4)
    )
    assert on_disk["batch"].n_unique() > 2
    assert same.equals(on_disk) and not other["speed"].equals(on_disk["speed"])


@pytest.mark.parametrize("outcomes", [None, COMPARED], ids=["ratings", "comparisons"])
def test_adaptive_draws_close_in_on_what_matters_and_keep_trying_the_rest(outcomes):
    playtest = played(study_of(**{"outcomes": outcomes} if outcomes else {}))
    late, side = playtest.table().tail(40), "_a" if outcomes else ""
    assert (late["speed" + side] - 0.7).abs().median() < 0.2
    assert late["fog" + side].std() > 0.25
    result = playtest.analyze("quick")
    assert not result.provisional and "speed" in result.findings.outcomes["fun"].drivers
    assert liking(result.recommendation.settings) > 1.2


def test_an_exported_table_gives_the_playtests_own_result(tmp_path):
    playtest = played(study_of(constraints=["speed + size <= 1.5"]))
    write_table(playtest.table().sample(fraction=1, shuffle=True, seed=0), tmp_path / "data.csv")
    exported = analyze(tmp_path / "data.csv", playtest.study, "quick").to_dict()
    assert exported["outcomes"] == playtest.analyze("quick").to_dict()["outcomes"]
    damaged = playtest.table().with_columns(pl.col("redraws").str.slice(0, 30))
    with pytest.raises(InputError, match="Export the table again"):
        analyze(damaged, playtest.study, "quick")


def test_draws_advice_and_the_model_obey_the_rules():
    parameters = {
        "size": {"range": [0, 1], "step": 0.1, "current": 0.3},
        "assist": {"choices": ["off", "on"], "current": "off"},
        "aim": {"range": [0, 1], "current": 0.2, "when": {"assist": "on"}},
    }
    study = study_of(parameters, constraints=["speed + size <= 1.2"], planned_players=20)

    def more_is_better(game):
        aided = game["assist"] == "on"
        return 2.5 * game["speed"] + 2 * game["size"] + aided * 2.5 * game["aim"] - 3

    playtest = played(study, 20, liking=more_is_better)
    result, table = playtest.analyze("quick"), playtest.table()
    advised, rng = result.recommendation.settings, np.random.default_rng(0)
    assert advised["assist"] == "on" and advised["aim"] > 0.7
    assert advised["speed"] + advised["size"] > 1
    assert {"speed", "assist", "aim"} <= result.findings.outcomes["fun"].drivers
    assert result.model.best() == advised

    rows = [dict(zip(("speed", "size"), rng.random(2), strict=True)) for _ in range(20)]
    for game in (*table.to_dicts(), advised, *(result.model.adapt(row, 0.3) for row in rows)):
        assert game["speed"] + game["size"] <= 1.2
        assert game["assist"] == "on" or game["aim"] == 0.2
    assert all(size == round(size, 1) for size in (*table["size"], advised["size"]))
    assert len({result.model.predict({"assist": "off", "aim": aim}) for aim in (0, 1)}) == 1
    assert not result.model.allows({"speed": 1, "size": 1})


def test_narrowed_ranges_keep_every_answer_and_hold_the_advice():
    weapons = {"weapon": {"choices": ["bow", "axe", "sling"], "current": "bow"}}
    playtest = played(study_of(weapons), liking=lambda g: liking(g) + (g["weapon"] == "axe"))
    narrow = {name: {"range": [0.15, 0.5], "current": 0.2} for name in ("speed", "size", "fog")}
    playtest.revise(study_of(narrow | {"weapon": {"choices": ["bow", "sling"], "current": "bow"}}))
    play(playtest, ["late"], np.random.default_rng(1))
    result = playtest.analyze("quick")
    assert result.findings.outcomes["fun"].rows == 13 * 8
    assert result.recommendation.settings["speed"] > 0.4
    assert result.recommendation.next_ranges["speed"].best_at_end == 0.5
    assert "end of its range" in str(result)
    games = [result.recommendation.settings, result.model.adapt({"speed": 0.9, "weapon": "axe"})]
    for game in games:
        assert 0.15 <= game["speed"] <= 0.5 and game["weapon"] != "axe"


def test_the_next_waves_range_is_narrower_and_holds_the_best_and_current_values():
    study = study_of({"speed": {"range": [0, 3], "current": 0.2}}, planned_players=20)
    result = played(study, 20, liking=lambda game: max(liking(game), -2)).analyze("quick")
    suggested = result.recommendation.next_ranges["speed"]
    assert suggested.low <= 0.2 < 0.7 < suggested.high < 1.8 and suggested.best_at_end is None
    assert "For a next wave" in str(result)


def test_testers_who_have_played_one_round_of_fifteen_have_far_to_go():
    result = played(study_of(planned_players=18, rounds=15), 18, rounds=1).analyze("quick")
    assert result.provisional
    assert "18 of the 270 planned rounds" in str(result)
    assert "17 more testers, or 14 more rounds each" in str(result)


def test_the_bar_is_lowest_at_the_first_plan_that_was_reached():
    playtest, rng = Playtest(study_of(planned_players=4, draw="balanced")), np.random.default_rng(0)
    shares = []
    for testers in (range(2), range(2, 4), range(4, 8)):
        play(playtest, testers, rng)
        shares.append([playtest.analyze("quick", final=f).look.share for f in (False, True)])
    (early, stopped), (planned, _), (late, ended) = shares
    assert early < planned / 5 and late == ended < planned / 5 and stopped == planned
    playtest.revise(study_of(planned_players=8, draw="balanced"))
    assert playtest.analyze("quick").look.share == late


@pytest.mark.parametrize("outcomes", [None, COMPARED], ids=["ratings", "comparisons"])
@pytest.mark.parametrize("speed, verdict", [(0.7, "better"), (0.0, "worse")])
def test_a_confirmation_gives_one_verdict(tmp_path, outcomes, speed, verdict):
    playtest = Playtest(study_of(planned_players=8, **{"outcomes": outcomes} if outcomes else {}))
    playtest.confirm({"speed": speed})
    play(playtest, range(8), np.random.default_rng(0))
    speeds = playtest.table()["speed_a" if outcomes else "speed"]
    assert sorted(speeds.value_counts().rows()) == sorted([(0.2, 32), (speed, 32)])

    result = playtest.analyze("quick")
    change = result.confirmation.gains["fun"].change
    assert result.confirmation.verdict == verdict
    assert change.low > 0 if verdict == "better" else change.high < 0
    assert ("Confirmed:" if verdict == "better" else "is worse") in str(result)
    result.save(tmp_path)
    shipped = json.loads((tmp_path / "settings.json").read_text())
    assert shipped == result.model.best() == {"speed": max(speed, 0.2), "size": 0.5, "fog": 0.5}


def test_a_confirmation_that_has_just_begun_keeps_the_advice():
    playtest = played(study_of())
    advised = playtest.analyze("quick").recommendation.settings
    playtest.confirm(advised)
    assert playtest.start("tester 0").round == 1
    play(playtest, [1], np.random.default_rng(0), rounds=2)
    result = playtest.analyze("quick")
    assert (result.confirmation.verdict, result.provisional) == ("unclear", True)
    assert result.recommendation.settings == advised


@pytest.mark.parametrize(
    "settings, reason",
    [
        ({"speed": 0.2}, "nothing to confirm"),
        ({"sped": 0.7}, 'no "sped"'),
        ({"speed": 7}, "speed is 7"),
        ({"speed": 1, "size": 1}, "constraints"),
        ("absent.json", "cannot be read"),
    ],
)
def test_what_cannot_be_confirmed_is_refused(settings, reason):
    with pytest.raises(InputError, match=reason):
        Playtest(study_of(constraints=["speed + size < 2"])).confirm(settings)


def test_a_confirmation_leads_the_report_only_while_it_is_the_latest():
    study, rng = study_of(draw="balanced"), np.random.default_rng(0)
    playtest = played(study, testers=3)

    def confirmed(speed=None):
        playtest.confirm({"speed": speed}) if speed else playtest.revise(study)
        play(playtest, [0], rng)
        found = playtest.analyze("quick").confirmation
        return found and (found.settings["speed"], found.look.sessions)

    seen = [confirmed(speed) for speed in (0.7, None, 0.6, 0.7)]
    assert seen == [(0.7, 8), None, (0.6, 8), (0.7, 16)]


def test_a_confirmation_is_over_once_its_game_is_the_current_one():
    playtest = played(study_of(draw="balanced"))
    playtest.confirm({"speed": 0.7})
    play(playtest, range(12), np.random.default_rng(0))
    playtest.revise(playtest.study)
    playtest.start("passer-by").finish(completed=False)
    assert playtest.analyze("quick").confirmation.verdict == "better"
    playtest.revise(study_of({"speed": {"range": [0, 1], "current": 0.7}}, draw="balanced"))
    result = playtest.analyze("quick")
    assert result.confirmation is None and "Ship the advised game" not in str(result)


def test_a_table_published_without_its_session_ids_gives_the_same_result():
    playtest = played(study_of())
    playtest.revise(study_of({"speed": {"range": [0.15, 0.9], "current": 0.2}}))
    tables = playtest.table(), playtest.table().drop("session", "started")
    whole, published = (analyze(table, playtest.study, "quick").to_json() for table in tables)
    assert published == whole


def test_too_few_answers_ask_for_more():
    playtest = Playtest(study_of(planned_players=None))
    playtest.start().finish({"fun": 4})
    assert "Get answers that can be tested. Too few" in str(playtest.analyze("quick"))
