"""Invented files in the layouts that people use, each through `init` and `analyze` with no edit."""

import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.tables.saving import save_csv, save_xlsx
from whyfun import InputError, Study, analyze
from whyfun.cli import main
from whyfun.dataset import load_dataset
from whyfun.drafting import draft_study
from whyfun.study.votes import FIRST, SECOND

FILES = Path(__file__).parents[1] / "fixtures" / "layouts"
RNG = np.random.default_rng


class Drafted:
    def __init__(self, folder, paths, options):
        paths, study = [str(FILES / path) for path in paths], str(folder / "study.toml")
        for command in (
            ["init", *paths, "--out", study, "--force", *options],
            [
                "analyze",
                *paths,
                "--study",
                study,
                "--out",
                str(folder / "out"),
                "--effort",
                "quick",
            ],
        ):
            with pytest.raises(SystemExit) as stop:
                main(command)
            assert stop.value.code == 0
        self.text, self.study = Path(study).read_text(encoding="utf-8"), Study.load(study)
        self.data = load_dataset(paths, study)
        self.results = json.loads((folder / "out" / "results.json").read_text(encoding="utf-8"))
        self.notes = " ".join(self.data.notes)

    @property
    def changes(self):
        advice = self.results["recommendation"]["parameters"]
        return {name: own["value"] for name, own in advice.items() if own["change"]}

    def means(self):
        """Of the first outcome, on its own scale, for each value of the first setting."""
        setting, (name, codes) = self.data.features[0], next(iter(self.data.outcomes.items()))
        outcome, settings = self.data.study.outcomes[name], self.data.values[:, 0, 0]
        answers = codes + (outcome.levels[0] if outcome.levels else 0)
        return {
            value: pytest.approx(np.nanmean(answers[settings == place]), abs=0.0051)
            for place, value in enumerate(setting.options)
        }


@pytest.fixture
def drafted(tmp_path):
    return lambda *paths, options=(): Drafted(tmp_path, paths, options)


@pytest.mark.parametrize(
    ("paths", "means", "players", "best"),
    [
        (["items-and-mean.csv"], {"juicy": 3.56, "plain": 2.72}, 100, "juicy"),
        (["column-a-condition.csv"], {"easy": 2.62, "medium": 3.92, "hard": 2.88}, 24, "medium"),
        (["music.csv", "silent.csv"], {"music": 3.86, "silent": 2.07}, 14, "music"),
        (["row-an-answer.csv"], {"Control": 4.43, "Points": 5.33}, 30, "Points"),
        (["two-branches.csv"], {"Red": 2.75, "Blue": 3.70}, 40, "Blue"),
    ],
)
def test_conditions_are_found_in_any_layout(drafted, paths, means, players, best):
    found = drafted(*paths)
    assert (found.means(), found.data.player_count) == (means, players)
    assert list(found.changes.values()) == [best]


