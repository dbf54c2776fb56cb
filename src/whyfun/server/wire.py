"""The JSON that games send and receive."""

import re
from typing import Annotated, Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, WithJsonSchema
from pydantic_core import from_json
from typing_extensions import TypedDict

from whyfun.errors import InputError
from whyfun.server.limits import read_body

LONGEST_COMMENT = 10_000
PLAYER_PATTERN = r"^[^\x00-\x1f]{0,200}$"

Name = Annotated[str, Field(min_length=1, max_length=200)]
Text = Annotated[str, Field(max_length=1000)]
Answer = bool | Annotated[int, Field(ge=-(2**53), le=2**53)] | float | Text | list[Text] | None
Values = Annotated[dict[Name, Answer], Field(max_length=1000)]
Seconds = Annotated[float, Field(ge=-1e15, le=1e15)]


class Event(TypedDict):
    """Something that happened in a game, `time` seconds after it began. Other fields are kept."""

    __pydantic_config__ = ConfigDict(extra="allow", allow_inf_nan=False)  # type: ignore[misc]

    type: Name
    time: Seconds


class Body(BaseModel):
    # A misspelt field must not pass for an absent one: "complete": false would hide a quitter.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class StartBody(Body):
    key: Name = Field(description="The client's own random id; a retry returns the same session.")
    player: Annotated[str, Field(pattern=PLAYER_PATTERN)] | None = None
    traits: Values | None = None


class EventsBody(Body):
    key: Name = Field(description="Names this batch; a retry is stored once.")
    game: int = Field(0, ge=0, le=1)
    after: Annotated[str, Field(max_length=200)] | None = Field(
        None, description="The key of the batch before it in this run of the game; empty for none."
    )
    events: list[Annotated[Event, WithJsonSchema(TypeAdapter(Event).json_schema())]]


class JoinBody(Body):
    game: int = Field(0, ge=0, le=1)
    parameters: Values | None = Field(None, description="The settings that the game really plays.")


class Played(TypedDict, total=False):
    """How one game went: whether it reached its end, its seconds of play, and its last batch."""

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)  # type: ignore[misc]

    completed: bool
    seconds: Annotated[Seconds, Field(ge=0)]
    last: Annotated[str, Field(max_length=200)]


_Played = Annotated[Played, WithJsonSchema(TypeAdapter(Played).json_schema())]


class FinishBody(Body):
    answers: Values = {}
    telemetry: Annotated[list[Values], Field(max_length=2)] | None = None
    completed: bool = True
    partial: bool = Field(False, description="Keep these values, and leave the session open.")
    traits: Values | None = None
    comment: Annotated[str, Field(max_length=LONGEST_COMMENT)] | None = None
    duration: Annotated[Seconds, Field(ge=0)] | None = None
    played: Annotated[list[_Played | None], Field(max_length=2)] | None = None
    key: Name | None = Field(None, description="Not needed: a session is finished once.")


class Game(BaseModel):
    parameters: dict[str, bool | int | float | str]


class Assignment(BaseModel):
    session: str
    games: list[Game]
    round: int = Field(description="This player's round, from 1. It may pass `rounds`.")
    rounds: int = Field(description="How many each tester is asked to play.")
    ended: bool = Field(description="Whether it has been finished, or its player has quit.")
    lost: list[str] = Field([], description="Why any trait was left out.")


class Found(Assignment):
    game: int = Field(description="The one that the player is to play now.")
    back: str = Field(description="The path to which to send the player afterwards.")


class Stored(BaseModel):
    stored: bool
    lost: list[str] = Field([], description="Why any value was left out.")


class Refusal(BaseModel):
    detail: str


AnyBody = TypeVar("AnyBody", bound=Body)


_TEXT_OR_SPECIAL = re.compile(r'"(?:[^"\\]|\\.)*+"?|\b(inf(?:inity)?|nan)\b', re.IGNORECASE)
_HALF_CHARACTER = re.compile(
    r"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w)|.)", re.IGNORECASE | re.DOTALL
)
# How many steps lead from a body to each kind of value that it can do without.
_SPARE = {"answers": 2, "traits": 2, "telemetry": 3, "events": 2, "played": 3}
_SPARE |= {"comment": 1, "duration": 1}
MOST_LOST = 10


async def parse(request: Request, body: type[AnyBody], lost: list[str]) -> AnyBody:
    """Read JSON whatever the Content-Type says: engines omit it, and a beacon cannot set it.

    A value that cannot be stored is left out, and explained in `lost`.
    """
    sent = await read_body(request)
    try:
        return body.model_validate_json(sent)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    try:
        return _without_bad_values(from_json(_mended(sent, lost)), body, lost)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    except ValueError:
        pass
    raise InputError(explain(first))


def _mended(sent: bytes, lost: list[str]) -> str:
    """As JSON, where an engine has cut a text in mid-character or printed `inf` for a number."""
    text = _HALF_CHARACTER.sub(lambda m: "\ufffd" if m[1] else m[0], sent.decode(errors="replace"))
    if text.encode() != sent:
        lost.append("A text was cut in mid-character, and lost that character.")
    return _TEXT_OR_SPECIAL.sub(lambda m: "Infinity" if m[1] else m[0], text)


def _without_bad_values(sent: Any, body: type[AnyBody], lost: list[str]) -> AnyBody:
    try:
        return body.model_validate(sent)
    except ValidationError as error:
        bad: dict[tuple[Any, ...], str] = {}
        for problem in error.errors(include_input=False, include_url=False):
            place = problem["loc"]
            depth = _SPARE.get(str(place[0]), 0) if place else 0
            if 0 < depth <= len(place) and problem["type"] != "extra_forbidden":
                bad.setdefault(place[:depth], explain(problem))
    # From the end, so that removing an event does not move the others.
    for *steps, last in reversed(bad):
        holder = sent
        for step in steps:
            holder = holder[step]
        del holder[last]
    lost += bad.values()
    return body.model_validate(sent)


def explain(problem: Any) -> str:
    """One of pydantic's errors as a sentence."""
    place = [str(part)[:50] for part in problem["loc"]]
    if "bool" in place[-1:]:
        return f"{'.'.join(place[:-1])} must be a finite number, a short text or a list of texts."
    if problem["type"] == "string_pattern_mismatch":
        return f"{place[-1]} must have at most 200 characters, and no control character."
    return f"{'.'.join(place) or 'The body'}: {problem['msg']}."


def documented(body: type[Body]) -> dict[str, Any]:
    """The OpenAPI entry of a body that a route reads with `parse`."""
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
