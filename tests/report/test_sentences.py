import re
import tomllib

import pytest

from tests.playtests import STUDY, analyze_world
from whyfun import Study
from whyfun.findings.results import Interval, Measure
from whyfun.report import wording
from whyfun.simulate import QUITTING, Planted

FASTER = Planted("fun", "speed", 1.0)
CAUSES = re.compile(r"Turning|Setting|raises|lowers|Set |Change ")


def maze(**changes):
    keys = tomllib.loads(STUDY)
    return Study(
        **{
            key: keys.get(key, {}) | value if isinstance(value, dict) else value
            for key, value in (keys | changes).items()
        }
    )


def test_a_randomised_parameter_is_a_cause_with_a_setting_and_a_gain():
    text = str(analyze_world(maze(), [FASTER]))
    assert "Change Hunter speed." in text
    assert re.search(r"Set Hunter speed to 1\.\d\d to 1\.50", text)
    assert re.search(
        r"Turning up Hunter speed raises Fun: the share answering “Great” rises from \d+% "
        r"\(at 0\.50\) to \d\d% \(at 1\.50\)\.",
        text,
    )
    assert "against the current settings" in text


def test_without_randomisation_nothing_is_a_cause():
    text = str(analyze_world(maze(randomized=False), [FASTER]))
    assert "Higher values of Hunter speed go with higher results for Fun" in text
    assert not CAUSES.search(text)


def test_noise_urges_nothing_and_says_how_many_more_testers():
    text = str(analyze_world(maze(), players=40))
    assert "Not enough evidence to change any setting." in text
    assert re.search(r"About [\d,]+ more testers", text)
    assert not CAUSES.search(text)


def test_a_goal_of_less_is_told_downwards():
    outcomes = {"rage": {"label": "Rage", "range": (0, 10), "goal": "min"}}
    text = str(analyze_world(maze(outcomes=outcomes), [Planted("rage", "speed", -1.0)]))
    assert "Turning up Hunter speed lowers Rage: the average falls from" in text


def test_a_middle_goal_says_which_way_answers_move():
    hard = {"label": "Difficulty", "levels": ("Easy", "Right", "Hard"), "goal": "Right"}
    text = str(analyze_world(maze(outcomes={"hard": hard}), [Planted("hard", "speed", 1.5)]))
    assert "brings Difficulty closer to “Right”" in text
    assert "From 0.50 to 1.50, answers move towards “Hard”." in text


def test_a_choice_and_a_sweet_spot_name_their_value():
    effects = [
        Planted("fun", "weapon", 0.8, "sweet_spot"),
        Planted("fun", "speed", 0.8, "sweet_spot"),
    ]
    text = str(analyze_world(maze(), effects))
    assert "Setting Weapon to “sword” raises Fun" in text
    assert re.search(r"Setting Hunter speed to about (0\.9|1\.0)\d raises Fun", text)


def test_a_crossed_taste_says_who_likes_what():
    text = str(analyze_world(maze(), [Planted("fun", "speed", 1.0, moderator="skill")]))
    assert re.search("Skill = “Newbie”, a lower setting raises Fun", text)
    assert re.search("Skill = “Expert”, a higher setting raises Fun", text)
    assert "Set Hunter speed" not in text


def test_conflicting_goals_are_named():
    study = maze(outcomes={"calm": {"label": "Calm", "range": (0, 10), "goal": "max"}})
    text = str(analyze_world(study, [FASTER, Planted("calm", "speed", -1.0)]))
    assert re.search(
        r"goals conflict here: the best value is 1\.\d+ for Fun and 0\.\d+ for Calm", text
    )


def test_dropouts_come_first_and_nothing_is_urged():
    result = analyze_world(maze(), [FASTER, Planted(QUITTING, "speed", 1.5)], quitting=0.3)
    first = str(result).splitlines()[1]
    assert "Hunter speed" in first
    assert "more players quitting" in first
    assert "Set Hunter speed" not in str(result)


def test_telemetry_is_never_something_to_set():
    result = analyze_world(maze(telemetry={"deaths": {}}), [Planted("fun", "deaths", -1.0)])
    assert "Higher values of deaths go with lower results for Fun" in str(result)
    assert "is not a setting" in str(result)
    assert not CAUSES.search(str(result))


def test_a_group_is_told_once():
    study = maze(traits={"age": {"label": "Age"}, "years": {"label": "Years played"}})
    twins = {"correlated": (("age", "years"),), "correlation": 0.995}
    text = str(analyze_world(study, [Planted("fun", "age", 0.6)], **twins))
    assert text.count("the data cannot say which of them matters") == 1
    assert "Age" in text
    assert "Years played" in text


@pytest.mark.parametrize(
    ("kind", "numbers", "shown"),
    [
        ("share", (0.121, 0.35), ["12%", "35%"]),
        ("share", (0.1212, 0.1248), ["12.1%", "12.5%"]),
        ("mean", (-0.0001, 14.62), ["0.0", "14.6"]),
        ("mean", (12345.6, -2000.0), ["12,346", "−2,000"]),
    ],
)
def test_numbers_are_short_but_tell_two_values_apart(kind, numbers, shown):
    assert wording.amounts(Measure(kind), *numbers) == shown


def test_a_number_without_a_range_has_three_digits_and_no_trailing_zeros():
    age = maze(traits={"age": {}}).traits["age"]
    shown = [wording.value(age, number) for number in (0, 0.04, 0.5016, 40.0, 12500.3)]
    assert shown == ["0", "0.04", "0.502", "40", "12,500"]


def test_a_change_of_share_is_in_points():
    change = Interval(0.231, -0.02, 0.44)
    assert wording.difference(Measure("share"), change) == ("+23 points", "−2 to +44")