def test_a_sheet_a_condition_and_a_zip_are_read_as_files_are(drafted, tmp_path):
    files = [FILES / "music.csv", FILES / "silent.csv"]
    sheets = {f.stem: [line.split(",") for line in f.read_text().split()] for f in files}
    with zipfile.ZipFile(tmp_path / "both.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, f"data/{file.name}")
        archive.writestr("__MACOSX/data/._music.csv", b"\0\5")
    for path in (save_xlsx(tmp_path / "both.xlsx", sheets), tmp_path / "both.zip"):
        assert drafted(path).means() == {"music": 3.86, "silent": 2.07}


def test_items_are_the_outcomes_own(drafted):
    (outcome,) = drafted("items-and-mean.csv").study.outcomes.values()
    assert (outcome.name, outcome.items) == ("enjoyment", ("q1", "q2", "q3", "q4", "q5"))


@pytest.mark.parametrize("section", ["parameters", "traits"])
@pytest.mark.parametrize("listed", [5, 4])
def test_a_hand_written_study_is_protected_from_its_outcomes_parts(section, listed):
    rng, style = RNG(0), np.arange(3000) % 2
    felt = 0.8 * style + rng.normal(size=3000)
    items = {f"q{n}": (3 + felt + rng.normal(0, 0.3, 3000)).round() for n in range(5)}
    table = pl.DataFrame({"style": style, **items, "fun": np.mean([*items.values()], axis=0)})
    keys = {"parameters": {"style": {"choices": [0, 1]}}, "traits": {}}
    keys[section] |= {name: {} for name in list(items)[:listed]}
    result = analyze(table, Study(**keys, outcomes={"fun": {}}), "quick", jobs=1)
    verdicts = {each.feature: each.verdict for each in result.findings.outcomes["fun"].findings}
    assert verdicts["style"] != "negligible"
    assert listed < 5 or verdicts == {"style": "driver"}


def test_only_what_was_assigned_is_a_setting(drafted):
    found = drafted("mixed-roles.csv")
    assert [feature.name for feature in found.study.features] == ["mode"]
    assert found.study.outcomes["difficulty_rating"].goal is None
    assert '"survey.enjoymentRating": it copies the outcome' in found.text
    assert '"ground_contact_share": nothing shows' in found.text


def test_ranked_names_and_ranks_across_a_row(drafted, tmp_path):
    named = drafted("ranked-names.csv")
    city = named.data.values[:, 0, 0] == named.data.features[0].encode("city")
    assert (np.sum(named.data.outcomes["rank"][city] == 0), city.sum()) == (37, 40)
    rows = pl.read_csv(FILES / "ranked-names.csv").select("^best.*$").rows()
    levels = ["cave", "city", "dunes"]
    across = [[f"Rank the levels [{level}]" for level in levels]]
    across += [[row.index(level) + 1 for level in levels] for row in rows]
    ranked = drafted(save_csv(tmp_path / "ranks.csv", across))
    assert (ranked.changes, ranked.data.player_count) == ({"condition": "city"}, 40)
    assert named.changes == ranked.changes


def test_a_block_of_columns_a_round(drafted, tmp_path):
    rng, rows = RNG(0), [["round1_level", "round1_fun", "round2_level", "round2_fun"]]
    for _ in range(30):
        played = [
            (n, rng.integers(1, 4) + 2 * (n == "city")) for n in rng.permutation(["cave", "city"])
        ]
        rows.append([cell for each in played for cell in each])
    found = drafted(save_csv(tmp_path / "rounds.csv", rows))
    assert (list(found.changes.values()), found.data.player_count) == (["city"], 30)
    assert sorted(set(found.data.order)) == [1, 2]


def test_what_is_unclear_stops_with_the_choice_to_make(drafted, tmp_path):
    answers = RNG(0).integers(1, 4, (30, 3)) + np.array([0, 2, 0])
    path = save_csv(tmp_path / "bare.csv", [["Red", "Green", "Blue"], *answers.tolist()])
    with pytest.raises(InputError, match="--condition"):
        draft_study(path).study()
    options = [word for name in ("Red", "Green", "Blue") for word in ("--condition", name)]
    assert drafted(path, options=options).changes == {"condition": "Green"}


def test_the_scales_of_a_questionnaire_are_not_conditions(tmp_path):
    header = ["version", "geq_flow", "geq_tension", "geq_challenge", "time_mean", "time_max"]
    rows = [["ab"[n % 2], *RNG(n).integers(1, 6, 5).tolist()] for n in range(30)]
    assert draft_study(save_csv(tmp_path / "geq.csv", [header, *rows])).study().reshape is None


def test_left_and_right_are_a_pair(drafted):
    found = drafted("left-right.json")
    assert (len(found.data), found.changes) == (240, {"map": "handmade"})
    votes = found.data.outcomes["verdict"]
    assert [np.sum(votes == FIRST), np.sum(votes == SECOND), np.isnan(votes).sum()] == [108, 90, 10]


def test_ties_are_counted(drafted):
    assert "48 of the 120 comparisons are ties" in drafted("ties.csv").notes


@pytest.mark.parametrize("code", ["99", "-9", "-1", "55", "999"])
def test_a_code_far_off_the_scale_is_missing_and_named(drafted, tmp_path, code):
    path = tmp_path / "codes.csv"
    path.write_text((FILES / "code-99.csv").read_text().replace(",99\n", f",{code}\n"))
    found = drafted(path)
    assert np.nanmean(found.data.outcomes["fun"]) + 1 == pytest.approx(2.97, abs=0.005)
    assert f'row 5 ("{code}")' in found.notes
    if code != "55":
        by_hand = load_dataset(path, Study(parameters={"speed": {}}, outcomes={"fun": {}}))
        assert np.nanmean(by_hand.outcomes["fun"]) == pytest.approx(2.97, abs=0.005)


@pytest.mark.parametrize("values", [[-3, -2, -1, 0, 1, 2, 3], [-2, -1, 1, 2, 3], [0, 1, 2, 40, 99]])
def test_a_real_value_is_not_taken_for_a_code(values):
    table = pl.DataFrame({"speed": range(5 * len(values)), "y": values * 5})
    found = load_dataset(table, Study(parameters={"speed": {}}, outcomes={"y": {}}))
    assert found.outcomes["y"].tolist() == values * 5


def test_ticks_as_numbers_marked_boxes_percentages_and_comments(drafted, tmp_path):
    ticked = ["1", "1,3", "2", "2,4", "3,4", "1,2", "3", "4"]
    rows = [["version", "Genres", "Used headphones", "accuracy", "fun", "comment"]]
    rows += [
        [
            "ab"[n % 2],
            ticked[n % 8],
            "x" * (n % 3 == 0),
            ("45%", "50")[n < 9],
            1 + n % 5,
            "Hi" * (n == 4),
        ]
        for n in range(40)
    ]
    data = drafted(save_csv(tmp_path / "survey.csv", rows)).data
    columns = dict(zip((each.name for each in data.features), data.values[:, 0].T, strict=True))
    assert [columns[f"Genres[{option}]"][1] for option in "1234"] == [1, 0, 1, 0]
    assert columns["used_headphones"][:4].tolist() == [1, 0, 0, 1]
    assert set(columns["accuracy"]) == {45, 50}
    assert [comment.text for comment in data.comments] == ["Hi"]


def test_a_row_of_labels_is_no_player(drafted):
    found = drafted("label-row.xlsx")
    assert found.data.player_count == 30
    assert found.study.outcomes["EN01_01"].title == "The game was fun"


@pytest.mark.parametrize(
    ("path", "rows", "players"),
    [
        ("repeated-header.csv", 60, 20),
        ("wrapped.json", 40, 40),
        ("array-a-line.txt", 60, 20),
        ("json-in-a-cell.csv", 80, 40),
    ],
)
def test_logs_load_and_their_one_setting_is_found(drafted, path, rows, players):
    found = drafted(path)
    assert (len(found.data), found.data.player_count) == (rows, players)
    assert (list(found.study.parameters), found.changes["speed"] > 1.3) == (["speed"], True)


@pytest.mark.parametrize("shape", ["keyed", "keyed and wrapped", "trials within players", "form"])
def test_records_in_any_wrapping_are_the_same_rows(tmp_path, shape):
    runs = json.loads((FILES / "wrapped.json").read_text())["runs"]
    trials = {run["player"]: {"speed": run["speed"], "fun": run["fun"]} for run in runs}
    document = {
        "keyed": trials,
        "keyed and wrapped": {"version": 2, "data": {"players": trials}},
        "trials within players": [{"key": id, "trials": [own]} for id, own in trials.items()],
        "form": [
            {"key": id, "form": [{"name": name, "value": value} for name, value in own.items()]}
            for id, own in trials.items()
        ],
    }[shape]
    (path := tmp_path / "log.json").write_text(json.dumps(document))
    study = Study(player="key", parameters={"speed": {}}, outcomes={"fun": {}})
    assert load_dataset(path, study).outcomes["fun"].tolist() == [run["fun"] for run in runs]
    assert draft_study(path).study().player == "key"


def test_a_sessions_list_of_events_does_not_multiply_its_answers(tmp_path):
    events = [{"type": "hit", "time": 1, "x": 2, "y": 3}] * 4
    sessions = [{"speed": n, "fun": n % 3, "events": events} for n in range(9)]
    (path := tmp_path / "log.json").write_text(json.dumps(sessions))
    assert len(load_dataset(path, Study(parameters={"speed": {}}, outcomes={"fun": {}}))) == 9
    assert len(load_dataset(path, draft_study(path, parameters=["speed"]).study())) == 9


def test_positions_in_a_list_are_columns(drafted):
    found = drafted("answers-in-a-list.json")
    (outcome,) = found.study.outcomes.values()
    assert outcome.items == tuple(f"answers[{n}]" for n in range(1, 5))
    assert found.results["outcomes"][outcome.name]["findings"][0]["verdict"] == "driver"


def test_spss_has_its_labels_and_missing_codes(drafted):
    found = drafted("labelled.sav")
    assert found.changes == {"version": "juicy"}
    assert np.isnan(found.data.outcomes["fun"]).nonzero()[0].tolist() == [5]


@pytest.mark.parametrize(
    ("header", "question"),
    [
        ("How fun was it? - Selected Choice", "How fun was it?"),
        ("Do you agree? - It was fun", "It was fun"),
        ("Do you agree? [It was fun]", "It was fun"),
        ("G01[SQ001]. Do you agree? [It was fun]", "It was fun"),
        ("G01[SQ001]", "SQ001"),
    ],
)
def test_a_surveys_column_is_found_by_its_question(tmp_path, header, question):
    path = save_csv(tmp_path / "survey.csv", [["speed", header], [1, 4], [2, 5]])
    study = Study(parameters={"speed": {}}, outcomes={"fun": {"question": question}})
    assert load_dataset(path, study).outcomes["fun"].tolist() == [4, 5]


def test_a_session_that_equals_another_by_chance_is_kept(drafted):
    assert len(drafted("../keen-tester.csv").data) == 110


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp950", ["非常好玩，我想再玩一次", "有點無聊，關卡太長了"]),
        (
            "cp1257",
            [
                "Labai įdomus žaidimas, norėčiau žaisti dar kartą",
                "Šiek tiek nuobodu, lygiai per ilgi",
            ],
        ),
        ("cp874", ["สนุกมาก อยากเล่นอีกครั้ง", "ค่อนข้างน่าเบื่อ ด่านยาวเกินไป"]),
    ],
)
def test_code_pages_are_told_apart(tmp_path, encoding, words):
    rows = [["speed", "fun"], *([n, words[n % 2]] for n in range(20))]
    path = save_csv(tmp_path / "t.csv", rows, encoding=encoding)
    study = Study(parameters={"speed": {}}, outcomes={"fun": {"levels": words}})
    assert load_dataset(path, study).outcomes["fun"].tolist() == [0, 1] * 10


