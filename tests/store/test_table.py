import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tests.store.databases import PAIRS, RATINGS
from whyfun import InputError
from whyfun.dataset import load_dataset
from whyfun.design import draw_sessions
from whyfun.store import upkeep
from whyfun.store.lookup import unasked_traits
from whyfun.store.sheet import blank_sheet
from whyfun.store.upkeep import exclude_sessions, forget_player
from whyfun.store.writes import AddEvents, Finish
from whyfun.study import Study
from whyfun.study.votes import FIRST, NEITHER, SECOND
from whyfun.tables import write_table

FUN = RATINGS["outcomes"]["fun"]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"player": None},
        {"player": "Tester ID", "order": "Visit", "group": "match"},
        {"player": "session", "order": "status"},
        {"order": "session", "group": "player"},
        {"group": "skill", "where": {"skill": ["Low", "High"]}},
        {"where": {"build": ["1.2", "1.3"], "pilot": False, "study_version": 2}},
        {"where": {"Status": "IP Address"}},
        {"where": {"status": ["finished", "quit", "abandoned"]}},
        {"parameters": {"speed": {"range": [1, 2], "column": "Speed (m/s)"}}},
        {"parameters": {"status": {"choices": ["playing", "poisoned"]}}},
        {"parameters": {"comment": {"choices": [True, False]}, "player": {"levels": [1, 2.5]}}}
        | {"player": None},
        {"parameters": {"speed": {"range": [1, 2], "column": "Study_Version"}}},
    ],
    ids=str,
)
@pytest.mark.parametrize("design", [RATINGS, PAIRS], ids=["ratings", "pairs"])
def test_the_table_loads_under_the_study_that_collected_it(sqlite_playtest, tmp_path, design, keys):
    playtest = sqlite_playtest
    playtest.serve(design, name="Edited", **keys)
    sessions = []
    for player in ["007", "7", "=x", "007", "7", "=x"]:
        sessions.append(playtest.start(player, skill="Low" if player == "7" else "High"))
        if len(sessions) > 1:
            answer = {"fun": "A" if design is PAIRS else 3}
            playtest.write(Finish(sessions[-1].id, answer, comment=f"by {player}"))
    write_table(playtest.table(), tmp_path / "data.csv")

    for data in (playtest.table(), tmp_path / "data.csv"):
        dataset = load_dataset(data, playtest.study)
        assert dataset.players.tolist() == [0, 1, 2, 0, 1, 2]
        assert dataset.quit.tolist() == [True] + [False] * 5
        assert np.isnan(dataset.outcomes["fun"]).tolist() == dataset.quit.tolist()
        assert dataset.comments[0].text == "by 7"
        assert list(dataset.comments[0].games) == sessions[1].games
        parameters = playtest.study.parameters.values()
        drawn = [
            [[p.encode(game[p.name]) for p in parameters] for game in s.games] for s in sessions
        ]
        assert dataset.values[:, :, : len(parameters)].tolist() == drawn
        if playtest.study.order:
            assert dataset.order.tolist() == [1, 1, 1, 2, 2, 2]


def test_a_comparison_is_written_in_the_studys_own_words(sqlite_playtest):
    playtest = sqlite_playtest
    playtest.serve(PAIRS, outcomes={"fun": {"compare": "4afc", "answers": ["Left", "Right"]}})
    for answer in ("A", "B", "neither"):
        playtest.play(fun=answer)
    answers = load_dataset(playtest.table(), playtest.study).outcomes["fun"]
    assert answers.tolist() == [FIRST, SECOND, NEITHER]


def test_ticked_options_survive_their_commas(sqlite_playtest):
    playtest = sqlite_playtest
    playtest.serve(RATINGS, traits={"plays": {"ticks": ["PC", "Phone, tablet", "Console"]}})
    for ticked in (["console", "Phone, tablet"], "PC", []):
        playtest.play(traits={"plays": ticked}, fun=3)
    values = load_dataset(playtest.table(), playtest.study).values
    assert values[:, 0, 1:4].tolist() == [[0, 1, 1], [1, 0, 0], [0, 0, 0]]


