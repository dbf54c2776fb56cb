"""Each column's role, on the evidence of its values and its header.

A wrong setting leads to wrong advice, and a wrong trait hides real effects, so both need evidence.
An outcome without a goal, or telemetry, can do no such harm.
"""

import math
import re
from typing import Any

import numpy as np

from whyfun.drafting import vocabulary as says
from whyfun.drafting.profiles import MOST_CHOICES, Profile
from whyfun.drafting.structure import is_crossed, one_per_player
from whyfun.study import Role
from whyfun.study.spelling import fold
from whyfun.study.votes import BOTH, SPELLINGS

_SIDE_WORDS = {fold(word) for word in SPELLINGS}
_TIES = {fold(word) for word, code in SPELLINGS.items() if code >= BOTH}
_OTHER_SIDES = (("left", "right"), ("1", "2"), ("model_a", "model_b"))
_SKIPS = {"skip", "skipped", "pass", "none", "unsure"}
_PEOPLE = {"male", "female", "m", "f", "man", "woman", "left-handed", "novice", "expert"}
_MOST_CONDITIONS = 12
IN_DOUBT = "nothing shows whether you set it, measured it or asked it"


def unusable(profile: Profile, bookkeeping: list[says.Clue]) -> str | None:
    """Why a column is left out, whatever its role might be."""
    if any(clue(profile.names[:1]) for clue in bookkeeping):
        return "the collecting tool's own bookkeeping"
    if flaw := profile.flaw():
        return flaw
    many = len(profile.answers) > min(MOST_CHOICES, len(profile.text) // 2)
    if says.LABEL(profile.names[:1]) and many:
        return "an id"
    if says.ORDER(profile.names[:1]) and profile.numbers is not None:
        return "a counter"
    return "consent" if says.CONSENT(profile.names) and len(profile.answers) <= 2 else None


def guess_role(profile: Profile, player: Profile | None) -> tuple[Role | None, str]:
    """A role for a column of the main table, and the reason for it."""
    names, steady = profile.names, player and one_per_player(profile, player)
    if evidence := _assigned(profile, player):
        return "parameter", evidence
    if profile.each_game:
        return ("telemetry", "from its name") if says.MEASURED(names) else (None, IN_DOUBT)
    answer = not (profile.mark or profile.ticks)
    asked = answer and (says.opinion(names) or _agrees(profile))
    if says.TRAIT(names) and steady is not False and not (asked and says.direction(names)):
        return "trait", "from its name"
    if asked and not (steady and not says.opinion(names)):
        return "outcome", "it reads like an opinion"
    # What is nearly always the same would be steady by chance.
    if steady and 5 * max(profile.answers.values()) <= 4 * profile.answers.total():
        return "trait", "the same in all of a player's rows"
    if says.MEASURED(names) and profile.ordered:
        return "telemetry", "from its name"
    if profile.ticks or profile.mark:
        return "telemetry", "ticked, perhaps after play"
    if profile.is_rating and (_is_question(profile) or re.search(r"\d]?$", profile.header)):
        return "outcome", "an item of a questionnaire"
    return None, IN_DOUBT


def _is_question(profile: Profile) -> bool:
    return any(name.endswith("?") or name.count(" ") > 3 for name in profile.names)


def _agrees(profile: Profile) -> bool:
    return any("agree" in fold(answer) for answer in profile.scale or ())


def _assigned(profile: Profile, player: Profile | None) -> str | None:
    """The evidence that somebody assigned a column's values. A word in its header is not enough."""
    names, words = profile.names, profile.numbers is None
    few = len(profile.answers) <= _MOST_CONDITIONS
    personal = says.TRAIT(names) or _PEOPLE & set(map(fold, profile.answers))
    if personal or profile.ticks or profile.mark or (profile.is_rating and _agrees(profile)):
        return None
    if profile.names_versions or (few and says.CONDITION(names) and not says.opinion(names)):
        return "its header names a condition"
    if profile.each_game and words and not says.MEASURED(names):
        return "it names each game"
    if says.direction(names) or says.ANSWER(names):
        return None
    # A measurement with two values may follow the condition, but hardly one with more.
    if player and len(profile.answers) > 2 * says.MEASURED(names) and is_crossed(profile, player):
        return "each player met each of its values"
    if says.MEASURED(names):
        return None
    if _is_question(profile) or says.QUESTION_ASKED(names) or not _is_even(profile):
        return None
    if says.SETTING(names) and (words or not says.opinion(names)):
        return "its name, and values as even as a draw's"
    if profile.numbers is None:
        return "its words are split evenly" if few and not profile.scale else None
    # A measurement that took so few values would take neighbouring ones.
    steps = np.unique(np.diff(np.unique(profile.numbers[~np.isnan(profile.numbers)])).round(9))
    picked = 2 < len(profile.answers) <= min(6, len(profile.text) / 10) and len(steps) > 1
    return "a few scattered values, split evenly" if picked and not profile.is_rating else None


def _is_even(profile: Profile) -> bool:
    """Whether its values are spread as a draw spreads them, and not heaped as measurements are."""
    if profile.numbers is None or len(profile.answers) <= _MOST_CONDITIONS:
        counts = np.array(list(profile.answers.values()))
        misfit = np.sum((counts - counts.mean()) ** 2) / counts.mean()
        freedom = len(counts) - 1
        return bool(
            misfit <= freedom + 3 * math.sqrt(2 * freedom) or np.ptp(counts) < counts.min() / 3
        )
    numbers = np.sort(profile.numbers[~np.isnan(profile.numbers)])
    shares = (numbers - numbers[0]) / np.ptp(numbers)
    # Kolmogorov's distance from a uniform draw, with room for rounding; or a balanced draw's ends.
    distance = np.abs(shares - np.linspace(0, 1, len(shares))).max()
    at_ends = min(np.mean(shares == 0), np.mean(shares == 1)) > 0.15
    return bool(distance < 1.4 / math.sqrt(len(shares)) + 0.5 / len(profile.answers) or at_ends)


def guess_goal(profile: Profile, *, named: bool) -> dict[str, Any]:
    """The `goal` key of an outcome whose direction is plain, or that the user has `named`."""
    middle = [level for level in profile.scale or () if fold(level).endswith(" right")]
    if middle:
        return {"goal": middle[0]}
    if profile.values is None:
        return {}
    goal = says.direction(profile.names)
    neutral = says.opinion(profile.names) or says.MEASURED(profile.names)
    goal = goal or ("max" if named and (says.SCORE(profile.names) or not neutral) else None)
    return {"goal": goal} if goal else {}


def as_comparison(profile: Profile, games: list[Profile]) -> dict[str, Any] | None:
    """The keys of an outcome, if the column says which of a pair's games was preferred."""
    spelled = {fold(answer): answer for answer in profile.answers}
    sides = spelled.keys() - _TIES - _SKIPS
    keys: dict[str, Any] = {"compare": "4afc" if spelled.keys() & _TIES else "2afc"}
    if skips := [spelled[word] for word in spelled.keys() & _SKIPS]:
        keys["missing"] = sorted(skips)
    if profile.each_game or not sides:
        return None
    known = sum(n for answer, n in profile.answers.items() if fold(answer) in _SIDE_WORDS | _SKIPS)
    if 10 * known >= 9 * profile.answers.total():
        return keys
    if not (says.ANSWER(profile.names) or says.opinion(profile.names)):
        return None
    if names_winner(profile, games):
        return keys
    answers = next((pair for pair in _OTHER_SIDES if sides == set(pair)), None)
    return keys | {"answers": [spelled[word] for word in answers]} if answers else None


def names_winner(profile: Profile, games: list[Profile]) -> Profile | None:
    """The column of games' names from which the answers come, if they are not sides."""
    named = set(map(fold, profile.answers)) - _TIES - _SKIPS
    labels = (
        game for game in games if game.numbers is None or says.LABEL(game.names) or game.reason
    )
    return next((game for game in labels if named <= set(game.ids)), None)