def test_a_list_that_names_each_rounds_condition_becomes_the_parameter(tmp_path):
    rng, logs = RNG(0), []
    for player in range(20):
        modes = rng.permutation(4) + 1
        funs = {f"fun_{n + 1}": int(mode + rng.integers(3)) for n, mode in enumerate(modes)}
        logs.append({"player": f"p{player}", "mode": modes.tolist(), **funs})
    (tmp_path / "logs.json").write_text(json.dumps(logs))
    drafted = Drafted(tmp_path, [tmp_path / "logs.json"], [])
    assert drafted.results["recommendation"]["settings"] == {"mode": 4}


def test_a_setting_that_every_player_met_is_one_whatever_its_name(tmp_path):
    rng = RNG(0)
    rows = [[p, ms, int(5 - ms / 75 + rng.integers(2))] for p in range(12) for ms in (0, 75, 150)]
    table = save_csv(tmp_path / "lag.csv", [["participant", "latency_ms", "fun"], *rows])
    assert Drafted(tmp_path, [table], []).results["recommendation"]["settings"] == {"latency_ms": 0}


def test_a_file_a_condition_may_have_columns_of_its_own(tmp_path):
    rng, shared = RNG(0), ["ids", "fun", "deaths"]
    tables = [
        save_csv(
            tmp_path / f"{name}.csv",
            [[*shared, *own]]
            + [
                [
                    100 * n + p,
                    n + int(rng.integers(4)),
                    *rng.integers(99, size=1 + len(own)).tolist(),
                ]
                for p in range(20)
            ],
        )
        for n, name, own in ((1, "control", ["boat_HR"]), (3, "trained", ["boat1_HR", "boat2_HR"]))
    ]
    settings = Drafted(tmp_path, tables, []).results["recommendation"]["settings"]
    assert settings == {"condition": "trained"}