def test_a_group_and_a_build_come_from_the_game_or_from_the_version(playtest):
    playtest.serve(RATINGS, group="match", where={"build": "1"})
    playtest.play("ann", {"match": "m1"})
    playtest.play("bob", {"match": "m1", "build": "0"})
    playtest.serve(RATINGS, group="match", where={"build": "2"})
    playtest.play("cy")
    assert playtest.table().select("match", "build").rows() == [
        ("m1", "1"),
        ("m1", "0"),
        ("cy", "2"),
    ]


def test_a_players_traits_serve_all_their_sessions(playtest):
    playtest.play("ann")
    assert [trait.name for trait in unasked_traits(playtest.store, playtest.study, "ann")] == [
        "skill"
    ]
    told = playtest.play("ann", {"skill": "High"})
    playtest.play("bob", {"skill": None})
    playtest.play("ann")
    exclude_sessions(playtest.store, ids=[told.id])
    assert playtest.column("skill") == ["High", None, "High"]
    assert not unasked_traits(playtest.store, playtest.study, "ann")
    assert not unasked_traits(playtest.store, playtest.study, "bob")
    playtest.serve(RATINGS, traits={"skill": {"levels": ["Low", "High", "Expert"]}})
    assert unasked_traits(playtest.store, playtest.study, "ann")


def test_a_changed_scale_is_set_aside_and_comes_back_with_the_old_study(playtest):
    playtest.play(fun=5)
    in_flight = playtest.start().id
    playtest.serve(RATINGS, outcomes={"fun": {"range": [1, 10], "integer": True}})
    playtest.play(fun=9)
    with pytest.raises(InputError, match="from 1 to 5"):
        playtest.write(Finish(in_flight, {"fun": 9}))
    playtest.write(Finish(in_flight, {"fun": 4}))
    rows = playtest.table().select("study_version", "fun", "fun (version 1)").rows()
    assert rows == [(1, None, 5), (1, None, 4), (2, 9, None)]
    assert "fun was a whole number from 1 to 5, so those values were set aside" in playtest.notes[0]
    playtest.serve(RATINGS)
    assert playtest.version == 1
    assert playtest.column("fun") == [5, 4, None]


def test_a_wider_range_keeps_an_age_but_not_a_rating_of_oneself(sqlite_playtest):
    def serve(oldest, best):
        ranges = {"age": [10, oldest], "skill": [1, best]}
        traits = {name: {"range": ends, "integer": True} for name, ends in ranges.items()}
        sqlite_playtest.serve(RATINGS, traits=traits)

    serve(60, 5)
    sqlite_playtest.play(traits={"age": 30, "skill": 5})
    serve(90, 10)
    assert sqlite_playtest.table().select("age", "skill").rows() == [(30, None)]


def test_a_label_changes_nothing_and_a_new_wording_is_noted(playtest):
    playtest.serve(RATINGS, outcomes={"fun": FUN | {"question": "Fun?"}})
    playtest.play(fun=2)
    playtest.serve(RATINGS, outcomes={"fun": FUN | {"question": "Fun?", "label": "Joy"}})
    assert (playtest.column("fun"), playtest.notes) == ([2], [])
    playtest.serve(RATINGS, outcomes={"fun": FUN | {"question": "Dull?"}})
    assert playtest.column("fun") == [2]
    assert "'Fun?'" in playtest.notes[0]


def test_edited_parameters_lose_nothing(playtest):
    speed = playtest.play(fun=1).games[0]["speed"]
    playtest.serve(RATINGS, parameters={"speed": {"range": [0, 3]}, "size": {"range": [0, 1]}})
    assert playtest.table().select("speed", "size").rows() == [(speed, None)]
    assert "size was not collected" in playtest.notes[0]
    playtest.serve(RATINGS, parameters={"size": {"range": [0, 1]}})
    assert playtest.table().select("speed (version 1)", "fun").rows() == [(speed, 1)]


def test_a_setting_that_is_no_longer_allowed_is_kept_if_it_has_a_place(playtest):
    speed = playtest.play(fun=1).games[0]["speed"]
    playtest.serve(RATINGS, parameters={"speed": {"range": [5, 6]}})
    assert playtest.table().select("speed", "fun").rows() == [(speed, 1)]
    assert "all their answers are used" in playtest.notes[0]
    playtest.serve(RATINGS, parameters={"speed": {"levels": ["Slow", "Fast"]}})
    row = playtest.table().select("speed", "fun", "speed (version 1)", "fun (version 1)").row(0)
    assert row == (None, None, speed, 1)
    assert "answers to any setting no longer allowed were set aside" in playtest.notes[0]


