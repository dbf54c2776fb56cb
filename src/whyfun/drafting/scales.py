"""The order of common answer scales."""

import math
import re
from collections.abc import Sequence

from whyfun.study.spelling import fold

OPT_OUT = re.compile(r"prefer not.*|(i )?(do not|don't) know|not applicable|no (opinion|answer)")

# Whole scales come first, so that an answer that nobody has given yet is listed too.
_WHOLE = [
    scale.split("|")
    for scale in (
        "No|Yes",
        "False|True",
        "Strongly disagree|Disagree|Neutral|Agree|Strongly agree",
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
        "Never|Rarely|Sometimes|Often|Always",
    )
]
# Words in rising order; those that share a step are alternatives.
_LADDERS = [
    {word: step for step, words in enumerate(ladder.split("|")) for word in words.split("/")}
    for ladder in (
        "definitely not|probably not|no/n/non/nein/off|maybe/not sure/unsure/might or might not"
        "|probably/probably yes|yes/y/oui/ja/sí/si/on|definitely/definitely yes",
        "never|almost never/very rarely|rarely/seldom|occasionally|sometimes|about half the time"
        "|usually/regularly|often/frequently|very often/most of the time|almost always|always",
        "never|less often/rarely|yearly|a few times a year|monthly/once a month"
        "|a few times a month|weekly/once a week|a few times a week/several times a week"
        "|daily/every day",
        "none/none at all/not at all|a little/little/slightly|some/somewhat"
        "|moderately/a moderate amount|quite a bit/fairly|a lot/very/very much"
        "|a great deal/extremely",
        "none|newbie/novice/new|beginner|casual|intermediate/average/regular/core"
        "|experienced/advanced|expert/hardcore/veteran|pro/professional/master",
        "terrible/awful|very poor|poor|fair|average/ok/okay|good|very good|great|excellent",
        "loss/lose/lost|draw/tie|win/won",
    )
]
_STRENGTHS = {
    **dict.fromkeys(("not at all", "pas du tout", "gar nicht", "nada"), -3.0),
    **dict.fromkeys(("not", "no", "pas", "nicht"), -2.0),
    **dict.fromkeys(("not very", "not so", "not really"), -1.0),
    **dict.fromkeys(("scarcely", "barely", "hardly", "peu", "poco"), 0.2),
    **dict.fromkeys(("slightly", "a little", "a bit", "a bit too", "un peu"), 0.5),
    **dict.fromkeys(("somewhat", "rather", "eher", "plutôt", "algo"), 1.0),
    "moderately": 1.3,
    **dict.fromkeys(("fairly", "quite", "mostly", "assez"), 1.6),
    **dict.fromkeys(("very", "really", "strongly", "too", "très", "sehr", "muy"), 3.0),
    **dict.fromkeys(("extremely", "completely", "totally", "much too", "far too"), 4.0),
}
_MIDDLE = re.compile(
    r"neither\b.*|neutral|undecided|ok|okay|fine|average|medium|moderate|normal|so-so|meh|fair"
    r"|(just|about) right|moyen|mittel"
)
_LOW = "bad|poor|boring|dull|easy|low|slow|short|small|mal|mauvais|ennuyeux|schlecht|langweilig"
_HIGH = "good|fun|exciting|hard|difficult|high|fast|long|large|big|bien|bon|gut|bueno|divertido"
_POLES = {
    **dict.fromkeys(_LOW.split("|"), -1.0),
    **dict.fromkeys(_HIGH.split("|"), 1.0),
    **dict.fromkeys(("terrible", "awful"), -2.1),
    **dict.fromkeys(("great", "excellent", "amazing"), 2.1),
}
_GRADED = re.compile(rf"(?:({'|'.join(sorted(_STRENGTHS, key=len, reverse=True))}) )?(.+)")
_AMOUNT = re.compile(
    r"(?P<below>under|less than|fewer than|below|up to|<=?|≤)?"
    r"(?P<above>over|more than|above|at least|>=?|≥)? ?[$€£]?"
    r"(?P<number>\d+(?:\.\d+)?)(?![.,]?\d)(?P<rest>.*)"
)
_UNIT = re.compile(r"\b(sec|min|hour|day|week|month|year)")


def in_order(answers: Sequence[str]) -> list[str] | None:
    """The answers from low to high, or None if they are not a scale that we know.

    >>> in_order(["Very fun", "Boring", "Fun", "Neutral"])
    ['Boring', 'Neutral', 'Fun', 'Very fun']
    """
    spelled = {fold(answer): answer for answer in answers}
    words = list(spelled)
    for scale in _WHOLE:
        if set(words) <= set(map(fold, scale)):
            return [spelled.get(fold(answer), answer) for answer in scale]
    on_ladders: list[Sequence[float | None]] = [list(map(rungs.get, words)) for rungs in _LADDERS]
    for heights in [*on_ladders, _amounts(words), _grades(words)]:
        known = dict(zip(heights, words, strict=True))
        if None not in known and len(known) == len(words):
            return [spelled[known[height]] for height in sorted(h for h in known if h is not None)]
    return None


def _amounts(words: list[str]) -> list[float | None]:
    """Heights of answers such as "none", "under 18", "18-24", "3 or more" and "5 - a lot"."""
    if len({unit for word in words for unit in _UNIT.findall(word)}) > 1:
        return [None] * len(words)

    def height(word: str) -> float | None:
        if not (found := _AMOUNT.fullmatch(word)):
            return -math.inf if word in ("none", "never") else None
        above = found["above"] or re.match(r" ?(\+|or more|or older)", found["rest"])
        return float(found["number"]) + (-1e-6 if found["below"] else 1e-6 if above else 0)

    return list(map(height, words))


def _grades(words: list[str]) -> list[float | None]:
    """Heights of answers that grade one quality or two opposite ones, as "not very fun" does."""
    parts = {
        word: found.groups()
        for word in words
        if not _MIDDLE.fullmatch(word) and (found := _GRADED.fullmatch(word))
    }
    stems = {stem for _, stem in parts.values()}
    poles = dict(_POLES)
    for stem in stems:
        if opposite := re.fullmatch(r"(?:un|dis|in)(.{4,})", stem):
            poles |= {stem: -1.0, opposite[1]: 1.0} if opposite[1] in stems else {}
    if len(stems) == 1 and len(parts) == len(words):
        poles = dict.fromkeys(stems, 1.0)

    def height(word: str) -> float | None:
        if word not in parts:
            return 0.0
        strength, stem = parts[word]
        return poles[stem] * _STRENGTHS.get(strength, 2.0) if stem in poles else None

    return list(map(height, words))
