import re
from pathlib import Path

import pytest

from whyfun import InputError, Study
from whyfun.files import EXAMPLES
from whyfun.study import Pairs, Source, Variable

TESTS = Path(__file__).parents[1]
FORMAT_1 = TESTS / "fixtures" / "study-format-1.toml"


def load(tmp_path, top="", speed="{ range = [0, 1] }", fun="{}", more=""):
    path = tmp_path / "study.toml"
    text = f"{top}\n[parameters]\nspeed = {speed}\n{more}\n[outcomes]\nfun = {fun}\n"
    path.write_text(text, encoding="utf-8")
    return Study.load(path)


def test_format_1_still_loads():
    study = Study.load(FORMAT_1)
    assert study.where == {"build": ("1.2", "1.3"), "pilot": False}
    assert study.join == ("level", ("tester", "Your code"))
    assert (study.pairs.source, study.pairs.window) == ("ratings", 3)
    assert study.outcomes["fun"].reversed == ("bored",)
    assert study.telemetry["hits"].source.per == "shot"


@pytest.mark.parametrize("path", [FORMAT_1, *sorted(EXAMPLES.glob("*.toml"))], ids=lambda p: p.stem)
def test_a_dumped_study_loads_as_itself(path):
    study = Study.load(path)
    assert Study(**study.model_dump(by_alias=True)) == study
    assert Study.model_validate(study.model_dump(by_alias=True, mode="json")) == study
    assert Study.model_validate_json(study.model_dump_json(by_alias=True)) == study


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"top": "randomised = true"}, 'randomised: unknown key. Did you mean "randomized"?'),
        ({"speed": "{ rnage = [0, 1] }"}, 'speed.rnage: unknown key. Did you mean "range"?'),
        ({"speed": "{ min = 0 }"}, 'Did you mean "range"?'),
        ({"speed": "{ zzz = 0 }"}, 'The keys here are "label", "question"'),
        ({"more": 'player = "id"'}, "move `player` above the first [section]"),
        ({"speed": "[0, 1]"}, "parameters.speed: should be a table"),
        ({"speed": "{ range = [0] }"}, "speed.range: should be two numbers, [low, high], not [0]"),
        ({"speed": "{ range = [0, inf] }"}, "speed.range: should be two numbers"),
        ({"speed": "{ range = [1, 0] }"}, "parameters.speed: `range` is [low, high]"),
        ({"speed": '{ levels = "a, b" }'}, "speed.levels: should be a list of words or numbers"),
        ({"speed": '{ levels = ["a", " A"] }'}, "lists a value twice"),
        ({"speed": '{ name = "Speed" }'}, "use `label` for a title"),
        ({"speed": "{ range = [0, 1], current = 2 }"}, "must be a number from 0 to 1"),
        ({"speed": '{ column = "Fun" }'}, "would both be read from the column"),
        ({"speed": "{ weight = 2 }"}, "`weight` does not apply to this parameter"),
        ({"fun": '{ levels = ["Dull", "Great"], goal = "Grate" }'}, 'Did you mean "Great"?'),
        ({"fun": '{ compare = "3afc" }'}, 'fun.compare: should be "2afc" or "4afc", not "3afc"'),
        ({"fun": '{ compare = "2afc", levels = [1, 2] }'}, "beside `compare`, remove"),
        ({"fun": '{ from = "length" }'}, 'fun.from: should be "duration" or a table'),
        ({"fun": '{ from = { event = "a", stat = "avg" } }'}, 'from.stat: should be "count"'),
        ({"fun": '{ from = { event = "a", stat = "mean" } }'}, "needs the event's `field`"),
        ({"fun": '{ from = { stat = "count" } }'}, "fun.from.event: is missing"),
        ({"fun": '{ from = { event = "a", stat = "count", pre = "b" } }'}, "from.pre: unknown key"),
        ({"fun": '{ items = ["a", "b"], reversed = ["a"] }'}, "needs the ends of the scale"),
        ({"fun": '{ items = ["a", "b"], reversed = ["c"] }'}, "which is not in `items`"),
        ({"fun": '{ answers = ["L", "R"] }'}, "`answers` goes with `compare`"),
        ({"top": "format = 2"}, "from a newer whyfun"),
        ({"top": "player = 1"}, "player: should be text in quotes, not 1"),
        ({"top": 'player = "fun"'}, "cannot also be a variable"),
        ({"top": "planned_players = 0"}, "planned_players: should be greater than 0"),
        ({"top": 'encoding = "klingon"'}, "there is no `encoding`"),
        ({"top": "where = { a = [] }"}, "keeps no value"),
        ({"top": "where = { a = { b = 1 } }"}, "where: should be a table of values"),
        ({"top": 'stratify = ["age"]'}, '`stratify` names "age"'),
        ({"top": 'pairs = { from = "ratings" }'}, "name the `player` column"),
        ({"top": "pairs = { windw = 2 }"}, 'pairs.windw: unknown key. Did you mean "window"?'),
        ({"top": "name = “Test”"}, "straight quotes"),
        ({"top": "randomized = True"}, "line 1"),
    ],
)
def test_a_mistake_is_named_once_with_its_remedy(tmp_path, parts, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        load(tmp_path, **parts)
    assert "study.toml" in str(caught.value)
    assert "mistakes" not in str(caught.value)


def test_all_mistakes_are_listed_together(tmp_path):
    with pytest.raises(InputError, match=r"2 mistakes:\n.*rnage.*\n.*gaol"):
        load(tmp_path, speed="{ rnage = [0, 1] }", fun='{ gaol = "max" }')


def test_python_callers_get_the_same_messages():
    with pytest.raises(InputError, match='Did you mean "levels"'):
        Study(parameters={"speed": {}}, outcomes={"fun": {"level": [1, 2]}})
    with pytest.raises(InputError, match="not a dict"):
        Study.load({})


def test_a_variable_takes_the_name_and_role_of_its_place():
    speed = Variable(name="pace", role="trait", range=(0, 1))
    moved = Study(parameters={"speed": speed}, outcomes={"fun": {}}).parameters["speed"]
    assert (moved.name, moved.role, moved.range) == ("speed", "parameter", (0, 1))


def test_a_goal_may_be_in_any_letter_case(tmp_path):
    study = load(tmp_path, fun='{ levels = ["Easy", "Just right"], goal = "just RIGHT" }')
    assert study.outcomes["fun"].goal == "Just right"


def test_the_reference_describes_every_key():
    page = (TESTS.parent / "docs" / "study-file.md").read_text(encoding="utf-8")
    for section in (Study, Variable, Source, Pairs):
        for name, field in section.model_fields.items():
            key = field.alias or name
            assert field.exclude or f"`{key}`" in page or f"`[{key}]`" in page, key
