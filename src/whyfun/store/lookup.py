"""What the hosted pages need to know of one session or one player."""

import sqlalchemy as sa

from whyfun.store.database import Store
from whyfun.store.edits import comparable
from whyfun.store.schema import Session, sessions
from whyfun.store.values import conform
from whyfun.store.writes import UnknownSession
from whyfun.study import Study, Variable


def find_session(store: Store, session: str) -> tuple[Session, Study]:
    """A session, and the version of the study that it runs under."""
    with store.reading() as connection:
        row = connection.execute(sessions.select().where(sessions.c.id == session)).first()
        if row is None:
            raise UnknownSession
        return Session(*row), store.studies(connection)[row.version]


def unasked_traits(store: Store, study: Study, player: str | None) -> list[Variable]:
    """The traits that this player has neither given nor declined to give, as now defined."""
    unasked = dict(study.traits)
    query = sa.select(sessions.c.version, sessions.c.traits).where(sessions.c.player == player)
    with store.reading() as connection:
        rows = connection.execute(query).all()
        studies = store.studies(connection)
    for version, traits in rows:
        for name in traits.keys() & unasked.keys():
            now, value = unasked[name], traits[name]
            still_allowed = value is None or conform(now, value) is not None
            if still_allowed and comparable(studies[version].traits.get(name, now), now):
                del unasked[name]
    return list(unasked.values())