def test_an_opinion_that_names_the_winner_or_its_side_is_a_comparison(tmp_path):
    rng, levels = RNG(0), np.array(["cave", "city", "lake", "park", "mine"])
    games = levels[np.array([rng.permutation(5)[:2] for _ in range(60)])]
    second = rng.integers(2, size=60)
    expected = np.where(second, SECOND, FIRST).tolist()
    named = {"level_a": games[:, 0], "level_b": games[:, 1], "fun": games[np.arange(60), second]}
    speeds = {"left_speed": rng.random(60).round(2), "right_speed": rng.random(60).round(2)}
    sided = pl.DataFrame(speeds | {"fun": np.where(second, "right", "left")})
    described = pl.DataFrame({"level": levels, "speed": [0.5, 0.7, 0.9, 1.1, 1.3]})
    for tables in ([described, pl.DataFrame(named)], [sided]):
        paths = [tmp_path / f"{len(tables)}-{n}.csv" for n in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.write_csv(path)
        assert Drafted(tmp_path, paths, []).data.outcomes["fun"].tolist() == expected

    keys = {"parameters": {"speed": {}}, "outcomes": {"fun": {"compare": "2afc"}}}
    by_hand = Study(pairs={"sides": ["left", "right"]}, **keys)
    assert load_dataset(sided, by_hand).outcomes["fun"].tolist() == expected
