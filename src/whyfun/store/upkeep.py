"""The designer's corrections: leave sessions out of the analysis, or delete a player."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from whyfun.errors import InputError
from whyfun.store.database import Store
from whyfun.store.schema import batches, reports, sessions


def exclude_sessions(
    store: Store,
    *,
    ids: Sequence[str] = (),
    players: Sequence[str] = (),
    versions: Sequence[int] = (),
    since: datetime | None = None,
    until: datetime | None = None,
    excluded: bool = True,
) -> int:
    """Mark the sessions that meet every condition given, and say how many. Nothing is deleted."""
    conditions: list[sa.ColumnElement[bool]] = [
        sessions.c[name].in_(values)
        for name, values in (("id", ids), ("player", players), ("version", versions))
        if values
    ]
    if since:
        conditions.append(sessions.c.started >= since.timestamp())
    if until:
        conditions.append(sessions.c.started < until.timestamp())
    if not conditions:
        raise InputError("Say which sessions: by id, player, version of the study or time.")
    with store.writing() as connection:
        marked = connection.execute(sessions.update().where(*conditions).values(excluded=excluded))
        if not marked.rowcount:
            raise InputError("No session matches. `whyfun data` lists ids, players and versions.")
        return marked.rowcount


def forget_player(store: Store, player: str) -> int:
    """Delete a player's sessions, events and comments for good, and say how many sessions."""
    theirs = sessions.c.player == player
    with store.writing() as connection:
        ids = sa.select(sessions.c.id).where(theirs)
        connection.execute(batches.delete().where(batches.c.session.in_(ids)))
        deleted = connection.execute(sessions.delete().where(theirs)).rowcount
        if not deleted:
            raise InputError(f"There is no player {player!r}. `whyfun data` lists the players.")
        # The dashboard's report quotes comments.
        connection.execute(reports.delete())
    if store.file:
        with store.reading() as connection:
            # Old copies of the rows would otherwise linger in the write-ahead log.
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return deleted