def test_ratings_are_never_mixed_with_pairs(playtest):
    playtest.play(fun=1)
    playtest.serve(PAIRS)
    playtest.play(fun="Both")
    assert playtest.column("fun") == ["both"]
    assert "left out" in playtest.notes[0]


def test_telemetry_declared_afterwards_is_worked_out_from_what_was_kept(playtest):
    session = playtest.start().id
    playtest.write(AddEvents(session, "k", 0, [{"type": "jump", "time": 0, "height": 4}]))
    playtest.write(Finish(session, {}, telemetry=[{"coins": 7, "hits": 11}]))
    highest = {"from": {"event": "jump", "field": "height", "stat": "max"}}
    playtest.serve(RATINGS, telemetry=RATINGS["telemetry"] | {"highest": highest, "coins": {}})
    assert playtest.table().select("highest", "coins", "hits").rows() == [(4, 7, 11)]


def test_an_old_build_may_still_send_a_retired_name(playtest):
    playtest.serve(RATINGS, traits={}, outcomes={"joy": FUN})
    playtest.play(traits={"skill": "Low"}, fun=2, joy=3)
    assert playtest.column("joy") == [3]
    with pytest.raises(InputError, match='no "jolly" here; it expects joy'):
        playtest.play(jolly=3)


def test_excluding_can_be_undone(playtest):
    for player in ("me", "ann", "me"):
        playtest.play(player, fun=1)
    assert exclude_sessions(playtest.store, players=["me"], versions=[1]) == 2
    assert playtest.column("player") == ["ann"]
    assert playtest.notes == ["Left out 2 excluded sessions."]
    exclude_sessions(playtest.store, players=["me"], excluded=False)
    assert playtest.column("player") == ["me", "ann", "me"]
    for conditions in ({}, {"players": ["nobody"]}):
        with pytest.raises(InputError):
            exclude_sessions(playtest.store, **conditions)


def test_a_forgotten_player_leaves_no_trace(playtest, tmp_path):
    playtest.play("ann", fun=1)
    session = playtest.start("private-id").id
    playtest.write(AddEvents(session, "k", 0, [{"type": "private-event", "time": 0}]))
    playtest.write(Finish(session, {"fun": 2}, comment="private-comment"))
    assert forget_player(playtest.store, "private-id") == 1
    assert playtest.column("player") == ["ann"]
    assert not any(b"private" in file.read_bytes() for file in tmp_path.iterdir())
    with pytest.raises(InputError, match="no player"):
        forget_player(playtest.store, "private-id")


def test_every_spelling_is_forgotten_and_a_copy_that_stays_is_an_error(
    sqlite_playtest, tmp_path, monkeypatch
):
    playtest = sqlite_playtest
    monkeypatch.setattr(upkeep, "ERASING_SECONDS", 0.2)
    for player in ("Private@", "private@", "bob"):
        playtest.write(
            Finish(playtest.start(player).id, {"fun": 2}, comment=f"by {player.lower()}")
        )
    with closing(sqlite3.connect(playtest.store.file)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM whyfun_sessions").fetchone()
        with pytest.raises(InputError, match="Not erased yet"):
            forget_player(playtest.store, "private@")
        playtest.play("cy", fun=1)
    assert playtest.column("player") == ["bob", "cy"]
    with pytest.raises(InputError, match="no trace"):
        forget_player(playtest.store, "private@")
    assert not any(b"rivate" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_filter_that_is_added_later_says_nothing_of_earlier_sessions(playtest):
    playtest.play(fun=1)
    playtest.serve(RATINGS, where={"build": "1.3"})
    playtest.play(fun=2)
    assert playtest.column("build") == [None, "1.3"]


def test_a_filled_sheet_keeps_its_testers_and_their_order():
    study = Study(parameters={"speed": {"range": [0, 1]}}, outcomes={"fun": {}})
    sheet = blank_sheet(study, draw_sessions(study, 4, np.random.default_rng(0), 3))
    data = load_dataset(sheet.with_columns(fun=np.arange(12)), study)
    assert (data.player_count, data.order.tolist()) == (4, [1, 2, 3] * 4)
