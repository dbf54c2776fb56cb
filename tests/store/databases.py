"""Fixtures and helpers for tests that run on both databases."""

import secrets

import pytest

from benchmarks.server_process import POSTGRES, scratch_database
from tests.conftest import require
from whyfun import Study
from whyfun.store import Store, read_table
from whyfun.store.ledger import commit
from whyfun.store.writes import Finish, Start

RATINGS = {
    "player": "player",
    "parameters": {"speed": {"range": [1, 2]}},
    "traits": {"skill": {"levels": ["Low", "High"]}},
    "telemetry": {"deaths": {}, "hits": {"from": {"event": "hit", "stat": "count"}}},
    "outcomes": {"fun": {"range": [1, 5], "integer": True}, "time": {"from": "duration"}},
}
PAIRS = RATINGS | {
    "parameters": {"speed": {"levels": [1, 2, 3]}},
    "outcomes": {"fun": {"compare": "4afc"}},
}


@pytest.fixture(scope="session")
def own_database():
    require(POSTGRES, "PostgreSQL (named by WHYFUN_TEST_POSTGRES)")
    with scratch_database(POSTGRES) as url:
        yield url


@pytest.fixture
def postgres(own_database):
    """Emptied for each test, which is much quicker than making another."""
    import psycopg

    with psycopg.connect(own_database) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return own_database


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    return f"sqlite:///{tmp_path / 'store.sqlite'}"


class Playtest:
    """A store without HTTP, whose study can be edited."""

    def __init__(self, db):
        self.db, self.notes = db, []
        self.store = Store("unused.toml", db, create=True)
        self.serve(RATINGS)

    def serve(self, keys, **changes):
        self.study = Study(**keys | changes)
        self.version = self.store.register(self.study)

    def write(self, write):
        (outcome,) = commit(self.store, [write])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def start(self, player=None, **traits):
        return self.write(Start(secrets.token_hex(16), self.version, player, traits))

    def play(self, player=None, traits=None, **answers):
        return self.write(Finish(self.start(player, **traits or {}).id, answers))

    def table(self):
        self.notes.clear()
        return read_table(self.study, self.db, self.notes.append)

    def column(self, name):
        return self.table()[name].to_list()
