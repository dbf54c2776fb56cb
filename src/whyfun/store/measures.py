"""A stored session's computed values. They are worked out on reading, from the study as it is
then, so that a definition can be added or corrected after the playtest."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from whyfun.store.schema import Session, batches
from whyfun.study import Source, Study
from whyfun.telemetry import Event, measure

Games = list[list[Event]]


def with_events(
    connection: sa.Connection, sessions: Sequence[Session]
) -> Iterator[tuple[Session, Games]]:
    """Each session with the events of each of its games. Few are in memory at a time."""
    for group in _groups(sessions):
        games: dict[str, Games] = {s.id: [[] for _ in s.games] for s in group}
        query = sa.select(batches.c.session, batches.c.game, batches.c.events)
        wanted = [session.id for session in group if session.event_count]
        if wanted:
            found = query.where(batches.c.session.in_(wanted)).order_by(batches.c.id)
            for session, game, events in connection.execute(found):
                games[session][game] += from_json(events)
        yield from ((session, games[session.id]) for session in group)


def computed(study: Study, session: Session, games: Games) -> list[dict[str, Any]]:
    """For each game, the value of each variable that has a `from`."""
    sources = {v.name: v.source for v in study.variables if isinstance(v.source, Source)}
    timed = [v for v in study.variables if v.source == "duration"]
    values: list[dict[str, Any]] = []
    for game, events in enumerate(games):
        # No events means a count of 0 only if the game is known to have been played.
        played = events or session.completed or (session.completed is False and game == 0)
        measured = measure(sources.values(), events) if played else []
        values.append(dict(zip(sources, measured, strict=False)))
        if timed and (seconds := _duration(session, game, events)) is not None:
            values[-1] |= {v.name: round(seconds, None if v.integer else 3) for v in timed}
    return values


def _duration(session: Session, game: int, events: Sequence[Event]) -> float | None:
    """Seconds until the game ended or its player left; None if nothing was heard of it."""
    alone = len(session.games) == 1
    if alone and session.duration is not None:
        return session.duration
    times = [event["time"] for event in events]
    spans = [max(times) - min(times)] if times else []
    began = session.stops[game - 1] if game else session.started
    ended = session.stops[game] or (session.seen if alone and events else None)
    if began and ended:
        spans.append(ended - began)
    return max(spans, default=None)


def _groups(sessions: Sequence[Session]) -> Iterator[list[Session]]:
    group: list[Session] = []
    size = 0
    for session in sessions:
        group.append(session)
        size += session.event_bytes
        if len(group) == 500 or size > 2**20:
            yield group
            group, size = [], 0
    yield group
